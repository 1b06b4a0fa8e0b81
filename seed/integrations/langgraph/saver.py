"""LangGraph's checkpoint saver.

A thread is one scope. Its keys are JSON lists, `["state", namespace, checkpoint]` and
`["write", namespace, checkpoint, task, index]`, so that a key's prefix selects a checkpoint's rows.
`threads` adds the records of its parts.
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

from seed.integrations import outage
from seed.integrations.langgraph import running, threads
from seed.integrations.langgraph.origins import Origins, Recent
from seed.integrations.langgraph.threads import key as _key
from seed.integrations.langgraph.threads import under as _under
from seed.memory import Memory
from seed.memory.items.records import Record, Records
from seed.memory.store import runs
from seedwire.errors import Invalid, Unavailable

_SPACE = "langgraph thread"
_LOOK_BACK = 12  # checkpoints, to tell a list that grows from one that is replaced

_Write = tuple[str, bytes, bool]
"""A record's key and value, and whether it replaces an earlier one."""


def _address(config: RunnableConfig) -> tuple[str, str]:
    options = config["configurable"]
    return str(options["thread_id"]), options.get("checkpoint_ns", "")


def _config(thread: str, namespace: str, checkpoint: str) -> RunnableConfig:
    address = {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": checkpoint}
    return {"configurable": address}


class SeedSaver(BaseCheckpointSaver[int]):
    """`graph.compile(checkpointer=SeedSaver(vault.memory))`.

    While the memory is shut, a run starts with no history and saves nothing, with a warning.
    Deleting, copying, pruning and `update_state` raise.
    """

    def __init__(self, memory: Memory, *, serde: SerializerProtocol | None = None) -> None:
        super().__init__(serde=serde)
        self._memory = memory
        self._origins = Origins()
        self._early: Recent[list[_Write]] = Recent()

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

    def _join(
        self, records: Records, record: Record, checkpoint: Checkpoint, parent: str | None
    ) -> str | None:
        """Put the thread's earlier parts before a checkpoint. Returns its parent in the whole."""
        thread, id = record.scope, threads.id_of(record)
        parts = threads.parts_of(records, thread)
        for part in threads.before(parts, id):
            states = threads.states(records, thread, part)
            if threads.has_joined(checkpoint, part) or not (last := next(states, None)):
                continue
            ending = (last, *itertools.islice(states, _LOOK_BACK))
            threads.join(checkpoint, part, [[*self._unpack(each)][2] for each in ending])
            parent = parent or threads.id_of(last)  # a delta channel is rebuilt through these
        return parent

    def _tuple(self, records: Records, record: Record) -> CheckpointTuple:
        _, namespace, id = json.loads(record.key)
        parent, metadata, checkpoint = self._unpack(record)
        if not namespace:
            parent = self._join(records, record, checkpoint, parent)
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

    def _go_on(self, shut: outage.Shut) -> None:
        shut.warn()
        if not isinstance(shut.error, Unavailable):
            self._early = Recent()  # a run that failed may have left some, and they are memory

    def _read(self, config: RunnableConfig) -> tuple[CheckpointTuple | None, str]:
        """A checkpoint, and the store in which it was looked for."""
        thread, namespace = _address(config)
        try:
            with runs.within(running.begin(config)), outage.opened(self._memory, _SPACE) as records:
                if id := get_checkpoint_id(config):
                    record = records.get(thread, _key("state", namespace, id))
                else:
                    latest = records.scan(thread, _under("state", namespace), reverse=True)
                    record = next(latest, None)
                return self._tuple(records, record) if record else None, records.store_id
        except outage.Shut as shut:
            self._go_on(shut)
            return None, runs.NO_STORE

    def _traced(
        self, config: RunnableConfig, found: CheckpointTuple | None, store: str
    ) -> CheckpointTuple | None:
        thread, namespace = _address(config)
        if not namespace:
            self._origins.note_reading(thread, store)
        if found:
            self._origins.note(thread, found.checkpoint["id"], store)
        return found

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._traced(config, *self._read(config))

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        try:
            return self._list(config, filter, before, limit)
        except outage.Shut as shut:
            self._go_on(shut)
            return iter(())

    def _list(
        self,
        config: RunnableConfig | None,
        filter: dict[str, Any] | None,
        before: RunnableConfig | None,
        limit: int | None,
    ) -> Iterator[CheckpointTuple]:
        options = config["configurable"] if config else {}
        namespace, only = options.get("checkpoint_ns"), options.get("checkpoint_id")
        prefix = _under("state") if namespace is None else _under("state", namespace)
        end = get_checkpoint_id(before) if before else None
        with outage.opened(self._memory, _SPACE) as records:
            scopes = [str(options["thread_id"])] if "thread_id" in options else records.scopes()
            found = [
                (id, record)
                for thread in scopes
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
        id, parent = checkpoint["id"], get_checkpoint_id(config)
        value = self._pack([parent], described, checkpoint)
        is_by_hand = metadata.get("source") == "update"
        origin = self._origins.of(thread, *metadata.get("parents", {}).values(), parent)
        try:
            with outage.opened(self._memory, _SPACE) as records:
                origin = records.store_id if origin is None else origin
                early = self._early.pop(thread, id) or ()
                if outage.is_own(records, origin):
                    if not namespace:
                        threads.extend(records, thread, id, parent)
                    records.put(thread, _key("state", namespace, id), value)
                    _put_writes(records, thread, early)
                elif is_by_hand:
                    raise Unavailable("the memory was shut during this update: make it again")
                self._origins.note(thread, id, origin)  # before a write can come between
        except outage.Shut as shut:
            if is_by_hand:
                raise shut.error from None
            self._go_on(shut)
            # Later checkpoints would lack their parent.
            self._origins.note(thread, id, runs.NO_STORE)
            self._early.pop(thread, id)
        return _config(thread, namespace, id)

    def put_writes(
        self,
        config: RunnableConfig,
        writes: Sequence[tuple[str, Any]],
        task_id: str,
        task_path: str = "",
    ) -> None:
        thread, namespace = _address(config)
        id, packed = config["configurable"]["checkpoint_id"], []
        for place, (channel, value) in enumerate(writes):
            index = WRITES_IDX_MAP.get(channel, place)
            key = _key("write", namespace, id, task_id, index)
            # Errors and interrupts, which have negative indexes, replace earlier ones.
            packed.append((key, self._pack([task_path, channel], value), index < 0))
        try:
            with outage.opened(self._memory, _SPACE) as records:
                origin = self._origins.get(thread, id)
                if origin is None and not records.get(thread, _key("state", namespace, id)):
                    # LangGraph saves in the background, so writes can come before their checkpoint.
                    # Only that shows whose they are, and nothing reads them without it.
                    self._early.note(thread, id, [*(self._early.get(thread, id) or ()), *packed])
                elif outage.is_own(records, origin):
                    _put_writes(records, thread, packed)
        except outage.Shut as shut:
            self._go_on(shut)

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
            parent, metadata, checkpoint = self._unpack(record)
            if not namespace and threads.before(threads.parts_of(records, thread), id):
                parent = self._join(records, record, checkpoint, parent)  # before those parts go
                records.put(thread, record.key, self._pack([parent], metadata, checkpoint))
            needed[namespace] = parent if metadata.get("counters_since_delta_snapshot") else None

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return self._traced(config, *await asyncio.to_thread(self._read, config))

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


def _put_writes(records: Records, thread: str, writes: Sequence[_Write]) -> None:
    for key, value, replaces in writes:
        if replaces or not records.get(thread, key):
            records.put(thread, key, value)


def _delete_checkpoint(records: Records, record: Record) -> None:
    _, namespace, id = json.loads(record.key)
    for each in (record, *records.scan(record.scope, _under("write", namespace, id))):
        records.delete(each.scope, each.key)
