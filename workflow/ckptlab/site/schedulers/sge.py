"""Grid Engine. ReFrame requests neither slots nor a queue from it, so both are job options here."""

import re
from pathlib import Path
from typing import Any

from ckptlab.errors import UserError
from ckptlab.site.commands import find_option_value, read_output, run_command
from ckptlab.site.schedulers.base import JobEnd, JobRequest, Scheduler
from ckptlab.site.site import Site
from ckptlab.units import counted

_REMEDY = "Run ckptlab inside your own `qsub -pe` job."


def _read_setting(name: str, *qconf_arguments: str) -> str:
    configuration = read_output("qconf", *qconf_arguments).replace("\\\n", " ")
    match = re.search(rf"^{name}\s+(.*)", configuration, re.MULTILINE)
    return match[1].strip() if match else ""


def _find_exclusive_resource() -> str | None:
    """A site names this resource as it likes. The operator EXCL identifies it."""
    match = re.search(r"^(\w\S*)\s+\S+\s+BOOL\s+EXCL\s", read_output("qconf", "-sc"), re.MULTILINE)
    return match[1] if match else None


def _read_allocation_rules(queue: str | None) -> dict[str, str]:
    """For each parallel environment that the queue offers."""
    names = read_output("qconf", "-spl").split()
    if queue and (pe_list := _read_setting("pe_list", "-sq", queue.partition("@")[0])):
        names = [name for name in names if name in re.split(r"[\s,=\]]+", pe_list)]
    return {name: _read_setting("allocation_rule", "-sp", name) for name in names}


def _build_slots_option(request: JobRequest, has_whole_nodes: bool) -> str:
    """Only a parallel environment's allocation_rule decides how many slots a job gets on each host."""
    queue = find_option_value(request.access_options, "-q")
    rules = _read_allocation_rules(queue)
    slots = request.slots_per_node
    candidates = []
    for name, rule in rules.items():
        if rule.isdecimal() and int(rule) >= slots:
            candidates.append((int(rule), name))
        elif (rule == "$pe_slots" and request.nodes == 1) or (rule == "$fill_up" and has_whole_nodes):
            candidates.append((slots, name))
    if not candidates:
        offered = ", ".join(f"{name} ({rule})" for name, rule in rules.items()) or "none"
        raise UserError(
            f"No parallel environment of queue {queue} guarantees {counted(slots, 'slot')} on each of "
            f"{counted(request.nodes, 'node')}; it offers {offered}. {_REMEDY}"
        )
    slots, name = min(candidates)
    return f"-pe {name} {request.nodes * slots}"


class GridEngine(Scheduler):
    submit_program = "qsub"
    job_id_variable = "JOB_ID"
    host_file_variable = "PE_HOSTFILE"
    allows_spaces_in_paths = False

    def is_installed(self) -> bool:
        # PBS has a qstat too, but without this option.
        return run_command("qstat", "-g", "c").returncode == 0

    def check_submission(self, site: Site, results_directory: Path) -> None:
        super().check_submission(site, results_directory)
        # Some versions answer qconf on administrative hosts only.
        if (result := run_command("qconf", "-spl")).returncode != 0:
            raise UserError(
                f"`qconf -spl` fails here ({' '.join(result.stderr.split())}), so no parallel environment can be "
                f"chosen for the jobs of site {site.name}. {_REMEDY}"
            )

    def build_job_options(self, request: JobRequest) -> list[str]:
        # A queue's default shell is csh, whatever the script's first line says.
        options = [*request.access_options, *super().build_job_options(request), "-S /bin/bash", "-V", "-r n"]
        exclusive_resource = _find_exclusive_resource() if request.partition.exclusive else None
        options += [f"-l {exclusive_resource}=true"] if exclusive_resource else []
        return [*options, _build_slots_option(request, has_whole_nodes=exclusive_resource is not None)]

    def poll_job(self, reframe_job: Any) -> JobEnd | None:
        job_end = super().poll_job(reframe_job)
        if reframe_job.state != "ERROR":
            return job_end
        # A job in the state Eqw stays queued until it is deleted.
        reason = re.search(r"^error reason[^:]*:(.*)", read_output("qstat", "-j", reframe_job.jobid), re.MULTILINE)
        run_command(self.cancel_program, reframe_job.jobid)
        return JobEnd(f"entered the error state ({reason[1].strip() if reason else 'Eqw'})")
