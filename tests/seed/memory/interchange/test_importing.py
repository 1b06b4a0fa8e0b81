"""What each format gives, and what must hold for them all."""

import codecs
import json
import os
import sys
import tracemalloc

import pytest

from seed import Dormant, Invalid
from seed.memory.files import inputs, jsonstream
from tests.support.evidence import readable, texts
from tests.support.keeper import PHRASE
from tests.support.samples import SAMPLES, exported, held, reasons, zipped

EXPECTED = {
    "memory.jsonl": (
        "mcp",
        [
            "Allotment (place)",
            "Zoë (person): Keeps bees",
            "Zoë (person): 住在东京",
            "Zoë writes_to Nobody Listed",
        ],
    ),
    "mem0.json": ("mem0", ["Allergic to sesame", "Учит португальский"]),
    "notes": (
        "markdown",
        [
            "Habits — Prefers trains to\nplanes.",
            "Habits — Reads before bed, see [[Café list]]",
            "Habits — Swims on Fridays",
            "cafes › Café list — The quiet one by the canal has sockets.\n\ntype: reference",
        ],
    ),
    "conversations.json": (
        "chatgpt",
        ["Assistant: Try a longer autolyse.", "User: Why is my pâte so dense?"],
    ),
    "transcript.jsonl": (
        "claude-code",
        ["Assistant: Switching to tabs.", "User: Use tabs in the naïve parser"],
    ),
    "knowtext.txt": (
        "knowtext",
        [
            "Active Frameworks: Glaze as a three-part system.",
            "Climate Notes: Tired, but pleased.",
            "Correction History: Cone 6 was ruled out.",
            "Identity: A ceramicist in Besançon.\nWants short answers.",
            "Open Questions: Why does the 青磁 craze?",
            "Valence Mapping: Likes being challenged.",
        ],
    ),
    "thought.eo": (
        "cm2",
        ["Kilns cool  slowly in Besançon.\n\n\t# EO_BODY_START is only text here."],
    ),
}
each_sample = pytest.mark.parametrize("name", EXPECTED)


def conversation(id, *said):
    nodes = {
        str(n): {
            "parent": str(n - 1),
            "message": {"author": {"role": "user"}, "content": {"parts": [text]}},
        }
        for n, text in enumerate(said)
    }
    return {"id": id, "mapping": nodes, "current_node": str(len(said) - 1)}


@each_sample
def test_a_file_is_recognised_imported_once_and_forgotten_for_good(memory, host, clock, name):
    format, expected = EXPECTED[name]
    rehearsal = memory.import_from(SAMPLES / name, dry_run=True)
    assert held(memory) == []
    first = memory.import_from(SAMPLES / name)
    assert (first, first.format, held(memory)) == (rehearsal, format, expected)
    assert memory.sources() == {str(SAMPLES.resolve() / name): first.imported}

    before = exported(memory)
    clock.advance(1000)
    assert memory.import_from(SAMPLES / name).imported == 0
    assert exported(memory) == before

    word = expected[0].split()[-1].encode()
    memory.close()  # which moves the log into the file
    assert word in readable(host)
    memory.forget(source=first.source)
    again = memory.import_from(SAMPLES / name, source="a copy")
    assert (again.imported, held(memory)) == (0, [])
    assert any("forgotten" in each.reason for each in again.skipped)
    assert word not in readable(host)


