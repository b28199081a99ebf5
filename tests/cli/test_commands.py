"""One real run, in a folder with an awkward name, and every command on its results."""

import csv
import io
import json
import shutil
from pathlib import Path

import h5py
import pandas as pd
import pytest

from support.lab import Lab

AWKWARD = "é $(touch pwned) {x} 'q\" `touch pwned`; #"
LABEL = "=1+$(touch pwned) [bold]"
PUBLIC_COLUMNS = """run time site partition study workload method mode operation round ranks nodes bytes files seconds
close_seconds stall_seconds bandwidth_bytes_per_s status reason source path id launch position series origin
filesystem stream role condition settings effective_settings metric value unit better""".split()  # noqa: SIM905


@pytest.fixture(scope="module")
def done(tmp_path_factory, build):
    lab = Lab(tmp_path_factory.mktemp("cli") / AWKWARD)
    methods = ["sync", "para", "pacnt", {"method": "direct", "files_per_mu": 2, "label": LABEL}]
    study = lab.study(name=AWKWARD, methods=methods, rounds=3, rounds_per_launch=3, keep_checkpoints=True)
    site = lab.site(environment={"LICENCE_KEY": f"secret {AWKWARD}"}, prepare="true secret")
    lab.output = lab("run", study, "--site", site, "--scratch", "one", "--scratch", f"two {AWKWARD}")
    lab.rows = lab.json("export")
    return lab


@pytest.fixture
def copy(done, lab):
    shutil.copytree(done.folder / "results", lab.folder / "results")
    return lab


def test_a_run_prints_progress_the_comparison_and_the_way_to_the_portal(done):
    assert "writes, until durable" in done.output.stdout
    assert LABEL in done.output.stdout
    assert " left" in done.output.stderr
    assert "ckptlab portal" in done.output.stderr
    assert not {"localrule", "[ReFrame"} & set((done.output.stdout + done.output.stderr).split())
    assert "[  PASSED  ]" in next(done.folder.glob("results/*/logs/launch-0001.log")).read_text()


def test_users_text_never_becomes_a_command(done):
    assert not list(done.folder.parent.rglob("pwned"))
    assert {(row["study"], row["status"]) for row in done.rows} == {(AWKWARD, "ok")}


def test_results_hold_no_secret_from_the_site_file(done):
    files = [path for path in (done.folder / "results").rglob("*") if path.is_file()]
    assert not [path for path in files if b"secret" in path.read_bytes()]


def test_export_has_the_public_columns_and_unique_ids(done):
    assert len(done.rows) == len({row["id"] for row in done.rows}) == 2 * 3 * 4 * 2
    assert set(PUBLIC_COLUMNS) <= done.rows[0].keys()
    assert len({row["series"] for row in done.rows}) == 2 * 4 * 2
    assert done.rows[0]["time"].endswith("Z")


def test_csv_and_parquet_carry_the_same_numbers_and_csv_no_formula(done, tmp_path):
    from_csv = list(csv.DictReader(io.StringIO(done("export").stdout)))
    done("export", "--output", tmp_path / "all.parquet")
    seconds = [row["seconds"] for row in done.rows]
    assert [float(row["seconds"]) for row in from_csv] == seconds
    assert pd.read_parquet(tmp_path / "all.parquet")["seconds"].tolist() == seconds
    assert f"'{LABEL}" in {row["method"] for row in from_csv}


def test_each_ranks_times_are_a_table_of_their_own(done):
    slowest = pd.DataFrame(done.json("export", "--rank-times")).groupby("id")["seconds"].agg(["max", "size"])
    assert {(row["id"], row["seconds"], 2) for row in done.rows} == set(slowest.itertuples())


def test_compare_sets_methods_and_scratch_folders_side_by_side(done):
    methods = done.json("compare", "--baseline", "para")
    assert {(row["baseline"], row["pairs"]) for row in methods} == {("para", 3)}
    places = done.json("compare", "--by", "scratch")
    assert len(places) == 16
    assert all(row["speedup_low"] <= row["speedup"] <= row["speedup_high"] for row in places)
    assert "Did you mean 'pacnt'?" in done("compare", "--baseline", "pacn", code=2).stderr


