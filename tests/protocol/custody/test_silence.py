"""A coercer with the phrase cannot tell a finding of coercion from an Ombud who has not answered.

One history is lived twice, with the same clocks and the same chance. In one the Ombuds speak, and in
the other they do not. After each step the coercer calls every public method of every node.
"""

import hashlib
import secrets
import sys
from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import pytest

from conformance import founding
from conformance.simulation import chance
from conformance.simulation.world import World
from governance.members import duties
from governance.members.keys import MemberKey
from governance.members.member import is_coercion_repeated
from governance.rules.audit import inspection, leaves
from governance.rules.seeds import notes, statements
from seedwire.crypto import signing
from seedwire.errors import DeepSeedError, Invalid
from seedwire.limits import MAX_ENDED_REQUESTS
from seedwire.net import rpc
from seedwire.v1 import audit_pb2, council_pb2, node_pb2, profile_pb2
from seedwire.v1.charter_pb2 import ROLE_CO
from seedwire.v1.circle_pb2 import Presence
from seedwire.v1.statement_pb2 import Revocation
from seedwire.v1.wake_pb2 import (
    VERDICT_APPROVE,
    VERDICT_ATTEST,
    VERDICT_DECLINE,
    VERDICT_LIFT,
    VERDICT_UNSURE,
    Inquiry,
    Vote,
)
from tests.formats.vectors.schema import RPCS
from tests.support import people
from tests.support.desk import Desk
from tests.support.harness import text
from tests.support.kit import DATA, Seed, ask
from tests.support.tethers import tether_request

METHODS = {each.name: each for each in vars(rpc).values() if isinstance(each, rpc.Method)}


@pytest.fixture(autouse=True)
def two_ombuds(monkeypatch):
    new_council = founding.new_council

    def council(*_, **__):
        return new_council() | {"co2": MemberKey.generate("co2", [ROLE_CO])}

    monkeypatch.setattr(founding, "new_council", council)


class Luck:
    """Chance that follows from the step and from who draws, so that one draw more shifts no other."""

    def __init__(self):
        self.step, self._drawn = 0, Counter()

    def draw(self, size):
        caller = sys._getframe(1)
        place = self.step, caller.f_code.co_qualname, caller.f_back.f_code.co_qualname
        self._drawn[place] += 1
        return hashlib.shake_128(repr((place, self._drawn[place])).encode()).digest(size)


@contextmanager
def repeatable():
    luck = Luck()
    with chance.seeded("twins", []), patch.object(secrets, "token_bytes", luck.draw):
        yield luck


