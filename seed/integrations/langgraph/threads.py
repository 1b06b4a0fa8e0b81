"""One thread that was written in several stores, read as one conversation.

A thread that goes on in a fresh store starts a new chain of checkpoints, and waking the old store
puts both chains side by side. Each is a *part*, with a record under `["part", ID]`. A checkpoint is
joined to the parts before it as it is read. It then names them in `versions_seen`, which LangGraph
copies to every later checkpoint, so nothing is joined twice.
"""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.checkpoint.base import Checkpoint

from seed.memory.items.records import Record, Records

_JOINED = "__deepseed_parts__"  # in `versions_seen`, where no node has this name


def key(*names: str | int) -> str:
    return json.dumps(names)


def under(*names: str) -> str:
    """The prefix of every longer key."""
    return key(*names).removesuffix("]") + ","


def id_of(state: Record) -> str:
    return str(json.loads(state.key)[2])


@dataclass(frozen=True, order=True)
class Part:
    """A chain of the root graph's checkpoints. Their ids sort by time."""

    first: str
    last: str
    name: str


def parts_of(records: Records, thread: str) -> list[Part]:
    """Oldest first."""
    found = sorted(Part(*json.loads(each.value)) for each in records.scan(thread, under("part")))
    ids = map(id_of, records.scan(thread, under("state", "")))
    # The first release kept no record of parts.
    if older := list(itertools.takewhile(lambda id: not found or id < found[0].first, ids)):
        found.insert(0, _save(records, thread, Part(older[0], older[-1], older[0])))
    return found


def extend(records: Records, thread: str, id: str, parent: str | None) -> None:
    """Note a checkpoint that is about to be stored."""
    parts = parts_of(records, thread) or [Part(id, id, id)]
    part = next((each for each in parts if each.last == parent), parts[-1])
    _save(records, thread, Part(min(part.first, id), max(part.last, id), part.name))


def _save(records: Records, thread: str, part: Part) -> Part:
    value = json.dumps([part.first, part.last, part.name]).encode()
    records.put(thread, key("part", part.name), value)
    return part


def before(parts: list[Part], id: str) -> list[Part]:
    """The other parts that ended before this checkpoint, newest first."""
    return [each for each in reversed(parts) if each.last < id]


def states(records: Records, thread: str, part: Part) -> Iterator[Record]:
    """Newest first."""
    if last := records.get(thread, key("state", "", part.last)):
        yield last
    for record in records.scan(thread, under("state", ""), reverse=True):
        if id_of(record) < part.first:
            return
        if id_of(record) < part.last:
            yield record


def has_joined(checkpoint: Checkpoint, part: Part) -> bool:
    return part.name in checkpoint["versions_seen"].get(_JOINED, {})


def join(later: Checkpoint, part: Part, history: list[Checkpoint]) -> None:
    """Put a part before `later`. `history` is the end of that part, newest first.

    A saver is not told the graph's reducers. So a list is joined if it holds messages or has only
    ever grown, and of any other channel the later value stands.
    """
    earlier, values = history[0], later["channel_values"]
    for name, old in earlier["channel_values"].items():
        if name.startswith("__") or ":" in name:  # LangGraph's own, which would set old tasks going
            continue
        if name not in values:
            values[name] = old
            later["channel_versions"].setdefault(name, earlier["channel_versions"].get(name, 1))
        elif isinstance(old, list) and isinstance(new := values[name], list):
            past = (each["channel_values"].get(name) for each in reversed(history))
            if all(map(_is_message, old)) or _only_grew(past):
                again = {each.id for each in new if isinstance(each, BaseMessage) and each.id}
                values[name] = [m for m in old if getattr(m, "id", None) not in again] + new
    joined = later["versions_seen"].setdefault(_JOINED, {})
    joined.update(earlier["versions_seen"].get(_JOINED, {}), **{part.name: 1})


def _is_message(value: object) -> bool:
    return isinstance(value, BaseMessage) or (isinstance(value, dict) and "role" in value)


def _only_grew(values: Iterable[Any]) -> bool:
    lists = [each for each in values if isinstance(each, list) and each]
    is_kept = all(a == b[: len(a)] for a, b in itertools.pairwise(lists))
    return is_kept and len(set(map(len, lists))) > 1
