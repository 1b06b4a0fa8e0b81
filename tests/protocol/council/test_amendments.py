"""Amendments on running nodes."""

import pytest

from conformance.simulation.world import Call, World
from governance.members import drafting
from seed import Corrupt, Invalid
from seedwire.durations import DAY, HOUR
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.node_pb2 import DescribeRequest
from tests.support import acts
from tests.support.acts import Sleeper, alerts, modes, versions

LOCK = "time_lock=100h"


def voters(world, motion, node="node1"):
    core = world.nodes[node].core
    return core.restrictions.book.backers(bytes.fromhex(motion), core.network)


def offer(world, directory, node="node1"):
    world.deliver(Call(None, node, rpc.DESCRIBE, DescribeRequest(directory=directory)))
    world.settle()


def test_the_delay_runs_from_full_approval_on_the_odometer(world):
    motion = world.motions.propose(LOCK, by=("cc", "sc"))
    world.advance("2d")
    assert world.motions.state(motion) == "needs approvals"
    world.motions.approve(motion, "pc")
    world.advance("23h")
    for clock in world.clocks.values():
        clock.error = 10 * DAY
    acts.restart(world)
    world.run(5)
    assert versions(world) == {1}
    for clock in world.clocks.values():
        clock.error = 0
    world.advance("1h")
    world.settle()
    assert versions(world) == {2}
    assert world.network.parameters.time_lock_ms == 100 * HOUR


def test_a_backdated_amendment_waits_as_long(world):
    long_ago = world.clock.wall() - 5 * DAY
    signed = acts.motion(world, "cc", long_ago, amendment=acts.draft(world.network, LOCK))
    subject = acts.digest(world, signed)
    assents = [
        pb.Paper(assent=acts.assent(world, m, subject, issued=long_ago)) for m in acts.CLASS_H
    ]
    acts.table(world, "node1", pb.Paper(motion=signed), *assents)
    world.run(3)
    assert versions(world) == {1}
    world.motions.wait_out_delay()
    assert versions(world) == {2}


def test_a_decline_starts_the_delay_again(world):
    motion = world.motions.propose(LOCK)
    world.advance("20h")
    world.motions.decline(motion, "cc")
    world.motions.approve(motion, "cc")
    world.advance("20h")
    assert (versions(world), world.motions.state(motion)) == ({1}, "waits for its delay")
    world.motions.wait_out_delay()
    assert versions(world) == {2}


def test_a_minority_of_nodes_enacts_nothing(world):
    world.motions.propose(LOCK)
    world.crash("node3", "node4", "node5")
    world.advance("12h")
    world.start("node3", "node4", "node5")
    world.advance("12h")
    world.settle()
    assert versions(world) == {1}
    world.motions.wait_out_delay()
    assert versions(world) == {2}


def test_rivals_freeze_each_other_until_one_is_withdrawn(world):
    first, second = world.motions.propose(LOCK), world.motions.propose("time_lock=90h")
    world.motions.wait_out_delay()
    assert (versions(world), world.motions.state(first)) == ({1}, "frozen by a rival")
    assert "rival_amendments" in alerts(world)
    world.motions.withdraw(first, "sc")  # not its mover, so it takes Class H
    world.settle()
    assert versions(world) == {1}
    world.motions.withdraw(second, "cc")
    world.settle()
    assert world.network.parameters.time_lock_ms == 100 * HOUR


def test_a_review_ends_a_rival_whose_mover_will_not(world):
    world.motions.propose(LOCK)
    world.motions.review(world.motions.propose("repair_after=12h", by=("co", "cc")))
    world.motions.wait_out_delay()
    assert world.network.parameters.time_lock_ms == 100 * HOUR


def test_an_unapproved_proposal_is_no_rival(world):
    world.motions.propose("time_lock=90h", by=("co",))
    world.motions.amend(LOCK)
    assert versions(world) == {2}


def test_an_amendment_lapses(world):
    motion = world.motions.propose(LOCK, by=("cc", "sc"))
    world.advance("31d")
    late = acts.assent(world, "pc", bytes.fromhex(motion))
    with pytest.raises(Invalid, match="past approving"):
        acts.table(world, "node1", pb.Paper(assent=late))


def split_vote(world):
    """node1 and node2 pledge themselves to an amendment, for which the others still wait."""
    first = world.motions.propose(LOCK)
    world.crash("node3", "node4", "node5")
    world.advance("1h")
    world.start("node3", "node4", "node5")
    world.advance("23h")
    world.settle()
    assert voters(world, first) == {"node1", "node2"}
    return first


