"""CephFS and GlusterFS, served by the host `srv` and mounted through FUSE."""

import uuid
from abc import ABC, abstractmethod
from pathlib import Path

from support.cluster.hosts import ADDRESSES, NETWORK, Host, wait_until

OSD_IDS = ("0", "1")

_CEPH_CONFIGURATION = """\
[global]
fsid = {fsid}
mon_host = v2:{address}:3300
public_network = {network}
ms_bind_msgr1 = false
auth_cluster_required = none
auth_service_required = none
auth_client_required = none
mon_data = {directory}/mon
mgr_data = {directory}/mgr
mds_data = {directory}/mds
osd_data = {directory}/osd$id
crash_dir = {directory}/crash
log_file = {directory}/$name.log
mon_cluster_log_file = {directory}/cluster.log
run_dir = /run
admin_socket = /run/$name.$pid.asok
mon_data_avail_crit = 0
mgr_initial_modules =
osd_pool_default_size = 1
mon_allow_pool_size_one = true
osd_crush_chooseleaf_type = 0
osd_pool_default_pg_autoscale_mode = off
bluestore_block_size = 6442450944
osd_memory_target = 939524096
"""


class FileSystem(ABC):
    name: str

    def __init__(self, server: Host) -> None:
        self.server = server
        self.mount_point = server.directory / self.name
        self.data_directory = server.directory / f"{self.name}-server"
        # `ckptlab init` looks for a directory with the user's name.
        self.scratch = self.mount_point / "root"
        self.mount_point.mkdir()
        self.data_directory.mkdir()

    @abstractmethod
    def start_servers(self) -> None: ...

    @abstractmethod
    def _get_client_command(self, host: Host) -> list[str | Path]: ...

    def mount(self, *hosts: Host) -> None:
        for host in hosts:
            host.start_daemon(self.name, *self._get_client_command(host))
        for host in hosts:
            self._wait_until_mounted(host)
            host.run("mkdir", "-p", self.scratch)

    def _wait_until_mounted(self, host: Host) -> None:
        mounts = Path(f"/proc/{host.pid}/mounts")
        wait_until(lambda: f" {self.mount_point} " in mounts.read_text(), f"{self.name} on {host.name}")

    def kill_client(self, host: Host) -> None:
        """Whatever the client has not sent to the servers is lost."""
        host.kill_daemon(self.name)

    def remount(self, *hosts: Host) -> None:
        """After `kill_client`."""
        for host in hosts:
            self.evict_client(host.name)
            host.run("umount", "--lazy", self.mount_point)
        self.mount(*hosts)

    @abstractmethod
    def evict_client(self, host_name: str) -> None:
        """Makes the servers release a dead client's locks now, and not after their timeout."""


class CephFS(FileSystem):
    name = "cephfs"

    def start_servers(self) -> None:
        server, directory, fsid = self.server, self.data_directory, str(uuid.uuid4())
        configuration = _CEPH_CONFIGURATION.format(
            fsid=fsid, address=ADDRESSES["srv"], network=NETWORK, directory=directory
        )
        Path(server.environment["CEPH_CONF"]).write_text(configuration)
        for name in ("mgr", "mds", *(f"osd{osd_id}" for osd_id in OSD_IDS)):
            (directory / name).mkdir()
        monitor_map = directory / "monmap"
        server.run(
            "monmaptool", "--create", "--addv", "a", f"[v2:{ADDRESSES['srv']}:3300]", "--fsid", fsid, monitor_map
        )
        server.run("ceph-mon", "--mkfs", "-i", "a", "--monmap", monitor_map)
        server.start_daemon("mon", "ceph-mon", "-f", "-i", "a")
        server.start_daemon("mgr", "ceph-mgr", "-f", "-i", "a")
        for osd_id in OSD_IDS:
            osd_uuid = str(uuid.uuid4())
            server.run("ceph", "osd", "new", osd_uuid, osd_id)
            script = f"ceph-osd -i {osd_id} --mkfs --osd-uuid {osd_uuid} && exec ceph-osd -f -i {osd_id}"
            server.start_daemon(f"osd{osd_id}", "sh", "-c", script)
        server.run("ceph", "osd", "pool", "create", "meta", "8")
        server.run("ceph", "osd", "pool", "create", "data", "16")
        server.run("ceph", "fs", "new", "scratch", "meta", "data")
        server.start_daemon("mds", "ceph-mds", "-f", "-i", "a")
        wait_until(lambda: "up:active" in server.run("ceph", "mds", "stat"), "Ceph's metadata server", timeout=300)

    def _get_client_command(self, host: Host) -> list[str | Path]:
        return ["ceph-fuse", "-f", self.mount_point]

    def mount(self, *hosts: Host) -> None:
        super().mount(*hosts)
        # The capacity is 0 until the manager has reported it.
        get_blocks = ("stat", "--file-system", "--format=%a", self.mount_point)
        wait_until(lambda: int(hosts[0].run(*get_blocks)) > 0, "CephFS's free space")

    def evict_client(self, host_name: str) -> None:
        self.server.run("ceph", "tell", "mds.a", "session", "evict", f"client_metadata.hostname={host_name}")


class GlusterFS(FileSystem):
    name = "glusterfs"

    def start_servers(self) -> None:
        server, directory = self.server, self.data_directory
        for name, system_directory in (("state", "/var/lib/glusterd"), ("logs", "/var/log/glusterfs")):
            (directory / name).mkdir()
            Path(system_directory).mkdir(exist_ok=True)
            server.run("mount", "--bind", directory / name, system_directory)
        server.run("mkdir", "/run/gluster")
        server.start_daemon("glusterd", "glusterd", "-N")
        wait_until(lambda: "Peers" in server.run("gluster", "peer", "status", check=False), "glusterd")
        bricks = [f"srv:{directory}/brick{number}" for number in (1, 2)]
        server.run("gluster", "--mode=script", "volume", "create", "scratch", *bricks, "force")
        server.run("gluster", "volume", "start", "scratch")

    def _get_client_command(self, host: Host) -> list[str | Path]:
        log_option = f"--log-file={self.data_directory}/{host.name}.log"
        return ["glusterfs", "-N", "--volfile-server=srv", "--volfile-id=scratch", log_option, self.mount_point]

    def evict_client(self, host_name: str) -> None:
        """A brick releases a client's locks when its connection closes."""
