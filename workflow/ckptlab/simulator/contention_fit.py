"""Fits the simulator's contention model to measured slowdowns, and cross-validates it."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from ckptlab.analysis.interference import slowdowns
from ckptlab.analysis.intervals import ERROR_RATE, Numbers, numbers
from ckptlab.simulator.scenario import Pattern, Storage

_POINT = ["run", "options", "point"]
_MAX_LOSS = 0.9
# With more loads than this, several are held out together, which bounds the number of fits.
_MAX_FOLDS = 20
# The prior standard deviation of the methods' losses. Noisy measurements shrink each loss towards their mean.
_LOSS_SPREAD = 0.1


class HeldOut(NamedTuple):
    """Relative errors of the checkpoint's time under a load, each load predicted from the others."""

    cases: int
    error: float
    worst: float
    error_ignoring_load: float
    # Predictions inside the 95 % interval of the measured slowdown.
    within: int
    # The 95 % prediction interval of a slowdown extends this factor to each side.
    error_factor: float


class ContentionModel(NamedTuple):
    storage: Storage
    # A stream's duty cycle is its relative speed to this power: 0 if slow streams load the file system fully.
    duty_exponent: float
    # The bandwidth of a load's rank over a checkpoint's rank when they compete. A load flushes more often, so this
    # can differ from 1, which is the weight of one checkpoint against another in the simulator.
    load_weight: float
    losses: dict[str, float]

    def predict_slowdowns(self, cases: pd.DataFrame) -> Numbers:
        """Uses no measurement of either side under contention."""
        storage, nodes = self.storage, numbers(cases["nodes"])
        load_nodes, load_speeds = _describe_loads(storage, cases)
        active_nodes = self.load_weight * load_nodes * load_speeds**self.duty_exponent
        losses = [self.losses[method] for method in cases["method"]]
        transfer_slowdowns = [
            storage.node_rate(own, own**2, loss) / storage.node_rate(own + other, own**2 + other**2, loss)
            for own, other, loss in zip(nodes, active_nodes, losses, strict=True)
        ]
        predictions: Numbers = 1 + _compute_speeds(cases) ** self.duty_exponent * (np.array(transfer_slowdowns) - 1)
        return predictions


def select_cases(rows: pd.DataFrame) -> pd.DataFrame:
    """A row a method, point and load. The model is of bandwidth, so the load must move data, and without pause."""
    cases = slowdowns(rows)
    is_steady = cases["load_bandwidth_together"].notna() & ~cases["load_pattern"].str.contains("bursts", na=False)
    cases = cases[is_steady & (cases["mode"] == "blocking") & cases["slowdown"].notna()]
    return cases.assign(best_bandwidth=cases.groupby(_POINT, dropna=False)["bandwidth_alone"].transform("max"))


def fit_patterns(storage: Storage, cases: pd.DataFrame) -> Storage:
    if cases.empty:
        return storage
    model = _fit_model(storage, cases)
    speeds = pd.Series(_compute_speeds(cases), index=cases.index).groupby(cases["method"]).mean().to_dict()
    return model.storage.with_patterns(
        [Pattern(name, speeds[name], loss, speeds[name] ** model.duty_exponent) for name, loss in model.losses.items()]
    )


def cross_validate(storage: Storage, cases: pd.DataFrame) -> HeldOut | None:
    predictions = pd.Series(np.nan, index=cases.index)
    for _, test_cases in cases.groupby(pd.factorize(cases["load"])[0] % _MAX_FOLDS):
        training_cases = cases.drop(test_cases.index)
        if len(predictable := test_cases[test_cases["method"].isin(training_cases["method"])]):
            predictions[predictable.index] = _fit_model(storage, training_cases).predict_slowdowns(predictable)
    if (tested := cases.assign(predicted=predictions).dropna(subset="predicted")).empty:
        return None
    ratios = numbers(tested["predicted"] / tested["slowdown"])
    errors = np.abs(ratios - 1)
    log_margin = special.stdtrit(len(tested), 1 - ERROR_RATE / 2) * np.sqrt(np.mean(np.log(ratios) ** 2))
    return HeldOut(
        cases=len(tested),
        error=float(errors.mean()),
        worst=float(errors.max()),
        error_ignoring_load=float((1 / tested["slowdown"] - 1).abs().mean()),
        within=int(tested["predicted"].between(tested["slowdown_low"], tested["slowdown_high"]).sum()),
        error_factor=math.exp(log_margin),
    )


def _compute_speeds(cases: pd.DataFrame) -> Numbers:
    return numbers(cases["bandwidth_alone"] / cases["best_bandwidth"])


def _describe_loads(storage: Storage, cases: pd.DataFrame) -> tuple[Numbers, Numbers]:
    """Each load's nodes, and its bandwidth alone relative to what those nodes could move."""
    # The simulator shares by nodes, so a load counts as the nodes that its ranks fill at the checkpoint's density.
    load_nodes = numbers(cases["nodes"] * cases["load_ranks"] / cases["ranks"])
    max_bandwidth = np.minimum(load_nodes * storage.node_bandwidth, storage.capacity)
    return load_nodes, np.fmin(1, numbers(cases["load_bandwidth_alone"]) / max_bandwidth)


def _estimate_load_weight(storage: Storage, cases: pd.DataFrame) -> float:
    """From how the two sides split the bandwidth. Slowdowns alone cannot separate the weight from the loss."""
    load_nodes, load_speeds = _describe_loads(storage, cases)
    load_rates = numbers(cases["load_bandwidth_together"]) / (load_nodes * load_speeds)
    checkpoint_rates = numbers(cases["bandwidth_together"] / cases["nodes"]) / _compute_speeds(cases)
    return float(np.median(load_rates / checkpoint_rates))


def _fit_model(storage: Storage, cases: pd.DataFrame) -> ContentionModel:
    peak_bandwidth = (cases["bandwidth_together"] + cases["load_bandwidth_together"]).max()
    storage = storage._replace(capacity=max(storage.capacity, float(peak_bandwidth)))
    methods, log_slowdowns = sorted(cases["method"].unique()), np.log(numbers(cases["slowdown"]))
    load_weight = _estimate_load_weight(storage, cases)

    def build_model(parameters: Numbers) -> ContentionModel:
        duty_exponent, *losses = parameters.tolist()
        return ContentionModel(storage, duty_exponent, load_weight, dict(zip(methods, losses, strict=True)))

    def compute_residuals(parameters: Numbers, shrinkage: float) -> Numbers:
        misfit = np.log(build_model(parameters).predict_slowdowns(cases)) - log_slowdowns
        # The last term selects a duty cycle of 1 where the cases do not determine it.
        return np.concatenate([misfit, shrinkage * (parameters[1:] - parameters[1:].mean()), 1e-3 * parameters[:1]])

    start, bounds = np.full(len(methods) + 1, 0.3), (0, [1.0] + [_MAX_LOSS] * len(methods))
    solve = partial(optimize.least_squares, compute_residuals, start, bounds=bounds, gtol=1e-14)
    noise = math.sqrt(2 * solve(args=(0.0,)).cost / max(1, len(cases) - len(start)))
    return build_model(solve(args=(noise / _LOSS_SPREAD,)).x)
