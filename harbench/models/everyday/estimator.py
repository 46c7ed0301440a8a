"""Fits the ensemble, one member at a time, and asks it about a placement."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from harbench.errors import ModelError
from harbench.models.block_reading import reads_in_blocks
from harbench.models.contract import Task
from harbench.models.everyday.muon import Muon
from harbench.models.everyday.networks import Ensemble, inner_filters, with_codes
from harbench.models.everyday.regions import CODES, region_of
from harbench.models.everyday.sampling import sampler
from harbench.models.everyday.signals import resampling
from harbench.models.everyday.variation import varied_movement, varied_posture
from harbench.models.neural.cost import multiply_adds
from harbench.models.neural.devices import chosen_device, visiting
from harbench.models.neural.examples import chunks
from harbench.models.neural.loop import optimise, seeded
from harbench.models.neural.recipe import Recipe
from harbench.models.neural.trainer import checked_examples, checked_windows
from harbench.models.strong.body_frame import devices
from harbench.schema.arrays import Floats, Ints, Names
from harbench.schema.sensors import body_placement

BATCH = 96
FEWEST_STEPS = 100
POSTURE_STEPS = 600
SECONDS = (1, 30)  # the shortest window and the longest
STILL = 0.6  # m/s2: a class whose median window swings less is a posture
MOVEMENT = Recipe(learning_rate=6e-3, weight_decay=0.05, loss=nn.CrossEntropyLoss(label_smoothing=0.1))
POSTURE = Recipe(learning_rate=2e-2, weight_decay=0.1, loss=nn.CrossEntropyLoss())


class Everyday:
    def __init__(self, task: Task, steps: int) -> None:
        if len(worn := devices(task.channels)) != 1:
            raise ModelError(
                "everyday needs one three-axis accelerometer that feels gravity, in known units, and this "
                f"task has {len(worn)}." + (" Choose one with --channels." if worn else "")
            )
        if not SECONDS[0] <= (seconds := task.length / task.rate) <= SECONDS[1]:
            raise ModelError(
                f"everyday needs windows of {SECONDS[0]} to {SECONDS[1]} s, and these last {seconds:.3g} s. "
                "Change them with --seconds."
            )
        if not isinstance(steps, int) or steps < 1:
            raise ModelError(f"steps must be a whole number of at least 1, not {steps!r}.")
        self.task, self.steps, self.first = task, steps, worn[0].acc
        self.placement = body_placement([task.channels[self.first]])
        self.classes_ = np.arange(len(task.classes))

    @reads_in_blocks
    def fit(self, X: Floats, y: Ints, groups: Names | None = None, placements: Names | None = None) -> Self:
        task, examples = self.task, checked_examples(X, y, self.task, groups)
        y, unnamed = examples.y, np.full(len(examples), "")
        groups, placements = (
            unnamed if given is None else np.asarray(given) for given in (groups, placements)
        )
        if len(placements) != len(y):
            raise ModelError("Give one placement for each window.")
        regions = np.array([self._region(placement) for placement in placements.tolist()])
        to_rate, counts = resampling(task.length, task.rate), np.bincount(y, minlength=len(task.classes))
        acc = torch.cat([part[:, self.first : self.first + 3] @ to_rate for part in examples.chunks()])
        swing = acc.var(dim=2).sum(dim=1).sqrt().numpy()
        rests = np.array([n > 0 and np.median(swing[y == label]) < STILL for label, n in enumerate(counts)])
        walks = np.array(task.classes) == "walk"
        steps, rng = min(self.steps, max(len(y), FEWEST_STEPS)), np.random.default_rng(task.seed)

        def moving(rows: Ints) -> Tensor:
            return varied_movement(acc[rows], torch.tensor(walks[y[rows]]), torch.tensor(rests[y[rows]]))

        def resting(rows: Ints) -> Tensor:
            return varied_posture(acc[rows])

        def train(
            member: nn.Module, recipe: Recipe, steps: int, shares: Floats, varied: Callable[[Ints], Tensor]
        ) -> None:
            """The budget is fixed, since a loss on the sources says little about another study."""
            # One batch to spare, since a GPU's are made one ahead.
            drawn = sampler(y, regions, groups, shares).draw((steps + 1, BATCH), rng)
            batches = (
                (with_codes(varied(rows), torch.tensor(codes)), torch.tensor(y[rows]))
                for rows, codes in zip(*drawn, strict=True)
            )
            assert recipe.loss
            with visiting(member, chosen_device(None, task.device)):
                optimise(member, recipe.loss, batches, recipe, steps)

        with seeded(task.seed):
            network = Ensemble(self.first, to_rate, counts > 0, rests, region_of(self.placement))
            for member in network.movements:
                recipe = replace(MOVEMENT, optimiser=partial(Muon, filters=inner_filters(member)))
                # A common class counts a little more. Postures count less, since stillness is soon learnt.
                train(member, recipe, steps, counts**0.3 * np.where(rests, 0.35, 1), moving)
            for member in network.postures:
                train(member, POSTURE, min(steps, POSTURE_STEPS), rests.astype(float), resting)
        self.network = network.eval()
        return self

    def _region(self, placement: str | None) -> int:
        return region_of(placement or self.placement)

    def predict_proba(self, X: Floats, placement: str | None = None) -> Floats:
        """Without a placement it takes that of the task's channels, which a pool of several lacks."""
        if not hasattr(self, "network"):
            raise ModelError("This model is not fitted yet. Call fit first.")
        code, windows = torch.tensor(CODES[self._region(placement)]), checked_windows(X, self.task)
        with torch.no_grad():
            parts = [self.network(part, code).double().softmax(dim=1).numpy() for part in chunks(windows)]
        chances: Floats = np.concatenate([np.empty((0, len(self.classes_))), *parts])
        if not np.isfinite(chances).all():
            raise ModelError("X holds NaN or infinity. Fill those values first.")
        return chances

    def predict(self, X: Floats, placement: str | None = None) -> Ints:
        return np.asarray(self.predict_proba(X, placement).argmax(axis=1))

    def figures(self) -> dict[str, float]:
        window = torch.zeros(1, len(self.task.channels), self.task.length)
        return {
            "parameters": sum(weight.numel() for weight in self.network.parameters()),
            "multiply_adds": multiply_adds(self.network, window),
        }
