"""Files that people pass around: protobuf's JSON form, under a format name and version.

A kind with a `checksum` field holds keys that nothing else would show to be damaged. The field is
set only in the text: writing adds it, and reading checks and clears it. Older files have none.
"""

import hashlib
import re
from pathlib import Path

from google.protobuf import json_format
from google.protobuf.message import Message

from seedwire import files
from seedwire.crypto.signing import M
from seedwire.errors import DeepSeedError, Invalid
from seedwire.limits import MAX_DOCUMENT


def _noun(kind: type[Message]) -> str:
    return re.sub("(?<=.)([A-Z])", r" \1", kind.__name__).lower()


def _format(kind: type[Message]) -> str:
    return "deepseed." + _noun(kind).removesuffix(" file").replace(" ", "-") + ".v1"


def _checksum(document: Message) -> str:
    return hashlib.sha256(document.SerializeToString(deterministic=True)).hexdigest()[:16]


def _take_checksum(document: Message) -> bool:
    """Clear the checksum, and say whether it was right or absent."""
    if stated := getattr(document, "checksum", ""):
        document.ClearField("checksum")
    return not stated or stated == _checksum(document)


def has_checksum(path: Path) -> bool:
    return '"checksum":' in files.read_text(path, MAX_DOCUMENT, "file")


def dumps(document: Message, *, indent: int | None = 2) -> str:
    """With no `indent` it is one line, which is quicker to write."""
    named = json_format.ParseDict({"format": _format(type(document))}, type(document)())
    named.MergeFrom(document)
    if "checksum" in named.DESCRIPTOR.fields_by_name:
        named.ClearField("checksum")
        json_format.ParseDict({"checksum": _checksum(named)}, named)
    return json_format.MessageToJson(named, preserving_proto_field_name=True, indent=indent) + "\n"


def loads(text: str, kind: type[M], name: str, damage: type[DeepSeedError] = Invalid) -> M:
    """`name` is what an error calls the document, and `damage` is the error for a broken one."""
    document, expected = kind(), _format(kind)
    try:
        json_format.Parse(text, document)
    except (json_format.ParseError, TypeError, AttributeError, RecursionError):
        document.Clear()  # the parser's own message may quote a key
    if getattr(document, "format", None) == expected and _take_checksum(document):
        return document
    found = re.search(r'"format"\s*:\s*"(deepseed\.[a-z-]{1,40}\.v\d{1,4})"', text)
    if found is None:
        raise Invalid(f"{name} is not a Deep Seed {_noun(kind)}. Check the path")
    if found[1] == expected:
        raise damage(f"{name} is a damaged or incomplete {_noun(kind)}. Get a fresh copy")
    raise Invalid(f"{name} has the format {found[1]}, not {expected}. Check the path, or upgrade")


def read(path: Path, kind: type[M], damage: type[DeepSeedError] = Invalid) -> M:
    return loads(files.read_text(path, MAX_DOCUMENT, _noun(kind)), kind, str(path), damage)


def claims_to_be(path: Path, kind: type[Message]) -> bool:
    return f'"{_format(kind)}"' in files.read_text(path, MAX_DOCUMENT, "file")


def read_either(path: Path, *kinds: type[Message]) -> Message:
    """As whichever of these kinds the file says that it is."""
    text = files.read_text(path, MAX_DOCUMENT, " or ".join(map(_noun, kinds)))
    return loads(text, next((k for k in kinds if f'"{_format(k)}"' in text), kinds[0]), str(path))


def write(path: Path, document: Message, *, replace: bool = False) -> None:
    files.write(path, dumps(document).encode(), replace=replace)
