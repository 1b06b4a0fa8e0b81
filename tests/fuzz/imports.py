"""Files that people import, each changed. What is taken in must be taken once, and go out again."""

import functools
import json
import tempfile
from contextlib import suppress
from pathlib import Path

from tests.formats.vectors import suite
from tests.fuzz.mangling import reshaped_json, spliced
from tests.support.keeper import open_memory
from tests.support.samples import SAMPLES, exported, zipped


class _Done(Exception):
    """Rolls back what an attempt took in."""


@functools.cache
def _scratch():
    folder = tempfile.TemporaryDirectory()
    return folder, open_memory(Path(folder.name))


def _changed(data, suffix, chance):
    with suppress(ValueError, RecursionError):  # an earlier change took its shape away
        if suffix == ".json" and chance.random() < 0.7:
            return reshaped_json(data, chance)
        if suffix == ".jsonl" and chance.random() < 0.7:
            lines = data.splitlines()
            at = chance.randrange(len(lines) or 1)
            lines[at : at + 1] = [reshaped_json(b"".join(lines[at : at + 1]), chance)]
            return b"\n".join(lines)
    return spliced(data, chance)


def _sound(name, path):
    if name == "backup.jsonl":
        return suite.load("memory-export")[0].input
    if name == "export.zip":
        listed = json.loads((SAMPLES / "conversations.json").read_bytes())
        return zipped(path, {"conversations.json": json.dumps(listed)}).read_bytes()
    return (SAMPLES / name).read_bytes()


def _attempt(name, chance):
    folder, memory = _scratch()
    path = Path(folder.name, Path(name).name)
    data = _sound(name, path)
    for _ in range(chance.choice([1, 1, 2, 4])):
        data = _changed(data, path.suffix, chance)
    path.write_bytes(data)
    with suppress(_Done), memory.batch():
        memory.import_from(path)
        before = exported(memory)
        assert memory.import_from(path).imported == 0
        assert exported(memory) == before
        exported(memory, "markdown"), memory.recall("kilns tea"), memory.cm2.rehydrate()
        memory.knowtext.document(), memory.consolidations.list()
        raise _Done


_NAMES = """
    backup.jsonl conversations.json export.zip knowtext.txt mem0.json memory.jsonl notes/MEMORY.md
    notes/cafes.md parked.ea thought.eo transcript.jsonl
"""
ATTEMPTS = {
    f"import-{Path(name).name}": functools.partial(_attempt, name) for name in _NAMES.split()
}
