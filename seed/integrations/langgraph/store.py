"""LangGraph's long-term store."""

import asyncio
import json
import operator
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any

from langchain_core.runnables.config import var_child_runnable_config
from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    validate_op_namespace,
)

from seed.integrations import outage
from seed.memory import Memory
from seed.memory.items import index
from seed.memory.items.records import Record, Records, to_json
from seedwire.errors import Invalid

_SPACE = "langgraph store"
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class SeedStore(BaseStore):
    """`graph.compile(store=SeedStore(vault.memory))`. Reading never extends a value's life.

    While the memory is shut, reads find nothing and a run's `put` is dropped, with a warning.
    A `put` outside a run raises, and so does any `delete`, which the wake would undo.
    """

    supports_ttl = True

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        ops = list(ops)
        for op in ops:
            validate_op_namespace(op)
        puts = [op for op in ops if isinstance(op, PutOp)]
        try:
            with outage.opened(self._memory, _SPACE) as records:
                # As in LangGraph's own stores, a batch's reads see none of its writes.
                results = [_read(records, op) for op in ops]
                for op in puts:
                    _write(records, op)
        except outage.Shut as shut:
            is_in_run = var_child_runnable_config.get() is not None
            if any(op.value is None or not is_in_run for op in puts):
                raise shut.error from None
            shut.warn()
            return [None if isinstance(op, GetOp | PutOp) else [] for op in ops]
        return results

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))


def _scope(namespace: tuple[str, ...]) -> str:
    return ".".join(namespace)  # LangGraph allows no dot in a label


def _namespace(scope: str) -> tuple[str, ...]:
    return tuple(scope.split(".")) if scope else ()


def _fields(record: Record) -> dict[str, Any]:
    return {
        "namespace": _namespace(record.scope),
        "key": record.key,
        "value": json.loads(record.value),
        "created_at": datetime.fromtimestamp(record.created / 1000, UTC),
        "updated_at": datetime.fromtimestamp(record.updated / 1000, UTC),
    }


def _write(records: Records, op: PutOp) -> None:
    if op.value is None:
        records.delete(_scope(op.namespace), op.key)
    else:
        ttl = None if op.ttl is None else op.ttl * 60
        records.put(_scope(op.namespace), op.key, to_json(dict(op.value)), ttl=ttl)


def _read(records: Records, op: Op) -> Result:
    if isinstance(op, GetOp):
        record = records.get(_scope(op.namespace), op.key)
        return Item(**_fields(record)) if record else None
    if isinstance(op, SearchOp):
        return _search(records, op)
    if isinstance(op, ListNamespacesOp):
        found = {
            namespace[: op.max_depth]
            for namespace in map(_namespace, records.scopes())
            if all(_fits(namespace, condition) for condition in op.match_conditions or ())
        }
        return sorted(found)[op.offset : op.offset + op.limit]
    return None


def _search(records: Records, op: SearchOp) -> list[SearchItem]:
    prefix = tuple(op.namespace_prefix)
    found = [
        item
        for scope in records.scopes()
        if _namespace(scope)[: len(prefix)] == prefix
        for item in (SearchItem(**_fields(record)) for record in records.scan(scope))
        if all(_passes(item.value.get(key), test) for key, test in (op.filter or {}).items())
    ]
    if op.query:
        scores = index.score_texts(op.query, [_text(item.value) for item in found])
        for place, score in scores.items():
            found[place].score = score
        found.sort(key=lambda item: -(item.score or 0))
    return found[op.offset : op.offset + op.limit]


def _text(value: object) -> str:
    if isinstance(value, dict | list):
        return " ".join(map(_text, value.values() if isinstance(value, dict) else value))
    return "" if value is None else str(value)


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(namespace[::step], condition.path[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(want in ("*", got) for got, want in pairs)


def _passes(value: Any, test: Any) -> bool:
    if isinstance(test, dict):
        if any(key.startswith("$") for key in test):
            return all(_compares(value, name, operand) for name, operand in test.items())
        return isinstance(value, dict) and all(_passes(value.get(k), t) for k, t in test.items())
    if isinstance(test, list | tuple):
        same_length = isinstance(value, list) and len(value) == len(test)
        return same_length and all(map(_passes, value, test))
    return bool(value == test)


def _compares(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in _ORDERINGS:
        raise Invalid(f"a filter's operator must be $eq, $ne, {', '.join(_ORDERINGS)}")
    try:
        return bool(_ORDERINGS[name](float(value), float(operand)))
    except (TypeError, ValueError):
        both_text = isinstance(value, str) and isinstance(operand, str)
        return both_text and bool(_ORDERINGS[name](value, operand))
