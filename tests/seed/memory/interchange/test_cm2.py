"""Each MUST of CM-2's Appendix A. A test's name begins with the clause that it checks."""

import hashlib
import inspect
import tomllib
from uuid import UUID

import pytest

from seed import Dormant, Erased, Invalid, Refused, Unavailable
from seed.memory.cm2 import envelope
from seed.memory.cm2.api import CM2
from seedwire.durations import DAY
from tests.support.evidence import readable, texts
from tests.support.keeper import PHRASE, memory_at
from tests.support.samples import SAMPLES, exported, held

EO, EA = ((SAMPLES / name).read_text() for name in ("thought.eo", "parked.ea"))
UUID_OF_EO = "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f80"
CREATED = "2026-01-05T10:15:30.123456789+10:00"
BODY = EO.partition("# EO_BODY_START\n")[2]


@pytest.fixture
def cm2(memory):
    return memory.cm2


@pytest.fixture
def foreign(memory):
    memory.import_from(SAMPLES / "thought.eo")
    return memory.cm2.history(UUID_OF_EO)[0]


def without(text, key):
    return "".join(line for line in text.splitlines(True) if not line.startswith(f"{key} ="))


def header(artefact):
    return tomllib.loads(artefact.text.partition("# EO_BODY_START")[0])


def bodies(found):
    return [each.body for each in found.artefacts if each.type == "object"]


def save(cm2, folder):
    cm2.govern()
    cm2.save_as(folder)
    return {path.name: path.read_bytes() for path in folder.iterdir()}


ON_ITS_OWN = {
    "A.3.1 no targets": without(EA, "targets"),
    "A.3.1 an empty list": EA.replace(f'"{UUID_OF_EO}"', ""),
    "A.3.1 a target by name": EA.replace(UUID_OF_EO, "the kiln note"),
    "A.4.1 Latin-1": EO.encode("latin-1"),
    "A.4.1 UTF-16": EO.encode("utf-16"),
    "A.4.2 YAML": EO.replace(" = ", ": "),
    "A.4.2 an alias": EO.replace("[eo]", "[object]"),
    "A.4.2 capitals": EO.replace("[eo]", "[EO]"),
    "A.4.2 a line before": "\n" + EO,
    "A.4.2 both tables": EO.replace("vendor_note", "[ea]\nvendor_note"),
    "A.4.2 nesting": EO.replace('"kept as written"', "[" * 5000 + "]" * 5000),
    "A.4.3 no uuid": without(EO, "uuid"),
    "A.4.3 no semantic_version": without(EO, "semantic_version"),
    "A.4.3 no created_at": without(EO, "created_at"),
    "A.4.3 an attribute without uuid": without(EA, "uuid"),
    "A.4.3 a bare uuid": EO.replace(UUID_OF_EO, UUID_OF_EO.replace("-", "")),
    "A.4.3 a short version": EO.replace("1.0.0", "1.0"),
    "A.5 no sentinel": EO.replace("# EO_BODY_START\n", "\n"),
    "A.5 words after it": EO.replace("# EO_BODY_START\n", "# EO_BODY_START now\n"),
    "A.7 a wrong footer": EO + "\n# EO_SHA256 " + "0" * 64,
    "A.9.1 a counter": EO.replace("1767600000", "3"),
    "A.9.1 the future": EO.replace("1767600000", "1767600000000"),
    "A.9.2 unknown": EO.replace(CREATED, "UNKNOWN"),
    "A.9.2 relative": EO.replace(CREATED, "yesterday"),
    "A.9.2 no zone": EO.replace("+10:00", ""),
    "A.9.2 no time": EO.replace(CREATED, "2026-01-05"),
    "A.9.2 no such day": EO.replace("01-05T", "02-30T"),
    "A.9.2 epoch": EO.replace(f'"{CREATED}"', "1767572130"),
    "A.9.3 formatted": EO.replace("1767600000", '"2026-01-05T08:00:00Z"'),
    "A.9.3 no unit": without(EO, "updated_at_unit"),
    "A.9.3 another unit": EO.replace('"seconds"', '"days"'),
    "A.17.8 prose as a state": EA.replace("parked", "kilns are hot"),
}
AGAINST_WHAT_IS_HELD = {
    "A.4.3 created_at respelled": EO.replace(CREATED, "2026-01-05T00:15:30.123456789Z"),
    "A.4.3 semantic_version changed": EO.replace("1.0.0", "1.0.1"),
    "A.9.3 a new body at the same time": EO + "More",
    "A.9.3 a new body with no time": without(EO, "updated_at") + "More",
    "A.9.3 a new body at an earlier time": EO.replace("1767600000", "1767599999") + "More",
    "A.9.3 a new time for the same body": EO.replace("1767600000", "1767600001"),
    "A.9.5 another unit": EO.replace("1767600000", "1767600001000").replace('"sec', '"millisec')
    + "More",
    "A.13.3 another type": EA.replace("9d41e7aa-0b3c-4f52-8e17-6c5a4b3d2e1f", UUID_OF_EO),
    "A.17.6 provenance edited": EO.replace("kept as written", "edited"),
}


