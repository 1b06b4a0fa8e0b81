import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.harness import PATIENCE

# With a pid namespace, every process in it ends when the first does.
UNSHARE = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--kill-child"]
PROBE = (
    "mount -t tmpfs none /run && ip netns add a && nsenter --net=/run/netns/a true && "
    "ip link add name b0 type bridge && ip link add name v0 type veth peer name v1"
)


def test_five_nodes_founded_by_the_guide_lose_nothing_in_a_partition(tmp_path):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}:/usr/sbin:/sbin",
        "PYTHONPATH": str(Path(__file__).parents[3]),
        "GRPC_VERBOSITY": "NONE",
    }

    def run(*command):
        options = {"cwd": tmp_path, "env": environment, "timeout": 5 * PATIENCE}
        return subprocess.run([*UNSHARE, *command], capture_output=True, text=True, **options)

    try:
        probe = run("sh", "-c", PROBE)
    except FileNotFoundError:
        pytest.skip("network namespaces need Linux's unshare")
    if probe.returncode:
        pytest.skip(f"cannot make network namespaces with iproute2 here: {probe.stderr.strip()}")
    result = run(sys.executable, "-m", "tests.shardnode.process.partition")
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-6000:]
    assert '"event": "defect"' not in result.stderr
    print(result.stdout)
