"""`harbench table`: any results as tables and a plot."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import get_args

from msgspec import structs

from harbench.errors import HarbenchError
from harbench.leaderboard.published import published_entries
from harbench.leaderboard.submission import Entry
from harbench.models.declared import Declared
from harbench.notices import log
from harbench.reports.published_results import published_model
from harbench.reports.tables.formats import Format, formatted
from harbench.reports.tables.paper import NotedTable, grid_tables
from harbench.reports.tables.score_grid import PUBLISHED, grouped, score_grids
from harbench.results.comparable import comparable, grounds
from harbench.results.reading import Results, gather
from harbench.results.record import Record
from harbench.schema.ids import suggestion
from harbench.text import listed, printable

_BOLD = "Bold marks the best, and those that a paired test cannot tell from it (5%, with Holm's correction)."


def table(
    *results: Results,
    with_: str | Sequence[str] = (),
    metric: str = "macro_f1",
    format: Format = "markdown",
    plot: str | os.PathLike[str] | None = None,
    x_axis: str | None = None,
) -> str:
    """Makes tables of models by datasets, with tests across the datasets, as `harbench table` does.

    Args:
        *results: Records, their files, folders of them, or lists of these.
        with_: The names of published models to show beside them.
        metric: The metric to show.
        format: "markdown", "latex" or "csv".
        plot: A .png, .svg or .pdf file to write. It shows the curve of a swept parameter or override, or else
            the critical-difference diagram.
        x_axis: What the plot shows: the name of something that was swept, or "mean-rank".

    Returns:
        The text of the tables.

    Examples:
        >>> latex = harbench.table("results", with_="forest", format="latex")
    """
    if format not in get_args(Format):
        raise HarbenchError(f"There is no format {format!r}. Give {', '.join(get_args(Format))}.")
    published = [with_] if isinstance(with_, str) else with_
    tables = make_tables(results, published, metric, plot, x_axis, as_data=format == "csv")
    notes = {
        title: ([_BOLD] if any(cell.strong for row in one.rows for cell in row) else []) + notes
        for title, one, notes in tables
    }
    if format == "csv":
        for note in dict.fromkeys(note for own in notes.values() for note in own):
            log.info("%s", printable(note))
    return formatted({one.title: one.table for one in tables}, format, notes)


def make_tables(
    results: Iterable[Results],
    published: Sequence[str],
    metric: str,
    plot: str | os.PathLike[str] | None,
    x_axis: str | None,
    *,
    as_data: bool = False,
) -> list[NotedTable]:
    if x_axis is not None and plot is None:
        raise HarbenchError("--x-axis chooses what --plot draws. Give --plot a file.")
    own = comparable(gather(results))
    grids = score_grids(_with_metric(_told_apart([*own, *_beside(own, published)]), metric), metric)
    if plot is not None:
        from harbench.reports.paper_plots import write_plot

        write_plot(grids, Path(plot), x_axis)
    return [one for grid in grids for one in grid_tables(grid, as_data=as_data)]


def _told_apart(records: Sequence[Record]) -> list[Record]:
    """Other code under one name is another model. The files that it reads may depend on its parameters."""
    named = []
    for model, own in grouped(records, lambda record: record.model).items():
        codes = {record.code.base_digest for record in own}
        if len(codes) > 1 or len({one.identity for one in own}) > len({one.configuration for one in own}):
            log.warning("%s has records of different code, so its rows show their digests.", printable(model))
            own = [structs.replace(record, model=f"{model} {record.code.digest[:8]}") for record in own]
        named += own
    return named


def _beside(records: Sequence[Record], names: Sequence[str]) -> list[Record]:
    """The published models' records of the same runs on the same data."""
    entries = published_entries() if names else []
    questions = {record.question for record in records}
    known = {key: value for record in records for key, value in grounds(record).items()}
    found: dict[Entry, Record] = {}
    for name in names:
        own = published_model(name, entries, f"There is no published model {name!r}.")
        asked = [entry for entry in own if entry.record.question in questions]
        same = [entry for entry in asked if all(known.get(k) == v for k, v in grounds(entry.record).items())]
        if other := {entry.record.title for entry in asked} - {entry.record.title for entry in same}:
            log.warning("The published %s has other data or versions for %s.", name, listed(sorted(other)))
        if not same:
            raise HarbenchError(
                f"The published {name} has none of these runs on the same data, and no published run has "
                "overrides. Evaluate it beside your own model."
            )
        found |= {entry: _as_published(entry) for entry in same}
    return list(found.values())


def _as_published(entry: Entry) -> Record:
    """An entry is one model, and what its submitter declared counts as what it was seen to do."""
    return structs.replace(
        entry.record,
        model=entry.model.name + PUBLISHED,
        loaded=dict.fromkeys(entry.pretrained_on + (["outside data"] if entry.outside_data else []), ""),
        declared=Declared(rate=entry.record.declared.rate),
        unranked_because=["the model was pretrained on the test data"] if entry.saw_target else [],
    )


def _with_metric(records: Sequence[Record], metric: str) -> list[Record]:
    """A run that lacks it at any seed is left out whole, since the other seeds would be a biased choice."""
    runs = grouped(records, lambda record: (record.identity, record.question)).values()
    kept = [record for own in runs if all(metric in one.metrics for one in own) for record in own]
    if not kept:
        known = list(dict.fromkeys(name for record in records for name in record.metrics))
        raise HarbenchError(
            f"No run has the metric {metric!r} at every seed.{suggestion(metric, known)} "
            f"Their metrics: {', '.join(known)}."
        )
    if len(kept) < len(records):
        log.warning("%d records are left out, since their runs lack %s.", len(records) - len(kept), metric)
    return kept
