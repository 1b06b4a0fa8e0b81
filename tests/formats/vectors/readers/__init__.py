"""For each format, the product's own way to read it: bytes in, and a result or an error out."""

from seedwire.errors import DeepSeedError
from tests.formats.vectors.readers import binary, files, signed, stores, typed  # noqa: F401 (each adds its readers)
from tests.formats.vectors.readers.registry import READERS
from tests.formats.vectors.suite import as_json


def outcome_of(name, data, given):
    try:
        return "ok", as_json(READERS[name].read(data, given))
    except DeepSeedError as error:
        return error.code, None
