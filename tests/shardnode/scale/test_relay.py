"""A standby listens wherever the leader would."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.harness import PATIENCE

# A wildcard is bound only in a network of its own, which has nothing but loopback.
ALONE = ["unshare", "--map-root-user", "--net", "sh", "-c"]
UP = "PATH=$PATH:/usr/sbin:/sbin; ip link set lo up && ip address show lo | grep -q ::1"
SCRIPT = """
import socket
from concurrent.futures import ThreadPoolExecutor
import grpc
from shardnode.scale.relay import Relay

def reached(port):
    families = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
    return [to for family, to in families.items() if not socket.socket(family).connect_ex((to, port))]

for port, host in enumerate(["0.0.0.0", "[::]", "127.0.0.1", "[::1]"], 7400):
    leader = grpc.server(ThreadPoolExecutor(1))
    leader.add_insecure_port(f"{host}:{port}")
    leader.start()
    standby = Relay([f"{host}:{port + 100}"])
    assert reached(port + 100) == reached(port), host
    print(*reached(port + 100))
    standby.close()
    leader.stop(0)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="network namespaces need Linux")
def test_a_standby_answers_in_the_same_ip_families_as_the_leader():
    if subprocess.run([*ALONE, UP], capture_output=True).returncode:
        pytest.skip("cannot make a network namespace with IPv6 here")
    result = subprocess.run(
        [*ALONE, f'{UP} && exec "$0" -c "$1"', sys.executable, SCRIPT],
        cwd=Path(__file__).parents[3],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert result.stdout.splitlines() == [*["127.0.0.1 ::1"] * 2, "127.0.0.1", "::1"], result.stderr
