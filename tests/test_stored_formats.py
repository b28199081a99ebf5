"""What each format version stored must open whole, now and in every later version. The import's rows are made up."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ckptlab.checkpoints import MANIFEST_FORMAT, verify
from ckptlab.cli.portal import example_results
from ckptlab.execution.repeating import find_run, stored_study
from ckptlab.results.run_folder import FORMAT
from ckptlab.results.simulations import load_simulations
from ckptlab.results.table import load_table
from support import reference

STORED = Path(__file__).parent / "stored"
MESH = {"r": 7, "theta": 5, "phi": 2, "vpar": 2}
RESULT_FORMATS = range(1, FORMAT + 1)


@pytest.fixture(params=RESULT_FORMATS)
def exported_then(request, lab):
    shutil.copytree(STORED / f"results-{request.param}", lab.folder / "results")
    return json.loads((STORED / f"results-{request.param}.json").read_text())


@pytest.mark.parametrize("derived_files", ["kept", "lost"])
def test_stored_results_give_the_rows_that_they_gave_then(lab, exported_then, derived_files):
    for records in lab.folder.glob("results/*/records") if derived_files == "lost" else ():
        for path in records.parent.glob("*.parquet"):
            path.unlink()
    rows = lab.json("export")
    assert len(exported_then) > 30
    assert [{key: row[key] for key in old} for row, old in zip(rows, exported_then, strict=True)] == exported_then
    assert {row["rank"] for row in lab.json("export", "--rank-times")} == {0, 1}


def test_stored_studies_acceptances_and_simulations_still_open(lab, exported_then):
    results = lab.folder / "results"
    assert len(stored_study(find_run(results, "layouts")).methods) == 5
    assert [(row["status"], row["note"]) for row in lab.json("regress")] == [("accepted", "made up")]
    simulations, problems = load_simulations(results)
    assert (len(simulations), problems) == (1, [])


@pytest.mark.parametrize("version", range(1, MANIFEST_FORMAT + 1))
@pytest.mark.parametrize("name", ["sync", "para", "pacnt", "par_r", "direct", "time-loop"])
def test_a_stored_checkpoint_passes_its_checksums_and_holds_the_field(version, name):
    folder = STORED / f"checkpoints-{version}" / name
    assert [finding.status for finding in verify(folder)] == ["ok"]
    field = reference.advance(reference.field(MESH, 0, 0), 1) if name == "time-loop" else reference.field(MESH, 0, 1)
    assert np.array_equal(reference.assemble(folder.glob("*.h5"), field.shape), field)


def test_the_example_is_measured_and_opens_whole():
    table, problems = load_table(example_results())
    assert (problems, set(table["origin"]), set(table["site"])) == ([], {"measured"}, {"local"})
    assert {"gysela-weak-4", "interference", "async-restart", "gtc-metadata", "regression"} <= set(table["study"])
    assert len(load_simulations(example_results()).simulations) == 1
