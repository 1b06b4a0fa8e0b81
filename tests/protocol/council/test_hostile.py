"""What one member, one lying node or the whole council might try against the sleepers."""

from contextlib import suppress

import pytest

from conformance.simulation.world import World
from governance.members import motions
from governance.rules.council.modes import Act
from governance.rules.council.sentinel import Trigger
from seed import Invalid, Refused
from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.durations import DAY
from seedwire.limits import MAX_FACT, MAX_MOTIONS_A_DAY, MAX_SERIAL
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import CertifiedAmendment, Charter, Directory
from seedwire.v1.node_pb2 import Alert
from seedwire.v1.signed_pb2 import Signed
from shardnode.process.webhook import Webhook
from tests.support import acts
from tests.support.acts import Sleeper, modes, versions
from tests.support.kit import altered
from tests.support.receivers import receiver

CONCERN = pb.Concern(trigger="clustering")


def lie_about_the_agenda(world, alter, liar="node1"):
    def route(call):
        response = world.deliver(call)
        if (call.callee, call.method) == (liar, rpc.AGENDA):
            alter(response)
        return response

    world.route = route


def collapse_alarm(world, node, serial, issued=0):
    body = pb.Alarm(node=node, trigger="entropy_collapse", serial=serial, issued_ms=issued)
    return pb.Paper(alarm=world.nodes[node].core.sign(body))


@pytest.mark.parametrize("nodes", [9, 12])
def test_the_council_cannot_use_an_outage_to_remove_a_seeds_last_holders(tmp_path, nodes):
    world = World(tmp_path, nodes=nodes)
    sleeper = Sleeper(world)
    holders = sleeper.status.holders
    world.crash(*holders[:2])
    world.motions.amend(remove_nodes=holders[2:4])
    assert versions(world) == {1}
    assert sleeper.wakes()


def test_holders_that_were_suspended_through_the_delay_still_object(tmp_path):
    world = World(tmp_path, nodes=12)
    sleeper = Sleeper(world)
    holders = sleeper.status.holders
    world.crash(*holders[:2])
    world.motions.propose(remove_nodes=holders[2:4])
    world.time += world.network.parameters.change_delay_ms
    others = [node for name, node in world.nodes.items() if name not in holders]
    for node in others * 2:  # the holders answer, and have yet to make a call of their own
        for peer in node.core.peers:
            node.gossip.beat(peer)
        node.tick()
    assert versions(world) == {1}
    world.settle()
    assert sleeper.wakes()


def test_nodes_that_hold_nothing_cannot_outvote_a_seeds_holders(tmp_path):
    world = World(tmp_path, nodes=10)
    sleeper = Sleeper(world)
    holders = sleeper.status.holders
    world.crash(*holders[:2])
    world.motions.amend(remove_nodes=holders[:2])
    world.motions.amend(remove_nodes=holders[2:3])
    assert versions(world) == {2}
    assert sleeper.wakes()


def test_two_lying_nodes_cannot_object_to_their_own_removal(wide):
    motion = bytes.fromhex(wide.motions.propose(remove_nodes=["node1", "node2"]))

    def route(call):
        response = wide.deliver(call)
        if call.method is rpc.HEARTBEAT and call.callee in ("node1", "node2"):
            response.objection = motion
        return response

    wide.route = route
    wide.motions.wait_out_delay()
    assert wide.network.charter.body.version == 2


def test_a_node_whose_answers_hit_a_defect_cannot_stall_its_own_removal(wide):
    def route(call):
        is_odd = (call.method, call.callee) == (rpc.HEARTBEAT, "node1")
        return None if is_odd else wide.deliver(call)

    def gossip():
        for node in wide.nodes.values():
            for peer in node.core.peers:
                with suppress(AttributeError):  # a running node logs it, and goes on
                    node.gossip.beat(peer)

    wide.motions.propose(remove_nodes=["node1"])
    wide.route = route
    wide.time += wide.network.parameters.change_delay_ms
    for _ in range(5):
        gossip()
        for node in wide.nodes.values():
            node.tick()
    assert wide.nodes["node2"].core.network.charter.body.version == 2


