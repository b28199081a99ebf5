import os

import pytest

from support.stand_ins import write_programs


@pytest.fixture
def install_programs(tmp_path, monkeypatch):
    """Puts shell scripts first on PATH, given by their names."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return lambda **scripts: write_programs(tmp_path / "bin", **scripts)
