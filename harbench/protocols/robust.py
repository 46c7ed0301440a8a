"""One fit a fold, tested clean and under each corruption and attack."""

from collections.abc import Callable
from functools import partial
from zlib import crc32

from numpy.random import RandomState

from harbench.errors import HarbenchError
from harbench.protocols import corruptions
from harbench.protocols.attacks import under_attack
from harbench.protocols.corruptions import Shape
from harbench.protocols.folds import split
from harbench.protocols.protocol import Protocol, is_wearable
from harbench.protocols.trials import Cell, Rows, Test, Trial, View
from harbench.schema.arrays import Floats
from harbench.schema.sensors import vector_sensors
from harbench.tasks.windows import Windows

_CLEAN = "clean"
_ATTACK_LIMIT = 0.5
_ATTACKS = {"FGSM": (1, 1.0), "BIM": (10, 0.25)}  # steps, and each one's share of the limit

Corruption = Callable[[Shape, RandomState, Floats, Floats], None]


def _corruptions(windows: Windows) -> dict[str, Corruption]:
    named: dict[str, Corruption] = {}
    named |= {f"rotation {angle} deg": partial(corruptions.rotate, angle) for angle in (15, 90)}
    named |= {f"noise {size} m/s2": partial(corruptions.add_noise, size) for size in (0.2, 1)}
    named |= {f"bias {size} m/s2": partial(corruptions.add_bias, size) for size in (0.5, 2)}
    named |= {
        f"rate {rate} Hz": partial(corruptions.lower_rate, rate) for rate in (10, 5) if rate < windows.rate
    }
    named |= {"lost 50%": partial(corruptions.lose_share, 0.5), "lost 1 s": partial(corruptions.lose_run, 1)}
    if len(vector_sensors(windows.channels)) > 1:
        named["dead sensor"] = corruptions.kill_sensor
    return named


def _frozen(corrupt: Corruption, salt: str, shape: Shape, X: Floats, mean: Floats) -> None:
    """The corruption depends on the variant and the fold, and on no seed."""
    corrupt(shape, RandomState(crc32(salt.encode())), X, mean)


def _trials(view: View, rows: Rows) -> list[Trial]:
    units = [sensor.x.unit for sensor in vector_sensors(rows.windows.channels)]
    if not is_wearable(view.dataset.description) or "m/s2" not in units:
        raise HarbenchError(
            f"robust needs a worn three-axis accelerometer in m/s2, which {view.label} lacks. "
            "Name another dataset."
        )
    named, limit = _corruptions(rows.windows), corruptions.severities(rows.windows.channels, _ATTACK_LIMIT)
    attacks = {
        f"{name} {_ATTACK_LIMIT} m/s2": partial(under_attack, limit, *how) for name, how in _ATTACKS.items()
    }
    cells = {name: Cell((view,), view, name) for name in (_CLEAN, *named, *attacks)}
    trials = []
    for fold, (train, test) in enumerate(split(view, rows)):
        shape = Shape.of(test)
        alter = {name: partial(_frozen, one, f"{name} {fold}", shape) for name, one in named.items()}
        tests = (
            Test(cell, test, fold, alter=alter.get(name), ask=attacks.get(name))
            for name, cell in cells.items()
        )
        trials.append(Trial(train, tuple(tests)))
    return trials


ROBUST = Protocol(
    name="robust",
    summary="Test on unseen subjects under rotation, noise, bias, lost data and gradient attacks.",
    trials=_trials,
    baseline_variant=_CLEAN,
    fits=is_wearable,
)
