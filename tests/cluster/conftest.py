import pytest

from support.cluster.cluster import get_unavailable_reason, start_cluster
from support.cluster.hosts import wait_until
from support.lab import Lab


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    if reason := get_unavailable_reason():
        pytest.skip(reason)
    with start_cluster(tmp_path_factory.getbasetemp()) as started:
        yield started


@pytest.fixture
def cluster_lab(cluster, tmp_path):
    """A user's working directory on the login host, with the cluster's site file as `--site emulated`."""
    lab = Lab(tmp_path, cluster.login)
    lab.write("sites/emulated.yaml", cluster.describe_site())
    yield lab
    cluster.login.run("scancel", "--user=root")
    wait_until(lambda: not cluster.login.run("squeue", "--noheader"), "an empty queue")
    # The next test's jobs would wait for a drained node for ever.
    cluster.login.run("scontrol", "update", "NodeName=n[1-4]", "State=RESUME", check=False)
