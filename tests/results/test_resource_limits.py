"""Commands on a full disk and under an address-space limit."""

import resource
import shutil
import subprocess

import pytest

from ckptlab.cli.portal import example_results
from ckptlab.processes import python
from ckptlab.units import GIB


@pytest.fixture
def results(lab):
    (run,) = example_results().glob("*gysela-strong*")
    return shutil.copytree(run, lab.folder / "results" / run.name).parent


@pytest.mark.parametrize("limit", [4 * GIB, 64 * GIB])
def test_report_is_written_under_an_address_space_limit(lab, results, limit):
    process = lab.start(
        "report", "--figures", "figures", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    )
    _, stderr = process.communicate(timeout=300)
    assert process.returncode == 0, stderr
    assert "ulimit -v" in stderr
    assert "ckptlab run --from" in (lab.folder / "report.html").read_text()
    assert {path.suffix for path in (lab.folder / "figures").iterdir()} == {".csv", ".json"}


@pytest.mark.parametrize("name", ["table.csv", "table.parquet"])
def test_full_disk_error_names_the_output_file(lab, results, mount, name):
    output = mount("small", "-t", "tmpfs", "-o", "size=4k", "tmpfs") / name
    assert lab("export", "-o", output, code=2).stderr == f"{output}: No space left on device\n"
    assert list(output.parent.iterdir()) == []


@pytest.mark.parametrize("command", ["runs", "export"])
def test_full_disk_error_names_standard_output(lab, results, command):
    with open("/dev/full", "w") as stdout:  # noqa: PTH123
        process = subprocess.run(
            python("-m", "ckptlab", command), cwd=lab.folder, stdout=stdout, stderr=subprocess.PIPE, text=True
        )
    assert (process.returncode, process.stderr) == (2, "standard output (/dev/full): No space left on device\n")
