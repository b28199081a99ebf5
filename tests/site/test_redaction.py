import base64
import json
import re
import shutil
from pathlib import Path

import pytest

from ckptlab.results.provenance import log_end
from ckptlab.results.run_folder import RunFolder
from ckptlab.results.table import load_runs, write_table
from ckptlab.site.local import local_site
from ckptlab.site.redaction import MASK, find_secrets, redact_site, redact_text

SECRET = "s3cr3t-Value"


@pytest.mark.parametrize(
    "settings",
    [
        {"launcher_options": ["-x", f"API_KEY={SECRET}"]},
        {"launcher_options": [f"-x API_KEY={SECRET}"]},
        {"launcher_options": ["-x", f"ANYTHING=a {SECRET}"]},
        {"launcher_options": ["-genv", "ANYTHING", SECRET]},
        {"launcher_options": ["--token", SECRET]},
        {"launcher_options": [f"--export=ALL,ANYTHING={SECRET}"]},
        {"launcher_options": ["--mca", "mca_base_env_list", f"ANYTHING={SECRET}"]},
        {"launcher_options": ["--mca", "plm_auth_key", SECRET]},
        {"scheduler_options": [f"-v ANYTHING={SECRET}"]},
        {"cmake_options": [f"-DVENDOR_ID={SECRET}"]},
        {"cmake_options": [f"-DCMAKE_CXX_FLAGS=-O2 -DID={SECRET}"]},
        {"spack_specs": [f"hdf5 git=https://{SECRET}@example.invalid/hdf5.git"]},
        {"environment": {"ANYTHING": SECRET}},
        {"environment": {"FI_CXI_AUTH_KEY": SECRET}},
        {"environment": {"OMPI_MCA_mca_base_env_list": f"A=1;ANYTHING={SECRET}"}},
        {"prepare": [f"export ANYTHING='{SECRET}'"]},
        {"busy_command": f"check-load --token {SECRET}"},
        {"future_key": SECRET},
    ],
    ids=str,
)
def test_secret_is_masked_in_the_site_and_in_output(settings):
    site = settings | {"partitions": [settings]}
    redacted = redact_site(site)
    assert SECRET not in json.dumps(redacted)
    assert redact_site(redacted) == redacted
    echoed = str(settings)
    assert SECRET not in redact_text(echoed, find_secrets(site))


def test_tuning_and_placement_settings_are_recorded():
    site = local_site().model_dump(mode="json") | {
        "launcher_options": ["--bind-to", "core", "--map-by ppr:4:node:PE=2", "--mca", "io", "romio341"],
        "scheduler_options": ["--qos=short", "--exclusive"],
        "cmake_options": ["-DHDF5_ROOT=/opt/hdf5"],
        "environment": {"MPICH_MPIIO_HINTS": "*:cb_nodes=4:romio_cb_write=enable"},
    }
    assert redact_site(site) == site
    assert redact_site({"launcher_options": ["-x", "OMP_NUM_THREADS=2", "-x", f"A={SECRET}"]}) == {
        "launcher_options": ["-x", "OMP_NUM_THREADS=2", "-x", f"A={MASK}"]
    }


def test_secret_stored_by_an_earlier_release_reaches_neither_report_nor_portal(lab):
    (original,) = (Path(__file__).parents[1] / "stored" / "results-1").glob("*layouts*")
    run = RunFolder(shutil.copytree(original, lab.folder / "results" / original.name))
    options = f'"launcher_options": ["-x", "API_KEY={SECRET}"]'
    run.description_file.write_text(run.description_file.read_text().replace('"launcher_options": []', options))
    write_table(load_runs([run]).table.assign(status="failed", reason=f"bad option {SECRET}"), run.table_file)
    run.logs.mkdir()
    (run.logs / "launch-0001.log").write_text(f"bad option {SECRET}")
    lab("report")
    page = (lab.folder / "report.html").read_text()
    content = page + "".join(base64.b64decode(data).decode() for data in re.findall(r';base64,([^"]*)', page))
    assert f"API_KEY={MASK}" in content
    assert SECRET not in content
    assert log_end(run, "launch-0001.log") == f"bad option {MASK}"


def test_secret_repeated_by_a_failing_launcher_reaches_no_shared_file(lab, build):
    site = lab.site(launcher_options=[f"--no-such-option={SECRET}"], prepare=[f"echo TOKEN={SECRET}"])
    result = lab("run", lab.study(), "--site", site, code=2)
    paths = [path for path in (lab.folder / "results").rglob("*") if path.is_file() and "work" not in path.parts[-4:]]
    assert any(f"TOKEN={MASK}" in path.read_text() for path in paths)
    assert [path for path in paths if SECRET in path.read_text()] == []
    assert SECRET not in result.stdout + result.stderr
