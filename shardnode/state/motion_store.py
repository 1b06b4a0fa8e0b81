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
from seedwire.v1.council_pb2 import Assent, FiledPaper, Motion, Paper
from seedwire.v1.signed_pb2 import KIND_UNSPECIFIED
from shardnode.state import vouchers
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
        filed = FiledPaper.FromString(stored)
    except DecodeError:
        return []
    filed.paper.charter_version = filed.charter_version
    return [filed.paper]


def _members_digest(paper: Paper, network_id: bytes) -> bytes | None:
    """The digest of a motion or an assent, which is also its place."""
    if paper.HasField("motion"):
        return signing.digest(Motion, network_id, paper.motion.body)
    if paper.HasField("assent"):
        return signing.digest(Assent, network_id, paper.assent.body)
    return None


def _subject(paper: Paper) -> bytes:
    """The motion that an assent, a withdrawal or a renewal is about. Empty for other motions."""
    if paper.HasField("assent"):
        return signing.parse(Assent, paper.assent.body).motion
    body = signing.parse(Motion, paper.motion.body)
    return body.withdrawal.motion or body.pause_renewal.pause


class MotionStore:
    def __init__(self, view: View, audit: AuditLog) -> None:
        self._view, self._audit = view, audit
        self.book = self._load()

    def _load(self, *, expect_losses: bool = False) -> MotionBook:
        """Each paper is judged again by the charter of its time, so a restart changes no verdict."""
        view, book, damaged, papers = self._view, MotionBook(), [], {}
        query = "SELECT position, body FROM facts WHERE seed = ?"
        for position, stored in view.db.rows(query, NO_SEED):
            try:
                filed = FiledPaper.FromString(stored)
                papers[filed.charter_version, position] = filed
            except DecodeError:
                damaged.append(position)
        for (_, position), filed in sorted(papers.items()):
            try:
                seen = Moment(filed.seen_wall_ms, filed.seen_at)
                book.file(filed.paper, view.network.as_of(filed.charter_version), seen)
            except DeepSeedError:
                damaged.append(position)
        if damaged:
            with view.db.writing(essential=True):
                for position in damaged:
                    view.db.rows("DELETE FROM facts WHERE position = ?", position)
                view.db.rows("DELETE FROM settings WHERE name LIKE 'cursor:%'")  # peers have them
            if not expect_losses:
                view.alerts.incident("bit_rot", "a council paper on this node's disk was damaged")
        return book

    def judge_again(self) -> None:
        """Judge every paper anew, after the charter of some has changed. Peers resend what fails."""
        self.book = self._load(expect_losses=True)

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

    def file(self, paper: Paper, version: int | None = None) -> Filing | None:
        """Store a paper and log its events, if it is new. Call it inside `filing`.

        It is judged by the active charter, or by that of an earlier `version`.
        """
        view, now = self._view, self._view.now()
        network = view.network.as_of(version) if version else view.network
        if not self._has_room(paper):
            view.db.set(_SKIPPED, 1)
            raise Invalid("the node's disk is full, and what is left is kept for statements")
        filing = self.book.file(paper, network, now)
        if filing:
            filed = FiledPaper(
                paper=filing.paper,
                seen_at=now.odometer,
                seen_wall_ms=now.wall,
                charter_version=network.charter.body.version,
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

    def merge(self, papers: Iterable[Paper], peer: str | None = None) -> list[Filing]:
        """File what verifies. A peer may lie, and may know less than this node does."""
        filings, any_dated = [], False
        with self.filing():
            for paper in papers:
                with suppress(Corrupt, Invalid):
                    if peer and self._file_in_its_time(paper, peer):
                        any_dated = True
                    else:
                        filings.append(self.file(paper))
            if any_dated:
                self.judge_again()
        return [filing for filing in filings if filing]

    def _file_in_its_time(self, paper: Paper, peer: str) -> bool:
        """File a paper under an earlier charter if enough peers took it then, and say if it did."""
        view = self._view
        if not 0 < paper.charter_version < len(view.network.charters):
            return False
        digest = _members_digest(paper, view.network.id)
        if digest is None or view.reserve.is_half_spent():
            return False
        filed = self._filed(digest)
        if 0 < filed.charter_version <= paper.charter_version:
            return False
        version = vouchers.earlier_version(view, peer, digest, paper.charter_version)
        if version is None or 0 < filed.charter_version <= version:
            return False
        if self._filed(_subject(paper)).charter_version > version:
            return False  # it cannot be older than the motion that it is about
        if filed.charter_version:
            filed.charter_version = version
            query = "UPDATE facts SET body = ? WHERE seed = ? AND place = ?"
            view.db.rows(query, filed.SerializeToString(), NO_SEED, digest)
            self.book.revision += 1  # so that a failure from here on reloads the book
        else:
            self.file(paper, version)
        vouchers.forget(view, digest)
        return True

    def _filed(self, place: bytes) -> FiledPaper:
        """The stored paper in a place. It is empty if there is none."""
        query = "SELECT body FROM facts WHERE seed = ? AND place = ?"
        with suppress(DecodeError):
            return FiledPaper.FromString(self._view.db.value(query, NO_SEED, place) or b"")
        return FiledPaper()

    def _events(self, filing: Filing) -> Iterator[Event]:
        item, paper, order = filing.item, filing.paper, self.book.revision - 1
        if item is None:
            return  # a check-in; or an alarm or a sibling, of which the sentinel logs its verdict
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
