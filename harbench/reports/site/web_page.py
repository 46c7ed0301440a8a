"""A page as one HTML file that loads nothing from another host."""

import base64
from collections.abc import Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path

from markupsafe import Markup

from harbench.hub.atomic import unused_path, write_atomically
from harbench.leaderboard.submission import slug
from harbench.reports.document import Page
from harbench.reports.site.model_page import private_model_page
from harbench.reports.site.table_layout import laid_out
from harbench.reports.site.templating import fill
from harbench.results.record import Record


def web_page(page: Page, menu: Mapping[str, str]) -> bytes:
    """`menu` gives titles by page. Without one, the page stands alone."""
    script = _script()
    digest = base64.b64encode(sha256(script.encode()).digest()).decode()
    return fill("page.html", page=page, menu=menu, script=script, digest=digest, laid_out=laid_out).encode()


@cache
def _script() -> Markup:
    return fill("site.js")


def write_reports(records: Sequence[Record], out: Path) -> list[Path]:
    """A new page for each model of a private run."""
    paths: list[Path] = []
    for model in dict.fromkeys(record.configuration for record in records):
        own = [record for record in records if record.configuration == model]
        paths.append(unused_path(out / f"{slug(own[0].label)}.{own[0].protocol}.html"))
        write_atomically(paths[-1], web_page(private_model_page(own), {}))
    return paths
