"""LangGraph's checkpoint saver.

A thread is one scope. Its keys are JSON lists, `["state", namespace, checkpoint]` and
`["write", namespace, checkpoint, task, index]`, so that a key's prefix selects a checkpoint's rows.
"""

import asyncio
import itertools
import json
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol

from seed.memory import Memory
from seed.memory.items.records import Record, Records
from seedwire.errors import Invalid

_SPACE = "langgraph thread"


def _key(*parts: str | int) -> str:
    return json.dumps(parts)


def _under(*parts: str) -> str:
    return _key(*parts).removesuffix("]") + ","


def _address(config: RunnableConfig) -> tuple[str, str]:
    options = config["configurable"]
    return str(options["thread_id"]), options.get("checkpoint_ns", "")


def _config(thread: str, namespace: str, checkpoint: str) -> RunnableConfig:
    address = {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint}
    return {"configurable": address}


class SeedSaver(BaseCheckpointSaver[int]):
    """`graph.compile(checkpointer=SeedSaver(vault.memory))`."""

    def __init__(self, memory: Memory, *, serde: SerializerProtocol | None = None) -> None:
        super().__init__(serde=serde)
        self._memory = memory

    def _pack(self, header: list[Any], *values: object) -> bytes:
        typed = [self.serde.dumps_typed(value) for value in values]
        line = json.dumps([header, [(kind, len(data)) for kind, data in typed]])
        return b"".join([line.encode(), b"\n", *(data for _, data in typed)])

    def _unpack(self, record: Record) -> Iterator[Any]:
        """The header's fields, then the values, each decoded only when it is reached."""
        line, _, rest = record.value.partition(b"\n")
        header, parts = json.loads(line)
        yield from header
        for kind, size in parts:
            yield self.serde.loads_typed((kind, rest[:size]))
            rest = rest[size:]

    def _summary(self, record: Record) -> tuple[str | None, dict[str, Any]]:
        parent, metadata = itertools.islice(self._unpack(record), 2)
        return parent, metadata

    def _tuple(self, records: Records, record: Record) -> CheckpointTuple:
        _, namespace, id = json.loads(record.key)
        parent, metadata, checkpoint = self._unpack(record)
        writes = []
        for write in records.scan(record.scope, _under("write", namespace, id)):
            *_, task, index = json.loads(write.key)
            path, channel, value = self._unpack(write)
            writes.append(((path, task, index), (task, channel, value)))
        return CheckpointTuple(
            _config(record.scope, namespace, id),
            checkpoint,
            metadata,
            _config(record.scope, namespace, parent) if parent else None,
            [write for _, write in sorted(writes, key=lambda entry: entry[0])],
        )

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        thread, namespace = _address(config)
        with self._memory.records(_SPACE) as records:
            if id := get_checkpoint_id(config):
                record = records.get(thread, _key("state", namespace, id))
            else:
                record = next(records.scan(thread, _under("state", namespace), reverse=True), None)
            return self._tuple(records, record) if record else None

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        options = config["configurable"] if config else {}
        namespace, only = options.get("checkpoint_ns"), options.get("checkpoint_id")
        prefix = _under("state") if namespace is None else _under("state", namespace)
        end = get_checkpoint_id(before) if before else None
        with self._memory.records(_SPACE) as records:
            threads = [str(options["thread_id"])] if "thread_id" in options else records.scopes()
            found = [
                (id, record)
                for thread in threads
                for record in records.scan(thread, prefix)
                if (id := json.loads(record.key)[2]) == (only or id) and (not end or id < end)
            ]
            wanted = (
                record
                for _, record in sorted(found, key=lambda entry: entry[0], reverse=True)
                if all(self._summary(record)[1].get(k) == v for k, v in (filter or {}).items())
            )
            # Read in full: a generator would hold the store's lock while the caller dawdles.
            return iter([self._tuple(records, r) for r in itertools.islice(wanted, limit)])

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        # Each checkpoint is stored whole, so that it does not lean on older ones that will expire.
        thread, namespace = _address(config)
        described = get_checkpoint_metadata(config, metadata)
        value = self._pack([get_checkpoint_id(config)], described, checkpoint)
        with self._memory.records(_SPACE) as records:
            records.put(thread, _key("state", namespace, checkpoint["id"]), value)
        return _config(thread, namespace, checkpoint["id"])

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        thread, namespace = _address(config)
        checkpoint = config["configurable"]["checkpoint_id"]
        with self._memory.records(_SPACE) as records:
            for place, (channel, value) in enumerate(writes):
                index = WRITES_IDX_MAP.get(channel, place)
                key = _key("write", namespace, checkpoint, task_id, index)
                # Errors and interrupts, which have negative indexes, replace earlier ones.
                if index < 0 or not records.get(thread, key):
                    records.put(thread, key, self._pack([task_path, channel], value))

    def delete_thread(self, thread_id: str) -> None:
        with self._memory.records(_SPACE) as records:
            records.delete(str(thread_id))

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        with self._memory.records(_SPACE) as records:
            for thread in records.scopes():
                for record in records.scan(thread, _under("state")):
                    if self._summary(record)[1].get("run_id") in run_ids:
                        _delete_checkpoint(records, record)

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        with self._memory.records(_SPACE) as records:
            for record in records.scan(str(source_thread_id)):
                records.put(str(target_thread_id), record.key, record.value)

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        if strategy not in ("keep_latest", "delete"):
            raise Invalid("the strategy must be keep_latest or delete")
        with self._memory.records(_SPACE) as records:
            for thread in map(str, thread_ids):
                if strategy == "delete":
                    records.delete(thread)
                else:
                    self._keep_latest(records, thread)

    def _keep_latest(self, records: Records, thread: str) -> None:
        needed: dict[str, str | None] = {}  # by namespace: the next older checkpoint to keep
        for record in records.scan(thread, _under("state"), reverse=True):
            _, namespace, id = json.loads(record.key)
            if needed.setdefault(namespace, id) != id:
                _delete_checkpoint(records, record)
                continue
            # A delta channel is rebuilt from its ancestors, back to its last snapshot.
            parent, metadata = self._summary(record)
            needed[namespace] = parent if metadata.get("counters_since_delta_snapshot") else None

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> AsyncIterator[CheckpointTuple]:
        found = await asyncio.to_thread(
            self.list, config, filter=filter, before=before, limit=limit
        )
        for checkpoint in found:
            yield checkpoint

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await asyncio.to_thread(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)

    async def adelete_for_runs(self, run_ids: Sequence[str]) -> None:
        await asyncio.to_thread(self.delete_for_runs, run_ids)

    async def acopy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        await asyncio.to_thread(self.copy_thread, source_thread_id, target_thread_id)

    async def aprune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        await asyncio.to_thread(self.prune, thread_ids, strategy=strategy)


def _delete_checkpoint(records: Records, record: Record) -> None:
    _, namespace, id = json.loads(record.key)
    for each in (record, *records.scan(record.scope, _under("write", namespace, id))):
        records.delete(each.scope, each.key)
