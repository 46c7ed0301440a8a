"""An evaluation from names to records, as the command and the Python function both run it."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from harbench.errors import HarbenchError
from harbench.evaluation.choosing import choose_data, choose_models
from harbench.evaluation.job import Workers
from harbench.evaluation.results_folder import ResultsFolder
from harbench.evaluation.runner import Results, run
from harbench.evaluation.workers.local import LocalWorkers
from harbench.extras import require
from harbench.protocols import registry
from harbench.results.record import STANDARD_SEED


def evaluate(
    models: Sequence[Any],
    *,
    datasets: Sequence[str] = (),
    protocol: str | None = None,
    sources: Sequence[str] = (),
    targets: Sequence[str] = (),
    out: Path | None = None,
    jobs: int = 1,
    seed: int | None = None,
    seeds: int | None = None,
    timeout: float | None = None,
    scheduler: str | None = None,
) -> Results:
    if jobs < 1 or (timeout is not None and not 0 < timeout < 1e9):
        raise HarbenchError("jobs and timeout must be positive.")
    chosen = registry.protocol(protocol or ("cross" if sources or targets else "self"))
    all_seeds, model_sources = _seeds(seed, seeds), choose_models(models)
    request, unavailable = choose_data(chosen, datasets, sources, targets)
    with closing(_workers(jobs, timeout, scheduler)) as workers:
        folder = None if out is None else ResultsFolder(out, workers.software)
        results = run(model_sources, chosen, request, workers, all_seeds, folder)
    results.asked = model_sources, chosen, request, all_seeds[0]
    results.failures[:0] = unavailable
    if not results.records and not results.failures:
        raise HarbenchError(f"{chosen.name} has nothing to score here. Does it need a second dataset?")
    return results


def _workers(jobs: int, timeout: float | None, scheduler: str | None) -> Workers:
    if scheduler is None:
        return LocalWorkers(jobs, timeout)
    require("distributed", "cluster")
    from harbench.evaluation.workers.cluster import ClusterWorkers

    return ClusterWorkers(scheduler, jobs, timeout)


def _seeds(seed: int | None, seeds: int | None) -> Sequence[int]:
    if seeds is None:
        if seed is not None and not 0 <= seed < 2**32:
            raise HarbenchError("A seed must be between 0 and 2**32 - 1.")
        return [STANDARD_SEED if seed is None else seed]
    if seed is not None or not 1 <= seeds <= 1000:
        raise HarbenchError("Give either one seed, or a number of seeds between 1 and 1000.")
    return range(STANDARD_SEED, STANDARD_SEED + seeds)
