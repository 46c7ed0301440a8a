"""The static site."""

from collections.abc import Sequence
from pathlib import Path

from harbench.errors import HarbenchError
from harbench.hub.atomic import write_atomically
from harbench.leaderboard.boards import Board
from harbench.reports.site.board_pages import by_model, overview, protocol_pages
from harbench.reports.site.card_pages import CARDS_INDEX, card_files, card_pages
from harbench.reports.site.model_page import filed_model_page
from harbench.reports.site.web_page import web_page

_LISTING = ".harbench-site"  # the files that we wrote, and so may replace or remove


def write_site(boards: Sequence[Board], cards: Path, out: Path) -> None:
    protocols, card_paths = protocol_pages(boards), card_files(cards)
    menu = {"index": "Overview"} | {page.path: page.path.removeprefix("boards/") for page in protocols}
    if any(name.endswith(".md") for name in card_paths):
        menu[CARDS_INDEX] = "Datasets"
    models = [filed_model_page(model, entries) for model, entries in by_model(boards).items()]
    files = {f"{page.path}.html": web_page(page, menu) for page in (overview(boards), *protocols, *models)}
    _replace(out, files | card_pages(card_paths, menu))


def _replace(out: Path, files: dict[str, bytes]) -> None:
    listing = out / _LISTING
    listed = listing.read_text("utf-8").splitlines() if listing.exists() else []
    ours = {name for name in listed if (out / name).resolve().is_relative_to(out.resolve())}
    if taken := [name for name in files if name not in ours and (out / name).exists()]:
        raise HarbenchError(f"{out / taken[0]} is not from an earlier site. Give --site another folder.")
    write_atomically(listing, "\n".join(sorted(ours | files.keys())).encode())
    for name, content in files.items():
        write_atomically(out / name, content)
    for name in ours - files.keys():
        (out / name).unlink(missing_ok=True)
    write_atomically(listing, "\n".join(sorted(files)).encode())
