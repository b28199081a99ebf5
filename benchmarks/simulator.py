"""The simulator's targets: the contention model's error, what the policies remove on Theta's log, and the time."""

import argparse
import os
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import pandas as pd

from ckptlab.charts.simulations import waste_numbers
from ckptlab.paths import root
from ckptlab.simulator.assembly import assemble
from ckptlab.simulator.comparison import replay_all, summarise
from ckptlab.simulator.fit import fit_storage
from ckptlab.simulator.measurements import load_measurements
from ckptlab.simulator.policies import POLICIES
from ckptlab.simulator.policies.policy import RunningJob
from ckptlab.simulator.policies.young_daly import YoungDaly
from ckptlab.simulator.replay import replay
from ckptlab.simulator.scenario import Scenario
from ckptlab.simulator.settings import Settings
from ckptlab.units import format_bytes

SEEDS = range(1, 11)
MAX_HELD_OUT_ERROR = 0.2
FEW, MANY = 10_000, 100_000
CONGESTED = Settings(congestion=0.6, fit=False)


class Stretched(YoungDaly):
    """A control: what rarer checkpoints remove with no coordination. The best of 1.3, 1.7 and 3 on other seeds."""

    def interval(self, job: RunningJob) -> float:
        return 1.7 * super().interval(job)


def scenario_of(settings: Settings) -> Scenario:
    return assemble(settings, pd.DataFrame()).scenario


def print_held_out_error(results: Path) -> None:
    """Tests the model on any file system, including node-local ones that `simulate` does not plan with."""
    fit = fit_storage(load_measurements(Settings(), results, {}).table)
    if fit is None or (held_out := fit.held_out) is None:
        raise SystemExit(f"{results} has no interference run with two steady loads that move data.")
    print(
        f"Held-out error in {results} ({fit.file_system_type}, {held_out.cases} cases): {held_out.error:.1%} "
        f"(target: {MAX_HELD_OUT_ERROR:.0%}, {'met' if held_out.error <= MAX_HELD_OUT_ERROR else 'MISSED'}), "
        f"worst {held_out.worst:.0%}, ignoring the load {held_out.error_ignoring_load:.0%}, "
        f"error factor {held_out.error_factor:.2f}"
    )


def compare_on_theta() -> None:
    trace = Path(os.environ.get("CKPTLAB_TEST_SAMPLES", "/nonexistent")) / "traces" / "theta_2023.swf"
    if not trace.exists():
        print("Skipped Theta's log: CKPTLAB_TEST_SAMPLES names no folder with traces/theta_2023.swf.")
        return
    for congestion, target in ((0.6, "the best removes at least 50 % of the excess"), (0.1, "it is no worse")):
        scenario = scenario_of(replace(CONGESTED, trace=trace, congestion=congestion))
        rows = summarise(replay_all(scenario, list(POLICIES), SEEDS, workers=2), list(POLICIES))
        print(f"Congestion {congestion:.0%}, {format_bytes(scenario.storage.capacity)}/s (target: {target})")
        print(waste_numbers(rows).assign(busy=rows["busy_fraction"].round(3)).to_string(index=False))
        control = [replay(scenario, Stretched, seed) for seed in SEEDS]
        waste = fmean(1 - each.useful / each.node_seconds for each in control)
        print(f"1.7 times Daly's interval, uncoordinated, wastes {waste:.1%}\n")


def seconds_of(scenario: Scenario, policy: str) -> float:
    start = time.process_time()
    replay(scenario, POLICIES[policy], seed=1)
    return time.process_time() - start


def time_policies() -> None:
    few, many = (scenario_of(replace(CONGESTED, jobs=jobs)) for jobs in (FEW, MANY))
    print(f"CPU seconds for {FEW:,} and {MANY:,} built-in jobs (targets: under 60 s, and at most 12x)")
    for policy in POLICIES:
        before, long, *after = (seconds_of(scenario, policy) for scenario in (few, many, few, few))
        short = median([before, *after])
        print(f"{policy:12}{short:6.2f} s{long:7.2f} s{long / short:6.1f}x")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="*", type=Path, help="Print only the held-out error in these directories.")
    directories = parser.parse_args().results
    for directory in directories or [root() / "data" / "example"]:
        print_held_out_error(directory)
    if not directories:
        compare_on_theta()
        time_policies()
