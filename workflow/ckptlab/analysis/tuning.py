"""The settings that a sweep varied."""

import json

import pandas as pd

DEFAULT = "default"


def swept_settings(settings: pd.Series[str]) -> pd.DataFrame:
    """A column of text for each setting that differs between these rows. A hint or parameter counts as one."""
    asked = {text: _flat(text) for text in settings.fillna("{}").unique()}
    values = pd.DataFrame(list(asked.values()), index=list(asked), dtype="str").fillna(DEFAULT)
    swept = values.loc[:, values.nunique() > 1].sort_index(axis="columns")
    return swept.loc[settings.fillna("{}").tolist()].set_axis(settings.index)


def _flat(text: str) -> dict[str, str]:
    # An imported file can hold anything here.
    try:
        asked = dict(json.loads(text))
    except ValueError, TypeError:
        return {"settings": text}
    groups = (value if isinstance(value, dict) else {name: value} for name, value in asked.items())
    return {name: str(value) for group in groups for name, value in group.items()}
