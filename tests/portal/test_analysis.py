"""The analysis and the sentences that only the portal uses."""

import numpy as np
import pandas as pd
import pytest

from ckptlab.analysis.comparison import compare
from ckptlab.analysis.metadata import metadata_costs
from ckptlab.analysis.overview import main_writes
from ckptlab.analysis.published import figure_of, published_values
from ckptlab.analysis.rounds import rounds
from ckptlab.analysis.stalls import stall_ratios
from ckptlab.analysis.stragglers import rank_summary, slowest_of_each
from ckptlab.analysis.streams import file_counts, step_curves
from ckptlab.analysis.summary import summarise
from ckptlab.analysis.tuning import swept_settings
from ckptlab.charts import comparison
from ckptlab.charts.metadata import growth_headline
from ckptlab.charts.ranks import straggler_headline
from ckptlab.charts.resilience import stall_headline
from ckptlab.papers.loading import load_paper
from made_up import GIB, measurements, together


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([1, 1.01], "direct is 2.00x"),
        ([4, 4.04], "direct is only 0.500x"),
        ([1, 2.1], "direct cannot be told apart from sync: 1.39x ["),
        ([1, None], "direct cannot be told apart from sync: one round gives no interval"),
        ([None, None], "there is no ratio"),
    ],
)
def test_a_comparison_claims_only_what_its_interval_supports(times, expected):
    compared = compare(measurements({"sync": [2, 2.02], "direct": times}))
    said = comparison.headline(compared.assign(label=compared["method"]), "sync")
    assert expected in said


@pytest.mark.parametrize(
    ("stalls", "expected"),
    [([1, 1.1, 1], ": 3.87x [3.38, 4.44] shorter than"), ([1, 5, 2], "3 rounds cannot tell"), ([8, 8.1, 8], "longer")],
)
def test_a_stall_is_held_against_the_best_blocking_method(stalls, expected):
    blocking = measurements({"sync": [9] * 3, "direct": [4] * 3})
    table = together(
        blocking.assign(stall_seconds=blocking["seconds"]),
        measurements({"sync": [20] * 3}, mode="async", stall_seconds=stalls),
    )
    said = stall_headline(stall_ratios(table))
    assert expected in said
    assert "the best blocking method (direct, 4.00 s)" in said


@pytest.mark.parametrize(("growth", "expected"), [([3, 3.1, 2.9], "take 3.00x"), ([9, 0.5, 6], "do not show")])
def test_steps_are_said_to_grow_only_beyond_the_noise(growth, expected):
    table = measurements({"adios2": [1] * 3}, metric="step_growth", value=growth)
    assert expected in growth_headline(metadata_costs(table))


def rank_times(ranks, seed, slow=None):
    times = pd.DataFrame({"id": np.repeat(list("abcdefgh"), ranks), "rank": np.tile(range(ranks), 8)})
    close = np.exp(np.random.default_rng(seed).normal(0, 0.1, len(times))) * np.where(times["rank"] == slow, 3, 1)
    return times.assign(host="node", seconds=9.0, close_seconds=close)


def test_a_straggler_is_named_and_chance_rarely_is():
    ranks = rank_summary(rank_times(500, seed=0, slow=77))
    assert straggler_headline(ranks).startswith("Rank 77 (on node) takes")
    assert 77 in set(slowest_of_each(ranks, 10)["rank"])
    assert len(slowest_of_each(ranks, 10)) == 10
    accused = ["takes" in straggler_headline(rank_summary(rank_times(100, seed))) for seed in range(40)]
    assert sum(accused) <= 3


def test_raw_samples_are_the_times_that_the_summary_counts():
    raw = rounds(measurements({"sync": [1, None, 4]}), "close")
    assert raw[["round", "seconds", "bandwidth_bytes_per_s"]].to_numpy().tolist() == [
        [1, 0.5, 2 * GIB],
        [3, 2, GIB / 2],
    ]


def test_only_settings_that_differ_are_swept_and_each_hint_is_one():
    texts = ['{"io":"direct"}', '{"io":"direct","hints":{"cb_nodes":4}}', '{"io":"direct","queue_depth":16}']
    assert swept_settings(pd.Series(texts)).to_dict("list") == {
        "cb_nodes": ["default", "4", "default"],
        "queue_depth": ["default", "default", "16"],
    }


def test_long_streams_are_thinned_to_medians_of_neighbouring_steps():
    table = measurements({"posix": [1]})
    steps = pd.DataFrame({"id": table["id"][0], "step": range(1, 7), "seconds": [1, 2, 90, 4, 5, 6]})
    assert step_curves(table, steps, most=2)[["step", "seconds"]].to_numpy().tolist() == [[1, 2], [4, 5]]


def test_files_add_up_over_streams_unless_one_of_them_failed():
    table = together(
        measurements({"posix": [1], "adios2": [1]}, stream="field", files=30, index_files=1),
        measurements({"posix": [1], "adios2": [None]}, stream="snapshot", files=4, index_files=1),
    )
    assert file_counts(summarise(table))[["method", "files", "index_files"]].to_numpy().tolist() == [["posix", 34, 2]]


def test_a_runs_main_writes_are_its_largest_quiet_blocking_ones_that_worked():
    table = together(
        measurements({"sync": [1]}, mu=1),
        measurements({"sync": [2], "para": [None]}, mu=2),
        measurements({"sync": [3]}, mu=2, operation="read"),
        measurements({"sync": [4]}, mu=4, mode="async"),
        measurements({"sync": [5]}, mu=4, role="checkpoint", condition="together"),
        measurements({"sync": [None]}, mu=8),
    )
    assert list(main_writes(table).index) == [1, 2]


def test_published_values_come_in_stored_units_at_the_published_ranks():
    papers = [load_paper("trochon2025")]
    values = published_values(papers, "gysela-weak-4", "write", "blocking").set_index(["quantity", "method", "ranks"])
    assert values.loc[("bandwidth", "sync", 1024), "value"] == 125e9
    assert values.loc[("efficiency", "pacnt", 12288), "value"] == 0.75
    assert published_values(papers, "gysela-weak-4", "read", "blocking").empty
    unplaced = published_values(papers, "gysela-weak-16", "write", "blocking").query("quantity == 'bandwidth'")
    assert list(unplaced["ranks"].isna()) == [True, True]
    writers = published_values([load_paper("wan2019")], "gtc-writers", "write", "blocking")
    assert set(writers["method"]) == {"adios2[writers_per_node=4]", "adios2[writers_per_node=6]"}


def test_a_claim_stands_beside_a_figure_of_its_own_quantity():
    paper = load_paper("trochon2025")
    figures = {claim.name: figure_of(claim, paper) for claim in paper.claims}
    assert figures["pacnt-keeps-75-percent"].name == "weak-4-efficiency"
    assert figures["pacnt-beats-para"].name == "weak-4-bandwidth"
    assert figures["file-counts"] is None
    paper = load_paper("thomine2013")
    assert (
        figure_of(next(each for each in paper.claims if each.name == "async-runs-like-none"), paper).name == "run-time"
    )
