"""`harbench leaderboard`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from harbench.cli.printing import say
from harbench.cli.tables import FormatOption, print_tables


def command(
    path: Annotated[Path, Argument(metavar="[PATH]", help="The leaderboards folder.")] = Path("leaderboards"),
    site: Annotated[Path | None, Option(metavar="DIR", help="Also build the static site here.")] = None,
    dataset: Annotated[
        list[str] | None,
        Option("--dataset", "-d", metavar="ID", help="Print only the tests on this dataset."),
    ] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help="Print only this protocol.")] = None,
    form: FormatOption = None,
) -> None:
    """Print the leaderboards, and rebuild their Markdown."""
    from harbench.datasets.registry import expand
    from harbench.leaderboard.publish import rebuild
    from harbench.protocols import registry
    from harbench.reports.site.generated import stale_files
    from harbench.reports.tables.boards import board_table, caveats

    targets = {name for text in dataset or () for name in expand(text)}
    protocols = [registry.protocol(protocol).name] if protocol else list(registry.PROTOCOLS)
    boards = rebuild(path, stale_files)
    shown = [b for b in boards if b.key.protocol in protocols and (not targets or b.key.test in targets)]
    titles = (" ".join([f"{b.key}.", *caveats([b.standings[0].entry.record])]).rstrip(".") for b in shown)
    print_tables(dict(zip(titles, map(board_table, shown), strict=True)), form)
    if not shown:
        say("No board has a record" + (" for that choice." if boards else " yet."))
    if site:
        from harbench.reports.site.writing import write_site

        write_site(boards, path.resolve().parent / "cards", site)
        say(f"Wrote the site. Open {site / 'index.html'}.")
