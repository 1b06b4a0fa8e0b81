"""Shares, boxes, the payload and the audit log's parts."""

import tempfile
from pathlib import Path

from governance.rules.audit import checkpoints, leaves, merkle
from governance.rules.profile import statements as profile
from governance.rules.seeds import (
    deed,
)
from seed.files import archive
from seed.keys import offers, payload
from seed.keys.circle_boxes import heirs_box_key
from seed.keys.combine import combine
from seed.keys.keyring import Root
from seedwire.coding.layout import Layout, Manifest
from seedwire.coding.stripe import Stripe
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.crypto.signing import SigningKey, sha256
from seedwire.errors import Corrupt
from seedwire.v1 import (
    audit_pb2,
    heirs_pb2,
    profile_pb2,
    seed_pb2,
)
from seedwire.v1.signed_pb2 import Signed
from tests.formats.vectors.readers.registry import reads


@reads("share")
def _(data, given):
    share = Share.from_bytes(given.slot, data)
    sharing.verify_share(share, sharing.check_commitments(given.commitments, given.threshold))
    others = [Share.from_bytes(*each) for each in given.others]
    return {"secret": combine([share, *others]).reveal()}


@reads("envelope")
def _(data, given):
    context = deed.share_context(given.deed, given.slot)
    return {"share": BoxKey(Secret(given.inbox_seed)).open(data, context)}


@reads("owner-box")
def _(data, given):
    terms = seed_pb2.Deed(owner_key=given.owner_key, owner_box=data)
    owner = Root(given.phrase.decode(), given.network.id).open(deed.Deed(terms, Signed(), b""))
    return {"secret": owner.box.secret, "label": owner.box.label}


@reads("key-box")
def _(data, given):
    key = payload.seed_key(Secret(given.secret), Secret(given.owner_secret), given.seed_id)
    return {"payload_key": boxes.unwrap(key, data, payload.key_box_context(given.seed_id))[:32]}


@reads("offer-box")
def _(data, given):
    keyring = Root(given.phrase.decode(), given.network.id).keyring(0)
    said = profile_pb2.WakeOffer(host_key=given.host_key, box=data)
    statement = profile.Statement(profile_pb2.ProfileStatement(offer=said), Signed(), b"")
    invitation = offers.open_offer(keyring, statement).invitation
    return {
        "seed_id": invitation.seed_id,
        "words": offers.words(invitation, given.host_key).encode(),
    }


@reads("ticket-box")
def _(data, given):
    said = profile_pb2.WakeTicket(offer=given.offer, box=data)
    statement = profile.Statement(profile_pb2.ProfileStatement(ticket=said), Signed(), b"")
    return {"seed_id": offers.open_ticket(BoxKey(Secret(given.recipient_seed)), statement).seed_id}


@reads("heirs-box")
def _(data, given):
    key, context = heirs_box_key(given.heirs_key, given.seed_id)
    box = signing.parse(heirs_pb2.HeirsBox, boxes.unpad(boxes.unwrap(key, data, context)))
    return {"names": list(box.names)}


@reads("payload")
def _(data, given):
    manifest = Manifest(Layout(given.padded_size, 3), 5, b"", given.size_box)
    blocks = payload.Decryption(Secret(given.key), given.seed_id, manifest).blocks([data])
    return {"plaintext": b"".join(blocks)}


@reads("pieces")
def _(data, given):
    layout = Layout(given.padded_size, given.threshold)
    manifest, size = Manifest(layout, given.holders, given.piece_hashes, b""), layout.piece_size(0)
    pieces = {
        slot: manifest.check(layout.batch(0), slot, [data[(slot - 1) * size : slot * size]])[0]
        for slot in given.slots
    }
    chunk = Stripe(given.threshold, given.holders).decode(pieces, layout.chunk_size(0))
    return {"sha256": sha256(chunk)}


@reads("folder", "tar")
def _(data, _):
    with tempfile.TemporaryDirectory() as scratch:
        archive.unpack([data], out := Path(scratch) / "out")
        out.chmod(0o700)
        return {"names": sorted(path.name for path in out.iterdir())}


@reads("leaf")
def _(data, _):
    leaf = leaves.Leaf.from_bytes(data)
    return {"event": leaf.event.label, "hour": leaf.hour, "hash": merkle.leaf_hash(data)}


@reads("stub")
def _(data, given):
    stub = signing.parse(audit_pb2.Stub, SigningKey(Secret(given.guard_seed)).unseal(data))
    return {"event": leaves.opened(stub, given.seed_id).event.label, "index": stub.index}


@reads("checkpoint")
def _(data, given):
    note = data.decode(errors="replace")
    head = checkpoints.verify(note, given.network)
    witnesses = sorted(checkpoints.cosignatures(note, head.node, given.network))
    return {"node": head.node, "size": head.size, "root": head.root, "witnesses": witnesses}


@reads("inclusion-path")
def _(data, given):
    if not merkle.includes(given.root, given.size, given.index, given.leaf_hash, data):
        raise Corrupt("not included")
    return {}


@reads("consistency-path")
def _(data, given):
    if not merkle.extends(given.old_root, given.old_size, given.root, given.size, data):
        raise Corrupt("not consistent")
    return {}
