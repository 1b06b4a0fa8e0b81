"""An import from start to end: recognise each file, read it, and keep all of it or none."""

import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from seed.memory import limits
from seed.memory.cm2 import admission
from seed.memory.files import inputs
from seed.memory.files.inputs import Input, Unreadable
from seed.memory.files.intake import Intake, source_of
from seed.memory.interchange import chatgpt, claude_code, mcp_graph, mem0, notes, restoring
from seed.memory.knowtext import revisions
from seed.memory.model import Imported, ImportFormat
from seed.memory.store.life_cycle import Store
from seed.results import Progress
from seedwire.errors import Invalid

_KNOWTEXT = re.compile(rb"(?:\s|[#*_>`]|(?<=```)\w+)*+knowtext\s+schema\s+version", re.I)
_CM2_START = re.compile(rb"(?:\s|#[^\n]*+\n)*+\[ *e[oa] *\][ \t]*(?:#|\r?\n|\Z)", re.I)
_CM2_SENTINEL = re.compile(rb"^# EO_BODY_START\r?$", re.M)
# Inside a JSON string a quote is escaped, so these match only keys. The earliest decides.
_KEYS = re.compile(
    rb'(?P<jsonl>"format"\s*:\s*"deepseed\.memory\.)'
    rb'|(?P<mcp>"(?:entityType|relationType|observations)"\s*:|"type"\s*:\s*"(?:entity|relation)")'
    rb'|(?P<claude>"(?:parentUuid|leafUuid|sessionId)"\s*:|"type"\s*:\s*"(?:user|assistant)")'
    rb'|(?P<chatgpt>"(?:mapping|current_node)"\s*:|"conversations"\s*:\s*\[|\A\s*\[\s*\]\s*\Z)'
    rb'|(?P<mem0>"memory"\s*:\s*"|"(?:results|memories)"\s*:\s*\[)'
)
_ONE_BY_ONE: dict[str, Callable[[Input, Intake], None]] = {
    "jsonl": restoring.read,
    "mcp": mcp_graph.read,
    "claude-code": claude_code.read,
    "chatgpt": chatgpt.read,
    "knowtext": lambda file, intake: revisions.take(intake, file.text(), replay=False),
}
_UNKNOWN = "not in a format that is recognised"
_UNNAMED = "a backup of a memory: if it is yours, import that file by its own name"


class _Rehearsed(Exception):
    """Ends a dry run, which is a real one that is rolled back."""


def recognise(file: Input) -> str | None:
    head, suffix = file.head(), Path(file.name).suffix.lower()
    if _KNOWTEXT.match(head):
        return "knowtext"
    if suffix in (".eo", ".ea") or _CM2_START.match(head):
        return "cm2"
    if suffix in (".md", ".markdown"):
        return "markdown"
    if _CM2_SENTINEL.search(head):
        return "cm2"
    as_json = suffix in (".json", ".jsonl", ".ndjson") or head.lstrip()[:1] in (b"{", b"[")
    if as_json and (key := _KEYS.search(head)):
        return "claude-code" if key.lastgroup == "claude" else key.lastgroup
    return None


def _unrecognised(path: Path, files: list[Input]) -> Invalid:
    if path.is_dir():
        return Invalid(f"{path} holds no file in a format that is recognised. Check the path")
    head = files[0].head()
    if not head.strip():
        return Invalid(f"{path} is empty. Check the path")
    if b"\0" in head:
        return Invalid(f"{path} is not UTF-8 text. Check the path, or save it as UTF-8")
    return Invalid(f"{path} is {_UNKNOWN}. Check the path, or name the format with --format")


def _read(format: str, files: list[Input], intake: Intake, user: str | None) -> None:
    if format == "mem0":
        mem0.read(files, intake, user)
    elif format == "markdown":
        notes.read(files, intake)
    elif format == "cm2":
        admission.read(files, intake)
    else:
        for file in files:
            intake.file = intake.file and file.name
            file.report(0)
            _ONE_BY_ONE[format](file, intake)


def _take_in(
    intake: Intake,
    path: Path,
    format: str | None,
    user: str | None,
    report: Callable[[int, int], None],
) -> Imported:
    with inputs.found(path, intake.skip) as found:
        total, before = sum(size for _, size, _ in found), 0
        files = []
        for name, size, opener in found:
            files.append(Input(name, size, opener, partial(_advance, report, before, total)))
            before += size
        by_format: dict[str, list[Input]] = defaultdict(list)
        backups = False
        for file in files:
            report(0, total)
            known = format or recognise(file)
            # A backup says what a person confirmed and approved, and agents write to folders.
            if known == "jsonl" and not format and (path.is_dir() or file.name != path.name):
                intake.skip(file.name, _UNNAMED)
                backups = True
            elif known:
                by_format[known].append(file)
            else:
                intake.skip(file.name, _UNKNOWN)
        if backups and not by_format:
            raise Invalid(f"{path} holds only {_UNNAMED}")
        if not by_format:
            raise _unrecognised(path, files)
        if user is not None and "mem0" not in by_format:
            raise Invalid("only a mem0 export has users to choose from: leave out --user")
        for name, group in by_format.items():
            intake.file = group[0].name if path.is_dir() or len(files) > 1 else ""
            try:
                _read(name, group, intake, user)
            except Unreadable as error:
                raise Invalid(f"cannot import {intake.file or path}: {error}") from None
        report(total, total)
    return intake.result(", ".join(sorted(by_format)))


def _advance(report: Callable[[int, int], None], before: int, total: int, done: int) -> None:
    report(before + done, total)


def run(
    store: Store,
    path: Path,
    *,
    format: ImportFormat | None,
    source: str | None,
    user: str | None,
    dry_run: bool,
    progress: Progress | None,
) -> Imported:
    if format is not None:
        limits.choice(format, "format", ImportFormat)
    source = source_of(path) if source is None else source
    limits.text(source, "source", limits.LINE, required=True)

    def report(done: int, total: int) -> None:
        store.give_way()
        if progress:
            progress("importing", done, total)

    with suppress(_Rehearsed), store.leaving_no_trace(), store.transaction() as tx:
        result = _take_in(Intake(tx, source), path, format, user, report)
        if dry_run:
            raise _Rehearsed
    return result
