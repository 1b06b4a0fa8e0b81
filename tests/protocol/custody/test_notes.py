"""The contact note: its code word, Ombuds who join later, and changing it for a sealed seed."""

import io
from types import SimpleNamespace

import pytest

from conformance import founding
from conformance.simulation.world import Wire, World
from governance.members.contact import Reading
from governance.members.keys import MemberKey
from governance.rules.audit.leaves import Event
from governance.rules.seeds import notes, statements
from seed import Vault
from seed.circles.inherit import Heir
from seed.custody import enrol
from seed.keys import contact, personal
from seedwire import documents
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_CODE_READERS, MAX_CODE_WORD, MAX_CONTACT_NOTE, MAX_NOTE_CHANGES
from seedwire.net import rpc
from seedwire.v1.charter_pb2 import ROLE_CC, ROLE_CO, ROLE_PC, ROLE_SC
from seedwire.v1.heirs_pb2 import HeirCardFile
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, Notes
from shardnode.custody import audit_stubs
from tests.support import people
from tests.support.desk import Desk
from tests.support.harness import fails, ok, text
from tests.support.kit import DATA, Seed, altered, cut, heal, lie, run_until

FIRST, WORD = "ring the front desk", "marmalade"
CLASS_H = "cc", "sc", "pc"


def sealed(world, **options):
    vault, phrase = world.enrol(**{"contact_note": FIRST} | options)
    return Seed(world, beside=SimpleNamespace(vault=vault, phrase=phrase))


def seen(seed, ombud="co"):
    return seed.world.seat(ombud).find(seed.request.hex())


def note_of(seed):
    root = seed.host.root(seed.phrase)
    return contact.read(root, root.open(seed.deed).box)


def seat_an_ombud(world, name="late"):
    world.council[name] = MemberKey.generate(name, [ROLE_CO])
    world.motions.amend(add_members=[world.council[name].member])


def change(seed, note, *approvers, **options):
    seed.world.time += 1
    [made] = seed.vault.change_contact_note(note, seed.phrase, **options)
    seed.world.vote(made.request, VERDICT_APPROVE, *approvers)
    seed.world.settle()
    return made.request


def test_an_ombud_reads_the_code_word_and_the_phrase_does_not(world):
    seed = sealed(world, code_word=WORD)
    seed.ask_to_wake()
    assert seen(seed).contact.first == Reading(FIRST, WORD)
    assert seen(seed, "sc").contact.first == Reading()
    note, root = note_of(seed), seed.host.root(seed.phrase)
    assert note.text == FIRST.encode()
    assert WORD.encode() not in note.SerializeToString()
    assert notes.code_word(note, root.box_key) is None
    files = (path for path in world.folder.rglob("*") if path.is_file())
    assert not any(WORD.encode() in path.read_bytes() for path in files)
    assert seed.wake() == DATA
    assert world.seat("co").listed() == []


@pytest.mark.parametrize("has_settings", [True, False])
def test_a_restored_home_keeps_the_code_word(world, tmp_path, has_settings):
    if not has_settings:
        cut(world, lambda call: call.method is rpc.PROFILE)
    seed = sealed(world, code_word=WORD)
    seed.vault.sync()
    heal(world)
    root = seed.host.root(seed.phrase)
    past = enrol.look_back(tmp_path / "new", root, world.network, 5, Wire(world))
    note = personal.open_note(root.box_key, past.keyring.document.note_box)
    assert (past.has_settings, notes.code_word(note, world.council["co"].box)) == (
        has_settings,
        WORD,
    )


def test_the_code_word_can_be_neither_left_out_nor_replaced(world):
    seed = sealed(world, code_word=WORD)
    note, ombuds = note_of(seed), world.network.charter.ombuds
    theirs = notes.with_code_word(note.text, b"the coercer's", ombuds)
    for forged in (
        altered(note, code_boxes=[]),
        altered(note, code_boxes=theirs.code_boxes),
        altered(theirs, salt=note.salt),
        altered(note, code_boxes=[], text_salt=b""),
    ):
        fact = seed.wake_request(contact_notes=notes.boxed(forged, ombuds))
        seed.submit(fact)
        seed.request = statements.digest_of(fact, world.network)
        assert seen(seed).contact.first.code_word is None
        with pytest.raises(Invalid, match="you cannot tell"):
            world.vote(seed.request.hex(), VERDICT_ATTEST, "co")


