"""The one reader of JSON and JSON Lines, a record at a time. No error quotes what it has read.

Programs write the same records as a list, as a list inside an object, one to a line, or one after
another. `records` takes them all, so a format only says what a record means.
"""

import itertools
import json
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from decimal import Decimal
from typing import Any

import ijson

from seed.memory.files.inputs import Input, Skip, Unreadable
from seedwire.limits import MIB

DEPTH = 64
STRING = 16 * MIB
LINE = 16 * MIB
ELEMENT = 32 * MIB  # characters, with each value counted as `_VALUE` more
_VALUE = 40
_TOO_DEEP = f"nested more than {DEPTH} deep"

# Text that was cut inside an emoji leaves half a surrogate pair, which the parser cannot take.
_ESCAPES = re.compile(
    rb"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(u[dD][89a-fA-F][0-9a-fA-F]{2}))"
)
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F]")
# Python refuses such an integer. ijson then raises late, and leaves an event that crashes whoever
# reads it.
_HUGE = re.compile(rb"(?<!\d)\d{4300}")
_BROKEN = (ijson.JSONError, ValueError, ArithmeticError, SystemError)

_DECODER = json.JSONDecoder()
_SPACE = re.compile(r"[\s\ufeff]*")
_WHOLE_LINE = re.compile(rb"(?:\A|[\r\n])[ \t]*(\{[^\r\n]*\})[ \t]*(?=[\r\n]|\Z)")

Event = tuple[str, Any]
Record = dict[str, Any]


def _mended(data: bytes) -> bytes:
    if not _SURROGATE.search(data):
        return data
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)


def _batches(pieces: Iterable[bytes]) -> Iterator[list[Event]]:
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True)
    rest, sent, silent = b"", b"", 0
    try:
        for piece in pieces:
            # Cut after a quote, comma or bracket, which is never the middle of an escape.
            cut = max(map(piece.rfind, (b'"', b",", b"[", b"\n"))) + 1
            if cut:
                parser.send(sent := _mended(rest + piece[:cut]))
            rest = piece[cut:] if cut else rest + piece
            silent = 0 if events else silent + len(piece)
            if silent > STRING:
                raise Unreadable(f"it holds a value of over {STRING // MIB} MiB: remove that")
            yield events
            events.clear()
        if rest:
            parser.send(sent := _mended(rest))
        parser.close()
    except _BROKEN:
        if not _HUGE.search(sent):
            yield events  # those before the fault, so that the error can say where it is
        raise
    yield events


def _build(first: Event, events: Iterator[Event], root: list[Any], room: int) -> int:
    """Add to `root` the value that begins with `first`. Returns what is left of `room`.

    Past its room a value is only read over. If the events break off, `root` has its beginning.
    """
    inner: Any = root
    outer: list[Any] = []
    key = None
    for event, value in itertools.chain([first], events):
        if event == "map_key":
            key = value
            room -= len(value)
            continue
        if event in ("end_map", "end_array"):
            inner = outer.pop()
        else:
            room -= _VALUE + len(value) if event == "string" else _VALUE
            opens = event in ("start_map", "start_array")
            if opens:
                value = {} if event == "start_map" else []
            elif type(value) is Decimal:
                value = float(value)
            if room < 0:
                pass
            elif type(inner) is dict:
                inner[key] = value
            else:
                inner.append(value)
            if opens:
                outer.append(inner)
                inner = value
                if len(outer) > DEPTH:
                    raise Unreadable(f"it is {_TOO_DEEP}, which no real export is: check the path")
        if not outer:
            break
    return room


def _array(events: Iterator[Event]) -> Iterator[Any]:
    for event in events:
        if event[0] == "end_array":
            return
        built: list[Any] = []
        yield built[0] if _build(event, events, built, ELEMENT) >= 0 else None


def _other_lists(wrapper: Record, lists: Collection[str], skip: Skip) -> None:
    for key, value in wrapper.items():
        if key not in lists and isinstance(value, list) and value:
            skip(f"key {key[:40]}", f"a list other than {' or '.join(lists)}")


def _object(events: Iterator[Event], lists: Collection[str], skip: Skip) -> Iterator[Any]:
    """The elements of the object's `lists`. If it has none of those, the object itself."""
    members: Record = {}
    room, wraps = ELEMENT, False
    for event, key in events:
        if event == "end_map":
            break
        first = next(events)
        if key in lists and first[0] == "start_array":
            wraps = True
            yield from _array(events)
        elif (room := _build(first, events, built := list[Any](), room - len(key))) >= 0:
            members[key] = built[0]
    if wraps:
        _other_lists(members, lists, skip)
    if room < 0 or not wraps:
        yield members if room >= 0 else None


