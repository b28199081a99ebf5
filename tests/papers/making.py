"""Papers, and made-up runs of their studies."""

import numpy as np
import pandas as pd
import yaml

from ckptlab.analysis.claims.verdicts import verdicts
from ckptlab.papers.loading import load_paper
from ckptlab.papers.run_record import RunRecord
from ckptlab.results.plain_rows import records
from ckptlab.results.run_folder import RunFolder, write_versioned
from ckptlab.results.table import typed, write_table
from ckptlab.site.local import local_site
from ckptlab.storage import canonical
from ckptlab.study.loads import load_columns

STUDY = {
    "mesh": {"r": 64, "theta": 64, "phi": 32, "vpar": 32},
    "ranks_per_node": 2,
    "points": [{"mu": 2, "ranks_r": 2}, {"mu": 8, "ranks_r": 2}],
    "methods": ["sync", "para", "pacnt"],
    "rounds": 5,
}


def document(*claims, study=STUDY, **keys):
    common = {"says": "So it says.", "where": "Section 1", "study": "sweep"}
    claims = [common | {"name": f"claim-{number}"} | claim for number, claim in enumerate(claims)]
    source = {"title": "A paper", "authors": "Nobody", "year": 2020, "machine": "Theirs"}
    return source | {"studies": {"sweep": study}, "claims": claims} | keys


def paper_of(folder, *claims, **keys):
    path = folder / "mine.yaml"
    path.write_text(yaml.safe_dump(document(*claims, **keys)))
    return load_paper(str(path))


def run_of(study, seconds=lambda turn: 1.0, *, rounds=5, noise=0.02, seed=0, run="run-1", day=1, **columns):
    """The writes of a study. `seconds` is given a row, with `at` and `under`: the positions of its point and load."""
    rows = []
    for at, point in enumerate(study.points):
        nodes = -(-point.rank_count // (study.ranks_per_node or point.rank_count))
        shared = {"point": str(point), "ranks": point.rank_count, "nodes": nodes, "at": at, "operation": "write"}
        for variant, load in study.turns:
            turn = shared | load_columns(load) | {"condition": study.condition(variant, load), "bytes": point.bytes}
            turn["under"] = study.loads.index(load) if load else None
            if variant:
                turn |= {"method": variant.label, "base_method": variant.method, "mode": variant.settings.mode}
                turn["settings"] = canonical(variant.settings.changed())
                for stream in point.streams(variant, nodes):
                    role = {"role": "checkpoint" if study.loads else None}
                    rows.append(turn | role | {"stream": stream.name, "files": stream.files})
            if load:
                rows.append(turn | {"role": "load", "nodes": load.nodes, "stream": variant and "restart"})
    table = pd.DataFrame([row | {"seconds": seconds(row), "round": n + 1} for row in rows for n in range(rounds)])
    table["seconds"] *= np.exp(np.random.default_rng(seed).normal(0, noise, len(table)))
    known = {"run": run, "time": f"2026-01-{day:02}", "origin": "measured", "site": "big", "study": study.name}
    known |= {"status": "ok", "options": canonical(study.options()), "allocation": table["round"].astype(str)}
    return typed(table.assign(**(known | {"close_seconds": table["seconds"]} | columns)))


def judge(table, paper, run_records=None, **options):
    return records(verdicts(table, [paper], run_records, **options))


def record_of(asked, plan):
    return {"run-1": RunRecord(asked, plan.study, plan.changes)}


def store(results, table, study, asked=None, changes=()):
    """As a finished run."""
    folder = RunFolder(results / table["run"].iloc[0])
    site = local_site().model_dump(mode="json") | {"name": table["site"].iloc[0]}
    plan = {"study": study.model_dump(mode="json"), "changes": list(changes), "site": site}
    known = {"created": str(table["time"].iloc[0]), "ckptlab": "0", "plan": plan}
    write_versioned(folder.description_file, known | {"study_as_asked": asked and asked.model_dump(mode="json")})
    write_table(table, folder.table_file)
    return folder
