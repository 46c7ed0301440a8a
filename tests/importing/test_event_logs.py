from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import harbench
from harbench.errors import DataError
from tests.support.own_data import import_files, save, spans

HOME = {"time": "time", "sensor": "sensor", "state": "state", "label": "activity"}
DAY = (("Sleeping", "bed", "Bedroom 1", 6), ("Cooking", "hob", "kitchen", 8))


def log(days=3, first=datetime(2024, 3, 1)):
    """Each day, a sensor switches every five minutes during each of two activities."""
    return pl.DataFrame(
        [
            (first + timedelta(day, hours=hour, minutes=5 * n), sensor, ("ON", "OFF")[n % 2], activity, room)
            for day in range(days)
            for activity, sensor, room, hour in DAY
            for n in range(8)
        ],
        ["time", "sensor", "state", "activity", "room"],
        orient="row",
    )


@pytest.fixture
def imported(tmp_path):
    return lambda frame, **changes: import_files(save(tmp_path / "log.csv", frame), **HOME | changes)


def test_a_log_is_a_home(imported):
    mine = imported(log())
    windows = mine.windows()
    assert windows.classes == ("cooking", "sleeping", "other")
    assert sorted(set(windows.groups)) == ["2024-03-01", "2024-03-02", "2024-03-03"]
    assert (windows.y == 1).sum() == 3 * 35
    assert mine.events["value"].to_pylist() == [1, 0] * 24
    assert not mine.description.has_rooms


def test_ways_to_write_one_log(imported, tmp_path):
    time, activity = pl.col("time"), pl.col("activity")
    expected = imported(log()).fingerprint
    paris = time.dt.replace_time_zone("Europe/Paris")
    marker = pl.int_range(pl.len()).mod(8).replace_strict({0: " begin", 7: " end"}, default=None)
    assert imported(log().with_columns(paris)).fingerprint == expected
    assert imported(log().with_columns(paris.dt.epoch("ms")), timezone="Europe/Paris").fingerprint == expected
    assert imported(log().with_columns(activity + marker)).fingerprint == expected
    assert imported(log().with_columns(pl.col("state").str.to_lowercase()).reverse()).fingerprint == expected
    assert imported(log().sort("sensor", "time")).fingerprint == expected
    first = pl.when(pl.int_range(pl.len()) == 0).then(pl.lit("BED")).otherwise("sensor")
    assert imported(log().with_columns(sensor=first)).fingerprint == expected
    two = log().with_columns(day=time.dt.date(), time=time.dt.time())
    assert imported(two, time="day,time").fingerprint == expected
    overlapping = save(tmp_path / "b.csv", log()[:30]), save(tmp_path / "a.csv", log()[20:])
    assert import_files(*overlapping, **HOME).fingerprint == expected


def test_intervals_label_a_log(imported, tmp_path):
    labels = save(tmp_path / "labels.csv", "start,end,activity\n2024-03-01 06:10,2024-03-01 07:00,Nap\n")
    mine = imported(log(), label=None, labels=labels, map={"nap": "sleep"})
    assert mine.labels.select(["start", "end", "canonical"]).to_pylist() == [
        {"start": 600 * 10**9, "end": 3600 * 10**9, "canonical": "sleep"}
    ]


def test_a_reset_is_not_sorted_in(imported):
    mine = imported(pl.concat([log(), log(2, datetime(2024, 3, 1, 0, 1))]))
    assert mine.manifest.repairs == {"clock reset": 1}
    assert mine.events["recording"].to_pylist() == [0] * 48 + [1] * 32


def test_rooms_admit_it_to_cross_home(imported, tmp_path, in_process):
    imported(log(), name="one", room="room")
    sensors = save(
        tmp_path / "sensors.csv", "sensor,room,kind\nBED,bedroom,pressure\nhob,Kitchen,appliance\n"
    )
    two = imported(log(2), name="two", sensors=sensors)
    assert two.channels.select(["quantity", "placement"]).to_pydict() == {
        "quantity": ["pressure", "appliance"],
        "placement": ["bedroom", "kitchen"],
    }
    (record,) = harbench.evaluate("majority", protocol="cross-home", sources="one", targets="two")
    assert record.n_test == 2 * 2 * 35


def test_a_room_that_homes_do_not_share(imported):
    mine = imported(log().with_columns(pl.col("room").replace("kitchen", "attic")), room="room")
    assert mine.channels["placement"].to_pylist() == ["bedroom", None]
    assert any("'attic'" in kind for kind in mine.manifest.repairs)


