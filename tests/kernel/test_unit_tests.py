import os
import subprocess
from unittest import mock

from ckptlab.execution.build import cmake_command
from ckptlab.paths import cache_folder, root
from ckptlab.site.default_toolchain import environment_for
from ckptlab.site.local import local_site
from support.sanitizers import sanitizer_options


def test_the_kernels_own_unit_tests_pass():
    folder = cache_folder() / "unit-tests"
    with mock.patch.dict(os.environ, environment_for("default")):
        configure = cmake_command(local_site())
        options = [
            "-G",
            "Ninja",
            "-DCKPTLAB_TESTS=ON",
            "-DCMAKE_BUILD_TYPE=None",
            *(sanitizer_options() or ["-DCMAKE_CXX_FLAGS=-D_GLIBCXX_ASSERTIONS"]),
        ]
        subprocess.run([*configure, *options, "-S", root() / "kernels", "-B", folder], check=True)
        subprocess.run([configure[0], "--build", folder, "--target", "unit-tests"], check=True)
    done = subprocess.run([folder / "unit-tests"], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "All tests passed" in done.stdout