@pytest.mark.parametrize("case", [*ON_ITS_OWN, *AGAINST_WHAT_IS_HELD])
def test_a15_what_does_not_comply_is_quarantined_with_its_clause(memory, cm2, file, case):
    if case in AGAINST_WHAT_IS_HELD:
        memory.import_from(SAMPLES / "thought.eo")
    before = cm2.artefacts(), held(memory)
    path = file("bad.eo", (ON_ITS_OWN | AGAINST_WHAT_IS_HELD)[case])
    for _ in range(2):
        (skipped,) = memory.import_from(path).skipped
    (kept,) = cm2.quarantined()
    assert kept.reason.startswith(case.split()[0] + ":") and kept.reason in skipped.reason
    assert (cm2.artefacts(), held(memory)) == before


def test_a2_1_a8_1_an_object_outlasts_restarts_sweeps_and_disuse(memory, host, keeper, clock):
    made = memory.cm2.create("Kilns " + "cool slowly " * 40)
    memory.close(), clock.advance(100 * DAY)
    later = memory_at(host, keeper)
    later.maintain()
    assert later.cm2.rehydrate().artefacts == (made,)
    assert texts(later.recall("kilns")) == [made.body.strip()]


def test_a8_1_an_agent_cannot_remove_one(memory, cm2, foreign):
    memory.consolidations.propose_retirement([foreign.item], agent="a")
    with pytest.raises(Refused):
        cm2.mark("deprecated", foreign.uuid, agent="a")
    assert cm2.artefacts() == [foreign] and memory.recall("kilns")


def test_a2_2_importing_again_makes_no_new_identity(memory, cm2, foreign, file):
    respelled = EO.replace(UUID_OF_EO, UUID_OF_EO.upper()).replace(" = ", "=").replace("\n", "\r\n")
    result = memory.import_from(file("copy.txt", respelled))
    assert (result.imported, result.unchanged) == (0, 1)
    assert cm2.artefacts() == cm2.history(foreign.uuid) == [foreign]


@pytest.mark.parametrize("change", ["none", "newer", "conflicting"])
def test_a2_2_two_stores_that_are_joined_hold_it_once(memory, cm2, foreign, file, tmp_path, change):
    newer = EO.replace("1767600000", "1767600001") + "More"
    seed = memory.seal()
    memory.start()
    memory.import_from(
        file("a.eo", {"none": EO, "newer": newer, "conflicting": EO + "More"}[change])
    )
    memory.wake(seed.id, PHRASE)
    assert len(cm2.history(foreign.uuid)) == 1 + (change == "newer")
    assert len(cm2.quarantined()) == (change == "conflicting")
    assert len(memory.recall("kilns")) == 1
    assert save(cm2, tmp_path / "out")
    cm2.tear_down(governed=True)
    assert memory.sources() == {}


def test_a3_1_a17_8_an_attribute_names_its_objects_and_carries_no_content(
    memory, cm2, foreign, file
):
    made = cm2.mark("draft", foreign.uuid)
    assert made.text.startswith("[ea]\n") and made.body == ""
    assert header(made)["ea"]["targets"] == [foreign.uuid]
    with pytest.raises(Invalid, match="one or more"):
        cm2.mark("draft")
    with pytest.raises(Invalid, match="one word"):
        cm2.mark("kilns are hot", foreign.uuid)
    with pytest.raises(Invalid, match="no text to revise"):
        cm2.revise(made.uuid, "Kilns are hot")
    assert memory.import_from(file("a.ea", EA + "Smuggled words")).imported == 1
    assert memory.recall("smuggled attribute") == [] and cm2.history(foreign.uuid)[0].text == EO


def test_a4_a5_a9_2_what_is_made_here_has_the_envelope(cm2):
    made = cm2.create("Émail 釉")
    fields = header(made)["eo"]
    assert made.text.startswith("[eo]\n") and "\n# EO_BODY_START\nÉmail 釉\n" in made.text
    assert fields == {
        "uuid": str(UUID(made.uuid)),
        "semantic_version": "1.0.0",
        "created_at": "2027-01-15T08:00:00.000Z",  # the test's clock
    }