@each_sample
def test_a_file_as_windows_saves_it_gives_the_same(memory, file, name):
    sample = SAMPLES / name
    for path in sample.iterdir() if sample.is_dir() else [sample]:
        data = path.read_bytes()
        if name not in ("thought.eo", "notes"):  # where a blank line is content, or is forbidden
            data = b"\n" + data.replace(b"\n", b"\n\n")
        saved = file(path.name, codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n"))
    memory.import_from(saved.parent if sample.is_dir() else saved)
    assert held(memory) == EXPECTED[name][1]
    assert memory.import_from(sample).imported == 0


def test_what_was_imported_is_recalled_sealed_and_woken(memory):
    memory.import_from(SAMPLES)
    seed = memory.seal()
    with pytest.raises(Dormant):
        memory.import_from(SAMPLES)
    with pytest.raises(Dormant):
        exported(memory)
    memory.wake(seed.id, PHRASE)
    for query in ("东京", "sesame", "swims", "autolyse", "naive", "ceramicist", "kilns"):
        assert len(memory.recall(query, 1)) == 1, query


def test_chatgpt_says_what_it_left_out_and_keeps_the_times(memory):
    assert reasons(memory.import_from(SAMPLES / "conversations.json")) == [
        ("conversation 1, node 2", "a hidden message"),
        ("conversation 1, node 3", "custom instructions, not a turn"),
        ("conversation 1, node 5", "a system or tool message"),
        ("conversation 1", "a message on a branch that was edited away"),
        ("conversation 2", "marked as not to be remembered"),
    ]
    times = [memory.inspect(item.id).episodes[0].at for item in memory.items()]
    assert times == [1735689600500] * 2  # the answer has none, and takes the question's


def test_chatgpt_in_an_archive_or_an_object(memory, tmp_path):
    listed = (SAMPLES / "conversations.json").read_text()
    members = {"chat.html": "<html>", "export/conversations.json": f'{{"conversations": {listed}}}'}
    memory.import_from(zipped(tmp_path / "export.zip", members))
    assert held(memory) == EXPECTED["conversations.json"][1]


def test_a_later_export_adds_only_what_is_new(memory, file):
    memory.import_from(file("may.json", json.dumps([conversation("a", "one")])))
    later = memory.import_from(file("june.json", json.dumps([conversation("a", "one", "two")])))
    assert (later.imported, later.unchanged) == (1, 1)


def test_turns_lend_context_only_within_their_conversation(memory, file):
    talks = [conversation("a", "Which kiln?", "The gas one"), conversation("b", "Unrelated")]
    memory.import_from(file("c.json", json.dumps(talks)))
    assert texts(memory.recall("kiln")) == ["User: Which kiln?", "User: The gas one"]


def test_a_looping_tree_and_half_an_emoji_stop_nothing(memory, file):
    loop = conversation("loop", "one", "two")
    loop["mapping"]["0"]["parent"] = "1"
    result = memory.import_from(
        file("c.json", json.dumps([loop, conversation("b", "cut \ud83d"), 7]))
    )
    assert held(memory) == ["User: cut \ufffd"]
    assert [where for where, _ in reasons(result)] == ["conversation 1", "conversation 3"]


def test_claude_code_names_the_lines_that_it_left_out(memory):
    result = memory.import_from(SAMPLES / "transcript.jsonl")
    assert [where for where, _ in reasons(result)] == [f"line {n}" for n in (1, 4, 5, 6, 8)]
    assert (result.imported, result.unchanged) == (2, 1)


def test_a_bad_line_is_named_and_never_quoted(memory, file):
    good = (SAMPLES / "memory.jsonl").read_bytes()
    deep = b'{"a":' * 100 + b"1" + b"}" * 100
    result = memory.import_from(file("graph.json", good + b'\n\n{"secret\n\xff\n[]\n' + deep))
    assert held(memory) == EXPECTED["memory.jsonl"][1]
    assert reasons(result) == [
        ("line 5", "not JSON"),
        ("line 6", "not UTF-8"),
        ("line 7", "not a JSON object"),
        ("line 8", "nested more than 64 deep"),
    ]


def test_a_long_list_of_skips_is_counted(memory, file):
    result = memory.import_from(
        file("m.jsonl", '{"name": "A", "observations": []}\n' + "{}\n" * 250)
    )
    assert (len(result.skipped), sum(each.count for each in result.skipped)) == (101, 250)


def mem0(*rows):
    keys = ("id", "memory", "user_id", "updated_at")
    return json.dumps({"results": [dict(zip(keys, row, strict=False)) for row in rows]})


def test_mem0_asks_whose_memories(memory, file):
    path = file("m.json", mem0(("1", "Rows", "ann"), ("2", "Sings", "bo")))
    for user in (None, "cy"):
        with pytest.raises(Invalid, match="ann, bo"):
            memory.import_from(path, user=user)
    assert held(memory) == []
    assert reasons(memory.import_from(path, user="bo")) == [("memory 1", "not that user's")]
    assert held(memory) == ["Sings"]


def test_mem0_revisions_keep_their_order_and_their_scope(memory, file):
    def take(text, year):
        memory.import_from(file("m.json", mem0(("1", text, "ann", f"{year}-01-01T00:00:00Z"))))

    take("Rows", 2024)
    memory.scope(memory.items()[0].id, sensitive=True)
    take("Sails", 2025)
    take("Swims", 2023)
    assert [(item.text, item.sensitive) for item in memory.items()] == [("Sails", True)]


def test_a_failed_import_leaves_the_store_as_it_was(memory, host, file):
    memory.remember("Was here")
    with memory._store.connection() as (db, _):
        db.execute("PRAGMA cache_size = 10")  # so that the import spills into the log
    before = exported(memory)
    talks = [conversation(str(n), f"doomed {n} " + "word " * 400) for n in range(300)]
    cut = json.dumps(talks, indent=1)[:-30]
    with pytest.raises(Invalid, match="after conversation 299: not JSON") as caught:
        memory.import_from(file("c.json", cut))
    assert [path.stat().st_size for path in host.glob("*-wal")] == [0]
    assert exported(memory) == before
    assert "doomed" not in str(caught.value)


def test_progress_is_told_and_a_spike_does_not_wait_for_the_end(memory, host, file):
    path = file(
        "c.json", json.dumps([conversation(str(n), "x" * 9000 + str(n)) for n in range(90)])
    )
    told = []
    memory.import_from(
        path, dry_run=True, progress=lambda _, done, total: told.append(done / total)
    )
    assert told == sorted(told) and told[-1] == 1 and len(set(told)) > 3

    def spike(_, done, total):
        told.append(done / total)
        if done:
            (host / "closing").touch()  # as another process does before it waits for the lock

    told.clear()
    with pytest.raises(Dormant):
        memory.import_from(path, progress=spike)
    assert max(told) < 0.5
    memory.wake(memory.status().copies[0].seed, PHRASE)
    assert held(memory) == []


def test_memory_use_does_not_follow_the_size_of_an_export(memory, file):
    talks = (conversation(str(n), "hi") | {"padding": "x" * 100_000} for n in range(200))
    path = file("c.json", json.dumps(list(talks)))
    memory.import_from(SAMPLES / "conversations.json")
    tracemalloc.start()
    try:
        assert memory.import_from(path).imported == 200
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


def test_no_plaintext_reaches_any_file(memory, host, tmp_path):
    archive = zipped(
        tmp_path / "a.zip", {"conversations.json": (SAMPLES / "conversations.json").read_bytes()}
    )
    memory.import_from(SAMPLES / "mem0.json")
    written, watching = [], [True]

    def watch(event, arguments):
        if watching and event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR):
            written.append(str(arguments[0]))

    sys.addaudithook(watch)
    try:
        memory.import_from(archive), memory.import_from(SAMPLES)
    finally:
        watching.clear()
    assert [name for name in written if "__pycache__" not in name and not name.isdigit()] == []
    assert not any(b"autolyse" in path.read_bytes() for path in host.iterdir())


