"""Writing plaintext out: never under a temporary name, and never as control codes."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from seedwire import files

_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def spelled_out(text: str) -> str:
    """Control codes other than tab and newline, as the escapes that JSON reads back."""
    return _CONTROLS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def _nameless(folder: Path) -> int | None:
    """A file that vanishes with the process unless it is linked. Only some systems have them."""
    with suppress(AttributeError, OSError):
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600)
    return None


@contextmanager
def creating(path: Path) -> Iterator[BinaryIO]:
    """Unlike `files.creating`, a crash leaves no hidden file of plaintext for nobody to find."""
    files.check_free(path)
    nameless = _nameless(path.parent)
    in_place = nameless is None
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(path, flags, 0o600) if nameless is None else nameless
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            files.sync(file)
            if not in_place:
                # Naming any descriptor as the folder makes Python call linkat, which follows links.
                os.link(f"/proc/self/fd/{descriptor}", path, src_dir_fd=descriptor)
    except BaseException:
        if in_place:
            path.unlink(missing_ok=True)
        raise
    files.sync_folder(path.parent)
