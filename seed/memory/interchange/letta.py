"""Letta's agent file (`.af`): agents with their messages, and the blocks of their core memory.

The first version holds one agent, with its blocks inside it. The second lists both apart.
"""

import re
from collections.abc import Iterator
from typing import Any

from seed.memory.files import jsonstream, markdown
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake, moment
from seed.memory.files.jsonstream import Record, first, listed, member, parsed, string
from seed.memory.interchange import turns

LISTS = ()
_FROM_AN_AGENT = re.compile(r"\[Incoming message from agent")
_ABOUT_THE_AGENT = re.compile("persona$|.*_persona$")


def fits(record: Record) -> bool:
    agents = (each for each in listed(record, "agents") if isinstance(each, dict))
    if any(each.keys() & {"block_ids", "in_context_message_ids"} for each in agents):
        return True
    return isinstance(record.get("core_memory"), list) and bool(
        record.keys() & {"agent_type", "messages"}
    )


def _calls(message: Any, tool: str, argument: str) -> Iterator[str]:
    for call in listed(message, "tool_calls"):
        text = string(parsed(string(call, "function", "arguments")), argument)
        if text and string(call, "function", "name") == tool:
            yield text


def _said(message: Any) -> str:
    role, text = string(message, "role"), "\n".join(turns.texts(first(message, "content", "text")))
    if role == "assistant":
        # Beside a tool call, the text is the agent's thinking.
        sent = "\n".join(_calls(message, "send_message", "message"))
        return sent if listed(message, "tool_calls") else text
    # Heartbeats, logins and alerts come in the user's role too, packed as JSON.
    if kind := string(packed := parsed(text), "type"):
        text = string(packed, "message") if kind == "user_message" else ""
    return text if role == "user" and not _FROM_AN_AGENT.match(text) else ""


def _messages(intake: Intake, where: str, agent: Any, at: Any) -> None:
    talk = turns.Conversation(intake, at)
    background = "sleeptime" in string(agent, "agent_type")
    for number, message in enumerate(listed(agent, "messages"), 1):
        place, role = f"{where}, message {number}", string(message, "role")
        at = string(message, "created_at")
        saved = list(_calls(message, "archival_memory_insert", "content"))
        for text in saved:
            intake.take(place, ("letta", text), text, at=talk.when(at))
        if not background and (text := _said(message)):
            # Each export numbers the messages anew.
            talk.say(place, ("letta", at, role, text), role, text, at)
        elif not saved:
            intake.skip(place, "a system or tool message")


def _block(intake: Intake, where: str, block: Any, at: Any) -> None:
    label = string(block, "label")[: markdown.LONGEST]
    passages = list(markdown.passages(string(block, "value")))
    if not passages or _ABOUT_THE_AGENT.match(label):
        intake.skip(where, "a block that is empty, or is the agent's persona")
        return
    for text in (passage.text(label) for passage in passages):
        intake.take(where, ("letta", text), text, at=moment(first(block, "updated_at") or at))


def _owners(agents: list[Any], blocks: dict[str, Any]) -> list[str]:
    """For each agent, the name of the first that has the same `human` block: one person's."""
    names: dict[str, str] = {}
    owners = []
    for number, agent in enumerate(agents, 1):
        own = listed(agent, "core_memory") + [
            blocks.get(string(id)) for id in listed(agent, "block_ids")
        ]
        human = "".join(string(each, "value") for each in own if string(each, "label") == "human")
        name = string(agent, "name")
        if human not in names:
            names[human] = name if name and name not in names.values() else f"agent-{number}"
        owners.append(names[human])
    return owners


def read(file: Input, intake: Intake) -> None:
    for where, record in jsonstream.records(file, intake.skip, "file"):
        agents = listed(record, "agents") or [record]
        blocks = {
            string(each, "id") or str(n): each for n, each in enumerate(listed(record, "blocks"))
        }
        at = first(record, "updated_at", "created_at") or file.modified
        for number, (agent, owner) in enumerate(
            zip(agents, _owners(agents, blocks), strict=True), 1
        ):
            if not intake.owns(place := f"agent {number}", "letta", owner):
                continue
            ids = dict.fromkeys(map(string, listed(agent, "block_ids")))
            own = listed(agent, "core_memory") + [blocks.pop(id) for id in ids if id in blocks]
            for count, block in enumerate(own, 1):
                _block(intake, f"{place}, block {count}", block, at)
            _messages(intake, place, agent, at)
        for _ in blocks:
            intake.skip(where, "a block of no agent that was imported")
        if member(record, "files"):
            intake.skip(where, turns.ATTACHED)
