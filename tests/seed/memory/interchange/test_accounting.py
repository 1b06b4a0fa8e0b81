"""Every entry of a file is imported, unchanged or reported, however the JSON is laid out."""

import json
import tempfile
from contextlib import closing, suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seed.memory.files.intake import moment
from tests.seed.memory.interchange import conversations as made
from tests.support.keeper import open_memory
from tests.support.samples import held

# For each format: how to make an entry from a number and a text, an entry that is to be skipped,
# how entries make records, and the key of a list that may wrap the records.
FORMATS = {
    "chatgpt": (
        lambda n, text: made.chatgpt_message("user", text),
        made.chatgpt_message("tool", "x"),
        lambda entries: [made.chatgpt(entries)],
        "conversations",
    ),
    "claude-ai": (
        lambda n, text: made.claude_message(f"m{n}", "human", text),
        {"sender": "system", "text": "x"},
        lambda entries: [{"uuid": "c", "chat_messages": entries}],
        "conversations",
    ),
    "claude-code": (
        lambda n, text: made.claude_line(f"u{n}", None, "user", text),
        {"type": "summary"},
        list,
        None,
    ),
    "codex": (lambda n, text: made.codex_line("user", text), {"type": "compacted"}, list, None),
    "gemini-cli": (
        lambda n, text: made.gemini_message(str(n), "user", text),
        {"type": "info"},
        lambda entries: [{"sessionId": "s", "messages": entries}],
        None,
    ),
    "gemini-takeout": (
        lambda n, text: made.activity(f"Prompted {text}"),
        made.activity("Used a feature"),
        list,
        None,
    ),
    "letta": (
        lambda n, text: made.letta_message("user", text),
        made.letta_message("tool", "x"),
        lambda entries: [{"agents": [{"block_ids": [], "messages": entries}]}],
        None,
    ),
    "mcp": (
        lambda n, text: {"name": "N", "observations": [{"text": text, "timestamp": made.AT}]},
        {"type": "marker"},
        list,
        "entities",
    ),
    "mem0": (lambda n, text: {"memory": text, "createdAt": made.AT}, {"id": 1}, list, "results"),
}
LAYOUTS = [
    lambda records, key: json.dumps(records),
    lambda records, key: json.dumps({key: records} if key else records, indent=2),
    lambda records, key: made.lines(records),
    lambda records, key: "".join(json.dumps(each) for each in records) + "\n",
    lambda records, key: "\n".join(json.dumps(each, indent=1) for each in records),
]
_TEXTS = st.sampled_from(
    ["", " ", "again", "again", 'a "mapping": {', "é\u2028\n😀", "<a-b>x</a-b>"]
)
_ENTRIES = st.lists(st.one_of(_TEXTS, st.sampled_from([None, 7, {}, {"message": []}])), max_size=8)


class _Done(Exception):
    """Rolls an example back."""


@pytest.mark.parametrize("format", FORMATS)
def test_the_counts_add_up_to_the_entries(format):
    entry, other, as_records, key = FORMATS[format]
    with tempfile.TemporaryDirectory() as folder, closing(open_memory(Path(folder))) as memory:

        @settings(derandomize=True, deadline=None, max_examples=25)
        @given(_ENTRIES, st.sampled_from(LAYOUTS))
        def holds(drawn, layout):
            entries = [
                entry(n, each) if isinstance(each, str) else each or other
                for n, each in enumerate(["first", *drawn])
            ]
            (path := Path(folder, "export")).write_text(layout(as_records(entries), key))
            with suppress(_Done), memory.batch():
                for imported in (True, False):
                    result = memory.import_from(path)
                    skipped = sum(each.count for each in result.skipped)
                    assert result.imported + result.unchanged + skipped == len(entries)
                    assert (result.format, bool(result.imported)) == (format, imported)
                assert any(text.endswith("first") for text in held(memory))
                dates = {memory.inspect(item.id).episodes[0].at for item in memory.items()}
                assert dates == {moment(made.AT)}
                raise _Done

        holds()
