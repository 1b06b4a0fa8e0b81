"""Merkle paths and signed notes, against published vectors and against a plain reference."""

import hashlib
import json
from base64 import b64decode
from pathlib import Path

import pytest

from governance.rules.audit import checkpoints, merkle, signed_notes
from governance.rules.audit.signed_notes import Note, Verifier
from seedwire.crypto.signing import ED25519
from seedwire.errors import Corrupt

VECTORS = Path(__file__).parents[4] / "shared" / "vectors"
needs_vectors = pytest.mark.skipif(not VECTORS.is_dir(), reason="the published vectors are absent")
LEAVES = [
    bytes.fromhex(text)
    for text in (
        *("", "00", "10", "2021", "3031", "40414243", "5051525354555657"),
        "606162636465666768696a6b6c6d6e6f",
    )
]


def reference_root(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    split = max(2**n for n in range(16) if 2**n < len(leaves))
    halves = reference_root(leaves[:split]) + reference_root(leaves[split:])
    return hashlib.sha256(b"\1" + halves).digest()


def grown(leaves):
    rows = []

    def subtree(level, index):
        return rows[((index + 1) << level) - 1][level]

    for index, leaf in enumerate(leaves):
        rows.append(merkle.completed_by(leaf, index, subtree))
    return subtree


def vector(name):
    case = json.loads((VECTORS / "merkle" / name).read_text())
    return case, b"".join(map(b64decode, case["proof"] or []))


@needs_vectors
@pytest.mark.parametrize("number", range(5))
def test_inclusion_vectors(number):
    case, path = vector(f"inclusion-{number}.json")
    index, size, root = case["leafIdx"], case["treeSize"], b64decode(case["root"])
    assert merkle.root(size, grown(LEAVES)) == root
    assert merkle.inclusion(index, size, grown(LEAVES)) == path
    assert merkle.includes(root, size, index, b64decode(case["leafHash"]), path)


@needs_vectors
@pytest.mark.parametrize("number", range(5))
def test_consistency_vectors(number):
    case, path = vector(f"consistency-{number}.json")
    old, new = case["size1"], case["size2"]
    assert merkle.consistency(old, new, grown(LEAVES)) == path
    assert merkle.extends(b64decode(case["root1"]), old, b64decode(case["root2"]), new, path)


def spoiled(path):
    yield path + bytes(32)
    yield path + b"\0"
    for at in range(0, len(path), 32):
        yield path[:at] + bytes([path[at] ^ 1]) + path[at + 1 :]
        yield path[:at] + path[at + 32 :]


def test_every_path_in_small_trees_verifies_and_no_spoiled_one_does():
    leaves = [bytes([n]) for n in range(34)]
    tree = grown(leaves)
    for size in range(1, len(leaves) + 1):
        root = merkle.root(size, tree)
        assert root == reference_root(leaves[:size])
        for index in range(size):
            leaf, path = merkle.leaf_hash(leaves[index]), merkle.inclusion(index, size, tree)
            assert merkle.includes(root, size, index, leaf, path)
            assert not merkle.includes(root, size, index + 1, leaf, path)
            assert not any(merkle.includes(root, size, index, leaf, bad) for bad in spoiled(path))
            old = index + 1
            old_root, path = merkle.root(old, tree), merkle.consistency(old, size, tree)
            assert merkle.extends(old_root, old, root, size, path)
            assert not merkle.extends(bytes(32), old, root, size, path)
            assert not merkle.extends(old_root, old, bytes(32), size, path)
            assert merkle.extends(root, size, old_root, old, path) == (old == size)
            assert not any(merkle.extends(old_root, old, root, size, bad) for bad in spoiled(path))


@needs_vectors
@pytest.mark.parametrize("number", range(3))
def test_note_vectors(number):
    case = json.loads((VECTORS / "signed-notes.json").read_text())[number]
    name, _, key = case["key"].split("+", 2)
    verifier = Verifier(name, b64decode(key)[:1], ED25519 + b64decode(key)[1:])
    assert str(verifier) == case["key"]
    note = Note.parse(case["note"])
    signature = verifier.find(note)
    assert f"{note.text}\n{signed_notes.line(name, signature)}" == case["note"]
    assert verifier.find(Note.parse("x" + case["note"])) is None
    if case["kind"] == "cosignature":
        assert signed_notes.cosigned_at(signature) == 1234


@pytest.mark.parametrize(
    "note",
    [
        "",
        "text\n",
        "text\n\n",
        "text\n\n- name AAAA\n",
        "text\n\n— name AAAA",
        "text\n\n— na+me AAAA\n",
        "text\n\n— name AAB=\n",
        "text\n\n— name AAAAA\n",
        "te\0xt\n\n— name AAAA\n",
        "text\n\n" + "— name AAAA\n" * 3000,
    ],
    ids=range(10),
)
def test_a_malformed_note_is_refused(note):
    with pytest.raises(Corrupt):
        Note.parse(note)


def test_a_checkpoint_counts_only_from_its_own_node_and_in_whole_batches(world):
    network, key = world.network, world.nodes["node1"].core.identity.key
    good = checkpoints.sign(key, network, "node1", 0, 32, bytes(32))
    assert checkpoints.verify(good.note, network, "node1") == good
    with pytest.raises(Corrupt, match="not signed by the node"):
        checkpoints.verify(good.note, network, "node2")
    for bad in (
        good.note.replace("\n32\n", "\n48\n"),
        good.note.replace(network.id[:16].hex(), "0" * 32),
        checkpoints.sign(key, network, "node2", 0, 32, bytes(32)).note,
        checkpoints.sign(key, network, "node1", 0, 33, bytes(32)).note,
        checkpoints.sign(key, network, "node1", 0, 32, bytes(31)).note,
    ):
        with pytest.raises(Corrupt):
            checkpoints.verify(bad, network)


def test_a_node_is_not_its_own_witness_and_a_witness_counts_once(world):
    network = world.network
    keys = {name: node.core.identity.key for name, node in world.nodes.items()}
    head = checkpoints.sign(keys["node1"], network, "node1", 0, 16, bytes(32))

    def is_witnessed(*names):
        lines = (checkpoints.witness_key(network, n).sign(keys[n], head.text, 1) for n in names)
        signed = checkpoints.cosignatures(head.note + "".join(lines), "node1", network)
        return checkpoints.is_witnessed("node1", signed, network.charter)

    assert is_witnessed("node2", "node3", "node4")
    assert not is_witnessed("node1", "node2", "node3", "node3")
