import pytest

from ckptlab.errors import UserError
from ckptlab.importers.sheets.mapping import BANDWIDTH, map_columns


def scale(ours, name):
    return map_columns(["time", name], {ours: name})[ours].scale


def test_a_unit_split_from_its_prefix_keeps_it():
    assert scale(BANDWIDTH, "Mi B Per S") == scale(BANDWIDTH, "rate_mib_per_s") == 2**20


@pytest.mark.parametrize(
    ("ours", "name"),
    [
        (BANDWIDTH, "mega bytes per s"),
        (BANDWIDTH, "rate (1e6 B/s)"),
        (BANDWIDTH, "m_b_s"),
        ("seconds", "milli seconds"),
    ],
)
def test_the_end_of_a_unit_is_not_taken_for_all_of_it(ours, name):
    with pytest.raises(UserError, match="states no unit"):
        scale(ours, name)
