from torch import nn

from harbench.models.neural.trainer import Recipe, Trainer


def build(task):
    pooled = [nn.Conv1d(3, 8, 5), nn.ReLU(), nn.AdaptiveAvgPool1d(1), nn.Flatten()]
    return Trainer(nn.Sequential(*pooled, nn.Linear(8, 3)), task, Recipe(learning_rate=0.05))
