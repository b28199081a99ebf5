"""Whether some rank is slower than the others, round after round."""

import numpy as np
import pandas as pd

from ckptlab.analysis.intervals import ERROR_RATE, Logs, geometric_mean, log_moments


def rank_summary(times: pd.DataFrame) -> pd.DataFrame:
    """A row a rank, from the rank times of one sample's rounds: geometric means, and the `lag`.

    The lag is a rank's time over the median rank's in the same round. A flush ends for all ranks at once, so it
    is taken at close where that is known. The worst rank is picked after the fact, so its interval is widened.
    """
    own = times["close_seconds"].fillna(times["seconds"]).where(lambda seconds: seconds > 0)
    lags = (own / own.groupby(times["id"]).transform("median")).transform(np.log)
    moments = log_moments(lags, times["rank"])
    hosts = times.drop_duplicates(["rank", "host"]).groupby("rank")["host"]
    ranks = hosts.first().where(hosts.size() == 1, "several hosts").to_frame()
    for column in ("seconds", "close_seconds"):
        logs = times[column].where(times[column] > 0).transform(np.log)
        ranks[column] = logs.groupby(times["rank"]).mean().transform(np.exp)
    lag = geometric_mean(Logs.of(moments), ERROR_RATE / len(ranks))
    return ranks.assign(**lag.columns("lag"), rounds=moments["log_count"]).reset_index()


def slowest_of_each(ranks: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most `most` rows: from each stretch of ranks the one that lags most, so that no straggler is hidden."""
    stretch = np.arange(len(ranks)) * min(most, len(ranks)) // len(ranks)
    return ranks.loc[ranks["lag"].fillna(0).groupby(stretch).idxmax()]
