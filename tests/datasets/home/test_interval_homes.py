from collections import Counter

import pytest

from harbench.datasets.home import kasteren, kasteren_c, ordonez
from harbench.errors import DataError
from tests.support.data import convert

A_SENSORS = {
    "Basin_PIR_Bathroom": 70, "Bed_Pressure_Bedroom": 15, "Cabinet_Magnetic_Bathroom": 16,
    "Cooktop_PIR_Kitchen": 13, "Cupboard_Magnetic_Kitchen": 34, "Fridge_Magnetic_Kitchen": 56,
    "Maindoor_Magnetic_Entrance": 31, "Microwave_Electric_Kitchen": 20, "Seat_Pressure_Living": 81,
    "Shower_PIR_Bathroom": 14, "Toaster_Electric_Kitchen": 14, "Toilet_Flush_Bathroom": 45,
}  # fmt: skip
A_LABELS = {
    "Breakfast": 14, "Grooming": 51, "Leaving": 14, "Lunch": 9, "Showering": 14, "Sleeping": 14,
    "Snack": 11, "Spare_Time/TV": 77, "Toileting": 44,
}  # fmt: skip
B_SENSORS = {
    "Basin_PIR_Bathroom": 125, "Bed_Pressure_Bedroom": 30, "Cupboard_Magnetic_Kitchen": 20,
    "Door_PIR_Bedroom": 362, "Door_PIR_Kitchen": 558, "Door_PIR_Living": 814,
    "Fridge_Magnetic_Kitchen": 107, "Maindoor_Magnetic_Entrance": 78, "Microwave_Electric_Kitchen": 22,
    "Seat_Pressure_Living": 113, "Shower_PIR_Bathroom": 12, "Toilet_Flush_Bathroom": 93,
}  # fmt: skip
B_LABELS = {
    "Breakfast": 22, "Dinner": 11, "Grooming": 113, "Leaving": 38, "Lunch": 13, "Showering": 11,
    "Sleeping": 29, "Snack": 47, "Spare_Time/TV": 116, "Toileting": 93,
}  # fmt: skip
KASTEREN_SENSORS = {
    "Microwave": 32, "Hall-Toilet door": 195, "Hall-Bathroom door": 260, "Cups cupboard": 50,
    "Fridge": 144, "Plates cupboard": 65, "Frontdoor": 100, "Dishwasher": 21, "ToiletFlush": 146,
    "Freezer": 41, "Pans Cupboard": 51, "Washingmachine": 17, "Groceries Cupboard": 77,
    "Hall-Bedroom door": 120,
}  # fmt: skip
KASTEREN_LABELS = {
    "leave house": 34, "use toilet": 114, "take shower": 23, "go to bed": 24, "prepare Breakfast": 20,
    "prepare Dinner": 10, "get drink": 20,
}  # fmt: skip
KASTEREN_C_LABELS = {
    "leave house": 47, "Eating": 27, "use toilet downstairs": 52, "take shower": 14, "brush teeth": 26,
    "use toilet upstairs": 37, "shave": 7, "go to bed": 19, "get dressed": 23, "take medication": 5,
    "prepare Breakfast": 10, "prepare Lunch": 8, "prepare Dinner": 11, "get snack": 9, "get drink": 10,
    "put clothes in washingmachine": 1, "relax": 38,
}  # fmt: skip
CUT = "activity cut by one that overlaps it"


def switched_on(home):
    return Counter(row["sensor"] for row in home.events.to_pylist() if row["value"] == 1)


def test_kasteren(real_dataset, real_files):
    home = real_dataset("kasteren_a", archive="kasteren")
    assert home.ranked
    assert switched_on(home) == KASTEREN_SENSORS
    rows = kasteren.read_intervals(
        real_files("kasteren") / "kasterenActData.txt", kasteren.ACTIVITIES, counted=True
    )
    assert Counter(name for _, _, name in rows) == KASTEREN_LABELS
    assert home.manifest.repairs == {CUT: 19}
    assert home.manifest.audit.intervals["activity"]["use toilet"] == 114


def test_kasteren_c(real_dataset, real_files):
    home = real_dataset("kasteren_c")
    assert home.ranked
    firings = switched_on(home)
    assert (len(firings), firings.total()) == (21, 22_700)
    assert (firings["Bed right"], firings["Front door"], firings["Fridge"]) == (18_717, 139, 227)
    (path,) = real_files("kasteren_c").rglob("activityStructure.txt")
    rows = kasteren.read_intervals(path, kasteren_c.ACTIVITIES, counted=False)
    assert Counter(name for _, _, name in rows) == KASTEREN_C_LABELS
    assert home.manifest.repairs == {CUT: 34, "sensor row that overlaps another of its sensor, kept": 376}


@pytest.mark.parametrize(
    ("letter", "sensors", "labels", "repairs"),
    [
        ("A", A_SENSORS, A_LABELS, {CUT: 2, "activity that does not end after it starts, dropped": 3}),
        ("B", B_SENSORS, B_LABELS, {CUT: 23, "sensor row out of time order, sorted": 4}),
    ],
)
def test_ordonez(real_dataset, real_files, letter, sensors, labels, repairs):
    home = real_dataset(f"ordonez_{letter.lower()}", archive="ordonez")
    assert home.ranked
    assert switched_on(home) == sensors
    path = next(real_files("ordonez").rglob(f"Ordonez{letter}_ADLs.txt"))
    assert Counter(name for _, _, name in ordonez.read_intervals(path, ordonez.ACTIVITIES)) == labels
    assert repairs.items() <= home.manifest.repairs.items()


@pytest.mark.parametrize(
    ("name", "file"), [("kasteren_a", "kasterenSenseData.txt"), ("ordonez_a", "OrdonezA_ADLs.txt")]
)
def test_a_cut_off_file_is_named(real_files, tmp_path, name, file):
    (tmp_path / "copy").mkdir()
    for path in real_files(name[:-2]).rglob("*.txt"):
        (tmp_path / "copy" / path.name).write_bytes(path.read_bytes()[: 5000 if path.name == file else None])
    with pytest.raises(DataError, match=file):
        convert(name, tmp_path / "copy", tmp_path)
