import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from harbench.protocols.arena import ARENA
from harbench.protocols.scorers import POOLED
from harbench.results.record import GroupCounts
from harbench.results.scoring import (
    jackknife,
    pack_predictions,
    score,
    sparse_confusion,
    unpack_predictions,
)

CLASSES = list("abcdef")


def counts(true, predicted, group):
    return [
        GroupCounts(
            id=str(g),
            fold=g % 3,
            commonest=1,
            confusion=sparse_confusion(true[group == g], predicted[group == g]),
        )
        for g in np.unique(group).tolist()
    ]


@pytest.fixture
def answers():
    """Class 4 is only ever predicted, and class 5 never occurs."""
    rng = np.random.default_rng(0)
    true = rng.choice(4, 900, p=[0.5, 0.3, 0.19, 0.01])
    return true, np.where(rng.random(900) < 0.7, true, rng.integers(0, 5, 900)), rng.integers(0, 9, 900)


def macro_f1(true, predicted):
    return metrics.f1_score(true, predicted, labels=np.unique(true), average="macro")


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_metrics_agree_with_scikit_learn(answers):
    true, predicted, group = answers
    scores = score(counts(*answers), CLASSES, POOLED)
    assert scores["metrics"] == pytest.approx(
        {
            "macro_f1": macro_f1(true, predicted),
            "accuracy": metrics.accuracy_score(true, predicted),
            "balanced_accuracy": metrics.balanced_accuracy_score(true, predicted),
            "weighted_f1": metrics.f1_score(true, predicted, average="weighted"),
        }
    )
    assert scores["confusion"] == metrics.confusion_matrix(true, predicted, labels=range(6)).tolist()
    assert scores["floor"]["macro_f1"] == pytest.approx(macro_f1(true, np.ones(900)))
    assert scores["per_group"]["2"]["macro_f1"] == pytest.approx(
        macro_f1(true[group == 2], predicted[group == 2])
    )
    c = scores["per_class"]["c"]
    assert (c.precision, c.recall, c.specificity) == pytest.approx(
        [
            metrics.precision_score(true == 2, predicted == 2),
            metrics.recall_score(true == 2, predicted == 2),
            metrics.recall_score(true != 2, predicted != 2),
        ]
    )


def test_arena_averages_folds_over_all_classes(answers):
    true, predicted, group = answers
    folds = [group % 3 == fold for fold in range(3)]
    each = [
        metrics.f1_score(true[f], predicted[f], labels=range(6), average="macro", zero_division=0)
        for f in folds
    ]
    assert score(counts(*answers), CLASSES, ARENA.scorer)["metrics"]["macro_f1"] == pytest.approx(
        np.mean(each)
    )


def test_the_interval_is_the_jackknife_with_students_t(answers):
    true, predicted, group = answers
    left_out = np.array([macro_f1(true[group != g], predicted[group != g]) for g in range(9)])
    margin = stats.t.ppf(0.975, 8) * np.sqrt(8 / 9 * ((left_out - left_out.mean()) ** 2).sum())
    whole = macro_f1(true, predicted)
    interval = score(counts(*answers), CLASSES, POOLED)["interval"]["macro_f1"]
    assert interval == pytest.approx((whole - margin, whole + margin))


@pytest.mark.parametrize("subjects", [8, 30])
def test_intervals_cover_about_95_percent(subjects):
    """Generated subjects differ in skill and in their mix of classes."""
    rng = np.random.default_rng(subjects)

    def person(number):
        true = rng.choice(4, 150, p=rng.dirichlet([8, 6, 4, 3]))
        right = rng.random(150) < rng.beta(12, 4) - 0.05 * true
        predicted = np.where(right, true, (true + rng.integers(1, 4, 150)) % 4)
        return GroupCounts(id=str(number), fold=0, commonest=0, confusion=sparse_confusion(true, predicted))

    population = [person(number) for number in range(3000)]
    truth = jackknife(population, 4, POOLED)["macro_f1"].estimate
    samples = ([population[i] for i in rng.integers(0, 3000, subjects)] for _ in range(600))
    intervals = np.array([jackknife(sample, 4, POOLED)["macro_f1"].interval() for sample in samples])
    assert 0.925 <= np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1])) <= 0.975


def test_predictions_survive_packing_and_a_wrong_count_is_refused():
    packed = pack_predictions(np.array([0, 300, 7]))
    assert unpack_predictions(packed, 3).tolist() == [0, 300, 7]
    with pytest.raises(ValueError, match="not 2 predictions"):
        unpack_predictions(packed, 2)
