"""The ReFrame check takes its references from a results folder."""

import json
import subprocess

import pandas as pd
import pytest

from ckptlab.analysis.references import references
from ckptlab.paths import root
from ckptlab.results.acceptances import acceptance_of
from ckptlab.site.default_toolchain import environment_for
from histories import changes_in, levels, nights, store


def test_the_reference_is_the_level_before_a_regression_until_that_is_accepted():
    table = nights(levels((20, 50), (30, 100), (40, 70)))
    acceptance = acceptance_of(changes_in(table).iloc[0], "new disks")
    assert references(table).loc[0, "reference"] == pytest.approx(100, rel=0.02)
    assert references(table, [acceptance]).loc[0, "reference"] == pytest.approx(70, rel=0.02)


def test_the_tolerance_follows_the_noise_and_a_young_series_has_no_reference():
    tables = [nights(levels((200, 100), noise=noise), series=str(noise)) for noise in (0.01, 0.1)]
    found = references(pd.concat([*tables, nights(levels((2, 100)), series="young")]))
    assert list(found["lower"]) == pytest.approx([-0.1, -0.33], abs=0.04)


@pytest.mark.usefixtures("build")
def test_the_check_fails_below_the_history_of_its_own_case(lab):
    scratch = lab.folder.resolve() / "scratch"
    case = {"scratch": str(scratch), "point": "mu 1, 2x1, 32x16x8x4", "stream": "restart", "mode": "blocking"}
    case |= {"options": "{}", "settings": "{}"}
    store(
        lab.folder / "results",
        nights(levels((5, 2.0**50), noise=0), **case),
        nights(levels((5, 1), noise=0), **case, series="direct", method="direct"),
        nights(levels((5, 2.0**50)), **case | {"scratch": "/elsewhere"}, series="other", operation="read"),
    )
    settings = [f"study={lab.folder / lab.study()}", f"scratch={scratch}", "history=results"]
    command = ["reframe", "-c", root() / "reframe_checks", "-r", "--report-file=report.json"]
    environment = environment_for("default") | {"HOME": str(lab.folder)}
    done = subprocess.run([*command, *(f"-S{each}" for each in settings)], cwd=lab.folder, env=environment)
    outcome = json.loads((lab.folder / "report.json").read_text())["runs"][0]["testcases"][0]
    assert (done.returncode, outcome["fail_phase"]) == (1, "performance"), outcome["fail_reason"]
    judged = {name.split(":")[-1]: (value[1], value[-1]) for name, value in outcome["perfvalues"].items() if value[1]}
    assert judged == {"sync_write": (2**20, "fail"), "direct_write": (2**-30, "pass")}