def test_input_past_a_limit_is_refused(memory, file, tmp_path, monkeypatch):
    monkeypatch.setattr(jsonstream, "STRING", 1 << 20)
    bomb = zipped(tmp_path / "bomb.zip", {"conversations.json": b" " * (17 << 20)})
    cases = {
        "200 times its size": bomb,
        "damaged or partial": file("cut.zip", bomb.read_bytes()[:1000]),
        "nothing can be read": zipped(tmp_path / "other.zip", {"a.txt": "a"}),
        "nested more than 64": file("deep.json", '[{"memory": "a", "b":' + "[" * 100_000),
        "a value of over 1 MiB": file("long.json", '[{"memory": "a"}, "' + "x" * (2 << 20)),
        "after memory 1: not JSON": file(
            "digits.json", '[{"memory": "a"}, {"b":' + "9" * 5000 + "}]"
        ),
        "larger than 4 MiB": file("big.md", "x" * (inputs.DOCUMENT + 1)),
        "folders deep": file("a/" * 20 + "n.md", "x").parents[19],
        "not a file or a folder": tmp_path / "absent",
        "is empty": file("empty.json", ""),
        "not UTF-8": file("wide.json", (SAMPLES / "mem0.json").read_text().encode("utf-16")),
        "--format": file("letter.txt", "Dear Ann"),
    }
    for message, path in cases.items():
        with pytest.raises(Invalid, match=message):
            memory.import_from(path)
    assert held(memory) == []
    memory.import_from(cases["--format"], format="markdown")
    assert held(memory) == ["letter — Dear Ann"]


