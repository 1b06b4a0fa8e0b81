"""Cases for what `memory export` and CM-2's Save As write."""

from contextlib import closing

from seed.memory.cm2 import envelope
from tests.formats.vectors.cases.sheet import INVALID, OK, Sheet
from tests.support.keeper import open_memory
from tests.support.samples import exported, furnish


def sheets(scene):
    (folder := scene.world.folder / "interchange").mkdir()
    with closing(open_memory(folder)) as memory:
        furnish(memory, clock := memory._store.custody.clock)
        data = exported(memory)
    about = (
        "An export of live memory, read at the time `now`. The result is a digest of its re-export."
    )
    sheet = Sheet("memory-export", about, data, now=clock.now)
    sheet.add("a byte-order mark and CRLF", OK, b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    lines = data.splitlines(keepends=True)
    sheet.add("no end", INVALID, b"".join(lines[:-1])).add(
        "no header", INVALID, b"".join(lines[1:])
    )
    sheet.add("a line lost", INVALID, b"".join(lines[:2] + lines[3:]))
    sheet.add("a line after the end", INVALID, data + lines[1])
    for name, old, new in [
        ("a newer version", b"memory.v1", b"memory.v2"),
        ("an unknown type", b'"type": "edges"', b'"type": "links"'),
        ("an unknown kind", b'"kind": "claim"', b'"kind": "rumour"'),
        ("a missing field", b'"sensitive"', b'"delicate"'),
        ("a text for sensitive", b'"sensitive": true', b'"sensitive": "no"'),
        ("a short id", b'"id": "', b'"id": "x'),
        ("a confidence above 1", b'"confidence": 0.5', b'"confidence": 1.5'),
        ("an object that differs from its envelope", b'"text": "Kilns', b'"text": "Ovens'),
        ("a value that is not base64", b'"value": "', b'"value": "!'),
    ]:
        sheet.replacing(name, INVALID, old, new)
    yield sheet

    first = envelope.compose("eo", clock.now, "One")
    data = envelope.revised(first, clock.now + 1, "Two, in Besançon").text.encode()
    sheet = Sheet("cm2-envelope", "The second version of a CM-2 object.", data)
    sheet.add("CRLF", OK, data.replace(b"\n", b"\r\n"))
    for name, old, new in [
        ("an altered body", b"Two", b"Ten"),
        ("no sentinel", b"_START", b"_BEGIN"),
        ("no unit", b"updated_at_unit", b"unit"),
        ("no zone", b'Z"', b'"'),
        ("another table", b"[eo]", b"[object]"),
        ("an attribute of nothing", b"[eo]", b"[ea]"),
    ]:
        sheet.replacing(name, INVALID, old, new)
    yield sheet
