import functools

import pandas as pd
import pytest

from ckptlab.analysis.claims.figures import figure_data
from ckptlab.papers.loading import known_papers, load_paper
from ckptlab.papers.run_record import RunRecord
from ckptlab.results.table import typed
from ckptlab.site.local import local_site
from ckptlab.study.planning import Request, make_plan
from papers.making import judge, record_of, run_of

paper = functools.cache(load_paper)


def by_claim(rows):
    return {row["claim"]: row for row in rows}


def published(name, figure, series):
    rows = figure_data(typed(pd.DataFrame()), paper(name))
    return rows.loc[(rows["figure"] == figure) & (rows["series"] == series), "value"].tolist()


def test_with_no_runs_each_claim_has_a_command_or_a_reason():
    assert set(known_papers()) == {"trochon2025", "trochon2025-slides", "thomine2013", "wan2019", "roussel2017"}
    for name in known_papers():
        for row in judge(typed(pd.DataFrame()), paper(name)):
            assert row["verdict"] == ("not_run" if row["command"] else "not_testable")
            assert row["detail"]


def test_the_published_bandwidths_of_the_layouts_meet_the_papers_claims():
    # Within what the text says; the points that it leaves open are filled in to suit.
    speeds = {"sync": [125, 120, 80, 110], "para": [2.4, 4.6, 16, 21.5], "pacnt": [10.8, 20.7, 72, 97]}
    speeds["par_r"] = [60, 90, 150, 200]
    study = paper("trochon2025").designs["gysela-weak-4"]
    table = run_of(study, lambda turn: turn["bytes"] / 1e9 / speeds[turn["method"]][turn["at"]], noise=0.01)
    rows = [row for row in judge(table, paper("trochon2025")) if row["study"] == study.name]
    assert [row["verdict"] for row in rows] == ["holds"] * 9


def test_table_2_of_the_asynchronous_paper_agrees_with_itself_and_meets_its_claims():
    times = {mode: published("thomine2013", "write-time", mode) for mode in ("blocking", "async")}
    for mode, seconds in times.items():
        worked_out = [16 * 2**at * 1.125 * 2**30 / 1e9 / each for at, each in enumerate(seconds)]
        assert published("thomine2013", "bandwidth", mode) == pytest.approx(worked_out, abs=0.15)
    study = paper("thomine2013").designs["async-restart"]
    table = run_of(study, lambda turn: times.get(turn["mode"], [1] * 8)[turn["at"]], noise=0.001)
    rows = by_claim(judge(table, paper("thomine2013")))
    assert rows["bandwidths-of-one-order"]["verdict"] == rows["bandwidth-saturates"]["verdict"] == "holds"


@pytest.mark.parametrize(
    ("steps", "hidden", "verdict"), [(50, 1, "holds"), (50, 0, "contradicted"), (5, 0, "out_of_range")]
)
def test_async_is_judged_without_its_last_checkpoint_and_only_beside_long_steps(steps, hidden, verdict):
    study = paper("thomine2013").designs["async-restart"]
    stalls = {"none": 0, "blocking": 40, "async": 40 - 20 * hidden}
    writes = run_of(study, lambda turn: 20, noise=0.001).query("mode != 'none'")
    last = writes.assign(operation="final_write", stall_seconds=writes["seconds"])
    loops = run_of(study, lambda turn: steps + stalls[turn["mode"]], noise=0.001, operation="simulation")
    rows = by_claim(judge(pd.concat([writes, last, loops]), paper("thomine2013")))
    assert rows["async-runs-like-none"]["verdict"] == verdict


def test_the_planned_files_of_gtc_are_those_of_table_2():
    table = run_of(paper("wan2019").designs["gtc-files"], rounds=1)
    rows = by_claim(judge(table, paper("wan2019")))
    assert (rows["file-counts"]["verdict"], rows["file-counts"]["measured"]) == ("holds", 48147)
    assert rows["file-formula"]["verdict"] == "holds"
    assert sum(published("wan2019", "files", "posix")) == 48147
    assert sum(published("wan2019", "files", "4 writers a node")) == 6148


def test_one_failed_or_untried_crash_trial_keeps_the_claim_from_holding():
    table = run_of(paper("thomine2013").designs["crash-recovery"], rounds=1, operation="recovery", metric="relaunches")

    def verdict(rows):
        return by_claim(judge(rows, paper("thomine2013")))["every-crash-recovered"]["verdict"]

    truncated = table["condition"] == "truncate"
    assert verdict(table) == "holds"
    assert verdict(table.assign(status=table["status"].mask(truncated, "failed"))) == "contradicted"
    assert verdict(table[~truncated]) == "not_run"


@pytest.mark.parametrize(("harm", "verdict"), [(3, "holds"), (1, "contradicted")])
def test_the_slides_claims_follow_what_a_strided_load_does(harm, verdict):
    def seconds(turn):
        if turn["role"] == "load":
            return 10 if turn["under"] == 6 else 1
        return 1.5 if turn["method"] != "plain" else harm if turn["under"] == 6 else 1

    rows = judge(
        run_of(paper("trochon2025-slides").designs["interference-patterns"], seconds), paper("trochon2025-slides")
    )
    assert [row["verdict"] for row in rows] == [verdict, verdict, "not_testable"]


@pytest.mark.parametrize(
    ("name", "study", "tested"),
    [
        ("trochon2025", "gysela-weak-4", {"file-counts"}),
        ("trochon2025", "gysela-strong", set()),
        ("trochon2025-slides", "interference-patterns", set()),
        ("wan2019", "gtc-files", {"file-formula"}),
        ("wan2019", "gtc-writers", set()),
    ],
)
def test_a_laptop_shows_a_trend_for_each_claim_and_judges_only_those_of_any_scale(name, study, tested):
    asked = paper(name).designs[study]
    plan = make_plan(Request(asked, local_site(), max_nodes=1))
    table = run_of(plan.study, rounds=3, noise=0.001)
    rows = [row for row in judge(table, paper(name), record_of(asked, plan)) if row["study"] == study]
    assert {row["claim"] for row in rows if row["verdict"] != "out_of_range"} == tested
    assert all(row["measured"] is not None for row in rows)


def test_a_published_point_counts_wherever_it_stands_in_a_fitted_sweep():
    asked = paper("trochon2025").designs["gysela-weak-4"]
    points = tuple(point.model_copy(update={"mu": point.mu // 8}) for point in asked.points)
    fitted = asked.model_copy(update={"points": points})
    table = run_of(fitted, lambda turn: 0.5 if turn["method"] == "sync" and turn["ranks"] == 1024 else 1)
    rows = by_claim(judge(table, paper("trochon2025"), {"run-1": RunRecord(asked, fitted)}))
    assert rows["sync-fastest-at-1024"]["verdict"] == "holds"
    assert rows["par_r-trails-when-small"]["verdict"] == "out_of_range"
