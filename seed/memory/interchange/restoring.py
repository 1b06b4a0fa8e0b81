"""Reading our own JSON Lines. A backup that is wrong anywhere is refused whole."""

import base64
import re
from contextlib import suppress
from dataclasses import asdict, fields
from typing import Any, NoReturn

from seed.memory import limits
from seed.memory.cm2 import admission, session
from seed.memory.files import jsonstream
from seed.memory.files.inputs import Input, Unreadable
from seed.memory.files.intake import FORGOTTEN, Intake
from seed.memory.interchange.exporting import FORMAT, JUDGEMENT, STANDING, Line
from seed.memory.items import (
    corrections,
    forgetting,
    ledger,
    merging,
    records,
    replacing,
    rows,
    sayings,
)
from seed.memory.items.ledger import Consolidation, Operation, Stage
from seed.memory.items.rows import Content, Origin, Scope
from seed.memory.items.times import LATEST
from seed.memory.knowtext import revisions
from seed.memory.model import EdgeKind, Kind, Status
from seed.memory.store.database import NEVER, RESTORED, many
from seed.memory.text import words
from seedwire.errors import Invalid, Refused
from seedwire.limits import MIB

LISTS = ()
_LONGEST_LINE = 96 * MIB  # the largest value of a framework, in base64
_ENTRY = re.compile("[0-9a-z:-]{0,80}")


def fits(record: Line) -> bool:
    return jsonstream.string(record, "format").startswith("deepseed.memory.")


def _id(value: Any) -> str:
    if not rows.ID.fullmatch(value):
        raise Invalid("an id must be 24 hexadecimal digits")
    return str(value)


def _number(line: Line, name: str, low: int = 0, high: int = NEVER) -> int:
    limits.whole(line[name], f"`{name}`", low, high)
    return int(line[name])


def _entry(value: Any) -> str:
    if not _ENTRY.fullmatch(value):
        raise Invalid("an entry's id is malformed")
    return str(value)


