"""What Snakemake's rules run: `steps build PARTITION`, `steps launch NUMBER` and `steps tables`."""

import os
import sys
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.execution.lease import MARKER
from ckptlab.execution.run import Run

RUN_VARIABLE = "CKPTLAB_RUN"
ERROR_FILE = "error.txt"


def _perform(run: Run, step: str, number: int = 0) -> None:
    if step == "build":
        run.build(run.plan.site.partitions[number])
    elif step == "launch":
        run.launch(run.plan.launches[number - 1])
    else:
        from ckptlab.results.table import derive_tables  # pandas would slow every launch.

        derive_tables(run.folder)


def main(step: str, *numbers: str) -> None:
    run = None
    try:
        run = Run.join(Path(os.environ[RUN_VARIABLE]), os.environ[MARKER])
        _perform(run, step, *map(int, numbers))
    except (UserError, OSError) as error:
        if run:
            (run.lease.temporary_folder / ERROR_FILE).write_text(str(error))
        sys.exit(str(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
