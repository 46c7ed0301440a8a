"""What torch imports only once a network trains. A worker imports this before it forks, for all trials."""

import importlib

import torch

import harbench.models.neural.trainer  # noqa: F401

# On a CUDA build this might open the device, which a fork cannot share.
if torch.version.cuda is None:
    importlib.import_module("torch._dynamo")
