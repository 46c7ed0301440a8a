"""The optimiser of the movement networks, which learns more than AdamW in the same steps."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
FILTERS = {"lr": 0.03, "weight_decay": 0.01}


class Muon(torch.optim.AdamW):
    """Muon (Jordan and others, 2024) for the `filters`, and AdamW for the other weights.

    torch's own Muon is newer than our oldest torch, and takes no convolutions.
    """

    def __init__(self, weights: Sequence[Tensor], filters: Sequence[Tensor], **settings: Any) -> None:
        others = [weight for weight in weights if weight not in set(filters)]
        groups: list[dict[str, Any]] = [{"params": others}, {"params": filters, **FILTERS}]
        super().__init__(groups, fused=True, **settings)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        group = self.param_groups[1]
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            ahead = weight.grad.lerp(momentum.lerp_(weight.grad, 1 - MOMENTUM), MOMENTUM)
            weight *= 1 - group["lr"] * group["weight_decay"]
            weight -= group["lr"] * orthogonalised(ahead.flatten(1)).view_as(weight)
            weight.grad = None  # so AdamW passes over it
        super().step()


def orthogonalised(matrix: Tensor) -> Tensor:
    """With every singular value brought near 1, by Newton and Schulz's iteration. Wide ones are cheapest."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
