"""Import and export. Each file waits in a `web.Spool`, so it is neither in RAM nor readable on disk."""

import io
import secrets
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import BinaryIO, cast

from seed.app import wording
from seed.app.device import Session
from seed.app.routes import Answer, choice, done, go, is_sent, question, screen, show, text
from seed.app.views import amend
from seed.memory.files.intake import SeveralUsers
from seed.memory.model import ExportFormat, ImportFormat
from seedwire import web
from seedwire.errors import Invalid, disk_errors
from seedwire.limits import MIB

LARGEST = 4096 * MIB
_LONGEST_NAME = 200
_UPLOAD, _EXPORT = "carry.upload", "carry.export"  # in `Session.kept`, each one file at most


@dataclass(repr=False)
class _File:
    """Its spool closes once nothing refers to it."""

    name: str
    spool: BinaryIO
    format: ImportFormat | None = None
    users: list[str] = field(default_factory=list)
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    lock: threading.Lock = field(default_factory=threading.Lock)


def drop_files(session: Session) -> None:
    for key in (_UPLOAD, _EXPORT):
        session.kept.pop(key, None)


def _kept(session: Session, key: str, token: str) -> _File:
    file: _File | None = session.kept.get(key)
    if file is None or file.token != token:
        raise Invalid("that file is no longer here. Begin again")
    return file


@question
def bring(session: Session) -> Answer:
    if not is_sent():
        return show("memory/bring.html", largest=LARGEST >> 30)
    with disk_errors():
        sent = web.upload("file", LARGEST)
    name = PureWindowsPath(sent.filename or "").name[-_LONGEST_NAME:].strip() or "file"
    file = _File(name, cast(BinaryIO, sent.stream), "markdown" if text("notes") else None)
    try:
        return _take(session, file, None)
    except SeveralUsers as error:
        sent.stream = io.BytesIO()  # or the end of this request would close the spool
        file.users, session.kept[_UPLOAD] = error.users, file
        return web.onward(go("carry.whose", token=file.token).location)


@question
def whose(session: Session, token: str) -> Answer:
    file = _kept(session, _UPLOAD, token)
    if not is_sent():
        return show("memory/whose.html", users=file.users)
    users = {str(place): user for place, user in enumerate(file.users)} | {"other": text("other")}
    if not (user := users[choice("user", *users)]):
        raise Invalid("type your name as the file has it")
    with file.lock:
        answer = _take(session, file, user)
    session.kept.pop(_UPLOAD, None)
    return answer


def _take(session: Session, file: _File, user: str | None) -> Answer:
    # Every export of one program has the same name, and each must be a source of its own.
    source = f"{file.name}, brought in on {wording.when(session.device.clock.wall())}"
    try:
        result = session.vault.memory.import_from(
            file.spool, name=file.name, format=file.format, source=source, user=user
        )
    except Invalid as error:
        message = str(error).replace("Check the path", "Choose another file")
        message = message.replace("add --format markdown", "tick the box, and choose it again")
        error.args = (message.replace(file.name, f"the file “{file.name}”", 1),)
        raise
    skipped = Counter[str]()
    for each in result.skipped:
        skipped[each.reason] += each.count
    see = ("See what came in", "items.source", {"name": source, "trail": ()})
    return done(
        f"{wording.count(result.imported, 'item', 'items')} came in",
        f"{wording.count(result.unchanged, 'was', 'were')} here already." * bool(result.unchanged),
        "The file itself is still where it was, and Panic cannot reach it.",
        tone="good" if result.imported else "warn",
        template="memory/brought.html",
        skipped=skipped.most_common(),
        onward=see if result.imported else amend.BACK,
    )


@question
def take_out(session: Session) -> Answer:
    if not is_sent():
        return show("memory/take_out.html")
    format = cast(ExportFormat, choice("format", "markdown", "jsonl"))
    file = _File("notes.md" if format == "markdown" else "notes.jsonl", cast(BinaryIO, web.Spool()))
    with session.vault.memory.batch():  # so that it is the memory of one moment
        made = session.vault.memory.export(file.spool, format=format)
    session.kept[_EXPORT] = file
    unsaved = wording.count(made.unsaved, "CM-2 object is", "CM-2 objects are")
    return done(
        "Your file is ready",
        "Once you save it, anyone who has the file can read it. Panic cannot reach it.",
        f"{unsaved} left out, since no Save As has released them." * bool(made.unsaved),
        tone="warn",
        template="memory/taken_out.html",
        token=file.token,
        onward=amend.BACK,
    )


@screen
def save(session: Session, token: str) -> Answer:
    file = _kept(session, _EXPORT, token)
    with file.lock:
        size = file.spool.seek(0, io.SEEK_END)

    def pieces() -> Iterator[bytes]:
        for start in range(0, size, MIB):
            if session.device.session() is not session:  # a Harm Spike, or the person has left
                return
            with file.lock:
                file.spool.seek(start)
                piece = file.spool.read(MIB)
            yield piece

    response = web.download(file.name, pieces())
    response.content_length = size  # by which a browser knows a download that was cut short
    return response
