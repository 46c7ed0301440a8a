import numpy as np
import pytest
import sklearn
from sklearn.feature_selection import RFECV
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from harbench.models.smoothing import Smoothed
from tests.support.data import imu_description, imu_recordings, put_in_store
from tests.support.planning import records


def spread():
    return FunctionTransformer(np.std, kw_args={"axis": 2})


def search(estimator=None):
    """GroupKFold raises without groups."""
    grid = {} if estimator else {"max_depth": [2, 3]}
    return GridSearchCV(estimator or DecisionTreeClassifier(), grid, cv=GroupKFold(2), error_score="raise")


def with_routing(task):
    sklearn.set_config(enable_metadata_routing=True)
    return make_pipeline(spread(), search())


MODELS = {
    "last step": lambda task: make_pipeline(spread(), search()),
    "nested": lambda task: make_pipeline(spread(), "passthrough", make_pipeline(search())),
    "around a pipeline": lambda task: search(make_pipeline(spread(), search())),
    "features": lambda task: make_pipeline(spread(), RFECV(DecisionTreeClassifier(), cv=GroupKFold(2))),
    "smoothed": lambda task: Smoothed(make_pipeline(spread(), search())),
    "takes none": lambda task: make_pipeline(spread(), LogisticRegressionCV(Cs=[10], cv=2)),
    "routing": with_routing,
}


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("name", MODELS)
def test_a_search_gets_the_groups_wherever_it_is(name):
    dataset = put_in_store(imu_description(), imu_recordings(5))
    with sklearn.config_context():
        assert records(MODELS[name], "self", dataset, test_groups=["1"])[""].metrics["accuracy"] == 1
