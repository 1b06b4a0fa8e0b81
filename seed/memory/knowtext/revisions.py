"""Knowtext in the store: each value of a field is an item, which supersedes the one before."""

from seed.memory import limits
from seed.memory.files.intake import FORGOTTEN, Intake
from seed.memory.items import forgetting, merging, rows
from seed.memory.items.rows import Content, Scope
from seed.memory.knowtext import schema
from seed.memory.recall.relevance import View
from seed.memory.store.database import Row, Transaction
from seed.memory.text import words


def _revisions(tx: Transaction) -> dict[str, list[Row]]:
    """Each field's items, the current one last. A field's name is its items' trigger."""
    found: dict[str, list[Row]] = {}
    for row in tx.rows(
        "SELECT living.*, cue, digest FROM living CROSS JOIN contents ON item = n "
        "WHERE kind = 'field' ORDER BY status = 'active', status != 'merged', created, n"
    ):
        found.setdefault(row["cue"], []).append(row)
    return found


def values(tx: Transaction, agent: str | None) -> dict[str, str]:
    """The current fields. An agent gets those that it could recall."""
    current = {name: each[-1] for name, each in _revisions(tx).items()}
    seen = None if agent is None else View(tx, agent).load(row["n"] for row in current.values())
    return {
        name: rows.content_of(tx, row["n"]).text.removeprefix(f"{name}: ")
        for name, row in current.items()
        if row["status"] == "active" and (seen is None or row["n"] in seen)
    }


def reconcile(tx: Transaction) -> None:
    """After two stores have been joined, the later value of a field supersedes the other."""
    for *earlier, current in _revisions(tx).values():
        rows.supersede(tx, current["n"], earlier)


def _guarded(intake: Intake, earlier: list[Row]) -> bool:
    """An agent may not replace what it cannot read, nor what the person has vouched for."""
    active = [row for row in earlier if row["status"] == "active"]
    if not intake.agent or not active:
        return False
    seen = View(intake.tx, intake.agent).load(row["n"] for row in active)
    return any(row["confirmed"] or row["n"] not in seen for row in active)


def take(intake: Intake, text: str, *, replay: bool) -> None:
    """Without `replay`, a document that holds nothing new is an old one, and turns nothing back."""
    tx, history = intake.tx, _revisions(intake.tx)
    offered = []
    for section in schema.parse(text, intake.skip):
        where, value = f"line {section.line}", f"{section.name}: {section.body}"
        entry = words.fingerprint("knowtext", words.digest(value).hex()).hex()
        earlier = history.get(section.name, [])
        if section.unchanged:
            intake.unchanged += 1
        elif len(value) > limits.TEXT:
            intake.skip(where, f"longer than {limits.TEXT:,} characters")
        elif _guarded(intake, earlier):
            intake.skip(where, "only the person may change this field")
        elif forgetting.buried(tx, entry):
            intake.skip(where, FORGOTTEN)
        else:
            known = words.digest(value) in {row["digest"] for row in earlier}
            offered.append((section, value, entry, known))
    replay = replay or not all(known for *_, known in offered)
    for section, value, entry, known in offered:
        earlier = _revisions(tx).get(section.name, [])
        last = earlier[-1] if earlier and earlier[-1]["status"] == "active" else None
        same = last and last["digest"] == words.digest(value)
        content, origin = Content(value, "field", trigger=section.name), intake.origin(entry)
        if same or (known and (section.past or not replay)):
            intake.unchanged += 1
            if last and replay and not section.past:  # said again, so it is kept for longer
                n = rows.add(tx, content, origin, Scope.after([last]))
                merging.merge(tx, last, tx.rows("SELECT * FROM items WHERE n = ?", n))
        elif section.past and last:
            intake.add_behind(content, origin, last)
        else:
            intake.add(content, origin, earlier)