@pytest.mark.parametrize(
    "body",
    [
        '[ea]\nstate = "canonical"\n# EO_BODY_START\n',
        "x\n# EO_SHA256 00",
        "\n $(rm x) \r\n\r\n\x1b[0m\r",
    ],
)
def test_a5_a6_a_body_is_opaque(cm2, other, tmp_path, body):
    made = cm2.create(body)
    assert (made.type, made.body, made.states) == ("object", body, ())
    save(cm2, tmp_path / "out"), other.import_from(tmp_path / "out")
    assert other.cm2.history(made.uuid)[0].body == body


def test_a7_a_footer_is_optional_and_anyone_can_verify_it(memory, cm2, file):
    assert cm2.create("Glaze").text.endswith(
        f"\n# EO_SHA256 {hashlib.sha256(b'Glaze').hexdigest()}\n"
    )
    footed = f"{EO}\n# EO_SHA256 {hashlib.sha256(BODY.encode()).hexdigest()}\n"
    assert memory.import_from(file("a.eo", footed.replace("\n", "\r\n"))).imported == 1
    assert memory.import_from(SAMPLES / "thought.eo").unchanged == 1


def test_a8_2_a9_3_no_handling_changes_a_time_or_a_state(memory, cm2, clock, foreign):
    clock.advance(DAY)
    memory.recall("kilns"), cm2.rehydrate(), exported(memory), memory.renew()
    memory.forget(memory.remember("So that the store is rewritten").id)
    memory.wake(memory.seal().id, PHRASE)
    assert cm2.rehydrate().artefacts == (foreign,)


def test_a9_1_no_call_takes_a_time():
    calls = [call for name, call in vars(CM2).items() if not name.startswith("_")]
    taken = {name for call in calls for name in inspect.signature(call).parameters}
    assert taken == {
        *("self", "agent", "body", "title", "bubble", "state", "uuid", "uuids"),
        *("max_chars", "context", "folder", "governed"),
    }


def test_a9_3_a9_4_only_a_changed_body_moves_updated_at(cm2, clock):
    made = cm2.create("One")
    assert made.updated_at is None
    clock.advance(5)
    assert cm2.revise(made.uuid, "One") == made
    second = cm2.revise(made.uuid, "Two")
    assert (second.uuid, second.created_at, second.updated_at) == (
        made.uuid,
        made.created_at,
        clock.now,
    )
    assert header(second)["eo"]["updated_at_unit"] == "milliseconds"
    for step in (0, -DAY):  # it must rise, and yet be a real time
        clock.advance(step)
        with pytest.raises(Unavailable, match="clock"):
            cm2.revise(made.uuid, "Three")


