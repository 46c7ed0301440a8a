"""Wraps a pretrained checkpoint, so that `probe` scores its embeddings. Change the three numbered parts.

python examples/checkpoint.py    # writes encoder.pt with random weights, to try it with
harbench evaluate examples/checkpoint.py --suite pretrained --set checkpoint=encoder.pt
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

from harbench import Task

# 1. What the checkpoint expects, and what it has seen.
rate = 30  # harbench resamples each window to this
pretrained_on = []  # harbench's datasets by id, such as "pamap2"
outside_data = ""  # any other data, in words


# 2. Its architecture, without the classifier. This may as well be imported from its own library.
def architecture() -> nn.Module:
    return nn.Sequential(nn.Conv1d(3, 32, 9, 2), nn.ReLU(), nn.Conv1d(32, 64, 5, 2), nn.ReLU())


class Frozen:
    def __init__(self, network: nn.Module, device: str) -> None:
        self.network, self.device = network.to(device).eval(), device

    # 3. From (windows, 3, time) in m/s2 with gravity, to (windows, features).
    @torch.no_grad()
    def embed(self, X: np.ndarray) -> torch.Tensor:
        in_g = torch.from_numpy(X[:, :3]).to(self.device) / 9.80665
        return self.network(in_g).mean(dim=2)


def build(task: Task, checkpoint: str) -> Frozen:
    network = architecture()
    network.load_state_dict(torch.load(checkpoint, map_location="cpu", weights_only=True))
    return Frozen(network, task.device or "cpu")


if __name__ == "__main__":
    with Path("encoder.pt").open("xb") as file:  # never over a real one
        torch.save(architecture().state_dict(), file)
