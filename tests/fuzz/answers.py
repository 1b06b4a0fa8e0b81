"""Work in which a client, a member, an auditor or a peer reads what nodes answer.

Each entry takes the Scene and a folder for a copy of the vault, and gives the work as a function.
"""

from governance.commands import residue
from governance.members import auditing, motions
from governance.rules.assurance import calibration, triage
from governance.rules.assurance.health import Health
from seedwire.net import rpc
from seedwire.v1.assurance_pb2 import CalibrationFile
from seedwire.v1.node_pb2 import ReportRequest
from shardnode.collector.role import Collector
from shardnode.repair.coordinator import Coordinator
from shardnode.repair.policy import MovePolicy
from tests.support.crowd import COLLECTOR

READER = "node5"  # the last to be made a liar


def _vault(act):
    def prepare(scene, home):
        vault = scene.copy_of(scene.vault, home)
        return lambda: act(vault, scene)

    return prepare


def _seat(member, act):
    return lambda scene, _: lambda: act(scene.world.seat(member))


def _contribute(scene, home):
    vault = scene.copy_of(scene.member, home)
    return lambda: vault.contribute("mood", "calm", consent=vault.consent_to_contribute("mood"))


def _withdraw(scene, home):
    vault = scene.copy_of(scene.member, home)
    return lambda: (vault.withdraw_contribution("rest"), vault.contributions())


def _collect(scene, _):
    """After a restart, so that it has the epoch witnessed again and fetches every letter."""
    return lambda: Collector(scene.world.nodes[COLLECTOR].core).step()


def _wake(vault, scene):
    assert vault.wake(scene.ready.id, scene.phrase) == scene.ready.data


def _health(seat):
    """What `calibrate` and `triage` make of the nodes' reports."""
    reports = seat.nodes.ask(rpc.REPORT, ReportRequest(), lambda _: False).good
    health = Health.of(seat.nodes.network, reports)
    calibration.read(health, CalibrationFile(), seat.clock.wall(), None, None)
    found = triage.standing(health)
    triage.recovery(health, found, found, (), 1)
    for risk in triage.risks(found):
        for act in triage.STOPS[risk]:
            health.allowing(act)


def _gossip(scene, _):
    def beat():
        node = scene.world.nodes[READER]
        node.core.db.set("cursor:node1", None)  # so that the answer is full of news
        node.gossip.beat("node1")

    return beat


def _move(scene, _):
    def move():
        core = scene.world.nodes[READER].core
        Coordinator(core, MovePolicy(core)).move(scene.stale.record(READER), scene.stale.holders)

    return move


def _publish(scene, _):
    def publish():
        scene.world.time += scene.world.network.parameters.checkpoint_every_ms
        scene.world.nodes[READER].publisher.step()

    return publish


WORK = {
    "list": _vault(lambda vault, scene: vault.list(scene.phrase)),
    "status": _vault(lambda vault, scene: vault.status(scene.ready.id)),
    "seal": _vault(lambda vault, _: vault.seal(b"more")),
    "hold": _vault(lambda vault, scene: vault.hold(scene.moved.id)),
    "erase": _vault(lambda vault, scene: vault.erase(scene.stale.id, scene.phrase)),
    "wake": _vault(_wake),
    "prove": _vault(lambda vault, scene: vault.prove(scene.moved.id)),
    "prove-event": _vault(lambda vault, scene: vault.prove_event(scene.ready.id, "seal")),
    "contribute": _contribute,
    "withdraw": _withdraw,
    "collect": _collect,
    "describe": _seat("cc", lambda seat: seat.nodes.refresh()),
    "pending": _seat("co", lambda seat: seat.pending()),
    "agenda": _seat("cc", motions.read),
    "confidences": _seat("pc", auditing.confidences),
    "audit": _seat("cc", lambda seat: auditing.audit(seat.nodes, seat.clock)),
    "residue": _seat("cc", lambda seat: residue.fetch(seat.nodes)),
    "health": _seat("cc", _health),
    "gossip": _gossip,
    "move": _move,
    "publish": _publish,
}
