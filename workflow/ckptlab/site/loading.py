"""Finds a site by name or path, and narrows it to the partitions and scratch folders of one run."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ckptlab.documents import read_mapping, validate
from ckptlab.errors import UserError, suggestion
from ckptlab.site.local import local_site
from ckptlab.site.site import Site
from ckptlab.storage import slug

SITES_FOLDER = Path("sites")


def load_site(name_or_path: str) -> Site:
    if name_or_path == "local":
        return local_site()
    named = {path.stem: path for path in sorted(SITES_FOLDER.glob("*.yaml"))}
    path = Path(name_or_path) if Path(name_or_path).is_file() else named.get(name_or_path)
    if path is None:
        raise UserError(
            f"'{name_or_path}' is no file and no site in {SITES_FOLDER}/. "
            f"{suggestion(name_or_path, ['local', *named])} `ckptlab init` describes a new one."
        )
    site = validate(Site, {"name": slug(path.stem)} | read_mapping(path), path.name).with_inheritance()
    reframe = site.reframe and site.reframe.model_copy(update={"config": _locate(site.reframe.config, path)})
    if reframe and not reframe.config.is_file():
        raise UserError(f"{path.name}: reframe.config is {reframe.config}, which is no file.")
    scratch = tuple(_locate(folder, path) for folder in site.scratch)
    return site.model_copy(
        update={"scratch": scratch, "node_local": _locate(site.node_local, path), "reframe": reframe}
    )


def _locate(written: Path, site_file: Path) -> Path:
    expanded = os.path.expandvars(written.expanduser())
    if unset := re.search(r"\$\{?([A-Za-z_]\w*)", expanded):
        raise UserError(f"{site_file.name}: {written} uses the variable {unset[1]}, which is not set.")
    return site_file.parent.absolute() / expanded


def narrow(site: Site, partitions: Sequence[str], scratch: Sequence[Path]) -> Site:
    """With none chosen, the first of each: a run spends node-hours only where it is asked to."""
    by_name = {partition.name: partition for partition in site.partitions}
    for name in partitions:
        if name not in by_name:
            raise UserError(f"Site {site.name} has no partition '{name}'. {suggestion(name, by_name)}")
    chosen = tuple(by_name[name] for name in dict.fromkeys(partitions)) or site.partitions[:1]
    folders = tuple(dict.fromkeys(folder.expanduser().resolve() for folder in scratch or site.scratch[:1]))
    return site.model_copy(update={"partitions": chosen, "scratch": folders})
