import os
from pathlib import Path

import pytest


@pytest.fixture
def samples():
    folder = Path(os.environ.get("CKPTLAB_TEST_SAMPLES", "/nonexistent")) / "traces"
    if not folder.is_dir():
        pytest.skip("CKPTLAB_TEST_SAMPLES does not name a folder with real traces")
    return folder
