"""Claude Code's transcripts, in which most lines are the work of tools and not anyone's words.

Each line names its parent. Going back to an earlier point starts a new branch in the same file.
"""

import re
from collections.abc import Iterator
from typing import Any

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake, Key
from seed.memory.files.jsonstream import Record, listed, member, string
from seed.memory.interchange import turns

LISTS = ()
_NOT_SAID = (
    "isMeta",
    "isSidechain",
    "isCompactSummary",
    "isApiErrorMessage",
    "isVisibleInTranscriptOnly",
    "planContent",  # the assistant's plan, handed to a new session as its first prompt
)
_MACHINE = re.compile(
    r"\[Request interrupted by user|Caveat: The messages below|\w+ hook feedback:"
    r"|This session is being continued from a previous|Another Claude session sent a message"
    r"|Implement the following plan:\n|Tool loaded\.$|Unknown (?:skill|slash command): \S+$"
    r"|<(?:command-|local-command-|bash-|ide_|task-notification|user-prompt-submit-hook)"
)
_COMMAND = re.compile(r"<command-(name|args)>((?:(?!</?command-).)*+)</command-", re.S)
_REFUSAL = re.compile(
    r"(?:The user doesn't want to proceed|The tool use was rejected)[^\n]{0,400}?the user said:\s*"
)


def fits(record: Record) -> bool:
    if string(record, "type") in turns.ROLES:
        return isinstance(record.get("message"), dict)
    marks = record.keys() & {"parentUuid", "leafUuid", "isSnapshotUpdate"}
    return bool(marks and string(record, "type"))


def _by_a_program(line: Any) -> bool:
    return (
        any(member(line, flag) for flag in _NOT_SAID)
        or string(line, "origin", "kind") not in ("", "human")
        or string(line, "message", "model") == "<synthetic>"
    )


def _prompt(content: Any) -> str:
    """What was said outright. Of a slash command, that is its name and arguments."""
    said = []
    for text in turns.texts(content):
        if text.startswith("<command-"):
            parts = dict(_COMMAND.findall(text))
            text = (
                f"{parts.get('name', '')} {parts['args']}" if parts.get("args", "").strip() else ""
            )
        if (own := turns.typed(text)) and not _MACHINE.match(own):
            said.append(text.strip())
    return "\n".join(said)


def _replies(line: Record, tools: set[str]) -> Iterator[str]:
    """What the person typed in answer to a question, or when they refused a tool call."""
    for block in listed(line, "message", "content"):
        if string(block, "type") != "tool_result":
            continue
        result = "\n".join(turns.texts(block.get("content")))
        answers = member(line, "toolUseResult", "answers")
        if block.get("is_error") and (refusal := _REFUSAL.match(result)):
            yield result[refusal.end() :].partition("\n\nNote: The user's next message")[0]
        elif isinstance(answers, dict) and string(block, "tool_use_id") not in tools:
            yield from (f"(asked “{q}”) {a}" for q, a in answers.items() if string(a))


def _queued(line: Record) -> str:
    """What the person typed while the assistant was at work."""
    attached = member(line, "attachment")
    if string(attached, "type") != "queued_command" or _by_a_program(attached):
        return ""
    typed = string(attached, "commandMode") in ("", "prompt")
    return _prompt(attached.get("prompt")) if typed else ""


def _abandoned(parents: dict[str, str], spoken: dict[str, str]) -> set[str]:
    """The prompts that were taken back, and all that came of them. `spoken` gives roles.

    Tool calls that run side by side fork the tree too, so a side branch alone shows nothing.
    """
    gone = {id for id in turns.side_branches(parents, set(spoken)) if spoken.get(id) == "user"}
    for uuid, parent in parents.items():
        if parent in gone:
            gone.add(uuid)
    return gone


def read(file: Input, intake: Intake) -> None:
    """The lines are in the order of the conversation, though their times are not."""
    parents, messages = {}, []
    tools: set[str] = set()  # calls whose result only a program can have written
    for where, line in jsonstream.records(file, intake.skip):
        role, uuid = string(line, "type"), string(line, "uuid")
        if uuid and not line.get("isSidechain"):
            parents[uuid] = string(line, "parentUuid") or string(line, "logicalParentUuid")
        tools.update(
            string(block, "id")
            for block in listed(line, "message", "content")
            if string(block, "type") == "tool_use" and block.get("name") != "AskUserQuestion"
        )
        said = _prompt(member(line, "message", "content")) if role in turns.ROLES else ""
        aside = "\n".join(_replies(line, tools)).strip() if role == "user" else _queued(line)
        if role not in turns.ROLES and not aside:
            intake.skip(where, "not a message")
        elif _by_a_program(line):
            intake.skip(where, "written by the program or a subagent")
        elif not said and not aside:
            intake.skip(where, "a tool call, its result, reasoning or other text that nobody said")
        elif not uuid:
            intake.skip(where, "a message without a uuid")
        else:
            messages.append((uuid, role, said, aside, where, line.get("timestamp")))
    abandoned = _abandoned(parents, {uuid: role for uuid, role, said, *_ in messages if said})
    talk = turns.Conversation(intake, file.modified)
    asked: Key = ()
    for uuid, role, said, aside, where, at in messages:
        key = ("claude-code", uuid)
        if uuid in abandoned:
            intake.skip(where, turns.ABANDONED)
        elif said:
            talk.say(
                where, key, role, f"{aside}\n{said}".strip(), at, asked if said[0] == "/" else ()
            )
            asked = key if role == "user" else asked
        else:
            talk.say(where, key, "user", aside, at, follows=asked)
