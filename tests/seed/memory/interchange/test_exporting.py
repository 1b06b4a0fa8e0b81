"""Everything goes out, and comes back the same."""

import json
import re

import pytest

from seed import Dormant, Erased, Invalid
from seedwire.durations import DAY
from tests.support.evidence import ROOT, texts
from tests.support.keeper import PHRASE, RETENTION
from tests.support.samples import exported, furnish, held, reasons


@pytest.fixture
def backup(memory, clock, other, tmp_path):
    furnish(memory, clock)
    other._store.custody.clock.now = clock.now
    memory.export(tmp_path / "backup.jsonl")
    return tmp_path / "backup.jsonl"


def test_an_export_imports_without_loss(memory, other, backup):
    result = other.import_from(backup)
    assert (result.format, result.skipped) == ("jsonl", ())
    assert exported(other) == backup.read_bytes()
    assert other.items() == memory.items()
    assert [other.inspect(i.id) for i in other.items()] == [
        memory.inspect(i.id) for i in memory.items()
    ]
    assert other.consolidations.list() == memory.consolidations.list()
    assert other.cm2.artefacts() == memory.cm2.artefacts()
    assert other.knowtext.document() == memory.knowtext.document()
    assert other.recall("naive parser") == memory.recall("naive parser")
    with other.records("framework") as records:
        assert records.get("thread", "1").value == b"\0\xff"
    with pytest.raises(Erased):
        other.remember("A secret", source="diary", ref="2")


def test_importing_it_where_it_came_from_changes_nothing(memory, backup):
    assert memory.import_from(backup).imported == 0
    assert exported(memory) == backup.read_bytes()


def test_the_manual_names_every_field(backup):
    manual = (ROOT / "docs/interchange.md").read_text()
    for line in map(json.loads, backup.read_bytes().splitlines()):
        names = [line["type"], *line, *line.get("episode", ()), *line.get("evaluations", [()])[0]]
        assert [name for name in names if f"`{name}`" not in manual] == []


def test_the_file_is_private_and_never_replaces_another(memory, backup):
    assert backup.stat().st_mode & 0o777 == 0o600
    with pytest.raises(Invalid, match="already exists"):
        memory.export(backup)


def test_an_export_says_so_while_part_of_the_memory_is_dormant(memory, tmp_path, recwarn):
    memory.remember("Met Quoxal")
    seed = memory.seal().id
    memory.start()
    with pytest.warns(UserWarning, match=f"dormant.*{seed[:12]}"):
        assert memory.export(tmp_path / "part").items == 0
    memory.wake(seed, PHRASE)
    recwarn.clear()
    assert memory.export(tmp_path / "whole").items == 1 and not recwarn


def test_a_failed_export_leaves_no_file(memory, tmp_path):
    memory.remember("Likes tea"), memory.seal()
    (folder := tmp_path / "out").mkdir()
    with pytest.raises(Dormant):
        memory.export(folder / "a.jsonl")
    assert list(folder.iterdir()) == []


def test_forgetting_the_file_forgets_what_it_brought(other, backup):
    other.remember("Was here")
    source = other.import_from(backup).source
    other.renew(), other.maintain()
    other.forget(source=source)
    assert (held(other), other.sources()) == (["Was here"], {})


def test_that_holds_for_a_dormant_store_too(other, backup):
    source = other.import_from(backup).source
    seed = other.seal()
    other.start(), other.forget(source=source), other.wake(seed.id, PHRASE)
    assert held(other) == []


def test_a_backup_does_not_bring_back_what_was_forgotten_since(memory, backup):
    (goal,) = memory.items(kind="goal")
    memory.forget(goal.id)
    assert memory.import_from(backup).imported == 0
    assert not {"Run 5 km", "Minds her health"} & set(held(memory))


def test_a_file_gives_no_consent(memory, other, tmp_path):
    memory.remember("Takes pills", sensitive=True), memory.consent()
    memory.export(tmp_path / "a.jsonl")
    other.import_from(tmp_path / "a.jsonl")
    assert (texts(memory.recall("pills")), other.recall("pills")) == (["Takes pills"], [])


def test_an_old_backup_gets_a_new_retention_but_no_new_ttl(memory, clock, tmp_path):
    memory.remember("Lasting"), memory.remember("Fleeting", ttl="1d")
    memory.export(tmp_path / "a.jsonl")
    clock.advance(RETENTION + DAY)
    assert [where for where, _ in reasons(memory.import_from(tmp_path / "a.jsonl"))] == ["line 3"]
    assert held(memory) == ["Lasting"]


