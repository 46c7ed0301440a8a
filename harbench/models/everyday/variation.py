"""Varies windows (n, 3, time) as other people and devices would. It draws from torch's generator."""

import math

import torch
from torch import Tensor, nn

from harbench.models.everyday.signals import dot, split

TEMPO = 0.09  # the range, in logarithms, of the speed of a replay
STROLL = 0.2  # how much slower again a walk may be
FIDGETING = 0.4  # the share of postures that are given a gesture


def varied_movement(acc: Tensor, walks: Tensor, rests: Tensor) -> Tensor:
    n = len(acc)
    speed = (TEMPO * (2 * torch.rand(n) - 1) - STROLL * walks * torch.rand(n) ** 2).exp()[:, None, None]
    gravity, up, vertical, horizontal = split(replayed(acc, speed))
    motion = turned(vertical * up + horizontal * _gains(n, 0.15), 0.15 * torch.randn(n, 3, 1))
    # The same path at another speed has accelerations that go with its square.
    acc = gravity + motion * _gains(n, 0.1) * speed**2
    acc = _with_gesture(acc, (rests & (torch.rand(n) < FIDGETING))[:, None, None] * torch.rand(n, 1, 1))
    mirror = 2 * torch.randint(2, (n, 1, 1)) - 1  # the other side of the body
    return _noisy(acc, 0.05) * mirror


def varied_posture(acc: Tensor) -> Tensor:
    gravity = acc.mean(dim=2, keepdim=True)
    acc = gravity + (acc - gravity) * _gains(len(acc), 1)
    return _noisy(turned(acc, 0.15 * torch.randn(len(acc), 3, 1)), 0.03)


def replayed(acc: Tensor, speed: Tensor) -> Tensor:
    """A random part of each window. The spline is cubic, since straight lines would blunt each footfall."""
    last = acc.shape[2] - 1
    at = speed * torch.arange(int(last / math.exp(TEMPO)))
    at = at + torch.rand_like(speed) * (last - at[..., -1:])
    share, before = at.frac(), at.long().expand(-1, 3, -1)
    a, b, c, d = (acc.gather(2, (before + step).clamp(0, last)) for step in (-1, 0, 1, 2))
    return b + share / 2 * (c - a + share * (2 * a - 5 * b + 4 * c - d + share * (3 * (b - c) + d - a)))


def turned(acc: Tensor, turn: Tensor) -> Tensor:
    """About `turn`, by nearly its length in radians (Cayley's formula)."""
    across: Tensor = torch.linalg.cross(turn, acc, dim=1)
    further: Tensor = torch.linalg.cross(turn, across, dim=1)
    return acc + (across + further / 2) / (1 + dot(turn, turn) / 4)


def _with_gesture(acc: Tensor, size: Tensor) -> Tensor:
    """A slow turn and a burst of motion with no rhythm, since people at rest still talk and reach."""

    def wandering(channels: int, knots: int) -> Tensor:
        points = torch.randn(len(acc), channels, 1, knots)
        return nn.functional.interpolate(points, (1, acc.shape[2]), mode="bicubic", align_corners=True)[
            :, :, 0
        ]

    burst = wandering(1, 5).relu() * (1.5 * wandering(3, 12) + wandering(3, 30))
    return turned(acc, size / 2 * wandering(3, 4)) + size * burst


def _gains(n: int, spread: float) -> Tensor:
    return (spread * torch.randn(n, 1, 1)).exp()


def _noisy(acc: Tensor, most: float) -> Tensor:
    return acc + most * torch.rand(len(acc), 1, 1) * torch.randn_like(acc)