def _streamed(file: Input, lists: Collection[str], skip: Skip) -> Iterator[Any]:
    events = itertools.chain.from_iterable(_batches(file.pieces()))
    for event, value in events:
        if event == "start_array":
            yield from _array(events)
        elif event == "start_map":
            yield from _object(events, lists, skip)
        else:
            yield value


def _too_deep(value: Any) -> bool:
    level: list[Any] = [[value]]
    for _ in range(DEPTH + 1):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for values in inside for each in values if isinstance(each, dict | list)]
        if not level:
            return False
    return True


def _values(line: str) -> Iterator[Any]:
    """The values of a line, which may be glued together. A string says what is wrong with it."""
    try:
        line = _mended(line.encode()).decode()
        place = 0
        while (space := _SPACE.match(line, place)) and space.end() < len(line):
            value, place = _DECODER.raw_decode(line, space.end())
            if not isinstance(value, dict):
                yield "not a JSON object"
                return
            yield _TOO_DEEP if _too_deep(value) else value
    except UnicodeError:
        yield "not UTF-8"
    except ValueError:
        yield "not JSON"
    except RecursionError:
        yield _TOO_DEEP


def _within(value: Any, lists: Collection[str]) -> list[Any]:
    """The records of a value that has been read whole."""
    if isinstance(value, list):
        return value
    wrapped = [each for key in lists if isinstance(each := member(value, key), list)]
    return list(itertools.chain(*wrapped)) if wrapped else [value]


def _by_line(
    file: Input, lists: Collection[str], skip: Skip, limit: int
) -> Iterator[tuple[str, Any]]:
    pieces = file.lines(limit)
    for number, line in enumerate(pieces, 1):
        where = f"line {number}"
        if len(line.removesuffix("\n").encode(errors="replace")) >= limit:
            if not line.endswith("\n"):
                next((piece for piece in pieces if piece.endswith("\n")), None)
            skip(where, f"longer than {limit // MIB} MiB")
            continue
        for value in _values(line):
            if isinstance(value, str):
                skip(where, value)
                continue
            if (inside := _within(value, lists)) != [value]:
                _other_lists(value, lists, skip)
            yield from ((where, each) for each in inside)


def _has_lines(name: str, head: bytes) -> bool:
    """Whether each line stands alone, so that a bad one need not spoil the rest."""
    first, *rest = head.lstrip().splitlines() or [b""]
    if first.startswith(b"[") or first.rstrip().endswith((b"{", b"[", b",")):
        return False
    if name.lower().endswith((".jsonl", ".ndjson")):
        return True
    return any(rest) and bool(_WHOLE_LINE.search(head))


def records(
    file: Input, skip: Skip, noun: str = "entry", lists: Collection[str] = (), limit: int = LINE
) -> Iterator[tuple[str, Record]]:
    """Each object with its place. An object that has one of `lists` stands for their elements."""
    if _has_lines(file.name, file.head()):
        placed = _by_line(file, lists, skip, limit)
    else:
        placed = ((f"{noun} {n}", each) for n, each in enumerate(_streamed(file, lists, skip), 1))
    where = ""
    try:
        for where, each in placed:
            if isinstance(each, dict):
                yield where, each
            else:
                skip(where, f"not an object, or larger than {ELEMENT // MIB} MiB")
    except _BROKEN:
        after = f"after {where}: " if where else ""
        raise Unreadable(
            f"{after}not JSON in UTF-8, or cut short. Mend it or export it again"
        ) from None


def sample(head: bytes) -> list[Any]:
    """The values with which a file begins, as far as `head` reaches. The last may be cut short."""
    values: list[Any] = []
    with suppress(Unreadable, *_BROKEN):
        events = itertools.chain.from_iterable(_batches([head]))
        for event in events:
            _build(event, events, values, ELEMENT)
    if not head.lstrip().startswith(b"["):  # the lines after a bad one count too
        for line in head.decode(errors="replace").split("\n")[1:]:
            if line.startswith("{"):
                values += _values(line)
    return values


def sampled(values: list[Any], lists: Collection[str]) -> Iterator[Record]:
    """The records that `records` would give for a sample."""
    return (each for value in values for each in _within(value, lists) if isinstance(each, dict))


def parsed(text: str) -> Record:
    """The object that a program has packed into a string, or an empty one."""
    value = next(_values(text), None)
    return value if isinstance(value, dict) else {}


def member(value: Any, *path: str) -> Any:
    """What lies at a path of keys, or None: other programs' files omit or null anything."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def string(value: Any, *path: str) -> str:
    found = member(value, *path)
    return found.strip() if isinstance(found, str) else ""


def listed(value: Any, *path: str) -> list[Any]:
    found = member(value, *path)
    return found if isinstance(found, list) else []


def first(value: Any, *keys: str) -> Any:
    """The first of `keys` that has a value: programs name one field in several ways."""
    return next(filter(None, (member(value, key) for key in keys)), None)
