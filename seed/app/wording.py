"""The vault's messages, which speak of commands, for someone who has only this page."""

import re
from dataclasses import dataclass
from datetime import datetime

from seedwire.errors import DeepSeedError, Dormant, Refused, Unavailable
from seedwire.web.text import moment, sentence

OBSTACLES = {
    "quorum": "It does not have enough approvals yet.",
    "time_lock": "The wait is not over.",
    "attestation": "An Ombud has yet to check with you.",
    "consent": "No request to wake it is open.",
    "harm": "A hold keeps it shut for now.",
    "pause": "The council has paused all wakes for now.",
    "entropy": "Too few of its nodes are running for it to wake.",
    "clock": "The nodes are catching up. That seldom takes long.",
}
_TERMS = {
    "seed": "sealed copy",
    "seeds": "sealed copies",
    "host": "device",
    "hosts": "devices",
    "home": "device",
    "vault": "device",
    "machine": "device",
    "holders": "nodes",
    "keyring": "device key",
    "time-lock": "wait",
    "composted": "destroyed",
}
_TERM = re.compile(rf"(?<![\w/.-])({'|'.join(_TERMS)})(?![\w/-]|\.\w)")
_PHRASE = {
    "not this vault's": "Those 24 words are from another recovery card.",
    "fails its checksum": "One of the 24 words is wrong, or two have changed places. Compare them "
    "with your card.",
}
_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")


@dataclass(frozen=True)
class Plain:
    text: str
    exact: str
    """The message as it was, if `text` leaves some of it out."""


def millis(instant: str) -> int:
    return int(datetime.fromisoformat(instant).timestamp() * 1000)


def when(at: str | int) -> str:
    return moment(millis(at) if isinstance(at, str) else at)


def count(number: int, one: str, many: str) -> str:
    return f"{number} {one if number == 1 else many}"


def plain(message: str) -> Plain:
    """Without the clauses that name a command, and in the page's own terms."""
    clauses = re.split(r"(?<=[.:;]) ", message)
    kept = [each for each in clauses if not re.search(r"`|(?<!\w)--\w|\w=", each)]
    text = " ".join(kept or ["it could not be done"]).rstrip(":;")
    text = _TERM.sub(lambda term: _TERMS[term[0]], text)
    text = _INSTANT.sub(lambda instant: when(instant[0]), text)
    return Plain(sentence(text), message if kept != clauses else "")


def problem(error: DeepSeedError) -> Plain:
    message = str(error)
    if isinstance(error, Refused) and OBSTACLES.keys() >= set(error.gates) > set():
        why = " ".join(OBSTACLES[gate] for gate in error.gates)
        return Plain(f"It cannot open yet. {why}", message)
    if isinstance(error, Unavailable) and message.startswith("too few nodes answered ("):
        return Plain("Too few nodes answered. Check that you are online, and try again.", message)
    if isinstance(error, Dormant) and message.startswith("the memory is dormant"):
        return Plain("Your memory is asleep. Wake it first.", "")
    if text := next((text for sign, text in _PHRASE.items() if sign in message), None):
        return Plain(text, "")
    return plain(message)
