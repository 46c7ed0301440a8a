"""Finds the studies behind records again, from the stored data. Records that share a plan share its cost."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from harbench.datasets import registry
from harbench.errors import HarbenchError
from harbench.hub import store
from harbench.hub.stored import StoredDataset
from harbench.protocols.protocol import Choice, Protocol, Request
from harbench.protocols.registry import PROTOCOLS
from harbench.protocols.trials import Cell, Study
from harbench.results.record import BoardKey, Record

Stored = dict[str, StoredDataset]


def stored_datasets() -> Stored:
    """The registered datasets that are stored and can be opened."""
    found = {}
    for name in store.stored_ids():
        try:
            if name in registry.converters():
                found[name] = store.load(name)
        except (HarbenchError, OSError):
            continue  # `verify --data` reports it
    return found


def has_data(record: Record, stored: Stored) -> bool:
    return all(
        name in stored and stored[name].ranked and stored[name].fingerprint == fingerprint
        for name, fingerprint in record.fingerprints.items()
    )


def cell_key(protocol: Protocol, cell: Cell) -> BoardKey:
    train = tuple(view.dataset.id for view in cell.train)
    return BoardKey(protocol.name, cell.test.dataset.id, cell.test.task.name, train, cell.variant)


def studies(keys: Iterable[BoardKey], stored: Stored) -> Iterator[tuple[Protocol, Study]]:
    """The studies that fill these boards, one at a time. A board that no plan has is passed over."""
    by_protocol = defaultdict(set)
    for key in keys:
        by_protocol[key.protocol].add(key)
    for name, waiting in sorted(by_protocol.items()):
        protocol = PROTOCOLS[name]
        requests = _crossing(protocol, waiting, stored) if protocol.uses_sources else _within(waiting, stored)
        for request in requests:
            for study in protocol.plan(request):
                if isinstance(study, Study):
                    filled = {cell_key(protocol, test.cell) for trial in study.trials for test in trial.tests}
                    if filled & waiting:
                        waiting.difference_update(filled)
                        yield protocol, study


def _within(waiting: set[BoardKey], stored: Stored) -> Iterator[Request]:
    asked = set()
    for key in sorted(waiting):
        declared = [task.name for task in stored[key.test].description.tasks]
        # A protocol may derive a task of its own from any declared one.
        for task in [key.task] if key.task in declared else [None, *declared]:
            if key in waiting and (key.test, task) not in asked:
                asked.add((key.test, task))
                yield Request((Choice(stored[key.test], task),))


def _crossing(protocol: Protocol, waiting: set[BoardKey], stored: Stored) -> Iterator[Request]:
    """Each request asks for what those before it left in `waiting`."""

    def request(keys: Sequence[BoardKey], sources: Iterable[str]) -> Request:
        sides = ({key.test for key in keys}, set(sources))
        return Request(*(tuple(Choice(stored[name]) for name in sorted(side)) for side in sides))

    yield request(list(waiting), (name for key in waiting for name in key.train))
    for pool in sorted({tuple(sorted({*key.train, key.test})) for key in waiting if len(key.train) > 1}):
        yield request([key for key in waiting if {*key.train, key.test} == set(pool)], pool)
    if waiting:  # a score from scratch is planned only beside some source
        yield request(list(waiting), (name for name in stored if protocol.fits(stored[name].description)))
