import numpy as np
import pytest
from scipy import stats

from ckptlab.analysis.scaling import scaling
from made_up import measurements, together

EFFICIENCY = ["efficiency", "efficiency_low", "efficiency_high"]


def test_a_point_can_be_in_a_weak_and_a_strong_sweep():
    rows = scaling(
        together(
            measurements({"sync": [4, 4]}),
            measurements({"sync": [5, 5]}, mu=2),
            measurements({"sync": [4, 4]}, grid=(2, 2)),
            measurements({"sync": [1, 1]}, mesh="8x8x8x8"),
        )
    )
    assert list(rows["kind"]) == ["weak", "weak", "strong", "strong", "mixed"]
    assert list(rows["ranks"]) == [2, 4, 2, 4, 2]
    assert list(rows["efficiency"]) == pytest.approx([1, 0.8, 1, 0.5, 1])


def test_the_interval_counts_the_uncertainty_of_both_points():
    small, large = [4.0, 5.1, 3.7, 8.0], [2.1, 2.4, 2.0, 3.7, 2.3]
    rows = scaling(together(measurements({"sync": small}), measurements({"sync": large}, grid=(4, 2))))
    welch = np.exp(stats.ttest_ind(np.log(small), np.log(large), equal_var=False).confidence_interval())
    assert list(rows.loc[0, EFFICIENCY]) == [1, 1, 1]
    assert list(rows.loc[1, EFFICIENCY[1:]]) == pytest.approx(welch / 4)


def test_a_method_that_failed_at_the_smallest_point_is_not_rebased():
    rows = scaling(
        together(
            measurements({"sync": [1], "para": [None]}),
            measurements({"sync": [1], "para": [2], "direct": [1]}, mu=2),
            measurements({"sync": [2], "para": [2], "direct": [1]}, mu=4),
        )
    )
    assert rows.loc[rows["method"] != "sync", "efficiency"].isna().all()
    assert list(rows.loc[rows["method"] == "sync", "efficiency"]) == pytest.approx([1, 1, 0.5])
    assert set(rows["reference_ranks"]) == {2}


def test_of_two_points_with_the_fewest_ranks_only_the_named_one_is_the_reference():
    times = {(2, 1): 8, (1, 2): 4, (2, 2): 2}
    rows = scaling(together(*(measurements({"sync": [time]}, grid=grid) for grid, time in times.items())))
    assert set(rows["reference_point"]) == {"mu 1, 1x2, 128x128x32x32"}
    assert list(rows["efficiency"]) == pytest.approx([1, 0.5, 1])


@pytest.mark.parametrize("column", ["run", "partition", "options", "operation"])
def test_points_measured_under_different_conditions_form_no_sweep(column):
    rows = scaling(together(measurements({"sync": [1]}), measurements({"sync": [2]}, mu=2, **{column: "x"})))
    assert list(rows["kind"]) == ["mixed", "mixed"]
    assert list(rows["efficiency"]) == [1, 1]
