"""The ensemble and its members. A member takes acceleration with the placement's code as further channels."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from harbench.models.everyday import signals
from harbench.models.everyday.regions import CODES
from harbench.models.neural.network import NEVER
from harbench.schema.arrays import Mask

LAYERS = ((64, 7, 2), (64, 3, 1), (96, 3, 2), (128, 3, 1))  # filters, their length, and their stride
WIDTHS = tuple(width for width, _, _ in LAYERS)
# Members that see different things err on different windows.
MOVEMENT_VIEWS = (
    (signals.without_heading, signals.compressed),
    (signals.with_heading, signals.compressed),
    (signals.with_heading, signals.normalised),
)
POSTURE_VIEWS = (signals.face, signals.lean_and_sway)


def with_codes(acc: Tensor, codes: Tensor) -> Tensor:
    return torch.cat([acc, codes[..., None].expand(acc.shape[0], -1, acc.shape[2])], dim=1)


def inner_filters(member: nn.Module) -> list[Tensor]:
    return [layer.weight for layer in member.modules() if isinstance(layer, nn.Conv1d)][1:]


def _by_placement(*shape: int) -> nn.Parameter:
    """It starts at 0, and stays there for a region that is never seen, which so falls back on its part."""
    return nn.Parameter(torch.zeros(CODES.shape[1], *shape))


def _width(view: Callable[[Tensor], Tensor]) -> int:
    return view(torch.ones(1, 3, signals.RATE)).shape[1]


class Movement(nn.Module):
    """Convolutions that all placements share. The placement shifts each layer, and corrects the head."""

    def __init__(
        self, chosen: Callable[[Tensor], list[Tensor]], scaled: Callable[[list[Tensor]], Tensor], classes: int
    ) -> None:
        super().__init__()
        self.chosen, self.scaled = chosen, scaled
        self.layers = nn.ModuleList(
            nn.Sequential(
                nn.Conv1d(inputs, width, span, stride, span // 2, bias=False), nn.BatchNorm1d(width)
            )
            for inputs, (width, span, stride) in zip((_width(self.view), *WIDTHS), LAYERS, strict=False)
        )
        self.shifts = nn.ParameterList(map(_by_placement, WIDTHS))
        self.dropout, self.head = nn.Dropout(0.1), nn.Linear(2 * WIDTHS[-1], classes)
        self.corrections = _by_placement(2 * WIDTHS[-1], classes)

    def view(self, acc: Tensor) -> Tensor:
        return self.scaled(self.chosen(acc))

    def features(self, X: Tensor) -> Tensor:
        """The last layer's means, and then its peaks."""
        x, codes = self.view(X[:, :3]), X[:, 3:, 0]
        for layer, shift in zip(self.layers, self.shifts, strict=True):
            x = (layer(x) + (codes @ shift)[..., None]).relu()
        return torch.cat([x.mean(dim=2), x.amax(dim=2) / 2], dim=1)

    def forward(self, X: Tensor) -> Tensor:
        pooled, codes = self.dropout(self.features(X)), X[:, 3:, 0]
        correction = (codes[..., None] * pooled[:, None]).flatten(1) @ self.corrections.flatten(0, 1)
        logits: Tensor = self.head(pooled) + correction
        return logits


class Posture(nn.Module):
    def __init__(self, view: Callable[[Tensor], Tensor], classes: int, width: int = 32) -> None:
        super().__init__()
        self.view, self.shift = view, _by_placement(width)
        self.layer, self.head = nn.Linear(_width(view), width), nn.Linear(width, classes)

    def forward(self, X: Tensor) -> Tensor:
        logits: Tensor = self.head((self.layer(self.view(X[:, :3])) + X[:, 3:, 0] @ self.shift).relu())
        return logits


class Ensemble(nn.Module):
    """From a task's windows to logits. The posture members share out what the others give to the postures."""

    resampling: Tensor
    known: Tensor
    rests: Tensor
    usual: Tensor

    def __init__(self, first: int, resampling: Tensor, known: Mask, rests: Mask, region: int) -> None:
        """The accelerometer's channels begin at `first`. It is at `region` unless `forward` is told."""
        super().__init__()
        self.first = first
        self.register_buffer("resampling", resampling)
        for name, values in (("known", known), ("rests", rests), ("usual", CODES[region])):
            self.register_buffer(name, torch.tensor(values))
        self.movements = nn.ModuleList(Movement(*view, len(known)) for view in MOVEMENT_VIEWS)
        self.postures = nn.ModuleList(Posture(view, len(known)) for view in POSTURE_VIEWS if rests.sum() > 1)

    def acceleration(self, X: Tensor) -> Tensor:
        return X[:, self.first : self.first + 3] @ self.resampling

    def forward(self, X: Tensor, code: Tensor | None = None) -> Tensor:
        X = with_codes(self.acceleration(X), self.usual if code is None else code)
        logits = _mean_logits(self.movements, X, self.known)
        if not self.postures:
            return logits
        at_rest = torch.where(self.rests, logits, NEVER).logsumexp(dim=1, keepdim=True)
        shares = _mean_logits(self.postures, X, self.rests).log_softmax(dim=1)
        return torch.where(self.rests, at_rest + shares, logits)


def _mean_logits(members: nn.ModuleList, X: Tensor, among: Tensor) -> Tensor:
    return torch.where(among, torch.stack([member(X) for member in members]).mean(dim=0), NEVER)
