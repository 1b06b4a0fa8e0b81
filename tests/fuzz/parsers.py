"""For each parser, how to make one odd input and read it. The vectors are the inputs to start from."""

import functools

from governance.rules.audit import leaves
from governance.rules.network import cards, parameters
from seed.memory.items import index
from seed.memory.scrub import rules
from seed.memory.text import differences, words
from seedwire import documents, durations, ids
from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import PROFILE_STRICT
from seedwire.v1.signed_pb2 import Signed
from shardnode.process import config
from tests.formats.vectors import suite
from tests.formats.vectors.readers import READERS
from tests.formats.vectors.readers.registry import as_file
from tests.fuzz.mangling import Mangler, reshaped_json, spliced


@functools.cache
def _mangler(network_id):
    keys = [SigningKey(Secret(seed)) for seed in suite.signing_seeds()]
    return Mangler({key.public: key for key in keys}, network_id)


@functools.cache
def _sound(name):
    # Opening a key under its passphrase takes a tenth of a second, all of it in Argon2.
    return [v for v in suite.load(name) if v.outcome == "ok" and "passphrase" not in v.name]


def _changed(reader, data, mangler, chance):
    shape = reader.shape if chance.random() < 0.8 else "bytes"
    try:
        if shape in ("signed", "message"):
            message = signing.parse(Signed if shape == "signed" else reader.kind, data)
            return mangler.mangled(message, chance).SerializeToString()
        if shape == "document" and chance.random() < 0.6:
            document = documents.loads(data.decode("utf-8-sig"), reader.kind, "the vector")
            return documents.dumps(mangler.mangled(document, chance)).encode()
        if shape in ("document", "json"):
            return reshaped_json(data, chance)
    except (Invalid, ValueError, RecursionError):  # an earlier change took its shape away
        pass
    return _tar_sums(spliced(data, chance)) if shape == "tar" else spliced(data, chance)


def _tar_sums(data):
    """With each header's checksum put right, as a signature would be."""
    blocks = [data[at : at + 512] for at in range(0, len(data), 512)]
    return b"".join(
        block[:148] + b"%06o\0 " % (sum(block[:148] + block[156:]) + 256) + block[156:]
        if block[257:262] == b"ustar"
        else block
        for block in blocks
    )


def _from_vectors(name, chance):
    vector = chance.choice(_sound(name))
    data, mangler = vector.input, _mangler(vector.given.network.id)
    for _ in range(chance.choice([1, 1, 1, 2, 4])):
        data = _changed(READERS[name], data, mangler, chance)
    READERS[name].read(data, vector.given)


def _from_text(parse, samples, chance):
    data = chance.choice(samples).encode()
    for _ in range(chance.choice([1, 1, 2, 4])):
        data = spliced(data, chance)
    parse(data.decode(errors="replace"))


def _setting(text):
    values = parameters.defaults(PROFILE_STRICT)
    parameters.assign(values, [text])
    parameters.check(values, sandbox=False)


def _query(text):
    """Whatever a person asks, the index must get an expression that it understands."""
    words.gist(text), words.speaker(text), differences.between(text, "Ana: I never eat fish")
    index.score_texts(text, [text])


_SHARED = {
    "postgres": "host=db.invalid dbname=node",
    "s3_endpoint": "https://[2001:db8::1]:9000/s3",
    "s3_bucket": "seeds",
    "s3_access_key": "access",
    "s3_secret_key": "secret",
    "s3_region": "eu-central-1",
    "advertise": "replica1.invalid",
    "rotate_every": "6h",
    "takeover": "15s",
}
_SHARED_FILE = "[shared]\n" + "".join(f'{key} = "{value}"\n' for key, value in _SHARED.items())
_VARIABLES = [
    "".join(f"SHARED_{key.upper()}={value}\n" for key, value in _SHARED.items()),
    "LISTEN=127.0.0.1:7000\nMAX_GIB=0.5\nLIMITS_CALLS=64\nSHUTDOWN_GRACE=5s\nNETWORK=network.json",
]


def _config(text, environment=None):
    with as_file(text.encode()) as path:
        assert config.load(path.parent, path, environment or {}).quota.reserve_bytes > 0


def _environment(text):
    _config("", dict((config.PREFIX + line).partition("=")[::2] for line in text.splitlines()))


_TYPED = {
    "shared-settings": (_config, [_SHARED_FILE]),
    "node-environment": (_environment, _VARIABLES),
    "duration": (durations.parse, ["72h", "1d 2.5h", "0", "90S"]),
    "id": (lambda text: ids.match(ids.clean(text, "seed"), [b"ab", b"ac"], "seed"), ["6162"]),
    "address": (cards.check_address, ["node1.invalid:443", "[::1]:7000"]),
    "event": (leaves.of_seed, ["seal"]),
    "setting": (_setting, ["time_lock=96h", "retention_days_default=30", "entropy_floor=0.9"]),
    "query": (_query, ['Ana: I eat "fish" AND rice* in 東京 NEAR(a b)']),
    "scrubbing": (
        rules.scrub,
        ["Dr Ana Lima, a@b.invalid, +44 20 7946 0000, 4111 1111 1111 1111, 192.0.2.1, 2001-02-03"],
    ),
}

# SQLite reads the opaque formats. Their vectors show that its errors come out as ours.
ATTEMPTS = {
    name: functools.partial(_from_vectors, name)
    for name, reader in READERS.items()
    if reader.shape != "opaque"
} | {name: functools.partial(_from_text, *each) for name, each in _TYPED.items()}
