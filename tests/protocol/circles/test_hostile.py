"""A rogue heir, a thief of the keyring, a coercer or a lying node, against everyone else."""

import secrets

import pytest

from conformance.simulation.disk import MemoryDisk
from governance.rules.seeds import circles, statements
from seed import Invalid, Unavailable
from seed.custody import request
from seed.keys.keyring import Keyring
from seedwire.durations import DAY
from seedwire.net import rpc
from seedwire.v1 import signed_pb2 as kinds
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, Dismissal
from seedwire.v1.seed_pb2 import Note, Opening
from seedwire.v1.statement_pb2 import Receipt, Revocation
from seedwire.v1.wake_pb2 import VERDICT_APPROVE
from shardnode.custody.record import receipt_place
from tests.support import kit, people

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def thief_of(estate):
    estate.vault.export_keyring(estate.folder / "stolen")
    estate.world.attach(estate.folder / "thief", estate.folder / "stolen")
    return estate.world.open(estate.folder / "thief")


def forged(estate, thief, kind, **fields):
    seed_id = bytes.fromhex(estate.id)
    body = kind(seed_id=seed_id, nonce=secrets.token_bytes(16), **fields)
    return statements.sign(thief._host.keyring.guard(seed_id), body, estate.world.network)


def test_a_request_to_the_council_cannot_carry_a_plan(world):
    """One that does not decode would have broken every member's list of requests."""
    seed = kit.Seed(world)
    with pytest.raises(Invalid, match="names no circle"):
        seed.submit(seed.wake_request(plan=Opening(value=b"\xff")))
    assert world.seat("sc").pending() == []


def test_appointments_are_rationed_and_only_the_latest_is_kept(estate, monkeypatch):
    monkeypatch.setattr("shardnode.custody.circles.MAX_APPOINTMENTS", 2)
    estate.appoint()
    estate.appoint()
    store = estate.world.nodes["node1"].core.store
    assert len(store.facts(store.load(bytes.fromhex(estate.id)), [kinds.KIND_APPOINTMENT])) == 1
    with pytest.raises(Invalid, match="as many of these"):
        estate.appoint()


def test_an_heir_cannot_fill_the_audit_log_with_votes(estate):
    estate.ask("first")
    db, query = estate.world.nodes["node1"].core.db, "SELECT count(*) FROM audit_log"
    before = db.value(query)
    people.vote(estate.world, estate.request, VERDICT_APPROVE, *[estate.keys["first"]] * 5)
    assert db.value(query) == before


def test_heirs_cannot_use_up_the_owners_requests(estate, monkeypatch):
    monkeypatch.setattr("shardnode.custody.apply.MAX_OWNER_FACTS", 4)
    with pytest.raises(Unavailable, match="as many of these"):
        for _ in range(5):
            estate.ask("first")
            estate.vault.present()
    estate.world.open_gates(estate.vault, estate.id, estate.phrase)
    assert estate.vault.wake(estate.id, estate.phrase) == b"letters"


def test_heirs_get_past_a_request_that_no_ombud_can_attest(estate):
    estate.world.advance("30d")
    rogue, first, second = map(estate.heir, ("third", "first", "second"))
    bequest = rogue.find(estate.id)
    body = request.new_request(rogue._host, bequest.survey, Note(text=b"ring me instead"))
    body.circle = CIRCLE_HEIRS
    body.plan.CopyFrom(bequest.box.plan)
    spoilt = request.submit(rogue._host, bequest.survey, estate.keys["third"].signing, body)
    estate.ask("first", "second")
    assert estate.request == spoilt.hex()
    assert estate.world.seat("co").find(estate.request).contact_note is None

    sound = first.request(first.find(estate.id), new=True).id
    with pytest.raises(Invalid, match="no such request"):
        second.request(second.find(estate.id), join="00" * 32)
    assert second.request(second.find(estate.id), join=sound[:12]).id == sound
    estate.world.advance("72h")
    estate.world.approve(sound)
    assert estate.open("second").read_bytes() == b"letters"


def test_heirs_are_not_locked_out_when_a_member_who_approved_them_leaves(empty):
    world, empty.id = empty.world, empty.vault.seal(b"letters").id
    [appointed] = empty.appoint()
    world.vote(appointed.request, VERDICT_APPROVE, "cc", "sc", "pc")
    world.advance("30d")
    heir_to_the_seat = world.motions.new_member("cc2", "cc")
    world.motions.amend(add_members=[heir_to_the_seat.member], remove_members=["cc"])
    world.council["cc"] = heir_to_the_seat
    empty.ask("first", "second")
    world.vote(appointed.request, VERDICT_APPROVE, "cc")
    world.advance("6d 23h")
    world.approve(empty.request)
    assert empty.shut() == ["consent"]
    world.advance("1h")
    assert empty.open("second").read_bytes() == b"letters"


