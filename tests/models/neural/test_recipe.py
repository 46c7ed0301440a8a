"""What a user sets in a recipe holds, and what cannot is refused."""

import pytest
import torch

from harbench.errors import ModelError
from harbench.models.neural.augment import Augmentation
from harbench.models.neural.federated import FedAvg
from harbench.models.neural.loop import make_optimiser
from harbench.models.neural.trainer import Recipe, Trainer
from tests.support.neural import generated, imu_task, small_module

TASK = imu_task()


@pytest.mark.parametrize("name", ["SGD", "sgd", "adam", "Adam", "AdamW"])
def test_the_optimiser_is_the_named_one(name):
    optimiser = make_optimiser(small_module(TASK), Recipe(optimiser=name))
    assert type(optimiser).__name__.lower() == name.lower()


@pytest.mark.parametrize(
    ("recipe", "windows", "steps"),
    [
        (Recipe(), 6400, 1800),
        (Recipe(), 640, 200),
        (Recipe(epochs=200), 6400, 20_000),
        (Recipe(epochs=20), 6400, 2000),
        (Recipe(epochs=200, max_steps=5000), 6400, 5000),
        (Recipe(max_steps=10**6), 6400, 2000),
        (Recipe(epochs=3, batch_size=256), 400, 6),
    ],
)
def test_the_budget(recipe, windows, steps):
    assert recipe.steps(windows) == steps


def test_the_epochs_and_batch_size_that_were_set_are_trained():
    module, sizes = small_module(TASK), []
    module.register_forward_pre_hook(lambda own, given: sizes.append(len(given[0])) if own.training else None)
    X, y, _ = generated(TASK, 60)
    Trainer(module, TASK, Recipe(epochs=7, batch_size=30)).fit(X, y)
    assert sizes == [30] * 14


@pytest.mark.parametrize(
    "make",
    [
        lambda: Recipe(optimiser="lion"),
        lambda: Recipe(optimiser=torch.optim.SGD),
        lambda: Recipe(epochs=2.5),
        lambda: Recipe(batch_size=0),
        lambda: Recipe(patience=None),
        lambda: Recipe(learning_rate=-1),
        lambda: Recipe(learning_rate="0.1"),
        lambda: Recipe(augmentation=None),
        lambda: Augmentation(warp=1.5),
        lambda: FedAvg(small_module(TASK), TASK, Recipe(patience=9)),
    ],
)
def test_what_is_unknown_or_has_no_effect_is_refused(make):
    with pytest.raises(ModelError):
        make()