def test_the_longest_note_fits_beside_kin_and_heirs_who_need_no_code_word(tmp_path, monkeypatch):
    more = {f"co{n}": MemberKey.generate(f"co{n}", [ROLE_CO]) for n in range(MAX_CODE_READERS)}
    council = founding.new_council() | more
    monkeypatch.setattr(founding, "new_council", lambda *_, **__: council)
    world, longest = World(tmp_path), Reading("n" * MAX_CONTACT_NOTE, "w" * MAX_CODE_WORD)
    with pytest.warns(UserWarning, match="first 8 Ombuds"):
        vault, phrase = world.enrol(contact_note=longest.text, code_word=longest.code_word)
    keys, paths = people.make(tmp_path, a="eu", b="br")
    vault.appoint_kin(paths, phrase, threshold=2)
    vault.appoint_heirs(paths, phrase, threshold=1, inactivity="30d", card=tmp_path / "heirs")
    seed = Seed(world, beside=SimpleNamespace(vault=vault, phrase=phrase), label="l" * 256)
    world.advance("30d")
    card = documents.read(tmp_path / "heirs", HeirCardFile)
    with Heir.at_work(card, keys["a"], world.clock, Wire(world)) as heir:
        heir.request(heir.find(seed.id))
    [of_heirs] = world.seat("co").pending()
    assert (of_heirs.contact.first, of_heirs.can_attest) == (Reading(longest.text), True)
    seed.ask_to_wake()
    assert seen(seed).contact.first == longest


def test_asking_again_gives_a_new_ombud_the_note_and_restarts_nothing(world):
    seed = Seed(world, beside=sealed(world), time_lock="60d")
    seed.ask_to_wake()
    seat_an_ombud(seed.world)
    before = seen(seed, "late")
    assert (before.contact_note, before.can_attest) == (None, False)
    seed.ask_to_wake()
    after = seen(seed, "late")
    assert (after.request, after.lock_left_ms) == (before.request, before.lock_left_ms)
    assert (after.contact_note, after.can_attest) == (FIRST, True)


def test_a_later_ombud_cannot_tell_until_the_code_word_is_given_again(world):
    vault, phrase = world.enrol(contact_note=FIRST, code_word=WORD)
    seat_an_ombud(world)
    seed = Seed(world, beside=SimpleNamespace(vault=vault, phrase=phrase))
    with pytest.warns(UserWarning, match="not written for late"):
        seed.ask_to_wake()
    assert (seen(seed, "late").contact.first, seen(seed).can_attest) == (Reading(FIRST), True)
    assert not seen(seed, "late").can_attest
    change(seed, FIRST, *CLASS_H, code_word=WORD)
    assert seen(seed, "late").contact.present == Reading(FIRST, WORD)
    assert seen(seed, "late").can_attest


def test_only_class_h_changes_whom_the_ombud_calls_and_the_first_note_stays(world):
    seed = sealed(world)
    asked = change(seed, "ring my sister", "cc", "sc", "co")
    review = world.seat("co").find(asked).contact
    assert (review.present.text, review.proposed.text) == (FIRST, "ring my sister")
    seed.ask_to_wake()
    assert (seen(seed).contact_note, seen(seed).contact.proposed) == (FIRST, None)
    world.vote(asked, VERDICT_APPROVE, "pc")
    assert (seen(seed).contact_note, seen(seed).contact.first.text) == ("ring my sister", FIRST)
    for number in range(MAX_NOTE_CHANGES):
        change(seed, f"ring the coercer {number}")
    core = world.nodes[seed.holders[0]].core
    assert len(audit_stubs.kept(core, seed.raw, Event.APPOINT)) == 1
    assert len(seed.record(seed.holders[0]).holding.notes) == MAX_NOTE_CHANGES
    seed.vault.dissociate(seed.phrase)
    world.advance("30d")
    assert world.seat("co").pending() == []
    seed.ask_to_wake()
    assert seen(seed).contact_note == "ring my sister"
    assert seed.wake() == DATA


def test_later_seeds_get_the_new_note_and_its_code_word_after_the_cooldown(world):
    seed = sealed(world)
    with pytest.warns(UserWarning, match="still gets the old note"):
        change(seed, "ring my sister", code_word=WORD)
    assert note_of(Seed(world, beside=seed)).text == FIRST.encode()
    world.advance("8d")
    seed.vault.sync()
    later = Seed(world, beside=seed)
    later.ask_to_wake()
    assert seen(later).contact.first == Reading("ring my sister", WORD)


