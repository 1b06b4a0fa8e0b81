"""Each assistant's export gives what was said, and only that."""

import json

import pytest

from seed import Invalid
from seed.memory.interchange import turns
from tests.seed.memory.interchange import conversations as made
from tests.support.samples import held, reasons, zipped


@pytest.fixture
def take(memory, file):
    """The items in order, and how many things were reported."""

    def take(data, name="export.json", **options):
        text = data if isinstance(data, str) else json.dumps(data, indent=1)
        result = memory.import_from(file(name, text), **options)
        said = [item.text for item in reversed(memory.items())]
        return said, sum(each.count for each in result.skipped)

    return take


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("<plugin-notes a='1'>x</plugin-notes>\n<b_c>y</b_c> Hi", "Hi"),
        ("Hi <system-reminder>x</system-reminder>", "Hi"),
        ("Hi\n<recalled_memories>x</recalled_memories>", "Hi"),
        ("Fix <my-button>x</my-button>", None),
        ("<b>Hi</b> <my-tag>x</my-tag>", None),
        ("What is <system-reminder>? </i>", None),
    ],
)
def test_only_what_a_program_adds_is_taken_out(message, typed):
    assert turns.typed(message) == (typed or message)


def test_chatgpt_gives_clean_words_saved_memories_and_documents(take):
    marks = (
        'Go\ue200cite\ue202turn1\ue201 to \ue200entity\ue202["city","N\\u00eemes"]\ue201.【2†a】'
    )
    report = json.dumps({"report_message": {"content": {"parts": ["Findings"]}}})
    messages = [
        made.chatgpt_message("user", "Where?"),
        made.chatgpt_message("assistant", marks),
        made.chatgpt_message("assistant", "Likes trains", recipient="bio"),
        made.chatgpt_message("assistant", "Forget that she flies", recipient="bio"),
        made.chatgpt_message(
            "assistant", '{"content": "Plan"}', recipient="canmore.create_textdoc"
        ),
        made.chatgpt_message("assistant", '{"updates": []}', recipient="canmore.update_textdoc"),
        made.chatgpt_message("tool", "", metadata={"chatgpt_sdk": {"widget_state": report}}),
    ]
    said = ["User: Where?", "Assistant: Go to Nîmes.", "Likes trains", "Assistant: Plan"]
    assert take(made.chatgpt(messages)) == ([*said, "Assistant: Findings"], 2)


def test_chatgpt_with_no_current_node_takes_the_newest_branch(take):
    talk = made.chatgpt(made.chatgpt_message("user", text) for text in ("Hi", "New", "Old"))
    talk["mapping"]["2"]["parent"], talk["current_node"] = "0", None
    talk["mapping"]["1"]["message"]["create_time"] += 5
    assert take([talk]) == (["User: Hi", "User: New"], 1)


def test_what_was_uploaded_to_a_chat_is_not_the_persons(memory, file, tmp_path):
    def talk(text):
        return json.dumps([made.chatgpt([made.chatgpt_message("user", text)], text)])

    export = {
        "conversations-000.json": talk("Mine"),
        "file-a1-cv.md": "His",
        "file_9.json": talk("His"),
    }
    inner = zipped(tmp_path / "inner.zip", export | {"cv.md": "His"}).read_bytes()
    for name, data in export.items():
        file(f"unpacked/{name}", data)
    file("Gemini Apps/MyActivity.json", json.dumps([made.activity("Prompted Mine too")]))
    file("Gemini Apps/cv.md", "His"), file("session/tool-results/page.md", "His")
    zipped(file("attachment.zip", ""), {"README.md": "His"})
    folder = zipped(file("portal.zip", ""), {"activity/chats.zip": inner}).parent
    result = memory.import_from(folder)
    assert (held(memory), result.unchanged) == (["User: Mine", "User: Mine too"], 1)
    assert len(result.skipped) == 8


@pytest.mark.parametrize("folder", ["Gemini-Apps", "Renamed"])
@pytest.mark.parametrize("is_packed", [False, True])
def test_an_export_that_was_uploaded_to_gemini_is_not_the_persons(
    memory, file, tmp_path, folder, is_packed
):
    his = json.dumps([made.activity("Prompted His")])
    takeout = {
        f"{folder}/MeineAktivitäten.json": json.dumps([made.activity("Prompted Mine")]),
        f"{folder}/his-0123456789abcdef.json": his,
        f"{folder}/his-0123456789abcdef.zip": zipped(tmp_path / "z", {"a.json": his}).read_bytes(),
        "Notes/mine-0123456789abcdef.md": "My note",
    }
    paths = [file(name, data) for name, data in takeout.items()]
    memory.import_from(zipped(tmp_path / "t.zip", takeout) if is_packed else paths[0].parents[1])
    assert sorted(each.split()[-1] for each in held(memory)) == ["Mine", "note"]


def test_a_word_processors_file_is_named_as_such(memory, file):
    path = zipped(file("Diary.DOCX", ""), {"word/document.xml": "<w/>"})
    with pytest.raises(Invalid, match=r"a \.docx document.*as plain text.*\.md"):
        memory.import_from(path)
    file("note.md", "Mine")
    (skipped,) = memory.import_from(path.parent).skipped
    assert "a .docx document" in skipped.reason


