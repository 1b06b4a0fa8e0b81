"""An Ombud's finding of coercion binds the seed. "I cannot tell" binds nothing."""

import pytest

from conformance import founding
from conformance.simulation.world import World
from governance.members.keys import MemberKey
from governance.rules.seeds import statements
from governance.rules.seeds.notes import PLAIN
from seedwire.crypto import boxes
from seedwire.errors import Invalid
from seedwire.limits import MAX_FACT
from seedwire.net import rpc
from seedwire.v1.charter_pb2 import ROLE_CO
from seedwire.v1.signed_pb2 import KIND_FINDING, KIND_VOTE, Fact
from seedwire.v1.statement_pb2 import Revocation
from seedwire.v1.wake_pb2 import (
    VERDICT_APPROVE,
    VERDICT_ATTEST,
    VERDICT_DECLINE,
    VERDICT_LIFT,
    VERDICT_UNSURE,
    CoercionFinding,
    NoteBox,
)
from shardnode.custody import apply, findings
from shardnode.custody.record import open_record
from tests.support import people
from tests.support.desk import Desk
from tests.support.harness import text
from tests.support.kit import DATA, Seed, alerts, lie, run_until


@pytest.fixture
def make(tmp_path, monkeypatch):
    council = founding.new_council() | {"co2": MemberKey.generate("co2", [ROLE_CO])}
    monkeypatch.setattr(founding, "new_council", lambda *_, **__: council)
    return lambda nodes=5: World(tmp_path, nodes)


@pytest.fixture
def world(make):
    return make()


def vote(seed, verdict, *members):
    seed.world.time += 1
    seed.world.vote(seed.request.hex(), verdict, *members)
    seed.world.settle()


def found(seed):
    """A finding, on a request that has since been revoked."""
    seed.ask_to_wake()
    vote(seed, VERDICT_DECLINE, "co")
    seed.vault.revoke(seed.id)
    return seed


def ask_again(seed):
    """A new request, which has every vote that a wake needs."""
    seed.ask_to_wake()
    seed.world.advance("72h")
    vote(seed, VERDICT_APPROVE, "cc", "sc", "pc")
    vote(seed, VERDICT_ATTEST, "co2")


def is_bound(seed):
    shut = {tuple(seed.view(node).wakes[0].shut) for node in seed.status().holders}
    assert shut in ({()}, {("attestation",)})
    return shut != {()}


def move_off(seed, *nodes):
    seed.world.motions.vacate(*nodes)
    run_until(seed.world, lambda: not {*nodes} & {*seed.status().holders, *seed.status().missing})


def test_asking_again_does_not_get_round_a_finding_and_no_vote_on_the_wake_lifts_it(seed):
    ask_again(found(seed))
    [seen] = seed.world.seat("co2").pending()
    assert [each.found_by for each in seen.findings] == ["co"]
    for verdict in (VERDICT_UNSURE, VERDICT_APPROVE, VERDICT_ATTEST):
        vote(seed, verdict, "co")
        assert [seed.shut(node) for node in seed.holders] == [["attestation"]] * 5
    vote(seed, VERDICT_LIFT, "co")
    assert seed.vault.wake(seed.id, seed.phrase) == DATA


def test_kin_do_not_get_round_a_finding(world, tmp_path):
    vault, phrase = world.enrol(contact_note="ring me")
    keys, paths = people.make(tmp_path, a="eu", b="br")
    vault.appoint_kin(paths, phrase, threshold=2)
    seed_id = vault.seal(DATA).id
    world.advance("8d")
    one, two = vault.request_wake(seed_id, phrase), vault.request_wake(seed_id, phrase, kin=True)
    world.advance("72h")
    world.vote(one.id, VERDICT_DECLINE, "co")
    people.vote(world, two.id, VERDICT_APPROVE, *keys.values())
    people.vote(world, two.id, VERDICT_ATTEST, keys["a"])
    token = people.token(world, people.owner_key(vault, seed_id, phrase), two.id)
    assert people.shut_at_nodes(world, seed_id, token) == ["attestation"]
    world.vote(two.id, VERDICT_LIFT, "co")
    assert vault.wake(seed_id, phrase) == DATA


def test_it_takes_class_h_to_lift_anothers_finding_and_a_new_one_binds_anew(ready):
    vote(ready, VERDICT_ATTEST, "co2")
    vote(ready, VERDICT_DECLINE, "co")
    vote(ready, VERDICT_LIFT, "co2", "cc", "sc")
    assert is_bound(ready)
    vote(ready, VERDICT_LIFT, "pc")
    assert not is_bound(ready)
    vote(ready, VERDICT_DECLINE, "co")
    assert is_bound(ready)
    assert ready.world.seat("cc").pending()[0].findings[0].lift_votes == []


def test_each_ombuds_finding_is_lifted_by_itself(ready):
    vote(ready, VERDICT_DECLINE, "co", "co2")
    vote(ready, VERDICT_ATTEST, "co")
    vote(ready, VERDICT_LIFT, "co")
    assert is_bound(ready)
    vote(ready, VERDICT_LIFT, "co2")
    assert not is_bound(ready)


def test_an_approval_that_names_the_finding_is_refused(ready):
    vote(ready, VERDICT_DECLINE, "co")
    with pytest.raises(Invalid, match="nothing else takes those"):
        ready.cast(ready.ballot("co", VERDICT_LIFT))
    ready.request = ready.world.seat("co").pending()[0].findings[0].digest
    with pytest.raises(Invalid, match="only votes to lift"):
        ready.cast(ready.ballot("co", VERDICT_APPROVE))