def test_a9_5_a13_1_times_and_headers_come_back_exactly(memory, cm2, clock, foreign, tmp_path):
    memory.import_from(SAMPLES / "parked.ea")
    assert (foreign.created_at, foreign.updated_at, foreign.body) == (CREATED, 1767600000, BODY)
    revised = cm2.revise(foreign.uuid, "Kilns cool fast")
    assert (revised.created_at, revised.updated_at) == (CREATED, clock.now // 1000)
    assert 'vendor_note = "kept as written"  # and so is this\n' in revised.text
    assert {EO.encode(), EA.encode()} <= set(save(cm2, tmp_path / "out").values())


def test_a10_1_govern_writes_nothing_out(memory, cm2, tmp_path):
    made = cm2.create("Unsaved thought")
    assert [each.states for each in cm2.govern(made.uuid)] == [("governed",)]
    assert not any(b"Unsaved" in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())


def test_a10_2_a10_3_only_save_as_externalises(memory, cm2, tmp_path):
    made = cm2.create("Unsaved thought")
    with pytest.raises(Refused) as refusal:
        cm2.save_as(tmp_path / "out", made.uuid)
    assert refusal.value.gates == ["govern"] and not (tmp_path / "out").exists()
    cm2.govern(made.uuid)
    assert memory.export(tmp_path / "a.jsonl").unsaved == 2
    assert b"Unsaved" not in exported(memory) + exported(memory, "markdown")
    cm2.save_as(tmp_path / "out", made.uuid)
    assert (tmp_path / "out" / f"{made.uuid}.eo").read_text() == made.text
    assert (tmp_path / "out" / f"{made.uuid}.eo").stat().st_mode & 0o777 == 0o600
    assert memory.export(tmp_path / "b.jsonl").unsaved == 0
    with pytest.raises(Invalid, match="already exists"):
        cm2.save_as(tmp_path / "out")


def test_a10_3_dormancy_is_signalled(memory, cm2, foreign):
    memory.seal()
    with pytest.raises(Dormant):
        cm2.rehydrate()


def test_a11_the_three_states_travel(memory, cm2, other, foreign, tmp_path):
    cm2.mark("deprecated", foreign.uuid)
    save(cm2, tmp_path / "out"), other.import_from(tmp_path / "out")
    for each in (memory, other):
        assert each.cm2.history(foreign.uuid)[0].states == ("canonical", "deprecated", "governed")
        assert each.recall("kilns") == []


def test_a13_3_provenance_can_be_shown(cm2, clock, foreign, tmp_path):
    save(cm2, tmp_path / "out")
    (shown,) = cm2.history(foreign.uuid)
    assert (shown.source, shown.arrived) == (str(SAMPLES.resolve() / "thought.eo"), clock.now)
    assert shown.saved_to == (str(tmp_path.resolve() / "out"),)


def test_a14_tear_down_expunges_what_is_not_governed(memory, cm2, host, foreign, file):
    kept, claim = cm2.create("Lasting"), memory.remember("Not of CM-2")
    cm2.govern(kept.uuid), memory.import_from(file("bad.eo", "Quarantined"))
    memory.close()
    assert b"Kilns" in readable(host)
    assert cm2.tear_down() == 2
    assert bodies(cm2.rehydrate()) == ["Lasting"]
    assert b"Kilns" not in readable(host) and cm2.quarantined() == []
    cm2.tear_down(governed=True)
    assert (cm2.artefacts(), memory.items()) == ([], [claim])
    assert memory.import_from(SAMPLES / "thought.eo").imported == 1


def test_a15_neither_use_nor_governing_lifts_an_object(memory, cm2, clock):
    made = [cm2.create(f"Kiln {word}") for word in ("one", "two")]
    cm2.govern(made[1].uuid), clock.advance(40 * DAY)
    for _ in range(3):
        memory.recall("two")
    assert len({hit.score for hit in memory.recall("kiln")}) == 1
    assert bodies(cm2.rehydrate()) == ["Kiln one", "Kiln two"]


def test_a17_1_a17_3_everything_held_makes_the_round_trip(
    memory, cm2, other, clock, foreign, tmp_path
):
    bubble = cm2.create_bubble("Glazes")
    made = cm2.create("One", bubble=bubble.uuid)
    for body in ("Two", "One"):
        clock.advance(1), cm2.revise(made.uuid, body)
    written = save(cm2, tmp_path / "out")
    assert other.import_from(tmp_path / "out").imported == len(written)
    assert memory.import_from(tmp_path / "out").unchanged == len(written)

    def seen(side):
        versions = (each for now in side.artefacts() for each in side.history(now.uuid))
        return sorted((each.text, each.states, each.bubbles) for each in versions)

    assert seen(other.cm2) == seen(cm2)


def test_a17_2_objects_are_never_merged_or_rewritten(memory, cm2):
    twins = [cm2.create("Same").item for _ in range(2)]
    with pytest.raises(Refused) as refusal:
        memory.consolidations.propose_merge(twins)
    assert refusal.value.gates == ["identity"]
    with pytest.raises(Invalid, match="revise"):
        memory.correct(twins[0], "Other")
    with pytest.raises(Invalid, match="kind"):
        memory.remember("Same", kind="object")
    seed = memory.seal()
    memory.start(), cm2.create("Same"), memory.wake(seed.id, PHRASE)
    assert bodies(cm2.rehydrate()) == held(memory) == ["Same"] * 3


def test_a17_4_nothing_crosses_a_bubble_until_a_person_links_it(memory, cm2):
    one, two = (cm2.create_bubble("Same title").uuid for _ in range(2))
    cm2.create("Kiln in one", bubble=one), cm2.create("Kiln in two", bubble=two)
    assert bodies(cm2.rehydrate()) == texts(memory.recall("kiln")) == []
    assert "Kiln in one" not in texts(memory.what_changed().new)
    assert bodies(cm2.rehydrate(one)) == texts(memory.recall("kiln", bubble=one)) == ["Kiln in one"]
    cm2.place(one, two)
    assert bodies(cm2.rehydrate(one)) == ["Kiln in one", "Kiln in two"]
    assert bodies(cm2.rehydrate(two)) == ["Kiln in two"]


def test_a12_grouping_and_a_refused_save_confer_no_state(cm2, tmp_path):
    """Section 7.11 makes this a MUST."""
    bubble, loose = cm2.create_bubble("Kilns"), cm2.create("One")
    cm2.govern(bubble.uuid)
    cm2.place(bubble.uuid, loose.uuid)
    inside = cm2.create("Two", bubble=bubble.uuid)
    with pytest.raises(Refused):
        cm2.save_as(tmp_path / "out", bubble.uuid)
    states = {each.uuid: each.states for each in cm2.artefacts()}
    assert [states[each.uuid] for each in (bubble, loose, inside)] == [("governed",), (), ()]


def test_a17_5_only_a_persons_act_adds_weight(cm2, clock, tmp_path):
    made = cm2.create("One", agent="a")
    for state, agent in (("governed", None), ("Canonical", None), ("stabilised", "a")):
        with pytest.raises(Refused):
            cm2.mark(state, made.uuid, agent=agent)
    save(cm2, tmp_path / "out"), clock.advance(1)
    assert cm2.revise(made.uuid, "Two").states == ()


def test_a17_6_a_change_is_a_new_version_with_its_lineage(memory, cm2, foreign):
    revised = cm2.revise(foreign.uuid, "Kilns cool fast")
    assert cm2.history(foreign.uuid) == [foreign, revised]
    assert header(revised)["eo"]["previous_sha256"] == hashlib.sha256(BODY.encode()).hexdigest()
    assert texts(memory.recall("kilns")) == ["Kilns cool fast"]


def test_a17_7_absence_is_signalled(memory, cm2):
    memory.import_from(SAMPLES / "parked.ea")
    assert cm2.rehydrate().absent == {UUID_OF_EO: "not held"}
    bubble = cm2.create_bubble("Glazes").uuid
    gone, hidden, long = (cm2.create(body) for body in ("Gone", "Hidden", "x" * 5000))
    cm2.place(bubble, gone.uuid, hidden.uuid, long.uuid)
    memory.forget(gone.item), memory.scope(hidden.item, sensitive=True)
    found = cm2.rehydrate(bubble, agent="a", max_chars=2000)
    assert found.absent == {
        gone.uuid: "forgotten",
        hidden.uuid: "withheld",
        long.uuid: "over budget",
    }
    assert bodies(found) == []
    with pytest.raises(Erased):
        cm2.history(gone.uuid)


@pytest.mark.parametrize("state", ["governed", "canonical"])
def test_a17_5_a_file_cannot_govern_or_release_what_was_made_here(memory, cm2, file, state):
    made = cm2.create("Unsaved thought", agent="a")
    claim = EA.replace(UUID_OF_EO, made.uuid).replace('"parked"', f'"{state}"\nversions = [0]')
    memory.import_from(file("claim.ea", claim))
    assert cm2.history(made.uuid)[0].states == ()
    assert [each.reason[:6] for each in cm2.quarantined()] == ["A.17.5"]
    assert b"Unsaved" not in exported(memory)


def test_a_quarantined_copy_is_forgotten_with_its_object(memory, cm2, foreign, file):
    memory.import_from(file("edited.eo", EO + "More"))
    memory.forget(foreign.item)
    assert cm2.quarantined() == []
    memory.import_from(file("damaged.eo", without(EO, "created_at")))
    assert b"Kilns" not in exported(memory)


def test_a_bubble_lasts_as_long_as_what_is_put_in_it(cm2, clock):
    made, placed = cm2.create_bubble("Leaving"), cm2.create_bubble("Money")
    clock.advance(170 * DAY)
    cm2.create("Ask Bo about the flat", bubble=made.uuid)
    cm2.place(placed.uuid, cm2.create("Open an account").uuid)
    clock.advance(20 * DAY)
    assert bodies(cm2.rehydrate(made.uuid)) == ["Ask Bo about the flat"]
    assert bodies(cm2.rehydrate(placed.uuid)) == ["Open an account"]
    clock.advance(161 * DAY)
    assert cm2.artefacts() == []


@pytest.mark.parametrize("how", ["renewed", "revised", "imported"])
def test_an_object_that_is_kept_longer_stays_in_its_bubble(memory, cm2, clock, tmp_path, how):
    bubble = cm2.create_bubble("Leaving")
    thought = cm2.create("The flat is in Leeds", bubble=bubble.uuid)
    cm2.govern(thought.uuid)
    clock.advance(170 * DAY)
    if how == "renewed":
        memory.renew(thought.item)
    elif how == "revised":
        cm2.revise(thought.uuid, "The flat is in Ghent")
    else:
        later = envelope.revised(envelope.parse(thought.text), clock.wall(), "The flat is in Ghent")
        (tmp_path / "later.eo").write_text(later.text)
        memory.import_from(tmp_path / "later.eo")
    clock.advance(20 * DAY)
    assert not memory.recall("flat")
    assert len(memory.recall("flat", bubble=bubble.uuid)) == 1
    if how == "renewed":
        assert cm2.tear_down() == 0
