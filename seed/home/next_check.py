"""When a home should next ask the nodes for its profile.

That time is the modification time of one small file, which names the network and the profile. So a
service can match thousands of homes against the bulletin, and mark them, without opening any.
"""

from contextlib import suppress
from pathlib import Path

from seedwire import files
from seedwire.durations import DAY

FILE = "next-check"
NEWS, GAP = 0, 1
"""Times long past. A home with news comes before those that may only have missed some."""
_NETWORK = 32


def subject(home: Path) -> tuple[bytes, bytes]:
    """The network's id and the profile's key. Empty if the file does not say."""
    with suppress(OSError):
        data = (home / FILE).read_bytes()
        return data[:_NETWORK], data[_NETWORK:]
    return b"", b""


def time(home: Path) -> int:
    try:
        return files.time_of(home / FILE)
    except OSError:
        return NEWS


def is_due(home: Path, now: int) -> bool:
    return not 0 < time(home) - now <= DAY  # more is the work of a wrong clock


def mark(home: Path, at: int = NEWS) -> bool:
    """Bring the check forward. Returns False if the disk refuses."""
    try:
        if at < time(home):
            files.set_time(home / FILE, at)
            if at == NEWS:
                with (home / FILE).open("rb") as file:
                    files.fsync(file.fileno())
    except OSError:
        return False
    return True


def begin(home: Path, network: bytes, profile: bytes, retry_at: int) -> None:
    """Call it before asking, so that news which comes meanwhile is not taken as heard."""
    with suppress(OSError):
        if subject(home) != (network, profile):
            (home / FILE).touch(0o600)
            with suppress(OSError):  # an empty one matches all news
                (home / FILE).write_bytes(network + profile)
        files.set_time(home / FILE, retry_at)


def put_off(home: Path, retry_at: int, until: int) -> None:
    """After an answer, unless there has been a mark since `begin`."""
    with suppress(OSError):
        if abs(time(home) - retry_at) < 2000:  # some disks round a file's time
            files.set_time(home / FILE, until)