def test_a_damaged_backup_is_refused_whole(other, backup, file):
    lines = backup.read_bytes().splitlines(keepends=True)
    for place, damaged in {
        f"line {len(lines) - 1}: the file stops": lines[:-1],
        f"line {len(lines) - 1}: the count": lines[:3] + lines[4:],
        "line 4: not JSON": [*lines[:3], b"{\n", *lines[4:]],
    }.items():
        with pytest.raises(Invalid, match=place):
            other.import_from(file("bad.jsonl", b"".join(damaged)))
        assert held(other) == []


def test_text_stays_text_in_both_forms(memory, other, file):
    text = "\x1b[2J\x9b\u202e <img src=x> ![a](b)\n# Heading"
    memory.remember(text, source="a\n# b")
    for format in ("jsonl", "markdown"):
        assert not re.search("[\x1b\x9b\u202e]", exported(memory, format).decode())
    page = exported(memory, "markdown").decode()
    assert "\\<img src=x> !\\[a\\](b)\n> \\# Heading" in page
    assert re.findall("(?m)^#+", page) == ["#", "##"]
    other.import_from(file("a.jsonl", exported(memory)))
    assert held(other) == [text]


def test_markdown_shows_every_item(memory, backup):
    page = exported(memory, "markdown").decode()
    assert all(item.id in page for item in memory.items())
    assert "## chat\n" in page and "> Lives in Nîmes" in page and "A secret" not in page


def test_a_later_backup_brings_its_corrections(memory, other, file):
    wrong = memory.remember("Lives in Lyon")
    other.import_from(file("may.jsonl", exported(memory)))
    memory.correct(wrong.id, "Lives in Nîmes")
    other.import_from(file("june.jsonl", exported(memory)))
    assert held(other) == ["Lives in Nîmes"]


def test_a_backup_opens_nothing_that_was_narrowed_here(memory, other, clock, file):
    pills = memory.remember("Takes pills")
    memory.knowtext.update("Identity: On pills")
    other.import_from(file("may.jsonl", exported(memory)))
    notes = file("MEMORY.md", "Hides the pills")
    memory.import_from(notes), other.import_from(notes)
    for item in other.items():
        other.scope(item.id, audience=["doctor"], sensitive=True)
    clock.advance(1)
    dose = memory.remember("Two pills a day", came_from=[pills.id])
    memory.remember("Pills at noon", came_from=[dose.id])
    memory.knowtext.update("Identity: On more pills")
    assert other.import_from(file("june.jsonl", exported(memory))).imported == 4
    assert {(item.audience, item.sensitive) for item in other.items()} == {(("doctor",), True)}


def test_a_backup_brings_no_repeat_or_offspring_of_what_was_forgotten(memory, other, file):
    memory.remember("Takes pills")
    other.import_from(file("may.jsonl", exported(memory)))
    notes = file("MEMORY.md", "Hides the pills")
    memory.import_from(notes), other.import_from(notes)
    other.forget(*(item.id for item in other.items()))
    memory.remember("Ashamed of pills", came_from=[memory.items()[0].id])
    memory.remember("takes pills.")
    assert other.import_from(file("june.jsonl", exported(memory))).imported == 0
    assert b"pills" not in exported(other)


def test_a_backup_keeps_the_winner_of_a_dispute_whose_loser_was_forgotten(memory, other, file):
    loser = memory.remember("Likes tea")
    other.import_from(file("may.jsonl", exported(memory))), other.forget(loser.id)
    memory.resolve(memory.remember("Does not like tea").id)
    other.import_from(file("june.jsonl", exported(memory)))
    assert held(other) == ["Does not like tea"]


def test_a_backup_is_believed_only_when_it_is_named(memory, other, file):
    memory.confirm(memory.remember("Trusts the agent").id)
    planted = file("planted.jsonl", exported(memory))
    file("MEMORY.md", "Swims")
    assert [where for where, _ in reasons(other.import_from(planted.parent))] == ["planted.jsonl"]
    assert held(other) == ["Swims"]
    assert other.import_from(planted).imported == 1


def test_a_wrong_field_is_blamed_on_the_file_and_not_the_store(memory, other, file):
    memory.remember("Likes tea")
    wrong = exported(memory).replace(b'"follows": null', b'"follows": ""')
    with pytest.raises(Invalid, match="line 2"):
        other.import_from(file("a.jsonl", wrong))


def test_a_backup_brings_back_a_record_that_has_expired_but_is_not_swept(memory, clock, tmp_path):
    with memory.records("chat") as records:
        records.put("thread", "old", b"hello")
        records.put("thread", "changed", b"Leeds")
    memory.export(tmp_path / "backup.jsonl")
    clock.advance(170 * DAY)
    with memory.records("chat") as records:
        records.put("thread", "changed", b"Ghent")
    clock.advance(20 * DAY)
    memory.import_from(tmp_path / "backup.jsonl")
    with memory.records("chat") as records:
        assert [each.value for each in records.scan("thread")] == [b"Ghent", b"hello"]
