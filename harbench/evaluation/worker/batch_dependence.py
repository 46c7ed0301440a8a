"""Whether a window's answer depends on the other test windows, which makes the model transductive.

A few windows are first put to the model alone and in a small batch. That comes before the whole test, or a
model could remember its answers. If their answers then change, the model may still only be random. So a copy
of it, freshly seeded, is put the same batches again, but with some windows standing in for all the others.
Those few keep their places, and so meet the same random numbers. If their answers still change, the other
windows did it. If they do not, the model must also show that it is random, or else it is taken to remember
its earlier batches.
"""

from collections.abc import Callable, Sequence
from itertools import count

import numpy as np

from harbench.evaluation.worker.job import Dependence
from harbench.schema.arrays import Floats, Ints

ALONE = 5  # so many of the small batches are one window, and give the latency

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
_PREFIXES = 4
_TOLERANCE = 0.02  # of a feature's spread over the windows. Rounding may depend on the batch's size
_ROUNDING = 1e-5  # of a feature's size, for those that hardly vary


def small_batches(rows: Ints, most: int) -> list[Ints]:
    return [*rows[:ALONE, None], rows[::-4][:most]]


def prefixes(recording: Ints) -> list[Ints]:
    """The small batches of a model that reads a recording in order."""
    lengths = [len(recording) * part // (2 * _PREFIXES) for part in range(1, _PREFIXES + 1)]
    return [recording[: max(1, length)] for length in [1] * ALONE + lengths]


def dependence(
    replay: Replay, batches: Sequence[Ints], answers: Sequence[Ints], predicted: Ints, *, in_order: bool
) -> tuple[Dependence | None, bool]:
    """Also whether the model is only random. The last batch is the largest block of the test itself."""
    whole = batches[-1]
    doubtful = [rows[predicted[rows] != given] for rows, given in zip(batches, answers, strict=True)]
    changed = [rows for rows, doubts in zip(batches, doubtful, strict=True) if len(doubts)]
    if not changed:
        return None, False
    if in_order:  # unless it is random, even the recording's length is the future
        if all((replay([rows], 1) == given).all() for rows, given in zip(batches, answers, strict=True)):
            return "make-up", False
    elif _follows_the_order(predicted):
        return "order", False
    elif not _varies_by_chance(replay, np.concatenate(doubtful)):
        return "make-up", False
    else:  # one class alone moves any statistic of the batch
        changed.append(whole[predicted[whole] == np.bincount(predicted[whole]).argmax()])
    return ("make-up", False) if _uses_other_windows(replay, batches, changed[::-1]) else (None, True)


def embeddings_differ(first: Floats, second: Floats, every: Floats) -> bool:
    """Of the same windows, by more than rounding. `every` has all windows' embeddings."""
    sizes = np.abs(every).max(axis=0)
    limit = _TOLERANCE * every.std(axis=0, dtype=np.float64) + _ROUNDING * (sizes + np.median(sizes))
    return bool((np.abs(first - second).mean(axis=0) > limit).any())


def _uses_other_windows(replay: Replay, batches: Sequence[Ints], kept_sets: Sequence[Ints]) -> bool:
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


def _varies_by_chance(replay: Replay, doubtful: Ints) -> bool:
    """Whether copies of one of these windows get several answers, in one batch or under several seeds."""
    rows = np.repeat(doubtful[:_MOST_DOUBTFUL], _COPIES)
    firsts = np.repeat(replay([rows], 0)[::_COPIES], _COPIES)
    return any((replay([rows], seed) != firsts).any() for seed in range(_SEEDS))


def _follows_the_order(predicted: Ints) -> bool:
    """The windows are shuffled, so neighbours agree only by chance unless the model reads their order."""
    pairs, chance = len(predicted) - 1, float(np.square(np.bincount(predicted) / len(predicted)).sum())
    agreed = np.count_nonzero(np.diff(predicted) == 0)
    return bool(agreed - pairs * chance > _STANDARD_ERRORS * np.sqrt(pairs * chance * (1 - chance)))
