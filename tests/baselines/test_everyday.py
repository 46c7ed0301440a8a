import io
import pickle

import numpy as np
import pytest
import torch
from scipy.spatial.transform import Rotation

from harbench.baselines.everyday import build
from harbench.deploy import migrations
from harbench.deploy.onnx_export import export
from harbench.errors import ModelError
from harbench.models.contract import Task
from harbench.models.everyday import networks, signals, variation
from harbench.models.everyday.muon import Muon
from harbench.models.everyday.regions import CODES, region_of
from harbench.models.everyday.sampling import sampler
from harbench.schema import G, triaxial
from harbench.schema.vocabulary import PLACEMENTS

CLASSES = ("sit", "stand", "walk", "run", "never")
TIME = np.arange(40) / 20
PHASE = 2 * np.pi * 2 * TIME
# Generated, with x up: a bounce of 2 m/s2, a surge along y that follows its jerk, and a sway along z.
GAIT = torch.tensor(np.stack([G + 2 * np.sin(PHASE), np.cos(PHASE), 0.5 * np.sin(PHASE / 2)]))[None].float()


def task(placement=None, rate=20.0, length=40, sensors=1):
    channels = (
        triaxial("imu", f"acc{n}", "acceleration", rate, (placement, "ankle")[n]) for n in range(sensors)
    )
    return Task(CLASSES, sum(channels, ()), rate, length)


def recorded(placement, seed, each=24):
    """Generated. The device lies face up when a thigh sits, but when a wrist stands."""
    rng, y = np.random.default_rng(seed), np.repeat(np.arange(4), each)
    X = rng.normal(0, 0.03, (len(y), 3, 40))
    face_up = y == (placement == "wrist")
    X[face_up, 2] += G
    X[~face_up, 0] += G
    hertz, size = np.array([0, 0, 1.7, 2.8])[y, None], np.array([0, 0, 2, 8])[y, None]
    X[:, 0] += size * np.sin(2 * np.pi * (hertz * TIME + rng.random((len(y), 1))))
    return X.astype(np.float32), y


