import json

import pandas as pd
import pytest
import vl_convert
from typer.testing import CliRunner

from ckptlab.charts.simulations import PARTS, headline, waste
from ckptlab.cli.main import app
from ckptlab.errors import UserError
from ckptlab.results.simulations import load_simulations, simulations_version
from ckptlab.results.table import load_table


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*words):
        done = CliRunner().invoke(app, ["simulate", *map(str, words), "--format", "json"], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return json.loads(done.stdout)

    return run


def test_with_no_argument_and_no_results_every_policy_gets_a_row(lab):
    rows = lab.json("simulate")
    assert [row["policy"] for row in rows] == ["fixed", "young_daly", "thomine", "jitter", "least_waste", "adaptive"]
    for row in rows:
        assert row["waste_fraction_low"] < row["waste_fraction"] < row["waste_fraction_high"]
        assert sum(row[part] for part in PARTS) == pytest.approx(row["waste_fraction"])
        assert row["waste_fraction"] + row["useful_fraction"] == pytest.approx(1)


def test_the_same_seeds_give_the_same_bytes_with_any_number_of_workers(lab):
    words = ["simulate", "--policy", "jitter", "--load", "50%", "--load-bursts", "2h", "--jobs", 700]
    one, two = (lab(*words, "--workers", workers, "--format", "csv").stdout for workers in (1, 2))
    assert one == two


def test_another_seed_gives_another_result_and_one_seed_no_interval(simulate):
    (one,), (two,) = (simulate("--policy", "Young/Daly", "--seed", seed) for seed in (1, 2))
    assert one["waste_fraction"] != two["waste_fraction"]
    assert one["waste_fraction_low"] is None


def test_files_of_jobs_load_and_failures_are_replayed_at_their_dates(simulate, tmp_path):
    (tmp_path / "jobs.txt").write_text("JobID|Start|Elapsed|NNodes\n1|2026-03-01T00:00:00|01:00:00|4\n2|None|00:00|1\n")
    (tmp_path / "failures.csv").write_text("time\n2026-02-01T00:00:00\n2026-03-01T00:10:00\n2026-04-01T00:00:00\n")
    (tmp_path / "load.csv").write_text("time,GiB_per_s\n0,2\n60,2\n")
    words = "jobs.txt --failures failures.csv --load load.csv --size 100GiB --capacity 4GiB/s --policy young_daly"
    (row,) = simulate(*words.split())
    # An hour, of which 600 s are lost, and then a write of 100 s at half speed.
    assert [row[part] * 3800 for part in PARTS] == pytest.approx([100, 100, 600, 0])
    (stored,) = load_simulations(tmp_path / "results").simulations
    assert (stored.parameters["jobs"], stored.parameters["skipped_rows"]) == (1, 1)
    assert "never started (1, first on line 3)" in stored.notes[0]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--congestion 60", "like 60% or 0.6"),
        ("--congestion 60% --capacity 9GiB", "Leave one out"),
        ("--capacity 200", "Write its unit"),
        ("--capacity 100Gb/s", "bits"),
        ("--capacity fitted", "no blocking write was measured"),
        ("--seeds 9-1", "like 7, 1-10"),
        ("--seeds 1-99999999999", "limit"),
        ("--policy adaptiv", "Did you mean 'adaptive'"),
        ("--pattern a:1", "name, speed and loss"),
        ("--load missing.csv", "not a file"),
        ("--load darshan", "ckptlab import"),
        ("--load 10% --load-bursts 1ms", "changes of load"),
        ("--failures exponential --shape 2", "its shape is 1"),
        ("--node-lifetime 4", "Check --node-lifetime"),
        ("--machine-nodes 10", "at least"),
        ("--site elsewhere", "no results for site"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_stored(simulate, tmp_path, words, message):
    with pytest.raises(UserError, match=message):
        simulate(*words.split())
    assert not (tmp_path / "results").exists()


def test_each_simulation_is_stored_apart_from_the_measurements_and_damage_is_named(simulate, tmp_path):
    results = tmp_path / "results"
    printed = [simulate("--jobs", 20, "--seeds", seeds) for seeds in ("1", "1-3", "4", "5")]
    version = simulations_version(results)
    *kept, cut, altered = (results / "simulations" / f"{each.name}.json" for each in load_simulations(results)[0])
    cut.write_text(cut.read_text()[:50])
    altered.write_text(altered.read_text().replace("waste_fraction", "waist"))

    simulations, problems = load_simulations(results)
    assert [each.name for each in simulations] == [path.stem for path in kept]
    pd.testing.assert_series_equal(simulations[1].rows["waste_fraction"], pd.DataFrame(printed[1])["waste_fraction"])
    by_seed = simulations[1].samples.pivot_table("waste_fraction", "seed", "policy")
    assert list(by_seed.index) == [1, 2, 3]
    assert by_seed.mean().to_dict() == pytest.approx({row["policy"]: row["waste_fraction"] for row in printed[1]})
    assert sorted(problem.split(" is damaged")[0] for problem in problems) == sorted([str(cut), str(altered)])
    assert simulations_version(results) != version
    assert load_table(results).table.empty


@pytest.mark.parametrize("seeds", ["1", "1-3"])
def test_the_chart_draws_every_policy_and_part(simulate, tmp_path, seeds):
    simulate("--jobs", 30, "--seeds", seeds)
    picture = vl_convert.vegalite_to_svg(waste(load_simulations(tmp_path / "results")[0][0].rows).to_dict())
    for label in ("least_waste", "thomine (async)", "lost work", "bound with no contention"):
        assert f">{label}<" in picture


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ((0.02, 0.01, 0.03), "2.00 points [1.00, 3.00] less than Young/Daly: it removes 40.0 %"),
        ((0.02, -0.01, 0.05), "cannot tell apart from Young/Daly"),
        ((-0.02, -0.03, -0.01), "more than Young/Daly"),
    ],
)
def test_the_sentence_claims_only_what_the_seeds_show_and_keeps_async_apart(saved, words):
    rows = pd.DataFrame(
        {"policy": ["thomine", "adaptive"], "mode": ["async", "blocking"], "waste_fraction": [0.01, 0.1]}
    )
    rows[["saved_fraction", "saved_fraction_low", "saved_fraction_high", "excess_removed", "seeds"]] = *saved, 0.4, 5
    sentence = headline(rows)
    assert sentence.startswith("Simulated over 5 seeds: adaptive wastes 10.0 %")
    assert words in sentence
    assert "is not coordination" in sentence
