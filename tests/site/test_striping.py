import json
import os

import pytest

from ckptlab.site import striping
from ckptlab.site.default_toolchain import environment_for
from ckptlab.site.striping import StripingRefusedError, apply_striping
from ckptlab.units import MIB
from support.lab import by_method, effective, launch
from support.striping_stand_in import put_on_path


@pytest.mark.parametrize(("tool", "kind"), [("lfs", "lustre"), ("beegfs-ctl", "beegfs"), ("beegfs", "beegfs")])
def test_what_a_new_file_gets_is_reported_and_not_what_was_asked(tmp_path, monkeypatch, tool, kind):
    monkeypatch.setenv("PATH", f"{put_on_path(tmp_path / 'bin', tool)}:{os.environ['PATH']}")
    assert apply_striping(tmp_path, 0, 0) == {"striping": kind, "stripe_count": 1, "stripe_size": MIB}
    assert apply_striping(tmp_path, 64, 4 * MIB) == {
        "striping": kind,
        "stripe_count": 4,
        "stripe_size": 4 * MIB,
    }


def test_a_file_system_without_striping_says_so(tmp_path):
    assert apply_striping(tmp_path, 8, MIB) == {"striping": "none"}


def test_a_value_that_is_not_given_keeps_the_inherited_one(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{put_on_path(tmp_path / 'bin', 'lfs')}:{os.environ['PATH']}")
    apply_striping(tmp_path, 3, 0)
    assert apply_striping(tmp_path, 0, 4 * MIB)["stripe_count"] == 3
    assert apply_striping(tmp_path, 2, 0)["stripe_size"] == 4 * MIB


def install_progressive_lfs(install_programs, *components):
    """Each component is (end, count, pattern, pool). Returns the file that records setstripe's arguments."""
    layout = "".join(
        f"lcme_id: {index}\nlcme_mirror_id: 0\nlcme_flags: 0\nlcme_extent.e_end:   {end}\nlmm_stripe_count:  {count}\n"
        f"lmm_stripe_size:   {MIB}\nlmm_pattern:   {pattern}\n" + (f"lmm_pool:   {pool}\n" if pool else "")
        for index, (end, count, pattern, pool) in enumerate(components)
    )
    return install_programs(lfs=f"""[ $1 = getstripe ] && echo '{layout}' || echo "$@" > "$0.set\"""") / "lfs.set"


def test_stripe_size_alone_keeps_the_counts_and_pools_of_a_progressive_layout(tmp_path, install_programs):
    components = [
        (MIB, 0, "mdt", ""),
        (2 * MIB, 1, "raid0", "flash"),
        (3 * MIB, 2, "raid0", ""),
        ("EOF", -1, "raid0", ""),
    ]
    arguments = install_progressive_lfs(install_programs, *components)
    apply_striping(tmp_path, 0, 4 * MIB)
    assert arguments.read_text() == (
        f"setstripe --component-end={MIB} --layout=mdt "
        f"--component-end={4 * MIB} --stripe-count=1 --stripe-size=4096K --pool=flash "
        f"--component-end=-1 --stripe-count=-1 --stripe-size=4096K --pool=none {tmp_path}\n"
    )


def test_stripe_size_alone_is_refused_for_a_layout_that_cannot_be_rebuilt(tmp_path, install_programs):
    install_progressive_lfs(install_programs, (MIB, 1, "raid0", ""), ("EOF", 64, "raid0,overstriped", ""))
    with pytest.raises(StripingRefusedError, match="Set stripe_count too"):
        apply_striping(tmp_path, 0, 4 * MIB)


def test_a_slow_lfs_raises_an_os_error_which_fails_only_the_trial(tmp_path, install_programs, monkeypatch):
    install_programs(lfs="exec sleep 60")
    monkeypatch.setattr(striping, "TOOL_TIMEOUT_S", 0.1)
    with pytest.raises(TimeoutError) as error:
        apply_striping(tmp_path, 0, 0)
    assert error.value.strerror == "`lfs getstripe` did not finish within 0.1 s"


@pytest.fixture
def lustre(tmp_path):
    return {"PATH": f"{put_on_path(tmp_path / 'bin', 'lfs')}:{environment_for('default')['PATH']}"}


def test_a_sweep_records_both_the_request_and_the_effect_and_direct_aligns_to_it(build, tmp_path, lustre):
    study = {"methods": ["direct"], "settings": {"stripe_count": [2, 64], "stripe_size": "2MiB"}}
    row = by_method(launch(build, tmp_path, study, env=lustre))["direct[stripe_count=64]"]
    assert json.loads(row["settings"]) == {"stripe_count": 64, "stripe_size": 2 * MIB}
    assert (effective(row)["stripe_count"], effective(row)["alignment"]) == (4, 2 * MIB)


def test_striping_that_is_refused_makes_the_variant_unavailable(build, tmp_path, lustre):
    study = {"methods": ["sync"], "settings": {"stripe_count": [1, 2]}}
    rows = by_method(launch(build, tmp_path, study, env=lustre | {"STAND_IN_REFUSES": "1"}))
    assert rows["sync[stripe_count=1]"]["status"] == "ok"
    assert rows["sync[stripe_count=2]"]["status"] == "unavailable"
    assert "Operation not permitted" in rows["sync[stripe_count=2]"]["reason"]
