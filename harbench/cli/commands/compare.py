"""`harbench compare`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harbench.cli.printing import FormatOption, print_json, print_tables


def command(
    first: Annotated[
        Path,
        Argument(metavar="RESULT", help="A record, a folder of one model's records, or a published model."),
    ],
    second: Annotated[Path, Argument(metavar="OTHER", help="The same, to subtract from it.")],
    form: FormatOption = None,
    json: Annotated[bool, Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Give the paired difference between two results, with its interval. Seeds are pooled."""
    from harbench.reports.tables.comparison import compare

    comparisons = compare(first, second)
    if json:
        print_json(comparisons)
    else:
        print_tables({one.title: one.table for one in comparisons}, form)
