"""Small networks for one accelerometer that are told its placement, and learn from every placement.

docs/everyday.md gives the method.
"""

from harbench.models.contract import Task
from harbench.models.everyday.estimator import Everyday

version = 2


def build(task: Task, steps: int = 2400) -> Everyday:
    return Everyday(task, steps)
