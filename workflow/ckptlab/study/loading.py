"""Finds a study by name or path, and applies --set overrides."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ckptlab.documents import as_list, explain_errors, format_error, lower_case, read_mapping
from ckptlab.errors import UserError, collect_errors, raise_errors, suggestion
from ckptlab.paths import root
from ckptlab.study.loads import expand_loads
from ckptlab.study.settings import Settings
from ckptlab.study.variants import expand
from ckptlab.study.workloads import STUDY_TYPES, AnyStudy
from ckptlab.yaml_parser import MAX_DEPTH, parse_yaml

MAX_POINT_COUNT = 10_000
# Points x methods x loads x rounds.
MAX_TRIAL_COUNT = 1_000_000


def shipped_studies() -> dict[str, Path]:
    return {path.stem: path for path in sorted((root() / "data" / "studies").glob("*.yaml"))}


def find_study(name_or_path: str) -> Path:
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    shipped = shipped_studies()
    if name_or_path not in shipped:
        raise UserError(f"'{name_or_path}' is no file and no shipped study. {suggestion(name_or_path, shipped)}")
    return shipped[name_or_path]


def load_study(name_or_path: str, overrides: Sequence[str] = ()) -> AnyStudy:
    path = find_study(name_or_path)
    document = read_mapping(path)
    document.setdefault("name", path.stem)
    apply_overrides(overrides, document)
    source = f"{path.name} with --set" if overrides else path.name
    errors: list[str] = []
    # Keyed by identity, since aliases let several entries be one object.
    entries = {id(entry): entry for entry in (document.get("settings"), *as_list(document.get("methods")))}
    for settings in entries.values():
        if isinstance(settings, dict) and "tree" in settings:
            with collect_errors(errors):
                settings["tree"] = [_read_tree(path.parent / str(name)) for name in as_list(settings["tree"])]
    with collect_errors(errors):
        study = parse_study(document, source)
    raise_errors(errors)
    return study


def _read_tree(path: Path) -> str:
    """The study holds the tree itself, so that a run records it and an edited tree makes a new run."""
    if not path.is_file():
        raise UserError(f"tree is {path}, which is not a file.")
    if "plugins" not in read_mapping(path):
        raise UserError(f"{path.name}: a PDI specification tree needs the key plugins.")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path.name}: PDI reads UTF-8 only. Save it as UTF-8.") from None


def parse_study(document: dict[str, Any], source: str) -> AnyStudy:
    document = dict(document)
    if isinstance(points := document.get("points"), list) and len(points) > MAX_POINT_COUNT:
        raise UserError(f"{source}: points has {len(points):,} entries, but the limit is {MAX_POINT_COUNT:,}.")
    shared_settings = document.pop("settings", None) or {}
    method_entries, load_entries = document.pop("methods", None), document.pop("loads", None)
    workload = document["workload"] = str(lower_case(document.get("workload", "gysela")))
    study_type = STUDY_TYPES.get(workload)
    errors = [] if study_type else [f"{source}: workload is '{workload}'. {suggestion(workload, STUDY_TYPES)}"]
    for key in [key for key in document if key in Settings.model_fields]:
        errors.append(f"{source}: {key} is a setting of methods. Put it under settings, as settings.{key}.")
        del document[key]
    with collect_errors(errors):
        variants = expand(method_entries, shared_settings, source)
    with collect_errors(errors):
        loads = expand_loads(load_entries, source)
    # Without `methods`, validation covers the other keys and skips the checks that relate them to the methods.
    expanded = {} if errors else {"methods": variants, "loads": loads}
    if study_type:
        with collect_errors(errors):
            study = _validate_study(study_type, document | expanded, source)
    raise_errors(errors)
    _check_trial_count(study, source)
    return study


def _validate_study(study_type: type[AnyStudy], document: dict[str, Any], source: str) -> AnyStudy:
    try:
        return study_type.model_validate(document)
    except ValidationError as failure:
        errors = explain_errors(study_type, failure)
    # These keys were removed before validation, so the model cannot suggest them or know that they are present.
    known_keys = [*study_type.model_fields, "settings"]
    messages = [
        format_error(source, location, f"is not a known key. {suggestion(str(location[0]), known_keys)}")
        if len(location) == 1 and location[0] not in known_keys
        else format_error(source, location, message)
        for location, message in errors
        if location != ("methods",)
    ]
    raise UserError("\n".join(messages))


def _check_trial_count(study: AnyStudy, source: str) -> None:
    trials_per_round = len(study.methods) * (len(study.loads) + 1)
    if (trial_count := len(study.points) * trials_per_round * study.rounds) > MAX_TRIAL_COUNT:
        raise UserError(
            f"{source}: points ({len(study.points):,}) x methods and loads ({trials_per_round:,}) x rounds "
            f"({study.rounds:,}) is {trial_count:,} trials, but the limit is {MAX_TRIAL_COUNT:,}. Split the study."
        )


def apply_overrides(overrides: Sequence[str], document: dict[str, Any]) -> None:
    errors: list[str] = []
    for override in overrides:
        with collect_errors(errors):
            _apply_override(override, document)
    raise_errors(errors)


def _apply_override(override: str, document: dict[str, Any]) -> None:
    path, equals, text = override.partition("=")
    keys = re.findall(r"[^.\[\]\s]+", path)
    if not equals or not 0 < len(keys) <= MAX_DEPTH:
        raise UserError(f"--set {override}: write key=value, as in rounds=3, mesh.r=64 or points[0].mu=2.")
    if keys[0] in Settings.model_fields:
        keys.insert(0, "settings")
    container: Any = document
    for depth, key in enumerate(keys):
        slot: str | int = key
        if isinstance(container, list) and re.fullmatch(r"[0-9]{1,9}", key) and int(key) < len(container):
            slot = int(key)
        elif not isinstance(container, dict):
            raise UserError(f"--set {override}: {'.'.join(keys[:depth])} has no entry {key}.")
        if depth == len(keys) - 1:
            container[slot] = parse_yaml(os.fsencode(text), f"--set {override}")
            return
        inner = container[slot] if isinstance(slot, int) else container.get(slot) or {}
        # A copy, because YAML anchors let several places share one object.
        container[slot] = inner.copy() if isinstance(inner, list | dict) else inner
        container = container[slot]
