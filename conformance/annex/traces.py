"""Looking for known bytes in what a node says or stores.

A search that finds nothing proves nothing by itself. So each one has a control: something that must
be in the same place, and that the same search must find.
"""

import base64
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from conformance.annex.rig import Rig

_PREFIX = 12  # bytes. A shortened identifier is still one
_GROUPS = 9  # bytes, a multiple of 3 for base64


def found(marks: Mapping[str, bytes], places: Iterable[bytes]) -> list[str]:
    """The names of the marks that occur: raw, or in hex, base64 or Python's escapes."""
    places = list(places)
    return sorted(
        name
        for name, mark in marks.items()
        if any(form in place for form in _forms(mark[:_PREFIX]) for place in places)
    )


def _forms(mark: bytes) -> list[bytes]:
    short = mark[: _PREFIX // 2].hex().encode()
    # Inside a longer text, a mark may begin anywhere in one of base64's groups of three bytes.
    runs = [mark[start : start + _GROUPS] for start in range(3)] if len(mark) == _PREFIX else []
    return [
        *(mark, short, short.upper()),
        *(repr(mark + quote)[2:-2].encode() for quote in (b" ", b'"')),
        *map(base64.b64encode, runs),
        *map(base64.urlsafe_b64encode, runs),
    ]


def on_disks(rig: Rig, nodes: Sequence[str], marks: Mapping[str, bytes]) -> tuple[list[str], int]:
    """The marks on these nodes' disks, and as a control, how many show their node's own key."""
    disks = {name: files_in([rig.cluster.data_dir(name)]) for name in nodes}
    keys = {name: node.signing_key for name, node in rig.network.charter.nodes.items()}
    searched = sum(bool(found({name: keys[name]}, disk)) for name, disk in disks.items())
    return found(marks, (file for disk in disks.values() for file in disk)), searched


def files_in(folders: Iterable[Path]) -> list[bytes]:
    contents = []
    for path in (path for folder in folders for path in folder.rglob("*") if path.is_file()):
        try:
            contents.append(path.name.encode() + path.read_bytes())
        except FileNotFoundError:
            continue  # the node is running
    return contents
