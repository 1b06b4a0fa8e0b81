"""What the formats of conversations share: whose words a message holds, and which were kept."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from seed.memory.files.intake import Intake, Key, moment
from seed.memory.files.jsonstream import string

ROLES = ("user", "assistant")
INJECTED = "text that a program added, and nobody typed"
ABANDONED = "a message on a branch that was edited away"
ATTACHED = "an image or an attached file"

_OPENING = re.compile(r"<([A-Za-z][\w-]{0,60})(?: [^<>\n]{0,300})?>")
_CLOSING = re.compile(r"</([A-Za-z][\w-]{0,60})>")
# Programs put these anywhere in a message. Other tags count only at its start.
_PROGRAMS_TAG = re.compile(
    r"(?i)(?:skill|subagents|memor(?:y|ies))$|(?:ide|bash|command|local-command|teammate)[-_]"
    r"|(?=.*[-_]).*(?:reminder|context|memor|instructions|notification|hook|session|recall)"
)


def typed(text: str) -> str:
    """A user's message without the tagged blocks that programs and their plug-ins put into it."""
    last = {found[1]: found.start() for found in _CLOSING.finditer(text)}
    kept, place, begun = [], 0, False
    for tag in _OPENING.finditer(text) if last else ():
        name = tag[1]
        if tag.start() < place or last.get(name, -1) < tag.end():
            continue
        begun = begun or bool(text[place : tag.start()].strip())
        if _PROGRAMS_TAG.match(name) or (not begun and re.search("[-_]", name)):
            kept.append(text[place : tag.start()])
            place = text.index(f"</{name}>", tag.end()) + len(f"</{name}>")
        else:
            begun = True
    return "".join([*kept, text[place:]]).strip()


def texts(content: Any) -> Iterator[str]:
    """The words of a content that is a string, or a list of blocks of which some are text."""
    for block in content if isinstance(content, list) else [content]:
        spoken = string(block, "type") in ("", "text", "input_text", "output_text")
        hidden = isinstance(block, dict) and block.get("thought")
        if spoken and not hidden and (text := string(block) or string(block, "text")):
            yield text


def side_branches(parents: Mapping[str, str], spoken: set[str]) -> set[str]:
    """The messages off the way to the latest `spoken` one of their tree.

    `parents` is in the order of writing. A message whose parent is missing starts a tree.
    """
    chosen: dict[str, str] = {}
    for node in reversed(list(parents)):
        while (node in spoken or node in chosen) and (up := parents[node]) in parents:
            if up in chosen:
                break
            chosen[up], node = node, up
    side: set[str] = set()
    for node, parent in parents.items():
        if parent in side or chosen.get(parent, node) != node:
            side.add(node)
    return side


class Conversation:
    """Stores turns as `Role: words`, which recall reads together with their neighbours."""

    def __init__(self, intake: Intake, started: Any = None) -> None:
        self._intake, self._opening = intake, True
        self._at = moment(started)

    def when(self, at: Any) -> int | None:
        """A message with no time of its own has that of the one before."""
        self._at = moment(at) or self._at
        return self._at

    def say(self, where: str, key: Key, role: str, text: str, at: Any, follows: Key = ()) -> None:
        if role == "user" and (own := typed(text)) != text:
            self._intake.skip(where, INJECTED)
            text = own
        if text:
            turn, at = f"{role.title()}: {text}", self.when(at)
            self._intake.take(where, key, turn, at=at, opening=self._opening, follows=follows)
            self._opening = False
