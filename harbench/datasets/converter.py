"""What a dataset module exports, as the tuple `CONVERTERS`."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from harbench.datasets.files import Files
from harbench.schema import Description, Part

# Every repaired or dropped line, counted by kind.
Repairs = Counter[str]


@dataclass(frozen=True)
class Converter:
    """A dataset's description and its parser. A dataset module lists these in its tuple `CONVERTERS`.

    Attributes:
        description: The dataset's data sheet.
        parse: A function of the `Files` and of a `Counter` of repairs. It yields subjects, channels and one
            recording at a time. A channel must come before any recording that uses it.
    """

    description: Description
    parse: Callable[[Files, Repairs], Iterable[Part]]
