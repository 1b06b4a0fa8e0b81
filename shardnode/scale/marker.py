"""The file that says that a folder's node is on shared storage. This needs no `scale` extra."""

from pathlib import Path

from seedwire import files
from seedwire.errors import Invalid

FILE = "shared"


def _text(database_id: str) -> bytes:
    return f"deepseed shared storage 1\n{database_id}\n".encode()


def write(folder: Path, database_id: str) -> None:
    if not names(folder, database_id):
        files.write(folder / FILE, _text(database_id), replace=True)


def names(folder: Path, database_id: str) -> bool:
    return (folder / FILE).is_file() and (folder / FILE).read_bytes() == _text(database_id)


def refuse_local(folder: Path) -> None:
    """Run from its folder alone, a replica would be a second node with the same keys."""
    if (folder / FILE).exists():
        raise Invalid(
            f"the node in {folder} keeps its data in PostgreSQL and S3: configure its shared storage"
        )
