"""A copy of a home shows neither the contact note nor the heirs' names, and its seeds carry both."""

import base64
import re
from contextlib import suppress

import pytest

from conformance.simulation.world import Wire
from governance.rules.seeds import deed
from seed import Corrupt
from seed.custody import enrol, request, settings
from seed.holders.survey import Survey
from seed.keys import circle_boxes, contact, personal
from seed.keys.keyring import Keyring, Root
from seedwire import documents
from seedwire.crypto import boxes
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.heirs_pb2 import HeirCardFile, HeirsBox
from seedwire.v1.seed_pb2 import Note
from tests.support import people
from tests.support.kit import altered

NOTE = "ring the front desk"
NAMES = ["Heir Zenobia", "Heir Quillon"]


def readable(*paths):
    """All that lies in these files, with what JSON holds in base64."""
    found = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
    data = b"".join(file.read_bytes() for file in found)
    fields = re.findall(rb'"((?:[A-Za-z\d+/]{4})+(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?)"', data)
    return data + b"".join(map(base64.b64decode, fields))


def opened_by(keyring, seed_id, wrapped):
    """What a keyring's key for heirs opens of a box, as either kind of key."""
    for key in keyring.heirs_key, personal.hosts_key(keyring.heirs_key):
        with suppress(Corrupt):
            box_key, context = circle_boxes.heirs_box_key(key, seed_id)
            return boxes.unpad(boxes.unwrap(box_key, wrapped, context))
    return None


@pytest.fixture
def named(empty):
    empty.keys, empty.paths = people.make(empty.folder, **dict.fromkeys(NAMES, ""))
    empty.older = empty.vault.seal(b"older").id
    empty.appoint()
    empty.world.advance("7d")
    empty.vault.sync()
    empty.id = empty.vault.seal(b"letters").id
    return empty


def restored_note(named, root):
    past = enrol.look_back(named.folder / "new", root, named.world.network, 5, Wire(named.world))
    return personal.open_note(root.box_key, past.keyring.document.note_box).text.decode()


def test_a_copy_of_the_home_has_no_note_or_name(named):
    host = named.vault._host
    named.world.crash(*list(named.world.nodes))
    with pytest.warns(UserWarning, match="dark"):
        named.vault.seal(b"in the outbox")
    named.vault.export_keyring(named.folder / "exported")
    seen = readable(host.home, named.folder / "exported")
    assert host.keyring.document.finder_key in seen
    card_key = documents.read(named.card, HeirCardFile).heirs_key
    for secret in NOTE.encode(), card_key, *map(str.encode, NAMES):
        assert secret not in seen


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_dark_homes_events_show_no_note_name_or_signal(named):
    named.world.advance("30d")
    named.ask(*NAMES)
    named.vault.sync()
    named.vault.memory.remember("Met Quoxal")
    for _ in range(3):
        named.vault.signal("coercion")
    named.vault.sync()
    seen = readable(named.vault._host.home / "events")
    assert b"asked to" in seen
    for secret in NOTE, "Quoxal", "coercion", "signal", "Spike", *NAMES:
        assert secret.encode() not in seen


@pytest.mark.parametrize("which", ["id", "older"])
def test_the_boxes_that_a_host_opens_confirm_no_guess(named, which):
    host, seed_id = named.vault._host, bytes.fromhex(getattr(named, which))
    survey, keyring = Survey(host, seed_id), host.keyring.document
    plain = opened_by(keyring, seed_id, survey.box_of(CIRCLE_HEIRS, survey.terms.body.heirs_box))
    root = host.root(named.phrase)
    note = contact.read(root, root.open(survey.terms).box)
    assert deed.commit_to_note(note) == survey.terms.body.contact_commitment
    assert len(note.text_salt) == 32
    for secret in note.text, note.text_salt, *map(str.encode, NAMES):
        assert secret not in plain + readable(host.home)
    with pytest.raises(Corrupt):
        personal.open_letter(keyring.heirs_key, HeirsBox.FromString(plain).letter)


def test_a_keyring_shows_no_length_and_no_equal_notes(named):
    root = named.vault._host.root(named.phrase)
    made = [root.keyring(0, contact_note=note).document for note in ("a", "a", "b" * 400)]
    assert len({each.ByteSize() for each in made}) == 1
    assert len({each.note_digest for each in made}) == 3
    plan, letters = named.vault._host.keyring.document.heirs, set()
    for name in "a", "𠀀" * 64:
        longest = Note(salt=bytes(32), text=bytes(400), text_salt=bytes(32))
        five = altered(plan, people=[{"name": name}] * 5)
        letters.add(personal.hide_heirs(root.box_key.public, five, bytes(32), longest).ByteSize())
    assert len(letters) == 1


def test_nodes_see_nothing_twice(named):
    host = named.vault._host
    one, two = (host.known_deed(bytes.fromhex(named.vault.seal(b"").id)).body for _ in range(2))
    for field in "contact_commitment", "heirs_commitment", "owner_box", "heirs_box":
        first, second = getattr(one, field), getattr(two, field)
        assert len(first) == len(second)
        assert not any(first[at : at + 8] in second for at in range(len(first) - 7))


