"""Runs the shipped weights, and decides what is unlike any class."""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from harbench.deploy.everyday.postures import Bearings, corrected
from harbench.deploy.onnx_export import INPUT, session
from harbench.deploy.saved_model import Input
from harbench.models.everyday.regions import CODES, region_of
from harbench.schema.arrays import Floats
from harbench.schema.blocks import CACHE_BYTES
from harbench.tasks.lazy import LazyWindows

WEIGHTS = Path(__file__).with_name("weights.onnx")
CODE = "placement"  # the file's second input
LEARNT = ("sit", "stand", "lie", "walk", "upstairs", "downstairs", "run", "other")
WALK, OTHER = map(LEARNT.index, ("walk", "other"))
POSTURES = slice(WALK)

OTHER_WEIGHT = 0.4  # of the learnt class, which training draws more often than life does
LIVELY = 0.6  # m/s2: the two rules below leave alone a window that swings less
NOVEL = 8.0  # the distance from every class at which `other` is as likely as all the rest
RESTLESS = 0.5  # and the chance of a posture at which it is


class Classifier:
    def __init__(self) -> None:
        self._session = session(WEIGHTS.read_bytes())
        described = self._session.get_modelmeta().custom_metadata_map
        self.expects = msgspec.json.decode(described["input"], type=Input)

    def probabilities(
        self, parts: Sequence[LazyWindows], placement: str | None, *, rejecting: bool = True
    ) -> Floats:
        """Of LEARNT, for all the windows of one person in one file."""
        code = CODES[region_of(placement)]
        blocks = (X[rows] for X in parts for rows in X.blocks(CACHE_BYTES))
        answers = zip(*(self._measured(block, code) for block in blocks), strict=True)
        chances, novelty, swing, gravity, spread = map(np.concatenate, answers)
        chances = chances.astype(float) + 1e-12
        chances[:, OTHER] *= OTHER_WEIGHT * rejecting
        chances = _normalised(chances)
        if rejecting:
            chances = _with_rejection(chances, novelty, swing)
        bearings = Bearings(gravity, spread, chances.argmax(axis=1) == WALK)
        shares = corrected(_normalised(chances[:, POSTURES]), bearings, placement)
        chances[:, POSTURES] = chances[:, POSTURES].sum(axis=1, keepdims=True) * shares
        return chances

    def _measured(self, X: Floats, code: Floats) -> tuple[Floats, ...]:
        outputs = self._session.run(None, {INPUT: X, CODE: code})
        motion = X - X.mean(axis=2, keepdims=True)
        return *outputs, swing_of(X), X.mean(axis=2), motion @ motion.swapaxes(1, 2) / X.shape[2]


def swing_of(X: Floats) -> Floats:
    return np.asarray(np.sqrt(X.var(axis=2).sum(axis=1)))


def _with_rejection(chances: Floats, novelty: Floats, swing: Floats) -> Floats:
    strangeness = np.maximum(novelty / NOVEL, chances[:, POSTURES].sum(axis=1) / RESTLESS)
    odds = strangeness**8 * (swing > LIVELY)  # the power makes a soft threshold
    chances[:, OTHER] += odds
    return _normalised(chances)


def _normalised(weights: Floats) -> Floats:
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))
