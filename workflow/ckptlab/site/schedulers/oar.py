"""OAR."""

from ckptlab.site.schedulers.base import JobRequest, JobResources, Scheduler

# Of Open MPI 4, Open MPI 5, MPICH and Intel MPI.
_REMOTE_SHELL_VARIABLES = (
    "OMPI_MCA_plm_rsh_agent",
    "PRTE_MCA_plm_ssh_agent",
    "HYDRA_LAUNCHER_EXEC",
    "I_MPI_HYDRA_BOOTSTRAP_EXEC",
)


class Oar(Scheduler):
    submit_program = "oarsub"
    cancel_program = "oardel"
    job_id_variable = "OAR_JOB_ID"
    host_file_variable = "OAR_NODEFILE"
    account_option = "--project {}"
    allows_spaces_in_paths = False
    final_states = ("Terminated", "Error")

    def build_step_commands(self) -> list[str]:
        # A job reaches its other nodes through oarsh.
        return [f"export {name}=oarsh" for name in _REMOTE_SHELL_VARIABLES]

    def build_resources(self, request: JobRequest) -> JobResources:
        # ReFrame requests one core for each task, and ignores num_cpus_per_task and exclusive_access.
        slots = request.slots_per_node
        return JobResources(self.build_job_options(request), num_tasks=request.nodes * slots, num_tasks_per_node=slots)
