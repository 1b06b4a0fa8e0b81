"""The objects and attributes that a store holds, and what the attributes say about them.

Each version is an item. Its episode holds the envelope exactly, under the id `cm2:UUID:VERSION`.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from seed.memory.cm2 import envelope
from seed.memory.cm2.envelope import Envelope
from seed.memory.items import merging
from seed.memory.items import rows as item_rows
from seed.memory.items.rows import Content, Origin, Scope
from seed.memory.store.database import Row, Transaction, many

PREFIX = "cm2:"
LOCAL = "cm2"  # the source of what was made here
ACTS = ("governed", "canonical")  # the records of Govern and Save As


def entry(found: Envelope) -> str:
    return f"{PREFIX}{found.uuid}:{found.version:020}"


def is_local(row: Row) -> bool:
    return bool(row["entry"].startswith(PREFIX) and row["source"] == LOCAL)


def version(row: Row) -> int:
    return int(row["entry"].rpartition(":")[2])


def content(found: Envelope) -> Content:
    """Forgetting follows equal texts, so one that says nothing of its own is given its UUID."""
    if found.table == "ea":
        return Content(f"CM-2 attribute {found.uuid}", "attribute")
    return Content(
        found.body.replace("\r\n", "\n").strip() or f"CM-2 object {found.uuid}", "object"
    )


def held(tx: Transaction, start: str = "") -> list[Row]:
    """The versions of every object whose UUID begins so, oldest first."""
    return tx.rows(
        "SELECT living.*, e.id AS entry, source, agent FROM episodes e CROSS JOIN living "
        "ON n = item WHERE e.id >= ?1 AND e.id < ?1 || '~' AND status != 'merged' "
        "ORDER BY e.id, n",
        PREFIX + start,
    )


def forgotten(tx: Transaction, uuid: str) -> bool:
    return bool(
        tx.row("SELECT 1 FROM tombstones WHERE id > ?1 AND id < ?1 || '~'", f"{PREFIX}{uuid}:")
    )


def opened(tx: Transaction, row: Row) -> Envelope:
    """Attributes are read at every recall, so they are kept parsed. An item never changes."""
    parsed: dict[int, Envelope] = tx.cache.setdefault("cm2", {})
    if row["n"] in parsed:
        return parsed[row["n"]]
    found = envelope.parse(tx.column("SELECT text FROM episodes WHERE item = ?", row["n"])[0])
    if found.table == "ea":
        parsed[row["n"]] = found
    return found


def store(tx: Transaction, found: Envelope, source: str, agent: str = "") -> int:
    versions = held(tx, found.uuid)
    last = versions[-1] if versions else None
    origin = Origin(source, agent=agent, evidence=found.text, entry=entry(found))
    n = item_rows.add(tx, content(found), origin, Scope.after(versions))
    if last:
        newer, older = (n, last["n"]) if found.version > version(last) else (last["n"], n)
        item_rows.link(tx, newer, "supersedes", older)
        item_rows.set_status(tx, older, "superseded")
    # An attribute of one object is forgotten with it. One of several must go on serving the rest.
    if len(found.targets) == 1:
        for target in held(tx, found.targets[0])[-1:]:
            item_rows.link(tx, n, "came_from", target["n"])
    return n


def keep_context(tx: Transaction, numbers: Iterable[int]) -> None:
    """Make the attributes and bubbles of these items last as long as they do.

    An object that outlived them would fall out of its bubble, or be out of reach inside it.
    """
    if not (wanted := set(numbers)):
        return
    now = Session(tx)
    for uuid, row in now.current.items():
        if row["n"] in wanted:
            tx.run(
                "UPDATE items SET expires = ?1 WHERE expires < ?1 "
                "AND n IN (SELECT value FROM json_each(?2))",
                *(row["expires"], many(now.current[each]["n"] for each in now.qualified([uuid]))),
            )


def reconcile(tx: Transaction) -> None:
    """After two stores have been joined: one item for a version, and one current version."""
    for _, group in itertools.groupby(held(tx), lambda row: row["entry"]):
        # The most guarded copy is the one that stays.
        kept, *copies = sorted(
            group, key=lambda r: (-r["sensitive"], r["audience"] == item_rows.EVERYONE)
        )
        for row in copies:
            if opened(tx, row).digest == opened(tx, kept).digest:
                merging.merge(tx, kept, [row])
            else:
                _set_aside(tx, row, "A.9.3: the same version is held with another body")
    for *earlier, current in Session(tx).versions.values():
        item_rows.supersede(tx, current["n"], earlier)


def _set_aside(tx: Transaction, row: Row, reason: str) -> None:
    item_rows.set_status(tx, row["n"], "retired")
    tx.run("UPDATE items SET kind = 'quarantined' WHERE n = ?", row["n"])
    tx.run(
        "UPDATE contents SET text = ?, why = ? WHERE item = ?",
        opened(tx, row).text,
        reason,
        row["n"],
    )
    tx.run("UPDATE episodes SET id = '' WHERE item = ?", row["n"])


class Session:
    """A reading of the store as it is now. Make another after a change."""

    def __init__(self, tx: Transaction) -> None:
        self.tx = tx
        self.versions: dict[str, list[Row]] = {}
        for row in held(tx):
            self.versions.setdefault(row["entry"].split(":")[1], []).append(row)
        self.current = {uuid: rows[-1] for uuid, rows in self.versions.items()}
        self.attributes = [
            opened(tx, row) for row in self.current.values() if row["kind"] == "attribute"
        ]

    @cached_property
    def _about(self) -> dict[str, list[tuple[Envelope, int | None]]]:
        """The attributes of each UUID, with the version that each speaks of, if only of one."""
        about = defaultdict(list)
        for attribute in self.attributes:
            pinned = attribute.fields.get("versions") or [None] * len(attribute.targets)
            for target, pin in zip(attribute.targets, pinned, strict=True):
                about[target].append((attribute, pin))
        return about

    def about(self, uuid: str) -> list[Envelope]:
        return [attribute for attribute, _ in self._about.get(uuid, ())]

    def states(self, uuid: str, row: Row) -> set[str]:
        """A change made here inherits neither Govern nor Save As: nobody has yet done them to it."""
        states = set()
        for attribute, pin in self._about.get(uuid, ()):
            state = attribute.fields.get("state")
            unseen = state in ACTS and pin is None and is_local(row)
            if state and pin in (None, version(row)) and not unseen:
                states.add(state)
        return states

    def bubbles(self, uuid: str) -> set[str]:
        return {attribute.bubble for attribute in self.about(uuid) if attribute.bubble}

    @cached_property
    def _members(self) -> dict[str, set[str]]:
        members: dict[str, set[str]] = defaultdict(set)
        for attribute in self.attributes:
            if attribute.bubble:
                members[attribute.bubble].update(attribute.targets)
        return members

    def within(self, uuids: Iterable[str]) -> set[str]:
        """These, and whatever is in those that are bubbles, through any that were placed in them."""
        found, waiting = set(), list(uuids)
        while waiting:
            if (uuid := waiting.pop()) not in found:
                found.add(uuid)
                waiting += self._members.get(uuid, ())
        return found

    def beyond(self, bubble: str | None) -> set[str]:
        """What lies in other bubbles only. A bubble's own title can be seen from outside."""
        bounded = set().union(*self._members.values()) - self._members.keys()
        return bounded - self.within([bubble] if bubble else [])

    def out_of_sight(self, bubble: str | None) -> set[int]:
        """The items that recall leaves out: those in other bubbles, and the deprecated."""
        deprecated = (
            uuid for uuid, row in self.current.items() if "deprecated" in self.states(uuid, row)
        )
        return self.numbers(self.beyond(bubble).union(deprecated))

    def with_context(self, uuids: Iterable[str]) -> set[str]:
        """What a Save As of these holds: their members, attributes and enclosing bubbles."""
        return self.qualified(self.within(uuids))

    def qualified(self, uuids: Iterable[str], *, bubbles: bool = True) -> set[str]:
        """These, with their attributes and the bubbles that enclose them."""
        found, waiting = set(), list(uuids)
        while waiting:
            if (uuid := waiting.pop()) not in found and uuid in self.current:
                found.add(uuid)
                waiting += [attribute.uuid for attribute in self.about(uuid)]
                waiting += self.bubbles(uuid) if bubbles else ()
        return found

    def surface(self, bubble: str | None) -> tuple[set[str], set[str]]:
        """What a rehydration gives, and every UUID that is to be accounted for."""
        attributes = {attribute.uuid for attribute in self.attributes}
        if bubble:
            referred = self.within([bubble])
            waiting = list(referred)
        else:
            referred = self._members.keys() - self.current.keys()
            waiting = list(self.current.keys() - attributes - self.beyond(None))
            # An attribute of nothing that is held has no other place to be seen.
            waiting += [
                each.uuid
                for each in self.attributes
                if not each.bubble and not any(uuid in self.current for uuid in each.targets)
            ]
        found = self.qualified(waiting, bubbles=False)
        for attribute in self.attributes:
            if attribute.uuid in found:
                referred.update(attribute.targets)
        return found, referred

    def meant_to_last(self) -> set[str]:
        """What has a governed version, with the attributes and bubbles that qualify it."""
        return self.qualified(
            uuid
            for uuid, rows in self.versions.items()
            if any(self.states(uuid, row).intersection(ACTS) for row in rows)
        )

    def is_act(self, uuid: str) -> bool:
        row = self.current[uuid]
        return row["kind"] == "attribute" and opened(self.tx, row).fields.get("state") in ACTS

    def saved(self) -> set[int]:
        """The items that some Save As has written out, with the earlier versions that it wrote."""
        numbers: set[int] = set()
        for uuid, rows in self.versions.items():
            ends = [i + 1 for i, row in enumerate(rows) if "canonical" in self.states(uuid, row)]
            numbers.update(row["n"] for row in rows[: max(ends, default=0)])
        return numbers

    def numbers(self, uuids: Iterable[str]) -> set[int]:
        return {row["n"] for uuid in uuids for row in self.versions.get(uuid, ())}
