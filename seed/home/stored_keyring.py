"""A home's keyring file. Several processes may read and replace it, and none leaves an old one.

The file that is replaced is first given a second name, and overwritten through that afterwards.
So a crash at any point leaves a whole keyring, and the next process can finish the work.
"""

import errno
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from seed.keys import personal
from seed.keys.keyring import Keyring
from seedwire import documents, files
from seedwire.errors import Corrupt, DeepSeedError, Invalid
from seedwire.v1.files_pb2 import KeyringFile

_Stamp = tuple[int, int]


class StoredKeyring:
    def __init__(self, path: Path) -> None:
        """A keyring of the first release is rewritten here: with a checksum, and no note or names."""
        self._path, self._replaced = path, path.with_suffix(".replaced")
        self._last: tuple[_Stamp, Keyring, bool] | None = None
        """The file as it was last read, and whether the disk has a form of it that must be replaced."""
        # Going dark must get past a damaged keyring. Whatever needs one gets the error from `read`.
        with suppress(DeepSeedError, OSError):
            self.read()
        with suppress(OSError):
            if os.path.lexists(self._replaced):
                with self._locked(wait=False) as ours:
                    if ours:
                        self._destroy_replaced()

    def read(self) -> Keyring:
        """As it is on disk now: another process may have retired the one we last read."""
        last = self._last
        if last is None or last[0] != self._stamp():
            last = self._last = self._load()
        stamp, keyring, is_outdated = last
        if is_outdated and not self._is_another_users():
            # If the disk is full or read-only, it is hidden in memory alone until a later call.
            with suppress(OSError), self._locked(wait=False) as ours:
                if ours and stamp == self._stamp():
                    self._destroy_partials()
                    self._write(keyring)
        return keyring

    def replace(self, keyring: Keyring) -> None:
        with self._locked(wait=True):
            self._write(keyring)

    def update(self, change: Callable[[Keyring], Keyring]) -> None:
        """Change it without undoing what another process writes meanwhile.

        If the disk refuses, the change holds in this process, and the error is raised.
        """
        stamp, present = self._stamp(), self.read()
        if (changed := change(present)) == present:
            return
        try:
            if self._is_another_users():
                raise PermissionError(errno.EPERM, "this home is another user's", str(self._path))
            with self._locked(wait=True):
                if stamp != self._stamp():
                    stamp, present, _ = self._load()
                    changed = change(present)
                self._write(changed)
        except OSError:
            self._last = stamp, changed, True  # so each `read` tries to write it
            raise

    def _is_another_users(self) -> bool:
        """A look with sudo must not leave a keyring that its owner can no longer read."""
        return os.geteuid() == 0 and self._path.stat().st_uid != 0

    def _stamp(self) -> _Stamp:
        status = self._path.stat()
        return status.st_ino, status.st_mtime_ns

    def _load(self) -> tuple[_Stamp, Keyring, bool]:
        while True:
            stamp = self._stamp()
            try:
                document = documents.read(self._path, KeyringFile, Corrupt)
                is_checked = documents.has_checksum(self._path)
            except (Corrupt, Invalid) as error:
                if stamp == self._stamp():
                    if isinstance(error, Invalid):
                        raise
                    raise Corrupt(
                        f"{self._path} is damaged. Delete it, then run `deepseed init --restore` "
                        "or `deepseed keyring attach` in this home, which keeps its memory"
                    ) from None
                continue  # another process replaced and overwrote it as we read
            document.ClearField("format")  # so that a keyring reads back equal
            return stamp, Keyring(document), personal.is_exposed(document) or not is_checked

    @contextmanager
    def _locked(self, *, wait: bool) -> Iterator[bool]:
        lock = self._path.with_suffix(".lock")
        os.close(os.open(lock, os.O_CREAT | os.O_RDONLY, 0o600))
        with files.locked(lock, wait=wait) as ours:
            yield ours

    def _write(self, keyring: Keyring) -> None:
        self._destroy_replaced()
        try:
            os.link(self._path, self._replaced, follow_symlinks=False)
        except OSError as error:
            if error.errno not in files.NOT_ON_THIS_DISK:
                raise
        try:
            documents.write(self._path, keyring.document, replace=True)
            self._last = None
        finally:
            self._destroy_replaced()

    def _destroy_replaced(self) -> None:
        """Bytes with another name are left: they are still the keyring, or are a user's backup."""
        with suppress(FileNotFoundError):
            status = self._replaced.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_nlink == 1:
                files.sync_folder(self._path.parent)  # or a power cut could bring back zeros
                files.shred(self._replaced)
            self._replaced.unlink()

    def _destroy_partials(self) -> None:
        """Keyrings that the first release was writing when it was killed."""
        for path in self._path.parent.glob(".deepseed-*.partial"):
            with suppress(Invalid, FileNotFoundError):  # another file's, and finished meanwhile
                if documents.claims_to_be(path, KeyringFile):
                    if path.stat().st_nlink == 1:
                        files.shred(path)
                    path.unlink(missing_ok=True)