def stranded_votes(world, change=LOCK, nodes=("node1", "node2")):
    """Two nodes vote with no ballot, as the first release did."""
    motion = world.motions.propose(change)
    votes = (acts.node_vote(world, name, bytes.fromhex(motion)) for name in nodes)
    acts.slip_in(world, "node1", *(pb.Paper(node_vote=each) for each in votes))
    return motion


@pytest.mark.parametrize("lost", [["node5"], ["node4", "node5"], ["node1", "node2"]])
def test_voting_recovers_from_a_withdrawn_amendment_whenever_a_majority_is_up(world, lost):
    first = split_vote(world)
    world.crash(*lost)
    world.motions.withdraw(first, "cc")
    acts.restart(world)
    world.motions.amend("time_lock=90h")
    world.run(2)
    world.start(*lost)
    assert (versions(world), modes(world)) == ({2}, {"normal"})
    assert world.network.parameters.time_lock_ms == 90 * HOUR


def test_an_amendment_that_a_lost_node_may_have_seen_decided_is_not_replaced(world):
    first = split_vote(world)
    world.crash("node4", "node5")
    world.time += HOUR
    world.gossip()
    world.nodes["node3"].tick()  # its pledge makes a majority, and it confirms
    world.nodes["node1"].gossip.beat("node3")
    world.crash("node2", "node3")
    world.start("node4", "node5")
    world.motions.amend("time_lock=90h")
    assert world.network.amendments[0].motion.digest.hex() == first


def test_nodes_that_voted_with_no_ballot_take_part_in_one(world):
    first = stranded_votes(world)
    world.crash("node4", "node5")
    world.motions.wait_out_delay()
    assert world.network.head.hex() == first


def test_a_liar_can_neither_skip_rounds_nor_confirm_what_has_no_majority(world):
    digest = bytes.fromhex(world.motions.propose(LOCK))
    liar = world.nodes["node5"].core
    for fields in ({"round": 0}, {"round": 2}, {"round": 1, "confirms": True}):
        pledge = liar.sign(pb.Pledge(node="node5", amendment=digest, **fields))
        assert not liar.restrictions.motions.merge([pb.Paper(pledge=pledge)])
    pledge = liar.sign(pb.Pledge(node="node5", amendment=digest, round=1))
    acts.slip_in(world, "node5", pb.Paper(pledge=pledge))
    world.run(2)
    assert (versions(world), voters(world, digest.hex())) == ({1}, {"node5"})


def blocked_by_stranded_votes(world):
    """The second amendment is due at once, and node5 could still make a majority for the first."""
    first, second = stranded_votes(world), world.motions.propose("time_lock=90h")
    world.crash("node5")
    world.motions.wait_out_delay()
    world.motions.withdraw(first, "cc")
    world.run(3)
    assert (versions(world), voters(world, second)) == ({1}, {"node3", "node4"})
    assert "amendment_blocked" in alerts(world)
    return second


def test_a_node_votes_again_once_its_first_choice_can_never_win(world):
    second = blocked_by_stranded_votes(world)
    world.start("node5")  # it has yet to wait out the delay, so node1 or node2 must back it
    world.run(3)
    assert world.network.head.hex() == second


def test_a_node_votes_again_once_its_first_choice_has_long_been_over(world):
    second = blocked_by_stranded_votes(world)
    world.advance(f"{world.network.parameters.repair_after_ms // HOUR - 1}h")
    world.run(3)
    assert versions(world) == {1}
    world.advance("1h")
    world.run(3)
    assert world.network.head.hex() == second
    assert "amendment_blocked" not in alerts(world)


@pytest.mark.parametrize("lost", [["node5"], ["node4", "node5"], ["node2", "node5"]])
@pytest.mark.parametrize("ending", ["withdrawn", "lapsed"])
def test_voting_recovers_from_votes_that_were_split_with_no_ballot(world, lost, ending):
    split = [stranded_votes(world), stranded_votes(world, "time_lock=95h", ("node3", "node4"))]
    world.crash(*lost)
    if ending == "lapsed":
        world.advance("32d")
    else:
        for motion in split:
            world.motions.withdraw(motion, "cc")
    world.motions.amend("time_lock=90h")
    world.run(3)
    world.start(*lost)
    assert (versions(world), modes(world)) == ({2}, {"normal"})
    assert world.network.parameters.time_lock_ms == 90 * HOUR


