from statistics import fmean

import pytest


def test_a_time_loop_run_compares_modes_and_feeds_the_interval(lab, build):
    loop = {"steps": 2, "checkpoint_every": 1}
    study = lab.study(
        methods=["direct"],
        settings={"mode": ["none", "blocking", "async"]},
        simulation=loop,
        rounds=2,
        rounds_per_launch=2,
    )
    assert "The time loop, by mode" in lab("run", study).stdout
    rows = lab.json("export")
    loops = {
        (row["mode"], row["round"]): row["seconds"]
        for row in rows
        if row["operation"] == "simulation" and not row["metric"]
    }
    modes = {row["mode"]: row for row in lab.json("compare", "--by", "mode")}
    lost = [loops["async", number] - loops["none", number] for number in (1, 2)]
    assert modes["async"]["lost_seconds"] == pytest.approx(sum(lost) / 2)
    assert modes["async"]["stall_seconds"] < modes["async"]["durable_seconds"]
    assert (modes["none"]["stall_seconds"], modes["none"]["rounds"]) == (None, 2)
    assert [row["step"] for row in lab.json("export", "--step-times")] == [1, 2] * 6
    young, *_ = lab.json("interval", "--mtbf", "24h", "--mode", "blocking")
    stalls = [row["stall_seconds"] for row in rows if (row["mode"], row["operation"]) == ("blocking", "write")]
    assert young["interval_seconds"] == pytest.approx((2 * fmean(stalls) * 86400) ** 0.5)
