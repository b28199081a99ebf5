"""A run that is being worked on, and the steps that Snakemake orders."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ckptlab.errors import UserError
from ckptlab.execution import lease as leases
from ckptlab.execution.build import Build
from ckptlab.execution.damaged_files import find_damaged_files
from ckptlab.execution.job import Job, make_job
from ckptlab.execution.job_tracking import pop_termination_cause
from ckptlab.execution.journal import Journal, read_journal
from ckptlab.execution.lease import Lease
from ckptlab.execution.partition_build import build_for
from ckptlab.execution.records import make_record
from ckptlab.execution.reframe_session import run_reframe
from ckptlab.execution.scratch import run_scratch
from ckptlab.paths import root
from ckptlab.results.run_folder import RunFolder, read_versioned, write_versioned
from ckptlab.site.site import Partition
from ckptlab.storage import replacing
from ckptlab.study.plan import Launch, Plan

PLAN_FILE = "plan.json"


def pending_launches(plan: Plan, folder: RunFolder | None) -> list[Launch]:
    done = {path.stem for path in set(folder.record_files()) - set(find_damaged_files(folder))} if folder else set()
    return [launch for launch in plan.launches if launch.name not in done]


@dataclass(frozen=True)
class Run:
    folder: RunFolder
    plan: Plan
    lease: Lease

    @classmethod
    def join(cls, path: Path, token: str) -> Self:
        """The run as a step sees it, in a process of its own."""
        folder = RunFolder(path)
        lease = Lease.read(folder.work / leases.FILE_NAME)
        if lease is None or lease.token != token or not lease.is_in_force():
            raise UserError(f"The command that started run {folder.name} has ended.")
        return cls(folder, Plan.model_validate_json((folder.work / PLAN_FILE).read_bytes()), lease)

    def pending(self) -> list[Launch]:
        return pending_launches(self.plan, self.folder)

    def stored_build(self, partition: Partition) -> Build | None:
        path = self.folder.build_file(partition.name)
        return Build.model_validate(read_versioned(path)["build"]) if path.exists() else None

    def current_build(self, partition: Partition) -> Build:
        return build_for(self.plan.site, partition, self.lease, self.folder.logs / f"build-{partition.name}.log")

    def build(self, partition: Partition) -> Build:
        if stored := self.stored_build(partition):
            return stored
        build = self.current_build(partition)
        path = self.folder.build_file(partition.name)
        if build.spack_lock:
            with replacing(path.parent / partition.name / "spack.lock") as temporary:
                shutil.copyfile(build.spack_lock, temporary)
        write_versioned(path, {"build": build.model_dump(mode="json")})
        return build

    def launch(self, launch: Launch) -> None:
        record = self.folder.record_file(launch.name)
        if record.exists():
            return
        build = self.build(launch.partition)
        work = self.folder.work / launch.name
        scratch = run_scratch(launch.scratch, self.folder.name)
        job = make_job(self.plan, launch, kernel=build.kernel, work=work, scratch=scratch, lease=self.lease)
        journal = read_journal(job.journal)
        while len(journal.ended) < len(job.trials):
            journal = self._measure(launch, job, journal)
        write_versioned(record, make_record(self.folder.name, self.plan, launch, job, build, journal))
        shutil.rmtree(work)

    def _measure(self, launch: Launch, job: Job, earlier: Journal) -> Journal:
        # If an earlier job ran out of time, the same request could do so again.
        time_limit = job.time_limit * min(4, 2**earlier.supervisors)
        job = job.model_copy(update={"time_limit": min(time_limit, launch.partition.max_time or time_limit)})
        job.write(job_file := job.work / "job.json")
        log = self.folder.logs / f"launch-{launch.name}.log"
        check = root() / "reframe_checks" / "checkpoint.py"
        queued = self.lease.scheduler != "local"
        complaint = run_reframe(check, job_file, self.plan.site, launch.partition, self.lease, log, queued=queued)
        journal = read_journal(job.journal)
        termination = pop_termination_cause(job.work)
        has_made_progress = len(journal.ended) > len(earlier.ended)
        if len(journal.ended) == len(job.trials) or (journal.needs_new_job and has_made_progress):
            return journal
        started = journal.supervisors > earlier.supervisors
        # First, because a job that is being terminated also makes its launcher fail.
        if termination:
            cause = f"{'was cut off' if started else 'did not start'}: {termination}."
        elif started and journal.gave_up:
            cause = f"failed: {journal.gave_up}"
        elif started:
            cause = f"was cut off: {complaint}"
        else:
            cause = f"did not start: {complaint}"
        raise UserError(
            f"Launch {launch.name} ({launch.point}, partition {launch.partition.name}) {cause}\nThe log is {log}"
        )
