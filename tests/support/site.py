"""Reads a built site."""

import html
import re
from functools import cache
from urllib.parse import unquote, urlsplit


def broken_links(site):
    text = cache(lambda path: path.read_text("utf-8"))
    broken = []
    for page in site.rglob("*.html"):
        for link in set(re.findall(r' (?:href|src)="([^"]*)"', text(page))):
            target = urlsplit(html.unescape(link))
            if not target.scheme:
                file = (page.parent / unquote(target.path)).resolve() if target.path else page
                anchor = f'id="{unquote(target.fragment)}"' if target.fragment else ""
                if not (
                    file.is_file() and file.is_relative_to(site) and (not anchor or anchor in text(file))
                ):
                    broken.append((page.relative_to(site).as_posix(), link))
    return broken


def rows_in(markup):
    """Each table row's text, with single spaces."""
    rows = re.findall("<tr>(.*?)</tr>", markup, re.S)
    return [" ".join(html.unescape(re.sub("<[^>]*>", " ", row)).split()) for row in rows]


def tab(site, name):
    return re.search(
        f'<section id="{name}">(.*?)(<section id=|</main>)', (site / "index.html").read_text("utf-8"), re.S
    )[1]
