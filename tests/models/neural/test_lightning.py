"""A LightningModule is trained by its own steps and optimisers."""

import importlib

import pytest
import torch

import harbench
from harbench.errors import ModelError
from harbench.models.neural.federated import FedAvg
from harbench.models.neural.trainer import Recipe, Trainer
from tests.support.models import model_file
from tests.support.neural import generated, imu_task, small_module

TASK = imu_task()
X, Y, GROUPS = generated(TASK, 240, groups=6)


def contrary(package="lightning.pytorch", rate=0.05):
    """Its own step teaches each class the next one's label, which our loss never would."""

    class Contrary(importlib.import_module(package).LightningModule):
        def __init__(self):
            super().__init__()
            self.layers = small_module(TASK)

        def forward(self, X):
            return self.layers(X)

        def training_step(self, batch, number):
            loss = torch.nn.functional.cross_entropy(self(batch[0]), (batch[1] + 1) % 3)
            self.log("loss", loss)
            return loss

        def configure_optimizers(self):
            return torch.optim.Adam(self.parameters(), lr=rate)

    return Contrary


@pytest.mark.parametrize("package", ["lightning.pytorch", "pytorch_lightning"])
def test_its_own_step_trains_it_on_every_window(package, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = Trainer(contrary(package)(), TASK, Recipe(epochs=10, batch_size=60)).fit(X, Y, GROUPS)
    assert (model.predict(X) == (Y + 1) % 3).all()
    assert (model.steps, model.validation_groups, list(tmp_path.iterdir())) == (40, (), [])
    assert (model.adapt(X, (Y + 1) % 3, TASK).predict(X) == (Y + 2) % 3).mean() > 0.6


def test_its_own_optimiser_is_the_only_one():
    module = contrary(rate=0.0)()
    model = Trainer(module, TASK, Recipe(max_steps=3)).fit(X, Y)
    assert all(map(torch.equal, module.parameters(), model.network.module.parameters()))


def test_its_validation_and_callbacks_run_on_held_out_groups():
    from lightning.pytorch.callbacks import EarlyStopping

    class Stopping(contrary()):
        def validation_step(self, batch, number):
            self.log("flat", 1.0)

        def configure_callbacks(self):
            return EarlyStopping("flat", patience=1)

    model = Trainer(Stopping(), TASK, Recipe(batch_size=100)).fit(X, Y, GROUPS)
    assert (len(model.validation_groups), model.steps) == (1, 4)


def test_what_it_would_ignore_is_refused():
    with pytest.raises(ModelError, match="learning_rate would have no effect"):
        Trainer(contrary()(), TASK, Recipe(learning_rate=0.1))
    with pytest.raises(ModelError, match="cannot use a LightningModule"):
        FedAvg(contrary()(), TASK)


def test_evaluate_uses_its_steps_and_can_save_it(easy, tmp_path):
    body = """
        import lightning, torch
        class Constant(lightning.LightningModule):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(6, 3)
            def forward(self, X):
                return self.layer(X.std(dim=2))
            def training_step(self, batch, number):
                return torch.nn.functional.cross_entropy(self(batch[0]), torch.full_like(batch[1], 2))
            def configure_optimizers(self):
                return torch.optim.SGD(self.parameters(), lr=1)
        def build(task):
            return Constant()
    """
    (record,) = harbench.evaluate(model_file(tmp_path, body), test_groups=1, out=tmp_path, save_model=True)
    assert record.confusion == [[0, 0, 7]] * 3
    assert record.code.files == {} and list(tmp_path.glob("models/*/model.pickle"))
