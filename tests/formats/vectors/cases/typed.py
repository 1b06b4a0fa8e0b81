"""Cases for what people type or edit."""

from tests.formats.vectors.cases.sheet import INVALID, OK, Sheet

PROGRAMME = b"""collector = "node1"
epoch = "24h"

[cohorts.clinic]
sponsor = "sponsor.json"
probation = true

[topics.mood]
categories = ["calm", "afraid"]
sensitive = ["afraid"]
[topics.rest]
dimensions = ["sleep", "pause"]
norm = 10
"""
CONFIG = b"""format = "deepseed.node-config.v1"
listen = "127.0.0.1:7000"
log_format = "json"
shutdown_grace = "5s"
max_gib = 0.5

[limits]
calls = 64
"""


def sheets(scene):
    yield from _words(scene)
    yield from _toml()


def _words(scene):
    data, words = scene.phrase.encode(), scene.phrase.encode().split()
    sheet = Sheet("phrase", "A recovery phrase, as typed.", data)
    sheet.add("four capitals a word", OK, b"\r\n".join(word[:4].upper() for word in words))
    numbered = [b"%d. %s" % each for each in enumerate(words, 1)]
    sheet.add("numbered, out of order", OK, b" ".join(numbered[::-1]))
    sheet.add("23 words", INVALID, b" ".join(words[1:])).add("25 words", INVALID, data + b" zoo")
    sheet.add("an unknown word", INVALID, b" ".join([b"xylem", *words[1:]]))
    sheet.add("a wrong checksum", INVALID, b"abandon " * 24)
    yield sheet.add("a BIP-39 phrase of 12 words", INVALID, b"abandon " * 11 + b"about")

    data = scene.vault.recovery_card(scene.phrase).encode()
    about = "A recovery card. Each of its addresses answers with the network's directory."
    sheet, first = Sheet("recovery-card", about, data), scene.world.network.id[:4].hex().encode()
    sheet.add("a byte-order mark and CRLF", OK, b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))
    sheet.replacing("typed without a #", OK, b"# network", b"NETWORK")
    sheet.replacing("another network", INVALID, first, b"0" * 8)
    sheet.replacing("a short id", INVALID, first, first[1:])
    sheet.replacing("a word missing", INVALID, b" 1. " + words[0], b"")
    sheet.add("two networks", INVALID, data + b"# network: " + b"0" * 64)
    yield sheet.add("no node", INVALID, data.partition(b"# node:")[0])


def _toml():
    about = "A programme in TOML. `sponsor_file` lies beside it as sponsor.json."
    sponsor = b'{"format": "deepseed.person.v1", "person": {"name": "clinic"}}'
    sheet = Sheet("programme", about, PROGRAMME, sponsor_file=sponsor).add("empty", OK, b"")
    for name, old, new in [
        ("a misspelt key", b"sensitive", b"sensitve"),
        ("an epoch with no unit", b'"24h"', b'"24"'),
        ("a number for a name", b'"calm"', b"1"),
        ("two shapes", b"norm = 10", b"topology = true"),
        ("a missing sponsor", b"sponsor.json", b"absent.json"),
        ("a NUL in the sponsor's path", b"sponsor.json", b"a\\u0000"),
        ("not TOML", b"[topics.mood]", b"[topics.mood"),
    ]:
        sheet.replacing(name, INVALID, old, new)
    yield sheet

    sheet = Sheet("node-config", "A node's node.toml.", CONFIG)
    sheet.add("a byte-order mark and CRLF", OK, b"\xef\xbb\xbf" + CONFIG.replace(b"\n", b"\r\n"))
    for name, old, new in [
        ("a newer version", b".v1", b".v2"),
        ("a misspelt key", b"max_gib", b"max_gb"),
        ("port 0", b":7000", b":0"),
        ("a duration with no unit", b'"5s"', b"5"),
        ("a quota of NaN", b"0.5", b"nan"),
        ("a key below the wrong section", b"calls = 64", b"max_seeds = 1"),
        ("a key twice", b"calls = 64", b"calls = 64\ncalls = 1"),
    ]:
        sheet.replacing(name, INVALID, old, new)
    yield sheet
