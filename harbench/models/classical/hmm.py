"""Hidden Markov models with diagonal Gaussian states, vectorised over windows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.utils import gen_batches

from harbench.schema.arrays import Floats, Ints

BLOCK_VALUES = 2**19
LEAST_VARIANCE = 1e-2  # of a standardised channel
PSEUDOCOUNT = 1e-2  # keeps every path possible


def steps_of(X: Floats) -> Floats:
    return X.transpose(2, 0, 1).astype(np.float64, order="C")


def batches(X: Floats) -> list[slice]:
    return list(gen_batches(len(X), max(1, BLOCK_VALUES // (X.shape[1] * X.shape[2]))))


@dataclass(frozen=True)
class Chain:
    """One model. Its methods take observations of shape (time, n, channels)."""

    start: Floats
    moves: Floats  # (from, to)
    mean: Floats  # (states, channels)
    variance: Floats

    def forward(self, steps: Floats) -> tuple[Floats, Floats, Floats]:
        """Each window's log-likelihood, the filtered state beliefs, and the scaled emissions."""
        precision = 1 / self.variance
        constant = (np.log(2 * np.pi * self.variance) + self.mean**2 * precision).sum(1)
        log_emission = steps @ (self.mean * precision).T - ((steps * steps) @ precision.T + constant) / 2
        top = log_emission.max(-1, keepdims=True)
        emission = np.exp(log_emission - top)
        beliefs, scale, prior = np.empty_like(emission), np.empty_like(top), self.start
        for t in range(len(steps)):
            joint = prior * emission[t]
            scale[t] = joint.sum(-1, keepdims=True)
            beliefs[t] = joint / scale[t]
            prior = beliefs[t] @ self.moves
        return (np.log(scale) + top).sum((0, 2)), beliefs, emission / scale

    def improved(self, X: Floats) -> "Chain":
        """One round of Baum-Welch on windows (n, channels, time)."""
        start, moves = np.full_like(self.start, PSEUDOCOUNT), np.full_like(self.moves, PSEUDOCOUNT)
        visits = np.full((len(start), 1), PSEUDOCOUNT)
        sums, squares = self.mean * PSEUDOCOUNT, (self.variance + self.mean**2) * PSEUDOCOUNT
        for rows in batches(X):
            steps = steps_of(X[rows])
            _, beliefs, emission = self.forward(steps)
            future = np.ones_like(beliefs)
            for t in range(len(steps) - 1, 0, -1):
                future[t - 1] = (emission[t] * future[t]) @ self.moves.T
            states = beliefs * future
            start += states[0].sum(0)
            moves += self.moves * sum_of_products(beliefs[:-1], (emission * future)[1:])
            visits += states.sum((0, 1))[:, None]
            sums += sum_of_products(states, steps)
            squares += sum_of_products(states, steps * steps)
        mean = sums / visits
        variance = np.maximum(squares / visits - mean**2, LEAST_VARIANCE)
        return Chain(start / start.sum(), moves / moves.sum(1, keepdims=True), mean, variance)


def sum_of_products(left: Floats, right: Floats) -> Floats:
    return np.tensordot(left, right, axes=((0, 1), (0, 1)))


def first_guess(X: Floats, states: int, seed: int) -> Chain:
    rng = np.random.default_rng(seed)
    sample = X[rng.integers(len(X), size=1000), :, rng.integers(X.shape[2], size=1000)].astype(np.float64)
    mean, _ = kmeans_plusplus(sample, states, random_state=seed)
    variance = np.tile(np.maximum(sample.var(0), LEAST_VARIANCE), (states, 1))
    return Chain(np.full(states, 1 / states), (np.eye(states) + 1 / states) / 2, mean, variance)


class HiddenMarkov(ClassifierMixin, BaseEstimator):
    """One fully connected model a class, on standardised windows. The likeliest class wins."""

    def __init__(self, states: int = 8, rounds: int = 10, seed: int = 0) -> None:
        self.states = states
        self.rounds = rounds
        self.seed = seed

    def fit(self, X: Floats, y: Ints) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        self.log_prior_ = np.log(counts / len(y))
        self.chains_ = [self._fit_chain(X[y == label]) for label in self.classes_]
        return self

    def _fit_chain(self, X: Floats) -> Chain:
        chain = first_guess(X, self.states, self.seed)
        for _ in range(self.rounds):
            chain = chain.improved(X)
        return chain

    def predict_proba(self, X: Floats) -> Floats:
        scores = np.empty((len(X), len(self.classes_)))
        for rows in batches(X):
            steps = steps_of(X[rows])
            scores[rows] = np.column_stack([chain.forward(steps)[0] for chain in self.chains_])
        posterior: Floats = softmax(scores + self.log_prior_, axis=1)
        return posterior

    def predict(self, X: Floats) -> Ints:
        labels: Ints = self.classes_[self.predict_proba(X).argmax(1)]
        return labels