def test_a_node_that_renounced_an_amendment_follows_a_ballot_that_it_leads(world):
    first = stranded_votes(world)
    digest = bytes.fromhex(first)
    pledges = [
        world.nodes[name].core.sign(pb.Pledge(node=name, amendment=digest, round=1))
        for name in ("node1", "node2", "node5")
    ]
    world.crash("node4", "node5")
    world.motions.withdraw(first, "cc")
    world.run(2)
    assert world.nodes["node1"].core.restrictions.book.renounced[digest] == {"node3"}
    acts.slip_in(world, "node1", *(pb.Paper(pledge=each) for each in pledges))
    world.run(3)
    assert world.network.head == digest


def test_a_node_restored_from_an_old_disk_does_not_vote_twice(world):
    backup = world.disks["node1"].image()
    first = stranded_votes(world)
    world.crash("node1", "node5")
    world.disks["node1"].restore(backup)
    world.start("node1")
    second = world.motions.propose("time_lock=90h")
    world.motions.wait_out_delay()
    world.motions.withdraw(first, "cc")
    world.run(3)
    assert voters(world, second) == {"node3", "node4"}


def test_two_certified_siblings_mean_safe_limited_mode_until_a_review(world, sleeper):
    first = world.network
    world.motions.amend("repair_after=12h")
    sleeper.open_gates()
    sibling = acts.certify(world, acts.draft(first, "repair_after=8h"))
    offer(world, acts.offered(first, sibling))
    acts.restart(world)
    assert (modes(world), sleeper.refusal()) == ({"safe-limited"}, ["pause"])
    assert world.nodes["node1"].core.parameters.repair_after_ms == 12 * HOUR
    world.motions.review("charter_fork")
    offer(world, acts.offered(first, sibling))
    assert sleeper.read() == acts.DATA


def test_an_uncertified_sibling_changes_nothing(world):
    first = world.network
    world.motions.amend(LOCK)
    sibling = acts.certify(world, acts.draft(first, "time_lock=90h"), nodes=["node1", "node2"])
    offer(world, acts.offered(first, sibling))
    assert modes(world) == {"normal"}


def test_retired_keys_cannot_fork_the_charter(world):
    first = world.network
    for _ in range(3):
        world.motions.add_node()
    for leaving in (["node1", "node2"], ["node3"]):
        world.crash(*leaving)
        world.motions.amend(remove_nodes=leaving)
    vault, _ = world.enrol()
    vault.sync()
    head, fork = world.network.head, first
    for hours in range(80, 87):
        fork = fork.updated(
            acts.offered(fork, acts.certify(world, acts.draft(fork, f"time_lock={hours}h")))
        )
    assert len(fork.charters) > len(world.network.charters) == 6
    offer(world, fork.directory, "node4")
    assert not vault._host.nodes.learn(fork.directory)
    assert {node.core.network.head for node in world.nodes.values()} == {head}
    assert modes(world) == {"normal"}


def test_a_vote_for_an_under_approved_amendment_raises_an_alarm(world):
    motion = bytes.fromhex(world.motions.propose(LOCK, by=("cc", "sc")))
    votes = [acts.node_vote(world, name, motion) for name in ("node3", "node4", "node5")]
    acts.slip_in(world, "node5", *(pb.Paper(node_vote=each) for each in votes))
    world.motions.wait_out_delay()
    assert versions(world) == {1}
    assert "under_approved" in alerts(world)


def test_a_client_and_a_node_that_were_away_catch_up_and_verify_each(world, sleeper):
    first = world.network
    world.crash("node5")
    for hours in (80, 90, 100):
        world.motions.amend(f"time_lock={hours}h")
    world.network = first  # as the node's own network file has it
    world.start("node5")
    assert versions(world) == {4}
    assert [each.version for each in sleeper.vault.notices()] == [2, 3, 4]
    assert len(world.open(sleeper.vault._host.home)._host.network.charters) == 4
    assert sleeper.wakes()


@pytest.mark.filterwarnings("ignore:.*seed")
def test_a_deed_is_judged_by_the_charter_that_it_names(wide):
    vault, phrase = wide.enrol()
    wide.route = lambda call: wide.deliver(Call(call.caller, "nowhere", call.method, call.request))
    sealed = vault.seal(acts.DATA)
    acts.heal(wide)
    wide.motions.amend(LOCK, "retention=1d", threshold=4, holders=7)
    assert (sealed.state, vault.sync()) == ("dark", 0)
    wide.advance("2d")
    wide.open_gates(vault, sealed.id, phrase)
    assert vault.wake(sealed.id, phrase) == acts.DATA
    assert len(vault.status(vault.seal(b"new").id).holders) == 7


