"""What bin/test-cluster runs."""

import os
import signal
import sys
from pathlib import Path

from support.cluster.cluster import get_unavailable_reason, start_cluster


def run_on_login_host(command: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    print("Starting the test cluster.", file=sys.stderr)
    with start_cluster(Path.cwd()) as cluster:
        print(f"The hosts are login and n1 to n4. $CKPTLAB_TEST_SITE is {cluster.site_file}.", file=sys.stderr)
        process = cluster.login.start(command, Path.cwd())
        # Ctrl-C is for the command, which needs the cluster while it cleans up.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        return process.wait()


if reason := get_unavailable_reason():
    sys.exit(f"Cannot start: {reason}.")
sys.exit(run_on_login_host(sys.argv[1:] or [os.environ.get("SHELL", "sh")]))
