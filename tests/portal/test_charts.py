import pytest

from ckptlab.analysis.advice import advise
from ckptlab.analysis.scaling import scaling
from ckptlab.analysis.summary import summarise
from ckptlab.charts.style import method_styles
from ckptlab.charts.tables import sweep_numbers
from ckptlab.charts.wording import caveats, headline, with_interval
from made_up import measurements, together


def test_eighteen_methods_get_eighteen_colours():
    fixed = ["sync", "para", "pacnt", "par_r", "direct", "subfiling"]
    styles = method_styles(fixed + [f"direct[files_per_mu={files}]" for files in range(12)])
    assert len({style.colour for style in styles.values()}) == 18


def test_a_method_keeps_its_style_among_other_methods():
    few = method_styles(["direct", "direct[io=buffered]"])
    assert few.items() <= method_styles(["sync", "para", "direct", "direct[io=buffered]"]).items()


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [
        ({"direct": [1, 1], "sync": [2, 2]}, "direct is fastest at 1.00 GiB/s: 2.00x"),
        ({"direct": [1, 1.5], "sync": [2, 1.4]}, "2 rounds cannot tell it apart from sync"),
        ({"direct": [1, 1, None], "sync": [2, 2, 2]}, "It failed in 1 round."),
        ({"direct": [None]}, "No measurement here gave a time."),
    ],
)
def test_the_headline_claims_only_what_the_interval_supports(seconds, expected):
    assert expected in headline(advise(measurements(seconds)))


def test_the_headline_is_about_the_largest_point():
    table = together(measurements({"sync": [1]}, mu=10), measurements({"sync": [1]}, mu=2))
    assert headline(advise(table)).startswith("At 20 ranks")


def test_warm_reads_emulation_and_foreign_values_are_named():
    table = measurements({"sync": [1, 1]}, operation="read", cached_fraction=1.0, emulated=True, origin="imported")
    assert caveats(summarise(table)) == [
        "These values are imported, not measured by ckptlab.",
        "Emulated nodes at every point.",
        "Reads were not cold at every point: up to 100 % was still in the cache.",
    ]
    assert caveats(summarise(measurements({"sync": [1, 1]}, operation="read", cached_fraction=0.0))) == []


def test_a_round_that_fails_in_two_operations_is_counted_once():
    table = together(
        *(
            measurements({"sync": [1, 1, None]}, mu=mu, operation=name, cached_fraction=0.0)
            for mu in (1, 2)
            for name in ("write", "read")
        )
    )
    assert caveats(summarise(table)) == ["sync failed in 2 rounds at 2 points: disk full"]


def test_the_table_gives_gibibytes_per_second_and_per_cent():
    numbers = sweep_numbers(scaling(together(measurements({"sync": [2]}), measurements({"sync": [4]}, mu=2))))
    assert list(numbers["Bandwidth (GiB/s)"]) == ["0.500", "0.500"]
    assert list(numbers["Efficiency (%)"]) == ["100", "50.0"]


def test_figures_have_three_significant_digits():
    assert with_interval([0.09996, 0.001234, 1234.4], " s") == "0.100 s [0.00123, 1234]"
