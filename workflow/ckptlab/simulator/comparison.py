"""Every policy with every seed, and a row a policy. Differences are paired by seed."""

import multiprocessing
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial

import numpy as np
import pandas as pd

from ckptlab.analysis.intervals import Estimate, Logs, arithmetic_mean, ratio_of_means
from ckptlab.simulator.job_process import Accounts
from ckptlab.simulator.policies import BASELINE, POLICIES
from ckptlab.simulator.scenario import Scenario
from ckptlab.simulator.trial import BOUNDS, leave_signals_to_parent, run_trial

PARTS = ["writing", "waiting", "lost_work", "restart"]
# Starting a worker takes about as long as this many jobs do.
_JOBS_PER_WORKER = 10_000

type Tracker = Callable[[Iterable[Accounts], int], Iterable[Accounts]]


def _skip_tracking(accounts: Iterable[Accounts], total: int) -> Iterable[Accounts]:
    return accounts


def replay_all(
    scenario: Scenario,
    policies: Sequence[str],
    seeds: Sequence[int],
    workers: int = 1,
    track: Tracker = _skip_tracking,
) -> pd.DataFrame:
    """The accounts of each policy and seed, with those of the baseline and the bounds that they are judged by."""
    names = list(dict.fromkeys([*policies, BASELINE]))
    names += dict.fromkeys(BOUNDS[POLICIES[name].asynchronous] for name in list(names))
    trials = [(name, seed) for name in names for seed in seeds]
    workers = min(workers, len(trials), len(trials) * len(scenario.jobs) // _JOBS_PER_WORKER)
    run = partial(run_trial, scenario)
    if workers > 1:
        with multiprocessing.get_context("spawn").Pool(workers, leave_signals_to_parent) as pool:
            accounts = list(track(pool.imap(run, trials), len(trials)))
    else:
        accounts = list(track(map(run, trials), len(trials)))
    return pd.DataFrame(map(asdict, accounts), index=pd.MultiIndex.from_tuples(trials, names=["policy", "seed"]))


def replay_error_limits(
    scenario: Scenario, policies: Sequence[str], seeds: Sequence[int], workers: int = 1, track: Tracker = _skip_tracking
) -> list[pd.DataFrame]:
    """`replay_all` at both limits of the contention model's error, or nothing if that was not measured."""
    factor = scenario.contention_error_factor
    storages = [scenario.storage._replace(contention_error=error) for error in (1 / factor, factor)] if factor else []
    return [replay_all(replace(scenario, storage=storage), policies, seeds, workers, track) for storage in storages]


def waste_by_seed(accounts: pd.DataFrame, policies: Sequence[str]) -> pd.DataFrame:
    return _waste(_shares(accounts)).loc[list(policies)].reset_index(name="waste_fraction")


def summarise(
    accounts: pd.DataFrame, policies: Sequence[str], error_limits: Sequence[pd.DataFrame] = ()
) -> pd.DataFrame:
    """Each interval spans those of `accounts` and of `error_limits`, and is empty if one of them is."""
    rows = _summarise_seeds(accounts, policies)
    for limit_accounts in error_limits:
        limit_rows = _summarise_seeds(limit_accounts, policies)
        for suffix, widen in (("_low", np.minimum), ("_high", np.maximum)):
            columns = [column for column in rows.columns if column.endswith(suffix)]
            rows[columns] = widen(rows[columns], limit_rows[columns])
        rows["excess_removed"] = rows["excess_removed"].where(limit_rows["excess_removed"].notna())
    return rows


def _summarise_seeds(accounts: pd.DataFrame, policies: Sequence[str]) -> pd.DataFrame:
    shares = _shares(accounts)
    waste = _waste(shares).unstack("policy")
    excess = waste[BASELINE] - waste[BOUNDS[False]]
    rows = []
    for name in policies:
        asynchronous = POLICIES[name].asynchronous
        saved = waste[BASELINE] - waste[name]
        row: dict[str, object] = {"policy": name, "mode": "async" if asynchronous else "blocking"}
        row |= {"origin": "simulated", "seeds": len(waste)}
        row |= _columns("waste_fraction", Estimate(*np.clip(_mean(waste[name]), 0, 1)))
        row |= {f"{part}_fraction": shares[part].xs(name).mean() for part in shares}
        row["bound_fraction"] = waste[BOUNDS[asynchronous]].mean()
        row |= _columns("saved_fraction", _mean(saved))
        # A change of mode is not coordination, and a share of an excess that may be nothing means nothing.
        comparable = not asynchronous and excess.mean() > 1e-9 and not _mean(excess).low[0] <= 0
        row |= _columns("excess_removed", _ratio(saved, excess) if comparable else _mean(saved * np.nan))
        counts = ["node_seconds", "checkpoints", "failures", "busy_fraction"]
        rows.append(row | {column: accounts[column].xs(name).mean() for column in counts})
    return pd.DataFrame(rows)


def _shares(accounts: pd.DataFrame) -> pd.DataFrame:
    # Rounding turns what the clock's last digits leave of a part into 0.
    return accounts[[*PARTS, "useful"]].div(accounts["node_seconds"], axis="index").round(12)


def _waste(shares: pd.DataFrame) -> pd.Series[float]:
    return shares[PARTS].sum(axis="columns")


def _mean(values: pd.Series[float]) -> Estimate:
    return arithmetic_mean(Logs(*np.array([[values.mean()], [values.var()], [len(values)]])))


def _ratio(above: pd.Series[float], below: pd.Series[float]) -> Estimate:
    return ratio_of_means(above, below, pd.Series(0, index=above.index))


def _columns(name: str, estimate: Estimate) -> dict[str, float]:
    return {column: float(values[0]) for column, values in estimate.columns(name).items()}
