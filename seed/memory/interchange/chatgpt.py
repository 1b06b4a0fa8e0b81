"""ChatGPT's `conversations.json`: each conversation is a tree, of which one branch was kept."""

import re
from typing import Any

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake, Key, moment
from seed.memory.files.jsonstream import Record, listed, member, parsed, string
from seed.memory.interchange import turns

LISTS = ("conversations",)
# The page draws citations and named things from marks in Unicode's private-use area.
_WIDGET = re.compile("\ue200([^\ue200\ue201]*)\ue201")
_MARKS = re.compile("[\ue200-\ue206]|【[^【】†]{0,20}†[^【】]{0,200}】")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"')
_FORGET = re.compile(r"(?i)(?:please )?(?:forget|delete|remove)\b")


def fits(record: Record) -> bool:
    nodes = record.get("mapping")
    return isinstance(nodes, dict) and any(
        isinstance(node, dict) and ("message" in node or {"parent", "children"} <= node.keys())
        for node in nodes.values()
    )


def _branch(nodes: Record, current: str) -> list[str]:
    """The nodes from the root to the current one, or else to the newest. Empty for a loop."""
    if current not in nodes:
        inner = {string(node, "parent") for node in nodes.values()}
        current = max(
            (id for id in reversed(nodes) if id not in inner),
            key=lambda id: moment(member(nodes[id], "message", "create_time")) or 0,
            default="",
        )
    path: dict[str, None] = {}
    while current in nodes:
        if current in path:
            return []
        path[current] = None
        current = string(nodes[current], "parent")
    return list(reversed(path))


def _shown(widget: re.Match[str]) -> str:
    kind, *parts = widget[1].split("\ue202")
    if parts and kind.endswith("entity"):  # such as ["place", "its name", "a gloss"]
        name = "".join(_QUOTED.findall(parts[0])[1:2])
        return string(parsed(f'{{"name": "{name}"}}'), "name")
    return parts[0] if parts and kind in ("url", "link_title", "video") else ""


def _words(message: Any) -> str:
    content = member(message, "content")
    parts = listed(content, "parts") or [content]
    text = "\n".join(filter(None, (string(part) or string(part, "text") for part in parts)))
    return text if text.isascii() else _MARKS.sub("", _WIDGET.sub(_shown, text)).strip()


def _document(message: Any) -> str:
    """A canvas, or a research report. The assistant hands these over through a tool."""
    if string(message, "recipient") == "canmore.create_textdoc":
        return string(parsed(_words(message)), "content")
    state = member(message, "metadata", "chatgpt_sdk", "widget_state")
    return _words(member(parsed(state) if isinstance(state, str) else state, "report_message"))


def _not_a_turn(message: Any) -> str | None:
    kind, recipient = string(message, "content", "content_type"), string(message, "recipient")
    if kind == "user_editable_context":
        return "custom instructions, not a turn"
    if member(message, "metadata", "is_visually_hidden_from_conversation"):
        return "a hidden message"
    if recipient.startswith("canmore."):
        return "an edit or a comment to a canvas"
    if recipient not in ("", "all") or string(message, "author", "role") not in turns.ROLES:
        return "a system or tool message"
    if kind not in ("", "text", "multimodal_text"):
        return "reasoning, code or other content that is not a turn"
    return None


def _saved(text: str) -> str:
    """What a message to the memory tool asks it to keep."""
    if order := parsed(text):
        adds = order.get("cmd") in ("add", ["add"])
        return "\n".join(turns.texts(order.get("contents"))) if adds else ""
    return "" if _FORGET.match(text) else text


def _conversation(intake: Intake, where: str, conversation: Record) -> None:
    if conversation.get("is_do_not_remember"):
        intake.decline(where, "marked as not to be remembered")
        return
    nodes, started = member(conversation, "mapping"), conversation.get("create_time")
    branch = isinstance(nodes, dict) and _branch(nodes, string(conversation, "current_node"))
    if not branch:
        intake.skip(where, "no path leads from a message to the conversation's start")
        return
    name = string(conversation, "conversation_id") or string(conversation, "id")
    name = name or f"{string(conversation, 'title')} {started}"
    talk = turns.Conversation(intake, started)
    asked: Key = ()
    for number, node in enumerate(branch, 1):
        if (message := member(nodes[node], "message")) is None:
            continue
        place, key, text = f"{where}, node {number}", ("chatgpt", name, node), _words(message)
        role, at = string(message, "author", "role"), member(message, "create_time")
        if role == "assistant" and string(message, "recipient") == "bio":
            if saved := _saved(text):
                intake.take(place, key, saved, at=talk.when(at), follows=asked)
            else:
                intake.skip(place, "a request to drop a saved memory, which you can `forget` here")
        elif document := _document(message):
            talk.say(place, key, "assistant", document, at, follows=asked)
        elif reason := _not_a_turn(message) or (None if text else "no text"):
            intake.skip(place, reason)
        else:
            talk.say(place, key, role, text, at)
            asked = key if role == "user" else asked
            if listed(message, "metadata", "attachments"):
                intake.skip(place, turns.ATTACHED)
    for node in nodes.keys() - set(branch):
        if member(nodes[node], "message"):
            intake.skip(where, turns.ABANDONED)


def read(file: Input, intake: Intake) -> None:
    for where, each in jsonstream.records(file, intake.skip, "conversation", LISTS):
        _conversation(intake, where, each)
