"""The windows and splits of two papers that reviewers ask for.

docs/writing-a-paper.md says where they differ.
"""

from collections.abc import Callable

from msgspec import structs

from harbench.datasets.wearable import opportunity, pamap2
from harbench.errors import HarbenchError
from harbench.protocols.protocol import Protocol, Tasks
from harbench.protocols.scorers import Scorer, Totals, pooled_metrics
from harbench.protocols.trials import DataSpec, Rows, Test, Trial
from harbench.protocols.within import official_trials
from harbench.schema import Description, TaskSpec, channel_names

OWN_SPLIT = {"test_groups": "it tests on the paper's own"}
_VALIDATION, _TEST = "105", "106"


def _only(dataset: Description, default: str, change: Callable[[TaskSpec], TaskSpec]) -> Tasks:
    def tasks(description: Description, name: str | None) -> list[TaskSpec]:
        if description.id != dataset.id:
            raise HarbenchError(f"This paper's setting is for {dataset.id}, not {description.id}.")
        return [change(description.task(name or default))]

    return tasks


def _ordonez_task(task: TaskSpec) -> TaskSpec:
    """24 samples, every 12."""
    return structs.replace(task, seconds=0.8, hop=0.4, label_at_end=True, null_class="null")


def _with_their_f1(totals: Totals) -> dict[str, float]:
    metrics = pooled_metrics(totals)
    return metrics | {"papers_f1": metrics["weighted_f1"]}


def _hammerla_task(task: TaskSpec) -> TaskSpec:
    channels = channel_names(*pamap2.IMU, pamap2.HEART_RATE)
    return structs.replace(task, seconds=5.12, hop=1.0, rate=100 / 3, channels=channels, without_subjects=())


def _hammerla_trials(spec: DataSpec, rows: Rows) -> list[Trial]:
    tested = rows.groups == _TEST
    if not tested.any():
        raise HarbenchError(f"This copy of {spec.dataset.id} has no windows of the test subject, {_TEST}.")
    train = rows.take(~tested & (rows.groups != _VALIDATION))
    return [Trial((spec,), train, (Test(spec, rows.take(tested)),))]


ORDONEZ_ROGGEN = Protocol(
    name="ordonez-roggen",
    summary="OPPORTUNITY as in the DeepConvLSTM paper, whose F1 is the weighted one. Unranked.",
    tasks=_only(opportunity.DESCRIPTION, "gesture", _ordonez_task),
    within=official_trials,
    scorer=Scorer(_with_their_f1),
    refuses=OWN_SPLIT,
    fits=lambda description: description.id == opportunity.DESCRIPTION.id,
    ranked=False,
)

HAMMERLA = Protocol(
    name="hammerla",
    summary="PAMAP2 as in Hammerla and others: test on subject 6, with subject 5 set aside. Unranked.",
    tasks=_only(pamap2.DESCRIPTION, "activity", _hammerla_task),
    within=_hammerla_trials,
    refuses=OWN_SPLIT,
    fits=lambda description: description.id == pamap2.DESCRIPTION.id,
    ranked=False,
)
