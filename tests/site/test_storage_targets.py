import os

import pytest

from ckptlab.site.storage_targets import get_max_file_bytes
from ckptlab.units import KIB
from spack_build.stand_in import write_script

LFS_DF = """UUID                   1K-blocks        Used   Available Use% Mounted on
fs-MDT0000_UUID          9000000        1000     8999000   1% /fs[MDT:0]
fs-OST0000_UUID             1000         900         100  90% /fs[OST:0]
fs-OST0001_UUID             1000         200         800  20% /fs[OST:1]
fs-OST0002_UUID             1000         300         700  30% /fs[OST:2]

filesystem_summary:         3000        1400        1600  47% /fs
"""


@pytest.mark.parametrize(("stripe_count", "expected_kib"), [(1, 800), (2, 1400), (-1, 300)])
def test_the_fullest_of_a_files_targets_limits_its_size(tmp_path, monkeypatch, stripe_count, expected_kib):
    write_script(tmp_path / "bin" / "lfs", f"cat <<'END'\n{LFS_DF}END")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    assert get_max_file_bytes(tmp_path, stripe_count) == expected_kib * KIB
