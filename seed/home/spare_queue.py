"""A second copy of the statements that wait for delivery, in case the catalogue is lost.

The nodes know every other thing that the catalogue lists. After a header, each line has a seed's id
and a serialised `Fact`, in hex. Damage costs only the lines that it touches.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from google.protobuf.message import DecodeError

from seedwire import files
from seedwire.v1.signed_pb2 import Fact

_NAME = "queue.spare"
_HEADER = "deepseed queue 1\n"


def exists(home: Path) -> bool:
    return (home / _NAME).exists()


def read(home: Path) -> Iterator[tuple[bytes, Fact]]:
    for line in _text(home).splitlines()[1:]:
        with suppress(ValueError, DecodeError):
            seed_id, fact = map(bytes.fromhex, line.split())
            yield seed_id, Fact.FromString(fact)


def write(home: Path, waiting: Iterable[tuple[bytes, Fact]]) -> None:
    lines = "".join(f"{seed.hex()} {fact.SerializeToString().hex()}\n" for seed, fact in waiting)
    if not lines:
        (home / _NAME).unlink(missing_ok=True)
    elif _HEADER + lines != _text(home):
        files.write(home / _NAME, (_HEADER + lines).encode(), replace=True)


def _text(home: Path) -> str:
    with suppress(OSError):
        return (home / _NAME).read_text(errors="replace")
    return ""
