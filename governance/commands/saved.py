"""The network file and key that `council use` has saved in a home."""

from pathlib import Path

from seedwire import documents, files
from seedwire.errors import Invalid
from seedwire.v1.council_pb2 import CouncilDefaultsFile

_DEFAULTS = "council.json"


def saved_defaults(home: Path) -> dict[str, str]:
    if not (home / _DEFAULTS).is_file():
        return {}
    saved = documents.read(home / _DEFAULTS, CouncilDefaultsFile)
    return {name: path for name, path in (("network", saved.network), ("key", saved.key)) if path}


def save_defaults(home: Path, paths: dict[str, str]) -> None:
    try:
        document = CouncilDefaultsFile(**paths)
    except UnicodeError:
        raise Invalid("the path is not valid Unicode: move the file") from None
    documents.write(files.make_folder(home) / _DEFAULTS, document, replace=True)
