"""Coverage and false findings when allocations differ, and what each layout of rounds decides for its cost.

python benchmarks/allocations.py [--runs N] [--skewed]
"""

import argparse
import importlib
import sys
from itertools import product

import numpy as np
import pandas as pd

from ckptlab.analysis.advice import advise
from ckptlab.analysis.comparison import compare
from ckptlab.analysis.interference import harm, rankings, slowdowns
from ckptlab.analysis.scaling import scaling
from ckptlab.paths import root

# The synthetic runs are those of the tests.
sys.path.insert(0, str(root() / "tests"))
made_up, noise = (importlib.import_module(name) for name in ("made_up", "allocation_noise"))

ROUND_SD = 0.1
ALLOCATION_SDS = (0, 0.03, 0.1, 0.3)
DOMINANT_SD = 1
# Pairs of the round count and the rounds in each allocation.
LAYOUTS = ((30, 10), (5, 2), (5, 1))
CANDIDATE_LAYOUTS = (
    (3, 1),
    (4, 1),
    (5, 2),
    (5, 1),
    (6, 2),
    (6, 1),
    (8, 1),
    (10, 4),
    (10, 1),
    (20, 7),
    (20, 2),
    (20, 1),
)
SPEEDUPS = (1.25, 1.5, 2)
# The cost of starting an allocation, in rounds.
START_UP_COST = 0.5


def measure_error_rates(
    run_count: int, layout: tuple[int, int], allocation_sd: float, is_skewed: bool
) -> dict[str, float]:
    """All methods, points and loads are equal, so every true ratio is 1 and every finding is false."""
    round_count, rounds_per_allocation = layout

    def simulate(*tables: pd.DataFrame) -> pd.DataFrame:
        table = noise.assign_allocations(made_up.together(*tables), rounds_per_allocation)
        options = {"round_sd": ROUND_SD, "allocation_sd": allocation_sd, "is_skewed": is_skewed}
        runs: pd.DataFrame = noise.simulate_runs(table, run_count, seed=len(table), **options)
        return runs

    def build_rounds(*methods: str, **columns: object) -> pd.DataFrame:
        rounds: pd.DataFrame = made_up.measurements(dict.fromkeys(methods, np.ones(round_count)), **columns)
        return rounds

    two_methods = simulate(build_rounds("sync", "direct"))
    methods = compare(two_methods).query("method == 'direct'")
    places = compare(simulate(build_rounds("sync"), build_rounds("sync", partition="other")), "partition")
    points = scaling(simulate(build_rounds("sync"), build_rounds("sync", mu=4)))
    loaded = simulate(noise.build_loaded_rounds(["sync", "direct"], ["first", "second"], round_count))
    loads = harm(loaded)
    return {
        "coverage: duration": noise.measure_coverage(methods, "seconds", 1),
        "coverage: spread": noise.measure_coverage(
            methods, "spread", np.exp(np.hypot(ROUND_SD, 2**0.5 * allocation_sd))
        ),
        "coverage: speed-up": noise.measure_coverage(methods, "speedup", 1),
        "coverage: between places": noise.measure_coverage(places.query("partition == 'other'"), "speedup", 1),
        "coverage: efficiency": noise.measure_coverage(points.query("mu == 4"), "efficiency", 1),
        "coverage: slowdown": noise.measure_coverage(slowdowns(loaded), "slowdown", 1),
        "false winner of 2": advise(two_methods)["decided"].mean(),
        "false winner of 4": advise(simulate(build_rounds("a", "b", "c", "d")))["decided"].mean(),
        "false slowdown": (loads["is_significant"] | loads["slowed_methods"].notna())
        .groupby(loads["run"])
        .any()
        .mean(),
        "false change of ranking": (rankings(loaded)["ranking"] == "changed").mean(),
    }


def measure_decision_rates(run_count: int, layout: tuple[int, int]) -> dict[str, float]:
    """How often `advise` names the fastest of three methods, averaged over ALLOCATION_SDS."""
    round_count, rounds_per_allocation = layout
    rates = {}
    for speedup in SPEEDUPS:
        seconds = {"fast": [1] * round_count} | dict.fromkeys(["a", "b"], [speedup] * round_count)
        table = noise.assign_allocations(made_up.measurements(seconds), rounds_per_allocation)
        advice = pd.concat(
            advise(noise.simulate_runs(table, run_count, seed=seed, round_sd=ROUND_SD, allocation_sd=allocation_sd))
            for seed, allocation_sd in enumerate(ALLOCATION_SDS)
        )
        rates[f"decided at {speedup}x, %"] = 100 * (advice["decided"] & (advice["method"] == "fast")).mean()
    allocation_count = table["allocation"].nunique()
    cost = round_count + START_UP_COST * allocation_count
    return {"allocations": allocation_count, "cost": cost, **rates, "% per cost": np.mean([*rates.values()]) / cost}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=2000, help="simulated runs for each figure")
    parser.add_argument("--skewed", action="store_true", help="exponential instead of normal noise on the log scale")
    arguments = parser.parse_args()

    errors = {
        (f"{layout[0]} rounds by {layout[1]}", allocation_sd): measure_error_rates(
            arguments.runs, layout, allocation_sd, arguments.skewed
        )
        for layout, allocation_sd in product(LAYOUTS, (*ALLOCATION_SDS, DOMINANT_SD))
    }
    print(f"In % of {arguments.runs:,} runs, by the standard deviation between allocations; between rounds, {ROUND_SD}")
    print((100 * pd.DataFrame(errors)).round(1).to_string())
    if not arguments.skewed:
        decisions = {layout: measure_decision_rates(arguments.runs // 10, layout) for layout in CANDIDATE_LAYOUTS}
        print(f"\nBy rounds in all and per allocation. The cost is in rounds, with {START_UP_COST} for each start-up.")
        print(pd.DataFrame(decisions).T.round(1).to_string())


if __name__ == "__main__":
    main()
