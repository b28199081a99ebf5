import numpy as np
import pandas as pd
import pytest
from scipy import stats

from ckptlab.analysis.claims.verdicts import verdicts
from ckptlab.papers.run_record import RunRecord
from ckptlab.study.loading import parse_study
from made_up import many_runs
from papers.making import STUDY, judge, paper_of, run_of
from papers.noise import is_wrong, noisy_sites, simulate_allocated_sites, threshold_paper

RATIO = {"kind": "ratio", "of": "para", "against": "sync", "at": 0, "expect": {"at_least": 4}}
FILES = {"kind": "count", "quantity": "files", "of": "sync"}


def para_takes(factor):
    return lambda turn: factor if turn["method"] == "para" else 1


def later_takes(factor):
    return lambda turn: factor ** turn["at"]


def one(tmp_path, claim, seconds=lambda turn: 1, change=lambda table: table, **options):
    paper = paper_of(tmp_path, claim)
    (row,) = judge(change(run_of(paper.designs["sweep"], seconds, **options)), paper)
    return row


@pytest.mark.parametrize(
    ("claim", "inside", "outside"),
    [
        (RATIO, para_takes(4.5), para_takes(3.5)),
        (RATIO | {"expect": {"at_most": 4}}, para_takes(3.5), para_takes(4.5)),
        (RATIO | {"expect": {"between": [4, 5]}}, para_takes(4.5), para_takes(5.5)),
        (RATIO | {"expect": {"about": 2, "margin": 1.25}}, para_takes(2.3), para_takes(1.45)),
        (RATIO | {"quantity": "bandwidth"}, para_takes(0.2), para_takes(5)),
        ({"kind": "ranking", "of": "sync", "against": "para"}, para_takes(1.2), para_takes(0.8)),
        ({"kind": "ranking", "quantity": "bandwidth", "of": "sync", "against": "para"}, para_takes(2), para_takes(0.8)),
        ({"kind": "trend", "of": "sync", "expect": {"above": 1}}, later_takes(1.2), later_takes(0.8)),
        (
            {"kind": "ratio", "quantity": "efficiency", "of": "sync", "at": 1, "expect": {"about": 0.5, "margin": 1.2}},
            later_takes(2),
            later_takes(1),
        ),
        (
            {"kind": "trend", "of": "sync", "against": {"quantity": "ranks"}, "expect": {"about": 1, "margin": 1.2}},
            later_takes(4),
            later_takes(2),
        ),
        (
            {"kind": "ranking", "of": "para", "against": "sync", "somewhere": True},
            lambda turn: (0.5 if turn["at"] else 2) if turn["method"] == "para" else 1,
            para_takes(2),
        ),
        (
            {"kind": "ranking", "of": ["para", "sync"], "best_varies": True},
            lambda turn: (0.5 if turn["at"] else 2) if turn["method"] == "para" else 1,
            para_takes(2),
        ),
    ],
)
def test_a_claim_holds_on_one_side_of_its_threshold_and_is_contradicted_on_the_other(tmp_path, claim, inside, outside):
    assert one(tmp_path, claim, inside)["verdict"] == "holds"
    assert one(tmp_path, claim, outside)["verdict"] == "contradicted"


def test_a_spread_is_judged_on_both_sides_and_only_from_twenty_rounds(tmp_path):
    claim = {"kind": "spread", "of": "sync", "at": 0, "expect": {"about": 30, "margin": 5}}
    wide = one(tmp_path, claim, rounds=200, noise=np.log(30) / 1.693)
    assert (wide["verdict"], wide["measured"]) == ("holds", pytest.approx(30, rel=0.3))
    assert one(tmp_path, claim, rounds=20, noise=0.1)["verdict"] == "contradicted"
    few = one(tmp_path, claim, rounds=19, noise=0.1)
    assert (few["verdict"], few["more_rounds"]) == ("inconclusive", 1)


@pytest.mark.parametrize(("power", "verdict"), [(8, "holds"), (1 / 8, "contradicted")])
def test_two_spreads_are_compared(tmp_path, power, verdict):
    def widen(table):
        return table.assign(seconds=table["seconds"].where(table["method"] != "para", table["seconds"] ** power))

    claim = {"kind": "spread", "of": "sync", "against": "para", "at": 0, "expect": {"below": 1}}
    assert one(tmp_path, claim, change=widen, rounds=20)["verdict"] == verdict


def test_a_count_follows_its_formula_in_every_round(tmp_path):
    claim = FILES | {"expect": {"equals": ["mu", 2]}}
    assert one(tmp_path, claim)["verdict"] == "holds"

    def one_more(table):
        return table.assign(files=table["files"] + ((table["round"] == 4) & (table["ranks"] == 16)))

    row = one(tmp_path, claim, change=one_more)
    assert (row["verdict"], row["measured"], row["published"]) == ("contradicted", 17, 16)


