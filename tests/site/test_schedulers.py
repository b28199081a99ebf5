"""Job states, cancellation and allocations, against stand-ins for the schedulers' commands."""

import os
from types import SimpleNamespace

import pytest
from reframe.core.exceptions import JobSchedulerError

from ckptlab.errors import UserError
from ckptlab.execution import job_tracking
from ckptlab.site.allocation import Allocation, current_allocation
from ckptlab.site.schedulers import get_scheduler, slurm
from ckptlab.site.schedulers.base import JobEnd

SLURM = get_scheduler("slurm")
JOB = SimpleNamespace(jobid="7", sched_access=[], options=[])
CONTROLLER_DOWN = "echo 'slurm_load_jobs error: Unable to contact slurm controller' >&2; exit 1"
JOB_PURGED = "echo 'slurm_load_jobs error: Invalid job id specified' >&2; exit 1"


@pytest.mark.parametrize(
    ("squeue", "expected"),
    [
        (CONTROLLER_DOWN, None),
        ("echo state=COMPLETING", None),
        ("echo state=COMPLETED", JobEnd()),
        ("echo state=PREEMPTED", JobEnd("was preempted (Slurm state PREEMPTED)")),
        ("echo state=TIMEOUT", JobEnd("reached its time limit (Slurm state TIMEOUT)")),
        (JOB_PURGED, JobEnd("was cancelled (Slurm state CANCELLED)")),
    ],
)
def test_a_slurm_job_has_ended_only_if_slurm_says_so(install_programs, squeue, expected):
    install_programs(squeue=squeue, sacct="echo CANCELLED by 0")
    assert SLURM.poll_job(JOB) == expected


def test_a_job_on_another_slurm_cluster_is_polled_there(install_programs):
    install_programs(squeue=f'case "$*" in *--clusters=other*) echo state=RUNNING ;; *) {JOB_PURGED} ;; esac')
    assert SLURM.poll_job(SimpleNamespace(jobid="7", sched_access=["-M other"], options=[])) is None


def test_cleanup_cancels_a_job_once_squeue_answers_again(install_programs):
    directory = install_programs(
        squeue=f'[ -e "$0.failed" ] || {{ touch "$0.failed"; {CONTROLLER_DOWN}; }}; [ -e "${{0%/*}}/gone" ] || echo 7',
        scancel='[ -e "$0.failed" ] && touch "${0%/*}/gone"; touch "$0.failed"',
    )
    SLURM.cancel_jobs("name", ["7"])
    assert (directory / "gone").exists()


def test_cleanup_fails_if_squeue_never_answers_unless_no_job_is_outstanding(install_programs, monkeypatch):
    install_programs(squeue=CONTROLLER_DOWN, scancel="exit 1")
    monkeypatch.setattr(slurm, "CANCEL_TIMEOUT_SECONDS", 0)
    SLURM.cancel_jobs("name", [])
    with pytest.raises(UserError, match=r"job 7 could not be cancelled .*Unable to contact"):
        SLURM.cancel_jobs("name", ["7"])


def test_a_failed_query_does_not_end_the_wait_for_a_pbs_job(tmp_path, monkeypatch):
    monkeypatch.setattr(job_tracking, "MIN_POLL_SECONDS", 0)
    states = [None, "RUNNING", None, "COMPLETED"]

    def poll(job):
        assert (tmp_path / job_tracking.JOB_ID_FILE).read_text() == "7"
        job.state = states.pop(0)
        if job.state is None:
            raise JobSchedulerError("qstat failed")

    job = SimpleNamespace(jobid="7", scheduler=SimpleNamespace(poll=poll), finished=lambda: False)
    job_tracking.wait_for_job(get_scheduler("pbs"), job, tmp_path)
    assert (states, list(tmp_path.iterdir())) == ([], [])


def test_doctor_names_a_missing_sacct(lab, install_programs):
    install_programs(sbatch="exit 1", sacct="exit 1")
    site = lab.site(scheduler="slurm", prepare="false")
    assert "sacct does not work here" in lab("doctor", "--site", site, code=2).stdout


def test_the_launch_node_of_lsf_with_csm_is_not_counted(tmp_path, monkeypatch):
    (tmp_path / "hosts").write_text("launch\na\na\nb\nb\n")
    for name, value in {"LSB_JOBID": "7", "LSB_DJOB_HOSTFILE": tmp_path / "hosts", "CSM_ALLOCATION_ID": "1"}.items():
        monkeypatch.setenv(name, str(value))
    assert current_allocation("lsf") == Allocation(2, None)


def describe_flux(owner_uid):
    return f"""case "$*" in
      "getattr security.owner") echo {owner_uid} ;;
      "getattr jobid") echo f2Job ;;
      "hostlist --expand instance") echo n1 ;;
      "run --nodes=1 --ntasks=2 "*) shift 3; exec mpirun -np 2 "$@" ;;
      *) exit 1 ;;
    esac"""


def test_flux_outside_an_allocation_is_refused_before_anything_is_created(lab, install_programs):
    install_programs(flux=describe_flux(os.getuid() + 1))
    assert "flux alloc" in lab("run", lab.study(), "--site", lab.site(scheduler="flux"), code=2).stderr
    assert not (lab.folder / "results").exists()


@pytest.mark.usefixtures("build")
def test_inside_a_flux_allocation_the_kernel_starts_through_flux_run(lab, install_programs):
    install_programs(flux=describe_flux(os.getuid()))
    lab("run", lab.study(methods=["sync"]), "--site", lab.site(scheduler="flux", launcher="flux"))
    assert [(row["status"], row["allocation"]) for row in lab.json("export")] == [("ok", "f2Job")] * 2


def test_grid_engine_is_refused_where_qconf_is_denied(lab, install_programs):
    install_programs(qconf="echo 'denied: not an admin host' >&2; exit 1")
    message = lab("run", lab.study(), "--site", lab.site(scheduler="sge"), code=2).stderr
    assert ("not an admin host" in message, "your own `qsub -pe` job" in message) == (True, True)


@pytest.mark.parametrize("scheduler", ["sge", "oar"])
def test_a_results_path_that_reframe_would_split_is_refused(lab, scheduler):
    result = lab("run", lab.study(), "--site", lab.site(scheduler=scheduler), "--results", "a b", code=2)
    assert "has a space" in result.stderr
