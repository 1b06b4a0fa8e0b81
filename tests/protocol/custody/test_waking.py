import base64
import itertools
import logging
import random
from concurrent.futures import Future

import pytest

from conformance.simulation.world import Wire
from governance.rules.seeds import deed, notes
from seed import Vault
from seedwire.crypto import boxes
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable
from seedwire.limits import MIB
from seedwire.net import rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.seed_pb2 import Opening
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, NoteBox
from tests.support.kit import DATA, Seed, ask, cut, flipped, heal, lie, stranger

LARGE = random.Random(1).randbytes(4 * MIB)


def woken(seed, path):
    result = seed.vault.wake(seed.id, seed.phrase, into=path)
    assert path.read_bytes() == seed.data
    return result.faulty


def test_any_three_holders_wake_it(world):
    first = Seed(world)
    pairs = list(itertools.combinations(world.nodes, 2))
    seeds = [Seed(world, beside=first) for _ in pairs]
    for seed in seeds:
        seed.ask_to_wake()
    world.advance("72h")
    for seed, dead in zip(seeds, pairs, strict=True):
        world.approve(seed.request.hex())
        cut(world, lambda call, dead=dead: call.callee in dead)
        assert seed.vault.wake(seed.id, seed.phrase) == DATA
        heal(world)


def test_with_three_down_it_is_unavailable(ready):
    ready.world.crash(*ready.holders[:3])
    with pytest.raises(Unavailable):
        ready.vault.wake(ready.id, ready.phrase)


@pytest.mark.parametrize("part", ["share", "fragment", "record"])
@pytest.mark.parametrize("index", range(5))
def test_a_holder_with_damaged_data_is_named(ready, tmp_path, part, index):
    ready.rot(ready.holders[index], part)
    assert woken(ready, tmp_path / "out") == [ready.holders[index]]


def wrong_envelope(response):
    response.envelope = flipped(response.envelope)


def wrong_piece(response):
    response.pieces[0] = flipped(response.pieces[0])


def short_piece(response):
    response.pieces[0] = response.pieces[0][:-1]


def wrong_descriptor(response):
    response.descriptor.body = flipped(response.descriptor.body)


@pytest.mark.parametrize("change", [wrong_envelope, wrong_piece, short_piece, wrong_descriptor])
def test_two_liars_are_named(ready, tmp_path, change):
    lie(ready.world, ready.holders[:2], rpc.RELEASE, change)
    assert woken(ready, tmp_path / "out") == sorted(ready.holders[:2])


def test_a_well_wrapped_false_share_is_named(ready, tmp_path, monkeypatch):
    liar = ready.holders[0]
    other = ready.share(ready.holders[1])
    monkeypatch.setattr(
        ready.world.nodes[liar].core.store,
        "read_share",
        lambda *_: type(other)(1, other.value, other.blind),
    )
    assert woken(ready, tmp_path / "out") == [liar]


def test_lies_and_rot_late_in_a_large_seed_are_named(world, tmp_path):
    seed = Seed(world, LARGE)
    seed.open_gates()
    seed.rot(seed.holders[4], "fragment")
    lie(world, seed.holders[:1], rpc.FETCH, wrong_piece)
    assert woken(seed, tmp_path / "out") == sorted([seed.holders[0], seed.holders[4]])


def test_three_liars_give_no_bytes_and_the_request_stays_open(ready, tmp_path):
    lie(ready.world, ready.holders[:3], rpc.RELEASE, wrong_piece)
    with pytest.raises(Corrupt):
        woken(ready, tmp_path / "out")
    assert not list(tmp_path.iterdir())
    heal(ready.world)
    assert woken(ready, tmp_path / "out") == []
    assert not ready.view().wakes


def test_a_taken_output_path_is_refused_before_any_release(ready, tmp_path):
    (tmp_path / "out").write_bytes(b"mine")
    with pytest.raises(Invalid):
        woken(ready, tmp_path / "out")
    assert (tmp_path / "out").read_bytes() == b"mine"
    assert not ready.status().released


def test_two_nodes_cannot_talk_the_client_out_of_a_seed(ready):
    def gone(response):
        response.standing = pb.STANDING_COMPOSTED

    lie(ready.world, ready.holders[:2], rpc.STATUS, gone)
    assert ready.status().state == "degraded"
    assert ready.vault.wake(ready.id, ready.phrase) == DATA


