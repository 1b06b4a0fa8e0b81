"""ChatGPT's `conversations.json`: each conversation is a tree, of which one branch was kept."""

from typing import Any

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake
from seed.memory.files.jsonstream import member, string


def _branch(conversation: dict[str, Any]) -> list[str]:
    """The nodes from the root to the current one. Empty if they form no such path."""
    nodes, node = member(conversation, "mapping"), string(conversation, "current_node")
    path: dict[str, None] = {}
    while isinstance(nodes, dict) and node in nodes:
        if node in path:
            return []
        path[node] = None
        node = string(nodes[node], "parent")
    return list(reversed(path))


def _not_a_turn(message: Any) -> str | None:
    kind = string(message, "content", "content_type")
    if kind == "user_editable_context":
        return "custom instructions, not a turn"
    if member(message, "metadata", "is_visually_hidden_from_conversation"):
        return "a hidden message"
    to_tool = string(message, "recipient") not in ("", "all")
    if to_tool or string(message, "author", "role") not in ("user", "assistant"):
        return "a system or tool message"
    if kind not in ("", "text", "multimodal_text"):
        return "reasoning, code or other content that is not a turn"
    return None


def _words(message: Any) -> str:
    parts = member(message, "content", "parts")
    if not isinstance(parts, list):
        return ""
    return "\n".join(filter(None, (string(part) or string(part, "text") for part in parts)))


def _conversation(intake: Intake, where: str, conversation: dict[str, Any]) -> None:
    if conversation.get("is_do_not_remember"):
        intake.skip(where, "marked as not to be remembered")
        return
    branch = _branch(conversation)
    if not branch:
        intake.skip(where, "no path leads from its current_node to the root")
        return
    nodes, started = conversation["mapping"], conversation.get("create_time")
    name = string(conversation, "conversation_id") or string(conversation, "id")
    name = name or f"{string(conversation, 'title')} {started}"
    first = True
    for number, node in enumerate(branch, 1):
        message, place = member(nodes[node], "message"), f"{where}, node {number}"
        if message is None:
            continue
        text = _words(message)
        if reason := _not_a_turn(message) or (None if text else "no text"):
            intake.skip(place, reason)
            continue
        role, at = string(message, "author", "role"), message.get("create_time") or started
        intake.turn(place, ("chatgpt", name, node), role, text, at, first=first)
        first = False
    for node in nodes.keys() - set(branch):
        if member(nodes[node], "message"):
            intake.skip(where, "a message on a branch that was edited away")


def read(file: Input, intake: Intake) -> None:
    for where, each in jsonstream.elements(file, ["conversations"], "conversation", intake.skip):
        _conversation(intake, where, each)
