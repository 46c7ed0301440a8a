"""From the names that a user gives to the models and datasets that they mean."""

import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harbench.baselines.catalogue import baseline_files
from harbench.errors import Failure, HarbenchError
from harbench.hub import store
from harbench.hub.fetch import ensure
from harbench.models.code import ModelCode, from_baseline, from_file, from_memory
from harbench.protocols.protocol import Choice, Protocol, Request
from harbench.protocols.trials import View
from harbench.schema.ids import suggestion

OFFLINE_DATASET = "shoulder_watch"

Named = tuple[str, str | None]  # dataset id, task


def choose_model(model: Any) -> ModelCode:
    """A baseline's name, a Python file, or an estimator, network or `build` function in memory."""
    if not isinstance(model, str | os.PathLike):
        return from_memory(model)
    baselines, name, path = baseline_files(), str(model).lower().replace("_", "-"), Path(model)
    if isinstance(model, str) and name in baselines:
        return from_baseline(name, baselines[name])
    if path.suffix == ".py" and path.is_file():
        return from_file(path)
    raise HarbenchError(
        f"{model} is neither a Python file nor a baseline.{suggestion(name, baselines)} "
        "`harbench list baselines` shows those."
    )


def choose_models(models: Sequence[Any]) -> list[ModelCode]:
    sources = [choose_model(model) for model in models]
    names = [source.name.casefold() for source in sources]
    for number, source in enumerate(sources):
        if names.count(names[number]) > 1:
            if source.kind != "memory":
                raise HarbenchError(
                    f"Two models are called {source.name}, and so would their records be. Rename one."
                )
            sources[number] = replace(source, name=f"{source.name}-{number + 1}")
    return sources


def choose_data(
    protocol: Protocol, datasets: Sequence[str] = (), sources: Sequence[str] = (), targets: Sequence[str] = ()
) -> tuple[Request, list[Failure]]:
    """Fetches what is missing. A dataset that cannot be had fails alone; a mistyped name stops the run."""
    if (sources or targets) and not protocol.uses_sources:
        raise HarbenchError(
            f"{protocol.name} stays within one dataset, so it takes -d, not --source or --target."
        )
    pool, trained, tested = (_named(texts, protocol) for texts in (datasets, sources, targets))
    if pool and trained and tested:
        raise HarbenchError("With both --source and --target, -d has no meaning. Leave it out.")
    if not pool and not (trained and tested):
        pool = _already_fetched(protocol)
    trained, tested = (trained or pool) if protocol.uses_sources else [], tested or pool
    opened, failures = {}, []
    for name in dict.fromkeys(name for name, _ in (*trained, *tested)):
        try:
            opened[name] = ensure(name)
        except HarbenchError as error:
            failures.append(Failure(name, str(error)))
            print(f"failed: {name}: {error}", file=sys.stderr)
    source_choices, target_choices = (
        tuple(Choice(opened[name], task) for name, task in side if name in opened)
        for side in (trained, tested)
    )
    return Request(target_choices, source_choices), failures


def choose_view(text: str) -> View:
    """One dataset, as `ID[:TASK]`, fetched if it is missing."""
    name, _, task = text.partition(":")
    description = store.describe(name)
    chosen = description.task(task or None)
    return View(ensure(description.id), chosen)


def _named(texts: Sequence[str], protocol: Protocol) -> list[Named]:
    named: list[Named] = []
    for text in texts:
        family, _, task = text.partition(":")
        if task and protocol.uses_sources:
            raise HarbenchError(f"{protocol.name} has a view of its own. Name {family} without a task.")
        for name in store.expand(family):
            named.append((name, store.describe(name).task(task).name if task else None))
    whole = {name for name, task in named if task is None}
    return [
        (name, task)
        for name, task in dict.fromkeys(named)
        if task is None or name not in whole or not store.describe(name).task(task).default
    ]


def _already_fetched(protocol: Protocol) -> list[Named]:
    stored = store.stored_ids()
    names = [name for name in stored or [OFFLINE_DATASET] if _may_fit(name, protocol)]
    if not names:
        raise HarbenchError(f"No fetched dataset fits the protocol {protocol.name}. Name some with -d.")
    if stored:
        print(f"No dataset named, so using those already fetched: {', '.join(names)}.", file=sys.stderr)
    else:
        print(
            f"No dataset named or fetched, so using {OFFLINE_DATASET}, which needs no download.",
            file=sys.stderr,
        )
    return [(name, None) for name in names]


def _may_fit(name: str, protocol: Protocol) -> bool:
    try:
        return protocol.fits(store.describe(name))
    except HarbenchError:
        return True  # opening it reports the damage, as that dataset's own failure
