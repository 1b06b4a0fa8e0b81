"""A second client, written from docs/protocol*.md. It shares only the generated code with ours."""

import hashlib
import io
import json
import math
import os
import re
import tarfile
from base64 import b64decode
from functools import reduce
from operator import xor
from pathlib import Path

from blake3 import blake3
from cryptography.hazmat.primitives import hashes, hpke
from cryptography.hazmat.primitives.asymmetric import mlkem, x25519
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from mnemonic import Mnemonic
from nacl import bindings as sodium
from nacl.signing import SigningKey, VerifyKey

from seedwire.v1 import node_pb2 as node
from seedwire.v1 import seed_pb2, signed_pb2, statement_pb2, wake_pb2

ORDER = 2**252 + 27742317777372353535851937790883648493
SUITE = hpke.Suite(hpke.KEM.MLKEM768_X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
SMALL_SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
PAGE = (Path(__file__).parents[1] / "docs" / "protocol-data.md").read_text()
H = bytes.fromhex(re.search("`([0-9a-f]{64})`", PAGE)[1])


def sha256(data):
    return hashlib.sha256(data).digest()


def frame(*parts):
    return b"".join(len(part).to_bytes(4) + part for part in parts)


def context(purpose, *parts):
    return frame(b"deepseed/v1/" + purpose, *parts)


def derive(secret, purpose, *parts, size=32):
    return HKDF(hashes.SHA256(), size, None, context(purpose, *parts)).derive(secret)


def box_key(secret):
    halves = derive(secret, b"box-key", size=96)
    lattice = mlkem.MLKEM768PrivateKey.from_seed_bytes(halves[:64])
    curve = x25519.X25519PrivateKey.from_private_bytes(halves[64:])
    public = b"".join(key.public_key().public_bytes_raw() for key in (lattice, curve))
    return hpke.MLKEM768X25519PrivateKey(lattice, curve), b"\x02" + public


def seal(public, message, info):
    lattice = mlkem.MLKEM768PublicKey.from_public_bytes(public[1:1185])
    curve = x25519.X25519PublicKey.from_public_bytes(public[1185:])
    return SUITE.encrypt(message, hpke.MLKEM768X25519PublicKey(lattice, curve), info=info)


def times(scalar, point):
    return sodium.crypto_scalarmult_ed25519_noclamp(scalar.to_bytes(32, "little"), point)


def checked_share(share, slot, commitments):
    value = sodium.crypto_scalarmult_ed25519_base_noclamp(share[:32])
    held = sodium.crypto_core_ed25519_add(value, times(int.from_bytes(share[32:], "little"), H))
    terms = [times(slot**power, point) for power, point in enumerate(commitments)]
    assert held == reduce(sodium.crypto_core_ed25519_add, terms)
    return int.from_bytes(share[:32], "little")


def combined(shares):
    weighted = (
        value * math.prod(j * pow(j - i, -1, ORDER) for j in shares if j != i)
        for i, value in shares.items()
    )
    return (sum(weighted) % ORDER).to_bytes(32, "little")


def divided(byte, divisor):
    powers = [1]
    while len(powers) < 255:
        powers.append(powers[-1] << 1 ^ (0x11D if powers[-1] & 0x80 else 0))
    return byte and powers[powers.index(byte) - powers.index(divisor)]


def parity(data, row):
    tables = [bytes(divided(byte, row ^ j) for byte in range(256)) for j in range(len(data))]
    columns = zip(*map(bytes.translate, data, tables), strict=True)
    return bytes(reduce(xor, column) for column in columns)


class Client:
    def __init__(self, world, phrase):
        self.world = world
        founding = b64decode(json.loads(world.network_file.read_text())["directory"]["founding"])
        self.network = sha256(frame(b"deepseed/seedwire.v1.Charter", b"", founding))
        entropy = bytes(Mnemonic("english").to_entropy(phrase))
        self.root = derive(entropy, b"root", self.network)

    def call(self, name, request):
        server = self.world.nodes[name]
        [method] = [each for each in server.public if each.request is type(request)]
        return server.handle(method, request)

    def framed(self, kind, body):
        return frame(b"deepseed/" + kind.DESCRIPTOR.full_name.encode(), self.network, body)

    def sign(self, secret, message):
        key, body = SigningKey(secret), message.SerializeToString()
        framed = self.framed(type(message), body)
        signature = {"key": b"\x01" + bytes(key.verify_key), "value": key.sign(framed).signature}
        return signed_pb2.Signed(body=body, signatures=[signature]), sha256(framed)

    def submit(self, seed_id, kind, secret, message):
        signed, digest = self.sign(secret, message)
        request = node.SubmitRequest(seed_id=seed_id, fact={"kind": kind, "signed": signed})
        return digest, [self.call(name, request) for name in self.world.nodes]


def test_it_finds_revokes_wakes_and_erases_a_folder(world, tmp_path):
    content = os.urandom(1_100_000)
    (tmp_path / "notes").write_bytes(content)
    vault, phrase = world.enrol(contact_note="Ring me")
    vault.seal(tmp_path)
    client = Client(world, phrase)

    tag = derive(derive(client.root, b"finder"), b"tag", bytes(4))
    seed_id = client.call("node1", node.FindRequest(tags=[tag])).found[0].seed_id
    signed = client.call("node1", node.StatusRequest(seed_id=seed_id)).facts[0].signed
    deed, framed = seed_pb2.Deed.FromString(signed.body), client.framed(seed_pb2.Deed, signed.body)
    VerifyKey(deed.owner_key[1:]).verify(framed, signed.signatures[0].value)
    assert sha256(deed.owner_key) == seed_id
    private, _ = box_key(derive(client.root, b"participant-box"))
    padded = SUITE.decrypt(deed.owner_box, private, info=context(b"owner-box", seed_id))
    owner = seed_pb2.OwnerBox.FromString(padded[4 : 4 + int.from_bytes(padded[:4])])
    halves = derive(derive(client.root, b"participant-box"), b"box-key", size=96)
    curve = x25519.X25519PrivateKey.from_private_bytes(halves[64:])
    padded = SMALL_SUITE.decrypt(owner.note_box, curve, info=context(b"note-box"))
    contact = seed_pb2.Note.FromString(padded[4 : 4 + int.from_bytes(padded[:4])])
    contact.salt = owner.contact.salt
    digest = sha256(context(b"contact-text", contact.text_salt, b"Ring me"))
    assert deed.contact_commitment == sha256(context(b"contact-digest", contact.salt, digest))

    guard = derive(derive(client.root, b"guard-root", bytes(4)), b"guard", seed_id)
    body = statement_pb2.Revocation(seed_id=seed_id, nonce=os.urandom(16))
    revocation, _ = client.submit(seed_id, signed_pb2.KIND_REVOCATION, guard, body)
    note = frame(contact.SerializeToString()).ljust(512, b"\0")
    box = seal(world.council["co"].member.box_key, note, context(b"contact-note"))
    body = wake_pb2.Request(
        seed_id=seed_id,
        deed=sha256(framed),
        nonce=os.urandom(16),
        supersedes=[revocation],
        contact_notes=[{"member": "co", "box": box}],
    )
    request, _ = client.submit(seed_id, signed_pb2.KIND_REQUEST, owner.owner_seed, body)
    world.advance("72h")
    world.approve(request.hex())

    private, public = box_key(os.urandom(32))
    now = world.clock.wall()
    body = wake_pb2.Consent(
        request=request, recipient_key=public, issued_ms=now, expires_ms=now + 60_000
    )
    consent, digest = client.sign(owner.owner_seed, body)
    shares, fragments = {}, []
    for slot, name in enumerate(deed.holders, 1):
        answer = client.call(name, node.ReleaseRequest(seed_id=seed_id, consent=consent))
        info = context(b"release", digest, name.encode())
        share = SUITE.decrypt(answer.envelope, private, info=info)[:64]
        shares[slot] = checked_share(share, slot, deed.commitments)
        fragments.append(answer.pieces)
    key = derive(combined({i: shares[i] for i in (2, 4, 5)}) + owner.secret, b"seed-key", seed_id)
    keys = AESGCM(key).decrypt(deed.key_box[:12], deed.key_box[12:], context(b"key-box", seed_id))

    descriptor, cipher = seed_pb2.Descriptor.FromString(answer.descriptor.body), AESGCM(keys[:32])
    size = int.from_bytes(cipher.decrypt(bytes(11) + b"\x02", descriptor.size_box, seed_id))
    exponent = math.floor(math.log2(size))
    step = 2 ** (exponent - math.floor(math.log2(exponent)) - 1)
    assert descriptor.padded_size == math.ceil(size / step) * step
    stripes, payload = list(zip(*fragments, strict=True)), b""
    assert descriptor.piece_hashes == b"".join(blake3(p).digest() for s in stripes for p in s)
    for index, pieces in enumerate(stripes):
        assert pieces[4] == parity(pieces[:3], 4)
        length = min(2**20, descriptor.padded_size - index * 2**20) + 16
        nonce = index.to_bytes(11) + bytes([index == len(stripes) - 1])
        payload += cipher.decrypt(nonce, b"".join(pieces[:3])[:length], seed_id)
    with tarfile.open(fileobj=io.BytesIO(payload[:size])) as folder:
        assert folder.getnames() == [".", "notes"]
        assert folder.extractfile("notes").read() == content

    roster = {"order": sha256(framed), "threshold": 3, "holders": deed.holders}
    body = statement_pb2.Erasure(owner_key=deed.owner_key, tag=tag, roster=roster)
    _, answers = client.submit(seed_id, signed_pb2.KIND_ERASURE, owner.owner_seed, body)
    assert [answer.standing for answer in answers] == [node.STANDING_ERASED] * 5
