import pytest

from conformance.simulation.world import Wire
from governance.client.nodes import Nodes
from governance.members import auditing


@pytest.fixture
def publish(world):
    """Let one checkpoint interval pass, and the cosignatures be gathered."""

    def run():
        world.advance("1h")
        world.run(2)

    return run


@pytest.fixture
def audit(world):
    def run(earlier=None):
        remembered = [log.to_remember.note for log in (earlier or {}).values()]
        logs = auditing.audit(Nodes(world.network, Wire(world)), world.clock, remembered)
        return {log.node: log for log in logs}

    return run


@pytest.fixture
def findings(audit):
    return lambda earlier=None: {
        name: sorted(log.findings) for name, log in audit(earlier).items() if log.findings
    }


@pytest.fixture
def alerts(world):
    return lambda name: {
        alert.kind
        for alert in world.nodes[name].core.alerts.active()
        if alert.kind.startswith("audit")
    }
