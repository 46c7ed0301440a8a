"""The dataset cards as pages of the site."""

import re
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote, urlsplit

from markdown_it import MarkdownIt
from markupsafe import Markup

from harbench.reports.document import Cell, Page, Table
from harbench.reports.site.web_page import web_page
from harbench.schema.ids import natural_key
from harbench.text import is_web_link

CARDS_INDEX = "cards/index"

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg")


class _CardParser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return is_web_link(url) or not re.match(r"\s*(//|[^/?#]*:)", url)


def card_files(folder: Path) -> dict[str, Path]:
    """Cards and their pictures, by their path in the site. Links could lead out of the folder."""
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {
        f"cards/{name}": folder / name
        for name in sorted(names, key=natural_key)
        if name.lower().endswith((".md", *_PICTURES)) and (folder / name).resolve() == folder.resolve() / name
    }


def card_pages(files: Mapping[str, Path], menu: Mapping[str, str]) -> dict[str, bytes]:
    pages, rows = {}, []
    for name, path in files.items():
        if name.endswith(".md"):
            title, article = _render(path.read_text("utf-8-sig", "replace"))
            page = Page(_page_name(name), title or path.stem, [])
            pages[f"{page.path}.html"] = web_page(page, menu, article)
            rows.append([Cell(path.stem, page=quote(page.path)), Cell(title)])
        else:
            pages[name] = path.read_bytes()
    index = Page(CARDS_INDEX, "Datasets", [Table(["Dataset", "Title"], rows)])
    return {f"{CARDS_INDEX}.html": web_page(index, menu)} | pages if rows else {}


def _page_name(file: str) -> str:
    return re.sub(r"\bREADME$", "index", file.removesuffix(".md"))


def _render(text: str) -> tuple[str, Markup]:
    parser = _CardParser("commonmark", {"html": False}).enable("table")
    tokens = parser.parse(text)
    for link in (child for token in tokens for child in token.children or () if child.type == "link_open"):
        target = urlsplit(str(link.attrs["href"]))
        if not target.scheme and target.path.endswith(".md"):
            path = _page_name(target.path).replace("../leaderboards/", "../")
            link.attrs["href"] = target._replace(path=f"{path}.html").geturl()
    heading = tokens[1].children or [] if tokens and tokens[0].type == "heading_open" else []
    title = "".join(child.content for child in heading)
    return title, Markup(parser.renderer.render(tokens, parser.options, {}))
