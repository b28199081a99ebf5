"""Expands a study's `methods` and `settings` into variants: one method with one value of each setting."""

import itertools
from collections import Counter
from collections.abc import Collection, Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, ValidationError

from ckptlab.documents import Model, as_list, as_text, explain_errors, format_error, lower_case, matching, validate
from ckptlab.errors import UserError, collect_errors, raise_errors, suggestion
from ckptlab.study.methods import Method, methods
from ckptlab.study.settings import SURROUNDINGS, Settings, spell

MAX_SWEEP_SIZE = 1000
MAX_VARIANT_COUNT = 10_000
# Each combination holds a copy of the mapping.
MAX_MAPPING_SIZE = 100


def _check_method_name(name: str) -> str:
    if name not in methods():
        raise ValueError(f"is '{name}', which is no method. {suggestion(name, methods())}")
    return name


class Variant(Model):
    label: Annotated[str, matching(r"[^\x00-\x1f\x7f]{1,300}", "A label is one short line of text.")]
    method: Annotated[str, AfterValidator(_check_method_name)]
    settings: Settings = Settings()

    @property
    def traits(self) -> Method:
        return methods()[self.method]

    @property
    def condition(self) -> str | None:
        return None if self.settings.fault == "none" else self.settings.fault

    @property
    def full_label(self) -> str:
        """Unique within a study."""
        mode = self.settings.mode
        return " ".join(filter(None, [self.label, mode if mode in ("async", "staged") else None, self.condition]))


# With no checkpoints the method makes no difference, so a study has this once, whatever it sweeps.
NO_CHECKPOINTS = Variant(label="none", method="sync", settings=Settings(mode="none"))


def expand(entries: Any, shared: Any, source: str) -> list[Variant]:
    errors: list[str] = []
    if not entries:
        errors.append(f"{source}: methods is missing or empty. Choose from: {', '.join(methods())}.")
    if not isinstance(shared, dict):
        errors.append(f"{source}: settings must have the form {{key: value, ...}}.")
        shared = {}
    with collect_errors(errors):
        _expand_settings(shared, source)
    entries = [name.strip() for name in entries.split(",")] if isinstance(entries, str) else as_list(entries or [])
    variants: list[Variant] = []
    for index, entry in enumerate(entries):
        with collect_errors(errors):
            variants += _expand_entry(entry, shared, source, index)
        if max(len(variants), len(entries)) > MAX_VARIANT_COUNT:
            raise_errors([*errors, f"{source}: methods exceeds the limit of {MAX_VARIANT_COUNT:,} combinations."])
    raise_errors(errors)
    if any(variant.settings.mode == "none" for variant in variants):
        variants = [NO_CHECKPOINTS, *(variant for variant in variants if variant.settings.mode != "none")]
    errors = [
        f"{source}: settings.{key} applies to none of the methods. {_takers(key)}"
        for key in shared
        if key not in SURROUNDINGS and not any(variant.traits.takes(key) for variant in variants)
    ]
    raise_errors([*errors, *_find_duplicates(variants, source)])
    return variants


def _takers(key: str) -> str:
    return f"It is for {', '.join(name for name, method in methods().items() if method.takes(key))}."