def test_an_oversized_sibling_is_refused_before_it_is_decoded(world):
    sibling = CertifiedAmendment(motion=Signed(body=bytes(MAX_FACT + 1)))
    with pytest.raises(Invalid, match="too large"):
        world.nodes["node1"].core.restrictions.book._sibling(sibling, world.network)


def test_backdating_does_not_escape_the_daily_ration(world):
    def concern():
        issued = world.clock.wall() - 2 * DAY
        return pb.Paper(motion=acts.motion(world, "co", issued, concern=CONCERN))

    acts.table(world, "node1", *(concern() for _ in range(MAX_MOTIONS_A_DAY)))
    with pytest.raises(Refused, match="in a day"):
        acts.table(world, "node1", concern())


def test_a_roster_invented_to_keep_a_node_searching_is_refused_before_the_search(world):
    amendment = acts.draft(world.network, threshold=14, holders=15)
    body = Charter.FromString(amendment.charter)
    for number in range(59):
        name, key = f"new{number}", SigningKey(Secret.random()).public
        operator = f"operator{min(number, 8)}"  # one too few, wherever the search looks
        body.nodes.add(
            name=name, signing_key=key, operator=operator, jurisdiction=name, regime=name
        )
    amendment.charter = body.SerializeToString()
    with pytest.raises(Invalid, match="adds at most"):
        acts.table(world, "node1", pb.Paper(motion=acts.motion(world, "cc", amendment=amendment)))


def test_one_member_cannot_chain_aegis_freezes(tmp_path):
    world = World(tmp_path, settings=["break_glass_ttl=1d"])
    sleeper = Sleeper(world)
    world.motions.report("dominance")
    world.advance("59m")
    assert sleeper.is_paused
    world.advance("1m")
    assert not sleeper.is_paused


def test_a_lying_node_cannot_crowd_real_alarms_out_of_a_review(world):
    acts.slip_in(world, "node2", collapse_alarm(world, "node2", 1))
    chaff = [collapse_alarm(world, "node1", serial) for serial in range(200)]
    lie_about_the_agenda(world, lambda response: response.alarms.extend(chaff))
    review = motions.review_of(world.seat("cc"), "entropy_collapse")
    assert len(review.subjects) == 2
    world.motions.carry(review=review)
    assert modes(world) == {"normal"}


def test_an_alarm_with_the_last_serial_does_not_trip_its_node(world):
    acts.slip_in(world, "node2", collapse_alarm(world, "node2", MAX_SERIAL))
    world.motions.carry(review=motions.review_of(world.seat("cc"), "entropy_collapse"))
    council = world.nodes["node2"].core.restrictions
    council.raise_alarm(Trigger.ENTROPY_COLLAPSE)
    assert council.book.alarms["node2", Trigger.ENTROPY_COLLAPSE].alarm.body.serial == MAX_SERIAL


def test_a_card_with_the_last_serial_does_not_trip_its_node(world):
    core = world.nodes["node2"].core
    card = core.identity.key.sign(
        altered(core.identity.card, serial=MAX_SERIAL), signing.NO_NETWORK
    )
    directory = Directory(founding=world.network.founding, cards=[card])
    with pytest.raises(Invalid, match="replace the node"):
        core.learn(directory)
    world.nodes["node1"].core.learn(directory)
    world.run(2)
    assert core.identity.card.serial == 1


def fork(world, parent, hours, nodes=("node1", "node2", "node3")):
    sibling = acts.certify(world, acts.draft(parent, f"time_lock={hours}h"), nodes=nodes)
    acts.slip_in(world, "node3", pb.Paper(sibling=sibling))


def test_a_lying_node_cannot_crowd_a_fork_out_of_its_review(world):
    first = world.network
    world.motions.amend("repair_after=12h")
    fork(world, first, 80)
    bodies = (Signed(body=number.to_bytes(4)) for number in range(20_000))
    chaff = [pb.Paper(sibling=CertifiedAmendment(motion=each)) for each in bodies]
    lie_about_the_agenda(world, lambda response: response.alarms.extend(chaff))
    world.motions.review("charter_fork")
    assert modes(world) == {"normal"}


