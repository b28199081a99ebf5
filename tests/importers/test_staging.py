import os
import signal
import subprocess
import sys
import time

from ckptlab.importers.staging import create_staging_directory
from support.importer import ior_text

KILLED_IMPORT = """
import os, signal, sys
from pathlib import Path
from ckptlab.importers import importing, source
importing.write_versioned = lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)
importing.import_files([Path(sys.argv[1])], Path(sys.argv[2]), source.Choices())
"""


def test_the_next_import_removes_the_directory_of_a_killed_one(importer):
    path = importer.write("log", ior_text())
    assert subprocess.run([sys.executable, "-c", KILLED_IMPORT, path, importer.results]).returncode == -signal.SIGKILL
    [abandoned] = importer.results.iterdir()
    assert importer.table().empty
    assert len(importer.rows(path)) == 2
    assert [directory.name.startswith(".") for directory in importer.results.iterdir()] == [False]
    assert abandoned.name.startswith(".import-")


def test_only_staging_directories_that_nobody_uses_are_removed(importer):
    other_host = f".import-{'0' * 16}-999999999"
    ages_in_days = {f"{other_host}-aaaaaaaa": 0, ".import-notes": 2, f"{other_host}-bbbbbbbb": 2, ".import-k3_x9q2z": 2}
    with create_staging_directory(importer.results) as active:
        for name, age in ages_in_days.items():
            (importer.results / name).mkdir()
            os.utime(importer.results / name, (time.time() - age * 86_400,) * 2)
        importer.rows(ior_text())
        assert {path.name for path in importer.results.glob(".*")} == {active.name, *list(ages_in_days)[:2]}
