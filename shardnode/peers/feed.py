"""The feed: this node's facts in the order that it took them, which each peer reads at its own pace.

A heartbeat therefore costs what has changed since the last one, however many seeds are held.
"""

import secrets

from governance.rules.seeds import generations
from seedwire.errors import Corrupt
from seedwire.limits import MIB
from seedwire.v1.node_pb2 import STANDING_ERASED
from seedwire.v1.peer_pb2 import Cursor, HeartbeatResponse
from shardnode.custody import apply
from shardnode.profiles import store as profiles
from shardnode.state import motion_store
from shardnode.state.core import Core
from shardnode.storage import seeds
from shardnode.storage.seeds import Record

PAGE_FACTS = 500
_PAGE_BYTES = MIB


class Feed:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._boot = secrets.token_bytes(16)
        with core.db.writing(essential=True):
            if previous := core.db.setting("boot"):
                core.db.set(f"boot:{previous.hex()}", self.head().position)
            core.db.set("boot", self._boot)

    def head(self) -> Cursor:
        last = self._core.db.value("SELECT seq FROM sqlite_sequence WHERE name = 'facts'")
        return Cursor(boot=self._boot, position=last or 0)

    def position(self, cursor: Cursor) -> int:
        """After a restore from an old disk, a peer's cursor may point past what this disk has."""
        if cursor.boot == self._boot:
            return min(cursor.position, self.head().position)
        end_of_that_boot: int = self._core.db.setting(f"boot:{cursor.boot[:16].hex()}") or 0
        return min(cursor.position, end_of_that_boot)

    def read(self, peer: str, after: Cursor) -> HeartbeatResponse:
        core, page = self._core, HeartbeatResponse()
        records: dict[bytes, Record | None] = {}
        size = 0
        with core.db.locked():
            head = self.head()
            position = self.position(after)
            rows = core.db.rows(
                "SELECT position, seed, kind, length(body) FROM facts WHERE position > ? "
                "ORDER BY position LIMIT ?",
                *(position, PAGE_FACTS),
            )
            page.more = len(rows) == PAGE_FACTS
            for row, seed_id, kind, length in rows:
                if size > _PAGE_BYTES:
                    page.more = True
                    break
                position = row
                if seed_id == motion_store.NO_SEED:
                    body = core.db.value("SELECT body FROM facts WHERE position = ?", row)
                    page.papers.extend(motion_store.served(body))
                    size += length
                    continue
                if kind == profiles.ROW:
                    [filed] = core.db.rows("SELECT place, body FROM facts WHERE position = ?", row)
                    page.profile_statements.extend(profiles.served(*filed))
                    size += length
                    continue
                if kind not in apply.SHARED or not length:
                    continue
                if seed_id not in records:
                    records[seed_id] = self._record_for(peer, seed_id)
                if record := records[seed_id]:
                    if not page.news or page.news[-1].seed_id != seed_id:
                        page.news.add(seed_id=seed_id)
                    body = core.db.value("SELECT body FROM facts WHERE position = ?", row)
                    page.news[-1].facts.extend(seeds.opened(record, [(kind, body)]))
                    size += length
        page.next.CopyFrom(Cursor(boot=self._boot, position=position) if page.more else head)
        return page

    def _record_for(self, peer: str, seed_id: bytes) -> Record | None:
        """An erasure goes to every node. All else goes only to those with a part in the seed."""
        try:
            record = self._core.store.load(seed_id)
        except Corrupt:
            self._core.damaged.add(seed_id)
            return None
        if record is None or record.standing == STANDING_ERASED:
            return record
        return record if peer in generations.involved(record.holding.rosters) else None