def test_a_ratio_is_paired_by_round_and_has_the_interval_of_students_t(tmp_path):
    paper = paper_of(tmp_path, RATIO)
    table = run_of(paper.designs["sweep"], para_takes(5), noise=0.05)
    table["seconds"] *= 10.0 ** table["round"].astype(float)
    first = table[table["ranks"] == 4].pivot(index="round", columns="method", values="seconds")
    low, high = stats.ttest_rel(np.log(first["para"]), np.log(first["sync"])).confidence_interval(0.975)
    (row,) = judge(table, paper)
    assert (row["verdict"], row["confidence"]) == ("holds", 0.975)
    assert [row["low"], row["high"]] == pytest.approx(np.exp([low, high]))


def test_a_trend_has_welchs_interval(tmp_path):
    paper = paper_of(tmp_path, {"kind": "trend", "of": "sync", "expect": {"above": 1}})
    table = run_of(paper.designs["sweep"], later_takes(2), noise=0.1)
    small, large = (np.log(rows["seconds"]) for _, rows in table[table["method"] == "sync"].groupby("ranks"))
    interval = stats.ttest_ind(large, small, equal_var=False).confidence_interval(0.975)
    (row,) = judge(table, paper)
    assert [row["low"], row["high"]] == pytest.approx(np.exp(interval))


def test_the_comparison_that_fails_is_the_one_shown(tmp_path):
    claim = {"kind": "ranking", "of": "sync", "against": ["para", "pacnt"]}
    row = one(tmp_path, claim, lambda turn: {"sync": 1, "para": 2, "pacnt": 0.5 if turn["at"] else 2}[turn["method"]])
    assert (row["verdict"], row["compared"]) == ("contradicted", "duration of sync over pacnt at 16 ranks")


def test_the_rounds_asked_for_usually_settle_an_inconclusive_claim(tmp_path):
    paper = paper_of(tmp_path, RATIO)
    study = paper.designs["sweep"]
    first = run_of(study, para_takes(4.6), noise=0.2, rounds=6, seed=3)
    (row,) = judge(first, paper)
    rounds = 6 + row["more_rounds"]
    assert row["verdict"] == "inconclusive"
    assert row["command"].endswith(f"--study sweep --site big --set rounds={rounds} --set rounds_per_launch=1")
    pairs = first[first["ranks"] == 4].pivot(index="round", columns="method", values="seconds")
    noise = np.log(pairs["para"] / pairs["sync"]).std() / np.sqrt(2)
    again = run_of(study, para_takes(row["measured"]), noise=0, rounds=rounds, day=2, run="run-2")
    again = many_runs(again[again["ranks"] == 4], 60, seed=1, noise=noise)
    sites = pd.concat([again.assign(site=again["run"]), *(first.assign(site=str(site)) for site in range(60))])
    assert (verdicts(sites, [paper])["verdict"] == "holds").mean() == pytest.approx(0.8, abs=0.15)


def test_a_verdict_that_differs_until_close_is_pointed_out(tmp_path):
    row = one(tmp_path, RATIO, para_takes(5), change=lambda table: table.assign(close_seconds=table["seconds"] ** 0.1))
    assert (row["verdict"], row["other_timing"]) == ("holds", "contradicted")
    assert "close" in row["detail"]


def test_sites_and_runs_are_never_pooled_and_each_further_run_is_held_to_more(tmp_path):
    paper = paper_of(tmp_path, RATIO)
    study = paper.designs["sweep"]
    runs = [
        run_of(study, para_takes(2), run="old"),
        run_of(study, para_takes(5), run="new", day=2),
        run_of(study, para_takes(2), run="newest-but-short", day=3, rounds=2),
        run_of(study, para_takes(2), run="elsewhere", site="other"),
    ]
    big, other = judge(pd.concat(runs), paper)
    assert (big["run"], big["verdict"], big["rounds"], big["look"]) == ("new", "holds", 5, 2)
    assert big["confidence"] == 1 - 0.025 / 4
    assert (other["run"], other["verdict"], other["look"]) == ("elsewhere", "contradicted", 1)


def test_one_allocation_gives_a_trend_and_no_verdict_except_on_a_count(tmp_path):
    row = one(tmp_path, RATIO, para_takes(9), allocation="job-1")
    assert (row["verdict"], row["so_far"], row["allocations"]) == ("inconclusive", "agrees", 1)
    assert row["command"].endswith("--queue --set rounds=5 --set rounds_per_launch=1")
    assert one(tmp_path, FILES | {"expect": {"equals": ["mu", 2]}}, allocation="job-1")["verdict"] == "holds"


def test_a_newer_run_in_one_allocation_does_not_replace_a_verdict(tmp_path):
    paper = paper_of(tmp_path, RATIO)
    study = paper.designs["sweep"]
    runs = [run_of(study, para_takes(5), run="old"), run_of(study, para_takes(5), run="new", day=2, allocation="job-1")]
    (row,) = judge(pd.concat(runs), paper)
    assert (row["run"], row["verdict"], row["look"]) == ("old", "holds", 1)


def test_dominant_allocation_effects_rarely_give_a_verdict_at_the_threshold(tmp_path):
    paper = threshold_paper(tmp_path)
    wrong = is_wrong(verdicts(simulate_allocated_sites(paper, 150, (30, 10), 0.21, seed=1), [paper]))
    assert wrong.groupby("claim").mean().max() <= 0.06


