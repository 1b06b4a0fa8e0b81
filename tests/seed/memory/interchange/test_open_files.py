import io
import os
import zipfile

import pytest

from seed import Invalid


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed


def test_an_open_file_gives_what_its_path_gives(memory, tmp_path):
    inner = zipped("mem0.json", '[{"id": "1", "memory": "Rows on Sundays"}]').getvalue()
    for name, file in (
        ("Mina.md", io.BytesIO(b"- Swims on Fridays")),
        ("a.zip", zipped("b.zip", inner)),
    ):
        file.seek(3)
        result = memory.import_from(file, name=name)
        assert (result.imported, result.source, file.closed) == (1, name, False)
        (tmp_path / name).write_bytes(file.getvalue())
        assert memory.import_from(tmp_path / name).unchanged == 1


def test_only_a_named_file_of_bytes_that_can_seek_is_taken(memory):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as pipe, os.fdopen(writing, "wb"):
        for file in pipe, io.StringIO("- Swims"), 7:
            with pytest.raises(Invalid, match="can seek"):
                memory.import_from(file, name="notes.md")
    with pytest.raises(Invalid, match="name is empty"):
        memory.import_from(io.BytesIO(b"- Swims"))
