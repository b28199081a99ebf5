"""`ckptlab import` on made-up history, as a user runs it. Medians of interleaved rounds."""

import os
import random
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from harness import command

ROUNDS = 3
IOR_FILES = 10_000
ITERATIONS = 5
CSV_SERIES, CSV_DAYS = 200, 1_000
FIRST_DAY = datetime(2020, 1, 1, tzinfo=UTC)

IOR_HEAD = """\
IOR-4.0.0: MPI Coordinated Test of Parallel I/O
Began               : {time}
Command line        : ior -a MPIIO --mpiio.showHints -F -e -C -i 5 -t {transfer}m -b 64m -o /scratch/job{job}/file
Machine             : Linux node{job}
TestID              : 0
StartTime           : {time}

Options:
api                 : MPIIO
apiVersion          : (3.1)
test filename       : /scratch/job{job}/file
access              : file-per-process
type                : independent
segments            : 1
ordering in a file  : sequential
ordering inter file : constant task offset
nodes               : 4
tasks               : 64
clients per node    : 16
repetitions         : 5
xfersize            : {transfer} MiB
blocksize           : 64 MiB
aggregate filesize  : 4 GiB

Results:

access    bw(MiB/s)  IOPS       Latency(s)  block(KiB) xfer(KiB)  open(s)    wr/rd(s)   close(s)   total(s)   iter
------    ---------  ----       ----------  ---------- ---------  --------   --------   --------   --------   ----
"""
HINTS = "\nhints returned from opened file {\n" + "".join(f"\tromio_hint_{n} = automatic\n" for n in range(24)) + "}\n"


def write_ior_files(folder: Path, noise: random.Random) -> None:
    folder.mkdir()
    for job in range(IOR_FILES):
        transfer = 2 ** (job % 5)
        parts = [IOR_HEAD.format(time=(FIRST_DAY + timedelta(hours=job)).ctime(), transfer=transfer, job=job)]
        for iteration in range(ITERATIONS):
            for operation in ("write", "read"):
                rate = noise.uniform(1000, 3000)
                cells = [operation, f"{rate:.2f}", 1, 1, 65536, 1024 * transfer, 0, 1, 0, f"{4096 / rate:.2f}"]
                parts += [HINTS, " ".join(f"{cell:<10}" for cell in [*cells, iteration]), "\n"]
        (folder / f"{job}.txt").write_text("".join(parts))


def write_csv(path: Path, noise: random.Random) -> None:
    days = [(FIRST_DAY + timedelta(days=day)).isoformat() for day in range(CSV_DAYS)]
    rows = (f"{day},site{n},sync,write,{noise.uniform(1e9, 2e9)}\n" for n in range(CSV_SERIES) for day in days)
    path.write_text("time,site,method,operation,bandwidth_bytes_per_s\n" + "".join(rows))


def wall_and_cpu(folder: Path, path: str, results: str) -> tuple[float, float]:
    before = os.times()
    wall = command(folder, "import", path, "--results", results)
    after = os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def main() -> None:
    noise = random.Random(1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_ior_files(folder / "ior", noise)
        write_csv(folder / "history.csv", noise)
        # The second import of a round finds all its rows in the results folder.
        timed = {
            f"{IOR_FILES:,} IOR files (target: under 30 s)": ("ior", "from-ior"),
            "one IOR file, into the results of those": ("ior/0.txt", "from-ior"),
            f"a CSV of {CSV_SERIES * CSV_DAYS:,} rows": ("history.csv", "from-csv"),
        }
        rounds = [
            {what: wall_and_cpu(folder, path, f"{into}-{number}") for what, (path, into) in timed.items()}
            for number in range(ROUNDS)
        ]
    for what in timed:
        wall, cpu = map(median, zip(*(each[what] for each in rounds), strict=True))
        print(f"{wall:6.2f} s  ({cpu:5.2f} s of CPU)  {what}")


if __name__ == "__main__":
    main()
