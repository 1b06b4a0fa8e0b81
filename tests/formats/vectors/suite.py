"""The files of vectors: reading them, and the compact form in which they hold their inputs."""

import functools
import gzip
import hashlib
import json
from base64 import b64decode, b64encode
from dataclasses import dataclass
from pathlib import Path

from governance.client import network_file

DATA = Path(__file__).parent / "data"
FORMAT = "deepseed.vectors.v1"
_LEAST_COPY = 24  # bytes; a shorter range would take more room than the bytes themselves


@functools.cache
def network(suffix=""):
    return network_file.read(DATA / f"common/network{suffix}.json")


def signing_seeds():
    """Of all who signed in any of the networks."""
    lists = (json.loads(path.read_bytes()) for path in sorted(DATA.glob("common/keys*.json")))
    return [bytes.fromhex(seed) for seeds in lists for seed in seeds]


class Given:
    """What a reader knows beforehand. Every string in it is bytes, in hex."""

    def __init__(self, values, read_network):
        vars(self).update({name: _bytes_in(value) for name, value in values.items()})
        self._read_network = read_network

    @property
    def network(self):
        return self._read_network()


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
    return sorted({path.name.partition(".")[0] for path in DATA.glob("*.json")})


def _files(name):
    """`deed.json`, and then `deed.2.json` and so on."""
    further = sorted(DATA.glob(f"{name}.*.json"), key=lambda path: int(path.suffixes[0][1:]))
    return [*DATA.glob(f"{name}.json"), *further]


def load(name):
    return [vector for path in _files(name) for vector in _read(path)]


@functools.cache
def _read(path):
    document = json.loads(path.read_bytes())
    assert document["format"] == FORMAT
    base = gzip.decompress(b64decode(document["base"]))
    read_network = functools.partial(network, document.get("common", ""))
    return [
        Vector(
            case["name"],
            b"".join(
                b64decode(p) if isinstance(p, str) else base[slice(*p)] for p in case["input"]
            ),
            Given(document["given"] | case.get("given", {}), read_network),
            case["outcome"],
            case.get("result"),
        )
        for case in document["cases"]
    ]


def save_common(network_text, seeds):
    """Returns the suffix of the two files' names, which follows from what they hold."""
    keys_text = json.dumps(sorted(seed.hex() for seed in seeds), indent=0) + "\n"
    suffix = "-" + hashlib.sha256((network_text + keys_text).encode()).hexdigest()[:8]
    (DATA / f"common/network{suffix}.json").write_text(network_text)
    (DATA / f"common/keys{suffix}.json").write_text(keys_text)
    return suffix


def save(sheet, suffix, cases):
    """Write a new file, and return its path. Each case is a dictionary whose `input` is bytes."""
    base, number = sheet.sound, len(_files(sheet.name)) + 1
    head = {"format": FORMAT, "about": sheet.about, "common": suffix, "given": as_json(sheet.given)}
    head["base"] = b64encode(gzip.compress(base, mtime=0)).decode()
    lines = [f"{json.dumps(key)}: {json.dumps(value)}," for key, value in head.items()]
    rows = [json.dumps(as_json(case | {"input": _parts(case["input"], base)})) for case in cases]
    path = DATA / (f"{sheet.name}.json" if number == 1 else f"{sheet.name}.{number}.json")
    with path.open("x") as file:
        file.write("\n".join(["{", *lines, '"cases": [', ",\n".join(rows), "]}\n"]))
    return path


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
