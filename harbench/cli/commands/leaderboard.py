"""`harbench leaderboard`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from harbench.cli.printing import Format, FormatOption, print_json, print_tables, say
from harbench.errors import HarbenchError

if TYPE_CHECKING:
    from harbench.leaderboard.boards import Board
    from harbench.leaderboard.suites import Suite
    from harbench.reports.document import Table

DEFAULT_FOLDER = Path("leaderboards")


def command(
    path: Annotated[
        Path | None,
        Argument(metavar="[PATH]", help="Default: ./leaderboards, or else the published results."),
    ] = None,
    site: Annotated[
        Path | None, Option(metavar="DIR", help="Build the static site here, and print only the suites.")
    ] = None,
    suite: Annotated[str | None, Option(metavar="NAME", help="Print only this suite.")] = None,
    dataset: Annotated[
        list[str] | None,
        Option("--dataset", "-d", metavar="ID", help="Print only the tests on this dataset."),
    ] = None,
    protocol: Annotated[str | None, Option(metavar="NAME", help="Print only this protocol.")] = None,
    form: FormatOption = None,
    json: Annotated[bool, Option("--json", help="Print a suite's scores as JSON.")] = False,
) -> None:
    """Print the suites and boards, and rebuild a folder's Markdown."""
    from harbench.leaderboard import suites
    from harbench.leaderboard.boards import make_boards
    from harbench.leaderboard.publish import rebuild
    from harbench.leaderboard.published import published_entries, published_folder
    from harbench.reports.site.generated import stale_files

    narrowed = bool(dataset or protocol)
    if suite is not None and narrowed:
        raise HarbenchError("A suite has its own datasets and protocol. Give --suite, or -d and --protocol.")
    if json and (suite is None or form):
        raise HarbenchError("--json prints one suite's scores. Give it with --suite, and without --format.")
    chosen = None if suite is None else suites.suite(suite)
    if path is None and DEFAULT_FOLDER.exists():
        path = DEFAULT_FOLDER
    boards = rebuild(path, stale_files) if path else make_boards(published_entries())
    if chosen:
        _print_suite(chosen, boards, form, json=json)
    else:
        summary = {} if narrowed else _suite_tables(boards)
        # The site shows every board, and hundreds of them here would bury the suites.
        in_full = narrowed or (path and not (site and summary and not form))
        tables = (_board_tables(boards, dataset, protocol) if in_full else {}) | summary
        _print(tables, form)
        if not tables:
            say("No board has a record" + (" for that choice." if boards else " yet."))
        elif not (path or narrowed):
            say("\nThese are the published results. -d and --protocol show single boards.")
    if site:
        from harbench.reports.site.writing import write_site

        write_site(boards, path or published_folder(), site)
        say(f"Wrote the site. Open {site / 'index.html'}.")


def _print(tables: "dict[str, Table]", form: Format | None) -> None:
    from harbench.reports.tables.notes import CHECKED

    print_tables(tables, form)
    if tables and not form:
        print(CHECKED)


def _print_suite(suite: "Suite", boards: "list[Board]", form: Format | None, *, json: bool) -> None:
    from harbench.leaderboard.boards import entries_of
    from harbench.leaderboard.suite_scores import suite_standings
    from harbench.reports.tables.suites import score_rows, suite_table, table_title

    standings = suite_standings(suite, entries_of(boards))
    if json:
        print_json(score_rows(standings))
    elif standings:
        _print({table_title(suite, standings): suite_table(suite, standings)}, form)
    else:
        say(f"No model on these boards has a run of the suite {suite.name} yet.")


def _suite_tables(boards: "list[Board]") -> "dict[str, Table]":
    from harbench.leaderboard.suite_scores import all_standings, filled_suites
    from harbench.reports.tables.suites import suite_table, table_title

    return {
        table_title(suite, standings): suite_table(suite, standings, columns=False)
        for suite, standings in filled_suites(all_standings(boards)).items()
    }


def _board_tables(
    boards: "list[Board]", datasets: list[str] | None, protocol: str | None
) -> "dict[str, Table]":
    from harbench.datasets.registry import expand
    from harbench.protocols import registry
    from harbench.reports.tables.boards import board_table
    from harbench.reports.tables.notes import caveats

    targets = {name for text in datasets or () for name in ([text.lower()] if "@" in text else expand(text))}
    protocols = [registry.protocol(protocol).name] if protocol else list(registry.PROTOCOLS)
    tables = {}
    for board in boards:
        key, record = board.key, board.standings[0].entry.record
        if key.protocol in protocols and (not targets or targets & {key.test, record.test_dataset}):
            tables[" ".join([f"{key}.", *caveats([record])]).rstrip(".")] = board_table(board)
    return tables
