"""The time and memory of every command that reads results, on made-up folders of three sizes."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd

from ckptlab.processes import python
from made_up_results import STUDIES, fill

ROUNDS = 3
# Days of nightly runs, sites, and rounds in a run: about 100, 100,000 and 1,000,000 rows.
SIZES = [(1, 1, 2), (100, 2, 10), (500, 4, 10)]
COMMANDS = [
    "--help",
    "studies",
    "plan gysela-weak-4",
    "runs",
    "compare",
    "compare --by run",
    "advise",
    "interval --site site-1 --study gysela-weak-4",
    "claims",
    "regress",
    "simulate --jobs 100",
    "report -o report.html",
    "export -o table.parquet",
    "export -o table.csv",
]


def studies_of(days: int) -> list[str]:
    *others, nightly = STUDIES
    return [others[day // 10 % len(others)] if day % 10 == 5 else nightly for day in range(days)]


def cost(command: str, folder: Path) -> dict[str, float]:
    start = time.perf_counter()
    environment = os.environ | {"CKPTLAB_CACHE": str(folder / "cache")}
    with tempfile.TemporaryFile("w+") as complaints:
        typed = python("-m", "ckptlab", *command.split())
        process = subprocess.Popen(typed, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=complaints)
        _, status, usage = os.wait4(process.pid, 0)
        # 1 is a finding, such as the regression in these results.
        process.returncode = os.waitstatus_to_exitcode(status)
        complaints.seek(0)
        said = complaints.read()
    if process.returncode not in (0, 1) or "Traceback" in said:
        raise RuntimeError(f"{command} failed: {said}")
    return {"seconds": time.perf_counter() - start, "MiB": usage.ru_maxrss / 1024}


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folders = {}
        for days, sites, rounds in SIZES:
            folder = Path(name, str(days))
            folders[fill(folder / "results", studies_of(days), sites, rounds)] = folder
        first = {rows: cost("runs", folder)["seconds"] for rows, folder in folders.items()}
        costs = pd.DataFrame(
            {"command": command, "rows": rows} | cost(command, folder)
            for _ in range(ROUNDS)
            for command in COMMANDS
            for rows, folder in folders.items()
        )
    print(costs.pivot_table(["seconds", "MiB"], "command", "rows", "median").loc[COMMANDS].round(2).to_string())
    print(
        "The first command on a folder also indexes it:", {rows: round(seconds, 2) for rows, seconds in first.items()}
    )


if __name__ == "__main__":
    main()
