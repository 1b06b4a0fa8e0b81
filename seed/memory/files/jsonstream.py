"""JSON of any size, one element or one line at a time. No error quotes what it has read."""

import itertools
import json
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from string import whitespace
from typing import Any

import ijson

from seed.memory.files.inputs import Input
from seedwire.errors import Invalid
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
# ijson turns the refusal of an integer of over 4,300 digits into a SystemError.
_BROKEN = (ijson.JSONError, ValueError, ArithmeticError, SystemError)

Event = tuple[str, Any]
Skip = Callable[[str, str], None]


def _mended(data: bytes) -> bytes:
    if not _SURROGATE.search(data):
        return data
    return _ESCAPES.sub(lambda found: rb"\ufffd" if found[1] else found[0], data)


def _batches(pieces: Iterable[bytes], name: str) -> Iterator[list[Event]]:
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events)
    rest, silent = b"", 0
    for piece in pieces:
        # Cut after a quote, comma or bracket, which is never the middle of an escape.
        cut = max(map(piece.rfind, (b'"', b",", b"[", b"\n"))) + 1
        if cut:
            try:
                parser.send(_mended(rest + piece[:cut]))
            except _BROKEN:
                yield events  # those before the fault, so that the error can say where it is
                raise
        rest = piece[cut:] if cut else rest + piece
        silent = 0 if events else silent + len(piece)
        if silent > STRING:
            raise Invalid(f"{name} holds a value of over {STRING // MIB} MiB: remove it")
        yield events
        events.clear()
    if rest:
        parser.send(_mended(rest))
    parser.close()
    yield events


def _build(first: Event, events: Iterator[Event], name: str, room: int) -> Any:
    """The value that begins with `first`, or None if it takes more than `room`."""
    root: list[Any] = []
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
                    raise Invalid(f"{name} is {_TOO_DEEP}, which no real export is. Check the path")
        if not outer:
            break
    return root[0] if room >= 0 else None


def _array(events: Iterator[Event], name: str) -> Iterator[Any]:
    for event in events:
        if event[0] == "end_array":
            return
        yield _build(event, events, name, ELEMENT)


def _listed(file: Input, keys: Collection[str], skip: Skip) -> Iterator[Any]:
    events = itertools.chain.from_iterable(_batches(file.pieces(), file.name))
    top, _ = next(events)
    found = top == "start_array"
    if found:
        yield from _array(events, file.name)
    for event, key in events:
        if event == "map_key":
            first = next(events)
            if key in keys and first[0] == "start_array":
                found = True
                yield from _array(events, file.name)
            else:
                _build(first, events, file.name, 0)
                if first[0] == "start_array":
                    skip(f"key {key[:40]}", f"a list other than {' or '.join(keys)}")
    if not found:
        raise Invalid(f"{file.name} holds no list of {' or '.join(keys)}. Check the path")


def elements(
    file: Input, keys: Collection[str], noun: str, skip: Skip
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a list that is the whole file, or is under one of `keys`, with their places."""
    number = 0
    try:
        for number, element in enumerate(_listed(file, keys, skip), 1):
            if isinstance(element, dict):
                yield f"{noun} {number}", element
            else:
                skip(f"{noun} {number}", f"not an object, or larger than {ELEMENT // MIB} MiB")
    except _BROKEN:
        where = f"{file.name}, after {noun} {number}" if number else file.name
        raise Invalid(
            f"{where}: not JSON in UTF-8, or cut short. Mend it or export it again"
        ) from None


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(DEPTH):
        inside = (each.values() if isinstance(each, dict) else each for each in level)
        level = [each for values in inside for each in values if isinstance(each, dict | list)]
        if not level:
            return False
    return True


def _object(line: str) -> dict[str, Any] | str:
    """The line's object, or what is wrong with it."""
    try:
        value = json.loads(_mended(line.encode()).decode())
    except UnicodeError:
        return "not UTF-8"
    except ValueError:
        return "not JSON"
    except RecursionError:
        return _TOO_DEEP
    if not isinstance(value, dict):
        return "not a JSON object"
    return _TOO_DEEP if _too_deep(value) else value


def lines(file: Input, skip: Skip, limit: int = LINE) -> Iterator[tuple[str, dict[str, Any]]]:
    """The objects of a JSON Lines file, with their places."""
    pieces = file.lines(limit)
    for number, line in enumerate(pieces, 1):
        where = f"line {number}"
        if len(line.removesuffix("\n").encode(errors="replace")) >= limit:
            if not line.endswith("\n"):
                next((piece for piece in pieces if piece.endswith("\n")), None)
            skip(where, f"longer than {limit // MIB} MiB")
        elif line.strip(whitespace):
            value = _object(line)
            if isinstance(value, str):
                skip(where, value)
            else:
                yield where, value


def member(value: Any, *path: str) -> Any:
    """What lies at a path of keys, or None: other programs' files omit or null anything."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def string(value: Any, *path: str) -> str:
    found = member(value, *path)
    return found.strip() if isinstance(found, str) else ""
