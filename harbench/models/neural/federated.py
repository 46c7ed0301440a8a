"""Federated averaging, simulated in one process with each group as a client."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from harbench.errors import ModelError
from harbench.models.block_reading import reads_in_blocks
from harbench.models.contract import Task
from harbench.models.neural.examples import Batch
from harbench.models.neural.lightning import has_own_steps
from harbench.models.neural.loop import backward
from harbench.models.neural.recipe import Loss, Recipe, usual_rate
from harbench.models.neural.trainer import Trainer, checked_examples
from harbench.schema.arrays import Floats, Ints, Names


class _ClientRecipe(Recipe):
    usual_batch_size = 16


# Plain SGD keeps no state between rounds, and is what the theory of these methods assumes.
RECIPE = _ClientRecipe(optimiser="sgd", learning_rate=0.15, weight_decay=5e-4, epochs=10, max_steps=4000)
FEWEST_STEPS = 50  # in sequence, so that a tiny dataset still gets several rounds

State = dict[str, Tensor]


@dataclass
class Client:
    share: float  # of all the training windows
    batches: Iterator[Batch]
    kept: State  # what an algorithm leaves on the client between rounds


class FedAvg(Trainer):
    """Each round, some clients train the server's model on their own windows, and the server averages them.

    Subclasses change the algorithm through `correct`, `finish_client`, `finish_round` and `personal`.
    """

    def __init__(
        self,
        module: nn.Module,
        task: Task,
        recipe: Recipe = RECIPE,
        *,
        cohort: int = 4,
        local_steps: int = 10,
    ) -> None:
        if has_own_steps(module):
            raise ModelError(
                "Federated training cannot use a LightningModule's steps. Give it the bare network."
            )
        recipe.refuse(("tolerance", "patience"), "Federated training holds out no client")
        recipe.refuse(("scheduler",), "Every client follows the server's learning rate")
        super().__init__(module, task, recipe)
        self.cohort, self.local_steps = cohort, local_steps
        self.rounds = self.bytes_exchanged = 0

    @reads_in_blocks
    def fit(self, X: Floats, y: Ints, groups: Names | None = None) -> Self:
        """Every group is a client, so none is held out and the budget is fixed."""
        examples = checked_examples(X, y, self.built_for, groups)
        owner = np.unique(np.zeros(len(examples)) if groups is None else groups, return_inverse=True)[1]
        with self.fitting(examples):
            parts = [examples.take(owner == number) for number in range(owner.max() + 1)]
            clients = [
                Client(len(part) / len(examples), self.batches(part, number), {})
                for number, part in enumerate(parts)
            ]
            self._federate(clients, self.loss(examples), self.recipe.steps(len(examples)))
        return self

    def personal(self) -> Sequence[str]:
        """The names of the weights that never leave a client."""
        return ()

    def correct(self, client: Client, server: State) -> None:
        """Changes the gradients of one local step."""

    def finish_client(self, client: Client, server: State, total_rate: float) -> None:
        """Called after a client's local steps, whose learning rates add up to `total_rate`."""

    def finish_round(self) -> None:
        """Called once the server has averaged."""

    def figures(self) -> dict[str, float]:
        return super().figures() | {"rounds": self.rounds, "bytes_exchanged": self.bytes_exchanged}

    def _federate(self, clients: Sequence[Client], loss: Loss, budget: int) -> None:
        cohort, rng = min(self.cohort, len(clients)), np.random.default_rng(self.task.seed)
        self.steps = max(math.ceil(budget / cohort), min(budget, FEWEST_STEPS))
        self.rounds = self.bytes_exchanged = 0
        network, optimiser = self.network.train(), self.recipe.optimiser_for(self.network)
        if len(optimiser.param_groups) > 1:
            raise ModelError(
                "Federated training has one learning rate. Give the optimiser one group of weights."
            )
        peak = optimiser.param_groups[0]["lr"]
        # These share storage with the network: its weights, and the statistics of batch normalisation.
        state = network.module.state_dict(prefix="module.")
        shared = {name: value for name, value in state.items() if value.is_floating_point()}
        private = {name: shared.pop(name) for name in self.personal()}
        heads = [_copy(private) for _ in clients]
        server = _copy(shared)
        for first in range(0, self.steps, self.local_steps):
            local = range(first, min(first + self.local_steps, self.steps))
            rates = [usual_rate(peak, step, self.steps) for step in local]
            chosen, returned, losses = np.sort(rng.choice(len(clients), cohort, replace=False)), [], []
            for number in chosen:
                _load(shared | private, server | heads[number])
                for rate in rates:
                    optimiser.param_groups[0]["lr"] = rate
                    losses.append(backward(network, loss, next(clients[number].batches), optimiser))
                    with torch.no_grad():
                        self.correct(clients[number], server)
                    optimiser.step()
                with torch.no_grad():
                    self.finish_client(clients[number], server, sum(rates))
                heads[number] = _copy(private)
                returned.append(_copy(shared))
                self.bytes_exchanged += 2 * size(shared)
            server = _average(returned, [clients[number].share for number in chosen])
            self.rounds += 1
            self.history.append(
                {"step": local.stop, "learning_rate": rates[-1], "training_loss": fmean(losses)}
            )
            self.finish_round()
        _load(shared | private, server | _average(heads, [client.share for client in clients]))

    def gradients(self) -> Iterator[tuple[str, Tensor, Tensor]]:
        """The name, value and gradient of each weight in training."""
        for name, weight in self.network.named_parameters():
            if weight.grad is not None:
                yield name, weight, weight.grad


def size(state: State) -> int:
    return sum(value.nbytes for value in state.values())


def _copy(state: State) -> State:
    return {name: value.clone() for name, value in state.items()}


def _load(into: State, values: State) -> None:
    for name, value in values.items():
        into[name].copy_(value)


def _average(states: Sequence[State], shares: Sequence[float]) -> State:
    parts = [(state, share / sum(shares)) for state, share in zip(states, shares, strict=True)]
    return {
        name: torch.stack([state[name] * share for state, share in parts]).sum(dim=0) for name in states[0]
    }
