"""Rows cut from HAPT and saved as people save them, and files as their makers wrote them."""

import re
import shutil

import numpy as np
import polars as pl
import pytest

import harbench
from harbench.errors import DataError, HarbenchError
from harbench.hub import store
from harbench.tasks.cut import cut
from tests.support.data import ROOT, TEST_DATA
from tests.support.own_data import AXES, EPOCH_MS, OPTIONS, import_files, save
from tests.support.saved import command

HAPT = OPTIONS | {"acc_unit": "g", "placement": "waist"}
NAMES = {1: "walking", 2: "walking upstairs", 3: "walking downstairs", 4: "sitting", 5: "standing"}


@pytest.fixture(scope="module")
def clean(real_files):
    """The first 12 s of five activities of four people, with the time in milliseconds since 1970."""
    folder, parts = real_files("hapt"), []
    intervals = np.loadtxt(next(folder.rglob("labels.txt")), dtype=int)
    for user in (1, 2, 3, 4):
        own = intervals[intervals[:, 0] == 2 * user - 1]
        files = [next(folder.rglob(f"{kind}_exp{2 * user - 1:02}_*.txt")) for kind in ("acc", "gyro")]
        values = np.hstack([np.loadtxt(file) for file in files])
        for *_, code, first, last in own[np.sort(np.unique(own[:, 2], return_index=True)[1])].tolist():
            if code in NAMES:
                rows = np.arange(first - 1, min(last, first + 599))
                about = {"subject": f"{user:03}", "label": NAMES[code], "time": EPOCH_MS + 20 * rows}
                parts.append(pl.DataFrame(about | dict(zip(AXES, values[rows].T, strict=True))))
    return pl.concat(parts)


def saved_ways(clean):
    text, time = clean.write_csv(), pl.col("time")
    moment, dated = time.cast(pl.Datetime("ms", "UTC")), "%Y-%m-%dT%H:%M:%S%.3f"
    header, body = text.split("\n", 1)
    german = clean.with_columns(time / 1000).write_csv(separator=";").replace(".", ",")
    title = "Étude café, 2024\n\nDevice: phone\n"
    yield "semicolons and decimal commas", german, "utf-8"
    yield "tabs", clean.write_csv(separator="\t"), "utf-8"
    yield "BOM and quotes", clean.write_csv(quote_style="always"), "utf-8-sig"
    yield "UTF-16", title + text, "utf-16"
    yield "Windows", (title + german).replace("\n", "\r\n"), "cp1252"
    yield "blank rows", re.sub(r"(\n002.*)", r"\1\n\n,,,,,,,,\n  ", text, count=3) + "\n\n", "utf-8"
    yield "case and spaces", f"{header.title()}\n{body.upper()}".replace(",", " , "), "utf-8"
    times = {
        "ISO": moment.dt.to_string(dated),
        "ISO in UTC": moment.dt.to_string("%Y-%m-%d %H:%M:%S%.fZ"),
        "ISO in a zone": moment.dt.convert_time_zone("Asia/Kolkata").dt.to_string(f"{dated}%:z"),
        "epoch microseconds": time * 10**3,
        "epoch nanoseconds": time * 10**6,
        "seconds from the start": (time - EPOCH_MS) * 0.001,
    }
    for name, column in times.items():
        yield name, clean.with_columns(column), "utf-8"


def test_every_way_of_saving_gives_one_fingerprint(clean, tmp_path):
    expected = import_files(save(tmp_path / "clean.csv", clean), **HAPT)
    assert expected.manifest.rows == {"imu": len(clean)}
    assert expected.subjects["id"].to_pylist() == ["001", "002", "003", "004"]
    np.testing.assert_allclose(expected.samples()["acc_y"], clean["ay"] * 9.80665, rtol=1e-6)
    found = {
        name: import_files(save(tmp_path / "other.csv", content, encoding), **HAPT)
        for name, content, encoding in saved_ways(clean)
    }
    typed = clean.with_columns(pl.col("time").cast(pl.Datetime("ms")), pl.col(AXES).cast(pl.Float32))
    typed.write_parquet(tmp_path / "typed.parquet")
    found["Parquet"] = import_files(tmp_path / "typed.parquet", **HAPT)
    for (subject,), own in clean.partition_by("subject", as_dict=True, include_key=False).items():
        save(tmp_path / "folder" / subject / "phone.csv", own)
    found["folder"] = import_files(tmp_path / "folder", **HAPT | {"subject": None, "path": "{subject}/*"})
    frames = {"polars": clean, "Arrow": typed.to_arrow()}
    found |= {name: harbench.import_frame(name, frame, **HAPT) for name, frame in frames.items()}
    assert {name: one.fingerprint for name, one in found.items()} == dict.fromkeys(
        found, expected.fingerprint
    )


