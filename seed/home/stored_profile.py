"""What a home knows of its participant's profile, and its own statements that nodes still lack."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from governance.rules.profile import statements
from governance.rules.profile.fold import Entry, Profile
from seedwire import documents, files
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_DOCUMENT
from seedwire.v1.profile_pb2 import AgedStatement, ProfileFile
from seedwire.v1.signed_pb2 import Signed

FILE = "profile.json"


class StoredProfile:
    """A damaged file reads as an empty one, since the nodes have the profile."""

    def __init__(self, home: Path, network: bytes) -> None:
        self._path, self._network = home / FILE, network
        self._unsaved: ProfileFile | None = None
        self._last = "", ProfileFile()
        """The file's text and what it says, since parsing takes much longer than reading."""

    def read(self) -> ProfileFile:
        stored, unsaved = ProfileFile(), self._unsaved
        with suppress(Corrupt, Invalid, OSError):
            text, last = files.read_text(self._path, MAX_DOCUMENT, "profile"), self._last
            if text != last[0]:
                last = self._last = text, documents.loads(text, ProfileFile, str(self._path))
            stored.CopyFrom(last[1])
        return stored if unsaved is None else _merged(stored, unsaved)

    @contextmanager
    def editing(self) -> Iterator[ProfileFile]:
        """No network call belongs inside it. A full or read-only disk does not make it fail."""
        lock = self._path.with_suffix(".lock")
        with suppress(OSError):
            os.close(os.open(lock, os.O_CREAT | os.O_RDONLY, 0o600))
        with files.locked(lock) if lock.exists() else nullcontext():
            document = self.read()
            before = document.SerializeToString(deterministic=True)
            yield document
            if self._unsaved or document.SerializeToString(deterministic=True) != before:
                try:
                    documents.write(self._path, document, replace=True)
                    self._unsaved = None
                except (OSError, Unavailable):
                    self._unsaved = document

    def drop_unless_of(self, key: bytes) -> None:
        """For a folder that is set up again, in which another participant's may have stayed."""
        stored = self.read()
        held = [*stored.known, *(AgedStatement(signed=each) for each in stored.waiting)]
        if any(entry.statement.profile != key for entry in self.entries(held)):
            self._path.unlink()

    def known(self) -> Profile:
        """As the nodes last showed it, with the ages of that time."""
        return Profile(tuple(self.entries(self.read().known)))

    def waiting(self) -> list[Signed]:
        """This home's statements that fewer than t nodes are known to hold."""
        return list(self.read().waiting)

    def entries(self, stored: Iterable[AgedStatement]) -> Iterator[Entry]:
        """Those that still verify."""
        for each in stored:
            with suppress(Corrupt, Invalid):
                yield Entry(statements.verify(each.signed, self._network), each.age_ms)


def _merged(stored: ProfileFile, unsaved: ProfileFile) -> ProfileFile:
    """Another process may have saved more since. If that were undone, an order would bind twice."""
    merged = ProfileFile.FromString(unsaved.SerializeToString())
    merged.host_seed = stored.host_seed or unsaved.host_seed
    merged.obeyed = max(stored.obeyed, unsaved.obeyed)
    merged.erasure_begun = max(stored.erasure_begun, unsaved.erasure_begun)
    merged.is_settled |= stored.is_settled
    latest = max(stored, unsaved, key=lambda each: (each.erased, not each.is_erasing))
    merged.erased, merged.is_erasing = latest.erased, latest.is_erasing
    known = [each.signed for each in unsaved.known]
    merged.known.extend(each for each in stored.known if each.signed not in known)
    merged.waiting.extend(each for each in stored.waiting if each not in unsaved.waiting)
    return merged
