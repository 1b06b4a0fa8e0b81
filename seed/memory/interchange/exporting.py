"""Everything in the store, as JSON Lines that `restoring` reads back, or as Markdown to read."""

import base64
import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from seed.memory import limits
from seed.memory.cm2.session import Session, is_local
from seed.memory.files import outputs
from seed.memory.items import forgetting, ledger
from seed.memory.model import Exported, ExportFormat
from seed.memory.store.database import NEVER, RESTORED, Row, Transaction
from seed.memory.store.life_cycle import Store
from seed.memory.text import words
from seed.warning import warn
from seedwire import durations, files
from seedwire.errors import Unavailable, disk_errors
from seedwire.limits import MIB

FORMAT = "deepseed.memory.v1"
STANDING = ("sensitive", "confirmed", "abstract")
JUDGEMENT = ("agent", "confidence", "importance", "half_life", "used", "uses")
_PAGE = MIB  # characters read under the lock at a time
_MARKUP = re.compile(r"[\\`*_\[\]<&~|]")

Line = dict[str, Any]


def _lifetime(tx: Transaction, row: Row) -> Line:
    deadline = None if row["deadline"] >= NEVER else row["deadline"]
    expires = row["expires"] + tx.now - tx.horizon
    return {"created": row["created"], "expires": expires, "deadline": deadline}


def _episode(tx: Transaction, row: Row) -> Line:
    """It has an `expires` only if a repeat keeps the item for longer. Null says that it is past."""
    episode = {name: row[name] for name in ("entry", "source", "agent", "at", "evidence")}
    if row["sooner"] == 0:
        return episode
    if row["sooner"] is None or row["expires"] - row["sooner"] <= tx.horizon:
        return episode | {"source": "", "agent": "", "evidence": None, "expires": None}
    return episode | {"expires": _lifetime(tx, row)["expires"] - row["sooner"]}


def _item(tx: Transaction, row: Row) -> Line:
    judged = tx.rows("SELECT * FROM evaluations WHERE item = ? ORDER BY agent", row["n"])
    return {
        **{name: row[name] for name in ("id", "kind", "text", "spine", "why")},
        "trigger": row["cue"],
        "status": row["status"],
        "revision": row["revision"],
        "audience": json.loads(row["audience"]),
        **{name: bool(row[name]) for name in STANDING},
        **_lifetime(tx, row),
        "turn": row["speaker"] is not None,
        **({"speaker": row["speaker"]} if words.speaker_apart(row["speaker"], row["text"]) else {}),
        "follows": row["previous"],
        "episode": _episode(tx, row),
        "evaluations": [{name: each[name] for name in JUDGEMENT} for each in judged],
    }


def _edges(tx: Transaction, row: Row) -> Line:
    heads = tx.rows(
        "SELECT edges.kind, id FROM edges JOIN living ON n = head WHERE tail = ? ORDER BY 1, 2",
        row["n"],
    )
    return {"tail": row["id"], "heads": [list(head) for head in heads]}


def _record(tx: Transaction, row: Row) -> Line:
    return {
        **{name: row[name] for name in ("space", "scope", "key", "updated")},
        **_lifetime(tx, row),
        "value": base64.b64encode(row["value"]).decode(),
    }


# Each query takes the `place` that the last page ended on.
_PARTS: dict[str, tuple[str, Callable[[Transaction, Row], Line]]] = {
    "item": (
        "SELECT n AS place, a.*, c.text, spine, why, cue, e.id AS entry, source, agent, at, "
        "sooner, e.text AS evidence, (SELECT id FROM living WHERE n = a.follows) AS previous "
        "FROM living a JOIN contents c ON c.item = n JOIN episodes e ON e.item = n "
        "WHERE n > ? ORDER BY n",
        _item,
    ),
    "edges": (
        "SELECT n AS place, n, id FROM living WHERE n > ? "
        "AND EXISTS (SELECT 1 FROM edges WHERE tail = n) ORDER BY n",
        _edges,
    ),
    "consolidation": (
        "SELECT rowid AS place, record FROM consolidations "  # noqa: S608
        f"WHERE rowid > ? AND {ledger.IN_SIGHT} ORDER BY rowid",
        lambda _, row: json.loads(row["record"]),
    ),
    "consent": (
        "SELECT rowid AS place, * FROM consents WHERE rowid > ? ORDER BY rowid",
        lambda _, row: {name: row[name] for name in ("id", "scope", "subject", "given", "expires")},
    ),
    "record": (
        "SELECT r.rowid AS place, * FROM records r, moment WHERE place > ? "  # noqa: S608
        "AND expires > horizon AND deadline > now "
        f"AND space != '{RESTORED}' ORDER BY place",
        _record,
    ),
    "tombstone": (
        "SELECT id AS place, * FROM tombstones WHERE id > ? "  # noqa: S608
        f"AND id NOT GLOB '{forgetting.WAITING}*' ORDER BY id",
        lambda _, row: {"id": row["id"], "at": row["at"]},
    ),
}