@pytest.mark.parametrize("name", ["memory.jsonl", "transcript.jsonl"])
def test_a_line_may_end_with_a_carriage_return_alone(memory, other, file, name):
    result = memory.import_from(file(name, (SAMPLES / name).read_bytes().replace(b"\n", b"\r")))
    assert held(memory) == EXPECTED[name][1]
    assert result.skipped == other.import_from(SAMPLES / name).skipped


def test_a_mem0_memory_that_changes_back_is_current_again(memory, file):
    for text, year in (("Rows", 2023), ("Sails", 2024), ("Rows", 2025)):
        path = file("m.json", mem0(("1", text, "ann", f"{year}-01-01T00:00:00Z")))
        assert [memory.import_from(path).imported for _ in range(2)] == [1, 0]
    assert held(memory) == ["Rows"]


def test_an_archive_in_an_archive_has_the_same_limits(memory, tmp_path):
    def nested(depth, members):
        data = zipped(tmp_path / "a.zip", members).read_bytes()
        return nested(depth - 1, {"inner.zip": data}) if depth else tmp_path / "a.zip"

    half = zipped(tmp_path / "half.zip", {"m.json": b" " * (9 << 20)}).read_bytes()
    with pytest.raises(Invalid, match="200 times its size"):
        memory.import_from(nested(0, {"a.zip": half, "b.zip": half}))
    with pytest.raises(Invalid, match="3 archives deep"):
        memory.import_from(nested(3, {"m.json": mem0(("1", "Rows"))}))
    many = {f"{n}.json": mem0((str(n), os.urandom(200).hex())) for n in range(80, 0, -1)}
    assert memory.import_from(nested(2, many)).imported == 80


def test_a_broken_file_in_a_folder_keeps_its_start_and_stops_nothing(memory, file):
    file("a.json", json.dumps([conversation("a", "one"), conversation("b", "two")])[:-9])
    result = memory.import_from(file("MEMORY.md", "Swims").parent)
    assert held(memory) == ["Swims", "User: one"]
    assert result.skipped[0].reason.startswith("after conversation 1: not JSON")


@pytest.mark.parametrize(
    ("name", "data", "seems"),
    [
        ("a.json", "[]", "no JSON entries"),
        ("a.json", '{"results": []}', "no JSON entries"),
        ("a.json", '{"note": "a \\"mapping\\"", "sessionId": 1}', "JSON, but not an export"),
        ("a.json", '[{"a": 1},', "damaged JSON"),
        ("a.json", '[{"name": "N", "observations": [7]}]', "seems to be mcp .*not text"),
        ("MyActivity.html", "<html>", "export again as JSON"),
        ("a.pdf", "%PDF", "application/pdf"),
        ("a.tgz", b"\x1f\x8b\0", "Unpack it"),
        ("a.md", "\n", "no text"),
    ],
)
def test_a_file_that_gives_nothing_is_an_error_that_says_what_it_is(
    memory, file, name, data, seems
):
    with pytest.raises(Invalid, match=seems):
        memory.import_from(file(name, data))
