"""Debian's MPICH and HDF5 1.10, which stand for a site's own toolchain."""

from pathlib import Path

import pytest

needs_debian_toolchain = pytest.mark.skipif(
    not (Path("/usr/bin/mpicxx.mpich").exists() and Path("/usr/bin/h5pcc.mpich").exists()),
    reason="needs Debian's mpich and libhdf5-mpich-dev",
)


def debian_programs(folder: Path) -> Path:
    """A folder for PATH in which the usual names mean MPICH, whatever the machine's alternatives say."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("mpicc", "mpicxx", "mpirun", "mpiexec", "h5pcc"):
        if not (folder / name).exists():
            (folder / name).symlink_to(f"/usr/bin/{name}.mpich")
    # mpirun looks for this beside the name that it was called by.
    if not (folder / "hydra_pmi_proxy").exists():
        (folder / "hydra_pmi_proxy").symlink_to("/usr/bin/hydra_pmi_proxy")
    return folder
