"""The council's papers on disk.

They are rows of the table of facts, under no seed. So they share its feed: a heartbeat carries only
the new ones, and a node that has caught up with a peer's statements has its pauses too.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError

from governance.rules.audit.leaves import Event
from governance.rules.council.motion_book import Filing, MotionBook
from governance.rules.timekeeping import Moment
from seedwire.crypto import signing
from seedwire.errors import Corrupt, DeepSeedError, Invalid
from seedwire.limits import KIB, MIB
from seedwire.v1.council_pb2 import FiledPaper, Motion, Paper
from seedwire.v1.signed_pb2 import KIND_UNSPECIFIED

if TYPE_CHECKING:
    from shardnode.state.core import Core

NO_SEED = b""
_SMALL = 10 * KIB  # any paper but an amendment
_SKIPPED = "council:skipped"
_BLIND = "council:blind"

_MOVED = {"amendment": Event.AMENDMENT_PROPOSED, "pause": Event.PAUSE}
_CARRIED = {"pause_renewal": Event.PAUSE_RENEWED, "review": Event.REVIEW}


def served(stored: bytes) -> list[Paper]:
    try:
        return [FiledPaper.FromString(stored).paper]
    except DecodeError:
        return []


class MotionStore:
    def __init__(self, core: "Core") -> None:
        self._core = core
        self.book = self._load()

    def _load(self) -> MotionBook:
        """Each paper is judged again as it was when it came, so a restart changes no verdict."""
        core, book, damaged = self._core, MotionBook(), []
        query = "SELECT position, body FROM facts WHERE seed = ? ORDER BY position"
        for position, stored in core.db.rows(query, NO_SEED):
            try:
                filed = FiledPaper.FromString(stored)
                seen = Moment(filed.seen_wall_ms, filed.seen_at)
                book.file(filed.paper, core.network.as_of(filed.charter_version), seen)
            except (DecodeError, DeepSeedError):
                damaged.append(position)
        if damaged:
            with core.db.writing(essential=True):
                for position in damaged:
                    core.db.rows("DELETE FROM facts WHERE position = ?", position)
                core.db.rows("DELETE FROM settings WHERE name LIKE 'cursor:%'")  # peers have them
            core.alerts.incident("bit_rot", "a council paper on this node's disk was damaged")
        return book

    @contextmanager
    def filing(self) -> Iterator[None]:
        """A transaction of its own. If it fails, the motion book goes back to what is on the disk."""
        core = self._core
        with core.db.locked():
            revision = self.book.revision
            try:
                with core.db.writing(essential=True):
                    yield
            except BaseException:
                if self.book.revision != revision:
                    self.book = self._load()
                raise

    def file(self, paper: Paper) -> Filing | None:
        """Call it inside `filing`."""
        core, now = self._core, self._core.now()
        if not self._has_room(paper):
            core.db.set(_SKIPPED, 1)
            raise Invalid("the node's disk is full, and what is left is kept for statements")
        filing = self.book.file(paper, core.network, now)
        if filing:
            filed = FiledPaper(
                paper=filing.paper,
                seen_at=now.odometer,
                seen_wall_ms=now.wall,
                charter_version=core.network.charter.body.version,
            )
            core.db.rows(
                "INSERT OR REPLACE INTO facts VALUES (NULL, ?, ?, ?, ?, ?)",
                *(NO_SEED, filing.place, b"", KIND_UNSPECIFIED, filed.SerializeToString()),
            )
            for event in self._events(filing):
                core.audit.record(event, filing.place)
            core.db.after_commit(core.hurry)
        return filing

    def _has_room(self, paper: Paper) -> bool:
        """Half of the reserve is for statements and pauses alone, whatever members sign."""
        core, size = self._core, paper.ByteSize()
        if size > _SMALL and not core.reserve.allows(size):
            return False
        if not core.reserve.is_half_spent():
            return True
        if paper.HasField("motion"):
            if signing.digest(Motion, core.network.id, paper.motion.body) in self.book.items:
                return True
            item = self.book.examine(paper.motion, core.network, core.now())
            if item.kind == "pause" and not item.void:
                return True
        if paper.HasField("motion") or paper.HasField("assent"):
            core.db.set(_BLIND, 1)
        return False

    @property
    def is_blind(self) -> bool:
        """Whether it has skipped what could be a freeze."""
        return bool(self._core.db.setting(_BLIND))

    def ask_for_skipped(self) -> None:
        """Once there is room. The node is then not current until it has read its peers again."""
        core = self._core
        if core.db.setting(_SKIPPED) and core.reserve.allows(MIB):
            with core.db.writing():
                for name in (_SKIPPED, _BLIND, *(f"cursor:{peer}" for peer in core.peers)):
                    core.db.set(name, None)
                for peer in core.peers:
                    core.contacts[peer].caught_up_at = None

    def merge(self, papers: Iterable[Paper]) -> list[Filing]:
        """File what verifies. A peer may lie, and may know less than this node does."""
        filings = []
        with self.filing():
            for paper in papers:
                with suppress(Corrupt, Invalid):
                    filings.append(self.file(paper))
        return [filing for filing in filings if filing]

    def _events(self, filing: Filing) -> Iterator[Event]:
        item, paper, order = filing.item, filing.paper, self.book.revision - 1
        if item is None:
            return  # an alarm or a sibling: the sentinel logs what it makes of those
        if paper.HasField("node_vote"):
            if paper.node_vote.signatures[0].key == self._core.identity.key.public:
                yield Event.AMENDMENT_VOTED
            return
        yield _MOVED.get(item.kind, Event.MOTION) if paper.HasField("motion") else Event.VOTE
        if item.activated and item.activated.order == order:
            yield Event.BREAK_GLASS
        if item.deadlocked and item.deadlocked.order == order:
            yield Event.DEADLOCK
        if item.carried and item.carried.order == order:
            withdrawn = self.book.items.get(item.body.withdrawal.motion)
            if withdrawn and withdrawn.proposal:
                yield Event.AMENDMENT_WITHDRAWN
            elif item.kind in _CARRIED:
                yield _CARRIED[item.kind]
