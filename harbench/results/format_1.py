"""Brings what was written in format 1 up to format 2. No run then had parameters or overrides."""

from typing import Any

# Format 1 held a waiver's wording. These are its sentences, whatever the wording has become.
_WAIVERS = {
    "The same subjects are on both sides of the split.": "same-groups",
    "The same subjects are on both sides of the split, in different recordings.": "same-people",
    "Macro-F1 is a mean over folds, and a class that a fold lacks scores 0 there.": "mean-over-folds",
    "A model with predict_sequence gets each test recording in time order.": "time-order",
}


def waiver_ids(waives: list[str]) -> list[str]:
    return [_WAIVERS.get(str(rule), rule) for rule in waives]


def record(fields: dict[str, Any]) -> dict[str, Any]:
    """Whatever is missing or of the wrong type is left for the decoder to name."""
    match fields:
        case {"model": str(model), "code": {"kind": "file"} as code}:
            fields |= {"code": {**code, "entry": f"{model}.py"}}
        case {"model": str(model), "code": {"kind": "baseline"} as code}:
            fields |= {"code": {**code, "entry": f"harbench/baselines/{model.replace('-', '_')}.py"}}
    if isinstance(fields.get("waives"), list):
        fields |= {"waives": waiver_ids(fields["waives"])}
    unrecorded = {"train_tasks": None, "test_task": None, "random_predictions": False}
    return fields | unrecorded | {"params": {}, "overrides": {}, "loaded": {}}