def test_an_earlier_change_cannot_be_brought_back_nor_a_later_one_dated_ahead(world):
    seed = sealed(world)
    change(seed, "old phone", *CLASS_H)
    core = world.nodes[seed.holders[0]].core
    [held] = seed.record(core.name).holding.notes
    old = core.store.fact(seed.record(core.name), held.digest)
    change(seed, "new phone", *CLASS_H)
    with pytest.raises(Invalid, match="later change"):
        seed.submit(old)
    body = Notes.FromString(old.signed.body)
    with pytest.raises(Invalid, match="in the future"):
        seed.submit(seed.fact(seed.owner, altered(body, issued_ms=2**63)))
    with pytest.raises(Corrupt):
        seed.submit(seed.fact(seed.guard, altered(body, issued_ms=world.clock.wall())))


def test_two_lying_nodes_cannot_hide_a_change_or_put_one_in_force(world):
    seed = sealed(world)
    change(seed, "ring my sister", *CLASS_H)
    seed.ask_to_wake()
    for commitment in (b"", seed.deed.body.contact_commitment):
        lie(
            world,
            seed.holders[:2],
            rpc.PENDING,
            lambda page, c=commitment: setattr(page.wakes[0], "changed_commitment", c),
        )
        assert seen(seed).contact_note == "ring my sister"


@pytest.mark.slow
def test_a_change_follows_the_seed_and_reaches_ombuds_after_its_approvers_have_left(tmp_path):
    world = World(tmp_path, 6)
    seed = sealed(world)
    change(seed, "ring my sister", "co", "sc", "pc")
    seat_an_ombud(world)
    world.motions.amend(remove_members=["co"])
    gone = {seed.holders[0]}
    world.motions.vacate(*gone)
    run_until(world, lambda: not gone & {*seed.status().holders, *seed.status().missing})
    seed.ask_to_wake()
    assert all(notes.in_force(seed.record(node).holding) for node in seed.status().holders)
    waiting = seen(seed, "late")
    assert (waiting.contact_note, waiting.contact.first.text) == ("ring my sister", FIRST)


def test_the_commands_change_a_note_and_show_both(world, tmp_path, monkeypatch):
    seed, desk = sealed(world), Desk(world, tmp_path, monkeypatch)
    (tmp_path / "phrase").write_text(seed.phrase)
    (tmp_path / "word").write_text(WORD + "\n")
    monkeypatch.setattr("seed.commands.shared.open_vault", lambda _: seed.vault)
    secrets = "--phrase-file", tmp_path / "phrase", "--code-word-file", tmp_path / "word"
    [made] = ok("note", "change", "ring my sister", *secrets)["changes"]

    def listed():
        return " ".join(text("council", "pending", "--key", desk.key("co")).out.split())

    assert f"contact {FIRST} asked for ring my sister code word {WORD}" in listed()
    for member in CLASS_H:
        ok("council", "approve", made["request"], "--key", desk.key(member))
    seed.ask_to_wake()
    assert f"contact ring my sister code word {WORD} first contact {FIRST}" in listed()


@pytest.fixture
def real_network(tmp_path, monkeypatch):
    """The file of a network that is no sandbox. Enrolment calls none of its nodes."""
    found, roles = founding.founding.found, (ROLE_CC, ROLE_SC, ROLE_PC, ROLE_CO)
    monkeypatch.setattr(
        founding.founding, "found", lambda *a, **k: found(*a, **k | {"sandbox": False})
    )
    council = [
        MemberKey.generate(f"member{n}", [role], f"r{n}") for n, role in enumerate(roles * 2)
    ]
    nodes = [founding.new_node(n, f"node{n}.invalid:1", f"node{n}.invalid:2") for n in range(1, 6)]
    documents.write(tmp_path / "real.json", founding.new_network(council, nodes, "pragmatic", ()))
    return tmp_path / "real.json"


def test_outside_a_sandbox_enrolment_needs_a_note_or_a_no(real_network, tmp_path):
    home = tmp_path / "home"
    for options in ({}, {"contact_note": " "}, {"code_word": WORD}):
        with pytest.raises(Invalid, match="no_contact_note=True"):
            Vault.create(home, network=real_network, **options)
    with pytest.raises(Invalid, match="not both"):
        Vault.create(home, network=real_network, contact_note=FIRST, no_contact_note=True)
    init = "init", "--network", real_network, "--home", home
    assert "--no-contact-note" in fails("invalid", *init)["message"]
    assert not home.exists()
    assert ok(*init, "--no-contact-note")["phrase"]


@pytest.mark.parametrize(("typed", "has_note"), [(FIRST, True), ("none", False)])
def test_at_a_terminal_init_asks(real_network, tmp_path, monkeypatch, typed, has_note):
    keyboard = io.StringIO(typed + "\n")
    keyboard.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", keyboard)
    ok("init", "--network", real_network, "--home", tmp_path / "home")
    with Vault(tmp_path / "home") as vault:
        assert vault._host.keyring.has_note == has_note
