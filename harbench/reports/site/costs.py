"""Score against latency and size. Each machine has its own table and plot, so timings are never mixed."""

import math
from collections import defaultdict
from collections.abc import Sequence

from harbench.leaderboard.boards import Standing
from harbench.reports.document import Block, Figure, Table, amount, number
from harbench.reports.site.templating import fill
from harbench.reports.tables.boards import label, model_cell, rank_cell
from harbench.results.record import Cost, Hardware


def hardware_name(hardware: Hardware) -> str:
    threads = f"{hardware.threads} thread{'s' * (hardware.threads != 1)}"
    return ", ".join(filter(None, (hardware.cpu, hardware.accelerator, threads, hardware.system)))


def cost_columns(cost: Cost) -> dict[str, float | None]:
    return {
        "Latency, ms": cost.latency_ms,
        "Size, kB": None if cost.size_bytes is None else cost.size_bytes / 1000,
        "Fit, s": cost.fit_seconds,
        "Fit, CPU s": cost.fit_cpu_seconds or None,
        "Adapt, s": cost.adapt_seconds or None,
    } | {label(name): value for name, value in cost.figures.items()}


def cost_blocks(standings: Sequence[Standing]) -> list[Block]:
    by_machine = defaultdict(list)
    for standing in standings:
        by_machine[hardware_name(standing.entry.record.hardware)].append(standing)
    blocks: list[Block] = []
    for machine, own in sorted(by_machine.items()):
        costs = [cost_columns(standing.entry.record.cost) for standing in own]
        names = list(dict.fromkeys(name for cost in costs for name in cost))
        rows = [
            [
                rank_cell(s),
                model_cell(s.entry.model),
                number(s.entry.score),
                *(amount(cost.get(n)) for n in names),
            ]
            for s, cost in zip(own, costs, strict=True)
        ]
        blocks += [
            f"Timed on {machine}. Points are numbered by rank.",
            *_scatter(own, "Latency, ms"),
            *_scatter(own, "Size, kB"),
            Table(["Rank", "Model", "Macro-F1", *names], rows).without_empty_columns(),
        ]
    return blocks


def _scatter(standings: Sequence[Standing], axis: str) -> list[Figure]:
    costs = ((standing, cost_columns(standing.entry.record.cost)[axis]) for standing in standings)
    powers = [(standing, math.log10(cost)) for standing, cost in costs if cost]
    if len(powers) < 2:
        return []
    low = math.floor(min(power for _, power in powers))
    high = math.floor(max(power for _, power in powers)) + 1
    bottom = min(0.9, math.floor(10 * min(standing.entry.score for standing, _ in powers)) / 10)

    def x(power: float) -> int:
        return round(46 + 274 * (power - low) / (high - low))

    def y(score: float) -> int:
        return round(200 - 186 * (score - bottom) / (1 - bottom))

    title = f"Macro-F1 against {axis}"
    ticks = range(low, high + 1, (high - low) // 7 + 1)
    svg = fill(
        "scatter.svg",
        title=title,
        axis=f"{axis} (log scale)",
        x_ticks=[(x(power), f"{float(f'1e{power}'):g}") for power in ticks],
        y_ticks=[(y(at), f"{at:.2f}") for at in (bottom + (1 - bottom) * step / 5 for step in range(6))],
        points=[(x(power), y(s.entry.score), s.rank, s.entry.model.name) for s, power in powers],
    )
    return [Figure(title, svg)]
