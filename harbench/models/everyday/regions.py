"""The code by which a network is told the region of a placement."""

import numpy as np

from harbench.errors import ModelError
from harbench.schema.arrays import Floats
from harbench.schema.ids import suggestion
from harbench.schema.vocabulary import PLACEMENTS, REGIONS, region_number

PARTS = ("trunk", "leg", "arm")
PART_OF = np.array([-1 if part is None else PARTS.index(part) for part, _ in REGIONS])
# A row for each region: which part it is on, and then which region it is. An unknown one is all zeros.
CODES: Floats = np.hstack(
    [PART_OF[:, None] == np.arange(len(PARTS)), np.eye(len(REGIONS))[:, 1:]], dtype=np.float32
)


def region_of(placement: str | None) -> int:
    if placement and placement not in PLACEMENTS:
        raise ModelError(f"{placement!r:.40} is no placement.{suggestion(placement, PLACEMENTS)}")
    return region_number(placement)
