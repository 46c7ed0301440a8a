"""What the networks see of acceleration (n, 3, time) in m/s2. Every operation here exports to ONNX."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

RATE = 20
BANDS = (0.0, 0.8, 2.2, 4.8, RATE / 2)  # Hz
LAGS = (2, 5, 10)  # steps, before and after
SLOW = 7  # steps, over which the mean follows a limb's swing


class Motion(NamedTuple):
    gravity: Tensor  # (n, 3, 1): the window's mean
    up: Tensor  # its direction
    vertical: Tensor  # (n, 1, time)
    horizontal: Tensor  # (n, 3, time)


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(dim=1, keepdim=True)


def length(vectors: Tensor) -> Tensor:
    """Never quite 0, so that it can divide and has a gradient."""
    return (dot(vectors, vectors) + 1e-6).sqrt()


def centred(x: Tensor) -> Tensor:
    return x - x.mean(dim=-1, keepdim=True)


def derivative(x: Tensor) -> Tensor:
    return nn.functional.pad(x[..., 2:] - x[..., :-2], (1, 1))


def split(acc: Tensor) -> Motion:
    gravity = acc.mean(dim=2, keepdim=True)
    up = gravity / length(gravity)
    vertical = dot(acc - gravity, up)
    return Motion(gravity, up, vertical, acc - gravity - vertical * up)


def upright(acc: Tensor) -> list[Tensor]:
    """The magnitude and the vertical motion, which are much the same all over the body."""
    return [centred(length(acc)), split(acc).vertical]


def undirected(acc: Tensor) -> list[Tensor]:
    """Also the sizes of horizontal motion and of jerk, which need no heading."""
    jerk = nn.functional.pad(acc[..., 1:] - acc[..., :-1], (1, 0))
    return [*upright(acc), length(split(acc).horizontal), length(jerk)]


def headed(acc: Tensor) -> list[Tensor]:
    """Also forward and sideways motion. In gait, forward acceleration follows the vertical jerk."""
    _, up, vertical, horizontal = split(acc)
    coupling = (horizontal * derivative(vertical)).mean(dim=2, keepdim=True)
    forward = coupling / length(coupling)
    return [*upright(acc), dot(horizontal, forward), dot(horizontal, torch.linalg.cross(up, forward, dim=1))]


def repetition(acc: Tensor) -> list[Tensor]:
    """Whether horizontal motion a little earlier and a little later point the same way."""
    horizontal = split(acc).horizontal
    strength = (dot(horizontal, horizontal).mean(dim=2, keepdim=True) + 0.1).sqrt()
    padded = ((nn.functional.pad(horizontal, (lag, lag)), 2 * lag) for lag in LAGS)
    return [dot(x[..., :-apart], x[..., apart:]) / strength for x, apart in padded]


def swing(acc: Tensor) -> list[Tensor]:
    """How far and how fast the device turns, and its motion along and across the direction of the moment."""
    gravity, up, vertical, _ = split(acc)
    slow = nn.functional.avg_pool1d(acc, SLOW, 1, SLOW // 2, count_include_pad=False)
    now = slow / length(slow)
    along, lost = dot(acc, now), length(acc).mean(dim=2, keepdim=True) - length(gravity)
    turning = [3 * lost.expand_as(vertical), 10 * length(now - up), 20 * length(derivative(now))]
    return [*turning, along - length(gravity), length(acc - along * now)]


def without_heading(acc: Tensor) -> list[Tensor]:
    return [*undirected(acc), *repetition(acc), *swing(acc)]


def with_heading(acc: Tensor) -> list[Tensor]:
    return [*without_heading(acc), *headed(acc)[2:]]


def compressed(signals: list[Tensor]) -> Tensor:
    return torch.asinh(torch.cat(signals, dim=1) / 2)


def normalised(signals: list[Tensor]) -> Tensor:
    """Their shape apart from their strength, which is one more signal."""
    strength = (signals[0].square().mean(dim=2, keepdim=True) + 0.1).sqrt()
    return torch.cat([torch.cat(signals, dim=1) / strength, strength.log().expand_as(signals[0])], dim=1)


def lean(acc: Tensor) -> Tensor:
    """(n, 3). A flat device lies against the body with z through its face, whichever edge is up."""
    x, y, z = split(acc).up.abs().unbind(dim=1)
    return torch.cat([3 * z - 1.5, 3 * torch.minimum(x, y) - 0.7, 3 * torch.maximum(x, y) - 2], dim=1)


def face(acc: Tensor) -> Tensor:
    """(n, 1). Only how the face leans. It carries over best from one kind of device to another."""
    return lean(acc)[:, :1]


def lean_and_sway(acc: Tensor) -> Tensor:
    """(n, 16). The sway is the power in each band, along gravity and across it."""
    steps, motion = acc.shape[2], split(acc)
    time, edges = torch.arange(steps).to(acc), torch.tensor(BANDS).to(acc)
    hertz = torch.arange(1, (steps + 1) // 2).to(acc) * RATE / steps
    angle, taper = 2 * math.pi / RATE * time[:, None] * hertz, (math.pi / steps * time[:, None]).sin() ** 2
    waves = torch.cat([angle.cos(), angle.sin()], dim=1) * taper * 2 / steps
    bands = ((edges[:-1] <= hertz[:, None]) & (hertz[:, None] < edges[1:])).to(acc).repeat(2, 1)
    along, across = (
        ((part @ waves).square().sum(dim=1) @ bands + 1e-6).log()
        for part in (motion.vertical, motion.horizontal)
    )
    shapes = torch.cat([centred(along), centred(across), across - along], dim=1) / 2
    return torch.cat([lean(acc), shapes, along.mean(dim=1, keepdim=True) / 3 + 2], dim=1)


def resampling(steps: int, rate: float) -> Tensor:
    """The matrix that takes a window to RATE, by Lanczos's kernel. At RATE it changes nothing."""
    apart = torch.arange(steps)[:, None] / rate - torch.arange(round(steps / rate * RATE)) / RATE
    apart = apart * min(rate, RATE)
    weights = apart.sinc() * (apart / 4).sinc() * (apart.abs() < 4)
    return weights / weights.sum(dim=0)
