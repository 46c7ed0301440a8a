"""Pages as GitHub's Markdown."""

import html
import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from harbench.reports.document import Block, Cell, Figure, Group, Page, Section, Table
from harbench.text import is_web_link, printable

# Markup, and what GitHub would turn into a link, a formula or an emoji. `_` inside a word is none.
_ACTIVE = re.compile(r"[\\`*\[\]|~$@#]|(?<![^\W_])_|_(?![^\W_])|:(?=//|[\w+-]+:)|(?<=[Ww]{3})\.")


def escape(text: str) -> str:
    return _ACTIVE.sub(lambda found: "\\" + found[0], html.escape(printable(text), quote=False))


def markdown_page(page: Page) -> str:
    return f"# {escape(page.title)}\n\n{markdown_blocks(page.blocks, page.root)}\n"


def markdown_blocks(blocks: Sequence[Block], root: str = "") -> str:
    return "\n\n".join(_blocks(blocks, root, level=2))


def _blocks(blocks: Sequence[Block], root: str, level: int) -> Iterator[str]:
    for block in blocks:
        match block:
            case str():
                yield escape(block)
            case Table():
                yield _table(block, root)
            case Figure() if block.file:
                yield f"![{escape(block.title)}]({quote(root + block.file)})"
            case Group():
                yield from _blocks(block.blocks, root, level)
            case Section(folded=False):
                yield f"{'#' * level} {escape(block.title)}"
                yield from _blocks(block.blocks, root, level + 1)


def _table(table: Table, root: str) -> str:
    rules = ["--:" if table.is_numeric(column) else "---" for column in range(len(table.header))]
    rows = [list(map(escape, table.header)), rules, *([_cell(c, root) for c in row] for row in table.rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: Cell, root: str) -> str:
    text = escape(cell.text)
    if is_web_link(cell.link):
        text = f"[{text}]({html.escape(quote(cell.link, safe=':/?#@&=+%,;'))})"
    elif cell.page.rpartition("/")[0] == "boards":  # a protocol. The other pages are on the site alone
        text = f"[{text}]({quote(root + cell.page)}.md)"
    return f"**{text}**" if cell.strong else text
