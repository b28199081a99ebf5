"""IBM Spectrum LSF, with or without Cluster System Management (CSM)."""

import os

from ckptlab.site.schedulers.base import JobRequest, JobResources, Scheduler


class Lsf(Scheduler):
    submit_program = "bsub"
    cancel_program = "bkill"
    job_id_variable = "LSB_JOBID"
    host_file_variable = "LSB_DJOB_HOSTFILE"
    account_option = "-P {}"

    def list_allocated_hosts(self) -> list[str]:
        hosts = super().list_allocated_hosts()
        # Under CSM the first host is the launch node, which runs no rank.
        return hosts[1:] if "CSM_ALLOCATION_ID" in os.environ else hosts

    def build_resources(self, request: JobRequest) -> JobResources:
        options = [*self.build_job_options(request), "-rn"]
        # ReFrame turns num_tasks_per_node into -nnodes, which only CSM accepts. CSM in turn refuses -n and -R.
        if request.partition.launcher == "lrun":
            return JobResources(options, num_tasks=request.nodes, num_tasks_per_node=1)
        return JobResources(
            [*options, f'-R "span[ptile={request.slots_per_node}]"'],
            num_tasks=request.nodes * request.slots_per_node,
            exclusive_access=request.partition.exclusive,
        )
