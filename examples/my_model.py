"""Try it with `harbench evaluate examples/my_model.py`, and then with `--set depth=4,8`."""

from sklearn.ensemble import ExtraTreesClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from harbench import Features, Task


def build(task: Task, depth: int | None = None) -> Pipeline:
    # X is (windows, channels, time); Features turns it into a table.
    return make_pipeline(Features(), ExtraTreesClassifier(max_depth=depth, random_state=task.seed))
