"""The optional models, imported only when a folder has been chosen for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from seedwire.errors import Invalid
from seedwire.extras import install_command

if TYPE_CHECKING:
    from seed.memory.items.embeddings import Embedder
    from seed.memory.items.reranker import Reranker
    from seed.memory.scrub.rules import Finder


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as missing:
        raise Invalid(f"{missing.name} is not installed: run `{install_command(extra)}`") from None


def _extra_for(folder: str) -> str:
    return "embeddings" if Path(folder, "onnx", "model.onnx").exists() else "models"


def embedder(folder: str) -> "Embedder | None":
    if not folder:
        return None
    with needs(_extra_for(folder)):
        from seed.memory.items import embeddings

        return embeddings.load(folder)


def reranker(folder: str) -> "Reranker | None":
    if not folder:
        return None
    with needs(_extra_for(folder)):
        from seed.memory.items import reranker

        return reranker.load(folder)


def tagger(folder: str) -> "Finder | None":
    if not folder:
        return None
    with needs(_extra_for(folder)):
        from seed.memory.scrub import names

        return names.load(folder)
