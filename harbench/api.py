"""What `import harbench` gives."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from harbench.errors import HarbenchError
from harbench.hub import store
from harbench.hub.stored import StoredDataset
from harbench.interop.examples import Examples, cut_examples
from harbench.interop.tables import huggingface_dataset, named_table, pandas_frame
from harbench.protocols.trials import View
from harbench.schema import SlidingTask

if TYPE_CHECKING:
    import polars as pl
    from numpy.typing import ArrayLike

    from harbench.results.record import Record


class Dataset(StoredDataset):
    """The Arrow tables of a stored dataset, and the windows that its tasks cut from them."""

    def __repr__(self) -> str:
        rows, rank = sum(self.manifest.rows.values()), "ranked" if self.ranked else "unranked"
        return f"Dataset({self.id}: {rows:,} rows, {self.manifest.subjects} subjects, {rank})"

    def windows(
        self,
        task: str | None = None,
        *,
        seconds: float | None = None,
        hop: float | None = None,
        rate: float | None = None,
        channels: Sequence[str] | None = None,
    ) -> Examples:
        """A task's examples, by default the first's. With `seconds` alone, the hop keeps its share of it."""
        spec = self.description.task(task)
        names = None if channels is None else tuple(_listed(channels))
        wanted = {"seconds": seconds, "hop": hop, "rate": rate, "channels": names}
        changes = {name: value for name, value in wanted.items() if value is not None}
        if unsupported := [name for name in changes if not hasattr(spec, name)]:
            raise HarbenchError(
                f"{self.id}:{spec.name} has no sliding windows, so it takes no {unsupported[0]}."
            )
        if isinstance(spec, SlidingTask) and seconds is not None and hop is None:
            changes["hop"] = seconds * spec.hop / spec.seconds
        return cut_examples(View(self, structs.replace(spec, **changes)))

    def to_polars(self, table: str | None = None, *, labelled: bool = False) -> "pl.DataFrame":
        """A stream, or a table such as `labels`. By default the first stream, or a home's events.

        `labelled` adds each row's subject and activity.
        """
        import polars as pl

        return pl.DataFrame(pl.from_arrow(named_table(self, table, labelled=labelled), rechunk=False))

    def to_pandas(self, table: str | None = None, *, labelled: bool = False) -> Any:
        """Like `to_polars`. The columns have Arrow dtypes, which spares the copy."""
        return pandas_frame(named_table(self, table, labelled=labelled))

    def to_huggingface(self, table: str | None = None, *, labelled: bool = False) -> Any:
        """Like `to_polars`, as a `datasets.Dataset`."""
        return huggingface_dataset(named_table(self, table, labelled=labelled))

    def to_torch(self, task: str | None = None, *, fill: "ArrayLike | None" = None) -> Any:
        """Short for `windows(task).to_torch()`."""
        return self.windows(task).to_torch(fill=fill)


class EvaluationFailed(HarbenchError):
    """Some tasks gave no score. `records` holds those that did."""

    def __init__(self, message: str, records: "list[Record]") -> None:
        super().__init__(message)
        self.records = records


def load(name: str) -> Dataset:
    """A stored dataset, memory-mapped. One that is missing is fetched first."""
    if store.manifest(name) is None:
        return fetch(name)
    return _as_dataset(store.load(name))


def fetch(name: str, *, source: str | os.PathLike[str] | None = None, mirror: str | None = None) -> Dataset:
    """Like `harbench fetch`, for one dataset. `source` is `--from`."""
    from harbench.hub import fetch as fetching

    if source is None:
        return _as_dataset(fetching.fetch(store.describe(name).id, mirror=mirror))
    return _as_dataset(fetching.fetch(name, source=Path(source)))  # an export may bring a new id


def import_frame(name: str, frame: Any, *, replace: bool = False, **options: Any) -> Dataset:
    """Like `harbench import`, for a pandas, polars or Arrow table.

    The options are the command's, as in `acc=("x", "y", "z"), acc_unit="g", map={"stroll": "walk"}`.
    """
    from harbench.importing.dataset import import_dataset
    from harbench.importing.options import split_options
    from harbench.importing.table import Frame

    return _as_dataset(import_dataset(name, Frame(frame), *split_options(options), replacing=replace))


def evaluate(
    model: Any,
    datasets: Sequence[str] = (),
    protocol: str | None = None,
    *,
    sources: Sequence[str] = (),
    targets: Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    jobs: int = 1,
    seed: int | None = None,
    seeds: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
) -> "list[Record]":
    """Like `harbench evaluate`, but writes records only to a given `out`.

    `model` is an estimator, a torch module, a `build` function, a file, a baseline's name, or a list.
    """
    from harbench.evaluation import evaluate as evaluation

    results = evaluation.evaluate(
        model if isinstance(model, list | tuple) else [model],
        datasets=_listed(datasets),
        protocol=protocol,
        sources=_listed(sources),
        targets=_listed(targets),
        out=None if out is None else Path(out),
        jobs=jobs,
        seed=seed,
        seeds=seeds,
        timeout=timeout,
        scheduler=scheduler,
    )
    if results.failures:
        causes = "\n".join(f"{failure.label}: {failure.cause}" for failure in results.failures)
        raise EvaluationFailed(causes, results.records)
    return results.records


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _as_dataset(stored: StoredDataset) -> Dataset:
    return Dataset(stored.description, stored.manifest, stored.folder)
