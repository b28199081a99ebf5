"""Builds the kernel into a cache keyed by source and toolchain: `build REQUEST_FILE`.

This runs inside a partition's environment, so what is on PATH is that partition's toolchain.
"""

import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ckptlab.errors import UserError
from ckptlab.execution.job import JobFile
from ckptlab.paths import cache_folder, root
from ckptlab.site.default_toolchain import default_toolchain
from ckptlab.site.site import Partition, Software
from ckptlab.storage import digest

KERNEL = "ckptlab-kernel"
MOST_BUILD_JOBS = 8
_STEERING_VARIABLES = (
    "CMAKE_PREFIX_PATH",
    "HDF5_ROOT",
    "ADIOS2_ROOT",
    "CXXFLAGS",
    "LDFLAGS",
    "LOADEDMODULES",
)


class Build(JobFile):
    kernel: Path
    toolchain: str
    # Differs between any two builds that could measure differently.
    identity: str
    software: dict[str, Any]
    # What the partition's mpirun or mpiexec says that it is.
    mpirun: str | None = None
    spack_hash: str | None = None
    spack_lock: Path | None = None


class BuildRequest(JobFile):
    partition: Partition
    answer: Path


class BuildAnswer(JobFile):
    build: Build | None = None
    error: str | None = None


@cache
def source_digest() -> str:
    kernels = root() / "kernels"
    files = [path for path in sorted(kernels.rglob("*")) if path.suffix in (".cpp", ".hpp", ".txt", ".py", ".yaml")]
    files = [path for path in files if not path.is_relative_to(kernels / "tests")]
    return digest([(str(path.relative_to(kernels)), path.read_text()) for path in files])


def build_kernel(software: Software) -> Build:
    folder = cache_folder() / "kernels" / digest([source_digest(), _toolchain_identity(software)])
    if software.toolchain == "spack":
        return _build_with_spack(software, folder)
    kernel = folder / KERNEL
    if not kernel.exists() or _run_describe(kernel).returncode != 0:
        _build_with_cmake(software, kernel)
    return _describe(kernel, software)


def _build_with_spack(software: Software, folder: Path) -> Build:
    from ckptlab.execution.spack import build_with_spack

    # Spack takes many seconds to find that there is nothing to do.
    finished = folder / "build.json"
    if finished.exists() and (earlier := Build.read(finished)).kernel.exists():
        kernel, spack_hash, lock = earlier.kernel, earlier.spack_hash, earlier.spack_lock
    else:
        built = build_with_spack(folder, list(software.spack_specs), software.spack_mpi)
        kernel, spack_hash, lock = built.kernel, built.hash, built.lock
    build = _describe(kernel, software).model_copy(update={"spack_hash": spack_hash, "spack_lock": lock})
    build.write(finished)
    return build


def _compilers() -> tuple[str | None, str | None]:
    # Cray's own compiler wrappers are its MPI wrappers.
    c, cxx = ("cc", "CC") if "CRAYPE_VERSION" in os.environ else ("mpicc", "mpicxx")
    return shutil.which(c), shutil.which(cxx)


def _toolchain_identity(software: Software) -> list[object]:
    _, cxx = _compilers()
    programs = [cxx, *map(shutil.which, ("h5pcc", "h5cc", "adios2-config", "spack"))]
    return [
        software.model_dump(include={"toolchain", "cmake_options", "spack_specs", "spack_mpi"}),
        (root() / "spack.yaml").read_text() if software.toolchain == "spack" else None,
        platform.machine(),
        [(os.path.realpath(path), Path(path).stat().st_mtime) for path in programs if path],
        cxx and subprocess.run([cxx, "--version"], capture_output=True, text=True).stdout,
        [os.environ.get(name) for name in _STEERING_VARIABLES] if software.toolchain != "default" else None,
    ]


def _package_folder(name: str) -> Path:
    spec = find_spec(name)
    if spec is None or spec.origin is None:
        raise UserError(f"The Python package {name} is missing. Install ckptlab again, with its dependencies.")
    return Path(spec.origin).parent