def test_runs_and_studies_are_listed(done):
    (run,) = done.json("runs")
    assert (run["state"], run["ok"], run["failed"], run["site"]) == ("finished", 48, 0, "here")
    assert "quickstart" in [row["name"] for row in done.json("studies")]


def test_advice_is_confirmed_on_fresh_rounds_only(lab, fault, build):
    site = lab.site(environment=fault("slow_flush", "-sync/"))
    lab("run", lab.study(rounds=2, rounds_per_launch=2, warm_up="small"), "--site", site)
    (advice,) = lab.json("advise", "--ranks", "3", "--confirm", "--rounds", "4")
    assert (advice["method"], advice["rounds"], advice["confirmed"]) == ("direct", 2, True)
    fresh = lab.json("compare", "--study", "tiny-confirmation")
    writes = {row["method"]: row for row in fresh if row["operation"] == "write"}
    mean_ratio = writes["sync"]["mean_seconds"] / writes["direct"]["mean_seconds"]
    assert (writes["direct"]["rounds"], mean_ratio) == (4, pytest.approx(advice["fresh_speedup"]))


def test_a_damaged_table_is_named_and_rebuilt_from_the_records(done, copy):
    table = next(copy.folder.glob("results/*/measurements.parquet"))
    table.write_bytes(table.read_bytes()[:500])
    exported = copy("export", "--format", "json", code=1)
    assert "measurements.parquet is damaged" in exported.stderr
    assert json.loads(exported.stdout) == done.rows


def test_a_newer_format_is_refused_by_name(copy):
    next(copy.folder.glob("results/*/measurements.parquet")).unlink()
    next(copy.folder.glob("results/*/records/0001.json")).write_text('{"format": 2}')
    assert "0001.json has format 2" in copy("compare").stderr


def test_an_empty_folder_says_what_to_run(lab):
    assert "ckptlab run quickstart" in lab("compare", code=2).stderr
    assert lab.json("runs") == []


def kept(done, tmp_path, method):
    return shutil.copytree(next(row["path"] for row in done.rows if row["method"] == method), tmp_path / "kept")


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.write_bytes(content)


def test_verify_passes_whole_checkpoints(done):
    assert [row["status"] for row in done.json("verify", "one")] == ["ok"] * 12


@pytest.mark.parametrize("method", ["sync", "para", "pacnt", LABEL])
def test_verify_names_the_file_and_block_of_a_flipped_bit(done, tmp_path, method):
    path = max(kept(done, tmp_path, method).glob("*.h5"))
    with h5py.File(path) as file:
        dataset = file["blocks/0001" if method == LABEL else "f"]
        last_byte = dataset.id.get_offset() + dataset.nbytes - 1
    flip(path, last_byte)
    (finding,) = done.json("verify", path.parent, code=1)
    assert (finding["file"], finding["mu"], finding["block"]) == (path.name, 0, 1)


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda path: flip(path, 2), "in its metadata"),
        (Path.unlink, "the file is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-1]), "bytes, not"),
        (lambda path: path.with_name("checksums.json").unlink(), "never finished"),
        (lambda path: path.with_name("checksums.json").write_text("{"), "not a manifest"),
    ],
)
def test_verify_finds_other_damage(done, tmp_path, damage, phrase):
    damage(kept(done, tmp_path, LABEL) / "f_mu0000.h5")
    assert phrase in done("verify", tmp_path, code=1).stdout


def test_verify_refuses_what_is_no_checkpoint(lab):
    assert "holds no checkpoint" in lab("verify", ".", code=2).stderr


def test_a_failed_measurement_gives_exit_code_1_and_the_rest_is_kept(lab, fault, build):
    site = lab.site(environment=fault("crash", "-sync/"))
    assert "sync failed in" in lab("run", lab.study(), "--site", site, code=1).stdout
    assert {(row["method"], row["status"]) for row in lab.json("export")} == {
        ("sync", "failed"),
        ("direct", "ok"),
    }
    assert not list((lab.folder / "scratch").iterdir())
