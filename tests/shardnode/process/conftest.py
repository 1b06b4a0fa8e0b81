import pytest

from conformance.cluster import Cluster, _free_addresses
from tests.support.harness import Net, Person

# Small, so that a test can overflow them cheaply.
SETTINGS = """
log_format = "json"
metrics_listen = "{metrics}"
shutdown_grace = "3m"

[limits]
calls = 16
"""


@pytest.fixture(scope="session")
def net(tmp_path_factory):
    """Five nodes that are set up by their config files. A test that disturbs them heals them."""
    folder = tmp_path_factory.mktemp("net")
    Cluster.create(folder, 5, "pragmatic", ["time_lock=0s", "heartbeat=2s", "repair_after=10s"])
    net = Net(folder)
    net.metrics = dict(zip(net.names, _free_addresses(5), strict=True))
    for name, address in net.metrics.items():
        (net.data_dir(name) / "node.toml").write_text(SETTINGS.format(metrics=address))
    try:
        net.heal()
        yield net
    finally:
        net.stop(*net.names, kill=True)


@pytest.fixture
def person(net, tmp_path):
    return Person(net, tmp_path)
