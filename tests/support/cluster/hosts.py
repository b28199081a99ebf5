"""Hosts made of Linux namespaces, on a private network with no route out."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import psutil

NODE_NAMES = ("n1", "n2", "n3", "n4")
NETWORK = "10.77.0.0/24"
ADDRESSES = {name: f"10.77.0.{number}" for number, name in enumerate(("srv", "login", *NODE_NAMES), start=1)}
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"

type Command = Sequence[str | Path]


def wait_until(condition: Callable[[], object], description: str, timeout: float = 120) -> None:
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting for {description} after timeout={timeout} s.")
        time.sleep(0.1)


class Namespaces:
    """The namespaces of one host. Killing their first process ends all its processes, mounts and links."""

    def __init__(self, name: str, directory: Path, environment: Mapping[str, str]) -> None:
        self.name, self.directory, self.environment = name, directory, environment
        self._daemons: dict[str, subprocess.Popen[bytes]] = {}
        unshare = ["unshare", "--net", "--mount", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
        # The parent-death signal stops the host even if this process is killed.
        self._unshare = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *unshare, "bash", "-c", "while :; do sleep 86400 & wait; done"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        parent = psutil.Process(self._unshare.pid)
        wait_until(lambda: any(child.name() == "bash" for child in parent.children()), f"the namespaces of {name}")
        (self._init,) = parent.children()
        self.pid: int = self._init.pid

    def wrap_command(self, command: Command, working_directory: Path | str = "/") -> list[str]:
        enter = ["nsenter", "--target", str(self.pid), "--net", "--mount", "--uts", "--ipc", "--pid"]
        return [*enter, "env", f"--chdir={working_directory}", *map(str, command)]

    def run(self, *command: str | Path, check: bool = True, timeout: float = 120) -> str:
        """Returns the standard output."""
        result = subprocess.run(
            self.wrap_command(command),
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        if check and result.returncode != 0:
            raise RuntimeError(f"{shlex.join(map(str, command))} failed on {self.name}: {result.stdout}{result.stderr}")
        return result.stdout

    def start(self, command: Command, working_directory: Path, **options: Any) -> subprocess.Popen[str]:
        """`options` are those of Popen, except that `env` adds to the host's environment."""
        environment = {**self.environment, **(options.pop("env", None) or {})}
        return subprocess.Popen(self.wrap_command(command, working_directory), env=environment, text=True, **options)

    def start_daemon(self, name: str, *command: str | Path) -> None:
        """The command must stay in the foreground."""
        with (self.directory / "logs" / f"{self.name}-{name}.log").open("a") as log:
            self._daemons[name] = subprocess.Popen(
                self.wrap_command(command),
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def _get_daemon(self, name: str) -> psutil.Process:
        (daemon,) = psutil.Process(self._daemons[name].pid).children()
        return daemon

    def pause_daemons(self, names: Sequence[str], seconds: float) -> None:
        daemons = [self._get_daemon(name) for name in names]
        for daemon in daemons:
            daemon.suspend()
        time.sleep(seconds)
        # nsenter stops itself when its child is stopped.
        for process in (*daemons, *(psutil.Process(self._daemons[name].pid) for name in names)):
            process.resume()

    def kill_daemon(self, name: str, signal_number: int = signal.SIGKILL) -> None:
        self._get_daemon(name).send_signal(signal_number)
        self._daemons.pop(name).wait()

    def stop(self) -> None:
        with contextlib.suppress(psutil.NoSuchProcess):
            self._init.kill()
        for process in (*self._daemons.values(), self._unshare):
            process.kill()
            process.wait()


class Host(Namespaces):
    def __init__(
        self, name: str, directory: Path, environment: Mapping[str, str], switch: Namespaces, shared: Sequence[Path]
    ) -> None:
        """`shared` lists the directories that all hosts must see, although each has a /tmp of its own."""
        super().__init__(name, directory, environment)
        self._switch = switch
        self._port = f"{name}-{uuid.uuid4().hex[:6]}"
        # The switch's PID namespace cannot name this host's process, so only its network namespace is entered.
        ip = ["nsenter", "--target", str(switch.pid), "--net", "ip", "link"]
        for arguments in (
            ["add", self._port, "type", "veth", "peer", "name", "eth0", "netns", str(self.pid)],
            ["set", self._port, "master", "br0", "up"],
        ):
            subprocess.run([*ip, *arguments], env=environment, check=True)
        self.run("sh", "-ec", "\n".join(map(shlex.join, self._list_setup_commands(shared))))

    def _list_setup_commands(self, shared: Sequence[Path]) -> list[list[str]]:
        private = self.directory / "hosts" / self.name
        (private / "tmp").mkdir(parents=True, exist_ok=True)
        (private / "tmp").chmod(0o1777)
        (private / "boot_id").write_text(f"{uuid.uuid4()}\n")
        lines = [f"{address} {name}\n" for name, address in ADDRESSES.items()]
        (private / "hosts").write_text("".join(["127.0.0.1 localhost\n", *lines]))
        # A host that boots again keeps its MAC address, which the others have cached.
        mac_address = f"02:77:00:00:00:{int(ADDRESSES[self.name].rpartition('.')[2]):02x}"
        commands = [
            ["hostname", self.name],
            ["ip", "link", "set", "lo", "up"],
            ["ip", "address", "add", f"{ADDRESSES[self.name]}/24", "dev", "eth0"],
            ["ip", "link", "set", "eth0", "address", mac_address, "up"],
            ["mount", "-t", "sysfs", "none", "/sys"],
            ["mount", "-t", "tmpfs", "none", "/run"],
            ["mount", "-t", "tmpfs", "none", "/dev/shm"],
            ["mount", "--bind", f"{private}/hosts", "/etc/hosts"],
            ["mount", "--bind", f"{private}/boot_id", "/proc/sys/kernel/random/boot_id"],
        ]
        for path in sorted({path.resolve() for path in shared}):
            if path.is_relative_to("/tmp"):
                mount_point = private / path.relative_to("/")
                mount_point.mkdir(parents=True, exist_ok=True)
                commands.append(["mount", "--bind", os.fspath(path), os.fspath(mount_point)])
        return [*commands, ["mount", "--rbind", f"{private}/tmp", "/tmp"]]

    def get_sent_bytes(self) -> int:
        return int(Path(f"/proc/{self.pid}/root/sys/class/net/eth0/statistics/tx_bytes").read_text())

    def limit_link(self, bits_per_second: int | None) -> None:
        """Limits both directions. None removes the limit."""
        for namespaces, device in ((self, "eth0"), (self._switch, self._port)):
            namespaces.run("tc", "qdisc", "del", "dev", device, "root", check=False)
            if bits_per_second:
                bucket = ["tbf", "rate", f"{bits_per_second}bit", "burst", "256k", "latency", "100ms"]
                namespaces.run("tc", "qdisc", "add", "dev", device, "root", *bucket)

    def stop(self) -> None:
        # Deleting the link first is what a power failure looks like to the peers: no connection is closed.
        self._switch.run("ip", "link", "del", self._port, check=False)
        super().stop()


def start_switch(directory: Path, environment: Mapping[str, str]) -> Namespaces:
    switch = Namespaces("switch", directory, environment)
    switch.run("ip", "link", "add", "br0", "up", "type", "bridge")
    return switch
