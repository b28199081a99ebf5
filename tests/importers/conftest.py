import os
from pathlib import Path

import pytest

from support.importer import Importer


@pytest.fixture
def importer(tmp_path):
    return Importer(tmp_path)


@pytest.fixture(scope="session")
def samples():
    """Other people's real files, which are not ours to ship."""
    if not (folder := os.environ.get("CKPTLAB_TEST_SAMPLES")):
        pytest.skip("CKPTLAB_TEST_SAMPLES names no folder of real files")
    return Path(folder)
