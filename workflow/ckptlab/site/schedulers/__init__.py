"""What is particular to each scheduler, in a module for each."""

from ckptlab.site.schedulers.base import Scheduler
from ckptlab.site.schedulers.flux import Flux
from ckptlab.site.schedulers.lsf import Lsf
from ckptlab.site.schedulers.oar import Oar
from ckptlab.site.schedulers.pbs import Pbs, Torque
from ckptlab.site.schedulers.sge import GridEngine
from ckptlab.site.schedulers.slurm import Slurm

# By ReFrame's names, in the order of detection: Torque has the commands of PBS too.
_SCHEDULERS: dict[str, Scheduler] = {
    "slurm": Slurm(),
    "squeue": Slurm(),
    "lsf": Lsf(),
    "oar": Oar(),
    "flux": Flux(),
    "sge": GridEngine(),
    "torque": Torque(),
    "pbs": Pbs(),
    "pbspro": Pbs(),
}


def get_scheduler(name: str) -> Scheduler:
    """`local`, and any backend that only a site's own ReFrame configuration defines, get the base behavior."""
    return _SCHEDULERS.get(name, Scheduler())


def detect_scheduler_name() -> str:
    return next((name for name, scheduler in _SCHEDULERS.items() if scheduler.is_installed()), "local")
