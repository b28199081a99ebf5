"""What ckptlab itself costs, on data so small that all time is the harness's. Medians of interleaved rounds."""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import yaml

from ckptlab.execution.request import make_request
from ckptlab.execution.session import open_run
from ckptlab.processes import python
from ckptlab.study.loading import parse_study

ROUNDS = 3
METHODS = ["sync", "para", "pacnt", "par_r", "direct"]
MESH = {"r": 16, "theta": 16, "phi": 2, "vpar": 2}
STUDY = {"name": "harness", "mesh": MESH, "points": [{"ranks_r": 2}], "methods": METHODS, "rounds": 5}
PLANNED_POINTS = 10_000


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def command(folder: Path, *arguments: str) -> float:
    typed = python("-m", "ckptlab", *arguments)
    return seconds_of(lambda: subprocess.run(typed, cwd=folder, check=True, capture_output=True))


def one_launch_each(folder: Path) -> float:
    """ReFrame, the launcher and the kernel for one trial, with no Snakemake and no build."""
    study = parse_study(STUDY | {"methods": ["sync"], "rounds": 3}, "harness")
    with open_run(make_request(study, "local", scratch=[folder]), folder / "alone", print, resume=False) as run:
        run.build(run.plan.site.partitions[0])
        return median(seconds_of(lambda launch=launch: run.launch(launch)) for launch in run.pending())  # type: ignore[misc]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "study.yaml").write_text(yaml.safe_dump(STUDY))
        points = [{"mu": mu, "ranks_r": 2} for mu in range(1, PLANNED_POINTS + 1)]
        (folder / "many.yaml").write_text(yaml.safe_dump(STUDY | {"points": points}))
        timed: dict[str, Callable[[], float]] = {
            "a ReFrame launch for each write and its read": lambda: one_launch_each(folder),
            "`run`, start to end, for each write and its read": lambda: command(folder, "run", "study.yaml") / 25,
            "`plan`, 10,000 points, as a table": lambda: command(folder, "plan", "many.yaml", "--full-scale"),
            "`plan`, 10,000 points, as JSON": lambda: command(
                folder, "plan", "many.yaml", "--full-scale", "--format=json"
            ),
            "`plan`, 10,000 points, fitted": lambda: command(folder, "plan", "many.yaml", "--set=fit=true"),
            "`--help`": lambda: command(folder, "--help"),
        }
        rounds = [{what: measure() for what, measure in timed.items()} for _ in range(ROUNDS)]
    medians = {what: median(each[what] for each in rounds) for what in timed}
    for what, seconds in medians.items():
        print(f"{seconds:6.2f} s  {what}")
    alone, together, *_ = medians.values()
    print(f"{together / alone:6.2f}x   harness time over a launch for each (target: at most 0.5)")


if __name__ == "__main__":
    main()
