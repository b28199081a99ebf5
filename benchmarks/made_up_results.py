"""A made-up results folder with something for every page: the input of benchmarks/portal.py and the portal's tests."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ckptlab.results.reading import FORMAT_KEY
from ckptlab.results.run_folder import FORMAT, RunFolder
from ckptlab.results.table import typed, write_parquet
from ckptlab.storage import canonical, digest
from ckptlab.study.loading import load_study, shipped_studies
from ckptlab.units import GIB

SECONDS = {"sync": 2.0, "para": 9.0, "pacnt": 2.6, "par_r": 1.8, "direct": 1.0}
GROWTH = {"BP3": 3.0, "BP4": 1.0, "BP5": 1.0}
STEPS = 100
_SERIES = ["point", "method", "mode", "operation", "metric", "condition", "role", "load", "settings"]
_USUAL = {"origin": "measured", "partition": "default", "scratch": "/scratch", "filesystem": "lustre", "status": "ok"}
_USUAL |= {"workload": "gysela", "stream": "restart", "mode": "blocking", "operation": "write"}
_USUAL |= {"options": "{}", "settings": "{}", "effective_settings": canonical({"hints": {}, "striping": "1 x 1 MiB"})}

Row = dict[str, Any]


def _point(mu: int) -> Row:
    shape = {"mu": mu, "ranks_r": 8, "ranks_theta": 16, "mesh": "512x1024x128x128", "ranks": 128 * mu, "nodes": 4 * mu}
    return shape | {"point": f"mu {mu}, 8x16, {shape['mesh']}", "bytes": 64 * GIB * mu, "files": mu}


def _layouts() -> list[Row]:
    return [
        _point(mu) | {"method": method, "operation": operation, "seconds": seconds * mu**0.9}
        for mu, (method, seconds), operation in product([8, 16, 32, 64, 96], SECONDS.items(), ["write", "read"])
    ]


def _tuning() -> list[Row]:
    return [
        _point(mu)
        | {"method": f"direct[files_per_mu={files},queue_depth={depth}]", "seconds": mu / files**0.4 + 8 / depth}
        | {"settings": canonical({"files_per_mu": files, "queue_depth": depth})}
        for mu, files, depth in product([8, 16], [2, 4, 8, 16, 32], [1, 2, 8, 16, 32])
    ]


def _loops() -> list[Row]:
    rows = []
    for mu in (8, 16, 32, 64):
        rows.append(_point(mu) | {"method": "none", "mode": "none", "operation": "simulation", "seconds": 100})
        for method, (mode, share) in product(["sync", "direct"], {"blocking": 1, "async": 0.1}.items()):
            row, seconds = _point(mu) | {"method": method, "mode": mode}, SECONDS[method] * mu
            rows.append(row | {"seconds": seconds, "stall_seconds": share * seconds})
            rows.append(row | {"operation": "read", "seconds": seconds / 2})
            rows.append(row | {"operation": "simulation", "seconds": 100 + (1 + share) * seconds})
    return rows


def _crashes() -> list[Row]:
    trial = {"operation": "recovery", "metric": "relaunches", "value": 1}
    faults = ["kill", "kill_in_write", "flip_data", "truncate", "full_disk"]
    return [
        _point(8) | trial | {"method": method, "mode": mode, "condition": fault}
        for method, mode, fault in product(SECONDS, ["blocking", "async"], faults)
    ]


def _streams() -> list[Row]:
    rows = []
    for ranks, (engine, growth), writers in product([96, 192, 384], GROWTH.items(), [1, 4]):
        row = {"workload": "gtc", "stream": "particles", "point": f"{ranks} ranks, {STEPS} steps", "ranks": ranks}
        row |= {"method": f"adios2[engine={engine},writers_per_node={writers}]"}
        row |= {"settings": canonical({"engine": engine, "writers_per_node": writers})}
        rows.append(row | {"seconds": growth / writers, "bytes": GIB, "files": writers * ranks // 6, "index_files": 2})
        rows += [row | {"metric": name, "value": growth} for name in ("step_growth", "metadata_seconds")]
    return rows


def _interference() -> list[Row]:
    rows = [{"method": method, "seconds": seconds, "role": "checkpoint"} for method, seconds in SECONDS.items()]
    rows = [row | {"condition": "alone"} for row in rows]
    for nodes in (4, 8, 12, 16):
        load = {"load": f"{nodes} nodes, write 8MiB", "load_pattern": "write 8MiB"}
        beside = load | {"condition": "together", "overlap": 1, "load_nodes": nodes, "load_ranks": 8 * nodes}
        rows.append(beside | {"role": "load", "workload": "load", "condition": "alone", "seconds": 16 / nodes})
        for method, seconds in SECONDS.items():
            rows.append(beside | {"method": method, "role": "checkpoint", "seconds": seconds * (1 + nodes / 8)})
            rows.append(beside | {"method": method, "role": "load", "workload": "load", "seconds": 24 / nodes})
    return [_point(8) | row for row in rows] + [_point(16) | row for row in rows[:5]]


STUDIES = {
    "tuning": _tuning,
    "async-restart": _loops,
    "crash-recovery": _crashes,
    "gtc-metadata": _streams,
    "interference": _interference,
    "gysela-weak-4": _layouts,
}


def _template(study: str, rounds: int) -> pa.Table:
    rows = [
        _USUAL | row | {"study": study, "round": number + 1} for number in range(rounds) for row in STUDIES[study]()
    ]
    frame = typed(pd.DataFrame(rows))
    frame["base_method"] = frame["method"].str.replace(r"\[.*", "", regex=True)
    frame["id"] = frame.index.astype("str")
    frame["launch"] = frame["allocation"] = frame["round"].astype("str").str.zfill(4)
    frame["series"] = [digest(values) for values in frame[_SERIES].astype("str").fillna("").to_numpy().tolist()]
    frame[["oversubscribed", "emulated"]] = False
    table = pa.Table.from_pandas(typed(frame), preserve_index=False)
    return table.replace_schema_metadata(table.schema.metadata | {FORMAT_KEY: str(FORMAT).encode()})


def _measured(template: pa.Table, run: str, site: str, time: pd.Timestamp, upgraded: bool, seed: int) -> pa.Table:
    """After the upgrade `direct` takes half as long again. In one run of fifty, the first round of `para` fails."""
    noise = np.exp(np.random.default_rng(seed).normal(0, 0.04, len(template)))
    method = template["method"].to_numpy()
    failed = (method == "para") & (template["round"].to_numpy() == 1) & (seed % 50 == 1)
    factor = np.where(failed, np.nan, noise * np.where(upgraded & (method == "direct"), 1.5, 1))
    values = {name: template[name].to_numpy() * factor for name in ("seconds", "stall_seconds", "value")}
    values["close_seconds"] = 0.8 * values["seconds"]
    values["bandwidth_bytes_per_s"] = template["bytes"].to_numpy() / values["seconds"]
    software = {"compiler": "GNU 15.3.0", "hdf5": "1.14.6", "mpi": f"Open MPI v5.0.{10 if upgraded else 9}"}
    same = {"run": run, "site": site, "time": time, "software": canonical(software)}
    columns = {name: pa.array(column, from_pandas=True) for name, column in values.items()}
    columns |= {name: pa.repeat(value, len(template)) for name, value in same.items()}
    columns |= {name: pc.utf8_replace_slice(template[name], 0, 0, f"{run}/") for name in ("id", "launch", "allocation")}
    columns["series"] = pc.utf8_replace_slice(template["series"], 0, 0, f"{site}-")
    columns["status"] = pa.array(np.where(failed, "failed", "ok"))
    columns["reason"] = pa.array(np.where(failed, "no space left on device", ""), mask=~failed)
    return pa.table([columns.get(name, template[name]) for name in template.column_names], schema=template.schema)


def _store_details(folder: RunFolder, table: pa.Table, ranks: int) -> None:
    """Rank 3 straggles, and BP3's steps grow."""
    timed = table.select(["id", "seconds", "settings"]).drop_null().to_pandas()
    times = timed[["id", "seconds"]].merge(pd.DataFrame({"rank": range(ranks)}), how="cross")
    share = np.where(times["rank"] == 3, 0.8, 0.4) * np.random.default_rng(0).uniform(0.95, 1, len(times))
    times = times.assign(host="node-" + (times["rank"] // 32).astype("str"), close_seconds=times["seconds"] * share)
    write_parquet(times, folder.detail_file("rank_times"))
    steps = timed[timed["settings"].str.contains("engine")].merge(
        pd.DataFrame({"step": range(1, STEPS + 1)}), how="cross"
    )
    steps["seconds"] *= np.where(steps["settings"].str.contains("BP3"), 0.5 + steps["step"] / STEPS, 1) / STEPS
    write_parquet(steps[["id", "step", "seconds"]], folder.detail_file("step_times"))


def fill(results: Path, studies: Sequence[str], sites: int, rounds: int, ranks: int = 8, detailed: int = 24) -> int:
    """Runs these studies in turn at each site, and gives the number of rows. Only the newest have times per rank."""
    templates = {study: _template(study, rounds) for study in set(studies)}
    shipped = {name: name if name in shipped_studies() else "quickstart" for name in templates}
    designs = {name: load_study(each).model_dump(mode="json") | {"name": name} for name, each in shipped.items()}
    runs = list(product(range(len(studies)), range(sites)))
    for number, (day, place) in enumerate(runs):
        study, site = studies[day], f"site-{place + 1}"
        time = pd.Timestamp("2025-01-01", tz="UTC") + pd.Timedelta(days=day, minutes=place)
        folder = RunFolder(results / f"{time:%Y%m%d-%H%M%S}-{study}-{number:06x}")
        upgraded = place == sites - 1 and day >= 0.6 * len(studies)
        table = _measured(templates[study], folder.name, site, time, upgraded, seed=number)
        where = {"name": site, "scratch": ["/scratch"], "partitions": [{"name": "default"}]}
        plan = {"study": designs[study], "changes": [], "site": where}
        # Not ckptlab's own writers, whose flushes would take most of the benchmark's time.
        folder.path.mkdir(parents=True)
        pq.write_table(table, folder.table_file, compression="zstd", write_page_checksum=True)
        described = {"format": FORMAT, "created": time.isoformat(), "launches": rounds, "plan": plan}
        described["study_as_asked"] = None
        folder.description_file.write_text(canonical(described))
        if number >= len(runs) - detailed:
            _store_details(folder, table, ranks)
    return sites * sum(len(templates[study]) for study in studies)
