"""Real files from other people's runs, against the values that they state."""

import json

import numpy as np
import pandas as pd
import pytest

from support.importer import MIB


def expected(folder):
    return pd.read_csv(folder / "EXPECTED.tsv", sep="\t", keep_default_na=False, na_values=["NA"])


def test_ior_files_give_their_own_summaries(importer, samples):
    for name, tests in expected(samples / "ior").groupby("file"):
        outcome = importer.outcome(samples / "ior" / name)
        assert (outcome.reason is None) == tests["mean_mib_s"].notna().all(), name
    table = importer.table()
    wanted = expected(samples / "ior").dropna(subset="mean_mib_s")
    assert len(table) == wanted["iterations"].sum()
    for test in wanted.itertuples():
        rows = table[table["source"] == test.file]
        rows = rows[
            (rows["run"] == rows["run"].unique()[int(test.invocation) - 1]) & (rows["operation"] == test.operation)
        ]
        rates, first = rows["bandwidth_bytes_per_s"] / MIB, rows.iloc[0]
        options = json.loads(first["options"])
        assert (rates.mean(), rates.max()) == pytest.approx((test.mean_mib_s, test.max_mib_s), rel=1e-4), test
        assert (first["method"], first["ranks"], first["nodes"]) == (test.api.upper(), test.tasks, test.nodes), test
        assert len(rows) == test.iterations, test
        for name in ("file_per_process", "transfer_bytes", "block_bytes"):
            assert options[name] == getattr(test, name), test
        # The size gives the duration as exactly as IOR prints them: two decimals, and none from 3600 on.
        gap = (rows["bytes"] / MIB / rates - rows["seconds"]).abs()
        assert (gap <= 0.005 + rows["seconds"] * np.where(rates < 3600, 0.005, 0.5) / rates).all(), test
    # No two invocations have the same options.
    assert table["series"].nunique() == len(wanted)


def test_reframe_files_give_each_metric_with_its_unit(importer, samples):
    for file in expected(samples / "reframe").itertuples():
        rows = importer.rows(samples / "reframe" / file.file).query("source == @file.file")
        assert (len(rows), ";".join(rows["metric"].unique())) == (file.values, file.metric_names)
        first = rows.fillna({"unit": "null"}).iloc[0]
        assert (first["metric"], first["value"], first["unit"]) == (
            file.first_metric,
            file.first_value,
            file.first_unit,
        )


def test_darshan_logs_add_up_to_pydarshans_own_totals(importer, samples):
    darshan = pytest.importorskip("darshan")
    for path in sorted((samples / "darshan").glob("*.darshan")):
        with darshan.DarshanReport(str(path), read_all=False) as report:
            if not report.modules:
                assert "no results" in importer.outcome(path).reason
                continue
            report.mod_read_all_records("MPI-IO")
            ranks = report.metadata["job"]["nprocs"]
            totals = darshan.backend.cffi_backend.accumulate_records(report.records["MPI-IO"].to_df(), "MPI-IO", ranks)
        rows = importer.rows(path).query("source == @path.name")
        assert (rows["bytes"].sum(), set(rows["ranks"])) == (totals.derived_metrics.total_bytes, {ranks})
        assert rows["seconds"].sum() == pytest.approx(totals.derived_metrics.agg_time_by_slowest)
    assert importer.table()["run"].nunique() == 4


def test_a_darshan_log_that_is_cut_short_gives_no_rows(importer, samples):
    pytest.importorskip("darshan")
    content = (samples / "darshan" / "nersc_vpic.darshan").read_bytes()
    for length in (100, 1000, len(content) // 2, len(content) - 100):
        assert "log is damaged" in importer.outcome(content[:length]).reason


def test_a_year_of_daily_tests_keeps_its_series_apart(importer, samples):
    path = samples / "series" / "tokio_cori_tidy.csv"
    rows = importer.rows(path, columns={"time": "start_utc", "bandwidth_bytes_per_s": "mib_per_s"})
    stated = pd.read_csv(path)
    series = stated.groupby(["system", "file_system", "app", "layout", "operation"], sort=False).ngroup()
    assert rows["series"].factorize()[0].tolist() == series.tolist()
    assert (rows["bandwidth_bytes_per_s"] / MIB).tolist() == pytest.approx(stated["mib_per_s"].tolist())
