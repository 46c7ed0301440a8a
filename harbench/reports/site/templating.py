"""Fills the templates. Every value is escaped unless it is Markup."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from harbench.text import is_web_link, printable


def fill(template: str, **values: Any) -> Markup:
    return Markup(_environment().get_template(template).render(**values))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.tests["web_link"] = is_web_link
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["breakable"] = _breakable
    return environment


def _breakable(text: str) -> Markup:
    """`selfback@wrist` may wrap before its placement."""
    return Markup("<wbr>").join(re.split("(?=[@:])", printable(text)))
