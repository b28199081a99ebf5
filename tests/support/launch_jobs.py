"""A launch's job on a made-up cluster, for tests that start no kernel."""

from pathlib import Path

from ckptlab.execution.job import make_job
from ckptlab.execution.lease import Lease
from ckptlab.site.site import Site
from ckptlab.study.loading import parse_study
from ckptlab.study.planning import Request, full_scale_plan
from support.lab import TINY


def create_site(directory, **settings):
    partition = {"name": "batch", "nodes": 4, "cores_per_node": 8, "memory_per_node": "8GiB"}
    document = {"name": "test", "scheduler": "slurm", "scratch": directory, "partitions": [partition]}
    return Site.model_validate(document | settings).with_inheritance()


def create_job(site, directory, ranks, ranks_per_node):
    """Writes it to `directory`/job.json too."""
    points = [{"mu": 1, "ranks_r": ranks, "ranks_theta": 1}]
    plan = full_scale_plan(
        Request(parse_study(TINY | {"points": points, "ranks_per_node": ranks_per_node}, "test"), site)
    )
    lease = Lease.for_this_process(site.scheduler)
    job = make_job(plan, plan.launches[0], kernel=Path("kernel"), work=directory, scratch=directory, lease=lease)
    job.write(directory / "job.json")
    return job
