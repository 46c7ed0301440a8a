"""Tells a model that uses the other test windows from one whose answers only vary by chance.

Either gives a window another answer in another batch. So a copy of the fitted model, freshly seeded, is put
the same batches again, but with some windows standing in for all the others. Those few keep their places,
and so meet the same random numbers. If their answers still change, the other windows did it. If they do
not, the model must also show that it is random, or else it is taken to remember its earlier batches.
"""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from harbench.schema.arrays import Ints

# From batches of rows and a seed to a fresh copy's answers to the last batch.
Replay = Callable[[Sequence[Ints], int], Ints]

# Randomness that no seed reaches may set the two kinds of replay apart by luck, so it gets more rounds: in
# ten, that happens less than once in 90,000 times.
_ROUNDS = 4
_NOISY_ROUNDS = 10
_STANDARD_ERRORS = 6
_COPIES = 64
_MOST_DOUBTFUL = 8
_SEEDS = 8


def uses_other_windows(replay: Replay, batches: Sequence[Ints], kept_sets: Sequence[Ints]) -> bool:
    """Whether real and altered replays always differ more from each other than among themselves."""
    real: list[Ints] = []
    for kept in kept_sets:
        stand_ins = [np.where(np.isin(rows, kept), rows, np.resize(kept, len(rows))) for rows in batches]
        watched, altered = np.isin(batches[-1], kept), []
        for rounds in count(1):
            if len(real) < rounds:
                real.append(replay(batches, 0))
            altered.append(replay(stand_ins, 0))
            answers = np.array([*real[:rounds], *altered])[:, watched]
            apart = (answers[:, None] != answers).sum(axis=2)
            among = max(apart[:rounds, :rounds].max(), apart[rounds:, rounds:].max())
            if apart[:rounds, rounds:].min() <= among:
                break
            if rounds >= (_NOISY_ROUNDS if among else _ROUNDS):
                return True
    return False


def varies_by_chance(replay: Replay, doubtful: Ints) -> bool:
    """Whether copies of one of these windows get several answers, in one batch or under several seeds."""
    rows = np.repeat(doubtful[:_MOST_DOUBTFUL], _COPIES)
    firsts = np.repeat(replay([rows], 0)[::_COPIES], _COPIES)
    return any((replay([rows], seed) != firsts).any() for seed in range(_SEEDS))


def follows_the_order(predicted: Ints) -> bool:
    """The windows are shuffled, so neighbours agree only by chance unless the model reads their order."""
    pairs, chance = len(predicted) - 1, float(np.square(np.bincount(predicted) / len(predicted)).sum())
    agreed = np.count_nonzero(np.diff(predicted) == 0)
    return bool(agreed - pairs * chance > _STANDARD_ERRORS * np.sqrt(pairs * chance * (1 - chance)))
