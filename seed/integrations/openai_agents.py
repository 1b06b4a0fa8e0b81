"""An OpenAI Agents SDK session inside live memory, so that a Harm Spike covers it."""

import asyncio
import itertools
import json
import secrets

from agents.items import TResponseInputItem
from agents.memory import SessionABC, SessionSettings

from seed.memory import Memory, limits
from seed.memory.items.records import to_json

_SPACE = "openai session"


class SeedSession(SessionABC):
    """`Runner.run(agent, text, session=SeedSession("chat-1", vault.memory))`."""

    def __init__(
        self, session_id: str, memory: Memory, *, session_settings: SessionSettings | None = None
    ) -> None:
        self.session_id = limits.text(session_id, "session id", limits.LINE, required=True)
        self.session_settings = session_settings
        self._memory = memory

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return await asyncio.to_thread(self._latest, limit)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        await asyncio.to_thread(self._append, [to_json(item) for item in items])

    async def pop_item(self) -> TResponseInputItem | None:
        return await asyncio.to_thread(self._pop)

    async def clear_session(self) -> None:
        await asyncio.to_thread(self._clear)

    def _latest(self, limit: int | None) -> list[TResponseInputItem]:
        if limit is not None:
            limits.whole(limit, "the limit", 0, 2**62)
        with self._memory.records(_SPACE) as records:
            newest = itertools.islice(records.scan(self.session_id, reverse=True), limit)
            return [json.loads(record.value) for record in newest][::-1]

    def _append(self, values: list[bytes]) -> None:
        with self._memory.records(_SPACE) as records:
            last = next(records.scan(self.session_id, reverse=True), None)
            # Keys grow whatever the clock does, and follow it where they can, so that the turns of
            # a woken store come before those of the fresh store that it joins.
            first = max(records.now * 1000, int(last.key.split("-")[0]) + 1 if last else 0)
            for place, value in enumerate(values, first):
                records.put(self.session_id, f"{place:020}-{secrets.token_hex(4)}", value)

    def _pop(self) -> TResponseInputItem | None:
        with self._memory.records(_SPACE) as records:
            last = next(records.scan(self.session_id, reverse=True), None)
            if last is None:
                return None
            records.delete(self.session_id, last.key)
            item: TResponseInputItem = json.loads(last.value)
            return item

    def _clear(self) -> None:
        with self._memory.records(_SPACE) as records:
            records.delete(self.session_id)