def test_claude_ai_gives_the_kept_branch_and_its_memories(memory, tmp_path):
    tool = {"type": "tool_use", "input": {"entityType": "person", "name": "N", "observations": []}}
    messages = [
        made.claude_message("1", "human", "Tpyo", parent_message_uuid="0"),
        made.claude_message("2", "assistant", "Pardon?", parent_message_uuid="1"),
        made.claude_message("3", "human", "Typo", parent_message_uuid="0", files=[{"a": 1}]),
        made.claude_message("4", "assistant", "Ah", parent_message_uuid="3"),
        {"uuid": "5", "sender": "human", "text": "Bye", "parent_message_uuid": "4"},
    ]
    messages[3]["content"] += [tool, {"type": "thinking", "thinking": "Hm"}]
    files = {
        "conversations.json": json.dumps([{"uuid": "c", "chat_messages": messages}]),
        "memories.json": json.dumps([{"conversations_memory": "**Work**\n\nIs a nurse."}]),
    }
    result = memory.import_from(zipped(tmp_path / "export.zip", files))
    assert held(memory) == ["Assistant: Ah", "User: Bye", "User: Typo", "Work — Is a nurse."]
    assert (result.format, len(result.skipped)) == ("claude-ai", 4)


def test_claude_code_drops_a_rewound_branch_and_keeps_a_fork_of_tool_calls(take):
    result = [{"type": "tool_result", "content": "ok"}]
    transcript = [
        made.claude_line("1", None, "user", "Start"),
        made.claude_line("2", "1", "assistant", "Looking"),
        made.claude_line("3", "2", "user", result),
        made.claude_line("4", "3", "assistant", "Aside"),
        made.claude_line("5", "2", "assistant", "Which?"),
        made.claude_line("6", "5", "user", "Red"),
        made.claude_line("7", "6", "assistant", "Red it is"),
        made.claude_line("8", "5", "user", "Blue"),
        {"type": "system", "uuid": "9", "parentUuid": "7"},
    ]
    said = ["User: Start", "Assistant: Looking", "Assistant: Aside", "Assistant: Which?"]
    assert take(made.lines(transcript)) == ([*said, "User: Blue"], 4)


def test_claude_code_tells_the_persons_words_from_a_programs(take):
    def result(id, text, **more):
        return [{"type": "tool_result", "tool_use_id": id, "content": text} | more]

    def queued(text, **more):
        return {"attachment": {"type": "queued_command", "prompt": text} | more, "message": None}

    refusal = "The user doesn't want to proceed with this tool use. So, the user said:\nNot that"
    answers = {"toolUseResult": {"answers": {"Size?": "Small"}}}
    rows = [
        ("user", "<command-name>/fix</command-name><command-args>the door</command-args>", {}),
        ("attachment", None, queued("And the gate")),
        ("user", result("q", "answered"), answers),
        ("user", result("r", refusal, is_error=True), {}),
        ("assistant", [{"type": "tool_use", "id": "web", "name": "Fetch"}], {}),
        ("user", result("web", "answered"), answers),
        ("user", result("web", refusal), {}),
        ("user", "<command-name>/clear</command-name><command-args></command-args>", {}),
        ("attachment", None, queued("Finished", commandMode="task-notification")),
        ("attachment", None, queued("From a peer", origin={"kind": "peer"})),
        ("user", '<teammate-message id="a">Checked</teammate-message>', {}),
        ("assistant", None, {"message": {"model": "<synthetic>", "content": "No reply"}}),
    ]
    transcript = [
        made.claude_line(str(n + 1), str(n), *row[:2], **row[2]) for n, row in enumerate(rows)
    ]
    said = ["/fix the door", "And the gate", "(asked “Size?”) Small", "Not that"]
    assert take(made.lines(transcript)) == ([f"User: {each}" for each in said], 8)


def test_codex_leaves_out_context_and_what_was_rolled_back_and_knows_a_fork(memory, take):
    def event(**payload):
        return {"type": "event_msg", "payload": payload}

    rollout = [
        {"type": "session_meta", "payload": {"id": "s"}},
        made.codex_line("developer", "Rules"),
        made.codex_line(
            "user",
            "# AGENTS.md instructions for /a",
            "<environment_context>x</environment_context>",
        ),
        made.codex_line(
            "user", "# Context from my IDE setup:\na.py\n## My request for Codex:\nSort"
        ),
        event(type="user_message", message="Sort"),
        made.codex_line("assistant", "Sorted"),
        made.codex_line("user", "Wipe it"),
        made.codex_line("assistant", "Wiped"),
        event(type="thread_rolled_back", num_turns=1),
    ]
    assert take(made.lines(rollout)) == (["User: Sort", "Assistant: Sorted"], 7)
    fork = [each | {"timestamp": "2025-07-01"} for each in rollout]
    take(made.lines([*fork, made.codex_line("user", "More")]))
    assert sum(memory.sources().values()) == 3
    subagent = {"type": "session_meta", "payload": {"source": {"subagent": "review"}}}
    with pytest.raises(Invalid, match=r"seems to be codex .*subagent"):
        take(made.lines([subagent, made.codex_line("user", "Review this")]))


