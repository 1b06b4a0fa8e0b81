"""An import from start to end: recognise each file, read it, and keep all of it or none."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

from seed.memory import limits
from seed.memory.cm2 import admission
from seed.memory.files import finding, streams
from seed.memory.files.inputs import Input, Unreadable
from seed.memory.files.intake import Intake, printable, source_of
from seed.memory.interchange import notes, recognising
from seed.memory.knowtext import revisions
from seed.memory.model import Imported, ImportFormat
from seed.memory.store.life_cycle import Store
from seed.results import Progress
from seedwire.errors import Invalid

_UNNAMED = "a backup of a memory: if it is yours, import that file by its own name"
# These can be sound, and yet hold no item.
_MAY_BE_EMPTY = {"jsonl", "cm2", "knowtext"}


class _Rehearsed(Exception):
    """Ends a dry run, which is a real one that is rolled back."""


def _sorted(intake: Intake, files: list[Input], format: str | None) -> dict[str, list[Input]]:
    """The files of each format."""
    by_format: dict[str, list[Input]] = defaultdict(list)
    for file in files:
        with intake.reading(replace(file, report=lambda done: files[0].report(0))):
            name = format or recognising.recognise(file)
            # A backup says what a person confirmed and approved, and agents write to folders.
            if name == "jsonl" and not format and intake.file:
                intake.skip("", _UNNAMED)
            elif name:
                by_format[name].append(file)
            else:
                intake.skip("", finding.UNKNOWN)
    return by_format


def _read(format: str, files: list[Input], intake: Intake) -> None:
    if format == "markdown":
        notes.read(files, intake)
    elif format == "cm2":
        admission.read(files, intake)
    else:
        for file in files:
            with intake.reading(file):
                if format == "knowtext":
                    revisions.take(intake, file.text(), replay=False)
                else:
                    recognising.JSON_FORMATS[format].read(file, intake)


def _nothing(path: Path | str, result: Imported) -> Invalid:
    reasons = {each.reason: each.where for each in reversed(result.skipped)}
    found = "; ".join([f"{where}: {reason}" for reason, where in reversed(reasons.items())][:3])
    kind = f", which seems to be {result.format}" if result.format else ""
    return Invalid(
        f"nothing can be read from {path}{kind} ({found or 'it is empty'}). Check the path"
    )


def _take_in(
    intake: Intake, given: Path | Input, format: str | None, report: Callable[[int, int], None]
) -> Imported:
    path = given if isinstance(given, Path) else given.name
    with finding.found(given, intake.skip) as (found, alone):
        total, before = sum(file.size for file in found), 0
        files = []
        for file in found:
            files.append(replace(file, report=partial(_advance, report, before, total)))
            before += file.size
        intake.file = "" if alone else given.name or "."
        by_format = _sorted(intake, files, format)
        if alone and not by_format:
            raise Invalid(f"{path} {recognising.seems(files[0])}")
        for name, group in by_format.items():
            _read(name, group, intake)
        report(total, total)
    result = intake.result(", ".join(sorted(by_format)))
    if by_format:
        intake.settle_users()
    read = intake.imported + intake.unchanged + intake.declined
    if not read and not by_format.keys() & _MAY_BE_EMPTY:
        raise _nothing(path, result)
    return result


def _advance(report: Callable[[int, int], None], before: int, total: int, done: int) -> None:
    report(before + done, total)


def run(
    store: Store,
    given: Path | BinaryIO,
    *,
    name: str,
    format: ImportFormat | None,
    source: str | None,
    user: str | None,
    dry_run: bool,
    progress: Progress | None,
) -> Imported:
    if format is not None:
        limits.choice(format, "format", ImportFormat)
    if isinstance(given, Path):
        path, usual = str(given), source_of(given)
    else:
        path = usual = limits.text(printable(name), "file's name", limits.LINE, required=True)
    source = usual if source is None else source
    limits.text(source, "source", limits.LINE, required=True)

    def report(done: int, total: int) -> None:
        store.give_way()
        if progress:
            progress("importing", done, total)

    with suppress(_Rehearsed), store.leaving_no_trace(), store.transaction() as tx:
        try:
            if isinstance(given, Path):
                what: Path | Input = given
            else:
                what = streams.as_input(given, path, tx.calendar / 1000)
            result = _take_in(Intake(tx, source, user=user), what, format, report)
        except Unreadable as error:
            raise Invalid(f"cannot import {path}: {error}") from None
        if dry_run:
            raise _Rehearsed
    return result