def test_retired_keys_and_one_lying_node_cannot_fork_one_charter_again_and_again(wide):
    first, signers = wide.network, ("node1", "node2", "node3", "node4")
    wide.crash("node1", "node2")
    wide.motions.amend(remove_nodes=["node1", "node2"])
    fork(wide, first, 80, signers)
    assert modes(wide) == {"safe-limited"}
    wide.motions.review("charter_fork")
    fork(wide, first, 81, signers)
    assert modes(wide) == {"normal"}


def test_a_lying_node_cannot_hold_an_old_outage_against_its_peers_for_ever(world):
    names, during = list(world.nodes), world.clock.wall() + DAY
    world.crash(*names)
    world.advance("2d")
    world.start(*names)
    acts.slip_in(world, "node5", collapse_alarm(world, "node5", 1, during))
    assert modes(world) == {"safe-limited"}
    world.motions.review("entropy_collapse")
    acts.slip_in(world, "node5", collapse_alarm(world, "node5", 2, during))
    assert [name for name in names if world.nodes[name].core.mode() != "normal"] == ["node5"]


def test_a_lying_node_cannot_keep_a_reader_turning_pages(world):
    pause, pages = world.motions.pause(), []

    def go_on(response):
        pages.append(response)
        response.items.add(digest=b"\xff" * 32)
        response.more = True

    lie_about_the_agenda(world, go_on)
    assert [each.id for each in motions.read(world.seat("cc")).motions] == [pause]
    assert len(pages) <= 3


def test_the_webhook_does_not_name_the_node_whose_logs_conflict(tmp_path):
    with receiver() as (url, posts), Webhook(url, tmp_path) as hook:
        hook.notify(Alert(kind="audit_conflict:node3"))
        _, body = posts.get(timeout=30)
    assert body["kind"] == "audit_conflict"
    assert "node3" not in body["text"]


def test_spoiled_tablings_cannot_keep_a_node_reloading_its_docket(world):
    papers = pb.Paper(motion=acts.motion(world, "co", concern=CONCERN)), pb.Paper()
    with pytest.raises(Invalid):
        acts.table(world, "node1", *papers)
    book = world.nodes["node1"].core.restrictions.book
    with pytest.raises(Refused, match="a moment ago"):
        acts.table(world, "node1", *papers)
    assert world.nodes["node1"].core.restrictions.book is book
    world.motions.pause()
    assert "protection_pause" in acts.alerts(world)


def fill(world, name):
    world.disks[name].capacity -= world.disks[name].free()


def test_a_node_whose_disk_was_full_gets_the_amendment_that_it_missed(world):
    room = world.disks["node5"].capacity
    fill(world, "node5")
    amendment = acts.draft(world.network, "time_lock=100h")
    amendment.notice = amendment.rollback_plan = "\N{SEEDLING}" * 2000
    motion = bytes.fromhex(world.motions.carry(amendment=amendment))
    assert motion not in world.nodes["node5"].core.restrictions.book.items
    world.disks["node5"].capacity = room
    world.run(2)
    assert world.nodes["node5"].core.restrictions.book.items[motion].carried


def test_a_members_papers_cannot_use_up_the_room_that_is_kept_for_an_erasure(world, sleeper):
    other = Sleeper(world, beside=sleeper).open_gates()
    core, room = world.nodes["node1"].core, world.disks["node1"].capacity
    world.disks["node1"].resize("reserve", world.quota.reserve_bytes // 4)  # earlier papers took it
    fill(world, "node1")
    report = acts.motion(world, "co", concern=CONCERN)
    acts.slip_in(world, "node5", pb.Paper(motion=report))
    assert not core.restrictions.book.items
    assert sleeper.vault.erase(sleeper.id, sleeper.phrase).complete
    assert other.press("node1") == ["pause"]  # what it has skipped could be a freeze
    pause = world.motions.pause()
    assert "protection_pause" in acts.alerts(world)
    world.motions.withdraw(pause, "co")
    world.disks["node1"].capacity = room
    world.run(4)
    assert core.allows(Act.RELEASE)
    assert acts.digest(world, report) in core.restrictions.book.items
