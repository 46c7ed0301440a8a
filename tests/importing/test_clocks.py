import numpy as np
import polars as pl
import pytest

from harbench.errors import DataError
from tests.support.own_data import EPOCH_MS, OPTIONS, import_files, rows, save

TIME = pl.col("time")


def swing(t, stamps=None, subject="1"):
    """A swing of exactly 2 Hz, sampled at `t` and stamped with `stamps`."""
    about = {"subject": subject, "label": "walk", "time": t if stamps is None else stamps}
    return pl.DataFrame(about | {"ax": 9.8, "ay": np.sin(4 * np.pi * t), "az": 0.0})


def assert_true_to_time(dataset, count, tolerance=0.03):
    windows = dataset.windows()
    assert len(windows) == count
    phase = 4 * np.pi * np.arange(windows.X.shape[2]) / windows.rate
    basis = np.column_stack([np.sin(phase), np.cos(phase)])
    fit = basis @ np.linalg.lstsq(basis, windows.X[:, 1].T)[0]
    assert np.abs(fit - windows.X[:, 1].T).mean() < tolerance
    assert fit.std() == pytest.approx(0.707, abs=0.03)


ACC_ONLY = {"gyro": (), "gyro_unit": None}
EVEN = np.arange(1550) / 50


def test_a_reset_starts_a_recording(imported):
    first, second = rows(("1",), seed=1), rows(("1",), seed=2)
    mine = imported(pl.concat([first, second]))
    assert (mine.manifest.recordings, mine.manifest.repairs) == (2, {"clock reset": 1})
    np.testing.assert_allclose(mine.samples()["acc_y"], pl.concat([first, second])["ay"], rtol=1e-6)


def test_order_and_repeats_are_repaired_to_the_clean_dataset(imported):
    clean = rows(("1",))
    expected = imported(clean).fingerprint
    order = [*range(100), 101, 100, *range(102, 200), 199, *range(200, 600)]
    mine = imported(clean[order])
    assert mine.fingerprint == expected
    assert mine.manifest.repairs == {"repeated sample dropped": 1, "sample out of order sorted": 1}
    assert imported(clean.reverse()).fingerprint == expected
    with pytest.raises(DataError, match="the time goes back"):
        imported(clean.sample(fraction=1, shuffle=True, seed=0), time_unit="s")


