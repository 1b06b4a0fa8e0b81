"""What a file is, by the shape of its content."""

import mimetypes
import re
from pathlib import PurePosixPath
from types import ModuleType

from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input, Unreadable
from seed.memory.interchange import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    gemini_cli,
    gemini_takeout,
    letta,
    mcp_graph,
    mem0,
    restoring,
)

# Each has `fits(record)`, the `LISTS` that may wrap its records, and `read(file, intake)`.
# A format whose shape is easier to meet by chance comes later.
JSON_FORMATS: dict[str, ModuleType] = {
    "jsonl": restoring,
    "chatgpt": chatgpt,
    "claude-ai": claude_ai,
    "letta": letta,
    "codex": codex,
    "claude-code": claude_code,
    "gemini-cli": gemini_cli,
    "gemini-takeout": gemini_takeout,
    "mem0": mem0,
    "mcp": mcp_graph,
}
_KNOWTEXT = re.compile(rb"(?:\s|[#*_>`]|(?<=```)\w+)*+knowtext\s+schema\s+version\W*\d", re.I)
_CM2_START = re.compile(rb"(?:\s|#[^\n]*+\n)*+\[ *e[oa] *\][ \t]*(?:#|\r?\n|\Z)", re.I)
_CM2_SENTINEL = re.compile(rb"^# EO_BODY_START\r?$", re.M)


def recognise(file: Input) -> str | None:
    head, suffix = file.head(), PurePosixPath(file.name).suffix.lower()
    if _KNOWTEXT.match(head):
        return "knowtext"
    if suffix in (".eo", ".ea") or _CM2_START.match(head):
        return "cm2"
    if mem0.fits_markdown(head):
        return "mem0"
    if suffix in (".md", ".markdown"):
        return "markdown"
    if _CM2_SENTINEL.search(head):
        return "cm2"
    if suffix in (".json", ".jsonl", ".ndjson") or head.lstrip()[:1] in (b"{", b"["):
        values = jsonstream.sample(head)
        for name, format in JSON_FORMATS.items():
            if any(map(format.fits, jsonstream.sampled(values, format.LISTS))):
                return name
    return None


def seems(file: Input) -> str:
    """What a file that was not recognised seems to be, and what to do about it."""
    head, (kind, packing) = file.head(), mimetypes.guess_type(file.name)
    start = head.lstrip()[:1]
    if not start:
        return "is empty. Check the path"
    if packing or kind in ("application/x-tar", "application/x-7z-compressed"):
        return "seems to be an archive other than a ZIP. Unpack it, and import the folder"
    if start == b"<" or kind == "text/html":
        return (
            "seems to be HTML or XML. Import the JSON of the same export, or export again as JSON"
        )
    textual = kind is None or kind.startswith("text/") or "json" in kind
    if not textual:
        return f"seems to be {kind}, which cannot be imported. Save its text as a .md file"
    if b"\0" in head:
        return "is not UTF-8 text. Check the path, or save it as UTF-8"
    if "json" in (kind or PurePosixPath(file.name).suffix) or start == b"{":
        try:
            found = sum(1 for _ in jsonstream.records(file, lambda *_: None, lists=mem0.LISTS))
        except Unreadable as error:
            return f"seems to be damaged JSON ({error})"
        if not found:
            return "holds no JSON entries. Check the path, or export again"
        return f"is JSON, but not an export of {', '.join(list(JSON_FORMATS)[1:])}. Check the path"
    return "seems to be plain text. To take it in as notes, add --format markdown"
