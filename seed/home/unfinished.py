"""Wakes that have not finished, recorded so that they can be stopped and their plaintext cleared.

Each wake has a file in the home's `waking` folder, which it keeps locked. The file names
the hidden path under which the output is being built, if it needs one.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from seed.home.host import Host
from seed.warning import warn
from seedwire import files
from seedwire.errors import DeepSeedError, Refused

_FOLDER = "waking"
_STOPPED = ".stopped"


class Record:
    def __init__(self, path: Path) -> None:
        self._path = path

    def note(self, staging: Path) -> None:
        """Call it before anything is written under that name."""
        self.check_wanted()
        with self._path.open("r+b") as file:
            file.write(os.fsencode(staging))
            files.sync(file)
        files.sync_folder(self._path.parent)

    def check_wanted(self) -> None:
        if not self._path.exists():
            raise Refused("a Harm Spike or an erasure has stopped this wake", ["harm"])


@contextmanager
def recorded(host: Host, seed_id: bytes) -> Iterator[Record | None]:
    """None if the home cannot be written to, which must not keep a seed from waking."""
    path = host.home / _FOLDER / f"{seed_id.hex()}-{secrets.token_hex(8)}"
    with ExitStack() as stack:
        record = None
        with suppress(OSError), files.locked(files.make_folder(path.parent)):
            path.touch(0o600)
            stack.callback(clear, host)
            stack.enter_context(files.locked(path))
            record = Record(path)
        yield record


def exist(host: Host) -> bool:
    return any((host.home / _FOLDER).glob("*"))


def clear(host: Host, *, stop: bool = False, only: bytes = b"", wait: bool = True) -> None:
    """Remove what killed wakes left. `stop` also fails those under way, of all seeds or `only` one.

    Without `wait`, it does nothing while another process is at the records.
    """
    folder = host.home / _FOLDER
    if not exist(host):
        return
    with files.locked(folder, wait=wait) as ours:
        for path in list(folder.iterdir()) if ours else ():
            try:
                with files.locked(path, wait=False) as is_abandoned:
                    if is_abandoned:
                        _remove(path)
                    elif stop and path.name.startswith(only.hex()):
                        path.rename(path.with_suffix(_STOPPED))
            except (DeepSeedError, OSError) as error:
                warn(f"a stopped wake may have left plaintext: {error}")


def _remove(record: Path) -> None:
    if name := record.read_bytes():
        staging = Path(os.fsdecode(name))
        if not staging.parent.is_dir():
            return  # it may be on a stick that is not plugged in now
        files.remove_staging(staging)
    record.unlink()
