"""The lines that ckptlab's ReFrame checks put into a job script. All text is quoted here."""

import copy
import shlex
from typing import Any

from reframe.core.backends import getlauncher
from reframe.core.runtime import runtime

from ckptlab.execution.job import Job, Shape
from ckptlab.execution.placement import add_placement, get_host_file_name
from ckptlab.processes import python
from ckptlab.site.schedulers import get_scheduler
from ckptlab.site.site import Software


def environment_commands(software: Software) -> list[str]:
    """Not through ReFrame's `modules` and `env_vars`: it ignores a failed load, and expands $(...) in values."""
    loads = [line for module in software.modules for line in runtime().modules_system.emit_load_commands(module)]
    exports = [f"export {name}={shlex.quote(value)}" for name, value in software.environment.items()]
    return [f"{{ {command}\n}} || exit 1" for command in (*software.prepare, *loads)] + exports


def build_launch_commands(launcher: Any, reframe_job: Any, job: Job, job_file: str) -> list[str]:
    """The job script's commands, of which the last starts the supervisor. `launcher` is ReFrame's."""
    shapes = (job.first, job.restart)
    launchers = [_build_launcher_command(launcher, reframe_job, job, shape) for shape in shapes]
    commands = [*get_scheduler(job.scheduler).build_step_commands(), *environment_commands(job.partition)]
    # Launchers start remote ranks in the current directory, and ReFrame's stage directory may be node-local.
    commands += [f"cd {shlex.quote(str(job.work))} || exit 1"]
    if get_host_file_name(job.first) in launchers[0]:
        commands += [f"{shlex.join(python('-m', 'ckptlab.execution.placement', job_file))} || exit 1"]
    return [*commands, shlex.join(python("-m", "ckptlab.execution.supervisor", job_file, *map(shlex.join, launchers)))]


def _build_launcher_command(launcher: Any, reframe_job: Any, job: Job, shape: Shape) -> list[str]:
    """For the exact rank count, which may leave slots of the allocation empty."""
    step = copy.copy(reframe_job)
    step.num_tasks, step.num_tasks_per_node = shape.ranks, shape.ranks_per_node
    step.num_cpus_per_task = job.cores_per_rank
    if job.partition.launcher == "flux":
        # ReFrame has no launcher for Flux.
        command = ["flux", "run"]
    else:
        launcher = getlauncher("mpirun")() if launcher.registered_name == "local" else launcher
        command = shlex.split(launcher.run_command(step))
    return [*add_placement(command, job, shape), *job.partition.launcher_options]
