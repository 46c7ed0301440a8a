"""How much of a score survives a change of dataset? `python examples/cross_dataset.py hapt motionsense`"""

import sys

from sklearn.linear_model import RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import harbench

datasets = sys.argv[1:] or ["hapt", "motionsense"]
model = make_pipeline(harbench.Features(), StandardScaler(), RidgeClassifier())

for record in harbench.evaluate(model, datasets, protocol="cross"):
    low, high = record.interval["macro_f1"]
    print(
        f"{' + '.join(record.train)} -> {record.test}: "
        f"macro-F1 {record.metrics['macro_f1']:.3f} ({low:.3f} to {high:.3f}) "
        f"on {', '.join(record.scored_classes)}"
    )
