"""Small model files for tests."""

from pathlib import Path
from textwrap import dedent

# Nearest class mean of each channel's spread. It needs numpy alone, so its worker starts quickly.
CENTROID = """
import numpy as np

class Centroid:
    def fit(self, X, y):
        self.labels = np.unique(y)
        self.centres = np.array([X[y == label].std(axis=2).mean(axis=0) for label in self.labels])

    def predict(self, X):
        return self.labels[((X.std(axis=2)[:, None] - self.centres) ** 2).sum(axis=2).argmin(axis=1)]
"""


def model_file(folder: Path, body: str = "model = Centroid()", name: str = "mine") -> Path:
    """A model file in which `body` can use `np` and `Centroid`."""
    path = folder / f"{name}.py"
    path.write_text(CENTROID + dedent(body))
    return path


def predicting(statement):
    """The body of a Centroid whose `predict` is that statement."""
    return f"""
        import os, sys, time
        class Model(Centroid):
            def predict(self, X):
                {statement}
        model = Model()
    """


def shifted_by(folder: Path, expression: str, name: str = "mine") -> Path:
    """A Centroid whose answers are off by `expression`, which is worked out anew for each prediction."""
    body = f"""
        import os, pathlib{", polars" * ("polars" in expression)}
        HERE = pathlib.Path(__file__).parent
        class Model(Centroid):
            def predict(self, X):
                return (super().predict(X) + int({expression})) % 3
        model = Model()
    """
    return model_file(folder, body, name)


# An encoder for `probe`, whose embedding is each channel's spread.
SPREADS = """
import numpy as np

class Spreads:
    def embed(self, X):
        return X.std(axis=2)
"""


def encoder_file(folder: Path, body: str = "model = Spreads()", name: str = "mine") -> Path:
    return model_file(folder, SPREADS + dedent(body), name)


class Fits:
    """Counts a model's fits, each of which runs `statement`. That only writes, so the run stays ranked."""

    def __init__(self, folder: Path):
        self._folder, self._seen = folder / "fits", 0
        self._folder.mkdir(exist_ok=True)
        self.statement = f"__import__('tempfile').mkdtemp(dir={str(self._folder)!r})"

    def since_last(self) -> int:
        before, self._seen = self._seen, len(list(self._folder.iterdir()))
        return self._seen - before
