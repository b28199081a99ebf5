"""Duration, bandwidth and spread of each method at each point."""

import numpy as np
import pandas as pd

from ckptlab.analysis.allocations import compute_log_moments, estimate_round_variance
from ckptlab.analysis.intervals import Estimate, Logs, estimate_duration, geometric_spread, log_moments, numbers
from ckptlab.analysis.samples import Samples, Timing, collect

WORKING_COLUMNS = ["case", "log_mean", "log_variance", "log_count", "is_rate", "cost_bytes", "mean_cost"]
# A sample has a heavy tail if its slowest round takes more than this multiple of its median.
HEAVY_TAIL_FACTOR = 3


def summarise(table: pd.DataFrame, timing: Timing = "durable") -> pd.DataFrame:
    """A row a run, place, configuration, point, operation and method. Only ok rounds give numbers."""
    return finished(estimates(collect(table, timing)))


def estimates(samples: Samples) -> pd.DataFrame:
    """The summary, still indexed by sample and with the working columns that ratios need."""
    described, timings = samples
    index, sample = described.index, timings["sample"]
    logs = Logs.of(described)
    cost = estimate_duration(logs)
    size = numbers(described["cost_bytes"])
    bandwidth = cost.invert().times(size)
    rates = timings[sample.isin(index[described["is_rate"]])]
    durations = Logs.of(compute_log_moments(rates["seconds"], rates["sample"], rates["allocation"], index))
    seconds = Estimate(*np.where(described["is_rate"], estimate_duration(durations), cost))
    costs = timings["cost"].groupby(sample).agg(["mean", "median", "min", "max", "count"]).reindex(index)
    round_logs = Logs.of(log_moments(timings["log"], sample).reindex(index))
    return described.assign(
        **seconds.columns("seconds"),
        bandwidth_bytes_per_s=bandwidth.value,
        bandwidth_low=bandwidth.low,
        bandwidth_high=bandwidth.high,
        mean_cost=costs["mean"],
        mean_seconds=timings["seconds"].groupby(sample).mean().reindex(index),
        mean_bandwidth_bytes_per_s=size * numbers((1 / timings["cost"]).groupby(sample).mean().reindex(index)),
        **geometric_spread(estimate_round_variance(round_logs, logs)).columns("spread"),
        max_over_min=(costs["max"] / costs["min"]).where(costs["count"] > 1),
        max_over_median=(costs["max"] / costs["median"]).where(costs["count"] > 1),
    )


def finished(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.drop(columns=WORKING_COLUMNS).reset_index(drop=True)