def test_a_decline_that_would_bind_nothing_is_refused(ready):
    vote(ready, VERDICT_DECLINE, "co")
    vote(ready, VERDICT_LIFT, "co")
    with pytest.raises(Invalid, match="check the clock"):
        ready.cast(ready.ballot("co", VERDICT_DECLINE, issued=-1000))


def test_i_cannot_tell_takes_back_ones_own_votes_and_does_nothing_else(ready):
    world = ready.world
    vote(ready, VERDICT_UNSURE, "co")
    assert is_bound(ready)
    [seen] = world.seat("cc").pending()
    assert (seen.unsure, seen.attested_by, seen.declined_by, seen.findings) == (["co"], [], [], [])
    for other in (Seed(world), Seed(world)):
        other.ask_to_wake()
        vote(other, VERDICT_UNSURE, "co")
    assert not alerts(world, "node1")
    vote(ready, VERDICT_ATTEST, "co2")
    assert ready.vault.wake(ready.id, ready.phrase) == DATA


@pytest.mark.slow
def test_a_finding_follows_the_seed_after_its_ombud_has_left(make):
    seed = found(Seed(make(8)))
    seed.world.motions.amend(remove_members=["co"])
    move_off(seed, *seed.holders[:3])
    ask_again(seed)
    assert is_bound(seed)
    vote(seed, VERDICT_LIFT, "cc", "sc", "pc")
    assert not is_bound(seed)


@pytest.mark.slow
def test_a_lifted_finding_stays_lifted_after_its_voter_has_left(make):
    seed = found(Seed(make(6)))
    seed.ask_to_wake()
    vote(seed, VERDICT_LIFT, "co")
    seed.world.motions.amend(remove_members=["co"])
    move_off(seed, seed.holders[0])
    ask_again(seed)
    assert not is_bound(seed)


def test_two_lying_dealers_cannot_lift_a_finding(make):
    seed = found(Seed(make(6)))
    [finding] = seed.record(seed.holders[0]).holding.findings

    def change(response):
        if response.subshare not in told and len(told) < 2:
            told.append(response.subshare)
            response.lifted.append(finding.digest)

    told = []
    original = seed.world.deliver
    lie(seed.world, seed.holders, rpc.HANDOVER, change)
    lying = seed.world.route
    seed.world.route = lambda call: (lying if call.caller in seed.spares else original)(call)
    move_off(seed, seed.holders[0])
    assert len(told) == 2
    assert not seed.record(seed.spares[0]).holding.findings[0].lifted


def test_a_node_cannot_carry_a_finding_to_another_seed_or_make_one_up(world):
    bound, other = found(Seed(world)), Seed(world)
    core = world.nodes["node1"].core
    [genuine] = core.store.facts(bound.record("node1"), [KIND_FINDING])
    decline = CoercionFinding.FromString(genuine.signed.body).decline
    request = other.wake_request()
    other.request = statements.digest_of(request, world.network)
    votes = [decline, other.ballot("sc", VERDICT_DECLINE), other.ballot("co", VERDICT_ATTEST)]
    made_up = [CoercionFinding(node="node1", decline=v, request=request.signed.body) for v in votes]
    with open_record(world.nodes["node2"].core, other.raw) as record:
        facts = [Fact(kind=KIND_FINDING, signed=core.sign(each)) for each in made_up]
        apply.merge(record, [genuine, *facts], "node1")
        assert not record.holding.findings


def test_the_largest_request_cannot_keep_a_finding_from_spreading(seed):
    notes = [NoteBox(box=bytes(PLAIN + boxes.BOX_OVERHEAD))]
    notes[0].member = "x" * (MAX_FACT - seed.wake_request(contact_notes=notes).ByteSize() - 10)
    request, first = seed.wake_request(contact_notes=notes), seed.holders[0]
    seed.submit(request, first)
    seed.request = statements.digest_of(request, seed.world.network)
    with open_record(seed.world.nodes[first].core, seed.raw) as record:
        apply.take(record, Fact(kind=KIND_VOTE, signed=seed.ballot("co", VERDICT_DECLINE)))
    seed.submit(seed.guarded(Revocation), first)
    seed.world.settle()
    assert all(seed.record(node).holding.findings for node in seed.holders)


def test_a_decline_that_an_earlier_release_stored_becomes_a_finding(seed, monkeypatch):
    seed.ask_to_wake()
    with monkeypatch.context() as earlier:
        earlier.setattr(findings, "make", lambda _: None)
        vote(seed, VERDICT_DECLINE, "co")
    seed.world.settle()
    seed.vault.revoke(seed.id)
    ask_again(seed)
    assert is_bound(seed)


def test_the_councils_commands_say_what_an_answer_does(ready, tmp_path, monkeypatch):
    desk, request = Desk(ready.world, tmp_path, monkeypatch), ready.request.hex()

    def say(member, *words):
        ready.world.advance("1s")
        return text("council", *words, "--key", desk.key(member)).out

    assert "no finding" in desk.invalid("council", "lift", request, "--key", desk.key("co"))
    say("co2", "unsure", request)
    assert "a finding of coercion keeps its seed shut" in say("co", "decline", request)
    assert "the finding by co still keeps" in say("co", "attest", request)
    assert "it takes Class H" in say("sc", "lift", request)
    listed = " ".join(say("pc", "pending").split())
    assert "cannot tell co2 COERCION found by co on this seed; votes to lift: sc" in listed
    say("co", "lift", request)
    assert not is_bound(ready)
