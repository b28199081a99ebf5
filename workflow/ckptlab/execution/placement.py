"""Tells a launcher where the ranks go: evenly over the first nodes of the allocation.

mpirun and mpiexec take this from a host file. Inside the job, `placement JOB_FILE` writes those files.
"""

import sys
from pathlib import Path

from ckptlab.errors import UserError
from ckptlab.execution.job import Job, Shape
from ckptlab.site.schedulers import get_scheduler
from ckptlab.site.schedulers.slurm import ONE_THREAD_PER_CORE
from ckptlab.units import counted

# Inside an allocation, Open MPI (4, 5) and Intel MPI otherwise take the counts per host from the scheduler. As
# variables, which the other MPIs ignore. Intel MPI deals out I_MPI_PERHOST ranks to one host after another.
_HOST_FILE_VARIABLES = {
    "OMPI_MCA_rmaps_base_mapping_policy": "seq:oversubscribe",
    "PRTE_MCA_rmaps_default_mapping_policy": "seq:oversubscribe",
    "I_MPI_JOB_RESPECT_PROCESS_PLACEMENT": "0",
}
_HOST_OPTIONS = {"f", "H", "host", "hosts", "hostfile", "machinefile", "rankfile"}


def _uses_host_file(program: str, job: Job) -> bool:
    """Without a scheduler there is no host list, and a site's own `launcher_options` may already give one."""
    option_names = {option.lstrip("-").partition("=")[0] for option in job.partition.launcher_options}
    return program in ("mpirun", "mpiexec") and job.scheduler != "local" and not option_names & _HOST_OPTIONS


def add_placement(command: list[str], job: Job, shape: Shape) -> list[str]:
    """`command` is ReFrame's for `shape.ranks` tasks, with `shape.ranks_per_node` on a node."""
    program = command[0]
    unused_slots = shape.nodes * shape.ranks_per_node - shape.ranks
    if _uses_host_file(program, job):
        variables = _HOST_FILE_VARIABLES | {"I_MPI_PERHOST": 1 if unused_slots else shape.ranks_per_node}
        assignments = [f"{name}={value}" for name, value in variables.items()]
        return ["env", *assignments, *command, "--hostfile", get_host_file_name(shape)]
    if program == "srun":
        options = [f"--nodes={shape.nodes}", f"--ntasks={shape.ranks}", "--kill-on-bad-exit=1"]
        # Given no count per node, Slurm balances the ranks, unless the site has CR_Pack_Nodes.
        options += ["--distribution=block,NoPack" if unused_slots else f"--ntasks-per-node={shape.ranks_per_node}"]
        has_own_cores = job.cores_per_rank and job.ranks_per_node <= job.partition.cores_per_node
        return [*command, *options, *([ONE_THREAD_PER_CORE] if has_own_cores else [])]
    if program == "flux":
        cores = [f"--cores-per-task={job.cores_per_rank}"] if job.cores_per_rank else []
        return [*command, f"--nodes={shape.nodes}", f"--ntasks={shape.ranks}", *cores]
    if program == "lrun" and unused_slots:
        # ReFrame's -N and -T would start another number of ranks.
        return ["lrun", f"-N{shape.nodes}", f"-p{shape.ranks}"]
    if program in ("aprun", "ibrun") and unused_slots > 1:
        raise UserError(
            f"{program} fills one node after another, so it cannot spread {shape.ranks} ranks evenly over "
            f"{shape.nodes} nodes. Set ranks_per_node to a divisor of {shape.ranks}, or choose another launcher."
        )
    if program == "ibrun":
        return ["env", f"IBRUN_TASKS_PER_NODE={shape.ranks_per_node}", *command, "-n", str(shape.ranks), "-o", "0"]
    return command


def get_host_file_name(shape: Shape) -> str:
    """Relative to `job.work`, because Open MPI splits a host file's path at commas."""
    return f"hosts-{shape.ranks}"


def write_host_files(job: Job) -> None:
    """One line for each rank, which is the only syntax that Open MPI, MPICH and Intel MPI share."""
    hosts = get_scheduler(job.scheduler).list_allocated_hosts()
    for shape in (job.first, job.restart):
        if len(hosts) < shape.nodes:
            raise UserError(f"The launch needs {counted(shape.nodes, 'node')}, but the allocation lists {len(hosts)}.")
        min_ranks, remainder = divmod(shape.ranks, shape.nodes)
        lines = [f"{host}\n" * (min_ranks + (index < remainder)) for index, host in enumerate(hosts[: shape.nodes])]
        (job.work / get_host_file_name(shape)).write_text("".join(lines))


if __name__ == "__main__":
    try:
        write_host_files(Job.read(Path(sys.argv[1])))
    except UserError as error:
        sys.exit(str(error))
