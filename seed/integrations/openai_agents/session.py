"""A conversation's history, as records of live memory.

A run's calls go on while the memory is shut. The program's own raise rather than seem to have written.
"""

import asyncio
import itertools
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from agents.items import TResponseInputItem
from agents.memory import SessionABC, SessionSettings
from agents.memory.session import await_session_mutation
from agents.memory.session_settings import coerce_session_settings, resolve_session_limit

from seed.integrations import outage
from seed.integrations.openai_agents.running import Run, Wrapper, join
from seed.memory import Memory, limits
from seed.memory.items.records import Record, Records, to_json
from seed.memory.store import runs
from seedwire.errors import Invalid

_SPACE = "openai session"


class SeedSession(SessionABC):
    """`Runner.run(agent, text, session=SeedSession("chat-1", vault.memory))`."""

    def __init__(
        self,
        session_id: str,
        memory: Memory,
        *,
        session_settings: SessionSettings | dict[str, Any] | None = None,
    ) -> None:
        self.session_id = limits.text(session_id, "session id", limits.LINE)
        self.session_settings = coerce_session_settings(session_settings or {})
        self._memory = memory
        self._name = f"{memory._store.folder.resolve()}:{self.session_id}"  # as in any process
        self._only_store: str | None = None  # `NO_STORE` once it has seen a second, or none

    async def get_items(
        self, limit: int | None = None, *, wrapper: Wrapper = None
    ) -> list[TResponseInputItem]:
        """While the memory is shut, a run's history is one message that tells the model so."""
        limit = resolve_session_limit(limit, self.session_settings)
        return await asyncio.to_thread(self._latest, limit, join(wrapper))

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: Wrapper = None) -> None:
        if values := [to_json(item) for item in items]:
            await await_session_mutation(asyncio.to_thread(self._append, values, join(wrapper)))

    async def pop_item(self, *, wrapper: Wrapper = None) -> TResponseInputItem | None:
        return await await_session_mutation(asyncio.to_thread(self._pop, join(wrapper)))

    async def clear_session(self, *, wrapper: Wrapper = None) -> None:
        """It raises while the memory is shut, since the wake would bring the history back."""
        await await_session_mutation(asyncio.to_thread(self._clear))

    async def _atomic_replace_items(self, items: list[TResponseInputItem]) -> bool:
        """The SDK's compaction calls this, if a session has it, in place of a clear and an add."""
        values = [to_json(item) for item in items]
        await await_session_mutation(asyncio.to_thread(self._replace, values, join(None)))
        return True  # even if they were dropped, or it would clear and add after all

    @contextmanager
    def _opened(self, run: Run | None) -> Iterator[Records]:
        with (
            runs.within(run.stores if run else None),
            outage.opened(self._memory, _SPACE) as records,
        ):
            is_same = self._only_store in (None, records.store_id)
            self._only_store = records.store_id if is_same else runs.NO_STORE
            yield records

    def _is_own(self, records: Records, run: Run | None) -> bool:
        return outage.is_own(records, runs.NO_STORE if run and self._name in run.gaps else None)

    def _go_on(self, shut: outage.Shut, run: Run | None) -> None:
        if run is None:
            raise shut.error from None
        shut.warn()
        self._only_store = runs.NO_STORE
        run.gaps.add(self._name)

    def _latest(self, limit: int | None, run: Run | None) -> list[TResponseInputItem]:
        most = None if limit is None or limit < 0 else min(limit, 2**62)  # as SQLite's LIMIT
        try:
            with self._opened(run) as records:
                newest = itertools.islice(records.scan(self.session_id, reverse=True), most)
                return [json.loads(record.value) for record in newest][::-1]
        except outage.Shut as shut:
            if run is None:
                shut.warn()
                return []
            self._go_on(shut, run)
            return [{"role": "system", "content": shut.notice}]

    def _put(self, records: Records, values: list[bytes], *, after: Record | None) -> None:
        # Keys grow whatever the clock does, and follow it where they can, so that the turns
        # of a woken store come before those of the fresh store that it joins.
        following = int(after.key.split("-")[0]) + 1 if after else 0
        for place, value in enumerate(values, max(records.after_dormant * 1000, following)):
            records.put(self.session_id, f"{place:020}-{secrets.token_hex(4)}", value)

    def _last(self, records: Records) -> Record | None:
        return next(records.scan(self.session_id, reverse=True), None)

    def _append(self, values: list[bytes], run: Run | None) -> None:
        try:
            with self._opened(run) as records:
                if self._is_own(records, run):
                    self._put(records, values, after=self._last(records))
        except outage.Shut as shut:
            self._go_on(shut, run)

    def _replace(self, values: list[bytes], run: Run | None) -> None:
        try:
            with self._opened(run) as records:
                # Outside a run, the SDK compacts the turns or the response that it has cached.
                if run is None and self._only_store == runs.NO_STORE:
                    raise Invalid(
                        "the memory has been shut during this session, so nothing was compacted: "
                        "make a new SeedSession, and wrap that"
                    )
                if self._is_own(records, run):
                    last = self._last(records)
                    # One by one: deleting the whole session would reach its dormant part too.
                    for record in records.scan(self.session_id):
                        records.delete(self.session_id, record.key)
                    self._put(records, values, after=last)
        except outage.Shut as shut:
            self._go_on(shut, run)

    def _pop(self, run: Run | None) -> TResponseInputItem | None:
        try:
            with self._opened(run) as records:
                if (last := self._last(records)) is None or not self._is_own(records, run):
                    return None
                records.delete(self.session_id, last.key)
                item: TResponseInputItem = json.loads(last.value)
                return item
        except outage.Shut as shut:
            self._go_on(shut, run)
            return None

    def _clear(self) -> None:
        with self._memory.records(_SPACE) as records:
            records.refuse_if_overtaken()
            records.delete(self.session_id)
