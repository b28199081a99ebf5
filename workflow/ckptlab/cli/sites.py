"""`ckptlab init` and `ckptlab doctor`."""

from operator import itemgetter
from pathlib import Path
from typing import Annotated

import typer

from ckptlab.cli.options import Format, FormatOption, PartitionOption, SiteOption
from ckptlab.cli.output import note, print_rows
from ckptlab.errors import UserError

_HEADER = "# Written by `ckptlab init`. Check it with `ckptlab doctor`; docs/clusters.md lists every key.\n"


def init(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: the cluster's own name.")] = None,
    scratch: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="A scratch folder. Repeat for several. Default: those found."),
    ] = None,
    reframe_config: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The site's own ReFrame configuration, to use as it is."),
    ] = None,
    system: Annotated[str | None, typer.Option(help="Its system. Default: the one that matches this host.")] = None,
    environment: Annotated[str | None, typer.Option(help="Its programming environment. Default: the first.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: sites/NAME.yaml.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing site file.")] = False,
) -> None:
    """Write a site file from what this login node shows. Load your MPI and HDF5 modules first."""
    import json
    import re
    import shlex

    import yaml

    from ckptlab.documents import validate
    from ckptlab.site import discovery
    from ckptlab.site.file_systems import file_system_of
    from ckptlab.site.from_reframe import with_reframe
    from ckptlab.site.loading import SITES_FOLDER
    from ckptlab.site.site import SCHEDULER_NAME_PATTERN, Site
    from ckptlab.storage import replacing

    name = name or discovery.cluster_name()
    if name == "local":
        raise UserError("`local` is the name of the built-in site. Choose another.")
    site = discovery.discover()
    guessed = site["scheduler"] not in ("local", "slurm", "squeue")
    if reframe_config:
        site = with_reframe(site, reframe_config, system, environment, note)
    for partition in list(site["partitions"]):
        if not re.fullmatch(SCHEDULER_NAME_PATTERN, partition["name"]):
            note(f"Skipped partition {partition['name']!r}: its name would be unsafe in a job script.")
            site["partitions"].remove(partition)
    site = {"name": name} | site
    folders = [folder.resolve() for folder in scratch] if scratch else discovery.scratch_folders()
    validate(Site, site | {"scratch": folders}, "The site as found")
    path = output or SITES_FOLDER / f"{name}.yaml"
    if path.exists() and not force:
        raise UserError(f"{path} exists. Choose another name, or replace it with --force.")

    partitions = site.pop("partitions")
    text = _HEADER + yaml.safe_dump(site, sort_keys=False, default_flow_style=False) + "scratch:\n"
    for folder in folders:
        text += f"  - {json.dumps(str(folder), ensure_ascii=False)}  # {file_system_of(folder).type}\n"
    text += "partitions:\n" + "".join(
        f"  - {yaml.safe_dump(partition, sort_keys=False, default_flow_style=True, width=200)}"
        for partition in partitions
    )
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
    print(text)
    if guessed:
        note("Only Slurm is asked for its partitions' names and sizes. These are this node's: correct them.")
    note(f"Wrote {path}. Next: ckptlab doctor --site {shlex.quote(str(output or name))}")


def doctor(
    site: SiteOption = "local",
    partition: PartitionOption = None,
    scratch: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="Repeat for several. Default: all of the site's.")
    ] = None,
    form: FormatOption = Format.table,
) -> None:
    """Check a site, ending with a tiny real launch."""
    from ckptlab.execution.doctor import examine
    from ckptlab.execution.request import choose_places
    from ckptlab.site.loading import load_site

    described = load_site(site)
    findings = list(examine(*choose_places(described, partition or (), scratch or described.scratch), note))
    columns = {key: itemgetter(key) for key in ("status", "check", "subject", "detail")}
    print_rows([finding._asdict() for finding in findings], form, columns)
    raise typer.Exit(0 if all(finding.status == "ok" for finding in findings) else 2)
