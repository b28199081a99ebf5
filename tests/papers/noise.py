"""Claims whose truth lies exactly on their threshold, so that any holds or contradicted is wrong."""

import math

import numpy as np
import pandas as pd

from allocation_noise import assign_allocations, simulate_runs
from ckptlab.analysis.claims.contrasts import expected_range
from papers.making import paper_of, run_of

DEVIATION = 0.3
CLAIMS = {
    "ratio": {"kind": "ratio", "of": "para", "against": "sync", "at": 0, "expect": {"at_least": 1}},
    "ranking-of-four": {"kind": "ranking", "of": "sync", "against": ["para", "pacnt"]},
    "somewhere": {"kind": "ranking", "of": "sync", "against": "para", "somewhere": True},
    "best-varies": {"kind": "ranking", "of": ["sync", "para"], "best_varies": True},
    "trend": {"kind": "trend", "of": "sync", "expect": {"above": 1}},
    "spread": {"kind": "spread", "of": "sync", "at": 0, "expect": {"above": math.exp(expected_range(3) * DEVIATION)}},
    "two-spreads": {"kind": "spread", "of": "sync", "against": "para", "at": 0, "expect": {"below": 1}},
}


def threshold_paper(folder, names=CLAIMS):
    return paper_of(folder, *(CLAIMS[name] | {"name": name} for name in names))


def noisy_sites(paper, sites, rounds, *, seed, long_tails=False, **columns):
    """One run at each of many sites, in which all methods and points are alike."""
    one = run_of(paper.designs["sweep"], rounds=rounds, noise=0, **columns)
    table = one.iloc[np.tile(one.index, sites)].reset_index(drop=True)
    random = np.random.default_rng(seed)
    # Student's t with 5 degrees of freedom, scaled to a variance of 1.
    noise = random.standard_t(5, len(table)) * math.sqrt(3 / 5) if long_tails else random.normal(size=len(table))
    table["seconds"] = table["close_seconds"] = np.exp(DEVIATION * noise)
    return table.assign(site=pd.Series(np.repeat(np.arange(sites), len(one))).astype("str"))


def simulate_allocated_sites(paper, site_count, layout, allocation_sd, *, seed):
    """Like `noisy_sites`, with part of the variance per allocation. `layout` is the rounds in all, and in each."""
    round_count, rounds_per_allocation = layout
    table = assign_allocations(run_of(paper.designs["sweep"], rounds=round_count, noise=0), rounds_per_allocation)
    round_sd = math.sqrt(DEVIATION**2 - 2 * allocation_sd**2)
    return simulate_runs(table, site_count, seed=seed, round_sd=round_sd, allocation_sd=allocation_sd, key="site")


def is_wrong(judged):
    return judged.set_index(["claim", "site"])["verdict"].isin(["holds", "contradicted"])
