"""Knowtext: reading it, revising it, and handing it on."""

import pytest

from seed import Invalid
from seed.memory.knowtext import schema
from tests.support.evidence import texts
from tests.support.keeper import PHRASE
from tests.support.samples import SAMPLES, held, reasons


@pytest.fixture
def knowtext(memory):
    return memory.knowtext


@pytest.mark.parametrize(
    "heading",
    [
        "Delta Log:\n",
        "Delta Log: ",
        "**Delta Log**\n",
        "**Delta Log — this week**\n",
        "Delta Log —\n",
        "DELTA LOG:\n",
        "**delta log:** ",
        "## 5. Delta Log\n",
        "Delta\xa0Log\xa0:\xa0",
        "##\xa0Delta\xa0Log\n",
    ],
)
def test_each_form_of_heading(heading):
    (section,) = schema.parse(f"{schema.FIRST_LINE}\n{heading}Fired twice", pytest.fail)
    assert (section.name, section.body) == ("Delta Log", "Fired twice")


def test_a_sentence_that_opens_with_a_fields_name_is_no_heading():
    body = "Constraints are few.\n**Identity** matters."
    assert [each.body for each in schema.parse(f"Delta Log:\n{body}", pytest.fail)] == [body]


def test_a_changed_field_is_a_revision_and_the_rest_stay(memory, knowtext):
    memory.import_from(SAMPLES / "knowtext.txt")
    result = knowtext.update("```\nIdentity: NO CHANGE\nClimate Notes: Rested.\n```")
    assert (result.imported, result.unchanged) == (1, 1)
    assert "Identity:\nA ceramicist" in knowtext.document()
    (hit,) = memory.recall("climate")
    (edge,) = memory.inspect(hit.id).edges
    assert (hit.text, edge.kind) == ("Climate Notes: Rested.", "supersedes")
    assert memory.inspect(edge.head).item.text == "Climate Notes: Tired, but pleased."

    memory.import_from(SAMPLES / "knowtext.txt")  # an old document turns nothing back
    assert "Rested." in knowtext.document()
    knowtext.update("Climate Notes: Tired, but pleased.")  # an answer may
    assert "Tired" in knowtext.document()


def test_the_archive_is_history(memory, knowtext):
    knowtext.update("Identity: A potter")
    knowtext.update("Identity: NO CHANGE\n--- ARCHIVE ---\nIdentity: A pupil")
    assert held(memory) == ["Identity: A potter"]
    assert len(memory.inspect(memory.items()[0].id).edges) == 1


def test_every_field_of_every_mode_travels(knowtext, other, file):
    assert (len(schema.BASE), len(schema.MODES), len(schema.FIELDS)) == (7, 4, 27)
    knowtext.update(
        "\n".join(f"{name}: n°{n}\n\\Identity: x" for n, name in enumerate(schema.FIELDS))
    )
    document = knowtext.document()
    assert document.startswith("KNOWTEXT SCHEMA VERSION: 1.1\n")
    assert "MODES: Research, Creative, Business, Personal" in document
    result = other.import_from(file("notes.txt", document))
    assert (result.imported, result.skipped, other.knowtext.document()) == (27, (), document)


def test_the_prompt_begins_with_the_mood_and_holds_the_notes(knowtext):
    knowtext.update("Deadlines: Friday")
    prompt = knowtext.prompt(["creative"])
    asked = [line[2:].partition(":")[0] for line in prompt.splitlines() if line.startswith("- ")]
    assert asked[0] == "Climate Notes"
    assert set(asked) == {*schema.BASE, *schema.MODES["business"], *schema.MODES["creative"]}
    assert prompt.endswith(knowtext.document())
    with pytest.raises(Invalid, match="research"):
        knowtext.prompt(["sport"])


def test_an_agent_sees_and_changes_only_what_it_may(memory, knowtext):
    knowtext.update("Identity: A potter\nSensitive Topics: Her father\nDelta Log: None yet")
    _, topics, identity = memory.items()
    memory.scope(topics.id, sensitive=True), memory.confirm(identity.id)
    assert "father" not in knowtext.document(agent="a") + knowtext.prompt(agent="a")
    result = knowtext.update("Identity: A spy\nSensitive Topics: None\nDelta Log: Fired", agent="a")
    assert [where for where, _ in reasons(result)] == ["line 1", "line 2"]
    assert held(memory) == [
        "Delta Log: Fired",
        "Identity: A potter",
        "Sensitive Topics: Her father",
    ]
    knowtext.update("Sensitive Topics: Her mother")
    assert texts(memory.recall("mother")) == []


def test_what_cannot_be_read_is_named(memory, knowtext):
    assert reasons(knowtext.update("Sure!\nIdentity: A potter")) == [
        ("line 1", "outside any field")
    ]
    for text, cause in {
        "\nKNOWTEXT SCHEMA VERSION: 2.0\nIdentity: x": "line 2",
        "Hi": "no Knowtext",
    }.items():
        with pytest.raises(Invalid, match=cause):
            knowtext.update(text)
    assert held(memory) == ["Identity: A potter"]


def test_a_woken_value_gives_way_to_a_later_one(memory, knowtext, clock):
    knowtext.update("Identity: A pupil")
    seed = memory.seal()
    clock.advance(1), memory.start(), knowtext.update("Identity: A potter")
    memory.wake(seed.id, PHRASE)
    assert held(memory) == ["Identity: A potter"]
