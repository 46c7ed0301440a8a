"""`harbench table`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harbench.cli.printing import FormatOption, print_tables, say
from harbench.text import printable


def command(
    results: Annotated[list[Path], Argument(metavar="RESULTS...", help="Records, or folders of them.")],
    with_: Annotated[
        list[str] | None, Option("--with", metavar="MODEL", help="Show this published model beside them.")
    ] = None,
    metric: Annotated[str, Option(metavar="NAME", help="Any that the records have.")] = "macro_f1",
    form: FormatOption = None,
    plot: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="A .png, .svg or .pdf: a sweep's curve, or a critical-difference diagram."
        ),
    ] = None,
    x_axis: Annotated[
        str | None, Option(metavar="NAME", help="What to plot: a swept parameter or override, or mean-rank.")
    ] = None,
) -> None:
    """Tabulate any results as models by datasets, with tests across the datasets."""
    from harbench.reports.paper import make_tables, table

    if form:
        text = table(results, with_=with_ or (), metric=metric, format=form.value, plot=plot, x_axis=x_axis)
        print(text, end="")
    else:
        for title, one, notes in make_tables(results, with_ or (), metric, plot, x_axis):
            print_tables({title: one}, None)
            for note in notes:
                print(printable(note))
    if plot:
        say(f"Wrote {plot}.")
