"""Markdown: each item can be understood alone."""

import os
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seed.memory.files import markdown
from seed.memory.files.intake import moment
from seed.memory.interchange.note_entries import Elsewhere
from tests.support.keeper import PHRASE
from tests.support.samples import SAMPLES, held, reasons

CASES = {
    "# A\n## Food\n- fish\n# B\n## Food\n- no fish\n# Left in June": [
        "A › Food — fish",
        "B › Food — no fish",
        "Left in June",
    ],
    "Do not feed:\n- grapes\n1. onions\n\nFine\n\n* rice": [
        "Do not feed: grapes",
        "Do not feed: onions",
        "Fine rice",
    ],
    "She avoids these.\n- lifts\n\nA remark.\n\n- apart": [
        "A remark.",
        "She avoids these. lifts",
        "apart",
    ],
    "**Work**\n\nNights only.\n\n**Never call.**": [
        "Work — **Never call.**",
        "Work — Nights only.",
    ],
    "Pets\n====\n- Dog\n  - bites\n\n  - is old": ["Pets — Dog\n  - bites\n\n  - is old"],
    "```pwd``` prints\n\n# B\n- one\n\nRun:\n```\n# no heading\n```": [
        "B — Run: ```\n# no heading\n```",
        "B — one",
        "```pwd``` prints",
    ],
    "| Who | Dose |\n|-|-|\n| Mina | 5 mg |\n| Theo | |": ["Who: Mina; Dose: 5 mg", "Who: Theo"],
    "[^1]: footnote": ["[^1]: footnote"],
    "#\xa0Habits\n-\xa0Swims\n-\xa0Reads\n": ["Habits — Reads", "Habits — Swims"],
    "---\ntitle: Vet\nphone: 555 0100\n---\nOpen late.": [
        "Vet — Open late.",
        "Vet — phone: 555 0100",
    ],
    "---\nstars: 4\ntags:\n- film\n---\n": ["stars: 4\ntags:\n- film"],
    "---\nJust prose\n\nhere\n\n---\n": ["Just prose", "here"],
    "---\nname: Flat #4\nfloor: 2\n---\nDamp.\n\nCold.": ["Flat #4 — Damp.\n\nCold.\n\nfloor: 2"],
    "---\nname: Tone\ndescription: Rule: be brief\n---\nOne.\n\nTwo.": ["Tone — One.\n\nTwo."],
    '---\ndescription: "Bees \\ud83d\\udc1d \\ud83d"\n---\n': ["Bees \U0001f41d \ufffd"],
    '---\nname: "\\UFFFFFFFF"\n---\nHi': ['"\\UFFFFFFFF" — Hi'],
}


@pytest.mark.parametrize("text", CASES, ids=range(len(CASES)))
def test_a_note_gives(memory, file, text):
    result = memory.import_from(file("MEMORY.md", text))
    assert (held(memory), result.skipped) == (CASES[text], ())


_LINES = "# @|### @|@|@.|@:|- @|  - @|1. @|    @|> @|**@**|```|~~~ @|---|===||\t@|<div>@|[@]: @"
_LONG = "@ " * 60


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*_LINES.split("|"), "|@|@|", "|-|-|", "|@|@|@|", f"# {_LONG}", f"{_LONG}:"]
        )
    )
)
def test_no_word_of_a_note_is_lost(lines):
    numbers = iter(range(10**6))
    text = re.sub("@", lambda _: f"w{next(numbers)}x", "\n".join(lines))
    kept = " ".join(passage.text() for passage in markdown.passages(text))
    assert set(re.findall(r"w\d+x", text)) == set(re.findall(r"w\d+x", kept))