def test_a_host_wakes_with_a_ticket_that_no_other_host_can_use(ready, tmp_path):
    ready.vault.export_keyring(tmp_path / "keyring")
    for name in "ab":
        ready.world.attach(tmp_path / name, tmp_path / "keyring")
    host, other = (ready.world.open(tmp_path / name) for name in "ab")
    other.invite(ready.id)
    ticket = ready.vault.consent(host.invite(ready.id), ready.phrase)
    with pytest.raises(Invalid):
        other.wake(ready.id, ticket=ticket)
    assert host.wake(ready.id, ticket=ticket) == DATA


def test_the_council_sees_no_seed_id_and_only_an_ombud_the_note(world):
    vault, phrase = world.enrol(contact_note="ask Imani")
    seed_id = vault.seal(DATA, label="diary").id
    vault.request_wake(seed_id, phrase)
    assert [w.contact_note for w in world.seat("co").pending()] == ["ask Imani"]
    request = pb.PendingRequest(inquiry=world.seat("sc").inquiry("node1"))
    answer = ask(world, "node1", rpc.PENDING, request)
    assert not answer.wakes[0].HasField("contact_note")
    assert bytes.fromhex(seed_id) not in answer.SerializeToString()
    with pytest.raises(Invalid):
        ask(world, "node2", rpc.PENDING, request)


def test_whoever_holds_the_phrase_cannot_swap_the_contact_note(seed):
    ombud = seed.world.network.charter.ombuds[0]
    opening = Opening(salt=bytes(32), value=b"ask the coercer").SerializeToString()
    box = boxes.seal(ombud.box_key, boxes.pad(opening, notes.PLAIN), notes.CONTEXT)
    seed.submit(seed.wake_request(contact_notes=[NoteBox(member=ombud.name, box=box)]))
    seat = seed.world.seat("co")
    with pytest.raises(Invalid, match="contact note"):
        seat.sign(seat.pending()[0], VERDICT_ATTEST)


def test_large_notes_cannot_swamp_an_ombuds_list(seed):
    with pytest.raises(Invalid, match="wrong size"):
        seed.submit(seed.wake_request(contact_notes=[NoteBox(member="co", box=bytes(200_000))]))


def test_a_liars_timer_does_not_stop_a_vote(seed):
    def for_ever(response):
        response.wakes[0].status.lock_left_ms = 2**64 - 1

    seed.ask_to_wake()
    seed.world.crash(*seed.holders[3:])
    lie(seed.world, seed.holders[:1], rpc.PENDING, for_ever)
    seed.world.vote(seed.request.hex(), VERDICT_APPROVE, "sc")
    assert seed.view().wakes[0].approved_by == ["sc"]


def test_no_id_shows_in_a_log_an_alert_or_a_node_error(seed, caplog):
    caplog.set_level(logging.DEBUG)
    world, said = seed.world, []

    def route(call):
        try:
            return world.deliver(call)
        except DeepSeedError as error:
            said.append(str(error))
            raise

    world.route = route
    seed.rot(seed.holders[0], "fragment")
    seed.rot(seed.holders[1], "share")
    seed.wake()
    world.run(20)
    seed.vault.erase(seed.id, seed.phrase)
    request = pb.ReleaseRequest(seed_id=seed.raw, consent=seed.token(stranger()))
    said.append(
        str(Wire(world).call(world.network.cards["node1"], rpc.RELEASE, request).exception())
    )
    assert "bit_rot" in caplog.text
    assert "erased" in said[-1]
    text = caplog.text + " ".join(said)
    for planted in (deed.seed_id(seed.owner.public), seed.deed.body.tag, seed.request):
        for form in (
            planted[:6].hex(),
            base64.b64encode(planted[:6]).decode(),
            repr(planted[:6])[2:-1],
        ):
            assert form not in text


def test_two_nodes_that_never_answer_hold_nothing_up(world):
    """Their calls have no time-out here, so a client that waited for them would never return."""

    class Hanging(Wire):
        def call(self, card, *arguments):
            return Future() if card.node <= "node2" else super().call(card, *arguments)

    enrolled, phrase = world.enrol()
    vault = Vault(enrolled._host.home, clock=world.clock, transport=Hanging(world))
    sealed = vault.seal(DATA)
    assert sealed.state == "degraded"
    assert vault.revoke(sealed.id).effective
    world.open_gates(vault, sealed.id, phrase)
    assert vault.wake(sealed.id, phrase) == DATA