def test_a_host_with_no_phrase_seals_the_note_for_ombuds_heirs_and_a_restore(named):
    world, folder = named.world, named.folder
    named.vault.export_keyring(folder / "exported")
    world.attach(folder / "service", folder / "exported")
    named.id = world.open(folder / "service").seal(b"sealed by a service").id

    asked = named.vault.request_wake(named.id, named.phrase)
    assert world.seat("co").find(asked.id).contact_note == NOTE
    world.advance("30d")
    named.ask(*NAMES)
    assert world.seat("co").find(named.request).contact_note == NOTE
    assert named.heir(NAMES[1]).find(named.id).letter.names == NAMES
    root = Root(named.phrase, world.network.id)
    assert restored_note(named, root) == NOTE


def test_heirs_who_are_named_later_get_each_seeds_own_note(named):
    host = named.vault._host
    root = host.root(named.phrase)
    settings.change_note(host, root, root.keyring(0, contact_note="a later note").document)
    named.world.advance("7d")
    named.vault.sync()
    later = named.vault.seal(b"later").id
    named.appoint()
    heir = named.heir(NAMES[0])
    for seed_id, text in (named.older, NOTE), (later, "a later note"):
        bequest = heir.find(seed_id)
        assert bequest.letter.note.text == text.encode()
        assert (
            deed.commit_to_note(bequest.letter.note) == bequest.survey.terms.body.contact_commitment
        )


def test_the_phrase_reads_the_names(named):
    host = named.vault._host
    keyring = host.keyring.document
    card_key = personal.open_card_key(host.root(named.phrase).box_key, keyring)
    assert personal.open_letter(card_key, keyring.heirs_letter).names == NAMES


def test_dismissing_heirs_leaves_nothing_of_them(named):
    host = named.vault._host
    named.vault.revoke_heirs(named.phrase)
    bare = host.keyring.bare().document
    assert altered(host.keyring.document, note_box=b"", note_digest=b"") == bare


def test_the_digest_cannot_be_shown_as_if_it_were_the_note(named):
    host = named.vault._host
    survey = Survey(host, bytes.fromhex(named.id))
    owner = host.root(named.phrase).open(survey.terms)
    posing = Note(salt=owner.box.contact.salt, text=host.keyring.document.note_digest)
    digest = request.submit(host, survey, owner.key, request.new_request(host, survey, posing))
    assert named.world.seat("co").find(digest.hex()).contact_note is None


def test_no_note_is_told_from_a_spoilt_one(world):
    vault, phrase = world.enrol()
    asked = vault.request_wake(vault.seal(b"").id, phrase)
    assert world.seat("co").find(asked.id).contact_note == ""


@pytest.mark.parametrize("spoilt", [{"note_box": bytes(496)}, {"contact": {"value": bytes(1500)}}])
def test_a_planted_note_stops_neither_an_appointment_nor_a_restore(named, monkeypatch, spoilt):
    def plant(_, owner_box):
        owner_box.MergeFrom(type(owner_box)(**spoilt))
        return bytes(32)

    with monkeypatch.context() as patch:
        patch.setattr(contact, "provide", plant)
        planted = named.vault.seal(b"planted").id
    assert len(named.appoint()) == 3
    world = named.world
    asked = named.vault.request_wake(planted, named.phrase)
    assert world.seat("co").find(asked.id).contact_note is None
    root = Root(named.phrase, world.network.id)
    assert restored_note(named, root) == NOTE


def test_a_keyring_that_would_seal_a_note_that_nobody_can_open_is_refused(named):
    sound = named.vault._host.keyring.document
    released = KeyringFile(heirs={"people": [{"name": "n" * 2000}]}, heirs_key=bytes(32))
    released.MergeFrom(named.vault._host.keyring.bare().document)
    for damaged in (
        altered(sound, note_box=sound.note_box[1:]),
        altered(sound, note_digest=b""),
        altered(sound, heirs_letter=sound.heirs_letter[1:]),
        altered(sound, heirs_letter=b""),
        altered(sound, contact_note="not the one in the heirs' letter"),
        released,
    ):
        with pytest.raises(Corrupt, match="export it again"):
            Keyring(damaged)


def test_heirs_get_the_note_that_seeds_commit_to_if_it_is_salted_anew_meanwhile(named, monkeypatch):
    host, write = named.vault._host, documents.write

    def overtaken(*args):
        monkeypatch.setattr(documents, "write", write)
        host.replace_keyring(host.root(named.phrase).keyring(0, contact_note=NOTE))
        write(*args)

    monkeypatch.setattr(documents, "write", overtaken)
    named.appoint()
    bequest = named.heir(NAMES[0]).find(named.vault.seal(b"later").id)
    assert deed.commit_to_note(bequest.letter.note) == bequest.survey.terms.body.contact_commitment
