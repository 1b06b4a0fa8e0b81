"""The council's papers on disk.

They are rows of the table of facts, under no seed. So they share its feed: a heartbeat carries only
the new ones, and a node that has caught up with a peer's statements has its pauses too.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from google.protobuf.message import DecodeError

from governance.rules.audit.leaves import Event
from governance.rules.council.motion_book import Filing, MotionBook
from governance.rules.timekeeping import Moment
from seedwire.crypto import signing
from seedwire.errors import Corrupt, DeepSeedError, Invalid
from seedwire.limits import KIB, MIB
from seedwire.v1.council_pb2 import FiledPaper, Motion, Paper
from seedwire.v1.signed_pb2 import KIND_UNSPECIFIED
from shardnode.state.audit_log import AuditLog
from shardnode.state.view import View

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
    def __init__(self, view: View, audit: AuditLog) -> None:
        self._view, self._audit = view, audit
        self.book = self._load()

    def _load(self) -> MotionBook:
        """Each paper is judged again as it was when it came, so a restart changes no verdict."""
        view, book, damaged = self._view, MotionBook(), []
        query = "SELECT position, body FROM facts WHERE seed = ? ORDER BY position"
        for position, stored in view.db.rows(query, NO_SEED):
            try:
                filed = FiledPaper.FromString(stored)
                seen = Moment(filed.seen_wall_ms, filed.seen_at)
                book.file(filed.paper, view.network.as_of(filed.charter_version), seen)
            except (DecodeError, DeepSeedError):
                damaged.append(position)
        if damaged:
            with view.db.writing(essential=True):
                for position in damaged:
                    view.db.rows("DELETE FROM facts WHERE position = ?", position)
                view.db.rows("DELETE FROM settings WHERE name LIKE 'cursor:%'")  # peers have them
            view.alerts.incident("bit_rot", "a council paper on this node's disk was damaged")
        return book

    @contextmanager
    def filing(self) -> Iterator[None]:
        """A transaction of its own. If it fails, the motion book goes back to what is on the disk."""
        view = self._view
        with view.db.locked():
            revision = self.book.revision
            try:
                with view.db.writing(essential=True):
                    yield
            except BaseException:
                if self.book.revision != revision:
                    self.book = self._load()
                raise

    def file(self, paper: Paper) -> Filing | None:
        """Store a paper and log its events, if it is new. Call it inside `filing`."""
        view, now = self._view, self._view.now()
        if not self._has_room(paper):
            view.db.set(_SKIPPED, 1)
            raise Invalid("the node's disk is full, and what is left is kept for statements")
        filing = self.book.file(paper, view.network, now)
        if filing:
            filed = FiledPaper(
                paper=filing.paper,
                seen_at=now.odometer,
                seen_wall_ms=now.wall,
                charter_version=view.network.charter.body.version,
            )
            view.db.rows(
                "INSERT OR REPLACE INTO facts VALUES (NULL, ?, ?, ?, ?, ?)",
                *(NO_SEED, filing.place, b"", KIND_UNSPECIFIED, filed.SerializeToString()),
            )
            for event in self._events(filing):
                self._audit.record(event, filing.place)
            view.db.after_commit(view.hurry)
        return filing

    def _has_room(self, paper: Paper) -> bool:
        """Half of the reserve is for statements and pauses alone, whatever members sign."""
        view, size = self._view, paper.ByteSize()
        if size > _SMALL and not view.reserve.allows(size):
            return False
        if not view.reserve.is_half_spent():
            return True
        if paper.HasField("motion"):
            if signing.digest(Motion, view.network.id, paper.motion.body) in self.book.items:
                return True
            item = self.book.examine(paper.motion, view.network, view.now())
            if item.kind == "pause" and not item.void:
                return True
        if paper.HasField("motion") or paper.HasField("assent"):
            view.db.set(_BLIND, 1)
        return False

    @property
    def is_blind(self) -> bool:
        """Whether a full disk has made the node skip a paper that could be a freeze."""
        return bool(self._view.db.setting(_BLIND))

    def ask_for_skipped(self) -> None:
        """Once there is room, read the peers' feeds again. Until then the node is not current."""
        view = self._view
        if view.db.setting(_SKIPPED) and view.reserve.allows(MIB):
            with view.db.writing():
                for name in (_SKIPPED, _BLIND, *(f"cursor:{peer}" for peer in view.peers)):
                    view.db.set(name, None)
                for peer in view.peers:
                    view.contacts[peer].caught_up_at = None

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
        if paper.HasField("pledge"):
            return  # the vote that follows is logged
        if paper.HasField("node_vote"):
            if paper.node_vote.signatures[0].key == self._view.identity.key.public:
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