@pytest.mark.extra
def test_a_pandas_frame_with_the_time_as_its_index(clean):
    import pandas as pd

    dated = clean.with_columns(pl.col("time").cast(pl.Datetime("ms")))
    frame = pd.DataFrame(dated.to_dict(as_series=False)).set_index("time")
    assert (
        harbench.import_frame("one", frame, **HAPT).fingerprint
        == harbench.import_frame("two", clean, **HAPT).fingerprint
    )


def test_it_is_scored_as_a_cross_target_of_motionsense(clean, store_real, tmp_path, in_process):
    store_real("motionsense")
    mine = import_files(save(tmp_path / "clean.csv", clean), **HAPT)
    (record,) = harbench.evaluate("naive-bayes", protocol="cross", sources="motionsense", targets="mine")
    assert (list(record.train), record.test, record.ranked) == (["motionsense"], "mine", False)
    assert record.n_test == sum(count // 150 for count in clean.group_by("subject", "label").len()["len"])
    assert set(mine.labels["canonical"].to_pylist()) == {"walk", "upstairs", "downstairs", "sit", "stand"}
    assert 0.2 < record.metrics["accuracy"] <= 1


@pytest.mark.parametrize(
    ("columns", "factor", "changes", "advice"),
    [
        (AXES[:3], 9.80665, {}, r"magnitude of (9\.\d+|10[.\d]*) g.*--acc-unit m/s2"),
        (AXES[:3], 1000, {}, "--acc-unit mg"),
        (AXES[:3], 1, {"acc_unit": "m/s2"}, "--acc-unit g"),
        (AXES[:3], 1, {"gravity": False}, "contradicts --no-gravity"),
        (AXES[3:], 57.29578, {}, "--gyro-unit deg/s"),
        (AXES[3:], 1, {"gyro_unit": "deg/s"}, "--gyro-unit rad/s"),
    ],
)
def test_a_unit_that_the_data_contradicts(clean, columns, factor, changes, advice):
    with pytest.raises(DataError, match=advice):
        harbench.import_frame("mine", clean.with_columns(pl.col(columns) * factor), **HAPT | changes)


def test_other_units_give_the_same_values(clean):
    other = clean.with_columns(pl.col(AXES[:3]) * 9.80665, pl.col(AXES[3:]).degrees())
    one = harbench.import_frame("one", clean, **HAPT)
    two = harbench.import_frame("two", other, **HAPT | {"acc_unit": "m/s^2", "gyro_unit": "deg/s"})
    np.testing.assert_allclose(one.windows().X, two.windows().X, rtol=1e-6)


def test_weda_falls_files_give_the_windows_of_its_converter(real_files, real_dataset, tmp_path):
    (tmp_path / "dataset").symlink_to(real_files("weda_fall") / "dataset")
    command("import", "weda", shutil.copy(ROOT / "examples" / "weda_fall.toml", tmp_path))
    mine, theirs = store.load("weda"), real_dataset("weda_fall")
    for task in ("activity", "fall"):
        one, other = (
            sorted(zip(own.groups, own.y, own.start, map(np.ndarray.tobytes, np.asarray(own.X)), strict=True))
            for own in (cut(dataset, dataset.description.task(task)) for dataset in (mine, theirs))
        )
        assert one == other
        assert len(one) == theirs.manifest.recordings
    timed = (
        [(row["start"], row["end"]) for row in own.labels.to_pylist() if row["track"] == "fall"]
        for own in (mine, theirs)
    )
    assert sorted(next(timed)) == sorted(next(timed))


@pytest.mark.extra
def test_a_devices_file_needs_no_options(tmp_path):
    if not TEST_DATA.is_dir():
        pytest.skip("needs real data: set HARBENCH_TEST_DATA")
    ax3, ax6, counts = (
        TEST_DATA / "devices" / name for name in ("ax3_testfile.cwa", "ax6_testfile.cwa", "ActiGraph13.csv")
    )
    assert (import_files(ax6).manifest.rows, len(store.load("mine").channels)) == ({"imu": 11_320}, 6)
    diary = save(tmp_path / "diary.csv", "start,end,label\n2019-02-26T09:55:16Z,2019-02-26T09:55:26Z,sit\n")
    mine = import_files(ax3, labels=diary, timezone="Europe/Paris")
    assert mine.samples()["acc_x"][0].as_py() == pytest.approx(0.328125 * 9.80665)
    assert mine.labels["start"].to_pylist() == [pytest.approx(1e10, rel=0.01)]
    for paths, options, cause in (
        ((counts,), {"rate": 30, "acc": "1,2,3", "acc_unit": "g"}, "activity counts"),
        ((ax3,), {"rate": 50}, "leave out the options"),
        ((ax3, ax6), {}, "other sensors"),
    ):
        with pytest.raises(HarbenchError, match=cause):
            import_files(*paths, **options)
