"""`vault.memory.cm2`: making objects, a person's acts on them, and bringing them back."""

import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from seed.memory import limits
from seed.memory.cm2 import envelope, session
from seed.memory.cm2.session import ACTS, LOCAL, Session
from seed.memory.files.intake import source_of
from seed.memory.items import consent, forgetting, rows
from seed.memory.store.database import Row, Transaction
from seed.memory.store.life_cycle import Store
from seedwire import files
from seedwire.errors import Erased, Invalid, Refused, Unavailable, disk_errors

_WEIGHTLESS = ("draft", "parked", "session-durable")  # the states that an agent may record
_NAMED = 5  # UUIDs that a refusal lists

Absence = Literal["forgotten", "not held", "withheld", "over budget"]


@dataclass(frozen=True)
class Artefact:
    """One version of an object or an attribute. `text` is its envelope, exactly."""

    uuid: str
    type: Literal["object", "bubble", "attribute"]
    created_at: str
    updated_at: int | None
    body: str = field(repr=False)
    text: str = field(repr=False)
    targets: tuple[str, ...]
    bubbles: tuple[str, ...]
    states: tuple[str, ...]
    item: str
    """Its id in live memory, for `inspect`, `scope` and `forget`."""
    source: str = field(repr=False)
    arrived: int
    saved_to: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True)
class Rehydrated:
    bubble: str | None
    artefacts: tuple[Artefact, ...]
    absent: dict[str, Absence]
    """What belongs here, or is referred to, and is not among the artefacts."""


@dataclass(frozen=True)
class Quarantined:
    item: str
    reason: str
    file: str = field(repr=False)
    source: str = field(repr=False)
    text: str = field(repr=False)


def _visible(tx: Transaction, row: Row, agent: str | None) -> bool:
    if agent is None:
        return True
    return rows.admits(row, agent) and (
        not row["sensitive"] or consent.fresh(tx, "sensitive", agent)
    )


def _find(tx: Transaction, typed: str, agent: str | None = None) -> str:
    start = limits.text(typed, "UUID", limits.NAME, required=True).strip().lower()
    rows = {row["entry"].split(":")[1]: row for row in session.held(tx, start)}
    uuids = [uuid for uuid, row in rows.items() if _visible(tx, row, agent)]
    if len(uuids) > 1:
        raise Invalid("several objects begin with that UUID: give more of it")
    if uuids:
        return str(uuids[0])
    if session.forgotten(tx, start):
        raise Erased("that object has been forgotten")
    raise Invalid("that object is absent: it expired, was torn down or was never here. Import it")


def find_bubble(tx: Transaction, typed: str, agent: str | None = None) -> str:
    uuid = _find(tx, typed, agent)
    found = session.opened(tx, session.held(tx, uuid)[-1])
    if found.table != "eo" or found.fields.get("subtype") != envelope.BUBBLE:
        raise Invalid("that is not a Thought Bubble: `deepseed memory cm2 list` shows those")
    return uuid


def _artefact(now: Session, uuid: str, row: Row | None = None) -> Artefact:
    row = row or now.current[uuid]
    found = session.opened(now.tx, row)
    is_bubble = found.fields.get("subtype") == envelope.BUBBLE
    saves = [each for each in now.about(uuid) if each.fields.get("state") == "canonical"]
    states = now.states(uuid, row)
    return Artefact(
        uuid,
        "attribute" if found.table == "ea" else "bubble" if is_bubble else "object",
        found.fields["created_at"],
        found.version or None,
        found.body,
        found.text,
        found.targets,
        tuple(sorted(now.bubbles(uuid))),
        tuple(sorted(states)),
        row["id"],
        row["source"],
        row["created"],
        tuple(sorted({now.current[each.uuid]["source"] for each in saves})),
    )


def _artefacts(tx: Transaction, uuids: Iterable[str]) -> list[Artefact]:
    now = Session(tx)
    return [_artefact(now, uuid) for uuid in _in_order(now, uuids)]


def _in_order(now: Session, uuids: Iterable[str]) -> list[str]:
    """As they arrived, which ranks nothing: no state and no use moves one up."""
    return sorted(uuids, key=lambda uuid: now.versions[uuid][0]["n"])


def _record(tx: Transaction, targets: list[str], agent: str | None = None, **says: Any) -> str:
    if not targets:
        raise Invalid("name one or more objects by their UUIDs")
    made = envelope.compose("ea", tx.calendar, targets=targets, **says)
    session.store(tx, made, LOCAL, agent or "")
    return made.uuid


