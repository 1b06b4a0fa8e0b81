"""Codex's `rollout-*.jsonl`. Each message is there twice: as the model saw it, and as an event."""

import re
from typing import Any, NamedTuple

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake
from seed.memory.files.jsonstream import Record, listed, member, string
from seed.memory.interchange import turns
from seed.memory.text import words

LISTS = ()
_MACHINE = re.compile(
    r"# AGENTS\.md instructions|</?image\b[^>]*>$|Another language model started"
    r"|Warning: (?:apply_patch was requested|The maximum number of unified exec)"
)
_REQUEST = re.compile(
    r"(?s)# (?:Context from my IDE|Files mentioned by).*?## My request[^\n:]{0,40}:\s*"
)


class _Turn(NamedTuple):
    where: str
    id: str
    role: str
    text: str
    at: Any


def fits(record: Record) -> bool:
    if isinstance(record.get("payload"), dict):
        return string(record, "type") in ("session_meta", "response_item", "turn_context")
    # Early versions wrote the items bare.
    blocks = listed(record, "content") if string(record, "type") == "message" else []
    return any(string(block, "type") in ("input_text", "output_text") for block in blocks)


def _said(role: str, blocks: list[str]) -> str:
    if role == "user":
        blocks = [
            text[found.end() :] if (found := _REQUEST.match(text)) else text for text in blocks
        ]
        blocks = [text for text in blocks if turns.typed(text) and not _MACHINE.match(text)]
    return "\n".join(blocks) if role in turns.ROLES else ""


def _roll_back(kept: list[_Turn], prompts: Any, intake: Intake) -> None:
    while kept and isinstance(prompts, int) and prompts > 0:
        intake.skip(kept[-1].where, turns.ABANDONED)
        prompts -= kept.pop().role == "user"


def read(file: Input, intake: Intake) -> None:
    """A message has no id, and a fork copies it with a new time. So it is known by all the
    messages up to it."""
    kept: list[_Turn] = []
    id, subagent = "", False
    for where, line in jsonstream.records(file, intake.skip):
        item = member(line, "payload") if string(line, "type") == "response_item" else line
        subagent |= bool(member(line, "payload", "source", "subagent"))
        if string(line, "payload", "type") == "thread_rolled_back":
            _roll_back(kept, member(line, "payload", "num_turns"), intake)
        if string(item, "type") != "message":
            intake.skip(where, "not a message")
            continue
        role, blocks = string(item, "role"), list(turns.texts(item.get("content")))
        id = words.fingerprint(id, role, *blocks).hex()
        if subagent or not (text := _said(role, blocks)):
            intake.skip(where, "written by the program or a subagent")
        else:
            kept.append(_Turn(where, id, role, text, line.get("timestamp")))
    talk = turns.Conversation(intake, file.modified)
    for turn in kept:
        talk.say(turn.where, ("codex", turn.id), turn.role, turn.text, turn.at)
