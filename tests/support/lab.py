"""Ways for tests to drive ckptlab: as a user does, or one launch at a time for speed."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import yaml

from ckptlab.execution.job import make_job
from ckptlab.execution.journal import read_journal
from ckptlab.execution.records import make_record
from ckptlab.processes import python
from ckptlab.site.default_toolchain import environment_for
from ckptlab.site.loading import narrow
from ckptlab.site.local import local_site
from ckptlab.study.loading import parse_study
from ckptlab.study.planning import Request, full_scale_plan
from support.cluster.hosts import Host

METHODS = ["sync", "para", "pacnt", "par_r", "direct"]
TINY = {
    "name": "tiny",
    "mesh": {"r": 32, "theta": 16, "phi": 8, "vpar": 4},
    "points": [{"mu": 1, "ranks_r": 2, "ranks_theta": 1}],
    "methods": ["sync", "direct"],
    "rounds": 1,
}


GTC = {
    "name": "gtc",
    "workload": "gtc",
    "outputs": {
        "equilibrium": {"variables": 5, "bytes": "4KiB"},
        "history": {"variables": 5, "bytes": "4KiB", "every": 2},
        "snapshot": {"variables": 3, "bytes": "3KiB"},
        "field": {"variables": 2, "bytes": "8KiB", "planes": 2, "every": 2},
        "particles": {"variables": 4, "bytes": "16KiB"},
        "restart": {"variables": 7, "bytes": "100kB", "every": 3},
    },
    "points": [{"ranks": 5, "steps": 6}],
    "methods": ["posix", "adios2"],
    "rounds": 1,
}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


@dataclass
class Lab:
    """A user's working folder."""

    folder: Path
    # A host of the test cluster; by default commands run on this machine.
    host: Host | None = None

    def write(self, name, document):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yaml.safe_dump(document, allow_unicode=True))
        return name

    def study(self, **changes):
        return self.write("study.yaml", TINY | changes)

    def site(self, name="here", **changes):
        """This machine, as a site file."""
        local = local_site()
        document = {
            "scheduler": "local",
            "toolchain": "default",
            "environment": local.environment | changes.pop("environment", {}),
            "scratch": "../scratch",
            "partitions": [{"name": "main", "nodes": 1, "cores_per_node": 8, "memory_per_node": "8GiB"}],
        }
        self.write(f"sites/{name}.yaml", document | changes)
        return name

    def start(self, *arguments, env=None, **options):
        command = python("-m", "ckptlab", *map(str, arguments))
        options |= {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        if self.host:
            return self.host.start(command, self.folder, env=env, **options)
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | (env or {}), text=True, **options)

    def __call__(self, *arguments, code=0, env=None):
        process = self.start(*arguments, env=env)
        stdout, stderr = process.communicate(timeout=600)
        assert process.returncode == code, stdout + stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(arguments, code, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--format", "json", **options).stdout)

    def journals(self):
        return [read_journal(path) for path in sorted(self.folder.glob("results/*/work/*/journal.jsonl"))]


def launch(build, folder, study, *, scratch=None, env=None, launcher=None, change_job=None):
    """Runs a study's first launch through the supervisor and real MPI. Returns its record."""
    site = narrow(local_site(), [], [scratch or folder / "scratch"]).model_copy(update={"node_local": folder})
    plan = full_scale_plan(Request(parse_study(study if "workload" in study else TINY | study, "test"), site))
    first = plan.launches[0]
    first.scratch.mkdir(parents=True, exist_ok=True)
    job = make_job(plan, first, kernel=build.kernel, work=folder / "work", scratch=first.scratch, lease=None)
    job = change_job(job) if change_job else job
    job.write(job.work / "job.json")
    command = python("-m", "ckptlab.execution.supervisor", str(job.work / "job.json"))
    command += [launcher or f"mpirun -np {shape.ranks}" for shape in (job.first, job.restart)]
    environment = environment_for("default") | first.partition.environment | (env or {})
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    journal = read_journal(job.journal)
    assert done.returncode == 0, journal.gave_up or done.stderr
    return make_record("test", plan, first, job, build, journal)


def by_method(record, operation="write"):
    return {row["method"]: row for row in record["rows"] if row["operation"] == operation and not row["metric"]}


def effective(row):
    return json.loads(row["effective_settings"])
