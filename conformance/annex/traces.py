"""Looking for known bytes in what a node says or stores."""

import base64
from collections.abc import Iterable, Mapping
from pathlib import Path

_PREFIX = 12  # bytes, a multiple of 3 for base64. A shortened identifier is still one


def found(marks: Mapping[str, bytes], places: Iterable[bytes]) -> list[str]:
    """The names of the marks that occur, raw or in hex or base64."""
    places = list(places)
    return sorted(
        name
        for name, mark in marks.items()
        if any(form in place for form in _forms(mark[:_PREFIX]) for place in places)
    )


def _forms(mark: bytes) -> list[bytes]:
    short = mark[: _PREFIX // 2].hex().encode()
    return [mark, short, short.upper(), base64.b64encode(mark), base64.urlsafe_b64encode(mark)]


def files_in(folders: Iterable[Path]) -> list[bytes]:
    contents = []
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        try:
            contents.append(path.name.encode() + path.read_bytes())
        except FileNotFoundError:
            continue  # the node is running
    return contents
