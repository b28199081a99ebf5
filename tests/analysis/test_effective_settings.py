import json

import pytest

from ckptlab.analysis.advice import advise
from ckptlab.analysis.comparison import compare
from ckptlab.charts.wording import caveats
from made_up import measurements, together

SECONDS = [1.0, 1.1, 0.9, 1.05, 1.0]
NO_STRIPING = {"striping": "none"}


def build_variant(label, factor, settings, effective):
    texts = {"settings": json.dumps(settings), "effective_settings": json.dumps(effective)}
    return measurements({label: [factor * time for time in SECONDS]}, series=label, **texts)


def test_stripe_counts_without_effect_are_one_variant_and_are_not_recommended():
    table = together(
        build_variant("direct[stripe_count=4]", 1, {"stripe_count": 4}, NO_STRIPING),
        build_variant("direct[stripe_count=16]", 0.9, {"stripe_count": 16}, NO_STRIPING),
        build_variant("sync", 3, {}, NO_STRIPING),
    )
    advice = advise(table)
    assert list(advice.loc[0, ["method", "settings", "runner_up", "decided", "rounds"]]) == [
        "direct",
        "{}",
        "sync",
        True,
        10,
    ]
    assert advice.loc[0, "variants"] == "direct[stripe_count=16]; direct[stripe_count=4]"
    for rows in (advice, compare(table)):
        assert "stripe_count had no effect" in caveats(rows)[0]


@pytest.mark.parametrize(
    ("label", "settings", "effective", "expected"),
    [
        (
            "m[queue_depth=8,stripe_count=64]",
            {"queue_depth": 8, "stripe_count": 64},
            {"stripe_count": 8},
            "m[queue_depth=8,stripe_count=8]",
        ),
        (
            "m[chunked,a=1,b=2]",
            {"chunked": True, "hints": {"a": "1", "b": "2"}},
            {"hints": {"b": "2"}, "ignored_hints": "a"},
            "m[chunked,b=2]",
        ),
        ("m[stripe_count=-1]", {"stripe_count": -1}, {"stripe_count": 8}, "m[stripe_count=-1]"),
        ("m[engine=BP4]", {"engine": "BP4"}, {"engine": "BP4Writer"}, "m[engine=BP4]"),
        ("m[io=direct_reads]", {"io": "direct_reads"}, {"io": "buffered"}, "m[io=direct_reads]"),
    ],
)
def test_advice_names_the_settings_that_took_effect(label, settings, effective, expected):
    assert advise(build_variant(label, 1, settings, effective)).loc[0, "method"] == expected


def test_a_setting_that_equals_the_effective_default_is_the_default():
    effective = {"mpi_io": "ompio"}
    table = together(
        build_variant("para", 1, {}, effective), build_variant("para[mpi_io=ompio]", 0.5, effective, effective)
    )
    assert list(advise(table).loc[0, ["method", "rounds", "decided"]]) == ["para", 10, False]


@pytest.mark.parametrize(("name", "is_recorded"), [("writers_per_node", False), ("stripe_count", True)])
def test_variants_stay_apart_if_a_setting_took_effect_or_is_not_recorded(name, is_recorded):
    table = together(
        *(
            build_variant(f"m[{name}={value}]", value, {name: value}, {name: value} if is_recorded else NO_STRIPING)
            for value in (1, 2)
        )
    )
    assert list(advise(table).loc[0, ["method", "decided"]]) == [f"m[{name}=1]", True]
