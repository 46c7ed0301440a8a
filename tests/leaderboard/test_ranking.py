import json
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs
from scipy import stats

from harbench.leaderboard.boards import make_boards
from harbench.leaderboard.submission import Entry, Submission
from harbench.reports.tables.boards import board_table
from harbench.results.paired import differences, holm
from tests.support.leaderboard import made, save
from tests.support.seeds import seeds_of


def entries(name, records, **details):
    return [Entry(Submission(name=name, **details), record, "rescored", "") for record in records]


def places(standings):
    return [(one.entry.model.name, one.place.rank, one.place.with_leader) for one in standings]


def test_a_board_marks_ties_and_keeps_unfair_entries_apart(bench):
    perfect = made(errors=0)
    (board,) = make_boards(
        [
            *entries("poor", made(errors=0.7)),
            *entries("twin", perfect),
            *entries("best", perfect, pretrained_on=("dsads",)),
            *entries("close", made(errors=0.03)),
            *entries("peeks", made(errors=0, transductive=True)),
            *entries("saw it", perfect, pretrained_on=("hapt",)),
            *entries("saw its twin", perfect, pretrained_on=("uci_har",)),
        ]
    )
    assert places(board.ranked) == [
        ("best", 1, True),
        ("twin", 1, True),
        ("close", 3, True),
        ("poor", 4, False),
    ]
    assert places(board.transductive) == [("peeks", 1, True)]
    assert places(board.saw_target) == [("saw it", None, False), ("saw its twin", None, False)]


def test_holm_steps_down_and_stops():
    assert holm([0.04, 0.01, 0.02]) == pytest.approx([0.04, 0.03, 0.04])
    assert holm([0.04, 0.01, 0.03]) == pytest.approx([0.06, 0.03, 0.06])


def test_a_board_gives_the_paired_difference_from_its_leader(bench):
    models = {"a": made("a", errors=0.1), "b": made("b", errors=0.2), "c": made("c", errors=0.5)}
    (board,) = make_boards(entry for name, records in models.items() for entry in entries(name, records))
    paired = [differences(models[name], models["a"])[0] for name in "bc"]
    table = board_table(board)
    leader, *rows = (dict(zip(table.header, row, strict=True)) for row in table.rows)
    assert not leader["Difference"].text
    for row, expected, p in zip(rows, paired, holm([one.p for one in paired]), strict=True):
        assert expected.metric == "macro_f1" and row["Difference"].value == expected.difference < 0
        assert (row["Its 95% interval"].value, row["Its 95% interval"].high) == expected.interval
        assert row["p"].value == p and row["Macro-F1"].strong == (p > 0.05)


def test_compare_is_the_paired_t_test_where_groups_are_of_one_size(bench):
    first, second = *made("a", errors=0.1), *made("b", errors=0.4)
    save([first], "a"), save([second], "b")
    (comparison,) = json.loads(bench.run("compare", "a", "b", "--json"))
    (accuracy,) = [one for one in comparison["differences"] if one["metric"] == "accuracy"]
    a, b = (np.array([group["accuracy"] for group in r.per_group.values()]) for r in (first, second))
    expected = stats.ttest_rel(a, b)
    assert accuracy["difference"] == pytest.approx((a - b).mean())
    assert accuracy["p"] == pytest.approx(expected.pvalue)
    assert accuracy["interval"] == pytest.approx(list(expected.confidence_interval()))
    assert f"{accuracy['difference']:+.3f}" in bench.run("compare", "a", "b")
    assert "0.000 to 0.000" in bench.run("compare", "a", "a", "--format", "markdown")


def test_compare_refuses_what_cannot_be_paired(bench):
    hapt, dsads, arena = save([*made(datasets=["hapt", "dsads"]), *made(protocol="arena")])
    assert "cannot be paired" in bench.run("compare", hapt, dsads, ok=False)
    assert "cannot be paired" in bench.run("compare", hapt, arena, ok=False)
    save(made("other"))
    assert "several models" in bench.run("compare", Path("results"), hapt, ok=False)


def test_compare_never_takes_other_code_or_parameters_for_one_model(bench):
    save(made(datasets=["hapt", "dsads"]), "whole")
    save([*made(), *made(datasets=["dsads"], errors=0)], "edited")
    save([*made(params={"depth": 4}), *made(datasets=["dsads"], params={"depth": 8})], "grid")
    save([*made(), *made("other", ["dsads"])], "two")
    assert "other code than" in bench.run("compare", "whole", "edited", ok=False)
    assert "mine (depth=8), mine (depth=4)" in bench.run("compare", "grid", "whole", ok=False)
    assert "several models" in bench.run("compare", "two", "whole", ok=False)


def test_compare_pairs_like_overrides_and_names_the_classes(bench):
    for name in "ab":
        save(
            [record for seconds in (2.0, 4.0) for record in made(name, overrides={"seconds": seconds})], name
        )
    found = json.loads(bench.run("compare", "a", "b", "--json"))
    assert [one["board"] for one in found] == [f"self hapt:activity (seconds={n})" for n in (2, 4)]
    assert "Classes scored: sit, walk, run" in bench.run("compare", "a", "b")


def test_compare_pools_seeds_into_one_answer(bench):
    first, second = seeds_of("a", [0.0, 0.3, 0.6]), made("b", errors=0.5)
    save(first, "a"), save(second, "b")
    (comparison,) = json.loads(bench.run("compare", "a", "b", "--json"))
    found, scores = comparison["differences"][0], [record.metrics["macro_f1"] for record in first]
    assert comparison["seeds"] == [3, 1] and comparison["board"] == "self hapt:activity"
    assert found["difference"] == pytest.approx(np.mean(scores) - second[0].metrics["macro_f1"])
    assert found["p"] > 0.2  # its seeds disagree, though each has many windows
    save([structs.replace(first[0], seed=3, fingerprints={"hapt": "0" * 64})], "a")
    assert "another copy of hapt" in bench.run("compare", "a", "b", ok=False)
