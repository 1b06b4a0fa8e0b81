"""Annex G: a succession fails in an outage of several jurisdictions, with a member's key stolen."""

from contextlib import ExitStack

import pytest

from governance.members import auditing, motions
from governance.rules.council.modes import Act
from governance.rules.seeds import gates
from seed import Corrupt, Refused, Unavailable
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReleaseRequest
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST
from tests.protocol.circles.conftest import Estate
from tests.support import acts, people
from tests.support.acts import alerts, modes

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def estate(wide, tmp_path):
    vault, phrase = wide.enrol(contact_note="ring the front desk")
    keys, paths = people.make(tmp_path, first="", second="", third="")
    with ExitStack() as stack:
        estate = Estate(
            world=wide,
            folder=tmp_path,
            vault=vault,
            phrase=phrase,
            keys=keys,
            paths=paths,
            stack=stack,
        )
        estate.appoint()
        estate.id = vault.seal(acts.DATA).id
        yield estate


def shut(world, seed, tokens):
    """The gates that keep t holders from taking these tokens. None may release."""
    seed_id, refusals = bytes.fromhex(seed), []
    request = ReleaseRequest(seed_id=seed_id, consent=tokens[0], co_consents=tokens[1:])
    for node in world.nodes.values():
        if node.core.store.schedule(seed_id).holders:
            with pytest.raises(Refused) as refused:
                node.handle(rpc.RELEASE, request)
            refusals.append(set(refused.value.gates))
    return set(gates.failing(refusals, 3))


def test_from_detection_to_repair(wide, estate):
    world, vault = wide, estate.vault
    estate.succeed()
    world.run(20)  # the routine refresh
    before = vault.status(estate.id)
    assert before.succession
    tokens = estate.token("first"), estate.token("second")
    survivors, lost = before.holders[:2], before.holders[2]
    down = [name for name in world.nodes if name not in survivors]

    # Detect: entropy drops, shards are out of reach, and the heirs' consent runs out.
    world.crash(*down)
    world.settle()
    assert alerts(world, survivors[0]) == {"entropy_floor", "orphaned_shards"}
    world.advance("2d")
    world.settle()
    assert "entropy_collapse" in alerts(world, survivors[0])

    # Contain: nothing is released or promoted, and what protects still goes through.
    assert modes(world) == {"safe-limited"}
    core = world.nodes[survivors[0]].core
    assert not any(map(core.allows, (Act.RELEASE, Act.PROMOTE, Act.PUBLISH_RESIDUE, Act.AMEND)))
    assert {receipt.node for receipt in vault.hold(estate.id).receipts} == set(survivors)
    with pytest.raises(Unavailable):
        estate.open("second")
    # A review that comes while the spread is still gone clears nothing, even at a willing node.
    [early] = [
        each.alarm.digest
        for each in core.restrictions.book.open_alarms()
        if each.alarm.body.node == core.name
    ]
    review = acts.motion(world, "cc", review={"trigger": "entropy_collapse", "subjects": [early]})
    assents = [{"assent": acts.assent(world, m, acts.digest(world, review))} for m in acts.CLASS_H]
    acts.table(world, core.name, {"motion": review}, *assents)
    world.run(2)

    # Recover: all but one come back, and the network still waits for people.
    world.start(*(name for name in down if name != lost))
    world.run(3)
    assert modes(world) == {"safe-limited"}
    assert core.live_entropy() == pytest.approx(1)
    assert all("entropy_collapse" in alerts(world, name) for name in world.nodes)
    world.motions.review("entropy_collapse", by=("cc",))  # the thief of the CC's key tries alone
    assert modes(world) == {"safe-limited"}
    logs = auditing.audit(world.seat("pc").nodes, world.clock)
    assert [log.node for log in logs if log.findings] == [lost]

    # Repair: the review, a new key in place of the stolen one, and a new holder.
    world.motions.review("entropy_collapse", by=("co", "sc", "pc"))
    assert modes(world) == {"normal"}
    world.motions.amend(
        by=("co", "sc", "pc"),
        add_members=[world.motions.new_member("cc2", "cc").member],
        remove_members=["cc"],
        remove_nodes=[lost],
    )
    with pytest.raises(Corrupt):
        world.motions.report("coercion", by="cc")
    world.run(25)
    after = vault.status(estate.id)
    assert (after.state, after.live_entropy, lost in after.holders) == ("placed", 1, False)
    assert not after.resting
    assert (
        after.paused_by == before.paused_by and after.expires_at is None
    )  # for the heirs' request

    # The succession goes on, with new approvals and new consent only.
    world.advance("1d")
    assert shut(world, estate.id, tokens) == {"quorum", "attestation", "consent"}
    world.vote(estate.request, VERDICT_APPROVE, "cc2")
    world.vote(estate.request, VERDICT_ATTEST, "co")
    assert shut(world, estate.id, tokens) == {"consent"}
    assert estate.open("second").read_bytes() == acts.DATA

    # Learn: what was done stays on record, and nothing is left open.
    [enacted] = world.network.amendments
    assert "cc (CC) leaves the council." in [change.text for change in enacted.changes]
    assert not motions.read(world.seat("pc")).alarms
    world.run(2)  # a checkpoint is due
    logs = auditing.audit(world.seat("pc").nodes, world.clock)
    assert {log.node: log.findings for log in logs} == dict.fromkeys(world.nodes, frozenset())