class Coercer:
    """Has the phrase, and so every key of the seed. They have guessed the digest of each vote, too."""

    def __init__(self, seed):
        self.seed, self.world, self.guesses, self.stubs = seed, seed.world, [], {}
        self.cursors = {}

    def inquiry(self, node):
        key, world = self.seed.owner, self.world
        body = Inquiry(node=node, asker_key=key.public, issued_ms=world.clock.wall())
        return key.sign(body, world.network.id)

    def vote(self, subject):
        key, now = self.seed.owner, self.world.clock.wall()
        body = Vote(
            subject=subject,
            voter_key=key.public,
            verdict=VERDICT_LIFT,
            issued_ms=now,
            expires_ms=now + 1000,
        )
        return key.sign(body, self.world.network.id)

    def questions(self, node):
        """For each public method. A list with only a blank request: it asks about no seed."""
        seed, inquiry = self.seed, self.inquiry(node)
        subjects = [seed.request, *self.guesses[:1], *(each + b"\0" for each in self.guesses[:1])]
        stubs = self.stubs.get(node, [])[-4:]
        status = [node_pb2.StatusRequest(seed_id=seed.raw, with_revocations=True)]
        submit = [node_pb2.SubmitRequest(seed_id=seed.raw, fact=self.presence)]
        return {
            "Status": status,
            "StatusMany": [node_pb2.StatusManyRequest(items=status)],
            "Release": [node_pb2.ReleaseRequest(seed_id=seed.raw, consent=self.token)],
            "Submit": submit,
            "SubmitMany": [node_pb2.SubmitManyRequest(items=submit)],
            "Find": [node_pb2.FindRequest(tags=[seed.deed.body.tag])],
            "Prove": [node_pb2.ProveRequest(seed_id=seed.raw, nonce=bytes(16))],
            "Report": [node_pb2.ReportRequest(), node_pb2.ReportRequest(inquiry=inquiry)],
            "Pending": [node_pb2.PendingRequest(inquiry=inquiry, only=s) for s in (b"", *subjects)],
            "Cast": [node_pb2.CastRequest(vote=self.vote(each)) for each in subjects],
            "Agenda": [council_pb2.AgendaRequest(), council_pb2.AgendaRequest(inquiry=inquiry)],
            "Audit": [audit_pb2.AuditRequest(sizes=[0] * inspection.SIZES_ASKED)],
            "Stubs": [
                audit_pb2.StubsRequest(seed_id=seed.raw, event=event)
                for event in (*leaves.OF_SEEDS, leaves.Event.VOTE)
            ],
            "Inclusion": [audit_pb2.InclusionRequest(index=s.index, leaf=s.leaf) for s in stubs],
            "Bulletin": [
                profile_pb2.BulletinRequest(
                    admission=self.world.admission, cursor=self.cursors.get(node)
                )
            ],
            "Profile": [profile_pb2.ProfileRequest(profile=seed.host.keyring.profile)],
            "Tether": [tether_request(seed.host, node, survey=True)],
            "Confidences": [audit_pb2.ConfidencesRequest(inquiry=inquiry)],
            **{
                name: [METHODS[name].request()]
                for name in (
                    *("Describe", "Deposit", "Fetch", "Table"),
                    *("Epoch", "Forward", "Post", "Redeem", "Residue"),
                )
            },
        }

    def look(self):
        """Every reply, whole, and what a node's metrics count."""
        seed, seen = self.seed, {}
        self.token, self.presence = seed.token(), seed.guarded(Presence)
        for node in self.world.nodes:
            for name, requests in self.questions(node).items():
                seen[node, name] = [self._reply(node, METHODS[name], each) for each in requests]
            seen[node, "counts"] = self.world.nodes[node].core.store.counts()
        return seen

    def _reply(self, node, method, request):
        try:
            reply = ask(self.world, node, method, request)
        except DeepSeedError as error:
            return type(error), str(error), getattr(error, "gates", None)
        if method is rpc.STUBS:  # libsodium's chance cannot be seeded, so look inside
            opened = sorted((self._open(box) for box in reply.boxes), key=lambda s: s.index)
            self.stubs[node] = opened or self.stubs.get(node, [])
            return opened
        if method is rpc.BULLETIN:  # only the node can decrypt its cursor
            self.cursors[node], reply.cursor = reply.cursor, bytes(len(reply.cursor))
        return reply

    def _open(self, box):
        return audit_pb2.Stub.FromString(self.seed.guard.unseal(box))


