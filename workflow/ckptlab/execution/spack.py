"""Builds the kernel with Spack, against the site's own MPI."""

import json
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from ckptlab import paths
from ckptlab.errors import UserError

KERNEL = "ckptlab-kernel"
DETECTABLE_MPIS = ("openmpi", "mpich", "mvapich", "mvapich2", "intel-oneapi-mpi")
USE_CMAKE = "or set `toolchain: cmake` in the site file"
NAME_THE_MPI = "declare the MPI as an external in Spack's packages.yaml and name it in the site's `spack_mpi`"

Section = dict[str, Any]


@dataclass(frozen=True)
class SpackBuild:
    kernel: Path
    hash: str
    lock: Path


def build_with_spack(folder: Path, extra_specs: list[str], mpi_spec: str | None) -> SpackBuild:
    """Builds in `folder`, which must belong to one version of the sources and one toolchain."""
    folder = folder.resolve()
    _check_version()
    mpi, packages = _declared_mpi(mpi_spec) if mpi_spec else _detected_mpi(folder / "mpi")

    # A develop spec's hash covers the path of its sources but not their content, and Spack reinstalls
    # in place when they change. A copy in each folder gives each version a hash and a prefix of its own.
    if (folder / "kernels").exists():
        shutil.rmtree(folder / "kernels")
    _copy_sources(folder / "kernels")
    _write_manifest(folder, _environment(extra_specs, mpi, packages))

    _spack(folder, ["compiler", "find"], "Load a C++23 compiler in the partition's modules")
    _spack(folder, ["concretize", "--force"], "Check the site's `spack_specs` and `spack_mpi`")
    lock = folder / "spack.lock"
    nodes = {node["name"]: node for node in json.loads(lock.read_bytes())["concrete_specs"].values()}
    if "external" not in nodes.get(mpi, {}):
        raise UserError(f"{lock}: Spack did not choose the site's own {mpi}. To fix that, {NAME_THE_MPI}.")
    _spack(folder, ["install", "--fail-fast"], "Read the build log that it names; offline, add a mirror")
    dag_hash = nodes[KERNEL]["hash"]
    prefix = _spack(folder, ["location", "--install-dir", f"/{dag_hash}"], "Run again", capture=True)
    return SpackBuild(Path(prefix.strip()) / "bin" / KERNEL, dag_hash, lock)


def _check_version() -> None:
    if not shutil.which("spack"):
        raise UserError(f"There is no `spack` on PATH. Load it in the partition's modules, {USE_CMAKE}.")
    version = _spack(None, ["--version"], "Repair Spack", capture=True).strip()
    if not re.match(r"[1-9]\d*\.", version):
        raise UserError(f"The Spack on PATH is version {version}. Use 1.0 or later, {USE_CMAKE}.")


def _declared_mpi(spec: str) -> tuple[str, Section]:
    if not (name := re.match(r"\w[\w-]*", spec)):
        raise UserError(f"spack_mpi is '{spec}'. Start it with a package's name, as in cray-mpich@8.1.28.")
    return name[0], {name[0]: {"buildable": False}, "mpi:": {"buildable": False, "require": [spec]}}


def _detected_mpi(folder: Path) -> tuple[str, Section]:
    if not (wrapper := shutil.which("mpicc")):
        raise UserError(f"There is no `mpicc` on PATH. Load an MPI module, or {NAME_THE_MPI}.")
    programs = Path(wrapper).resolve().parent
    # Spack reports only externals that it does not know yet, so this environment hides the known ones.
    manifest = _write_manifest(folder, {"packages:": {}, "view": False})
    _spack(folder, ["external", "find", "--path", str(programs), *DETECTABLE_MPIS], "Set `spack_mpi`")
    written = yaml.safe_load(manifest.read_bytes())["spack"]
    packages = written.get("packages") or written.get("packages:") or {}
    found = [(name, external) for name, entry in packages.items() for external in entry["externals"]]
    if len(found) != 1:
        what = " and ".join(name for name, _ in found) or "no MPI"
        raise UserError(f"Spack finds {what} in {programs}, where `mpicc` is. Instead, {NAME_THE_MPI}.")
    name, external = found[0]
    return name, {
        f"{name}:": {"buildable": False, "externals": [external]},
        "mpi:": {"buildable": False, "require": [name]},
    }


def _copy_sources(copy: Path) -> None:
    shutil.copytree(paths.root() / "kernels", copy, ignore=shutil.ignore_patterns("__pycache__"))
    # An installed ckptlab may be read-only, and the next attempt must be able to delete the copy.
    for subfolder in copy.glob("**/"):
        subfolder.chmod(subfolder.stat().st_mode | 0o200)


def _environment(extra_specs: list[str], mpi: str, packages: Section) -> Section:
    environment: Section = yaml.safe_load((paths.root() / "spack.yaml").read_bytes())["spack"]
    environment["specs"] += extra_specs
    # Running `spack -e . external find` by hand leaves an MPI in spack.yaml.
    kept = {name: entry for name, entry in environment["packages"].items() if f"{name}:" not in packages}
    environment["packages"] = kept | packages
    # `buildable: false` still lets Spack reuse an MPI that it built earlier, or what was linked to one.
    built = [{"type": source, "exclude": [mpi, f"^{mpi}"]} for source in ("local", "buildcache")]
    environment["concretizer"]["reuse:"] = {"from": [*built, {"type": "external"}]}
    return environment


def _write_manifest(folder: Path, environment: Section) -> Path:
    """A key that ends in a colon replaces the user's and the site's setting instead of adding to it."""
    folder.mkdir(parents=True, exist_ok=True)
    manifest = folder / "spack.yaml"
    manifest.write_text(yaml.safe_dump({"spack": environment}, sort_keys=False))
    return manifest


def _spack(environment: Path | None, arguments: list[str], way_out: str, capture: bool = False) -> str:
    # With an environment named, Spack writes what it finds there, not into the user's configuration.
    command = ["spack", *(["--env-dir", str(environment)] if environment else []), *arguments]
    output = subprocess.PIPE if capture else None
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=output, text=True)
    if done.returncode:
        place = f" in {environment}" if environment else ""
        raise UserError(f"`spack {' '.join(arguments)}` failed{place}. {way_out}, {USE_CMAKE}.")
    return done.stdout or ""
