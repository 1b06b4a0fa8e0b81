"""What a host keeps of its contributions: anchors, the state of each letter, and the ε spent."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from seed.home.host import Host
from seed.warning import warn
from seedwire import documents, files
from seedwire.errors import Corrupt, DeepSeedError, Unavailable
from seedwire.v1.collective_pb2 import ContributionsFile, HeldAnchor

_FOLDER = "collective"
_FILE = "contributions.json"

SENT, RECEIVED, UNCONFIRMED = "sent", "received", "unconfirmed"
WITHDRAWING, WITHDRAWN, NOT_WITHDRAWN = "withdrawing", "withdrawn", "not_withdrawn"


class Book:
    def __init__(self, host: Host) -> None:
        self._path = host.home / _FOLDER / _FILE
        self.document = ContributionsFile()
        self._is_stored = self._path.exists()
        if self._is_stored:
            try:
                self.document = documents.read(self._path, ContributionsFile, Corrupt)
            except Corrupt:
                raise Corrupt(
                    f"{self._path} is damaged. Put it back from a backup, or delete it: this "
                    "epoch's trails then cannot be withdrawn, and the privacy budget starts anew"
                ) from None
        self._saved = self._bytes()

    def _bytes(self) -> bytes:
        return self.document.SerializeToString(deterministic=True)

    def anchor(self, topic: str) -> HeldAnchor | None:
        wanted = topic.strip().casefold()
        return next((a for a in self.document.anchors if a.topic.casefold() == wanted), None)

    def save(self) -> None:
        is_erased = self._is_stored and not self._path.exists()
        if (current := self._bytes()) != self._saved and not is_erased:
            documents.write(self._path, self.document, replace=True)
            self._saved, self._is_stored = current, True


@contextmanager
def opened(host: Host, *, wait: bool = True) -> Iterator[Book]:
    """For one worker at a time, or two could claim the one anchor or use one sequence number."""
    with files.locked(files.make_folder(host.home / _FOLDER), wait=wait) as is_ours:
        if not is_ours:
            raise Unavailable("another worker is contributing or withdrawing: try again")
        book = Book(host)
        _take_from_catalogue(host, book)
        try:
            yield book
        finally:
            book.save()


def _take_from_catalogue(host: Host, book: Book) -> None:
    """Release 0.1.0 kept its anchors there. Their trails can still be withdrawn."""
    with host.catalogue.reading() as db:
        rows = db.execute("SELECT topic, epoch, cohort, seed, sequence FROM anchors").fetchall()
    if rows:
        collector = host.network.charter.body.programme.collector
        for topic, epoch, cohort, seed, sequence in rows:
            if book.anchor(topic) is None:
                book.document.anchors.add(
                    topic=topic,
                    collector=collector,
                    epoch=epoch,
                    cohort=cohort,
                    seed=seed,
                    sequence=sequence,
                    state=UNCONFIRMED,
                )
        book.save()
        with host.catalogue.transaction() as db:
            db.execute("DELETE FROM anchors")


def withdrawals(host: Host) -> list[HeldAnchor]:
    """Those that lack a receipt. It takes no lock, and a damaged book has none."""
    with suppress(DeepSeedError):
        return [anchor for anchor in Book(host).document.anchors if anchor.state == WITHDRAWING]
    return []


def count_unsent(host: Host) -> int:
    """Of withdrawals that no relay has taken. One that lacks only its receipt is no cause to sync.

    A sync calls the collector's node too. By keeping a receipt back, it would see who goes on calling.
    """
    return sum(not anchor.trail for anchor in withdrawals(host))


def forget(host: Host) -> None:
    """With no lock, since an erasure must not wait for a worker that waits for a relay."""
    given_up = withdrawals(host)
    for path in (host.home / _FOLDER).glob("*"):
        files.shred(path)
    if given_up:
        warn("a withdrawal from collective signals has no receipt yet, so that answer may count")
