"""One launch of the checkpoint kernel. It knows no site.

`ckptlab run` hands it a job file. On its own it runs one round at one point of a study:

    reframe -c reframe_checks -r [-S study=NAME] [-S point=0] [-S scratch=DIR] [-S history=RESULTS]
"""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import reframe as rfm
import reframe.utility.sanity as sn
from reframe.core.backends import getlauncher
from reframe.core.builtins import run_after, run_before, sanity_function, variable
from reframe.core.exceptions import ConfigError

from ckptlab.errors import UserError
from ckptlab.execution.job import Job
from ckptlab.execution.job_script import build_launch_commands
from ckptlab.execution.job_tracking import wait_for_job
from ckptlab.execution.journal import Entry, read_journal
from ckptlab.execution.records import check_byte_counts
from ckptlab.execution.reframe_session import JOB_FILE_VARIABLE
from ckptlab.execution.scratch import clean_scratch
from ckptlab.site.schedulers import get_scheduler
from ckptlab.site.schedulers.base import JobRequest
from ckptlab.units import GIB


@contextlib.contextmanager
def convert_user_errors() -> Iterator[None]:
    """ReFrame prints a traceback for any error but its own."""
    try:
        yield
    except UserError as error:
        raise ConfigError(str(error)) from None


@rfm.simple_test
class Checkpoint(rfm.RunOnlyRegressionTest, special=True):
    # A shipped study's name, or a YAML file.
    study = variable(str, value="quickstart")
    # Which of its points, counted from 0.
    point = variable(int, value=0)
    # Where to write; by default the stage folder.
    scratch = variable(str, value="")
    # A results folder, whose runs of the same case on the same scratch folder give the references.
    history = variable(str, value="")
    # Needed only where the history has several.
    history_site = variable(str, value="")
    history_partition = variable(str, value="")

    descr = "Durable checkpoint writes, each checked by a cold read"
    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    sourcesdir = None

    @run_after("init")
    def read_job(self) -> None:
        self.job_file = os.environ.get(JOB_FILE_VARIABLE)
        self.local = self.job_file is not None and Job.read(Path(self.job_file)).inside_allocation

    @run_after("setup")
    def choose_job(self) -> None:
        self.alone = self.job_file is None
        references: dict[tuple[str, str, str], tuple[float, float]] = {}
        if self.job_file is None:
            from ckptlab.execution.lone_check import make_lone_job

            with convert_user_errors():
                path, references = make_lone_job(self, self.study, self.point, self.scratch)
            self.job_file = str(path)
        self.launch = Job.read(Path(self.job_file))
        for (label, stream, operation), (bandwidth, lower) in references.items():
            name = self.name_of(label, {"stream": stream, "operation": operation})
            self.reference[f"*:{name}"] = (bandwidth / GIB, lower, None, "GiB/s")

    @run_before("run")
    def request_resources(self) -> None:
        launch, partition = self.launch, self.launch.partition
        if self.job.scheduler.is_local:
            # The supervisor times each measurement out; there is no allocation to run out of.
            self.time_limit = "30d"
            return
        job_name = launch.lease.job_name if launch.lease else None
        access_options = tuple(self.job.sched_access)
        request = JobRequest(
            partition, launch.nodes, launch.ranks_per_node, launch.cores_per_rank, job_name, access_options
        )
        with convert_user_errors():
            resources = get_scheduler(self.job.scheduler.registered_name).build_resources(request)
        self.num_tasks, self.num_tasks_per_node = resources.num_tasks, resources.num_tasks_per_node
        self.num_cpus_per_task, self.exclusive_access = resources.num_cpus_per_task, resources.exclusive_access
        self.time_limit = f"{math.ceil(launch.time_limit / 60)}m"
        self.job.options = [*resources.options, *partition.scheduler_options]

    @run_before("run")
    def supervise_launcher(self) -> None:
        launcher = self.current_partition.launcher_type()
        with convert_user_errors():
            commands = build_launch_commands(launcher, self.job, self.launch, str(self.job_file))
        *self.prerun_cmds, self.executable = commands
        self.job.launcher = getlauncher("local")()

    def run(self) -> None:
        """Waits here, because ReFrame's own polls can cancel the job, misread a failed query or never end."""
        super().run()
        # Not in a user's own ReFrame session, whose other tests a blocking wait would hold up.
        if self.job.jobid and not self.job.scheduler.is_local and not self.alone:
            wait_for_job(get_scheduler(self.job.scheduler.registered_name), self.job, self.launch.work)
            # ReFrame does not poll a test that has no job, not even when the test fails.
            self._job = None

    def run_wait(self) -> None:
        if self.job:
            super().run_wait()

    @run_before("sanity")
    def read_outcome(self) -> None:
        ended = read_journal(self.launch.journal).ended
        self.ended = {trial: check_byte_counts(self.launch, end) for trial, end in ended.items()}
        if self.alone:
            clean_scratch(self.launch.scratch)

    def transfers(self, trial: str) -> list[Entry]:
        return [row for row in self.ended.get(trial, {}).get("rows", []) if "bytes" in row]

    def name_of(self, label: str, row: Entry) -> str:
        stream = [row["stream"]] if len(self.launch.expected_bytes) > 1 else []
        return "_".join([label, *stream, row["operation"]]).replace(":", "_")

    @sanity_function
    def assert_every_trial_was_checked(self) -> Any:
        # ReFrame itself passes a job that exits with an error.
        faults = []
        for trial in self.launch.trials:
            end = self.ended.get(trial.id, {"status": "failed", "reason": "it never ended"})
            if end["status"] == "failed":
                faults.append(f"{trial.label}: {end['reason']}")
        if not any(end["status"] == "ok" for end in self.ended.values()):
            faults.append("nothing was measured")
        return sn.assert_false(faults, "; ".join(faults).replace("{", "{{").replace("}", "}}"))

    @run_before("performance")
    def report_bandwidths(self) -> None:
        rows: dict[str, list[Entry]] = {}
        for trial in self.launch.trials:
            for row in self.transfers(trial.id):
                rows.setdefault(self.name_of(trial.label, row), []).append(row)
        self.perf_variables = {
            name: sn.make_performance_function(
                sn.defer(geometric_mean(row["bytes"] / row["seconds"] / GIB for row in rounds)), "GiB/s"
            )
            for name, rounds in sorted(rows.items())
        }
