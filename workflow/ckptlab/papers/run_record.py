"""What a verdict needs of a run, beyond its rows."""

from typing import NamedTuple

from ckptlab.study.workloads import AnyStudy


class RunRecord(NamedTuple):
    """What a run's description adds to its rows."""

    asked: AnyStudy
    ran: AnyStudy
    changes: tuple[str, ...] = ()
    finished: bool = True
    # This run, and the earlier ones of the same plan that the table leaves out.
    repeats: int = 1
