"""What a torch model relies on, by Captum's methods. This runs in a worker."""

import warnings
from typing import Any

import numpy as np
import torch
from captum.attr import GuidedGradCam, IntegratedGradients, KernelShap, Lime
from torch import Tensor, nn

from harbench.errors import NotApplicable
from harbench.evaluation.worker.answers import labels, network_of
from harbench.explain.occlusion import Question, Reliance
from harbench.models.contract import Task

_BATCH = 256
_STEPS = 32  # along the path from the training mean to a window
_SAMPLES_PER_CELL = 4
_INSTEAD = "Use --method occlusion, which explains any model."


def attribute(method: str, question: Question, model: Any, task: Task) -> Reliance:
    network = network_of(model)
    if network is None:
        raise NotApplicable(f"{method} needs a torch model, which this is not. {_INSTEAD}")
    X, predicted = torch.tensor(question.X), labels(model, question.X, len(task.classes))
    with torch.no_grad():
        if (network(X).argmax(dim=1).numpy() != predicted).any():
            raise NotApplicable(
                f"This model's network does not give its predictions, so {method} would explain something "
                f"else. {_INSTEAD}"
            )
    mean, target = torch.tensor(question.mean).expand(1, *X.shape[1:]), torch.tensor(predicted)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="captum")  # its notes on hooks and batches
        if method in ("shap", "lime"):
            surrogate = KernelShap if method == "shap" else Lime
            signed = _by_cell(surrogate(network), X, mean, target, torch.tensor(question.edges))
        else:
            by_step = _grad_cam if method == "grad-cam" else _integrated_gradients
            values = by_step(network, X, mean, target).detach().numpy()
            signed = np.add.reduceat(values, question.edges[:-1], axis=2)
    cells = np.abs(signed).astype(np.float64)
    channels = cells.sum(axis=2)
    return Reliance(
        measure="size of attribution to the predicted class's logit",
        predicted=predicted,
        cells=cells,
        channels=channels,
        spans=cells.sum(axis=1),
        sensors=np.stack([channels[:, rows].sum(axis=1) for rows in question.sensors], axis=1),
    )


def _integrated_gradients(network: nn.Module, X: Tensor, mean: Tensor, target: Tensor) -> Any:
    return IntegratedGradients(network).attribute(
        X, mean, target, n_steps=_STEPS, internal_batch_size=max(_BATCH, len(X))
    )


def _grad_cam(network: nn.Module, X: Tensor, mean: Tensor, target: Tensor) -> Any:
    """Grad-CAM alone knows no channels, so it is guided. A gradient times a distance is free of units."""
    explainer = GuidedGradCam(network, _last_feature_map(network, X))
    return explainer.attribute(X.clone().requires_grad_(), target) * (X - mean)


def _by_cell(surrogate: Any, X: Tensor, mean: Tensor, target: Tensor, edges: Tensor) -> Any:
    """Each span of each channel is one feature of a linear model, fitted for each window."""
    channels, spans = X.shape[1], len(edges) - 1
    mask = torch.arange(channels * spans).reshape(1, channels, spans).repeat_interleave(edges.diff(), dim=2)
    options = {
        "feature_mask": mask,
        "n_samples": max(100, _SAMPLES_PER_CELL * channels * spans),
        "perturbations_per_eval": _BATCH,
        "return_input_shape": False,
    }
    rows = [
        surrogate.attribute(x[None], mean, int(label), **options) for x, label in zip(X, target, strict=True)
    ]
    return torch.cat(rows).reshape(len(X), channels, spans).numpy()


def _last_feature_map(network: nn.Module, X: Tensor) -> nn.Module:
    """The last convolution over time, or whatever follows it with the same shape, such as its activation."""
    calls: list[tuple[nn.Module, tuple[int, ...]]] = []
    hooks = [
        layer.register_forward_hook(lambda layer, _, out: calls.append((layer, getattr(out, "shape", ()))))
        for layer in network.modules()
    ]
    try:
        with torch.no_grad():
            network(X)
    finally:
        for hook in hooks:
            hook.remove()
    last = max((at for at, (layer, _) in enumerate(calls) if isinstance(layer, nn.Conv1d)), default=None)
    if last is None or len(shape := calls[last][1]) != 3 or shape[0] != len(X) or shape[2] < 2:
        raise NotApplicable(
            "grad-cam needs a last Conv1d layer that runs along each window's time, and this network has "
            "none. Use --method integrated-gradients."
        )
    chosen = calls[last][0]
    for layer, output in calls[last + 1 :]:
        if output != shape:
            break
        if sum(other is layer for other, _ in calls) == 1:  # Captum cannot follow a layer that is reused
            chosen = layer
    return chosen