@pytest.mark.parametrize("still", [False, True])
def test_a_clock_of_whole_seconds_loses_no_sample(imported, still):
    clean = rows(("1",)).with_columns(ay=pl.col("ay").round(0) if still else pl.col("ay"), ax=9.8, az=0.0)
    mine = imported(clean.with_columns(TIME.floor() + EPOCH_MS // 1000), **ACC_ONLY)
    assert mine.manifest.repairs == {"shared timestamp spread out": 588}
    assert mine.fingerprint == imported(clean, **ACC_ONLY).fingerprint


def test_no_window_or_label_bridges_a_gap(imported):
    mine = imported(swing(np.r_[EVEN[:200], EVEN[:200] + 5]), **ACC_ONLY)
    assert mine.manifest.repairs == {"gap, left open": 1}
    assert (mine.windows().start / 1e9).tolist() == [0, 5]
    assert mine.manifest.audit.seconds == {"activity": {"walk": 8}}


@pytest.mark.parametrize("clock", ["jitter", "lost samples", "rounded", "two speeds", "packets"])
def test_uneven_clocks_give_windows_that_are_true_to_time(imported, clock):
    rng = np.random.default_rng(0)
    frame, rates = {
        "jitter": (swing(EVEN + rng.uniform(-0.008, 0.008, len(EVEN))), (49, 51)),
        "lost samples": (swing(EVEN[rng.random(len(EVEN)) > 0.08]), (50, 50)),
        "rounded": (swing(np.arange(3968) / 128, (np.arange(3968) / 128).round(3)), (128, 128)),
        "two speeds": (swing(np.r_[np.arange(0, 15, 0.01), np.arange(15, 31, 0.04)]), (25, 100)),
        "packets": (swing(EVEN, np.arange(1550) // 10 * 0.2 + np.arange(1550) % 10 * 1e-4), (50, 50)),
    }[clock]
    mine = imported(frame, **ACC_ONLY)
    assert rates[0] <= mine.windows().rate <= rates[1]
    assert_true_to_time(mine, 19)


def test_files_at_different_rates(tmp_path):
    for subject, rate in enumerate((25, 50, 100)):
        save(tmp_path / f"{subject}.csv", swing(np.arange(31 * rate) / rate, subject=subject))
    mine = import_files(tmp_path, **OPTIONS | ACC_ONLY)
    assert mine.manifest.repairs == {"recording at another rate, resampled in windows": 2}
    assert_true_to_time(mine, 57)


@pytest.mark.parametrize("clock", [{}, {"time": None, "rate": 50}])
def test_interleaved_subjects(imported, clock):
    assert (
        imported(rows().sort("time", maintain_order=True), **clock).fingerprint
        == imported(rows()).fingerprint
    )


def test_without_a_clock_a_subject_who_returns_starts_a_recording(imported):
    mine = imported(rows(("1", "2", "1")).drop("time"), time=None, rate=50)
    assert mine.recordings["name"].to_pylist() == ["1_1", "1_2", "2_1"]


def test_a_stated_rate_bridges_no_gap_that_the_file_shows(imported):
    mine = imported(swing(np.r_[EVEN[:200], EVEN[:200] + 5]), time=None, rate=50, **ACC_ONLY)
    assert (mine.manifest.recordings, len(mine.windows())) == (2, 2)


def dated(layout):
    return (TIME * 1000 + EPOCH_MS).round().cast(pl.Int64).cast(pl.Datetime("ms")).dt.to_string(layout)


@pytest.mark.parametrize(
    ("columns", "changes"),
    [
        ({"time": TIME * 1000}, {}),
        ({"time": TIME * 1e6 + 2e9}, {}),  # microseconds since it was switched on, and no epoch
        ({"time": TIME - 5}, {}),
        ({"time": dated("%d/%m/%Y %H:%M:%S%.3f")}, {"time_format": "%d/%m/%Y %H:%M:%S.%f"}),
        ({"time": dated("%Y/%m/%d %H:%M:%S,%3f")}, {}),
        ({"time": dated("%H:%M:%S%.3f")}, {}),
        ({"time": dated("%H:%M:%S%.3f"), "day": dated("%Y-%m-%d")}, {"time": "day,time"}),
    ],
)
def test_other_ways_to_write_the_time(imported, columns, changes):
    assert imported(rows().with_columns(**columns), **changes).fingerprint == imported(rows()).fingerprint


@pytest.mark.parametrize(
    ("time", "changes", "cause"),
    [
        (TIME * 1000, {"time_unit": "s"}, "read in s, give 0.05 samples a second"),
        (TIME, {"time_unit": "ms"}, "read in ms, give 50000 samples a second"),
        (TIME * 1000 + EPOCH_MS, {"time_unit": "s"}, "too large to be a time in s"),
        (TIME * 50, {}, "not evident"),
        (TIME, {"rate": 100}, "--rate is 100, but .* 50 samples"),
        (TIME, {"time": None, "rate": 100}, "--rate is 100, but .* 50 samples"),
        (TIME * 0, {"time_unit": "s"}, "every row has the same time"),
        (dated("%d/%m/%Y %H:%M:%S%.3f"), {}, "line 2: '01/03/2024.*--time-format"),
        (dated("%d/%m/%y %H:%M:%S%.3f"), {}, "line 2: '01/03/24.*--time-format"),
        (dated("%F %T%.3f").str.replace("01.000", "01Z"), {}, "line 52.*has a time zone"),
    ],
)
def test_a_clock_that_is_contradicted_or_ambiguous(imported, time, changes, cause):
    with pytest.raises(DataError, match=cause):
        imported(rows().with_columns(time=time), **changes)
