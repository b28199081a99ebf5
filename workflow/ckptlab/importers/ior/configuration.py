"""What an IOR test was asked to do. It comes out the same for every version, verbosity and output format."""

import re
from typing import Any, NamedTuple

from ckptlab.importers.ior.command_line import options_of
from ckptlab.importers.ior.log import Test
from ckptlab.importers.paths import lasting_folder, lasting_name
from ckptlab.units import KIB, format_bytes, parse_size

# These name files, steer the output, or repeat what IOR prints as well. Any other option makes a series of its own.
_NOT_SETTINGS = {
    *("testfile", "summaryfile", "summaryformat", "summaryalways", "saverankperformancedetailscsv"),
    *("saveperopdatacsv", "verbose", "showhints", "refnum", "debug", "platform", "outlierthreshold"),
    *("repetitions", "readfile", "writefile", "keepfile", "keepfilewitherror", "quitonerror", "warningaserrors"),
    *("settimestampsignature", "random-offset-seed", "reordertasksrandomseed", "stonewallingstatusfile"),
    *("api", "blocksize", "transfersize", "segmentcount", "numtasks", "fileperproc", "deadlineforstonewalling"),
    *("reordertasksconstant", "dfs.cont", "daos.cont"),
}


class Configuration(NamedTuple):
    api: str | None
    scratch: str | None
    tasks: int | None
    nodes: int | None
    options: dict[str, Any]
    settings: dict[str, Any]
    # Whether writes were timed until flushed. None: the output does not say.
    flushed: bool | None

    @property
    def files(self) -> int | None:
        return {True: self.tasks, False: 1, None: None}[self.options["file_per_process"]]

    @property
    def point(self) -> str:
        layout = {True: "file per process", False: "shared file", None: None}[self.options["file_per_process"]]
        segments = f"{self.options['segments']} x " if self.options["segments"] not in (None, 1) else ""
        block, transfer = (format_bytes(self.options[name]) for name in ("block_bytes", "transfer_bytes"))
        return ", ".join(filter(None, [f"{self.tasks or '?'} tasks", layout, f"{segments}{block} by {transfer}"]))


def configuration_of(test: Test) -> Configuration:
    facts, command = test.facts, test.invocation.get("Command line")
    typed = options_of(command or "ior")
    # What a script sets is not on the command line.
    all_typed = command is not None and "script" not in typed

    tasks = _count(facts.get("tasks") or facts.get("clients"))
    per_node = _count(facts.get("clients per node") or facts.get("clients", "").partition("(")[2])
    nodes = _count(facts.get("nodes")) or (tasks // per_node if tasks and per_node and not tasks % per_node else None)
    segments = _count(facts.get("segments") or facts.get("pattern", "").partition("(")[2])
    access = facts.get("access")
    options = {
        "block_bytes": _size(test.results[0].block_kib, typed.get("blocksize"), facts.get("blocksize")),
        "transfer_bytes": _size(test.results[0].transfer_kib, typed.get("transfersize"), facts.get("xfersize")),
        "segments": segments or (_count(str(typed.get("segmentcount", 1))) if all_typed else None),
        "file_per_process": access.startswith("file-per-process") if access else None,
        "tasks_per_node": per_node,
        "stonewall_seconds": _count(facts.get("stonewallingTime") or facts.get("Using stonewalling")),
    }

    settings: dict[str, Any] = {
        name: lasting_name(value) if isinstance(value, str) and ("/" in value or name == "script") else value
        for name, value in typed.items()
        if name not in _NOT_SETTINGS and value != 0
    }
    printed = {
        "collective": "collective" in facts.get("type", access or ""),
        "randomoffset": facts.get("ordering in a file", "").startswith("random"),
        "reordertasksconstant": facts.get("ordering inter file", "").startswith("constant"),
        "reordertasksrandom": facts.get("ordering inter file", "").startswith("random"),
    }
    settings = {name: 1 for name, is_set in printed.items() if is_set} | settings
    settings |= {f"hint.{name}": value for name, value in test.hints.get("passed", {}).items()}
    if "script" in typed:
        # A script's tests may differ in options that IOR does not print.
        settings["script_test"] = facts.get("TestID")

    flushed = bool(typed.get("fsync") or typed.get("fsyncperwrite") or facts.get("fsync") == "1")
    is_known = flushed or all_typed or "fsync" in facts
    return Configuration(
        api=next(iter(facts.get("api", "").upper().split()), None),
        scratch=_scratch(facts),
        tasks=tasks,
        nodes=nodes,
        options=options,
        settings=settings,
        flushed=flushed and "no_fsync" not in test.invocation if is_known else None,
    )


def _count(text: str | None) -> int | None:
    match = re.match(r"\d{1,15}", text or "")
    return int(match[0]) or None if match else None


def _size(printed_kib: str, typed: str | int | None, shown: str | None) -> int:
    """IOR rounds the sizes that it prints, so an exact one is preferred if it agrees."""
    rounded = round(float(printed_kib) * KIB)
    whole = re.fullmatch(r"(\d{1,15}) (?:bytes|([KMGT]iB))", shown or "")
    for exact in (parse_size(whole[1] + (whole[2] or "")) if whole else None, typed):
        if isinstance(exact, int) and abs(exact - rounded) <= KIB / 2:
            return exact
    return rounded


def _scratch(facts: dict[str, str]) -> str | None:
    # ROMIO takes the file system's type as a prefix, as in ufs:/scratch/file.
    file = re.sub(r"^\w+:", "", facts.get("test filename", ""))
    if file.startswith("/"):
        return lasting_folder(file.rpartition("/")[0] or "/")
    # IOR 3 prints the absolute folder of a relative name.
    return lasting_folder(facts.get("Path", ""))
