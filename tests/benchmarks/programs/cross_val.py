"""A researcher's own loop over HAPT's folds. Takes the model's file, `n_jobs` and the depths."""

import ast
import runpy
import sys

from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict

import harbench

path, jobs, *depths = sys.argv[1:]
build, windows = runpy.run_path(path)["build"], harbench.load("hapt").windows()
task = harbench.Task(windows.classes, windows.channels, windows.rate, windows.X.shape[2])
for depth in map(ast.literal_eval, depths):
    model = build(task, depth)
    predicted = cross_val_predict(model, windows.X, windows.y, cv=windows.folds(), n_jobs=int(jobs))
    print(f1_score(windows.y, predicted, average="macro"))
