"""Propose, review, apply and undo. An agent proposes; a person decides."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from governance.rules.council.modes import Act, Mode, allows
from seed.memory import extras, limits
from seed.memory.items import consent, ledger, merging, replacing
from seed.memory.items import rows as item_rows
from seed.memory.items.ledger import Consolidation, Operation, Stage
from seed.memory.items.rows import Content, Origin, Scope
from seed.memory.model import Primitive
from seed.memory.recall import drift
from seed.memory.scrub import rules
from seed.memory.store import state
from seed.memory.store.database import Row, Transaction
from seed.memory.store.life_cycle import Store
from seedwire.errors import Invalid, Refused

_NOTE = 2000  # characters in a criterion or an account of loss


class Consolidations:
    """`vault.memory.consolidations`. Give `agent` when an agent is the one who proposes."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def propose_merge(
        self, ids: Iterable[str], *, criterion: str = "", agent: str | None = None
    ) -> Consolidation:
        """Propose that the items say the same thing, and that the first stand for them all."""
        return self._propose("merge", ids, agent, criterion=criterion)

    def propose_summary(
        self,
        ids: Iterable[str],
        text: str,
        *,
        loss: str = "",
        criterion: str = "",
        agent: str | None = None,
    ) -> Consolidation:
        """Propose a new item that sums these up. `loss` says what it leaves out."""
        Content(text, "summary")
        return self._propose("summary", ids, agent, criterion=criterion, text=text, loss=loss)

    def propose_retirement(
        self, ids: Iterable[str], *, criterion: str = "", agent: str | None = None
    ) -> Consolidation:
        """Propose to take the items out of recall. They stay on record."""
        return self._propose("retirement", ids, agent, criterion=criterion)

    def propose_promotion(
        self,
        came_from: Iterable[str],
        *,
        kind: Primitive,
        spine: str,
        why: str,
        trigger: str,
        rhymes_with: str,
        changes: str,
        text: str = "",
        keep: Iterable[str] = (),
        agent: str | None = None,
    ) -> Consolidation:
        """Propose an abstracted primitive. The proposal holds only the scrubbed text."""
        limits.choice(kind, "kind", Primitive)
        draft = Content(text or spine, kind, spine, why, trigger)
        model = extras.tagger(state.read(self._store.folder).names_model)
        keep = limits.names(keep, "word to keep")
        scrubbed = {
            part: rules.scrub(getattr(draft, part), keep=keep, model=model).text
            for part in ("text", "spine", "why", "trigger")
        }
        Content(kind=kind, **scrubbed)
        with self._store.transaction() as tx:
            edges = {
                "rhymes_with": item_rows.find(tx, rhymes_with, agent)["id"],
                "changes": item_rows.find(tx, changes, agent)["id"],
            }
            return self._propose("promotion", came_from, agent, kind=kind, **scrubbed, **edges)

    def _propose(
        self, operation: Operation, ids: Iterable[str], agent: str | None, **fields: Any
    ) -> Consolidation:
        for note in ("criterion", "loss"):
            limits.text(fields.get(note, ""), note, _NOTE)
        proposer = limits.text(agent or "participant", "agent", limits.NAME)
        with self._store.transaction() as tx:
            tx.refuse_if_overtaken()
            found = [item_rows.find_active(tx, id, agent) for id in limits.names(ids, "item id")]
            rows = list({row["n"]: row for row in found}.values())
            if len(rows) < (2 if operation == "merge" else 1):
                raise Invalid(f"too few items for a {operation}: name more")
            _check_inputs(tx, operation, rows)
            inputs = {row["id"]: row["revision"] for row in rows}
            record = Consolidation(
                item_rows.new_id(), operation, "proposed", inputs, proposer, tx.now
            )
            return ledger.save(tx, replace(record, **fields))

    def get(self, id: str) -> Consolidation:
        with self._store.transaction(durable=False) as tx:
            return ledger.find(tx, id)

    def list(self, stage: Stage | None = None) -> list[Consolidation]:
        if stage is not None:
            limits.choice(stage, "stage", Stage)
        while True:
            with self._store.transaction(durable=False) as tx:
                if not merging.catch_up(tx):
                    return [
                        record for record in ledger.matching(tx) if stage in (None, record.stage)
                    ]

    def review(self, id: str, *, approve: bool, by: str = "participant") -> Consolidation:
        """Record a person's decision. Approving a promotion logs their consent to its text."""
        limits.text(by, "approver", limits.NAME, required=True)
        with self._store.transaction() as tx:
            record = _at(ledger.find(tx, id), "proposed", "approved")
            if approve and record.operation == "promotion":
                record = replace(record, consent=consent.give(tx, "promote", record.id).id)
            stage: Stage = "approved" if approve else "rejected"
            return ledger.save(tx, replace(record, stage=stage, approver=by, reviewed=tx.now))

    def apply(self, id: str) -> Consolidation:
        """Carry out an approved proposal, whole, if its inputs are as they were. Safe to repeat."""
        with self._store.transaction() as tx:
            record = _at(ledger.find(tx, id), "proposed", "approved", "applied")
            if record.stage == "applied":
                return record
            rows = [item_rows.find(tx, id) for id in record.inputs]
            if all(row["revision"] == record.inputs[row["id"]] for row in rows):
                _check_gates(tx, record, self._store.custody.mode())
                _check_inputs(tx, record.operation, rows)
                output = _carry_out(tx, record, rows)
                done = replace(record, stage="applied", applied=tx.now, output=output)
                return ledger.save(tx, done)
            ledger.save(tx, replace(record, stage="stale"))
        raise Refused(
            "an input has changed since this was proposed: propose it again", ["revision"]
        )

    def undo(self, id: str, *, by: str = "participant") -> Consolidation:
        """Reverse an applied record. Returns the new record that says so."""
        limits.text(by, "approver", limits.NAME, required=True)
        with self._store.transaction() as tx:
            record = _at(ledger.find(tx, id), "applied")
            return ledger.note_undone(tx, record, _reverse(tx, record), by)

    def export(self) -> str:
        """Every record as W3C PROV-JSON: ids, agents and times, but no remembered text."""
        from seed.memory import provenance

        return provenance.export(self.list())