def _expand_entry(entry: Any, shared: dict[str, Any], source: str, number: int) -> list[Variant]:
    if lower_case(entry) in ("none", {"mode": "none"}):
        return [NO_CHECKPOINTS]
    own = dict(entry) if isinstance(entry, dict) else {"method": entry}
    if "method" not in own:
        raise UserError(f"{source}: methods[{number}] needs the form {{method: direct, files_per_mu: 2}}.")
    name, label = str(lower_case(own.pop("method"))), own.pop("label", None)
    if name not in methods():
        raise UserError(f"{source}: methods[{number}] is '{name}', which is no method. {suggestion(name, methods())}")
    method = methods()[name]
    place: list[str | int] = ["methods", number]
    asked = {key: value for key, value in shared.items() if method.takes(key)} | own
    errors = [
        f"{source}: methods[{number}].{key} does not apply to {name}. {_takers(key)}"
        for key in own
        if key in Settings.model_fields and not method.takes(key)
    ]
    if isinstance(label, list | dict):
        errors.append(f"{source}: methods[{number}].label must be text. Quote it if it contains brackets.")
    with collect_errors(errors):
        combinations = _expand_settings(asked, source, number, own)
    raise_errors(errors)

    # A sweep may cross modes with what only one of them has. Those crossings are left out.
    if not (combinations := [each for each in combinations if each.mode == "staged" or not _needs_staged(each)]):
        raise UserError(
            f"{source}: methods[{number}] has portable_last or the fault lose_local, which need mode: staged."
        )

    # The same goes for a sensor, which only an adaptive schedule has.
    if any(each.schedule == "adaptive" for each in combinations):
        plain = {"sensor": Settings().sensor}
        unique = (each if each.schedule == "adaptive" else each.model_copy(update=plain) for each in combinations)
        combinations = list({each.model_dump_json(): each for each in unique}.values())
    elif any(each.sensor == "command" for each in combinations):
        raise UserError(f"{source}: methods[{number}] has a sensor, which needs schedule: adaptive.")

    if any(each.writers_per_node and "NumAggregators" in each.parameters for each in combinations):
        raise UserError(f"{source}: methods[{number}] has both writers_per_node and NumAggregators. Keep one.")

    swept = {key for key in asked if len({str(getattr(each, key)) for each in combinations}) > 1}
    shown = swept if label is not None else swept | set(own) | (set(asked) - set(SURROUNDINGS))
    variants = []
    for settings in combinations:
        # Every engine of a sweep is named, the default too.
        named = ({"engine": settings.engine} if "engine" in swept else {}) | settings.changed()
        parts = [spell(key, value) for key, value in named.items() if key in shown]
        text = str(name if label is None else as_text(label)) + (f"[{','.join(parts)}]" if parts else "")
        if label is not None and text in methods() and (text != name or settings.changed()):
            raise UserError(f"{source}: methods[{number}].label is '{text}', the name of an untuned method.")
        variants.append(validate(Variant, {"label": text, "method": name, "settings": settings}, source, place))
    return variants


def _needs_staged(settings: Settings) -> bool:
    return settings.portable_last or settings.fault == "lose_local"


def _expand_settings(
    requested: dict[str, Any], source: str, entry_index: int = 0, entry_keys: Collection[str] = ()
) -> list[Settings]:
    """Keys outside `entry_keys` come from `settings`, so their errors are reported there, once for all methods."""

    def locate_key(key: str | int) -> list[str | int]:
        return ["methods", entry_index] if key in entry_keys else ["settings"]

    errors = [
        format_error(source, [*locate_key(key), key], "is an empty list. Give at least one value.")
        for key, value in requested.items()
        if value == []
    ]
    combinations = sweep({key: value for key, value in requested.items() if value != []})
    if not 0 < len(combinations) <= MAX_SWEEP_SIZE:
        section = "methods" if entry_keys else "settings"
        raise_errors([*errors, f"{source}: a sweep under {section} must have 1 to {MAX_SWEEP_SIZE} combinations."])
    settings = []
    for combination in combinations:
        with collect_errors(errors):
            try:
                settings.append(Settings.model_validate(combination))
            except ValidationError as failure:
                raise_errors(
                    format_error(source, [*locate_key(location[0] if location else ""), *location], message)
                    for location, message in explain_errors(Settings, failure)
                )
    raise_errors(errors)
    return settings


def sweep(requested: dict[str, Any]) -> list[dict[str, Any]]:
    """Every choice of one value from each list, also in a nested mapping such as `hints`.

    It stops after MAX_SWEEP_SIZE + 1 combinations.
    """
    if len(requested) > MAX_MAPPING_SIZE:
        raise UserError(f"A mapping of settings has {len(requested):,} keys, but the limit is {MAX_MAPPING_SIZE}.")
    axes = []
    combination_count = 1
    for value in requested.values():
        # Once the product is over the limit, further axes need only one value.
        max_length = MAX_SWEEP_SIZE + 1 if combination_count <= MAX_SWEEP_SIZE else 1
        axes.append(list(itertools.islice(_iterate_choices(value), max_length)))
        combination_count *= len(axes[-1])
    choices = itertools.islice(itertools.product(*axes), MAX_SWEEP_SIZE + 1)
    return [dict(zip(requested, choice, strict=True)) for choice in choices]


def _iterate_choices(value: Any) -> Iterator[Any]:
    for choice in as_list(value):
        yield from sweep(choice) if isinstance(choice, dict) else [choice]


def _find_duplicates(variants: list[Variant], source: str) -> Iterator[str]:
    labels = Counter(variant.full_label for variant in variants)
    configurations = Counter((variant.method, variant.settings.model_dump_json()) for variant in variants)
    for variant in variants:
        if max(labels[variant.full_label], configurations[variant.method, variant.settings.model_dump_json()]) > 1:
            yield f"{source}: methods has '{variant.full_label}' twice. List each configuration once."
