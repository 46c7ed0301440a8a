from pathlib import Path

from base import Shifted


def shift():
    return int((Path(__file__).parent / "../data/shift.txt").read_text())


def build(task):
    return Shifted(shift)