class _Restoration:
    """One method for each type of line. What the store already holds is left as it is."""

    def __init__(self, intake: Intake) -> None:
        self._intake, self._tx = intake, intake.tx
        self._newest = self._tx.column("SELECT coalesce(max(n), 0) FROM items")[0]
        self._doomed: list[int] = []
        self._unwanted: set[str] = set()  # forgotten here, but under another id
        self._outdated: set[int] = set()  # held here, and since superseded there
        self.where = ""

    def _held(self, id: str) -> int | None:
        return next(iter(self._tx.column("SELECT n FROM living WHERE id = ?", _id(id))), None)

    def _forgotten(self, id: str) -> bool:
        return id in self._unwanted or forgetting.buried(self._tx, id)

    def _expires(self, line: Line) -> int:
        """Importing is a person's fresh consent, so a retention that has run out begins again."""
        left, longest = _number(line, "expires") - self._tx.now, self._tx.parameters.retention_ms
        return self._tx.horizon + (left if 0 < left < longest else longest)

    def _lifetime(self, line: Line) -> tuple[int, int]:
        return self._expires(line), NEVER if line["deadline"] is None else _number(line, "deadline")

    def item(self, line: Line) -> None:
        tx, id, episode = self._tx, _id(line["id"]), line["episode"]
        content = Content(*(line[name] for name in ("text", "kind", "spine", "why", "trigger")))
        evidence = episode["evidence"]
        origin = Origin(
            episode["source"],
            agent=episode["agent"],
            evidence=None if evidence is None else limits.text(evidence, "evidence", limits.TEXT),
            at=_number(episode, "at"),
            entry=_entry(episode["entry"]),
            speaker=line.get("speaker", ""),
        )
        limits.choice(line["status"], "status", Status)
        if not all(isinstance(line[name], bool) for name in STANDING):
            raise Invalid(f"{', '.join(STANDING)} must each be true or false")
        scope = Scope(rows.audience(line["audience"]), line["sensitive"], *self._lifetime(line))
        if forgetting.buried(tx, id):
            self._intake.skip(self.where, FORGOTTEN)
        elif forgetting.buried(tx, origin.id):
            self._unwanted.add(id)
            self._intake.skip(self.where, FORGOTTEN)
        elif scope.deadline <= tx.now:
            self._intake.skip(self.where, "past the time to live that it was given")
        elif n := self._held(id):
            if line["status"] == "superseded":
                self._outdated.add(n)
            self._intake.unchanged += 1
        elif (verdict := admission.restorable(tx, content, origin)) == "held":
            self._intake.unchanged += 1
        elif verdict != "new":
            self._intake.skip(self.where, verdict)
        else:
            forgetting.delete(tx, tx.column("SELECT n FROM items WHERE id = ?", id))  # expired
            self._add(line, rows.add(tx, content, origin, scope, abstract=line["abstract"]))

    def _add(self, line: Line, n: int) -> None:
        tx = self._tx
        if line["status"] != "active":
            rows.set_status(tx, n, line["status"])
        tx.run(
            "UPDATE items SET id = ?, revision = ?, confirmed = ?, created = ?, speaker = ?, "
            "follows = ? WHERE n = ?",
            *(line["id"], _number(line, "revision", 1), line["confirmed"]),
            _number(line, "created", 0, LATEST),
            (line.get("speaker") or words.speaker(line["text"])) if line["turn"] else None,
            *(None if line["follows"] is None else self._held(line["follows"]), n),
        )
        if "expires" in line["episode"]:
            self._end_sooner(line, n)
        for judged in line["evaluations"]:
            limits.text(judged["agent"], "agent", limits.NAME)
            for name in ("confidence", "importance"):
                limits.within(judged[name], name, 0, 1)
            for name, least in (("half_life", 1), ("used", 0), ("uses", 0)):
                _number(judged, name, least)
            tx.run(
                "INSERT OR REPLACE INTO evaluations VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(n, *(judged[name] for name in JUDGEMENT)),
            )
        forgetting.note_restored(tx, self._intake.source, line["id"])
        self._intake.imported += 1

    def _end_sooner(self, line: Line, n: int) -> None:
        """Give an episode its own expiry. If that begins again, the item has to last as long."""
        episode = line["episode"]
        if line["kind"] in rows.ENVELOPED:
            raise Invalid("the episode of a CM-2 object has no `expires` of its own")
        if episode["expires"] is None:
            if episode["source"] or episode["agent"] or episode["evidence"] is not None:
                raise Invalid("an episode that has expired has no source, agent or evidence")
            sooner = None
        else:
            own = self._expires(episode)
            expires = max(own, self._expires(line))
            self._tx.run("UPDATE items SET expires = ? WHERE n = ?", expires, n)
            sooner = expires - own
        self._tx.run("UPDATE episodes SET sooner = ? WHERE item = ?", sooner, n)

    def edges(self, line: Line) -> None:
        tail = self._held(line["tail"])
        rivals = {id for kind, id in line["heads"] if kind == "contradicts"}
        for kind, id in line["heads"]:
            limits.choice(kind, "kind of edge", EdgeKind)
            head = self._held(id)
            revision = kind == "supersedes" and id not in rivals  # as `forgetting.cascade` has it
            if tail and head:
                if max(tail, head) > self._newest:
                    rows.link(self._tx, tail, kind, head)
            elif tail and (revision or kind == "came_from") and self._forgotten(id):
                self._doomed.append(tail)
            elif head and revision and self._forgotten(line["tail"]):
                self._doomed.append(head)

    def consolidation(self, line: Line) -> None:
        record = Consolidation(**{field.name: line[field.name] for field in fields(Consolidation)})
        limits.choice(record.operation, "operation", Operation)
        limits.choice(record.stage, "stage", Stage)
        limits.choice(record.kind, "kind", Kind)
        for name, value in asdict(record).items():
            if name in ("proposed", "reviewed", "applied"):
                if value is not None or name == "proposed":
                    _number(line, name, 0, LATEST)
            elif name != "inputs":
                limits.text(value, name, limits.TEXT)
        for id in record.inputs.keys():  # noqa: SIM118 - this also refuses a list
            limits.whole(record.inputs[id], "a revision", 1, NEVER)
        known = self._tx.row("SELECT 1 FROM consolidations WHERE id = ?", _id(record.id))
        if not known and record.inputs and all(map(self._held, record.involved)):
            ledger.save(self._tx, record)

    def consent(self, line: Line) -> None:
        """The log is kept, but a file can never give consent: a token that still runs is ended."""
        given, expires = _number(line, "given", 0, LATEST), _number(line, "expires", 0, LATEST)
        self._tx.run(
            "INSERT OR IGNORE INTO consents VALUES (?, ?, ?, ?, ?)",
            _id(line["id"]),
            limits.text(line["scope"], "scope", limits.NAME),
            limits.text(line["subject"], "subject", limits.TEXT),
            *(given, expires if expires <= self._tx.now else given),
        )

    def record(self, line: Line) -> None:
        path = [limits.text(line[name], name, limits.TEXT) for name in ("space", "scope", "key")]
        if path[0] == RESTORED:
            raise Invalid("that space is reserved")
        updated = _number(line, "updated", 0, LATEST)
        graves = many([records.grave(*path), records.grave(*path[:2])])
        if self._tx.row(
            "SELECT 1 FROM tombstones WHERE id IN (SELECT value FROM json_each(?)) AND at >= ?",
            *(graves, updated),
        ):
            self._intake.skip(self.where, FORGOTTEN)
            return
        self._tx.run(  # one that has expired may not have been swept yet
            "INSERT OR REPLACE INTO records SELECT ?1, ?2, ?3, ?, ?, ?, ?, ? WHERE NOT EXISTS "
            "(SELECT 1 FROM living_records WHERE space = ?1 AND scope = ?2 AND key = ?3)",
            *(*path, _number(line, "created", 0, LATEST), updated, *self._lifetime(line)),
            base64.b64decode(line["value"], validate=True),
        )

    def tombstone(self, line: Line) -> None:
        """An import never erases, so what this store still holds is only pointed out."""
        id = _entry(line["id"])
        if not id or id.startswith(forgetting.WAITING):
            raise Invalid("a tombstone's id is malformed")
        held = self._tx.row(
            "SELECT id FROM living WHERE id = ?1 UNION ALL "
            "SELECT living.id FROM episodes JOIN living ON n = item WHERE episodes.id = ?1",
            id,
        )
        if held:
            self._intake.skip(f"item {held['id']}", "forgotten there, but still held here")
        else:
            self._tx.run("INSERT OR IGNORE INTO tombstones VALUES (?, ?)", id, _number(line, "at"))

    def _narrow(self) -> None:
        """What copies, revises or came from an item that was here is no more open than that."""
        tx = self._tx
        for old in tx.rows(
            "SELECT new, living.* FROM (SELECT tail AS new, head AS old FROM edges "
            "WHERE tail > ?1 AND head <= ?1 AND kind IN ('came_from', 'supersedes') "
            "UNION SELECT a.item, b.item FROM episodes a CROSS JOIN episodes b ON b.id = a.id "
            "WHERE a.item > ?1 AND a.id != '' AND b.item <= ?1"
            ") CROSS JOIN living ON n = old WHERE sensitive OR audience != ?2",
            *(self._newest, rows.EVERYONE),
        ):
            (new,) = tx.rows("SELECT audience, sensitive FROM items WHERE n = ?", old["new"])
            scope = Scope(old["audience"], bool(old["sensitive"] or new["sensitive"]))
            with suppress(Refused):  # if the two audiences share nobody, this store's stands
                scope = Scope(*new).narrowed([old])
            if (scope.audience, scope.sensitive) != tuple(new):
                corrections.rescope(tx, old["new"], scope.audience, scope.sensitive)

    def _supersede(self) -> None:
        """A later backup's correction must not stand beside what it corrects."""
        for n in self._tx.column(
            "SELECT DISTINCT n FROM edges JOIN living ON n = head WHERE tail > ? "
            "AND edges.kind = 'supersedes' AND status = 'active'",
            self._newest,
        ):
            if n in self._outdated:
                rows.set_status(self._tx, n, "superseded")

    def finish(self) -> None:
        tx = self._tx
        doomed = [n for n in forgetting.cascade(tx, self._doomed) if n > self._newest]
        for n in doomed:
            self._intake.skip(f"item {rows.load(tx, n).id}", "it came from what was forgotten")
        self._intake.imported -= len(doomed)
        forgetting.erase(tx, doomed)
        tx.rewrite |= bool(doomed)
        added = tx.column("SELECT n FROM items WHERE n > ?", self._newest)
        sayings.recount(tx, sayings.standing_for(tx, added))
        session.reconcile(tx)
        revisions.reconcile(tx)
        self._narrow()
        self._supersede()
        replacing.reconcile(tx)
        for n in tx.column(
            "SELECT DISTINCT n FROM living JOIN contents a ON a.item = n JOIN contents b "
            "ON b.gist = a.gist AND b.item <= ?1 WHERE n > ?1 AND status = 'active'",
            self._newest,
        ):
            merging.absorb(tx, n)


