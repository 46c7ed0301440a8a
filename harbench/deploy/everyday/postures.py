"""Corrects the postures. The networks see one window, but a person's walk shows how the device is worn."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import binary_opening
from scipy.special import expit

from harbench.models.everyday.regions import region_of
from harbench.schema.arrays import Floats, Mask
from harbench.schema.vocabulary import REGIONS

# The share of the networks' lying that counts as sitting. A thigh is as flat on a chair as on a bed, and an
# arm often is.
SEATED = {"trunk": 0.0, "arm": 0.2, "leg": 1.0, None: 1.0}
IN_A_ROW = 3  # windows of walking. Fewer may be a turn in bed
ENOUGH = 10  # windows of walking, to show which way is upright
NEARBY = 40  # the most that are used at once. With fewer, stairs that pass for walking would tilt it
SITTING, DOUBT = 13, 4  # degrees: the lean at which a trunk is as likely to sit as to stand, and its spread
LYING = 60  # degrees, of a trunk's or a shin's lean, and of a thigh's roll


class Bearings(NamedTuple):
    """Of each window of one person in one file, in time order."""

    gravity: Floats  # (n, 3)
    spread: Floats  # (n, 3, 3): the covariance of the axes
    walking: Mask  # on the level, since people lean forward to run and to climb


def corrected(shares: Floats, bearings: Bearings, placement: str | None) -> Floats:
    """`shares` (n, 3) are those of sitting, standing and lying."""
    part = REGIONS[region_of(placement)][0]
    shares = np.asarray(shares + SEATED[part] * shares[:, 2:] * [1, 0, -1])
    gait = binary_opening(bearings.walking, np.ones(IN_A_ROW))
    # A phone in a pocket often slides to the side of the lap, where sitting looks like lying on a side.
    if gait.sum() < ENOUGH or part not in ("trunk", "leg") or "pocket" in str(placement):
        return shares
    up = _unit(bearings.gravity)
    uprights = _unit(_around(up, gait))
    if region_of(placement) == region_of("thigh"):
        sideways = _sideways(uprights, _around(bearings.spread, gait))
        away = 90 - _degrees(up, sideways).max(axis=0)
    else:
        away = _degrees(up, uprights).min(axis=0)
    if part == "trunk":
        sits = expit((away - SITTING) / DOUBT)
        shares = np.column_stack([sits, 1 - sits, np.zeros(len(sits))])
    return np.where(away[:, None] > LYING, [0, 0, 1], shares)


def _around(values: Floats, gait: Mask) -> Floats:
    """(2, n, ...): the median in the gait before each window, and after it. A device may be moved between."""
    count, before = np.clip(gait.sum() // 2, ENOUGH, NEARBY), gait.cumsum()
    medians = np.median(sliding_window_view(values[gait], count, axis=0), axis=-1)
    return np.asarray(medians.take([before - count, before], axis=0, mode="clip"))


def _sideways(uprights: Floats, spread: Floats) -> Floats:
    """Most of a thigh's level motion is forwards and backwards."""
    level = np.eye(3) - uprights[..., None] * uprights[..., None, :]
    return np.cross(uprights, np.linalg.eigh(level @ spread @ level)[1][..., -1])


def _degrees(a: Floats, b: Floats) -> Floats:
    """Between two lines, so at most 90."""
    return np.asarray(np.degrees(np.arccos(np.abs((a * b).sum(axis=-1)).clip(max=1))))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))
