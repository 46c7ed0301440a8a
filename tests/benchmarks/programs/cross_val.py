"""A researcher's own loop over HAPT's folds. Takes the model's file, the kind of loop and the depths."""

import ast
import runpy
import sys

from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict

import harbench

path, kind, *depths = sys.argv[1:]
build, windows = runpy.run_path(path)["build"], harbench.load("hapt").windows()
task = harbench.Task(windows.classes, windows.channels, windows.rate, windows.X.shape[2])
by_hand, jobs = kind == "features by hand", 2 if kind == "n_jobs=2" else None
X = harbench.Features().transform(windows.X) if by_hand else windows.X
for depth in map(ast.literal_eval, depths):
    model = build(task, depth)[-1] if by_hand else build(task, depth)
    predicted = cross_val_predict(model, X, windows.y, cv=windows.folds(), n_jobs=jobs)
    print(f1_score(windows.y, predicted, average="macro"))
