"""Running studies on the test cluster, and reading what they stored."""

from ckptlab.results.run_folder import read_versioned
from ckptlab.site.local import local_site

SITE = ("--site", "emulated")
FILE_SYSTEMS = ["cephfs", "glusterfs"]
ONE_ALLOCATION = {"ranks_per_node": 1, "rounds": 1, "rounds_per_launch": 100, "warm_up": "small"}
OPEN_MPI = {"toolchain": "default", "launcher": "mpirun", "launcher_options": []}


def make_mesh(mib):
    return {"r": 64, "theta": 64, "phi": 32, "vpar": mib}


def make_studies(mib):
    """Every method that the toolchains build, writing `mib` MiB from two hosts."""
    half = f"{mib * 512}KiB"
    methods = ["sync", "para", "pacnt", "par_r", "direct"]
    outputs = {"particles": {"variables": 4, "bytes": half}}
    studies = {
        "gysela": {"mesh": make_mesh(mib), "points": [{"ranks_r": 2}], "methods": methods},
        "gtc": {"outputs": outputs, "points": [{"ranks": 2}], "methods": ["posix"]},
        "adios2": {"workload": "gtc", "outputs": outputs, "points": [{"ranks": 2}], "methods": ["adios2"]},
        "plain": {"points": [{"ranks": 2, "block": half}], "methods": ["plain"]},
    }
    return {name: {"name": name, "workload": name} | ONE_ALLOCATION | study for name, study in studies.items()}


def write_site(lab, cluster, file_system="cephfs", environment=None, **changes):
    """`environment` may preload a library, which then comes in addition to the MPI work-around."""
    site = cluster.describe_site() | {"scratch": str(cluster.file_systems[file_system].scratch)}
    environment = dict(environment or {})
    if changes.get("toolchain") == "default":
        # Between hosts it needs TCP, which the settings for one machine turn off.
        environment |= local_site().environment | {"OMPI_MCA_btl": "self,sm,tcp"}
    else:
        preloads = filter(None, [site["environment"]["LD_PRELOAD"], environment.get("LD_PRELOAD")])
        environment["LD_PRELOAD"] = ":".join(preloads)
    lab.write("sites/emulated.yaml", site | {"environment": environment} | changes)


def get_site_changes(study):
    """Debian's toolchain has no ADIOS2, so that runs on the checkout's own, with Open MPI."""
    return OPEN_MPI if "adios2" in study["methods"] else {}


def read_rows(lab):
    """From the records, whose times have microseconds."""
    paths = sorted(lab.folder.glob("results/*/records/*.json"))
    return [row for path in paths for row in read_versioned(path)["rows"] if not row["metric"]]
