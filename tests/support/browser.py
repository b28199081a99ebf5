import shutil

import pytest

PROGRAM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")

needs_chromium = pytest.mark.skipif(PROGRAM is None, reason="Chromium is not on PATH")


def chromium(playwright):
    if PROGRAM is None:
        pytest.skip("Chromium is not on PATH")
    return playwright.chromium.launch(executable_path=PROGRAM)
