"""scikit-learn pipelines as ONNX, with their features inside."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from harbench.baselines import arena_forest, forest, knn
from harbench.deploy.onnx_export import export, session
from harbench.deploy.pipeline_graph import traced_features
from harbench.deploy.tracing import OPSET
from harbench.models.features import ChannelScaler, Features, OrientationInvariant, Recency, Statistics
from tests.support.neural import IMU, generated, imu_task

TASK = imu_task(classes=("a", "b", "c", "unseen"))
X, Y, _ = generated(imu_task())


@pytest.mark.parametrize(("channels", "length"), [(6, 1), (6, 5), (6, 150), (42, 31)])
def test_every_feature_is_numpys_also_of_a_constant_channel(channels, length):
    task = imu_task(channels=(IMU * 7)[:channels], length=length)
    windows = generated(task, 5)[0]
    windows[0], windows[1, 2] = 0, 9.7
    for transformer in (Features(task), Recency()):
        traced = traced_features([transformer], windows, "windows")
        ends = [[helper.make_tensor_value_info(n, TensorProto.FLOAT, None)] for n in ("windows", traced.name)]
        graph = helper.make_graph(traced.graph.nodes, "features", *ends, traced.graph.constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=8)
        (exported,) = session(model.SerializeToString()).run(None, {"windows": windows})
        np.testing.assert_allclose(exported, transformer.transform(windows), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        forest.build(TASK),
        make_pipeline(ChannelScaler(), Statistics(), StandardScaler(), LogisticRegression()),
        make_pipeline(
            OrientationInvariant(TASK), Statistics(), GridSearchCV(RidgeClassifier(), {"alpha": [1]})
        ),
    ],
)
def test_the_file_gives_the_pipelines_answers(model):
    model.fit(X, Y + (Y > 0))
    windows = generated(imu_task(), seed=1)[0]
    label, *given = session(export(X, None, model, TASK).content).run(None, {"windows": windows})
    np.testing.assert_array_equal(label, model.predict(windows))
    assert len(given) == hasattr(model, "predict_proba")
    for probabilities in given:
        np.testing.assert_allclose(probabilities, np.insert(model.predict_proba(windows), 1, 0, 1), atol=1e-4)


class Contrary(DecisionTreeClassifier):
    def predict(self, X):
        return 2 - super().predict(X)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (DummyClassifier(), "begins with DummyClassifier"),
        (knn.build(TASK), "no converter for its step Neighbours"),
        (arena_forest.build(TASK), "uses median"),
        (make_pipeline(Statistics(), Contrary()), "on only 20 of 60 windows"),
    ],
)
def test_a_pipeline_that_cannot_be_exported_says_why(model, cause):
    found = export(X, None, model.fit(X, Y), TASK)
    assert found.content is None and cause in found.failure