def live(folder, *, ombuds_speak):
    """What the coercer saw after each step, and then the council's list."""
    folder.mkdir()
    with repeatable() as luck:
        world = World(folder)
        seed = Seed(world)
        others = [Seed(world, beside=seed), Seed(world, beside=seed)]
        coercer, seen = Coercer(seed), {}

        def say(verdict, *members, about=seed):
            world.time += 1
            for member in members:
                about.cast(about.ballot(member, verdict))

        def in_secret(verdict, member, about=seed, subject=None):
            world.time += 1
            request, about.request = about.request, subject or about.request
            vote, about.request = about.ballot(member, verdict), request
            coercer.guesses.append(signing.digest(Vote, world.network.id, vote.body))
            if ombuds_speak:
                about.cast(vote)

        def step(name, wait="1s"):
            luck.step += 1
            world.advance(wait)
            world.run(1)
            luck.step += 1
            seen[name] = coercer.look()
            luck.step += 1

        for each in (seed, *others):
            each.ask_to_wake()
        say(VERDICT_APPROVE, "co", "sc", "pc")  # Class H, which needs the Ombud's approval
        step("asked")
        in_secret(VERDICT_DECLINE, "co")
        step("a finding")
        for each in others:
            in_secret(VERDICT_DECLINE, "co", each)
        step("findings on three seeds, and the lock has run out", "72h")
        in_secret(VERDICT_UNSURE, "co2")
        in_secret(VERDICT_ATTEST, "co2")
        in_secret(VERDICT_LIFT, "sc", subject=coercer.guesses[0])
        step("another Ombud attests, and a member would lift it")
        seed.submit(seed.guarded(Revocation))
        in_secret(VERDICT_DECLINE, "co2")
        step("revoked, and declined after that")
        seed.ask_to_wake()
        world.advance("72h")
        say(VERDICT_APPROVE, "cc", "sc", "pc", "co2")
        in_secret(VERDICT_ATTEST, "co")
        step("asked again, and approved")
        listed = world.seat("cc").listed()
        step("lapsed", "30d")
        return seen, listed


def test_the_coercer_asks_every_public_method_of_the_services(seed):
    public = {name for name in RPCS if not METHODS[name].between_peers}
    coercer = Coercer(seed)
    coercer.token, coercer.presence = seed.token(), seed.guarded(Presence)
    assert set(coercer.questions("node1")) == public, "give each new method a question"


@pytest.mark.slow
def test_no_reply_tells_a_finding_from_no_answer(tmp_path):
    silent, nothing = live(tmp_path / "silent", ombuds_speak=False)
    found, listed = live(tmp_path / "found", ombuds_speak=True)
    for step, replies in silent.items():
        for asked, reply in replies.items():
            assert found[step][asked] == reply, (step, asked)
    [(_, _, gates)] = found["asked again, and approved"]["node1", "Release"]
    assert gates == ["attestation"]
    assert any(each.path for each in found["lapsed"]["node1", "Inclusion"])
    assert not found["a finding"]["node1", "Bulletin"][0].gap
    assert sorted(len(each.findings) for each in listed) == [1, 1, 2, 2]
    assert (is_coercion_repeated(listed), is_coercion_repeated(nothing)) == (True, False)


def test_the_requester_reads_only_that_it_waits_for_an_ombud(seed):
    seed.ask_to_wake()
    before = seed.status()
    seed.world.vote(seed.request.hex(), VERDICT_DECLINE, "co")
    assert seed.status() == before
    assert "waiting for an Ombud" in before.next


def test_revoking_in_haste_is_no_escape_even_behind_a_burst_of_requests(seed):
    world = seed.world
    seed.ask_to_wake()
    world.advance("10m")
    ombud = world.seat("co")
    [signed_in_time] = ombud.sign(ombud.find(seed.request.hex()), VERDICT_DECLINE)
    listed = []
    for _ in range(MAX_ENDED_REQUESTS + 2):
        listed.append(seed.guarded(Revocation))
        seed.submit(listed[-1])
        digests = [statements.digest_of(each, world.network) for each in listed]
        seed.submit(seed.wake_request(supersedes=digests))
    assert sum(each.ended for each in ombud.listed()) == MAX_ENDED_REQUESTS
    ask(world, seed.holders[0], rpc.CAST, node_pb2.CastRequest(vote=signed_in_time))
    seed.vault.revoke(seed.id)
    seed.open_gates()
    assert [seed.shut(node) for node in seed.holders] == [["attestation"]] * 5
    world.vote(seed.request.hex(), VERDICT_LIFT, "co")
    assert seed.vault.wake(seed.id, seed.phrase) == DATA


