"""Gemini CLI's sessions: one object with all its messages, or a log of changes to one."""

import re
from typing import Any

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake
from seed.memory.files.jsonstream import Record, first, listed, member, string
from seed.memory.interchange import turns

LISTS = ()
_ROLES = {"user": "user", "gemini": "assistant"}
_KEPT = ("type", "content", "displayContent", "timestamp")  # the rest is the work of tools
# The program appends to a prompt the files that it names.
_APPENDED = re.compile(r"--- Content from referenced files ---")
_MACHINE = re.compile(r"This is the Gemini CLI\. We are setting up|System: |\[Function Response")


def fits(record: Record) -> bool:
    if not string(record, "sessionId"):
        return False
    typed = (
        string(each, "type") in _ROLES and "content" in each for each in listed(record, "messages")
    )
    return "projectHash" in record or any(typed)


class _Session:
    """Replays a log. A message that is written again replaces its earlier form."""

    def __init__(self, intake: Intake) -> None:
        self._intake = intake
        self.messages: dict[str, Record] = {}

    def write(self, where: str, message: Any) -> None:
        id = string(message, "id") or where
        if earlier := self.messages.get(id):
            self._intake.skip(where, "a later form of a message, which is taken as one with it")
        kept = {key: value for key in _KEPT if (value := member(message, key)) is not None}
        self.messages[id] = (earlier or {"where": where}) | kept

    def drop(self, id: str) -> None:
        if message := self.messages.pop(id, None):
            self._intake.skip(message["where"], turns.ABANDONED)

    def apply(self, where: str, record: Record) -> None:
        patch = member(record, "$patch")
        several = listed(record, "messages") + listed(record, "$set", "messages")
        several += [each for each in (patch, *listed(patch, "updates")) if string(each, "id")]
        for number, message in enumerate(several, 1):
            self.write(f"{where}, message {number}", message)
        for id in listed(patch, "removeIds"):
            self.drop(string(id))
        while string(record, "$rewindTo") in self.messages:
            self.drop(next(reversed(self.messages)))
        if string(record, "type"):
            self.write(where, record)
        elif not several:
            self._intake.skip(where, "not a message")


def read(file: Input, intake: Intake) -> None:
    session, header = _Session(intake), None
    for where, record in jsonstream.records(file, intake.skip, "session"):
        header = header or record
        session.apply(where, record)
    talk = turns.Conversation(intake, member(header, "startTime") or file.modified)
    for id, message in session.messages.items():
        where, role = message["where"], _ROLES.get(string(message, "type"))
        text = "\n".join(turns.texts(first(message, "displayContent", "content")))
        if role == "user":
            text, *appended = _APPENDED.split(text, maxsplit=1)
            text = "" if _MACHINE.match(text) else text.strip()
            if appended and text:
                intake.skip(where, turns.ATTACHED)
        if not role or not text or string(header, "kind") == "subagent":
            intake.skip(where, "written by the program or a subagent")
        else:
            # A session that is resumed may get a new id, and its messages keep theirs.
            key = ("gemini-cli", id, string(message, "timestamp") or string(header, "sessionId"))
            talk.say(where, key, role, text, message.get("timestamp"))