@pytest.mark.filterwarnings("ignore:the seed is degraded")
def test_a_client_seals_onto_a_new_node_at_once(world):
    vault, _ = world.enrol()
    identity = world.new_machine()
    world.motions.amend(add_nodes=[identity.public], remove_nodes=["node1"])
    vault.sync()  # the new node has not even started
    sealed = vault.seal(acts.DATA)
    world.start("node6")
    assert (sealed.state, vault.sync()) == ("degraded", 0)
    assert "node6" in vault.status(sealed.id).holders


def test_a_new_node_takes_over_shards_only_after_the_seeds_time_lock(world):
    sleeper = Sleeper(world, time_lock="10d")
    world.motions.add_node()
    world.motions.amend(remove_nodes=["node1"])
    world.advance("8d")
    world.run(20)
    assert sleeper.status.generation == 0
    world.advance("1d")
    world.run(20)
    assert sorted(sleeper.status.holders) == [f"node{n}" for n in range(2, 7)]


def test_nodes_do_not_vote_to_strand_their_seeds(world, sleeper):
    for _ in range(3):
        world.motions.add_node()
    world.crash("node1", "node2")
    world.motions.amend(remove_nodes=["node1", "node2"])
    stranding = world.motions.amend(remove_nodes=["node3"])
    assert versions(world) == {5}
    assert not voters(world, stranding, "node4") & {"node3", "node4", "node5"}
    world.advance("3d")
    world.run(25)
    assert versions(world) == {6}  # once the shards had moved
    assert sleeper.wakes()


def test_the_council_cannot_cut_off_the_holders_that_an_offline_host_named(tmp_path):
    world = World(tmp_path, nodes=8)
    world.motions.amend(remove_nodes=["node1", "node2"])
    world.crash("node1", "node2")
    world.motions.amend(remove_nodes=["node3"])
    assert versions(world) == {2}
    world.crash("node3")
    world.run(3)
    assert versions(world) == {3}


def test_a_removed_members_approvals_no_longer_count(world, sleeper):
    request = sleeper.vault.request_wake(sleeper.id, sleeper.phrase)
    world.approve(request.id)
    world.motions.amend(add_members=[world.motions.new_member("sc2", "sc").member])
    freeze = world.motions.carry(
        ("sc", "pc"), break_glass=pb.BreakGlass(emergency=1, measure=pb.MEASURE_FREEZE, ttl_ms=1000)
    )
    world.motions.amend(remove_members=["sc"])
    assert not sleeper.status.gates["quorum"]
    world.motions.approve(freeze, "cc")
    assert world.motions.state(freeze) == "needs approvals"
    world.motions.approve(freeze, "sc2")
    assert world.motions.state(freeze) == "needs two activations"
    with pytest.raises(Corrupt, match="not signed by a key"):
        world.motions.pause("sc")


def test_a_rollback_of_a_nodes_removal_says_what_to_do_instead(world):
    spare = world.new_machine().public
    world.motions.amend(add_nodes=[spare])
    world.motions.amend(remove_nodes=[spare.node.name])
    with pytest.raises(Invalid, match="never return: add a new one"):
        drafting.rollback(world.network)


def test_a_rollback_restores_the_charter_and_stays_in_the_changelog(world):
    before = world.network.charter.body
    with pytest.raises(Invalid, match="never been amended"):
        drafting.rollback(world.network)
    world.motions.amend(LOCK, add_members=[world.motions.new_member("Ada", "cc").member])
    world.motions.carry(amendment=drafting.rollback(world.network, notice="Back again."))
    world.motions.wait_out_delay()
    after = world.network.charter.body
    assert (after.version, after.parameters, after.members) == (
        3,
        before.parameters,
        before.members,
    )
    assert len(world.network.amendments) == 2


def test_participants_get_notice_of_class_h_before_it_takes_effect(world, sleeper):
    world.motions.amend("repair_after=12h", by=("cc", "co"))
    motion = world.motions.propose(LOCK, by=("cc", "sc"))
    assert sleeper.vault.notices() == []
    world.motions.approve(motion, "pc")
    [coming] = sleeper.vault.notices()
    assert coming.due_at
    assert coming.changes == [
        "time_lock (the least wait before a seed can wake) rises from 3d to 4d 4h."
    ]
    world.motions.wait_out_delay()
    sleeper.vault.sync()
    world.crash(*world.nodes)
    [active] = sleeper.vault.notices()
    assert (active.version, active.text, active.due_at) == (3, "The charter changes.", None)
