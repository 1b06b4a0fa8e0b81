"""The table of readers, and what they share."""

import tempfile
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Reader:
    read: Callable
    shape: str
    """What a fuzzer may assume: signed, message, document, json, tar, bytes, or opaque (a database)."""
    kind: type | None = None


READERS = {}


def reads(name, shape="bytes", kind=None):
    def register(read):
        READERS[name] = Reader(read, shape, kind)
        return read

    return register


@contextmanager
def as_file(data, name="input"):
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / name).write_bytes(data)
        yield Path(scratch) / name
