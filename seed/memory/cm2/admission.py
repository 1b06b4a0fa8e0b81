"""What may come in: a file must comply on its own, and agree with the versions already held."""

import hashlib
import re

from seed.memory import limits
from seed.memory.cm2 import envelope, session
from seed.memory.cm2.envelope import Envelope, NonCompliant
from seed.memory.files.inputs import Input, Unreadable
from seed.memory.files.intake import FORGOTTEN, Intake, printable
from seed.memory.items import forgetting, rows
from seed.memory.items.rows import Content, Origin, Scope
from seed.memory.store.database import Transaction
from seedwire.durations import DAY
from seedwire.errors import Invalid

QUARANTINE = "cm2-quarantine:"
_OWN_UUID = re.compile(rb"""^[ \t]*uuid[ \t]*=[ \t]*["']([0-9a-f-]{36})["']""", re.I | re.M)


def _same_header(one: Envelope, other: Envelope) -> bool:
    def meaning(value: object) -> object:
        if isinstance(value, dict):
            return {key: meaning(each) for key, each in value.items() if key != "uuid"}
        return [meaning(each) for each in value] if isinstance(value, list) else repr(value)

    return meaning(one.header) == meaning(other.header)


def is_new(tx: Transaction, found: Envelope) -> bool:
    """False if this very version is held. Raises if it cannot be a version of what is held."""
    if found.moved > tx.calendar + DAY:
        raise NonCompliant("A.9.1: it is dated in the future, so its time or this clock is wrong")
    rows = session.held(tx, found.uuid)
    if not rows:
        return True
    last = session.opened(tx, rows[-1])
    if found.table != last.table:
        raise NonCompliant("A.13.3: this UUID is held with the other type of header")
    for name in ("created_at", "semantic_version"):
        if found.fields[name] != last.fields[name]:
            raise NonCompliant(f"A.4.3: this UUID is held with another {name}")
    if found.version and last.version and found.unit != last.unit:
        raise NonCompliant("A.9.5: this UUID is held with another unit of updated_at")
    following = next((row for row in rows if session.version(row) >= found.version), None)
    if following is None:
        parent = found.fields.get("previous_sha256", last.digest)
        if found.digest == last.digest == parent:
            raise NonCompliant("A.9.3: updated_at has advanced, but the body has not changed")
        return True
    later = session.opened(tx, following)
    if later.version == found.version and later.digest == found.digest:
        if not _same_header(found, later):
            raise NonCompliant("A.17.6: the header differs from that of the same version held")
        return False
    if later.version > found.version and later.fields.get("previous_sha256") == found.digest:
        return True  # an earlier version, which the lineage vouches for
    raise NonCompliant("A.9.3: the body has changed, but updated_at is missing or has not advanced")


def _check_act(tx: Transaction, found: Envelope) -> None:
    """A version that was made here, and has not been saved, was governed or saved nowhere else."""
    if found.fields.get("state") not in session.ACTS or found.table != "ea":
        return
    pins = zip(found.targets, found.fields.get("versions", ()), strict=False)
    local = {
        row["n"]
        for uuid, pin in pins
        for row in session.held(tx, uuid)
        if session.is_local(row) and session.version(row) == pin
    }
    if local and local - session.Session(tx).saved():
        raise NonCompliant("A.17.5: it claims a Govern or Save As of what has never left here")


def restorable(tx: Transaction, content: Content, origin: Origin) -> str:
    """For an item of an export: `new`, `held`, or why it cannot be taken."""
    if content.kind == "quarantined":
        return "held" if origin.id and _in_quarantine(tx, origin.id) else "new"
    if content.kind not in ("object", "attribute") and not origin.id.startswith(session.PREFIX):
        return "new"
    found = envelope.parse(origin.evidence or "")
    if (session.entry(found), session.content(found)) != (origin.id, content):
        raise Invalid("the item does not agree with its CM-2 envelope")
    if session.forgotten(tx, found.uuid):
        return FORGOTTEN
    try:
        return "new" if is_new(tx, found) else "held"
    except NonCompliant as reason:
        return str(reason)


def _in_quarantine(tx: Transaction, entry: str) -> bool:
    return bool(tx.row("SELECT 1 FROM episodes e JOIN living ON n = item WHERE e.id = ?", entry))


def _quarantine(intake: Intake, name: str, data: bytes, reason: str) -> None:
    """Kept as an item that nothing recalls, so that it is sealed and forgotten like the rest."""
    tx, entry = intake.tx, QUARANTINE + hashlib.sha256(data).hexdigest()[:32]
    named = _OWN_UUID.search(data)  # a faulty copy of an object is forgotten with that object
    uuid = named and named[1].decode().lower()
    if forgetting.buried(tx, entry) or (uuid and session.forgotten(tx, uuid)):
        intake.skip("" if intake.file else name, FORGOTTEN)
        return
    intake.skip("" if intake.file else name, f"quarantined: {reason}")
    if not _in_quarantine(tx, entry):
        text = data.decode(errors="backslashreplace")[: limits.TEXT]
        label = printable(name)[-limits.LINE :]
        kept = Content(text if text.strip() else entry, "quarantined", why=reason, trigger=label)
        n = rows.add(tx, kept, intake.origin(entry), Scope())
        rows.set_status(tx, n, "retired")
        for row in session.held(tx, uuid)[-1:] if uuid else ():
            rows.link(tx, n, "came_from", row["n"])


def _parsed(file: Input) -> Envelope:
    try:
        text = file.whole().decode()
    except UnicodeDecodeError:
        raise NonCompliant("A.4.1: it is not UTF-8") from None
    if len(text) > limits.TEXT:
        raise Unreadable(f"it is longer than {limits.TEXT:,} characters")
    return envelope.parse(text)


def _order(file: Input) -> tuple[bool, int]:
    """Objects before the attributes that refer to them, and each version before the next."""
    file.report(0)
    try:
        found = _parsed(file)
    except (NonCompliant, Unreadable):
        return True, 0
    return found.table == "ea", found.version


def read(files: list[Input], intake: Intake) -> None:
    tx, added = intake.tx, []
    for file in sorted(files, key=_order):
        with intake.reading(file):
            try:
                found = _parsed(file)
                if session.forgotten(tx, found.uuid):
                    intake.skip("" if intake.file else file.name, FORGOTTEN)
                elif is_new(tx, found):
                    _check_act(tx, found)
                    added.append(session.store(tx, found, intake.source))
                    intake.imported += 1
                else:
                    intake.unchanged += 1
            except NonCompliant as reason:
                _quarantine(intake, file.name, file.whole(), str(reason))
    session.keep_context(tx, added)
