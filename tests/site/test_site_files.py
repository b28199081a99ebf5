import pytest

from ckptlab.errors import UserError
from ckptlab.site.default_toolchain import default_toolchain, environment_for
from ckptlab.site.loading import load_site, narrow

SIZES = {"nodes": 4, "cores_per_node": 8, "memory_per_node": "16 GiB"}
SITE = {"scheduler": "slurm", "scratch": "s", "partitions": [{"name": "a", **SIZES}, {"name": "b", **SIZES}]}


@pytest.fixture
def load(lab):
    return lambda **changes: load_site(str(lab.folder / lab.write("x.yaml", SITE | changes)))


def test_a_partition_inherits_what_it_does_not_set(load):
    site = load(launcher="srun", account="abc", partitions=[{"name": "a", "account": "xyz", **SIZES}])
    assert (site.partitions[0].launcher, site.partitions[0].account) == ("srun", "xyz")


def test_a_run_takes_the_first_partition_unless_told(load):
    assert [each.name for each in narrow(load(), [], []).partitions] == ["a"]
    assert [each.name for each in narrow(load(), ["b", "a", "b"], []).partitions] == ["b", "a"]
    with pytest.raises(UserError, match="no partition 'c'"):
        narrow(load(), ["c"], [])


def test_scratch_may_use_variables_and_is_relative_to_the_site_file(load, lab, monkeypatch):
    monkeypatch.setenv("MY_SCRATCH", "/big")
    assert [str(each) for each in load(scratch=["$MY_SCRATCH/x", "y"]).scratch] == [
        "/big/x",
        str(lab.folder / "y"),
    ]
    with pytest.raises(UserError, match="NO_SUCH_THING, which is not set"):
        load(scratch="$NO_SUCH_THING/x")


@pytest.mark.parametrize(
    "changes",
    [
        {"account": "abc\n#SBATCH --nodes=999"},
        {"account": "a; touch x"},
        {"modules_system": "lmod", "modules": ["gcc; touch x"]},
        {"scheduler_options": ["--qos=a\ntouch x"]},
        {"scheduler_options": ["--comment=$(touch x)"]},
        {"environment": {"A; touch x": "1"}},
        {"partitions": [{"name": "a b", **SIZES}]},
    ],
    ids=str,
)
def test_text_that_would_become_script_syntax_is_refused(load, changes):
    with pytest.raises(UserError, match=r"x\.yaml: " + next(key for key in changes if key != "modules_system")):
        load(**changes)


def test_modules_need_a_modules_system(load):
    with pytest.raises(UserError, match="modules_system is not set"):
        load(modules=["gcc"])


def test_an_activated_default_toolchain_is_taken_out_of_other_sites_environment(monkeypatch):
    prefix = default_toolchain()
    monkeypatch.setenv("PATH", f"{prefix}/bin:/usr/bin")
    monkeypatch.setenv("CONDA_PREFIX", str(prefix))
    monkeypatch.setenv("CXX", "x86_64-conda-linux-gnu-c++")
    environment = environment_for("cmake")
    assert environment["PATH"] == "/usr/bin"
    assert not {"CONDA_PREFIX", "CXX"} & environment.keys()
