"""Chooses a table's plot, and writes it."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from harbench.errors import HarbenchError
from harbench.hub.atomic import write_atomically
from harbench.reports.curves import draw_curves, swept
from harbench.reports.pictures import picture_format, rendered_for_print
from harbench.reports.rank_diagram import draw_ranks
from harbench.reports.tables.score_grid import Grid

RANKS = "mean-rank"  # no parameter can have this name


def write_plot(grids: Sequence[Grid], path: Path, x_axis: str | None) -> None:
    write_atomically(path, rendered_for_print(lambda: draw(grids, x_axis), picture_format(path)))


def draw(grids: Sequence[Grid], x_axis: str | None) -> Figure:
    names = swept(grids)
    choices = f"Give --x-axis one of {', '.join([*names, RANKS])}."
    if x_axis is None and len(names) > 1:
        raise HarbenchError(f"These results vary in several ways, and a plot shows one. {choices}")
    if x_axis not in (None, RANKS, *names):
        raise HarbenchError(f"These results have no sweep of {x_axis!r}. {choices}")
    if x_axis == RANKS or not names:
        return draw_ranks(grids)
    return draw_curves(grids, x_axis or names[0])