def test_a_planted_seed_stops_neither_dissociation_nor_a_sign_of_life(empty):
    empty.appoint()
    thief, elsewhere = thief_of(empty), empty.keys["first"].box.public
    thief._host.replace_keyring(
        Keyring(kit.altered(thief._host.keyring.document, box_key=elsewhere))
    )
    thief.seal(b"planted")
    empty.vault.list()
    empty.id = empty.vault.seal(b"letters").id
    empty.succeed()
    with pytest.warns(UserWarning, match="was not told"):
        empty.vault.dissociate(empty.phrase)
    assert "consent" in empty.shut()
    assert [each.id for each in empty.vault.present()] == [empty.id]


def test_a_retired_keyring_is_told_that_it_dismisses_no_one(estate):
    thief = thief_of(estate)
    estate.vault.retire_keyring(estate.phrase)
    estate.world.advance("72h")
    with pytest.raises(Invalid, match="retired"):
        thief.revoke_heirs()


def test_heirs_are_dismissed_though_the_keyring_cannot_be_written(estate, monkeypatch):
    def full(_):
        raise Unavailable("the disk is full")

    estate.succeed()
    monkeypatch.setattr(estate.vault._host, "update_keyring", full)
    with pytest.raises(Unavailable, match="disk is full"):
        estate.vault.revoke_heirs()
    assert "consent" in estate.shut()


def test_a_spent_guards_dismissal_is_passed_on_and_can_be_superseded(estate, monkeypatch):
    monkeypatch.setattr("governance.rules.seeds.guards.MAX_GUARD_STATEMENTS", 1)
    world, thief = estate.world, thief_of(estate)
    thief.revoke(estate.id)
    world.crash("node5")
    thief.revoke_heirs()
    world.start("node5")
    assert world.nodes["node5"].core.store.load(bytes.fromhex(estate.id)).holding.dismissals

    estate.vault.retire_keyring(estate.phrase)
    [appointed] = estate.appoint()
    world.vote(appointed.request, VERDICT_APPROVE, "cc", "sc", "pc")
    estate.succeed()
    assert estate.open("second").read_bytes() == b"letters"


def test_signs_of_life_spend_no_guard(estate, monkeypatch):
    monkeypatch.setattr("governance.rules.seeds.guards.MAX_GUARD_STATEMENTS", 2)
    for _ in range(3):
        estate.vault.present()
    estate.succeed()
    assert estate.open("second").read_bytes() == b"letters"


def test_one_liar_with_a_retired_keyring_cannot_disinherit(estate):
    thief = thief_of(estate)
    estate.vault.retire_keyring(estate.phrase)
    fact = forged(estate, thief, Dismissal, circle=CIRCLE_HEIRS)
    kit.lie(estate.world, ["node1"], rpc.STATUS, lambda view: view.facts.append(fact))
    estate.succeed()
    assert estate.open("second").read_bytes() == b"letters"


def test_one_liar_with_a_retired_keyring_cannot_make_a_request_too_large(estate):
    thief, world = thief_of(estate), estate.world
    estate.vault.retire_keyring(estate.phrase)
    estate.vault.revoke(estate.id)
    world.advance("72h")
    flood = [forged(estate, thief, Revocation) for _ in range(8000)]
    kit.lie(world, ["node1"], rpc.STATUS, lambda view: view.facts.extend(flood))
    request = estate.vault.request_wake(estate.id, estate.phrase).id
    kit.heal(world)
    assert estate.vault.status(estate.id).request == request


def test_an_appointment_lists_the_dismissals_that_most_holders_show(estate, monkeypatch):
    monkeypatch.setattr("seed.holders.survey.MAX_SUPERSEDED", 2)
    thief, (_, kin) = thief_of(estate), people.make(estate.folder, near="eu", far="us")
    estate.vault.revoke_kin()
    flood = [forged(estate, thief, Dismissal, circle=CIRCLE_KIN) for _ in range(20)]
    kit.lie(estate.world, ["node1"], rpc.STATUS, lambda view: view.facts.extend(flood))
    estate.vault.appoint_kin(kin, estate.phrase, threshold=2)
    holding = estate.world.nodes["node2"].core.store.load(bytes.fromhex(estate.id)).holding
    assert len(holding.circles[0].supersedes) == 2
    assert estate.vault.request_wake(estate.id, estate.phrase, kin=True).id