def cmake_command(software: Software) -> list[str]:
    """Everything but the source and build folders."""
    c, cxx = _compilers()
    if not c or not cxx:
        raise UserError("No MPI: mpicc and mpicxx are not on PATH. Install one, or list it in the site's `modules`.")
    # Clusters rarely have these two header-only libraries, and packages that we depend on carry them.
    headers = [
        _package_folder("nlohmann_json") / "include",
        _package_folder("pyarrow") / "include/arrow/vendored/xxhash",
    ]
    options = [f"-DCMAKE_C_COMPILER={c}", f"-DCMAKE_CXX_COMPILER={cxx}"]
    options += [f"-DCKPTLAB_SPARE_HEADERS={';'.join(map(str, headers))}"]
    if software.toolchain == "default":
        if not (prefix := default_toolchain()):
            raise UserError("`toolchain: default` exists only in a checkout. Use cmake or spack.")
        options += [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DHDF5_ROOT={prefix}"]
    # The CMake from PyPI is recent everywhere, and unlike one from conda it searches no prefix of its own.
    return [str(_package_folder("cmake") / "data" / "bin" / "cmake"), *options, *software.cmake_options]


def _build_with_cmake(software: Software, kernel: Path) -> None:
    import ninja

    configure = cmake_command(software)
    jobs = str(min(MOST_BUILD_JOBS, len(os.sched_getaffinity(0))))
    environment = {
        name: value
        for name, value in os.environ.items()
        if software.toolchain != "default" or name not in _STEERING_VARIABLES
    }
    kernel.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=kernel.parent) as folder:
        generator = ["-G", "Ninja", f"-DCMAKE_MAKE_PROGRAM={Path(ninja.BIN_DIR) / 'ninja'}"]
        for command in (
            [*configure, *generator, "-S", str(root() / "kernels"), "-B", folder],
            [configure[0], "--build", folder, "--parallel", jobs],
        ):
            done = subprocess.run(
                command,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                env=environment,
            )
            print(done.stdout, flush=True)
            if done.returncode != 0:
                raise UserError(_diagnose(done.stdout))
        (Path(folder) / KERNEL).replace(kernel)


def _diagnose(output: str) -> str:
    text = " ".join(output.split())
    advice = "Load a parallel HDF5 (1.10.7 or later) in the site's `modules`, or set -DHDF5_ROOT in `cmake_options`."
    if "was built without MPI" in text:
        return f"HDF5 without MPI: the HDF5 that was found is a serial build. {advice}"
    if "Could NOT find HDF5" in text:
        return f"No HDF5 was found. {advice}"
    lines = output.splitlines()
    first = next((number for number, line in enumerate(lines) if "error" in line.lower()), 0)
    return f"The kernel did not build (it needs C++23): {' '.join(' '.join(lines[first : first + 4]).split())[:400]}"


def _run_describe(kernel: Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([kernel, "--describe"], capture_output=True, text=True, errors="replace")


def _describe(kernel: Path, software: Software) -> Build:
    described = _run_describe(kernel)
    if described.returncode != 0:
        raise UserError(f"{kernel} was built, but does not start: {' '.join(described.stderr.split())[:400]}")
    facts = json.loads(described.stdout.splitlines()[-1])
    identity = digest([str(kernel), hashlib.sha256(kernel.read_bytes()).hexdigest(), facts])
    return Build(
        kernel=kernel,
        toolchain=software.toolchain,
        identity=identity,
        software=facts,
        mpirun=_launcher_version(software),
    )


def _launcher_version(software: Software) -> str | None:
    if software.launcher not in ("mpirun", "mpiexec") or not shutil.which(software.launcher):
        return None
    shown = subprocess.run([software.launcher, "--version"], capture_output=True, text=True, errors="replace")
    return " ".join(shown.stdout.split()[:8]) or None


if __name__ == "__main__":
    request = BuildRequest.read(Path(sys.argv[1]))
    try:
        answer = BuildAnswer(build=build_kernel(request.partition))
    except (UserError, OSError) as error:
        answer = BuildAnswer(error=str(error))
    answer.write(request.answer)
