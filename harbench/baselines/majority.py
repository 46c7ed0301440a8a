"""Always the commonest training class: the floor for every other score.

The ZeroR rule, as scikit-learn's DummyClassifier gives it (Pedregosa and others, JMLR, 2011).
"""

from sklearn.dummy import DummyClassifier

from harbench.models.contract import Estimator, Task

version = 1


def build(task: Task) -> Estimator:
    model: Estimator = DummyClassifier(strategy="prior")
    return model
