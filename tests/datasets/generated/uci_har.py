"""Generated files in UCI-HAR's layout, with its padded numbers and three-digit exponents."""

import re

import numpy as np

from tests.support.motion import blocks, swing

TEST_SUBJECTS = (2, 4, 9, 10, 12, 13, 18, 20, 24)
SUBJECTS = {"train": [n for n in range(1, 31) if n not in TEST_SUBJECTS], "test": TEST_SUBJECTS}
WINDOWS = {"train": (1226, 1073, 986, 1286, 1374, 1407), "test": (496, 471, 420, 491, 532, 537)}


def write(folder, full_size=False):
    rng = np.random.default_rng(0)
    for split, people in SUBJECTS.items():
        counts = WINDOWS[split] if full_size else [6] * 6
        codes = np.repeat(np.arange(1, 7), counts)
        subjects = np.concatenate([blocks(people if full_size else people[:3], count) for count in counts])
        signals = folder / "UCI HAR Dataset" / split / "Inertial Signals"
        signals.mkdir(parents=True, exist_ok=True)
        np.savetxt(signals.parent / f"y_{split}.txt", codes, "%d")
        np.savetxt(signals.parent / f"subject_{split}.txt", subjects, "%d")
        body, gyro = (swing(rng, np.repeat(codes, 128), 50) for _ in range(2))
        for name, values in {
            "total_acc": body + np.array([1, 0, 0]),
            "body_acc": body,
            "body_gyro": 5 * gyro,  # large enough to pass for rad/s
        }.items():
            for axis, column in zip("xyz", values.T, strict=True):
                text = "".join(("%15.7e" * 128 + "\r\n") % tuple(row) for row in column.reshape(-1, 128))
                (signals / f"{name}_{axis}_{split}.txt").write_bytes(
                    re.sub("(e[+-])", r"\g<1>0", text).encode()
                )
    return folder