@pytest.fixture(scope="module")
def fitted():
    X, y = map(np.concatenate, zip(recorded("thigh", 0), recorded("wrist", 1), strict=True))
    model = build(task(), steps=60).fit(X, y, placements=np.repeat(["left_thigh", "wrist"], len(y) // 2))
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize(
    ("placement", "like"), [("pocket", "thigh"), ("right_wrist", "wrist"), ("shin", "thigh")]
)
def test_the_same_lean_is_another_posture_at_another_placement(fitted, placement, like):
    X, y = recorded(like, 2)
    with_y_up = X[:, [1, 0, 2]] * [[-1], [1], [1]]
    assert (fitted.predict(with_y_up, placement) == y).all()


@pytest.mark.parametrize("placement", [None, "chest", "bag"])
def test_movement_is_known_without_a_placement_that_it_saw(fitted, placement):
    X, y = recorded("thigh", 3)
    chances = fitted.predict_proba(X, placement)
    assert (chances.argmax(axis=1) == y)[y > 1].all()
    assert (chances[y < 2].argmax(axis=1) < 2).all()
    assert chances[:, CLASSES.index("never")].max() == 0
    np.testing.assert_allclose(fitted.predict_proba(X[::-7], placement), chances[::-7], atol=1e-5)


def test_the_seed_decides_the_fit():
    X, y = recorded("thigh", 0, each=2)
    first, second = (build(task("thigh"), steps=2).fit(X, y).predict_proba(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@pytest.mark.extra
def test_it_exports_from_raw_acceleration_in_under_2_mb(fitted):
    content, check, failure = export(recorded("wrist", 4, each=2)[0], None, fitted, task())
    assert (failure, check.same_class) == (None, 8)
    assert len(content) < 2_000_000


def test_the_signals_are_those_of_the_body_however_the_device_is_turned():
    turn = torch.tensor(Rotation.random(random_state=0).as_matrix()).float()
    magnitude, vertical, forward, sideways = torch.cat(signals.headed(turn @ GAIT), dim=1)[0]
    np.testing.assert_allclose(vertical, 2 * np.sin(PHASE), atol=1e-4)
    np.testing.assert_allclose(magnitude, 2 * np.sin(PHASE), atol=0.06)
    np.testing.assert_allclose([forward, sideways], GAIT[0, 1:], atol=0.02)
    horizontal = signals.undirected(turn @ GAIT)[2][0, 0]
    np.testing.assert_allclose(horizontal, np.hypot(*GAIT[0, 1:].numpy()), atol=2e-3)


def test_no_turn_of_the_device_changes_what_a_movement_network_sees():
    turn = torch.tensor(Rotation.random(random_state=1).as_matrix()).float()
    turned, straight = (torch.cat(signals.with_heading(acc), dim=1) for acc in (turn @ GAIT, GAIT))
    np.testing.assert_allclose(turned, straight, atol=1e-3)


def test_a_swing_is_measured_in_radians_and_reverses_after_half_a_cycle():
    angle = torch.tensor(0.2 * np.sin(np.pi * np.arange(80) / 20))  # once in 2 s
    acc = G * torch.stack([angle.cos(), angle.sin(), 0 * angle])[None].float()
    assert signals.swing(acc)[1].max() / 10 == pytest.approx(0.2, rel=0.06)
    near, _, half_a_cycle = (signal[0, 0, 30] for signal in signals.repetition(acc))
    assert near > 1 and half_a_cycle == pytest.approx(0, abs=1e-3)
    assert signals.repetition(acc)[2][0, 0, 40] < -1


def test_muon_moves_filters_equally_in_every_direction_and_leaves_the_rest_to_adamw():
    filters, bias = torch.zeros(2, 2, 3, requires_grad=True), torch.zeros(2, requires_grad=True)
    filters.grad, bias.grad = torch.diag(torch.tensor([30.0, 1, 0, 0, 0, 0]))[:2].view(2, 2, 3), torch.ones(2)
    Muon([filters, bias], [filters], lr=0.5).step()
    np.testing.assert_allclose(filters.detach().flatten(1), -0.03 * np.eye(2, 6), rtol=0.35)
    np.testing.assert_allclose(bias.detach(), -0.5, rtol=1e-5)


def test_a_saved_network_whose_head_takes_no_peaks_answers_as_it_did():
    member = networks.Movement(*networks.MOVEMENT_VIEWS[0], 2).eval()
    X = networks.with_codes(GAIT, torch.tensor(CODES[1]))
    means, _ = member.features(X).chunk(2, dim=1)
    member.head = torch.nn.Linear(means.shape[1], 2)
    member.corrections = torch.nn.Parameter(torch.rand(CODES.shape[1], means.shape[1], 2))
    expected = member.head(means) + torch.einsum(
        "c,nf,cfk->nk", torch.tensor(CODES[1]), means, member.corrections
    )
    restored = migrations.Unpickler(io.BytesIO(pickle.dumps(member))).load()
    assert type(restored) is networks.Movement
    torch.testing.assert_close(restored(X), expected)


def test_sway_is_found_in_its_band():
    sway = torch.tensor(
        np.stack([G + np.sin(2 * np.pi * 7 * TIME), np.sin(2 * np.pi * 3.5 * TIME), 0 * TIME])
    )
    features = signals.lean_and_sway(sway[None].float())[0]
    np.testing.assert_allclose(features[:3], [-1.5, -0.7, 1], atol=1e-4)
    assert (features[3:7].argmax(), features[7:11].argmax()) == (3, 2)


@pytest.mark.parametrize("rate", [20, 32, 100])
def test_resampling_keeps_gait_and_drops_what_would_alias(rate):
    time = np.arange(2 * rate) / rate
    given = G + np.sin(2 * np.pi * 2 * time) + (rate > 40) * np.sin(2 * np.pi * 18 * time)
    found = given @ signals.resampling(len(time), rate).numpy()
    np.testing.assert_allclose(found[4:-4], G + np.sin(PHASE)[4:-4], atol=0.02)


def test_a_replay_has_the_speed_that_was_asked_and_a_turn_is_a_rotation():
    ramp = torch.arange(60.0).expand(2, 3, 60)
    steps = variation.replayed(ramp, torch.tensor([0.7, 1.1])[:, None, None]).diff()[:, 0, 2:-2]
    np.testing.assert_allclose(steps, np.broadcast_to([[0.7], [1.1]], steps.shape), atol=1e-4)
    quarter = variation.turned(GAIT, torch.tensor([[[0.0], [0], [2]]]))  # 2 tan(45 degrees)
    np.testing.assert_allclose(quarter[0], GAIT[0, [1, 0, 2]] * torch.tensor([[-1], [1], [1]]), atol=1e-5)


def test_regions_count_alike_studies_by_their_people_and_a_missing_class_is_borrowed():
    windows = [
        *[(0, "waist", "long/1")] * 6,
        *[(0, "waist", f"wide/{person}") for person in range(4)],
        (0, "chest", "c/1"), (1, "chest", "c/1"), (0, "wrist", "w/1"), (1, "wrist", "w/1"),
    ]  # fmt: skip
    y, placements, groups = map(np.array, zip(*windows, strict=True))
    drawn = sampler(y, np.array([region_of(one) for one in placements]), groups, np.array([3.0, 1]))
    at_waist = drawn.regions == region_of("waist")
    assert drawn.rows[at_waist].tolist() == [*range(10), 11]
    np.testing.assert_allclose(3 * drawn.chances[at_waist], [1 / 24] * 6 + [1 / 8] * 4 + [1 / 4])


def test_every_placement_has_a_code():
    assert {CODES[region_of(name)].sum() for name in PLACEMENTS - {"bag", "object"}} == {2}
    with pytest.raises(ModelError, match=r"'writs' is no placement.*wrist"):
        region_of("writs")


@pytest.mark.parametrize(
    ("unfit", "message"),
    [(task(sensors=0), "has 0"), (task(sensors=2), "--channels"), (task(length=10), "last 0.5 s")],
)
def test_a_task_that_it_cannot_serve_is_refused(unfit, message):
    with pytest.raises(ModelError, match=message):
        build(unfit)