def _record_act(now: Session, uuids: list[str], state: str, source: str) -> list[str]:
    """An act speaks of the versions that the person had before them, and of no later one."""
    made = []
    for start in range(0, len(uuids), limits.GROUP):
        targets = uuids[start : start + limits.GROUP]
        versions = [session.version(now.current[uuid]) for uuid in targets]
        act = envelope.compose(
            "ea", now.tx.calendar, targets=targets, state=state, versions=versions
        )
        session.store(now.tx, act, source)
        made.append(act.uuid)
    return made


def _all(tx: Transaction, uuids: Iterable[str], agent: str | None = None) -> list[str]:
    return list(dict.fromkeys(_find(tx, each, agent) for each in limits.names(uuids, "UUID")))


class CM2:
    """No call takes a time: each comes from the host's clock. A UUID may be cut to a prefix."""

    def __init__(self, store: Store) -> None:
        self._store = store

    # What an agent may do.

    def create(self, body: str, *, bubble: str | None = None, agent: str | None = None) -> Artefact:
        """A new object, in a bubble if one is named. It never merges with an equal one."""
        return self._create(body, bubble, agent)

    def create_bubble(self, title: str, *, agent: str | None = None) -> Artefact:
        """A new, empty Thought Bubble."""
        return self._create(title, None, agent, subtype=envelope.BUBBLE)

    def _create(self, body: str, bubble: str | None, agent: str | None, **more: str) -> Artefact:
        limits.text(body, "body", limits.TEXT, required=True)
        with self._store.transaction() as tx:
            made = envelope.compose("eo", tx.calendar, body, **more)
            n = session.store(tx, made, LOCAL, agent or "")
            if bubble is not None:
                _record(tx, [made.uuid], agent, bubble=find_bubble(tx, bubble, agent))
                session.keep_context(tx, [n])
            return _artefacts(tx, [made.uuid])[0]

    def mark(self, state: str, *uuids: str, agent: str | None = None) -> Artefact:
        """Record a state, such as `draft` or `deprecated`. Returns the attribute that says it."""
        if not envelope.LABEL.fullmatch(limits.text(state, "state", limits.NAME)):
            raise Invalid("a state is one word: what needs more belongs in an object")
        if state.lower() in ACTS:
            raise Refused("only Govern and Save As give that state: use those", ["promotion"])
        if agent is not None and state not in _WEIGHTLESS:
            raise Refused(f"an agent may record only {', '.join(_WEIGHTLESS)}", ["promotion"])
        with self._store.transaction() as tx:
            made = _record(tx, _all(tx, uuids, agent), agent, state=state.lower())
            return _artefacts(tx, [made])[0]

    def rehydrate(
        self, bubble: str | None = None, *, agent: str | None = None, max_chars: int | None = None
    ) -> Rehydrated:
        """What is in one bubble, or outside them all, with its attributes. It changes nothing."""
        room = limits.TEXT * limits.HITS if max_chars is None else max_chars
        limits.whole(room, "max_chars", 1, limits.TEXT * limits.HITS)
        with self._store.transaction(durable=False) as tx:
            now = Session(tx)
            bubble = None if bubble is None else find_bubble(tx, bubble, agent)
            shown: list[Artefact] = []
            absent: dict[str, Absence] = {}
            wanted, referred = now.surface(bubble)
            for uuid in sorted(referred - now.current.keys()):
                absent[uuid] = "forgotten" if session.forgotten(tx, uuid) else "not held"
            for uuid in _in_order(now, wanted):
                if not _visible(tx, now.current[uuid], agent):
                    absent[uuid] = "withheld"
                elif len((artefact := _artefact(now, uuid)).text) > room:
                    absent[uuid] = "over budget"
                else:
                    room -= len(artefact.text)
                    shown.append(artefact)
            return Rehydrated(bubble, tuple(shown), absent)

    # What a person does. None of these may be offered to a model as a tool.

    def artefacts(self) -> list[Artefact]:
        """The current version of every object and attribute, in all bubbles."""
        with self._store.transaction(durable=False) as tx:
            return _artefacts(tx, Session(tx).current)

    def history(self, uuid: str) -> list[Artefact]:
        """Every version that is held, oldest first."""
        with self._store.transaction(durable=False) as tx:
            uuid, now = _find(tx, uuid), Session(tx)
            return [_artefact(now, uuid, row) for row in now.versions[uuid]]

    def revise(self, uuid: str, body: str) -> Artefact:
        """A new version with this body, which names the one before. That one stays as it was."""
        limits.text(body, "body", limits.TEXT, required=True)
        with self._store.transaction() as tx:
            uuid = _find(tx, uuid)
            last = session.opened(tx, session.held(tx, uuid)[-1])
            if last.table == "ea":
                raise Invalid("an attribute has no text to revise: forget it, and record another")
            if body.replace("\r\n", "\n") != last.body.replace("\r\n", "\n"):
                # Adding one to the last value would make a counter of what must be a real time.
                if tx.calendar // last.unit <= last.version or tx.calendar < last.moved:
                    raise Unavailable("the clock has not passed the last change: wait, or set it")
                n = session.store(tx, envelope.revised(last, tx.calendar, body), LOCAL)
                session.keep_context(tx, [n])
            return _artefacts(tx, [uuid])[0]

    def place(self, bubble: str, *uuids: str) -> Artefact:
        """Put objects in a bubble too. Placing another bubble opens that one to this one."""
        with self._store.transaction() as tx:
            placed = _all(tx, uuids)
            made = _record(tx, placed, bubble=find_bubble(tx, bubble))
            session.keep_context(tx, Session(tx).numbers(placed))
            return _artefacts(tx, [made])[0]

    def govern(self, *uuids: str, context: bool = False) -> list[Artefact]:
        """Mark these, or with none named everything, as meant to last. Nothing is written out.

        `context` adds all that a Save As of them would hold. Returns what was not yet governed.
        """
        with self._store.transaction() as tx:
            now = Session(tx)
            named = _all(tx, uuids) if uuids else now.current
            waiting = _ungoverned(now, now.with_context(named) if context else named)
            _record_act(now, waiting, "governed", LOCAL)
            return _artefacts(tx, waiting)

    @disk_errors()
    def save_as(self, folder: Path | str, *uuids: str) -> list[Artefact]:
        """Write these, or with none named everything, to a new folder: one file a version.

        They become canonical. Their members, attributes and bubbles go too, and must be governed.
        """
        folder = Path(folder).expanduser()
        files.check_free(folder)
        self._store.refuse_in_batch()  # it could be rolled back, and the files could not
        made = False
        try:
            with self._store.transaction() as tx:
                now = Session(tx)
                chosen = _in_order(now, now.with_context(_all(tx, uuids) if uuids else now.current))
                _check_governed(now, chosen)
                place = source_of(folder)
                chosen += _record_act(now, chosen, "canonical", place)
                folder.mkdir(0o700)
                made = True
                self._write(tx, folder, chosen)
                return _artefacts(tx, chosen)
        except BaseException:
            if made:
                shutil.rmtree(folder)
            raise

    def _write(self, tx: Transaction, folder: Path, uuids: list[str]) -> None:
        for uuid in uuids:
            for row in session.held(tx, uuid):
                self._store.give_way()
                found = session.opened(tx, row)
                name = ".".join(map(str, filter(None, (uuid, found.version, found.table))))
                with files.creating(folder / name, hide=False) as file:
                    file.write(found.text.encode())
        files.sync_folder(folder.absolute().parent)

    def quarantined(self) -> list[Quarantined]:
        """The files that did not comply, and why."""
        with self._store.transaction(durable=False) as tx:
            rows = tx.rows(
                "SELECT living.id, why, cue, source, c.text FROM living JOIN contents c "
                "ON c.item = n JOIN episodes e ON e.item = n WHERE kind = 'quarantined' ORDER BY n"
            )
            return [Quarantined(*row) for row in rows]

    def tear_down(self, *, governed: bool = False) -> int:
        """End the session: expunge what is not governed, or with `governed` all of it.

        Unlike `forget`, this lets a file be imported again. Returns how many items went.
        """
        with self._store.transaction() as tx:
            now = Session(tx)
            kept = set() if governed else now.meant_to_last()
            versions = sorted(now.numbers(now.current.keys() - kept))
            going = [each for n in versions for each in rows.with_repeats(tx, n)]
            going += tx.column("SELECT n FROM items WHERE kind = 'quarantined'")
            forgetting.delete(tx, going)
            tx.cache.pop("cm2", None)
            tx.rewrite |= bool(going)
            return len(going)


def _ungoverned(now: Session, uuids: Iterable[str]) -> list[str]:
    return [
        uuid
        for uuid in _in_order(now, uuids)
        if not now.is_act(uuid) and "governed" not in now.states(uuid, now.current[uuid])
    ]


def _check_governed(now: Session, chosen: list[str]) -> None:
    if not chosen:
        raise Invalid("there is no CM-2 object to save: create or import one")
    if waiting := _ungoverned(now, chosen):
        more = f" and {len(waiting) - _NAMED} more" if len(waiting) > _NAMED else ""
        raise Refused(
            f"not governed yet: {', '.join(waiting[:_NAMED])}{more}. "
            "Run `deepseed memory cm2 govern --context` on the same objects first",
            ["govern"],
        )
