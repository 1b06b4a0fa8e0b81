"""An OpenAI Agents SDK session inside live memory, so that a Harm Spike covers it.

The Runner passes its `wrapper` to each method. That tells its calls, which go on while the memory
is shut, from the program's own, which raise rather than seem to have written.
"""

import asyncio
import itertools
import json
import secrets
from typing import Any
from weakref import WeakKeyDictionary

from agents import RunContextWrapper
from agents.items import TResponseInputItem
from agents.memory import SessionABC, SessionSettings
from agents.memory.session import await_session_mutation
from agents.memory.session_settings import coerce_session_settings, resolve_session_limit

from seed.integrations import outage
from seed.memory import Memory, limits
from seed.memory.items.records import Records, to_json

_SPACE = "openai session"

Run = RunContextWrapper[Any] | None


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
        self._began_in: WeakKeyDictionary[RunContextWrapper[Any], str] = WeakKeyDictionary()

    async def get_items(
        self, limit: int | None = None, *, wrapper: Run = None
    ) -> list[TResponseInputItem]:
        """While the memory is shut, a run's history is one message that tells the model so."""
        limit = resolve_session_limit(limit, self.session_settings)
        return await asyncio.to_thread(self._latest, limit, wrapper)

    async def add_items(self, items: list[TResponseInputItem], *, wrapper: Run = None) -> None:
        if values := [to_json(item) for item in items]:
            await await_session_mutation(asyncio.to_thread(self._append, values, wrapper))

    async def pop_item(self, *, wrapper: Run = None) -> TResponseInputItem | None:
        return await await_session_mutation(asyncio.to_thread(self._pop, wrapper))

    async def clear_session(self, *, wrapper: Run = None) -> None:
        """It raises while the memory is shut, since the wake would bring the history back."""
        await await_session_mutation(asyncio.to_thread(self._clear))

    def _is_own(self, records: Records, run: Run) -> bool:
        began_in = self._began_in.setdefault(run, records.store_id) if run else None
        return outage.is_own(records, began_in)

    def _go_on(self, shut: outage.Shut, run: Run) -> None:
        shut.warn()
        if run:  # it has missed a read or a write, and the rest alone would not be a conversation
            self._began_in[run] = outage.NO_STORE

    def _latest(self, limit: int | None, run: Run) -> list[TResponseInputItem]:
        most = None if limit is None or limit < 0 else min(limit, 2**62)  # as SQLite's LIMIT
        try:
            with outage.opened(self._memory, _SPACE) as records:
                if run:
                    self._began_in.setdefault(run, records.store_id)
                newest = itertools.islice(records.scan(self.session_id, reverse=True), most)
                return [json.loads(record.value) for record in newest][::-1]
        except outage.Shut as shut:
            self._go_on(shut, run)
            return [{"role": "system", "content": shut.notice}] if run else []

    def _append(self, values: list[bytes], run: Run) -> None:
        try:
            with outage.opened(self._memory, _SPACE) as records:
                if not self._is_own(records, run):
                    return
                last = next(records.scan(self.session_id, reverse=True), None)
                # Keys grow whatever the clock does, and follow it where they can, so that the turns
                # of a woken store come before those of the fresh store that it joins.
                following = int(last.key.split("-")[0]) + 1 if last else 0
                for place, value in enumerate(values, max(records.after_dormant * 1000, following)):
                    records.put(self.session_id, f"{place:020}-{secrets.token_hex(4)}", value)
        except outage.Shut as shut:
            if run is None:
                raise shut.error from None
            self._go_on(shut, run)

    def _pop(self, run: Run) -> TResponseInputItem | None:
        try:
            with outage.opened(self._memory, _SPACE) as records:
                last = next(records.scan(self.session_id, reverse=True), None)
                if last is None or not self._is_own(records, run):
                    return None
                records.delete(self.session_id, last.key)
                item: TResponseInputItem = json.loads(last.value)
                return item
        except outage.Shut as shut:
            if run is None:
                raise shut.error from None
            self._go_on(shut, run)
            return None

    def _clear(self) -> None:
        with self._memory.records(_SPACE) as records:
            records.delete(self.session_id)