def read(file: Input, intake: Intake) -> None:
    try:
        _restore(file, intake)
    except Unreadable as error:  # which would keep the part before it
        raise Invalid(f"cannot import {file.name}: {error}") from None


def _restore(file: Input, intake: Intake) -> None:
    def refuse(where: str, reason: str) -> NoReturn:
        raise Invalid(f"{file.name}, {where}: {reason}. Mend it, or export it again") from None

    lines = jsonstream.records(file, refuse, "line", limit=_LONGEST_LINE)
    where, header = next(lines, ("line 1", {}))
    if header.get("format") != FORMAT:
        raise Invalid(f"{file.name} does not begin as {FORMAT} does. Check the path, or upgrade")
    restoration = _Restoration(intake)
    for count, (where, line) in enumerate(lines):
        kind, restoration.where = line.get("type"), where
        if kind == "end":
            if line.get("lines") != count or next(lines, None):
                refuse(where, "the count of lines is wrong, so some were lost or added")
            restoration.finish()
            return
        if kind not in ("item", "edges", "consolidation", "consent", "record", "tombstone"):
            refuse(where, "an unknown type of line")
        try:
            getattr(restoration, kind)(line)
        except Invalid as error:
            refuse(where, str(error))
        except KeyError as missing:
            refuse(where, f"the field {missing} is missing")
        except (TypeError, ValueError, AttributeError):
            refuse(where, "a field has the wrong type or form")
    refuse(where, "the file stops here, before its end")
