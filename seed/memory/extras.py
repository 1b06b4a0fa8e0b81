"""The optional models, imported only when a folder has been chosen for them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from seedwire.errors import Invalid
from seedwire.extras import install_command

if TYPE_CHECKING:
    from seed.memory.items.embeddings import Embedder
    from seed.memory.scrub.rules import Finder


@contextmanager
def needs(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as missing:
        raise Invalid(f"{missing.name} is not installed: run `{install_command(extra)}`") from None


def embedder(folder: str) -> "Embedder | None":
    if not folder:
        return None
    with needs("embeddings"):
        from seed.memory.items import embeddings
    return embeddings.load(folder)


def tagger(folder: str) -> "Finder | None":
    if not folder:
        return None
    with needs("names"):
        from seed.memory.scrub import names
    return names.load(folder)
