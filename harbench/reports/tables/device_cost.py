"""What saved models would cost on a device."""

from collections.abc import Mapping
from pathlib import Path

from harbench.deploy.saved_model import ONNX, TRUST, SavedModel
from harbench.reports.document import Cell, Table, amount
from harbench.reports.site.costs import hardware_name
from harbench.text import listed


def device_table(models: Mapping[Path, SavedModel]) -> Table:
    header = ["Saved model", "Parameters", "Multiply-adds", "Size, kB", "Latency, ms", "ONNX, kB", "ONNX, ms"]
    rows = [
        [
            Cell(folder.name),
            *map(amount, (one.cost.parameters, one.cost.multiply_adds)),
            *map(amount, (one.cost.size_bytes / 1000, one.cost.latency_ms)),
            *map(amount, (one.onnx.size_bytes / 1000, one.onnx.latency_ms) if one.onnx else (None, None)),
        ]
        for folder, one in models.items()
    ]
    return Table(header, rows).without_empty_columns()


def device_notes(models: Mapping[Path, SavedModel]) -> list[str]:
    machines = dict.fromkeys(hardware_name(one.hardware) for one in models.values())
    notes = [f"Latency is for one window, on {'; '.join(machines)}."]
    for folder, one in models.items():
        notes.append(f"Saved {folder}.")
        if one.other_files:
            notes.append(f"  It keeps the model's files: {listed(list(one.other_files))}.")
        if one.onnx:
            apart = one.onnx.largest_logit_difference
            notes.append(
                f"  {ONNX} gives the same class on {one.onnx.same_class:,} of {one.onnx.windows:,} training "
                f"windows{'' if apart is None else f', with logits within {apart:.1e}'}."
            )
        elif one.no_onnx_because:
            notes.append(f"  It has no ONNX file. {one.no_onnx_because}")
    return [*notes, TRUST]
