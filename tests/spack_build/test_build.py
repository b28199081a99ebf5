import json
import os
import shutil
import subprocess

import pytest
import yaml

from ckptlab import paths
from ckptlab.errors import UserError
from ckptlab.execution.spack import build_with_spack
from spack_build.stand_in import put_on_path, write_script

MPI_PROGRAMS = {
    "openmpi": ("ompi_info", "Open MPI: {}"),
    "mpich": ("mpichversion", "MPICH Version: {}"),
    "mvapich": ("mpichversion", "MVAPICH Version: {}"),
    "mvapich2": ("mpichversion", "MVAPICH2 Version: {}"),
    "intel-oneapi-mpi": ("mpiicpx", "mpiicpx for the Intel(R) MPI Library {}"),
}


class Site:
    """A login node with the stand-in and no MPI on PATH."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        self.monkeypatch = monkeypatch
        self.spack = folder / "spack"
        monkeypatch.setenv("PATH", str(put_on_path(self.spack)))
        monkeypatch.setenv("SPACK_STAND_IN_KERNEL", str(folder / "kernel"))
        monkeypatch.setenv("SPACK_STAND_IN_LOG", str(folder / "calls"))
        write_script(folder / "kernel", "echo first")

    def load_mpi(self, name="openmpi", version="2021.1", prefix=None):
        prefix = prefix or self.folder / f"{name}-{version}"
        program, banner = MPI_PROGRAMS[name]
        write_script(prefix / "bin" / program, f"echo '{banner.format(version)}'")
        write_script(prefix / "bin" / "mpicc", "")
        self.monkeypatch.setenv("PATH", str(prefix / "bin"), prepend=os.pathsep)
        return prefix

    def configure_spack(self, packages):
        (self.spack / "packages.yaml").write_text(yaml.safe_dump({"packages": packages}))

    def copy_ckptlab(self):
        root = self.folder / "ckptlab"
        shutil.copytree(paths.root() / "kernels", root / "kernels")
        shutil.copy(paths.root() / "spack.yaml", root)
        self.monkeypatch.setattr(paths, "root", lambda: root)
        return root

    def build(self, name="build", specs=(), mpi=None):
        return build_with_spack(self.folder / name, list(specs), mpi)

    def calls(self):
        return [json.loads(line) for line in (self.folder / "calls").read_text().splitlines()]


@pytest.fixture
def site(tmp_path, monkeypatch):
    return Site(tmp_path / "mon dépôt", monkeypatch)


def nodes(build):
    return {node["name"]: node for node in json.loads(build.lock.read_bytes())["concrete_specs"].values()}


def externals(build):
    return {name: node["external"]["path"] for name, node in nodes(build).items() if "external" in node}


def declared(spec, prefix):
    return {"spec": spec, "prefix": str(prefix)}


def output_of(build):
    return subprocess.check_output([build.kernel], text=True).strip()


def test_a_build_gives_a_kernel_that_runs_and_its_hash_in_the_lock(site):
    site.load_mpi()
    build = site.build()
    assert output_of(build) == "first"
    assert build.hash == nodes(build)["ckptlab-kernel"]["hash"]


def test_the_specs_are_those_of_spack_yaml_and_then_the_sites(site):
    site.load_mpi()
    extra = "hdf5 cflags='-O2 $HOME'; true"
    roots = json.loads(site.build(specs=[extra]).lock.read_bytes())["roots"]
    shipped = yaml.safe_load((paths.root() / "spack.yaml").read_bytes())["spack"]["specs"]
    assert [root["spec"] for root in roots] == [*shipped, extra]


@pytest.mark.parametrize("name", MPI_PROGRAMS)
def test_the_mpi_first_on_path_is_the_external_and_a_decoy_behind_it_is_not(site, name):
    site.load_mpi("openmpi", "2099.1")
    prefix = site.load_mpi(name)
    assert externals(site.build()) == {name: str(prefix)}


def test_the_mpi_on_path_wins_over_the_users_spack_configuration(site):
    prefix = site.load_mpi()
    known = [declared("openmpi@2099.1", "/decoy"), declared("openmpi@2021.1", prefix)]
    site.configure_spack({"openmpi": {"externals": known}, "mpi": {"require": ["mpich"]}})
    assert externals(site.build()) == {"openmpi": str(prefix)}


def test_a_linked_wrapper_leads_to_its_mpi(site):
    prefix = site.load_mpi()
    (site.spack / "bin" / "mpicc").symlink_to(prefix / "bin" / "mpicc")
    site.monkeypatch.setenv("PATH", str(site.spack / "bin"))
    assert externals(site.build()) == {"openmpi": str(prefix)}


def test_spack_mpi_picks_a_declared_external_instead_of_the_one_on_path(site):
    site.load_mpi()
    known = [declared("cray-mpich@8.1.28", "/cray/28"), declared("cray-mpich@8.1.32", "/cray/32")]
    site.configure_spack({"cray-mpich": {"externals": known}})
    assert externals(site.build(mpi="cray-mpich@8.1.28")) == {"cray-mpich": "/cray/28"}


def test_an_undeclared_spack_mpi_is_not_built(site):
    with pytest.raises(UserError, match=r"spack concretize.*spack_mpi"):
        site.build(mpi="mpich")


def test_an_mpi_that_spack_built_earlier_is_refused_before_anything_is_installed(site):
    (site.spack / "opt" / "mpich").mkdir(parents=True)
    with pytest.raises(UserError, match="did not choose the site's own mpich"):
        site.build(mpi="mpich")
    assert not any("install" in call for call in site.calls())


def test_a_build_in_another_folder_leaves_the_earlier_kernel_alone(site):
    site.load_mpi()
    first = site.build("one")
    write_script(site.folder / "kernel", "echo second")
    second = site.build("two")
    assert (output_of(first), output_of(second)) == ("first", "second")


def test_a_half_finished_folder_keeps_neither_its_sources_nor_its_lock(site):
    site.load_mpi()
    site.monkeypatch.setenv("SPACK_STAND_IN_FAIL", "install")
    with pytest.raises(UserError):
        site.build()
    site.monkeypatch.delenv("SPACK_STAND_IN_FAIL")
    stray = site.folder / "build" / "kernels" / "src" / "stray.cpp"
    stray.touch()
    prefix = site.load_mpi("mpich")
    assert externals(site.build()) == {"mpich": str(prefix)}
    assert not stray.exists()


def test_read_only_sources_give_a_copy_that_can_be_deleted(site):
    (site.copy_ckptlab() / "kernels" / "src").chmod(0o555)
    site.load_mpi()
    site.build()
    assert (site.folder / "build" / "kernels" / "src").stat().st_mode & 0o200


def test_an_mpi_left_in_spack_yaml_is_not_declared_twice(site):
    manifest = {"packages": {"openmpi": {"externals": [declared("openmpi@2099.1", "/decoy")]}}}
    file = site.copy_ckptlab() / "spack.yaml"
    file.write_text(yaml.safe_dump({"spack": yaml.safe_load(file.read_bytes())["spack"] | manifest}))
    site.load_mpi()
    assert "/decoy" not in site.build().lock.with_name("spack.yaml").read_text()


def test_spacks_output_reaches_ours(site, capfd):
    site.load_mpi()
    build = site.build()
    assert f"[+] {build.kernel.parents[1]}" in capfd.readouterr().out


@pytest.mark.parametrize("step", ["external", "compiler", "concretize", "install", "location"])
def test_a_failed_step_is_named_and_is_the_last(site, step):
    site.load_mpi()
    site.monkeypatch.setenv("SPACK_STAND_IN_FAIL", step)
    with pytest.raises(UserError, match=f"`spack {step} .*` failed in .*toolchain: cmake"):
        site.build()
    assert step in site.calls()[-1]


def test_a_missing_spack_is_reported(site):
    (site.spack / "bin" / "spack").unlink()
    with pytest.raises(UserError, match="no `spack` on PATH"):
        site.build()


def test_a_spack_before_1_0_is_refused(site):
    site.monkeypatch.setenv("SPACK_STAND_IN_VERSION", "0.23.1 (2bfcc69f)")
    with pytest.raises(UserError, match=r"0\.23\.1.*Use 1\.0 or later"):
        site.build()


def test_a_missing_mpi_is_reported(site):
    with pytest.raises(UserError, match="no `mpicc` on PATH"):
        site.build()


def test_an_mpi_that_spack_cannot_detect_points_to_spack_mpi(site):
    (site.load_mpi() / "bin" / "ompi_info").unlink()
    with pytest.raises(UserError, match=r"finds no MPI.*spack_mpi"):
        site.build()


def test_two_mpis_in_one_folder_are_not_guessed_between(site):
    site.load_mpi("mpich", prefix=site.load_mpi("openmpi"))
    with pytest.raises(UserError, match=r"finds mpich and openmpi.*spack_mpi"):
        site.build()


def test_a_spack_mpi_without_a_name_is_refused(site):
    with pytest.raises(UserError, match="Start it with a package's name"):
        site.build(mpi="@4.1")


@pytest.mark.skipif(not shutil.which("mpicc"), reason="there is no MPI on PATH for the real Spack to use")
@pytest.mark.skipif(not shutil.which("spack"), reason="the real Spack is not on PATH")
def test_the_real_spack_builds_a_kernel_linked_to_the_mpi_on_path(tmp_path):
    build = build_with_spack(tmp_path, [], None)
    mpi_prefix = externals(build)[next(name for name in MPI_PROGRAMS if name in nodes(build))]
    libraries = subprocess.check_output(["ldd", build.kernel], text=True)
    assert "not found" not in libraries
    linked = next(line.split()[2] for line in libraries.splitlines() if "libmpi" in line)
    assert os.path.realpath(linked).startswith(os.path.realpath(mpi_prefix))
