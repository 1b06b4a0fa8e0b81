"""The files of vectors: reading them, and the compact form in which they hold their inputs."""

import functools
import gzip
import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from pathlib import Path

from governance.client import network_file

DATA = Path(__file__).parent / "data"
FORMAT = "deepseed.vectors.v1"
_LEAST_COPY = 24  # bytes; a shorter range would take more room than the bytes themselves


@functools.cache
def network():
    return network_file.read(DATA / "common/network.json")


class Given:
    """What a reader knows beforehand. Every string in it is bytes, in hex."""

    def __init__(self, values):
        vars(self).update({name: _bytes_in(value) for name, value in values.items()})

    @property
    def network(self):
        return network()


def _bytes_in(value):
    if isinstance(value, list):
        return [_bytes_in(each) for each in value]
    return bytes.fromhex(value) if isinstance(value, str) else value


def as_json(value):
    return json.loads(json.dumps(value, default=bytes.hex))


@dataclass(frozen=True, repr=False)
class Vector:
    name: str
    input: bytes
    given: Given
    outcome: str
    result: dict | None


def names():
    return sorted(path.stem for path in DATA.glob("*.json"))


@functools.cache
def load(name):
    document = json.loads((DATA / f"{name}.json").read_bytes())
    assert document["format"] == FORMAT
    base = gzip.decompress(b64decode(document["base"]))
    return [
        Vector(
            case["name"],
            b"".join(
                b64decode(p) if isinstance(p, str) else base[slice(*p)] for p in case["input"]
            ),
            Given(document["given"] | case.get("given", {})),
            case["outcome"],
            case.get("result"),
        )
        for case in document["cases"]
    ]


def save(name, about, given, cases):
    """Each case is a dictionary whose `input` is bytes. The first input is the base of the rest."""
    base = cases[0]["input"]
    head = {"format": FORMAT, "about": about, "given": as_json(given)}
    head["base"] = b64encode(gzip.compress(base, mtime=0)).decode()
    lines = [f"{json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    rows = [json.dumps(as_json(case | {"input": _parts(case["input"], base)})) for case in cases]
    (DATA / f"{name}.json").write_text(
        "\n".join(["{", *lines, '"cases": [', ",\n".join(rows), "]}\n"])
    )


def _parts(data, base):
    parts, at, literal, after = [], 0, 0, 0
    while at < len(data):
        start = -1
        if len(wanted := data[at : at + _LEAST_COPY]) == _LEAST_COPY:
            start = base.find(wanted, after)
            start = base.find(wanted) if start < 0 else start
        if start < 0:
            at += 1
            continue
        pairs = enumerate(zip(data[at:], base[start:], strict=False))
        size = next((n for n, (a, b) in pairs if a != b), min(len(data) - at, len(base) - start))
        parts += [b64encode(data[literal:at]).decode(), [start, start + size]]
        literal = at = at + size
        after = start + size
    return [part for part in [*parts, b64encode(data[literal:]).decode()] if part]
