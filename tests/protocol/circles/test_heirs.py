import pytest

from seed import Corrupt, Erased, Invalid, Refused, Unavailable
from seed.custody import request
from seed.keys import circle_boxes
from seedwire.crypto import boxes
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST
from tests.support import people

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def test_heirs_find_and_open_a_seed_with_the_owner_away(estate):
    assert [each.survey.seed_id.hex() for each in estate.heir("third").bequests()] == [estate.id]
    estate.succeed()
    [waiting] = estate.world.seat("co").pending()
    assert (waiting.path, waiting.contact_note) == ("heirs", "ring the front desk")
    assert estate.open("third").read_bytes() == b"letters"


def test_succession_opens_at_its_deadline_across_restarts_and_status_agrees(estate):
    world = estate.world
    estate.ask("first", "second")  # early: the lock still starts only after the inactivity
    for wait in "20d", "12d 23h":
        world.advance(wait)
        names = list(world.nodes)
        world.crash(*names)
        world.start(*names)
    world.approve(estate.request)
    assert estate.shut() == ["time_lock"]
    with pytest.raises(Refused) as refusal:
        estate.open("second")
    assert refusal.value.gates == ["time_lock"]
    world.advance("1h")
    assert estate.open("second").read_bytes() == b"letters"


def test_the_lock_starts_only_when_a_threshold_has_joined(estate):
    estate.world.advance("30d")
    estate.ask("first")
    estate.world.advance("72h")
    estate.world.approve(estate.request)
    assert estate.shut() == ["consent"]
    estate.ask("second")
    assert estate.shut() == ["time_lock"]


def test_heirs_do_not_stand_in_for_the_council_or_the_ombud(estate):
    estate.world.advance("30d")
    estate.ask("first", "second", "third")
    estate.world.advance("72h")
    people.vote(estate.world, estate.request, VERDICT_ATTEST, estate.keys["third"])
    assert estate.shut() == ["quorum", "attestation"]


def test_consent_takes_a_threshold_of_fresh_tokens_for_one_recipient(estate):
    estate.succeed()
    first, elsewhere = estate.token("first"), BoxKey(Secret.random()).public
    owner = people.owner_key(estate.vault, estate.id, estate.phrase)
    for others in (
        [],
        [first],
        [estate.token("first", age=1)],
        [estate.token("second", recipient=elsewhere)],
        [estate.token("second", age=60_000)],
        [estate.token("second", age=-120_000)],
        [people.token(estate.world, estate.keys["second"].signing, "00" * 32)],
        [people.token(estate.world, owner, estate.request)],
    ):
        assert estate.shut(first, *others) == ["consent"]
    assert estate.shut(first, estate.token("second")) == []


def test_heirs_cannot_consent_to_the_owners_request(estate):
    owners = estate.world.open_gates(estate.vault, estate.id, estate.phrase)
    estate.ask("first", "second")
    estate.request = owners
    assert estate.shut() == ["consent"]


@pytest.mark.parametrize("act", ["present", "renew", "request_wake"])
def test_a_living_participant_stops_a_succession(estate, act):
    estate.succeed()
    assert estate.vault.status(estate.id).succession
    getattr(estate.vault, act)(*([] if act == "present" else [estate.id, estate.phrase]))
    assert "consent" in estate.shut()
    assert not estate.vault.status(estate.id).succession

    estate.ask("first", "second")
    estate.world.advance("32d 23h")
    estate.world.approve(estate.request)
    assert estate.shut() == ["time_lock"]


def test_an_agent_at_work_is_no_sign_of_life(estate):
    estate.world.advance("29d")
    estate.vault.sync()
    estate.vault.list()
    for _ in range(3):
        estate.vault.signal("coercion")
    estate.world.advance("1d")
    assert estate.heir("first").find(estate.id).wait == 0


def test_the_owner_is_warned_of_a_succession(estate):
    estate.ask("first")
    with pytest.warns(UserWarning, match="heirs have asked"):
        estate.vault.list()


def test_a_request_from_too_few_heirs_does_not_extend_retention(estate):
    estate.world.advance("179d")
    estate.ask("first")
    estate.world.advance("1d")
    assert estate.vault.status(estate.id).state == "composted"


def test_erasure_beats_heirs(estate):
    estate.succeed()
    assert estate.vault.erase(estate.id, estate.phrase).final
    with pytest.raises(Erased):
        estate.shut()


