"""Pages as GitHub's Markdown."""

import html
import posixpath
import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from harbench.reports.document import (
    Block,
    Bullets,
    Cell,
    Code,
    Figure,
    Group,
    Page,
    Section,
    Sentences,
    Table,
)
from harbench.text import is_web_link, printable

# Markup, and what GitHub would turn into a link, a formula or an emoji. `_` inside a word is none.
_ACTIVE = re.compile(r"[\\`*\[\]|~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=[Ww]{3})\.")


def escape(text: str) -> str:
    return _ACTIVE.sub(lambda found: "\\" + found[0], html.escape(printable(text), quote=False))


def markdown_page(page: Page) -> str:
    return f"# {escape(page.title)}\n\n{markdown_blocks(page.blocks, posixpath.dirname(page.path))}\n"


def markdown_blocks(blocks: Sequence[Block], folder: str = "") -> str:
    """`folder` is that of their page."""
    return "\n\n".join(_blocks(blocks, folder, level=2))


def _blocks(blocks: Sequence[Block], folder: str, level: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case str():
                yield _paragraph(block)
            case Sentences(parts):
                yield "".join(
                    _cell(part, folder) if isinstance(part, Cell) else escape(part) for part in parts
                )
            case Bullets(items):
                yield "\n".join(f"- {_paragraph(item)}" for item in items)
            case Code(lines, language):
                fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "\n".join(lines)))])
                yield "\n".join([fence + language, *map(printable, lines), fence])
            case Table():
                yield _table(block, folder)
            case Figure() if block.file:
                yield f"![{escape(block.title)}]({_address(block.file, folder)})"
            case Group():
                yield from _blocks(block.blocks, folder, level)
            case Section(folded=False):
                yield f"{'#' * level} {escape(block.title)}"
                yield from _blocks(block.blocks, folder, level + 1)


def _paragraph(text: str) -> str:
    """A line that begins like a list or a rule would become one."""
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+=]))", r"\1\\", escape(printable(text).strip()))


def _table(table: Table, folder: str) -> str:
    rules = ["--:" if table.is_numeric(column) else "---" for column in range(len(table.header))]
    cells = ([_cell(cell, folder) for cell in row] for row in table.rows)
    return "\n".join(f"| {' | '.join(row)} |" for row in [list(map(escape, table.header)), rules, *cells])


def _cell(cell: Cell, folder: str) -> str:
    text = escape(cell.text)
    if is_web_link(cell.link):
        text = f"[{text}]({html.escape(quote(cell.link, safe=':/?#@&=+%,;'))})"
    elif posixpath.dirname(cell.page) == (folder or "boards"):  # the other pages are on the site alone
        text = f"[{text}]({_address(cell.page, folder)}.md)"
    return f"**{text}**" if cell.strong else text


def _address(path: str, folder: str) -> str:
    return quote(posixpath.relpath(path, folder or "."))
