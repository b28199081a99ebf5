"""OpenPBS, PBS Professional and Torque. ReFrame ignores `exclusive_access` for all three."""

from ckptlab.site.commands import find_program
from ckptlab.site.schedulers.base import JobRequest, JobResources, Scheduler

# Export the environment, as Slurm does, and never rerun the job.
_COMMON_OPTIONS = ("-V", "-r n")


class Pbs(Scheduler):
    submit_program = "qsub"
    job_id_variable = "PBS_JOBID"
    host_file_variable = "PBS_NODEFILE"

    def is_installed(self) -> bool:
        return find_program("pbsnodes") is not None

    def build_job_options(self, request: JobRequest) -> list[str]:
        # Without `scatter`, several of the selected chunks can share one host.
        placement = "scatter:exclhost" if request.partition.exclusive else "scatter"
        return [*super().build_job_options(request), *_COMMON_OPTIONS, f"-l place={placement}"]


class Torque(Scheduler):
    submit_program = "qsub"
    job_id_variable = "PBS_JOBID"
    host_file_variable = "PBS_NODEFILE"

    def is_installed(self) -> bool:
        return find_program("momctl") is not None

    def build_resources(self, request: JobRequest) -> JobResources:
        options = [*self.build_job_options(request), *_COMMON_OPTIONS, *(["-n"] if request.partition.exclusive else [])]
        # Moab packs `nodes=2:ppn=2` onto one host that has room, unless ppn is all of its cores.
        slots = request.slots_per_node
        return JobResources(options, num_tasks=request.nodes * slots, num_tasks_per_node=slots)