def test_a_claim_on_reads_states_an_unknown_cache(tmp_path):
    claim = RATIO | {"of": {"method": "para", "operation": "read"}}
    assert one(tmp_path, claim, para_takes(9), operation="read")["cache_state"] == "unknown"


def test_an_unfinished_run_gives_no_verdict(tmp_path):
    paper = paper_of(tmp_path, RATIO)
    study = paper.designs["sweep"]
    (row,) = judge(run_of(study, para_takes(9)), paper, {"run-1": RunRecord(study, study, finished=False)})
    assert row["verdict"] == "inconclusive"


def test_failed_rounds_keep_the_others_from_giving_a_verdict(tmp_path):
    def fail(table):
        lost = (table["method"] == "sync") & (table["round"] == 2)
        return table.assign(status=table["status"].mask(lost, "failed"), reason=table["reason"].mask(lost, "hung"))

    row = one(tmp_path, RATIO, para_takes(9), change=fail)
    assert (row["verdict"], row["detail"]) == ("inconclusive", "sync gave no duration in 1 of 5 rounds: hung")
    assert one(tmp_path, RATIO, para_takes(9), change=fail, rounds=10)["verdict"] == "holds"


@pytest.mark.parametrize(("factor", "verdict"), [(9, "holds"), (2, "inconclusive")])
def test_a_time_out_counts_only_as_a_lower_bound(tmp_path, factor, verdict):
    def time_out(table):
        cut = table["method"] == "para"
        return table.assign(status=table["status"].mask(cut, "failed"), censored=cut)

    row = one(tmp_path, RATIO, para_takes(factor), change=time_out)
    assert (row["verdict"], row["high"]) == (verdict, None)


def test_a_method_that_the_build_lacks_is_not_run(tmp_path):
    row = one(tmp_path, RATIO, status="unavailable", reason="no PDI")
    assert (row["verdict"], row["detail"]) == ("not_run", "para was unavailable: no PDI")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"settings": {"stripe_count": 8}}, "settings of para"),
        ({"ghost_cells": 2}, "ghost_cells"),
        ({"ranks_per_node": 4}, "on 1 node"),
        ({"mesh": STUDY["mesh"] | {"phi": 8}}, "points"),
        ({"methods": ["sync", {"method": "para", "label": "para"}], "warm_up": "small"}, "warm_up"),
    ],
)
def test_a_changed_study_shows_its_trend_and_confirms_nothing(tmp_path, change, reason):
    changed = parse_study(STUDY | {"name": "sweep"} | change, "test")
    table = run_of(changed, para_takes(9))
    (row,) = judge(table, paper_of(tmp_path, RATIO), {"run-1": RunRecord(changed, changed)})
    assert (row["verdict"], row["so_far"]) == ("out_of_range", "agrees")
    assert reason in row["detail"]


@pytest.mark.parametrize("mark", ["emulated", "oversubscribed"])
def test_pretended_nodes_reach_no_published_scale_and_are_marked_at_any(tmp_path, mark):
    assert one(tmp_path, RATIO, para_takes(9), **{mark: True})["verdict"] == "out_of_range"
    row = one(tmp_path, RATIO | {"scale": "any"}, para_takes(9), **{mark: True})
    assert (row["verdict"], row[mark]) == ("holds", True)


def test_a_claim_with_least_sizes_needs_each_of_them(tmp_path):
    assert (
        one(tmp_path, RATIO | {"scale": {"ranks": 4, "bytes_per_rank": "16MiB"}}, para_takes(9))["verdict"] == "holds"
    )
    row = one(tmp_path, RATIO | {"scale": {"ranks": 4, "bytes_per_rank": "17MiB"}}, para_takes(9))
    assert row["verdict"] == "out_of_range"


@pytest.mark.parametrize(("factor", "verdict"), [(3, "contradicted"), (1.5, "out_of_range")])
def test_a_run_that_misses_a_premise_refutes_nothing(tmp_path, factor, verdict):
    claim = RATIO | {"given": [RATIO | {"expect": {"above": 2}}]}
    assert one(tmp_path, claim, para_takes(factor))["verdict"] == verdict


def test_noise_at_the_threshold_rarely_gives_a_verdict(tmp_path):
    paper = threshold_paper(tmp_path)
    wrong = is_wrong(verdicts(noisy_sites(paper, 400, 20, seed=1), [paper])).groupby("claim").mean()
    assert 0 < wrong.mean() <= wrong.max() < 0.05


def test_noise_rarely_gives_a_verdict_in_any_of_three_runs(tmp_path):
    paper = threshold_paper(tmp_path, ["ratio"])
    runs = [noisy_sites(paper, 150, 3, seed=day, run=f"run-{day}", day=day) for day in (1, 2, 3)]
    looks = [is_wrong(verdicts(pd.concat(runs[:count]), [paper])) for count in (1, 2, 3)]
    assert 0 < pd.concat(looks, axis="columns").any(axis="columns").mean() < 0.05