def test_readings_are_numbers(imported):
    state = pl.when(pl.col("sensor") == "hob").then(pl.lit("21,5")).otherwise("state")
    mine = imported(log().with_columns(state=state))
    assert mine.channels["unit"].to_pylist() == ["binary", "unknown"]
    assert mine.events["value"][8].as_py() == 21.5


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("state", "ajar", "no number, nor a state"),
        ("room", "hall", "had the room"),
    ],
)
def test_what_is_not_understood(imported, column, value, cause):
    frame = log()
    frame[3, column] = value
    with pytest.raises(DataError, match=rf"log\.csv, line 5: .*{cause}"):
        imported(frame, room="room")


def kitchen(*extra):
    """Home Assistant's history of three days around the end of daylight saving, with a local diary."""
    cooking = [datetime(2024, 10, day, hour) for day in (26, 27, 28) for hour in (7, 12, 19)]
    start = pl.Series("start", cooking)
    diary = start.to_frame().with_columns(end=pl.col("start") + timedelta(minutes=30), label=pl.lit("cook"))
    instants = (
        start.dt.replace_time_zone("Europe/Berlin").dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    )
    events = [
        (t + timedelta(minutes=30 * n), state) for t in instants for n, state in enumerate(("on", "off"))
    ]
    frame = pl.DataFrame(sorted([*events, *extra]), ["time", "state"], orient="row")
    return frame.with_columns(pl.col("time").dt.replace_time_zone("UTC"), sensor=pl.lit("kitchen")), diary


OVER_THE_CHANGE = ((datetime(2024, 10, 27, 0, 58), "on"), (datetime(2024, 10, 27, 1, 2), "off"))
BERLIN = pl.col("time").dt.convert_time_zone("Europe/Berlin")


@pytest.mark.parametrize(
    ("time", "zone", "asks"),
    [
        (pl.col("time").dt.to_string("%FT%T%.3fZ"), "Europe/Berlin", True),
        (pl.col("time").dt.epoch("s"), "Europe/Berlin", True),
        (BERLIN.dt.replace_time_zone(None), "Europe/Berlin", True),
        (BERLIN, None, False),
    ],
)
def test_instants_survive_daylight_saving(imported, tmp_path, time, zone, asks):
    events, diary = kitchen(*OVER_THE_CHANGE)
    options = {"label": None, "labels": save(tmp_path / "diary.csv", diary)}
    if asks:
        with pytest.raises(DataError, match="Give --timezone"):
            imported(events.with_columns(time), **options)
    mine = imported(events.with_columns(time), timezone=zone, **options)
    windows = mine.windows()
    assert (windows.X[:, 0, -1].sum(), windows.X[windows.y == 0, 0, -1].tolist()) == (274, [1] * 270)
    np.testing.assert_array_equal(np.diff(mine.events["t"]), np.diff(events["time"].dt.epoch("ns")))
    assert mine.recordings["start"].to_pylist() == [datetime(2024, 10, 26, 7)]
    hours = np.arctan2(*np.asarray(windows.X)[windows.y == 0, -2:, -1].T) % (2 * np.pi) * 12 / np.pi
    assert np.floor(hours).tolist() == ([7] * 30 + [12] * 30 + [19] * 30) * 3
    assert (windows.groups == "2024-10-27").sum() == 25 * 60
    assert spans(mine)[-1][::2] == (20 * 3600, "-60")


def test_a_sensor_that_becomes_unavailable_does_not_stay_on(imported):
    events, _ = kitchen()
    events[1, "state"] = "unavailable"
    mine = imported(events, label=None)
    assert mine.windows().X[:, 0, -1].sum() == 270
    assert mine.manifest.repairs == {"sensor that became unavailable while on, taken as off": 1}


def test_other_states_are_mapped_or_left_out(imported):
    others = log()[:3].with_columns(
        sensor=pl.Series(["ann", "ann", "tv"]), state=pl.Series(["home", "not_home", "playing"])
    )
    frame, expected = pl.concat([log(), others]), imported(log()).fingerprint
    with pytest.raises(DataError, match=r"--states.*They are home, not_home, playing"):
        imported(frame)
    events = pl.from_arrow(imported(frame, states="home=on,not_home=off,playing=").events)
    assert events.filter(sensor="ann")["value"].to_list() == [1, 0]
    assert "tv" not in events["sensor"]
    assert imported(frame, states={"*": ""}).fingerprint == expected
    assert imported(frame, where="sensor!=ann,t*").fingerprint == expected
