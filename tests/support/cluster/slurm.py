"""Slurm with accounting: the controller and the database on `srv`, and four nodes in two partitions."""

from pathlib import Path

from support.cluster.hosts import NODE_NAMES, Host, wait_until

CORES_PER_NODE = 2
MEMORY_PER_NODE_MIB = 2048

_CONFIGURATION = """\
ClusterName=emulated
SlurmctldHost=srv
SlurmUser=root
AuthInfo=socket=/run/munge.sock
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=srv
AccountingStoragePass=/run/munge.sock
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
MpiDefault=none
MailProg=/bin/true
ReturnToService=2
KillWait=5
SlurmdTimeout=30
StateSaveLocation={directory}/state
SlurmctldPidFile=/run/slurmctld.pid
SlurmdSpoolDir={directory}/spool/%n
SlurmdPidFile=/run/slurmd.pid
NodeName=n[1-4] CPUs={cores} RealMemory={memory}
PartitionName=main Nodes=n[1-4] MaxTime=1-00:00:00 Default=YES
PartitionName=short Nodes=n[3-4] MaxTime=30
"""

_DATABASE_CONFIGURATION = """\
AuthInfo=socket=/run/munge.sock
DbdHost=srv
SlurmUser=root
PidFile=/run/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=slurm
StoragePass=slurm
"""


class Slurm:
    def __init__(self, server: Host) -> None:
        self.server = server
        configuration = Path(server.environment["SLURM_CONF"])
        self._directory = directory = configuration.parent
        for name in ("state", *(f"spool/{node}" for node in NODE_NAMES)):
            (directory / name).mkdir(parents=True)
        text = _CONFIGURATION.format(directory=directory, cores=CORES_PER_NODE, memory=MEMORY_PER_NODE_MIB)
        configuration.write_text(text)
        (directory / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
        (directory / "slurmdbd.conf").write_text(_DATABASE_CONFIGURATION)
        (directory / "slurmdbd.conf").chmod(0o600)
        server.run("mungekey", "--create", f"--keyfile={directory}/munge.key")

    def start_servers(self) -> None:
        server = self.server
        self.start_authentication(server)
        options = ["--no-defaults", "--user=root", f"--datadir={self._directory}/database"]
        options += ["--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0", "--debug-no-sync"]
        server.run("mariadb-install-db", *options, "--skip-test-db", timeout=300)
        server.start_daemon("mariadbd", "mariadbd", *options, "--socket=/run/mariadb.sock", "--bind-address=127.0.0.1")
        client = ["mariadb", "--no-defaults", "--socket=/run/mariadb.sock", "--execute"]
        wait_until(lambda: server.run(*client, "select 1", check=False), "MariaDB")
        server.run(*client, "grant all on *.* to slurm@localhost identified by 'slurm'")
        server.start_daemon("slurmdbd", "slurmdbd", "-D")
        wait_until(lambda: ":6819" in server.run("ss", "--listening", "--tcp", "--numeric"), "slurmdbd")
        self.start_controller()

    def start_controller(self) -> None:
        """It recovers the state that an earlier controller saved."""
        self.server.start_daemon("slurmctld", "slurmctld", "-D")
        wait_until(lambda: "is UP" in self.server.run("scontrol", "ping", check=False), "slurmctld")

    def start_authentication(self, host: Host) -> None:
        files = ["--socket=/run/munge.sock", "--pid-file=/run/munge.pid", "--seed-file=/run/munge.seed"]
        host.start_daemon("munged", "munged", "-F", "--force", f"--key-file={self._directory}/munge.key", *files)
        wait_until(Path(f"/proc/{host.pid}/root/run/munge.sock").exists, f"munged on {host.name}")

    def start_node(self, host: Host) -> None:
        self.start_authentication(host)
        host.start_daemon("slurmd", "slurmd", "-D")

    def wait_until_idle(self) -> None:
        get_states = ("sinfo", "--noheader", "--Node", "--format=%t")
        wait_until(lambda: set(self.server.run(*get_states, check=False).split()) == {"idle"}, "four idle nodes")
