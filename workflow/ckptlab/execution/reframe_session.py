"""Runs one ReFrame test on one partition, with its chatter going to a log."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from ckptlab.execution.lease import MARKER, Lease
from ckptlab.processes import reframe
from ckptlab.site.default_toolchain import environment_for
from ckptlab.site.redaction import find_secrets, redact_text
from ckptlab.site.schedulers import get_scheduler
from ckptlab.site.site import Partition, Site
from ckptlab.storage import append_text

JOB_FILE_VARIABLE = "CKPTLAB_JOB_FILE"
_SYSTEM = "ckptlab"
_PARTITION = "chosen"
_ENVIRONMENT = "site"


def queue_options(site: Site, partition: Partition) -> list[str]:
    """How to ask this scheduler for the partition, unless the site's own ReFrame configuration says."""
    return [] if site.reframe else [get_scheduler(site.scheduler).partition_option.format(partition.name)]


def _configuration(site: Site, partition: Partition, *, queued: bool) -> dict[str, Any]:
    described = {
        # Not the partition's own name, in which ReFrame would refuse a colon or a dot.
        "name": _PARTITION,
        # ReFrame cannot even load its Flux backend without Flux's Python bindings.
        "scheduler": site.scheduler if queued else "local",
        "launcher": "local" if partition.launcher == "flux" else partition.launcher,
        "access": queue_options(site, partition) if queued else [],
        "environs": [_ENVIRONMENT],
        # Spares ReFrame's own detection, which writes to the home folder.
        "processor": {"num_cpus": partition.cores_per_node},
    }
    system = {
        "name": _SYSTEM,
        "hostnames": [".*"],
        "modules_system": site.modules_system,
        "partitions": [described],
    }
    return {"systems": [system], "environments": [{"name": _ENVIRONMENT}]}


def run_reframe(
    check: Path, job_file: Path, site: Site, partition: Partition, lease: Lease, log: Path, *, queued: bool
) -> str:
    """Returns what the job wrote to stderr, or ReFrame's own complaint if there was no job."""
    # ReFrame cannot start a local script whose path has a space, and a queued job needs a shared folder.
    folder = (job_file.parent if queued else lease.temporary_folder) / "reframe"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    environment = environment_for(partition.toolchain) | {
        JOB_FILE_VARIABLE: str(job_file),
        MARKER: lease.token,
    }
    if queued:
        environment = get_scheduler(site.scheduler).filter_submit_environment(environment)
    if site.reframe:
        configuration = site.reframe.config
        selection = [
            "--system",
            f"{site.reframe.system}:{partition.name}",
            "-p",
            f"^{site.reframe.environment}$",
        ]
    else:
        # Relative, like the folders below, because ReFrame expands $ in the paths that it is given.
        configuration = Path("ckptlab_site.py")
        (folder / configuration).write_text(
            f"site_configuration = {_configuration(site, partition, queued=queued)!r}\n"
        )
        selection = ["--system", _SYSTEM]
        environment = {name: value for name, value in environment.items() if not name.startswith("RFM_")}
    # Polls a second, of a local job. By default they slow to one in 10 s, which is most of a short launch.
    environment |= {"RFM_POLL_RATE_MAX": "20", "RFM_POLL_RATE_MIN": "10"}
    command = reframe()
    command += ["-C", str(configuration), *selection, "-c", str(check), "--run", "--nocolor"]
    command += [
        "--prefix=.",
        "--stage=stage",
        "--output=output",
        "--perflogdir=perflogs",
        "--report-file=report.json",
    ]
    command += ["--keep-stage-files"]
    session = subprocess.run(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
    secrets = find_secrets(site.model_dump(mode="json"))
    session.stdout = redact_text(session.stdout, secrets)
    job_files = {
        path.suffix: redact_text(path.read_text(errors="replace"), secrets)
        for path in folder.glob("stage/**/rfm_job.*")
    }
    log.parent.mkdir(exist_ok=True)
    sections = {"ReFrame": session.stdout, "stdout": job_files.get(".out", ""), "stderr": job_files.get(".err", "")}
    append_text(log, "".join(f"--- {title}\n{text}\n" for title, text in sections.items()))
    shutil.rmtree(folder, ignore_errors=True)
    return " ".join((job_files.get(".err") or _complaint(session.stdout)).split())[-500:]


def _complaint(output: str) -> str:
    for marker in ("--- stderr ---", "* Reason:", "ERROR:"):
        if marker in output:
            return output.partition(marker)[2].split("---")[0].split("Log file")[0]
    return "ReFrame selected no test; check the site's reframe.system and reframe.environment"
