"""C2SP signed notes and cosignatures, with Ed25519 keys."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass

from seedwire.crypto import signing
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt

SIGNATURE = b"\x01"
COSIGNATURE = b"\x04"

_MAX_NOTE = 32 * 1024  # characters: a checkpoint with the cosignatures of the largest roster
_LINE = re.compile(r"— ([^\s+]+) ([A-Za-z0-9+/]+={0,2})\n")
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f]")


def encode(data: bytes) -> str:
    return b64encode(data).decode()


def decode(text: str) -> bytes:
    """Strictly, so that one value has one spelling."""
    try:
        data = b64decode(text, validate=True)
    except ValueError:
        raise Corrupt("a note holds malformed base64") from None
    if encode(data) != text:
        raise Corrupt("a note holds malformed base64")
    return data


@dataclass(frozen=True)
class Note:
    text: str
    signatures: tuple[tuple[str, bytes], ...]
    """Each is a name, and a key id followed by a signature. None has been checked."""

    @classmethod
    def parse(cls, note: str) -> "Note":
        text, blank, lines = note.rpartition("\n\n")
        if len(note) > _MAX_NOTE or not (blank and lines) or _CONTROL.search(note):
            raise Corrupt("a note is malformed")
        if _LINE.sub("", lines):
            raise Corrupt("a note has a malformed signature line")
        return cls(text + "\n", tuple((name, decode(data)) for name, data in _LINE.findall(lines)))


def line(name: str, signature: bytes) -> str:
    return f"— {name} {encode(signature)}\n"


@dataclass(frozen=True)
class Verifier:
    name: str
    kind: bytes
    key: bytes
    """With its algorithm id, like every other key here."""

    @property
    def id(self) -> bytes:
        return signing.sha256(self.name.encode() + b"\n" + self.kind + self.key[1:])[:4]

    def __str__(self) -> str:
        """The form that other C2SP tools take."""
        return f"{self.name}+{self.id.hex()}+{encode(self.kind + self.key[1:])}"

    def _message(self, text: str, stamp: bytes) -> bytes:
        # Text has no zero byte and a frame starts with one, so neither can pass for the other.
        header = f"cosignature/v1\ntime {int.from_bytes(stamp)}\n" if stamp else ""
        return (header + text).encode()

    def sign(self, key: SigningKey, text: str, seconds: int = 0) -> str:
        """A signature line. Only a cosignature has a time."""
        stamp = seconds.to_bytes(8) if self.kind == COSIGNATURE else b""
        return line(self.name, self.id + stamp + key.sign_bytes(self._message(text, stamp)))

    def find(self, note: Note) -> bytes | None:
        """This key's signature on the note, if it has a good one."""
        ours = (data for name, data in note.signatures if (name, data[:4]) == (self.name, self.id))
        data, split = next(ours, b""), 12 if self.kind == COSIGNATURE else 4
        message = self._message(note.text, data[4:split])
        return data if signing.is_signed(self.key, data[split:], message) else None


def cosigned_at(cosignature: bytes) -> int:
    """Seconds since 1970, by the witness's clock."""
    return int.from_bytes(cosignature[4:12])
