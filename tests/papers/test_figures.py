import pytest
from scipy.stats import gmean

from ckptlab.analysis.claims.figures import figure_data
from ckptlab.analysis.interference import slowdowns
from ckptlab.analysis.scaling import scaling
from ckptlab.papers.loading import load_paper
from papers.making import run_of


def drawn(table, paper, figure, series):
    rows = figure_data(table, paper)
    rows = rows[(rows["figure"] == figure) & (rows["series"] == series) & (rows["origin"] == "measured")]
    return rows[["value", "low", "high"]].to_numpy()


def test_a_papers_figures_agree_with_the_scaling_analysis():
    paper = load_paper("trochon2025")
    table = run_of(paper.designs["gysela-strong"], lambda turn: 9 / (turn["at"] + 1), noise=0.2)
    pacnt = scaling(table).query("method == 'pacnt'")
    efficiency = 100 * pacnt[["efficiency", "efficiency_low", "efficiency_high"]].to_numpy()
    bandwidth = pacnt[["bandwidth_bytes_per_s", "bandwidth_low", "bandwidth_high"]].to_numpy() / 1e9
    assert drawn(table, paper, "strong-efficiency", "pacnt") == pytest.approx(efficiency)
    assert drawn(table, paper, "strong-bandwidth", "pacnt") == pytest.approx(bandwidth)


def test_a_figures_single_rounds_average_to_its_values():
    paper = load_paper("trochon2025")
    table = run_of(paper.designs["gysela-strong"], lambda turn: 9 / (turn["at"] + 1), noise=0.2)
    rows = figure_data(table, paper, raw=True).query("origin == 'measured'").set_index(["figure", "series", "group"])
    rounds, means = rows.loc[rows["round"].notna(), "value"], rows[rows["round"].isna()]
    averaged = rounds.groupby(rows.index.names, sort=False).agg([gmean, "size", "nunique"])
    assert averaged["gmean"].to_dict() == pytest.approx(means["value"].to_dict())
    assert averaged["size"].to_dict() == means["rounds"].to_dict()
    assert (averaged.loc["strong-bandwidth", "nunique"] > 1).all()


def test_the_slides_figure_agrees_with_the_interference_analysis():
    paper = load_paper("trochon2025-slides")
    table = run_of(paper.designs["interference-nodes"], lambda turn: 1 + (turn["under"] or 0), noise=0.2, overlap=1.0)
    expected = slowdowns(table.assign(bandwidth_bytes_per_s=table["bytes"] / table["seconds"]))
    columns = {"checkpoint": "bandwidth_together", "load": "load_bandwidth_together"}
    columns |= {"checkpoint alone": "bandwidth_alone", "load alone": "load_bandwidth_alone"}
    for series, column in columns.items():
        assert 1e9 * drawn(table, paper, "nodes", series)[:, 0] == pytest.approx(expected[column].to_numpy())