@pytest.mark.parametrize("dismissed", [False, True])
def test_a_new_holder_takes_over_the_heirs_as_they_stand(empty, dismissed):
    world, empty.id = empty.world, empty.vault.seal(b"letters").id
    empty.appoint()
    empty.vault.revoke_heirs()
    [appointed] = empty.appoint()
    world.vote(appointed.request, VERDICT_APPROVE, "cc", "sc", "pc")
    if dismissed:
        empty.vault.revoke_heirs()
    newcomer = world.motions.add_node()
    world.advance("30d")
    world.motions.vacate("node5")
    kit.run_until(world, lambda: newcomer in empty.vault.status(empty.id).holders)
    core = world.nodes[newcomer].core
    entry = circles.appointed(core.store.load(bytes.fromhex(empty.id)).holding, CIRCLE_HEIRS)
    if dismissed:
        assert entry is None
    else:
        assert entry.digest.hex() == appointed.request
        assert circles.is_approved(entry, core.network.charter, core.now().wall)
        assert circles.cooldown_left(entry, core.parameters, core.now().odometer) > 6 * DAY


def on_a_new_disk(world, name):
    identity = world.nodes[name].core.identity
    world.crash(name)
    world.disks[name] = MemoryDisk()
    identity.save(world.disks[name])
    world.start(name)


def held_by(estate, name):
    """Wait until a node has a share again, and return its record."""
    world, seed_id = estate.world, bytes.fromhex(estate.id)
    store = world.nodes[name].core.store
    world.advance("25h")
    kit.run_until(world, lambda: store.load(seed_id).holding.shares)
    return store.load(seed_id).holding


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("without_a_share", ["1s", "4d"])
def test_a_retired_keyring_does_not_dismiss_heirs_through_a_restored_holder(
    estate, without_a_share
):
    world, thief = estate.world, thief_of(estate)
    estate.vault.retire_keyring(estate.phrase)
    world.advance("10d")
    estate.ask("first", "second")
    on_a_new_disk(world, "node1")
    thief.revoke_heirs()
    assert world.nodes["node1"].core.store.load(bytes.fromhex(estate.id)).holding.dismissals
    world.advance(without_a_share)
    holding = held_by(estate, "node1")
    assert not holding.dismissals
    assert [(wake.digest.hex(), wake.joined) for wake in holding.wakes] == [(estate.request, True)]
    with pytest.raises(Invalid, match="retired"):
        thief.revoke_heirs()


def test_a_restored_holder_keeps_a_dismissal_from_before_the_retirement(estate):
    estate.vault.revoke_heirs()
    estate.vault.retire_keyring(estate.phrase)
    estate.world.advance("10d")
    on_a_new_disk(estate.world, "node1")
    assert held_by(estate, "node1").dismissals


def test_two_liars_cannot_end_a_guards_last_time_lock_at_a_restored_holder(estate):
    world, old = estate.world, thief_of(estate)
    estate.vault.retire_keyring(estate.phrase)
    on_a_new_disk(world, "node1")

    def exaggerate(response):
        for guard in response.handover.guards:
            guard.age_ms = kit.YEAR

    kit.lie(world, ["node2", "node3"], rpc.RECOVER, exaggerate)
    held_by(estate, "node1")
    assert old.hold(estate.id).complete


@pytest.mark.parametrize("age", [None, 0])
def test_two_lying_helpers_with_a_retired_keyring_plant_no_dismissal(estate, age):
    world, thief = estate.world, thief_of(estate)
    estate.vault.retire_keyring(estate.phrase)
    world.advance("10d")
    planted = forged(estate, thief, Dismissal, circle=CIRCLE_HEIRS)

    def plant(response):
        response.handover.facts.append(planted)
        for guard in response.handover.guards if age is not None else ():
            guard.age_ms = age

    world.crash("node5")
    on_a_new_disk(world, "node1")
    kit.lie(world, ["node2", "node3"], rpc.RECOVER, plant)
    assert not held_by(estate, "node1").dismissals
    with pytest.raises(Invalid, match="retired"):
        thief.revoke_heirs()


def test_two_lying_helpers_cannot_hide_a_dismissal_that_came_in_time(estate):
    world, old = estate.world, thief_of(estate)
    estate.vault.retire_keyring(estate.phrase)
    world.advance("2d")
    old.revoke_heirs()
    dismissed_on = world.clock.wall()
    world.advance("10d")

    def hide(response):
        facts = response.handover.facts
        for fact in [f for f in facts if f.kind in (kinds.KIND_DISMISSAL, kinds.KIND_RECEIPT)]:
            facts.remove(fact)

    kit.lie(world, ["node2", "node3"], rpc.RECOVER, hide)
    for name in ("node1", "node4", "node5", "node1"):
        on_a_new_disk(world, name)
        [dismissal] = held_by(estate, name).dismissals
    # Each restored node signed anew. Were those receipts kept, none would be left that was in time.
    store = world.nodes["node1"].core.store
    receipts = store.facts_at(store.load(bytes.fromhex(estate.id)), receipt_place(dismissal.digest))
    assert {Receipt.FromString(each.signed.body).wall_ms for each in receipts} == {dismissed_on}
