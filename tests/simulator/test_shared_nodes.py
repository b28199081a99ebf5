"""Jobs that share nodes, and sacct output that is incomplete."""

from dataclasses import asdict

import pandas as pd
import pytest

from ckptlab.errors import UserError
from ckptlab.simulator.assembly import assemble
from ckptlab.simulator.policies import POLICIES
from ckptlab.simulator.replay import replay
from ckptlab.simulator.settings import Settings
from ckptlab.simulator.traces.reading import read_trace
from ckptlab.simulator.traces.sacct import COMMAND
from support.scenarios import Scripted, small

START = 1772323200


@pytest.fixture
def write_trace(tmp_path):
    def write_rows(columns, rows):
        """Each row has the values of `columns`, and may end with a start offset and a duration in seconds."""
        lines = [f"JobID|{columns}|Start|ElapsedRaw"]
        for job_id, row in enumerate(rows):
            values, offset, seconds = (row, 0, 36000) if isinstance(row, str) else row
            lines.append(f"{job_id}|{values}|{START + offset}|{seconds}")
        (tmp_path / "jobs.txt").write_text("\n".join(lines))
        return tmp_path / "jobs.txt"

    return write_rows


def get_shares(path, cores_per_node=None):
    return [job.node_share for job in read_trace(path, cores_per_node).jobs]


@pytest.mark.parametrize(
    ("columns", "row", "cores_per_node"),
    [("NNodes|NCPUS|NodeList", "1|1|n1", None), ("NNodes|NodeList", "1|n1", None), ("NNodes|AllocCPUS", "1|1", 128)],
)
def test_128_one_core_jobs_on_a_node_cost_what_one_whole_node_job_does(write_trace, columns, row, cores_per_node):
    def replay_trace(path, cores_per_node=None):
        scenario = assemble(Settings(trace=path, cores_per_node=cores_per_node, size=100), pd.DataFrame()).scenario
        assert scenario.machine_nodes == 1
        scenario = small(scenario.jobs, failures=Scripted([5000], 1e5))
        return asdict(replay(scenario, POLICIES["young_daly"], seed=1))

    shared = replay_trace(write_trace(columns, [row] * 128), cores_per_node)
    whole = replay_trace(write_trace("NNodes", ["1"]))
    assert (shared.pop("checkpoints"), whole["failures"]) == (128 * whole.pop("checkpoints"), 1)
    assert shared == pytest.approx(whole)


def test_swf_jobs_hold_their_share_of_a_node(tmp_path):
    rows = [f"1 0 0 60 {cores} -1 -1 {cores} 90 -1 1 1 1 -1 -1 -1 -1 -1" for cores in [1] * 128 + [192]]
    (tmp_path / "jobs.swf").write_text("\n".join(["; MaxNodes: 4", "; MaxProcs: 512", *rows]))
    scenario = assemble(Settings(trace=tmp_path / "jobs.swf"), pd.DataFrame()).scenario
    assert (sum(job.node_equivalents for job in scenario.jobs), scenario.machine_nodes) == (2.5, 3)


def test_each_host_has_its_own_core_count(write_trace):
    rows = ["2|128|a[08-09]", "1|256|b1", "2|64|c[1-2]-x", "1|32|c2-x", "1|32|c1-x", ("1|16|a09", 40000, 60)]
    assert get_shares(write_trace("NNodes|NCPUS|NodeList", rows)) == [1, 1, 0.5, 0.5, 0.5, 0.25]


def test_a_host_that_ran_only_one_small_job_has_the_typical_core_count(write_trace):
    assert get_shares(write_trace("NNodes|NCPUS|NodeList", ["2|128|n[1-2]", "1|1|n3"])) == [1, 1 / 64]


def test_an_hour_of_overlap_at_a_clock_change_does_not_halve_the_shares(write_trace):
    rows = [("1|64|n1", 0, 86400), ("1|64|n1", 82800, 86400)]
    assert get_shares(write_trace("NNodes|NCPUS|NodeList", rows)) == [1, 1]


def test_a_huge_host_range_is_not_expanded(write_trace):
    assert get_shares(write_trace("NNodes|NCPUS|NodeList", ["4|256|n[1-999999999999]"])) == [1]


def test_one_core_jobs_on_unknown_hosts_need_cores_per_node(write_trace):
    with pytest.raises(UserError, match="Give --cores-per-node"):
        read_trace(write_trace("NNodes|NCPUS", ["1|1"] * 3))


def test_every_run_of_a_requeued_job_is_requested_and_replayed(tmp_path):
    (tmp_path / "jobs.txt").write_text(f"JobID|Start|Elapsed|NNodes\n7|{START}|10:00|2\n7|{START + 900}|20:00|2\n")
    assert [job.seconds for job in read_trace(tmp_path / "jobs.txt").jobs] == [600, 1200]
    assert "--duplicates" in COMMAND


@pytest.mark.parametrize(("users", "is_single_user"), [("aa", True), ("ab", False)])
def test_one_users_jobs_are_not_presented_as_the_clusters(lab, write_trace, users, is_single_user):
    path = write_trace("User|NNodes", [f"{user}|4" for user in users])
    process = lab("simulate", path, "--policy", "young_daly")
    assert ("one user's jobs, not the cluster's" in process.stdout) == is_single_user
    assert ("PrivateData=jobs" in process.stderr) == is_single_user
