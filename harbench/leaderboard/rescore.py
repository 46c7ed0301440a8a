"""The second level: a record's predictions, counted again against the true labels."""

from collections import defaultdict
from collections.abc import Mapping

from harbench.evaluation.assembly import TestGroup, cell_groups, count_groups
from harbench.leaderboard.replan import Stored, cell_key, studies
from harbench.protocols.protocol import Protocol
from harbench.protocols.trials import Cell
from harbench.results.recompute import difference, predictions_by_group
from harbench.results.record import BoardKey, Record


def rescore_problems(records: Mapping[str, Record], stored: Stored) -> dict[str, str]:
    """The records must have passed the first level, and their data must be stored."""
    waiting = defaultdict(list)
    for name, record in records.items():
        waiting[BoardKey.of(record)].append(name)
    problems = {}
    for protocol, study in studies(list(waiting), stored):
        for cell, groups in cell_groups(study).items():
            for name in waiting.pop(cell_key(protocol, cell), ()):
                if problem := _problem(records[name], protocol, cell, groups):
                    problems[name] = problem
    for dataset in sorted({name for key in waiting for name in (*key.train, key.test)}):
        stored[dataset].verify()  # a damaged copy is no fault of the records
    for key, names in waiting.items():
        problems |= dict.fromkeys(names, f"the protocol {key.protocol} has no score for {key.title}")
    return problems


def _problem(record: Record, protocol: Protocol, cell: Cell, groups: list[TestGroup]) -> str | None:
    if cell.unranked:
        return f"it is unranked: {cell.unranked}"
    stated = {group.id for group in record.groups}
    if missing := [group.id for group in groups if group.id not in stated]:
        return f"it lacks group {', '.join(missing[:10])}"
    predicted = predictions_by_group(record)
    for field, own, expected in (
        ("groups", [group.id for group in record.groups], [group.id for group in groups]),
        ("windows by group", [len(one) for one in predicted], [int(g.members.sum()) for g in groups]),
        ("classes", record.classes, list(groups[0].test.rows.windows.classes)),
        ("waives", record.waives, [*protocol.waives, *cell.waives]),
        ("grouped_by", record.grouped_by, cell.test.grouped_by),
        (
            "task_versions",
            record.task_versions,
            {v.dataset.id: v.task.version for v in (*cell.train, cell.test)},
        ),
    ):
        if found := difference(field, own, expected):
            return f"{found} by the data"
    counted = count_groups(cell, groups, predicted, protocol.scorer)
    for group, true in zip(record.groups, counted, strict=True):
        if found := difference(f"group {group.id}", group, true):
            return f"{found} by the true labels"
    return None
