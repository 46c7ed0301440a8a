"""Train on some homes and test on another."""

from functools import partial

from harbench.protocols.cross import matrix, matrix_studies
from harbench.protocols.pairing import shared_view
from harbench.protocols.protocol import Protocol
from harbench.tasks.home_view import fits_home_view, home_task, home_windows

HOMES = frozenset({"aras_a", "aras_b", "casas_hh", "kasteren_a", "ordonez_a", "ordonez_b"})

CROSS_HOME = Protocol(
    name="cross-home",
    summary="Train on other homes, with sensors pooled by room and kind, and eight shared activities.",
    tasks=shared_view(home_task),
    pair=matrix,
    cut=lambda view: view.rows(home_windows),
    split=partial(matrix_studies, cutter=home_windows),
    pools=(HOMES,),
    fits=fits_home_view,
)