def _json(line: Line) -> str:
    return json.dumps(line, ensure_ascii=False) + "\n"


def _plain(text: str) -> str:
    """Markdown that shows as this text: it can make no link, image, tag or heading."""
    escaped = _MARKUP.sub(r"\\\g<0>", text.replace("\r\n", "\n").strip())
    return "\n".join(re.sub(r"^(\s*)([#=-])", r"\1\\\2", line) for line in escaped.split("\n"))


class _Markdown:
    """Items under their sources. A repeat says nothing new, so it is left to the JSON Lines."""

    def __init__(self) -> None:
        self._source: str | None = None

    def __call__(self, line: Line) -> str:
        if line["status"] == "merged":
            return ""
        source, heading = line["episode"]["source"], ""
        if source != self._source:
            self._source = source
            heading = f"\n## {' '.join(_plain(source).split()) or 'No source'}\n"
        facts = [line["kind"], line["status"], *filter(line.get, STANDING)]
        facts += [durations.instant(line["episode"]["at"]), f"`{line['id']}`"]
        if line["audience"]:
            facts.append("for " + " ".join(_plain(", ".join(line["audience"])).split()))
        parts = [f"{part}: {line[part]}" for part in ("spine", "why", "trigger") if line[part]]
        quoted = _plain("\n\n".join([line["text"], *parts])).replace("\n", "\n> ")
        return f"{heading}\n{' · '.join(facts)}\n\n> {quoted}\n"


def _write(store: Store, file: BinaryIO, format: ExportFormat) -> Exported:
    """Pages are written outside the lock, so that a slow reader cannot keep a Harm Spike waiting."""
    with store.transaction(durable=False) as tx:
        name, saved, unsaved = tx.state.store, Session(tx).saved(), 0
    if asleep := [seed[:12] for seed in tx.state.dormant if not store.custody.is_gone(seed)]:
        warn(
            "part of the memory is dormant, and is not in this export: "
            f"wake seed {', '.join(asleep)}, and export again"
        )
    as_json = format == "jsonl"
    render = _json if as_json else _Markdown()
    file.write((_json({"type": "header", "format": FORMAT}) if as_json else "# Memory\n").encode())
    counts = dict.fromkeys(_PARTS if as_json else ["item"], 0)
    for part in counts:
        (query, shape), place, more = _PARTS[part], 0, True
        while more:
            page, size, more = [], 0, False
            with store.transaction(durable=False) as tx:
                if tx.state.store != name:
                    raise Unavailable("the memory was rewritten during the export: export again")
                rows = tx.run(query, place)
                for row in rows:
                    place = row["place"]
                    if part == "item" and is_local(row) and row["n"] not in saved:
                        unsaved += 1
                        continue
                    page.append(render({"type": part, **shape(tx, row)}))
                    size += len(page[-1])
                    if more := size > _PAGE:
                        break
                rows.close()
            counts[part] += len(page)
            file.write(outputs.spelled_out("".join(page)).encode())
    if as_json:
        file.write(_json({"type": "end", "lines": sum(counts.values())}).encode())
    return Exported(counts["item"], unsaved)


@disk_errors()
def run(store: Store, into: Path | BinaryIO, format: ExportFormat) -> Exported:
    limits.choice(format, "format", ExportFormat)
    if not isinstance(into, Path):
        return _write(store, into, format)
    # A file keeps nobody waiting, so it gets one transaction, and with that one moment's state.
    with files.creating(into, hide=False) as file, store.transaction(durable=False):
        return _write(store, file, format)
