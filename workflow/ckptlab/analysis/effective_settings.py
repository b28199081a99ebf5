"""Compares a variant's requested settings with those that took effect."""

import json
import re
from functools import lru_cache

import pandas as pd

from ckptlab.analysis.differences import Facts, facts_of
from ckptlab.analysis.groups import CASE, METHOD, group_numbers
from ckptlab.storage import canonical

_STRIPE_SETTINGS = ("stripe_count", "stripe_size")
# Requested values that the kernel or the file system resolves to another value.
_SYMBOLIC_VALUES = ("-1", "auto", "ranks", "nodes", "direct_reads")
_HINT_PREFIX = "hints."


def describe_ineffective_settings(rows: pd.DataFrame) -> pd.Series[str]:
    """For each row, a phrase for each setting that did not take effect as requested. Null if all did."""
    texts = rows[["settings", "effective_settings"]]
    pair = group_numbers(texts, ["settings", "effective_settings"])
    descriptions = [_describe(*values) for values in texts[~pair.duplicated()].fillna("{}").to_numpy()]
    return pd.Series(descriptions, dtype="str").take(pair.to_numpy()).set_axis(rows.index)


def merge_equivalent_variants(table: pd.DataFrame) -> pd.DataFrame:
    """Relabels each variant with the settings that took effect, and gives equivalent variants one identity.

    Two variants in a case are equivalent if they agree in every requested setting, taken at its effective value
    where the rows record one. `requested_method` and `requested_settings` keep the originals.
    """
    table = table.reset_index(drop=True)
    table = table.assign(requested_method=table["method"], requested_settings=table["settings"])
    is_recorded = (table["status"] == "ok") & table["effective_settings"].notna() & table["metric"].isna()
    if not (is_recorded & (table["settings"].fillna("{}") != "{}")).any():
        return table
    variant = group_numbers(table, [*CASE, *METHOD, "series"])
    recorded = table.loc[is_recorded, [*CASE, *METHOD, "series", "effective_settings"]].assign(variant=variant)
    recorded = recorded.drop_duplicates(["variant", "effective_settings"]).fillna({"settings": "{}"})
    names = sorted({name for text in recorded["settings"].unique() for name in _parse(text)})
    pairs = recorded[["settings", "effective_settings"]].to_numpy()
    recorded["applied"] = [canonical(_get_applied(settings, effective, names)) for settings, effective in pairs]
    distinct = recorded.drop_duplicates(["variant", "applied"]).sort_values("applied")
    variants = recorded.drop_duplicates("variant").set_index("variant")
    variants["applied"] = distinct["applied"].astype(object).groupby(distinct["variant"]).sum()
    # Two series with the same requested settings differ in something that the rows do not show.
    variants["repeat"] = variants.groupby([*CASE, "base_method", "settings"], dropna=False).cumcount()
    variants["group"] = group_numbers(variants, [*CASE, "base_method", "applied", "repeat"])

    variants["requested_method"] = variants["method"]
    variants[["method", "settings"]] = [
        _rewrite(*values) for values in variants[["method", "settings", "effective_settings"]].to_numpy()
    ]
    is_rewritten = variants["method"] != variants["requested_method"]
    ranked = variants.assign(length=variants["method"].str.len(), is_rewritten=is_rewritten)
    leaders = ranked.sort_values(["length", "is_rewritten", "method"]).drop_duplicates("group").set_index("group")
    is_ambiguous = leaders.duplicated([*CASE, "method"], keep=False)
    leaders["method"] = leaders["method"].mask(is_ambiguous, leaders["requested_method"])
    group = variant.map(variants["group"])
    return table.assign(
        **{key: table[key].mask(group.notna(), group.map(leaders[key])) for key in ("method", "settings", "series")}
    )


@lru_cache(maxsize=4096)
def _parse(text: str) -> Facts:
    # An imported table may hold any text, which names no setting.
    facts = facts_of({"": text})
    return {} if "" in facts else facts


def _get_applied(settings: str, effective_settings: str, names: list[str]) -> dict[str, str | None]:
    """The effective value of each name: None if it has no effect, and the requested value if none is recorded."""
    requested, effective = _parse(settings), _parse(effective_settings)

    def get_value(name: str) -> str | None:
        if name in _STRIPE_SETTINGS and effective.get("striping") == "none":
            return None
        if name.startswith(_HINT_PREFIX) and name.removeprefix(_HINT_PREFIX) in _list_ignored_hints(effective):
            return effective.get(name)
        return effective.get(name, requested.get(name))

    return {name: get_value(name) for name in names}


def _list_ignored_hints(effective: Facts) -> list[str]:
    return effective.get("ignored_hints", "").split(", ")


@lru_cache(maxsize=4096)
def _find_overrides(settings: str, effective_settings: str) -> dict[str, str | None]:
    """The requested settings that had no effect (None), or that took another value."""
    requested = _parse(settings)
    return {
        name: value
        for name, value in _get_applied(settings, effective_settings, list(requested)).items()
        if value is None or not _is_same_value(name, requested[name], value)
    }


def _is_same_value(name: str, requested: str, effective: str) -> bool:
    # ADIOS2 reports the engine BP4 as BP4Writer or BP4Reader.
    return requested in (effective, *_SYMBOLIC_VALUES) or (name == "engine" and effective.startswith(requested))


def _describe(settings: str, effective_settings: str) -> str | None:
    phrases = [
        f"{name} had no effect" if value is None else f"{name} was {value} instead of {_parse(settings)[name]}"
        for name, value in _find_overrides(settings, effective_settings).items()
    ]
    if reason := _parse(effective_settings).get("buffered_because"):
        phrases.append(f"I/O was buffered, because {reason}")
    return "; ".join(phrases) or None


def _rewrite(label: str, settings: str, effective_settings: str) -> tuple[str, str]:
    """The label and the settings, with each overridden setting removed or set to its effective value."""
    if not (overrides := _find_overrides(settings, effective_settings)):
        return label, settings
    rewritten = json.loads(settings)
    stem, _, bracketed = str(label).partition("[")
    parts = dict(part.partition("=")[::2] for part in re.split(r",(?=[\w.:-]+(?:=|,|$))", bracketed.removesuffix("]")))
    for name, value in overrides.items():
        key = name.removeprefix(_HINT_PREFIX)
        owner = rewritten if key == name else rewritten["hints"]
        if value is None:
            owner.pop(key, None)
            parts.pop(key, None)
        else:
            owner[key] = int(value) if key == name and value.isdecimal() else value
            parts |= {key: value} if key in parts else {}
    suffix = ",".join(f"{key}={value}" if value else key for key, value in parts.items())
    return stem + (f"[{suffix}]" if suffix else ""), canonical(
        {key: value for key, value in rewritten.items() if value != {}}
    )
