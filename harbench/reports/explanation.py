"""An explanation as rankings and as a picture. It needs no display."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harbench.explain.explaining import Explanation
from harbench.hub.atomic import write_atomically
from harbench.reports.pictures import picture_format, rendered
from harbench.schema.arrays import Floats
from harbench.text import printable

MOST_ROWS = 48
MOST_CLASSES = 30
_COLOURS, _BAR = "Blues", "#2b6cb0"
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
}


def rankings(explanation: Explanation) -> dict[str, dict[str, float]]:
    """Sensors, channels and moments, each by mean reliance, the highest first."""
    reliance, unit = explanation.reliance, explanation.time_unit
    moments = [f"{start:.3g} to {end:.3g} {unit}" for start, end in pairwise(explanation.edges)]
    return {
        "sensors": _ranked(explanation.sensors, reliance.sensors),
        "channels": _ranked([channel.name for channel in explanation.task.channels], reliance.channels),
        "moments": _ranked(moments, reliance.spans),
    }


def heading(explanation: Explanation) -> str:
    return printable(
        f"{explanation.model} on {explanation.data}, by {explanation.method}: "
        f"{len(explanation.X):,} held-out windows of fold {explanation.fold}, "
        f"{explanation.accuracy:.0%} predicted right"
    )


def write_picture(explanation: Explanation, path: Path) -> None:
    write_atomically(path, rendered(lambda: draw(explanation), picture_format(path), _STYLE, dpi=100))


def draw(explanation: Explanation) -> Figure:
    reliance, edges, task = explanation.reliance, explanation.edges, explanation.task
    overall = reliance.channels.mean(axis=0)
    rows = np.sort(np.argsort(-overall, kind="stable")[:MOST_ROWS])
    counts = np.bincount(reliance.predicted)
    classes = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_CLASSES, np.count_nonzero(counts))])
    height, width = max(1.8, 0.17 * len(rows)), max(2.6, 0.2 * len(classes))
    figure = Figure((7.4 + width, height + 3.0), layout="constrained")
    axes = figure.subplot_mosaic(
        [["cells", "channels", "classes"], ["spans", "example", "example"]],
        height_ratios=[height, 1.1],
        width_ratios=[4.4, 1.4, width],
    )
    part = (
        f" The {len(rows)} highest of {len(overall)} channels are shown." if len(rows) < len(overall) else ""
    )
    figure.suptitle(
        f"{heading(explanation)}\nReliance is the mean {reliance.measure}.{part}", x=0.01, ha="left"
    )

    _shade(axes["cells"], edges, reliance.cells.mean(axis=0)[rows], "One span of one channel")
    axes["cells"].set_yticks(np.arange(len(rows)) + 0.5, [_name(task.channels[row].name) for row in rows])
    axes["channels"].barh(np.arange(len(rows)) + 0.5, overall[rows], color=_BAR)
    axes["channels"].set(title="Whole channel", ylim=(len(rows), 0), yticks=[], xlim=(0, None))
    by_class = np.stack([reliance.channels[reliance.predicted == label].mean(axis=0) for label in classes])
    _shade(axes["classes"], np.arange(len(classes) + 1.0), by_class.T[rows], "By predicted class")
    axes["classes"].set_xticks(
        np.arange(len(classes)) + 0.5, [_name(task.classes[label]) for label in classes], rotation=90
    )
    axes["spans"].bar(
        edges[:-1], reliance.spans.mean(axis=0), np.diff(edges), align="edge", color=_BAR, ec="w"
    )
    axes["spans"].set(title="One span of all channels", xlim=edges[[0, -1]], ylim=(0, None))
    _draw_example(axes["example"], explanation, int(overall.argmax()))
    for panel in ("spans", "example"):
        axes[panel].set_xlabel(f"Time in the window ({explanation.time_unit})")
    return figure


def _shade(axes: Axes, edges: Floats, values: Floats, title: str) -> None:
    mesh = axes.pcolormesh(
        edges, np.arange(len(values) + 1), values, cmap=_COLOURS, vmin=0, vmax=values.max() or 1
    )
    axes.set(title=title, ylim=(len(values), 0), yticks=[])
    axes.figure.colorbar(mesh, cax=axes.inset_axes((1.02, 0, 0.03, 1)))


def _draw_example(axes: Axes, explanation: Explanation, row: int) -> None:
    """Sliding windows start at any phase of a movement, so a moment means most within one of them."""
    reliance, edges, task = explanation.reliance, explanation.edges, explanation.task
    cells, channel = reliance.cells[:, row], task.channels[row]
    window = int(cells.max(axis=1).argmax())
    values, label = explanation.X[window, row], task.classes[reliance.predicted[window]]
    axes.plot((np.arange(len(values)) + 0.5) * edges[-1] / len(values), values, color="black", linewidth=1)
    axes.pcolormesh(
        edges, axes.get_ylim(), cells[[window]], cmap=_COLOURS, vmin=0, vmax=1.6 * cells.max() or 1
    )
    axes.set(
        title=f"{_name(channel.name)} where it matters most: predicted {_name(label)}",
        xlim=edges[[0, -1]],
        ylabel="" if channel.unit in ("1", "unknown") else channel.unit,
    )


def _ranked(names: Sequence[str], values: Floats) -> dict[str, float]:
    means = values.mean(axis=0)
    return {names[at]: float(means[at]) for at in np.argsort(-means, kind="stable")}


def _name(text: str) -> str:
    text = printable(text)
    return text if len(text) <= 28 else f"{text[:14]}…{text[-13:]}"