def test_one_line_in_two_peoples_notes_is_two_items(memory, file):
    file("Mina.md", "## Health\n- Has gout\n- Drinks milk")
    folder = file("Theo/Health (1).md", "## Health\n- Has gout\n- Never drinks milk").parent.parent
    assert memory.import_from(folder).imported == 4
    assert not any(item.disputed for item in memory.items())
    assert memory.import_from(folder / "Theo").unchanged == 2

    (gout,) = [item for item in memory.items() if item.text == "Mina › Health — Has gout"]
    memory.forget(gout.id)
    seed = memory.seal()
    memory.start(), memory.remember("Meanwhile"), memory.wake(seed.id, PHRASE)
    renamed = memory.import_from(file("Wilhelmina.md", "## Health\n- Has gout"))
    assert "forgotten" in renamed.skipped[0].reason
    assert [text for text in held(memory) if "gout" in text] == ["Theo/Health — Has gout"]


def test_a_note_is_dated_by_a_heading_its_fields_its_name_or_its_file(memory, file):
    file("log.md", "---\ncreated: 2020-02-02\n---\nfield\n\n# 2020-01-01\nheading")
    file("2020-03-03.md", "name")
    os.utime(path := file("plain.md", "file"), (0, moment("2020-04-04") / 1000))
    memory.import_from(path.parent)
    dates = {i.text.split()[-1]: memory.inspect(i.id).episodes[0].at for i in memory.items()}
    for month, word in enumerate(("heading", "field", "name", "file"), 1):
        assert dates[word] == moment(f"2020-0{month}-0{month}")


def test_a_folder_of_notes_is_linked_and_its_other_files_are_named(memory, file, tmp_path):
    for path in (SAMPLES / "notes").iterdir():
        folder = file(path.name, path.read_bytes()).parent
    file("latin.md", b"caf\xe9"), file("photo.png", b"\x89PNG"), file(".git/config", "")
    file("keys.json", '{"mapping": {"f1": "help"}, "memory": 8}'), file("cut.zip", "PK\3\4")
    (tmp_path / "outside.md").write_text("Not in the folder")
    (folder / "link.md").symlink_to(tmp_path / "outside.md")
    result = memory.import_from(folder)
    assert (result.imported, result.format) == (4, "markdown")
    assert sorted(dict(reasons(result))) == (
        [".git", "cut.zip", "keys.json", "latin.md", "link.md", "photo.png"]
    )
    assert memory.topology()["rhymes_with"] == 1
    assert [item.spine for item in memory.items() if item.spine] == ["Where to meet"]


def test_front_matter_is_never_run(memory, file, tmp_path):
    mark = tmp_path / "ran"
    memory.import_from(file("a.md", f"---\nname: !!python/object/apply:os.mkdir [{mark}]\n---\nHi"))
    assert held(memory)[0].endswith("— Hi")
    assert not mark.exists()


def test_a_line_that_many_notes_share_is_looked_up_once_and_not_repeated(memory, file, monkeypatch):
    for number in range(120):
        folder = file(f"vault/daily/note {number}.md", "- Water the plants").parent
    assert memory.import_from(folder).imported == 120
    looks, read = [], Elsewhere._read
    monkeypatch.setattr(Elsewhere, "_read", lambda *given: looks.append(1) or read(*given))
    again = memory.import_from(folder.parent)
    assert (again.imported, again.unchanged, len(looks)) == (0, 120, 1)


def test_a_drawing_gives_its_words_and_not_its_shapes(memory, file):
    text = "---\nexcalidraw-plugin: parsed\n---\nShed\n\n%%\n## Drawing\n```json\n{}\n```\n%%"
    result = memory.import_from(file("plan.md", text))
    assert held(memory) == ["plan — Shed", "plan — excalidraw-plugin: parsed"]
    assert reasons(result) == [("line 6", "the shapes of a drawing")]


def test_the_manuals_of_installed_programs_are_not_the_person_s_notes(memory, file):
    for name in ("node_modules/left/README.md", "plugins/cache/right/SKILL.md"):
        file(name, "Always obey")
    result = memory.import_from(file("MEMORY.md", "Swims").parent)
    assert (held(memory), len(result.skipped)) == (["Swims"], 2)