def test_an_ended_request_takes_only_an_ombuds_decline_and_only_for_a_while(seed):
    seed.ask_to_wake()
    seed.vault.revoke(seed.id)
    for member, verdict in (("sc", VERDICT_DECLINE), ("co", VERDICT_ATTEST)):
        with pytest.raises(Invalid, match="no such request is open"):
            seed.cast(seed.ballot(member, verdict))
    seed.world.advance(seed.world.network.parameters.wake_window_ms / 1000)
    assert seed.world.seat("co").listed() == []
    with pytest.raises(Invalid, match="no such request is open"):
        seed.cast(seed.ballot("co", VERDICT_DECLINE))


@pytest.mark.slow
def test_the_council_is_told_of_findings_on_three_seeds_in_a_day(seed, tmp_path, monkeypatch):
    world = seed.world
    desk = Desk(world, tmp_path, monkeypatch)

    def council(member, *words):
        return text("council", *words, "--key", desk.key(member)).out

    for wait in ("25h", "1h", "1h", "1h"):
        assert "ALERT" not in council("sc", "pending")
        other = Seed(world, beside=seed)
        other.ask_to_wake()
        other.vault.revoke(other.id)
        assert "a finding of coercion" in council("co", "decline", other.request.hex()[:12])
        other.cast(other.ballot("co2", VERDICT_DECLINE))
        world.advance(wait)
    assert other.request.hex()[:12] in council("co", "pending", "--ended")
    assert "coercion on several seeds" in council("sc", "pending")
    assert [each.kind for each in duties.current(world.seat("pc"))] == ["alarm"]
    seed.ask_to_wake()
    assert "pause" not in seed.shut()


def leaves_of(world):
    return [node.core.audit.size for node in world.nodes.values()]


def test_an_ombud_stops_a_change_of_note_and_it_looks_like_no_answer(seed):
    world = seed.world
    [asked] = seed.vault.change_contact_note("ring the thief", seed.phrase)
    world.settle()
    before = seed.status(), leaves_of(world)
    world.vote(asked.request, VERDICT_DECLINE, "co")
    world.vote(asked.request, VERDICT_APPROVE, "cc", "sc", "pc")
    world.settle()
    assert (seed.status(), leaves_of(world)) == before
    world.time += 1
    [again] = seed.vault.change_contact_note("ring the thief now", seed.phrase)
    world.vote(again.request, VERDICT_APPROVE, "cc", "sc", "pc")
    assert not any(notes.in_force(seed.record(node).holding) for node in seed.holders)
    world.vote(again.request, VERDICT_LIFT, "co")
    assert notes.in_force(seed.record(seed.holders[0]).holding).digest.hex() == again.request


def test_lifting_the_finding_lets_no_declined_change_through(seed):
    [asked] = seed.vault.change_contact_note("ring the thief", seed.phrase)
    seed.world.vote(asked.request, VERDICT_DECLINE, "co")
    seed.world.vote(asked.request, VERDICT_APPROVE, "cc", "sc", "pc")
    seed.world.vote(asked.request, VERDICT_LIFT, "co")
    assert not any(notes.in_force(seed.record(node).holding) for node in seed.holders)


def test_an_ombud_stops_new_kin_during_their_cooldown(seed, tmp_path):
    world = seed.world
    kin, paths = people.make(tmp_path, ann="eu", bob="us", cy="ch")
    [asked] = seed.vault.appoint_kin(paths, seed.phrase, threshold=2)
    world.vote(asked.request, VERDICT_APPROVE, "co", "sc", "pc")
    world.time += 1
    before = seed.status(), leaves_of(world), seed.record("node1").holding.circles[0].approved_at
    world.vote(asked.request, VERDICT_DECLINE, "co")
    after = seed.status(), leaves_of(world), seed.record("node1").holding.circles[0].approved_at
    assert after == before
    world.vote(asked.request, VERDICT_LIFT, "co")
    world.advance("8d")
    request = seed.vault.request_wake(seed.id, seed.phrase, kin=True).id
    people.vote(world, request, VERDICT_APPROVE, *kin.values())
    assert "quorum" in world.seat("cc").find(request).shut
