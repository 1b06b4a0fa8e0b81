"""What a tombstone keeps, what it answers, and that nothing else is left."""

import pytest

from conformance.simulation.world import World
from governance.rules.audit.leaves import Event
from governance.rules.seeds import deed
from seedwire.errors import Corrupt, Erased, Invalid, Refused
from seedwire.net import rpc
from seedwire.v1.node_pb2 import STANDING_COMPOSTED, STANDING_ERASED, ReleaseRequest
from seedwire.v1.seed_pb2 import Roster
from seedwire.v1.signed_pb2 import KIND_DEED, KIND_DROP, KIND_ERASURE
from seedwire.v1.statement_pb2 import Erasure, Hold, Receipt
from shardnode.custody import audit_stubs
from shardnode.custody.record import open_record
from shardnode.storage import space
from tests.protocol.custody.test_moving import move
from tests.support.kit import Seed, altered, ask, lie, stranger


def core(seed):
    return seed.world.nodes[seed.holders[0]].core


def erasure(seed, key=None, **fields):
    body = Erasure.FromString(seed.erasure().signed.body)
    return seed.fact(key or seed.owner, altered(body, **fields))


def logged(seed):
    return [e for e in (Event.ERASE, Event.COMPOST) if audit_stubs.kept(core(seed), seed.raw, e)]


def test_an_erasure_leaves_no_request_or_fragment_on_the_books(ready):
    ready.submit(erasure(ready, tag=bytes(32)), ready.holders[0])
    counts = core(ready).store.counts()
    assert counts == {"records": 0, "held": 0, "fragment_bytes": 0, "open_requests": 0}
    assert ready.record(ready.holders[0]).tag == ready.deed.body.tag
    assert logged(ready) == [Event.ERASE]


def test_a_forged_erasure_does_not_make_a_node_forget_a_damaged_record(seed):
    seed.rot(seed.holders[0], "record")
    before = seed.world.disks[seed.holders[0]].files["slots"]
    with pytest.raises(Corrupt):
        seed.submit(erasure(seed, stranger()), seed.holders[0])
    assert seed.world.disks[seed.holders[0]].files["slots"] == before


def test_a_second_erasure_gets_a_receipt_and_changes_nothing(seed):
    seed.submit(seed.erasure(), seed.holders[0])
    before = seed.world.disks[seed.holders[0]].query("SELECT * FROM facts")
    [answer] = seed.submit(erasure(seed, tag=bytes(32)), seed.holders[0])
    assert Receipt.FromString(answer.facts[0].signed.body).node == seed.holders[0]
    assert seed.world.disks[seed.holders[0]].query("SELECT * FROM facts") == before


def test_a_statement_about_an_erased_seed_is_answered_with_its_standing(seed):
    seed.submit(seed.erasure(), seed.holders[0])
    [answer] = seed.submit(seed.guarded(Hold), seed.holders[0])
    assert (answer.standing, list(answer.facts)) == (STANDING_ERASED, [])


def test_only_an_erasures_receipt_promises_a_time(seed, monkeypatch):
    monkeypatch.setattr(core(seed).db.slots, "final_ms", lambda _: 77)
    answers = [
        seed.submit(fact, seed.holders[0])[0] for fact in (seed.guarded(Hold), seed.erasure())
    ]
    assert [Receipt.FromString(each.facts[0].signed.body).final_ms for each in answers] == [0, 77]


def test_a_refresh_wipes_the_old_share_and_an_erasure_keeps_its_notice(seed):
    old = seed.record(seed.holders[0]).holding.shares[0].key_slot
    seed.world.advance("1h")
    assert move(seed)
    assert not any(core(seed).db.slots.read(old))
    [answer] = seed.submit(seed.erasure(), seed.holders[0])
    assert KIND_DROP in [fact.kind for fact in answer.facts]


def test_compost_keeps_no_notice_and_releases_nothing(seed):
    seed.world.advance("1h")
    assert move(seed)
    with open_record(core(seed), seed.raw) as record:
        record.bury(STANDING_COMPOSTED, b"")
    assert not core(seed).store.facts(seed.record(seed.holders[0]), [KIND_DROP, KIND_ERASURE])
    assert logged(seed) == [Event.COMPOST]
    with pytest.raises(Erased, match="composted"):
        ask(seed.world, seed.holders[0], rpc.RELEASE, ReleaseRequest(seed_id=seed.raw))


@pytest.mark.parametrize("is_damaged", [False, True])
def test_every_step_of_an_erasure_may_draw_on_the_reserve(seed, is_damaged):
    disk = seed.world.disks[seed.holders[0]]
    if is_damaged:
        seed.rot(seed.holders[0], "record")
    disk.capacity, before = 0, disk.size("reserve")
    seed.submit(seed.erasure(), seed.holders[0])
    assert before - disk.size("reserve") == (1 + is_damaged) * space._STEP


def test_a_release_may_draw_on_the_reserve(ready):
    disk = ready.world.disks[ready.holders[0]]
    disk.capacity, before = sum(map(len, disk.files.values())), disk.size("reserve")
    assert ready.release().envelope
    assert disk.size("reserve") < before


def test_the_tombstone_of_an_unknown_seed_takes_no_seeds_place_and_keeps_its_roster(seed):
    key, name = stranger(), seed.holders[0]
    fact = erasure(seed, key, owner_key=key.public)
    seed.raw = deed.seed_id(key.public)
    with pytest.raises(Refused):
        seed.submit(fact, name)
    core(seed).quota = space.Quota(seeds=1)
    seed.submit(fact, name, admission=seed.world.admission)
    assert list(seed.record(name).holding.rosters) == [seed.deed.generation.roster]
    assert seed.record(name).tag == seed.deed.body.tag


@pytest.mark.parametrize("is_damaged", [False, True])
def test_an_erasure_leaves_no_key_or_deed_and_releases_nothing(seed, is_damaged):
    name = seed.holders[0]
    if is_damaged:
        seed.rot(name, "record")
    seed.submit(seed.erasure(), name)
    assert not any(seed.world.disks[name].image().files["slots"])
    assert core(seed).store.kind_of(seed.raw, seed.deed.digest) != KIND_DEED
    with pytest.raises(Erased, match="erased"):
        ask(seed.world, name, rpc.RELEASE, ReleaseRequest(seed_id=seed.raw))
    with pytest.raises(Invalid, match="does not know"):
        ask(seed.world, name, rpc.RELEASE, ReleaseRequest(seed_id=bytes(32)))


def test_a_forgotten_record_leaves_no_open_request(ready):
    with core(ready).db.writing():
        core(ready).store.forget(ready.raw)
    assert not any(core(ready).store.counts().values())


def test_a_liar_who_invents_holders_is_named_and_holds_up_no_erasure(tmp_path):
    seed = Seed(World(tmp_path, nodes=8))
    world, liar = seed.world, seed.holders[0]
    world.crash(*seed.spares)
    invented = Roster(
        number=9, order=bytes(32), threshold=3, holders=[*seed.holders[:2], *seed.spares]
    )

    def change(response):
        for fact in response.facts:
            body = Receipt.FromString(fact.signed.body)
            if body.node == liar:
                body.rosters.append(invented)
                fact.CopyFrom(seed.fact(world.nodes[liar].core.identity.key, body))

    lie(world, [liar], rpc.SUBMIT, change)
    certificate = seed.vault.erase(seed.id, seed.phrase)
    assert (certificate.final, certificate.complete, certificate.disputed) == (True, True, [liar])
    assert seed.vault.sync() == 0
