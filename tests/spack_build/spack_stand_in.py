"""A stand-in for Spack 1.x. It is not Spack: it solves nothing and builds no dependency.

It takes the few commands that ckptlab uses, and is steered by these variables:

SPACK_STAND_IN_ROOT     holds the installs and, if there is one, the user's packages.yaml
SPACK_STAND_IN_LOG      gets each call's arguments as a line of JSON
SPACK_STAND_IN_KERNEL   a binary to install; without it, CMake builds one
SPACK_STAND_IN_VERSION  what --version prints
SPACK_STAND_IN_FAIL     a command that fails
"""

import argparse
import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

KERNEL = "ckptlab-kernel"
ROOT = Path(os.environ["SPACK_STAND_IN_ROOT"])
# The program that each recipe's detection runs, and what it looks for in the output.
DETECTION = {
    "openmpi": ("ompi_info", r"Open MPI: (\S+)"),
    "mpich": ("mpichversion", r"MPICH Version:\s+(\S+)"),
    "mvapich": ("mpichversion", r"^MVAPICH Version:\s*(\S+)"),
    "mvapich2": ("mpichversion", r"^MVAPICH2 Version:\s*(\S+)"),
    "intel-oneapi-mpi": ("mpiicpx -v", r"MPI Library (20[\d.]+)"),
}


def parse_arguments():
    parser = argparse.ArgumentParser(prog="spack")
    parser.add_argument("-V", "--version", action="version", version=os.getenv("SPACK_STAND_IN_VERSION", "1.0.0"))
    parser.add_argument("-D", "--env-dir", type=Path, required=True)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("compiler").add_argument("verb", choices=["find"])
    find = commands.add_parser("external").add_subparsers(required=True).add_parser("find")
    find.add_argument("-p", "--path", action="append")
    find.add_argument("packages", nargs=argparse.REMAINDER)
    commands.add_parser("concretize").add_argument("-f", "--force", action="store_true")
    commands.add_parser("install").add_argument("--fail-fast", action="store_true")
    location = commands.add_parser("location")
    location.add_argument("-i", "--install-dir", action="store_true", required=True)
    location.add_argument("spec")
    return parser.parse_args()


def read_environment(folder):
    return yaml.safe_load((folder / "spack.yaml").read_bytes())["spack"]


def merged(lower, higher):
    """Spack's rule for scopes: lists and maps add up, unless the key ends in a colon."""
    if isinstance(lower, list) and isinstance(higher, list):
        return higher + lower
    if not (isinstance(lower, dict) and isinstance(higher, dict)):
        return higher
    result = dict(lower)
    for key, value in higher.items():
        result[key.rstrip(":")] = value if key.endswith(":") else merged(lower.get(key), value)
    return result


def packages_in_force(environment):
    file = ROOT / "packages.yaml"
    user = yaml.safe_load(file.read_bytes()) if file.exists() else {"packages": {}}
    return merged(user, environment)["packages"]


def find_externals(folder, search_paths, names):
    environment = read_environment(folder)
    known = packages_in_force(environment)
    own = environment["packages:"] if "packages:" in environment else environment.setdefault("packages", {})
    for name in DETECTION.keys() & names:
        command, pattern = DETECTION[name]
        program, *options = command.split()
        for path in map(Path, search_paths or os.get_exec_path()):
            if not (path / program).exists():
                continue
            output = subprocess.run([path / program, *options], capture_output=True, text=True).stdout
            if not (version := re.search(pattern, output)):
                continue
            external = {"spec": f"{name}@{version[1]}", "prefix": str(path.parent)}
            if external not in known.get(name, {}).get("externals", []):
                own.setdefault(name, {"externals": []})["externals"].append(external)
    (folder / "spack.yaml").write_text(yaml.safe_dump({"spack": environment}))


def choose_mpi(packages):
    """The newest external that meets the requirement, or else one to build."""
    wanted, *others = packages.get("mpi", {}).get("require", ["openmpi"])
    if others:
        sys.exit(f"==> Error: cannot satisfy both {wanted} and {others[0]}")
    name = wanted.partition("@")[0]
    package = packages.get(name, {})
    if externals := [each for each in package.get("externals", []) if each["spec"].startswith(wanted)]:
        newest = max(externals, key=lambda each: each["spec"])
        return {"name": name, "external": {"path": newest["prefix"]}}
    # Spack reuses what it built earlier even where it may not build.
    if package.get("buildable", True) or (ROOT / "opt" / name).exists():
        return {"name": name}
    sys.exit(f"==> Error: no external satisfies {wanted}")


def sources(folder):
    return folder / read_environment(folder)["develop"][KERNEL]["path"]


def concretize(folder, force):
    if (folder / "spack.lock").exists() and not force:
        return
    environment = read_environment(folder)
    repo = Path(environment["repos"]["ckptlab"].replace("$env", str(folder)))
    if not (repo / "packages" / "ckptlab_kernel" / "package.py").exists():
        sys.exit(f"==> Error: Package '{KERNEL}' not found")
    mpi = choose_mpi(packages_in_force(environment))
    # As in Spack, the hash knows where the sources are and not what they say.
    kernel = {"name": KERNEL, "parameters": {"dev_path": str(sources(folder))}}
    nodes = {}
    for node in (mpi, kernel):
        digest = hashlib.sha1(json.dumps([node, mpi]).encode()).digest()
        node["hash"] = base64.b32encode(digest).decode().lower()
        nodes[node["hash"]] = node
    roots = [{"spec": spec} for spec in environment["specs"]]
    (folder / "spack.lock").write_text(json.dumps({"roots": roots, "concrete_specs": nodes}))


def install(folder):
    nodes = json.loads((folder / "spack.lock").read_bytes())["concrete_specs"].values()
    prefix = ROOT / "opt" / next(node["hash"] for node in nodes if node["name"] == KERNEL)
    if binary := os.getenv("SPACK_STAND_IN_KERNEL"):
        (prefix / "bin").mkdir(parents=True, exist_ok=True)
        shutil.copy(binary, prefix / "bin" / KERNEL)
    else:
        with tempfile.TemporaryDirectory() as build:
            subprocess.run(["cmake", "-S", sources(folder), "-B", build], check=True)
            subprocess.run(["cmake", "--build", build, "--parallel", "2"], check=True)
            subprocess.run(["cmake", "--install", build, "--prefix", prefix], check=True)
    print(f"[+] {prefix}")


def locate(spec):
    prefix = ROOT / "opt" / spec.removeprefix("/")
    if not (spec.startswith("/") and prefix.exists()):
        sys.exit(f"==> Error: Spec '{spec}' matches no installed packages.")
    print(prefix)


def main():
    if log := os.getenv("SPACK_STAND_IN_LOG"):
        with Path(log).open("a") as file:
            print(json.dumps(sys.argv[1:]), file=file)
    arguments = parse_arguments()
    folder = arguments.env_dir
    if not (folder / "spack.yaml").exists():
        sys.exit(f"==> Error: no environment in {folder}")
    if arguments.command == os.getenv("SPACK_STAND_IN_FAIL"):
        sys.exit("==> Error: the stand-in was told to fail")
    match arguments.command:
        case "external":
            find_externals(folder, arguments.path, arguments.packages)
        case "concretize":
            concretize(folder, arguments.force)
        case "install":
            install(folder)
        case "location":
            locate(arguments.spec)


if __name__ == "__main__":
    main()
