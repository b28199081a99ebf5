import pytest

from ckptlab.study.effective_defaults import format_row_settings
from ckptlab.study.variants import expand


@pytest.mark.parametrize(
    ("entry", "file_system_type", "expected"),
    [
        ("direct", "ext4", "{}"),
        ("direct", "lustre", '{"files_per_mu":"nodes"}'),
        ("direct", "fuse.glusterfs", '{"files_per_mu":"nodes"}'),
        ("direct", "fuse.ceph-fuse", '{"files_per_mu":"nodes","io":"direct_reads"}'),
        ({"method": "direct", "files_per_mu": 1}, "lustre", "{}"),
        ({"method": "direct", "files_per_mu": 2}, "ext4", '{"files_per_mu":2}'),
        ("subfiling", "ext4", '{"files_per_mu":"nodes"}'),
        ("sync", "lustre", "{}"),
    ],
)
def test_rows_share_the_released_settings_only_if_they_have_one_file_for_each_mu(entry, file_system_type, expected):
    (variant,) = expand([entry], {}, "test")
    assert format_row_settings(variant, file_system_type) == expected