def test_a_bad_piece_is_named_before_any_share_is_released(estate):
    estate.succeed()
    lead = estate.heir("first")
    bad, good = estate.tickets(lead, "second", "third")
    context = circle_boxes.piece_context(bytes.fromhex(estate.id))
    bad.piece_box = boxes.seal(bad.invitation.recipient_key, bytes(33), context)
    with pytest.raises(Corrupt, match="piece from second is wrong"):
        lead.open(lead.find(estate.id), [bad, good], estate.folder / "out")
    assert not estate.vault.status(estate.id).released
    lead.open(lead.find(estate.id), [good], estate.folder / "out")
    assert (estate.folder / "out").read_bytes() == b"letters"


def test_one_heir_alone_is_told_what_is_missing(estate):
    estate.succeed()
    with pytest.raises(Invalid, match="2 heirs must agree"):
        estate.open()


def test_an_heir_cannot_fill_a_node_with_requests(estate):
    estate.ask("first")
    heir = estate.heir("first")
    bequest = heir.find(estate.id)
    body = request.new_request(heir._host, bequest.survey, bequest.letter.note)
    body.circle = CIRCLE_HEIRS
    body.plan.CopyFrom(bequest.box.plan)
    with pytest.raises(Unavailable, match="already has a request open"):
        request.submit(heir._host, bequest.survey, estate.keys["first"].signing, body)


def test_a_sole_heir_opens_a_memory_store(empty):
    import sqlcipher3

    empty.appoint(threshold=1)
    empty.vault.memory.remember("The spare key is under the pot")
    empty.id = empty.vault.memory.seal().id
    empty.succeed()
    folder = empty.open()
    store = sqlcipher3.connect(folder / "memory.db")
    store.execute(f"PRAGMA key = \"x'{(folder / 'key.txt').read_text()}'\"")
    assert store.execute("SELECT text FROM contents").fetchall() == [
        ("The spare key is under the pot",)
    ]


def test_heirs_named_after_sealing_need_class_h(empty):
    empty.id = empty.vault.seal(b"letters").id
    [appointed] = empty.appoint()
    empty.succeed()
    assert empty.shut() == ["consent"]

    [appointed] = empty.appoint()
    empty.world.vote(appointed.request, VERDICT_APPROVE, "cc", "sc", "pc")
    empty.succeed()
    assert empty.open("second").read_bytes() == b"letters"


def test_the_inactivity_must_end_well_before_retention(empty):
    with pytest.raises(Invalid, match="125d at most"):
        empty.appoint(inactivity="126d")
    assert not empty.card.exists()
    empty.appoint(inactivity="125d")
    with pytest.warns(UserWarning, match="too soon for heirs"):
        empty.vault.seal(b"brief", retention="100d")
    assert empty.heir("first").bequests() == []


def test_five_heirs_with_the_longest_names_fit(world, tmp_path):
    vault, phrase = world.enrol(contact_note="n" * 400)
    _, paths = people.make(tmp_path, **{"𠀀" * 61 + str(i): "" for i in range(5)})
    vault.appoint_heirs(paths, phrase, threshold=5, inactivity="125d", card=tmp_path / "card")
    _, kin = people.make(tmp_path, **{f"kin{i}": f"regime{i}" for i in range(7)})
    vault.appoint_kin(kin, phrase, threshold=7)
    assert vault.seal(b"", label="l" * 256).state == "placed"


def test_dissociation_drops_kin_heirs_and_the_old_host(estate):
    vault, world, folder = estate.vault, estate.world, estate.folder
    _, kin = people.make(folder, near="eu", far="us")
    vault.appoint_kin(kin, estate.phrase, threshold=2)
    vault.export_keyring(folder / "keyring")
    estate.world.attach(folder / "host", folder / "keyring")
    old_host = world.open(folder / "host")
    estate.succeed()

    assert all(each.complete for each in vault.dissociate(estate.phrase))
    assert "consent" in estate.shut()
    later = vault.seal(b"later").id
    assert estate.heir("first").bequests() == []
    for seed_id in estate.id, later:
        with pytest.raises(Invalid, match="no kin"):
            vault.request_wake(seed_id, estate.phrase, kin=True)
    world.advance("72h")
    with pytest.raises(Invalid, match="retired"):
        old_host.hold(estate.id)


def test_heirs_who_ask_in_time_do_not_lose_the_seed_while_they_wait(estate):
    estate.world.advance("170d")
    estate.vault.present()
    estate.ask("first", "second")
    estate.world.advance("33d")
    estate.world.approve(estate.request)
    assert estate.open("second").read_bytes() == b"letters"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_retention_stands_still_only_while_enough_heirs_have_a_request_open(estate):
    def expiry():
        estate.world.settle()
        return estate.vault.status(estate.id).expires_at

    before = expiry()
    estate.ask("first")
    assert expiry() == before
    estate.ask("second")
    assert expiry() is None
    assert estate.vault.status(estate.id).paused_by == "heirs"
    estate.vault.present()
    assert expiry() == before
