"""Text for people to read. A user's text stays text wherever it is written."""

import re
from collections.abc import Sequence

# Control characters, and those that hide or reorder text. Listed, since Unicode's tables vary with Python.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def is_web_link(text: str) -> bool:
    return bool(re.fullmatch(r"(?i)https?://[^\s/?#\\]\S*", text)) and printable(text) == text


def csv_text(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' if count != 1 else ''}"


def readable_size(size: int) -> str:
    for unit, factor in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if size >= factor:
            return f"{size / factor:.1f} {unit}"
    return f"{size} B"


def listed(names: Sequence[str], most: int = 12) -> str:
    if len(names) <= most:
        return ", ".join(names)
    return f"{', '.join(names[:3])}, ... {names[-1]} ({len(names):,} in all)"
