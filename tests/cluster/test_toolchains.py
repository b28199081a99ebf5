"""Each site builds with, and runs on, its own MPI and no other."""

import json
from pathlib import Path

import pytest

from ckptlab.site.default_toolchain import default_toolchain, environment_for
from spack_build.stand_in import put_on_path, write_script
from support.debian import needs_debian_toolchain

MODULES_INIT = Path("/usr/share/modules/init/bash")


def software(lab):
    return json.loads(lab.json("export")[0]["software"])


def test_local_ignores_a_decoy_mpi_on_path(lab, build):
    for name in ("mpicc", "mpicxx", "mpirun", "h5pcc"):
        write_script(lab.folder / "decoy" / name, f"touch {lab.folder}/decoy-was-used; exit 1")
    lab("run", lab.study(), env={"PATH": f"{lab.folder / 'decoy'}:{environment_for('cmake')['PATH']}"})
    assert software(lab)["build"] == build.identity
    assert not (lab.folder / "decoy-was-used").exists()


def cmake_site(lab, **changes):
    partitions = [{"name": "main", "nodes": 1, "cores_per_node": 2, "memory_per_node": "8GiB"}]
    lab.write("sites/own.yaml", {"scheduler": "local", "scratch": "../scratch", "partitions": partitions} | changes)
    return "own"


@needs_debian_toolchain
def test_the_default_toolchain_and_its_settings_stay_out_of_a_site(lab, mpich_path):
    site = cmake_site(lab, prepare=f"env >> {lab.folder}/seen")
    activated = {"PATH": f"{default_toolchain()}/bin:{mpich_path}", "CONDA_PREFIX": str(default_toolchain())}
    lab("run", lab.study(methods=["sync", "adios2"]), "--site", site, env=activated)
    assert "MPICH" in software(lab)["mpi"]
    outcomes = {(row["method"], row["status"], row["reason"]) for row in lab.json("export")}
    assert outcomes == {("sync", "ok", None), ("adios2", "unavailable", "this kernel was built without ADIOS2")}
    seen = (lab.folder / "seen").read_text()
    assert "OMPI_" not in seen
    assert not [line for line in seen.splitlines() if line.startswith(("PATH=", "CONDA")) and ".toolchain/env" in line]


@needs_debian_toolchain
@pytest.mark.skipif(not MODULES_INIT.exists(), reason="needs Debian's environment-modules")
def test_modules_are_loaded_and_one_that_is_missing_stops_the_run(lab, mpich_path):
    write_script(lab.folder / "broken" / "mpicxx", "exit 1")
    (lab.folder / "modules").mkdir()
    (lab.folder / "modules" / "mpi").write_text(f"#%Module\nprepend-path PATH {mpich_path.split(':')[0]}\n")
    # A login node has its modules system set up already.
    login = {
        "MODULEPATH": str(lab.folder / "modules"),
        "PATH": f"{lab.folder / 'broken'}:{environment_for('cmake')['PATH']}",
    }
    settings = {"modules_system": "envmod", "prepare": f". {MODULES_INIT}"}
    lab("run", lab.study(), "--site", cmake_site(lab, modules=["mpi"], **settings), env=login)
    assert "MPICH" in software(lab)["mpi"]
    refusal = lab("run", "study.yaml", "--site", cmake_site(lab, modules=["mip"], **settings), env=login, code=2)
    assert "Unable to locate a modulefile for 'mip'" in refusal.stderr


@needs_debian_toolchain
@pytest.mark.skipif(not Path("/usr/bin/h5cc").exists(), reason="needs Debian's libhdf5-dev")
def test_doctor_names_an_hdf5_without_mpi(lab, mpich_path):
    site = cmake_site(lab, cmake_options=["-DHDF5_C_COMPILER_EXECUTABLE=/usr/bin/h5cc"])
    assert "HDF5 without MPI" in lab("doctor", "--site", site, env={"PATH": mpich_path}, code=2).stdout


@needs_debian_toolchain
def test_doctor_names_a_launcher_from_another_mpi(lab, mpich_path):
    write_script(lab.folder / "other" / "mpirun", f'exec {default_toolchain()}/bin/mpirun "$@"')
    found = lab("doctor", "--site", cmake_site(lab), env={"PATH": f"{lab.folder / 'other'}:{mpich_path}"}, code=2)
    assert "linked to another MPI (MPICH" in found.stdout


@pytest.mark.parametrize(("option", "phrase"), [("size=8m", "No space"), ("size=2g,nr_inodes=20", "No inodes")])
def test_doctor_names_a_lack_of_space_or_inodes(lab, build, mount, option, phrase):
    assert phrase in lab("doctor", "--scratch", mount("small", "-t", "tmpfs", "-o", option, "none"), code=2).stdout


def test_spack_builds_once_for_each_distinct_toolchain_and_its_lock_is_kept(lab, build):
    mpi = lab.folder / "mpi"
    for name in ("mpicc", "mpicxx", "mpirun", "ompi_info"):
        write_script(mpi / name, f'PATH={default_toolchain()}/bin:$PATH exec {name} "$@"')
    log = lab.folder / "spack.log"
    environment = {
        "PATH": f"{put_on_path(lab.folder / 'spack')}:{mpi}:{environment_for('cmake')['PATH']}",
        "SPACK_STAND_IN_KERNEL": str(build.kernel),
        "SPACK_STAND_IN_LOG": str(log),
        "CKPTLAB_CACHE": str(lab.folder / "cache"),
    }
    assert "toolchain: spack" in lab("init", "found", env=environment).stdout
    sizes = {"nodes": 1, "cores_per_node": 2, "memory_per_node": "8GiB"}
    partitions = [
        {"name": "a", **sizes},
        {"name": "b", **sizes},
        {"name": "c", "spack_specs": ["zlib"], **sizes},
    ]
    site = lab.site(toolchain="spack", partitions=partitions)
    lab("run", lab.study(), "--site", site, *(f"--partition={name}" for name in "abc"), env=environment)
    assert sum("install" in line and "location" not in line for line in log.read_text().splitlines()) == 2
    hashes = {row["partition"]: json.loads(row["software"])["spack_hash"] for row in lab.json("export")}
    assert hashes["a"] == hashes["b"]
    for partition, spack_hash in hashes.items():
        assert spack_hash in next(lab.folder.glob(f"results/*/builds/{partition}/spack.lock")).read_text()