def _at(record: Consolidation, *stages: Stage) -> Consolidation:
    if record.stage not in stages:
        raise Invalid(f"that proposal is {record.stage}, and must be {' or '.join(stages)}")
    return record


def _check_inputs(tx: Transaction, operation: Operation, rows: list[Row]) -> None:
    if any(item_rows.rivals(tx, row["n"]) for row in rows):
        raise Refused("an input is disputed: a person must resolve that first", ["dispute"])
    if operation == "merge":
        for row in rows[1:]:
            if reason := merging.obstacle(tx, rows[0], row):
                raise Refused(
                    f"these items differ in {reason}, so they never merge: "
                    "correct or retire one, or summarise them",
                    [reason],
                )
    elif operation != "retirement":
        Scope().narrowed(rows)


def _check_gates(tx: Transaction, record: Consolidation, mode: str) -> None:
    failed = {}
    if record.stage != "approved":
        failed["review"] = "a person must approve it"
    if record.operation == "promotion":
        if not consent.fresh(tx, "promote", record.id):
            failed["consent"] = "it needs fresh consent, which approving it gives"
        if not allows(Mode(mode), Act.PROMOTE):
            failed["mode"] = f"the network is in {mode} mode, so wait"
        if drift.raised(tx):
            failed["drift"] = "the drift flag is up, so run `deepseed memory what-changed`"
    if failed:
        raise Refused(f"this cannot be applied yet: {'; '.join(failed.values())}", failed)


def _carry_out(tx: Transaction, record: Consolidation, rows: list[Row]) -> str:
    """Returns the id of the item that it makes, if any."""
    if record.operation == "merge":
        merging.merge(tx, rows[0], rows[1:])
        return ""
    if record.operation == "retirement":
        for row in rows:
            item_rows.set_status(tx, row["n"], "retired")
        return ""
    content = Content(record.text, record.kind, record.spine, record.why, record.trigger)
    origin = Origin(source=f"consolidation {record.id}", agent=record.proposer)
    promoted = record.operation == "promotion"
    n = item_rows.add(tx, content, origin, Scope(), rows, abstract=promoted)
    if promoted:
        item_rows.link(tx, n, "rhymes_with", item_rows.find(tx, record.rhymes_with)["n"])
        item_rows.link(tx, n, "changes", item_rows.find(tx, record.changes)["n"])
    return item_rows.load(tx, n).id


def _reverse(tx: Transaction, record: Consolidation) -> list[Row]:
    if record.operation == "undo":
        raise Invalid("an undo cannot be undone: propose the change again")
    if record.operation == "replacement":
        return replacing.reverse(tx, record)
    if record.output:
        output = item_rows.find(tx, record.output)
        built_on = tx.row(
            "SELECT 1 FROM edges JOIN living ON n = tail "
            "WHERE head = ? AND edges.kind = 'came_from' AND status != 'retired'",
            output["n"],
        )
        if built_on:
            raise Refused("other items came from its result: retire them first", ["dependents"])
        item_rows.set_status(tx, output["n"], "retired")
        return [output]
    rows = [item_rows.find(tx, id) for id in record.inputs]
    if record.operation == "merge":
        merging.unmerge(tx, rows[0], rows[1:])
    else:
        for row in rows:
            item_rows.set_status(tx, row["n"], "active")
    return rows
