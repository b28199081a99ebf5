import contextlib
import os
import signal
import subprocess
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings

from ckptlab.execution.build import build_kernel
from ckptlab.paths import cache_folder, root
from ckptlab.site.default_toolchain import environment_for
from ckptlab.site.local import local_site
from support.debian import debian_programs
from support.lab import Lab
from support.sanitizers import sanitizer_options

# Apart from the user's own cache, yet kept between test runs, because a kernel takes half a minute to build.
os.environ["CKPTLAB_CACHE"] = str(root() / ".toolchain" / os.environ.get("CKPTLAB_TEST_CACHE", "test-cache"))
# The parts of `make test` have a lock each, and share their kernels.
(root() / ".toolchain" / "test-kernels").mkdir(parents=True, exist_ok=True)
cache_folder().mkdir(exist_ok=True)
with contextlib.suppress(FileExistsError):
    (cache_folder() / "kernels").symlink_to("../test-kernels")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def build():
    with mock.patch.dict(os.environ, environment_for("default")):
        partition = local_site().partitions[0]
        return build_kernel(partition.model_copy(update={"cmake_options": sanitizer_options()}))


@pytest.fixture
def lab(tmp_path):
    return Lab(tmp_path)


@pytest.fixture(scope="session")
def fault(tmp_path_factory):
    """Gives the variables that make a fault strike the kernel on paths that hold some text."""
    library = tmp_path_factory.mktemp("faults") / "faults.so"
    source = Path(__file__).parent / "support" / "faults.cpp"
    command = ["c++", "-std=c++23", "-shared", "-fPIC", source, "-o", library, "-ldl"]
    subprocess.run(command, env=environment_for("default"), check=True)
    return lambda kind, path: {"LD_PRELOAD": str(library), "FAULT": kind, "FAULT_PATH": path}


@pytest.fixture
def mount(tmp_path):
    """Mounts a file system for one test, given mount's arguments."""
    with contextlib.ExitStack() as mounted:

        def mount_one(name, *arguments):
            point = tmp_path / name
            point.mkdir()
            if os.geteuid() != 0 or subprocess.run(["mount", *map(str, arguments), point]).returncode != 0:
                pytest.skip("mounting a file system needs root")
            mounted.callback(subprocess.run, ["umount", "--lazy", point], check=True)
            return point

        yield mount_one


@pytest.fixture(scope="session")
def mpich_path():
    """PATH as on a login node with MPICH loaded."""
    return f"{debian_programs(cache_folder() / 'mpich')}:{environment_for('cmake')['PATH']}"


@pytest.fixture(autouse=True, scope="session")
def default_signals():
    """A suite started in the background or under nohup would pass on to ckptlab that it ignores these."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
