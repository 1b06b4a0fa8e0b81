"""Claude Code's transcripts, in which most lines are the work of tools and not anyone's words."""

import re
from typing import Any

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input
from seed.memory.files.intake import Intake
from seed.memory.files.jsonstream import member, string

_NOT_SAID = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_MACHINE = re.compile(
    r"<(?:command-|local-command-|bash-|ide_|task-notification|user-prompt-submit-hook)"
    r"|\[Request interrupted by user"
)


def _without_reminders(text: str) -> str:
    said, *rest = text.split("<system-reminder>")
    after = (part.partition("</system-reminder>") for part in rest)
    return (said + "".join(tail if closed else inner for inner, closed, tail in after)).strip()


def _words(content: Any) -> str:
    blocks = content if isinstance(content, list) else [content]
    texts = (
        _without_reminders(
            string(block, "text") if string(block, "type") == "text" else string(block)
        )
        for block in blocks
    )
    return "\n".join(text for text in texts if text and not _MACHINE.match(text))


def read(file: Input, intake: Intake) -> None:
    """The lines are in the order of the conversation, though their times are not."""
    first = True
    for where, line in jsonstream.lines(file, intake.skip):
        role, uuid = string(line, "type"), string(line, "uuid")
        if role not in ("user", "assistant"):
            intake.skip(where, "not a message")
        elif any(map(line.get, _NOT_SAID)):
            intake.skip(where, "written by the program or a subagent")
        elif not (text := _words(member(line, "message", "content"))):
            intake.skip(where, "a tool call, its result, reasoning or a command's output")
        elif not uuid:
            intake.skip(where, "a message without a uuid")
        else:
            intake.turn(
                where, ("claude-code", uuid), role, text, line.get("timestamp"), first=first
            )
            first = False