def test_gemini_cli_replays_its_log(take):
    files = [
        {"text": "Read @a"},
        {"text": "--- Content from referenced files ---"},
        {"text": "His"},
    ]
    log = [
        {"sessionId": "s", "projectHash": "p"},
        made.gemini_message("1", "user", files),
        made.gemini_message("2", "gemini", ""),
        made.gemini_message("2", "gemini", [{"text": "Hm", "thought": True}, {"text": "Done"}]),
        made.gemini_message("3", "user", "Oops"),
        {"$rewindTo": "3"},
        made.gemini_message("4", "user", "expanded", displayContent="/short"),
        made.gemini_message("5", "info", "Update available"),
    ]
    assert take(made.lines(log))[0] == ["User: Read @a", "Assistant: Done", "User: /short"]


@pytest.mark.parametrize("label", ["Prompted ", "Eingabe: ", "送信： "])
def test_gemini_takeout_in_any_language(take, label):
    entries = [
        made.activity(f"{label}Note: why?", "<p>A &amp; <b>B</b></p><ul><li>C</li></ul>"),
        made.activity("Gave feedback"),
        made.activity("Searched for clinics", product="Search"),
    ]
    assert take(entries) == (["User: Note: why?", "Assistant: A & B\nC"], 2)


@pytest.mark.parametrize("version", [1, 2])
def test_letta_gives_blocks_about_the_person_and_what_was_sent(take, version):
    blocks = [
        {"id": "a", "label": "human", "value": "Is a vet"},
        {"id": "b", "label": "persona", "value": "I"},
    ]
    agent = {
        "agent_type": "memgpt_agent",
        "messages": [
            made.letta_message("system", "Rules"),
            made.letta_message("user", '{"type": "heartbeat", "reason": "timer"}'),
            made.letta_message("user", '{"type": "user_message", "message": "Hi"}'),
            made.letta_message("assistant", "Hm", archival_memory_insert={"content": "Is polite"}),
            made.letta_message("assistant", "Hm", send_message={"message": "Hello"}),
        ],
    }
    files = {
        1: agent | {"core_memory": blocks},
        2: {"agents": [agent | {"block_ids": ["a", "b"]}], "blocks": blocks},
    }
    said = ["human — Is a vet", "User: Hi", "Is polite", "Assistant: Hello"]
    assert take(files[version], "agent.af") == (said, 3)


def _claude(name):
    return {"account": {"uuid": name}, "chat_messages": [made.claude_message(name, "human", name)]}


@pytest.mark.parametrize(
    "export",
    [
        [{"memory": name, "userId": name} for name in ("ann", "bo")],
        [{"memory": name, "metadata": {"user_id": name}} for name in ("ann", "bo")],
        "".join(
            f"---\nid: {n}\ncreated_at: 2025-01-01\nuser_id: {n}\n---\n{n}\n" for n in ("ann", "bo")
        ),
        [_claude("ann"), _claude("bo")],
        {
            "agents": [{"name": name, "block_ids": [name]} for name in ("ann", "bo")],
            "blocks": [{"id": name, "label": "human", "value": name} for name in ("ann", "bo")],
        },
    ],
    ids=["typescript", "metadata", "markdown", "claude-ai", "letta"],
)
def test_an_export_of_two_people_asks_whose_store_this_is(memory, take, export):
    with pytest.raises(Invalid, match=r"\(ann, bo\).*--user"):
        take(export)
    assert held(memory) == []
    (text,), _ = take(export, user="bo")
    assert text.endswith("bo")


def test_a_mem0_memory_ends_when_mem0_would_end_it(memory, clock, file):
    rows = [("Over", "2027-01-14"), ("Today", "2027-01-15"), ("Always", None)]
    export = [{"memory": text, "expirationDate": day} for text, day in rows]
    result = memory.import_from(file("m.json", json.dumps(export)))
    assert (held(memory), reasons(result)) == (
        ["Always", "Today"],
        [("memory 1", "past its expiration date")],
    )
    clock.advance(24 * 3600_000)
    assert held(memory) == ["Always"]


def test_what_coding_programs_say_in_the_user_s_role_is_not_the_person_s(take):
    said = ["Implement the following plan:\n\n# Sell", "Tool loaded.", "Unknown skill: x", "Hi"]
    lines = [made.claude_line("p", None, "user", "Carry out: sell", planContent="sell")]
    lines += [made.claude_line(text, None, "user", text) for text in said]
    assert take(made.lines(lines), "claude.jsonl") == (["User: Hi"], 4)
    warning = "Warning: apply_patch was requested via shell. Use the apply_patch tool instead."
    lines = [made.codex_line("user", text) for text in (warning, "Warning: wet paint")]
    assert take(made.lines(lines), "codex.jsonl") == (["User: Hi", "User: Warning: wet paint"], 1)


def test_a_machine_s_memory_is_not_a_person_s(take):
    with pytest.raises(Invalid, match="not an export"):
        take({"name": "web", "memory": "512Mi"})
