"""Repeats a stored run's study."""

from dataclasses import replace
from pathlib import Path

from ckptlab.documents import validate
from ckptlab.errors import UserError
from ckptlab.results.run_folder import RunFolder, run_folders
from ckptlab.results.run_names import full_name, resolve_directory_name
from ckptlab.study.planning import Request
from ckptlab.study.workloads import STUDY_TYPES, AnyStudy


def find_run(results: Path, name_or_path: str) -> RunFolder:
    """A run in the results folder, or one that a colleague has sent."""
    elsewhere = RunFolder(Path(name_or_path).resolve())
    if elsewhere.description_file.is_file():
        return elsewhere
    folders = {folder.name: folder for folder in run_folders(results)}
    return folders[full_name(resolve_directory_name(results, name_or_path), folders)]


def stored_study(run: RunFolder) -> AnyStudy:
    """The study as that run ran it."""
    study = run.description().get("plan", {}).get("study")
    if not isinstance(study, dict) or study.get("workload") not in STUDY_TYPES:
        raise UserError(f"{run.name} holds no study: ckptlab did not measure it.")
    return validate(STUDY_TYPES[study["workload"]], study, str(run.description_file))


def repeating(request: Request, original: RunFolder) -> Request:
    """It is not shrunk again unless the user asks, and it still says how the original had been shrunk."""
    description = original.description()
    return replace(
        request,
        study=request.study.model_copy(update={"fit": False}),
        earlier_changes=tuple(description["plan"]["changes"]),
        as_first_asked=description["study_as_asked"],
    )
