"""For each format, the product's own way to read it: bytes in, and a result or an error out."""

import io
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from governance.client import network_file
from governance.members import programme_file, report_file
from governance.members.keys import MemberKey
from governance.rules.assurance import sign_off
from governance.rules.audit import checkpoints, leaves, merkle
from governance.rules.collective import trails
from governance.rules.council import attendance, motions
from governance.rules.network import amendments, cards, charter
from governance.rules.network.programme import topic_named
from governance.rules.profile import statements as profile
from governance.rules.profile import tethers
from governance.rules.seeds import (
    circles,
    deed,
    dormancy,
    evidence,
    findings,
    generations,
    notes,
    receipts,
    statements,
    wake,
)
from seed.custody import enrol, leasing
from seed.files import archive
from seed.home.catalogue import Catalogue
from seed.keys import offers, payload, phrase, recovery_card
from seed.keys.circle_boxes import heirs_box_key
from seed.keys.combine import combine
from seed.keys.keyring import Keyring, Root
from seed.memory.cm2 import envelope
from seed.memory.store import database as memory_database
from seed.memory.store import state
from seedwire import documents
from seedwire.coding.layout import Layout, Manifest
from seedwire.coding.stripe import Stripe
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.crypto.signing import SigningKey, sha256
from seedwire.errors import Corrupt, DeepSeedError
from seedwire.limits import MIB
from seedwire.v1 import (
    assurance_pb2,
    audit_pb2,
    charter_pb2,
    circle_pb2,
    collective_pb2,
    council_pb2,
    files_pb2,
    heirs_pb2,
    peer_pb2,
    profile_pb2,
    seed_pb2,
    statement_pb2,
    tether_pb2,
    wake_pb2,
)
from seedwire.v1.signed_pb2 import Signed
from shardnode.custody.record import kept
from shardnode.process import config
from shardnode.scale.identity import open_identity
from shardnode.scale.keyring import open_key
from shardnode.scale.slots import open_slot
from shardnode.storage.database import Database
from shardnode.storage.disk import FolderDisk
from shardnode.storage.fragments import Fragments
from shardnode.storage.identity import Identity
from shardnode.storage.seeds import Store
from shardnode.storage.space import Reserve
from tests.formats.vectors.schema import DOCUMENTS, SIGNED, name_of
from tests.formats.vectors.suite import as_json
from tests.support.keeper import open_memory
from tests.support.samples import exported


@dataclass(frozen=True)
class Reader:
    read: Callable
    shape: str
    """What a fuzzer may assume: signed, message, document, json, tar, bytes, or opaque (a database)."""
    kind: type | None = None


READERS = {}


def reads(name, shape="bytes", kind=None):
    def register(read):
        READERS[name] = Reader(read, shape, kind)
        return read

    return register


def outcome_of(name, data, given):
    try:
        return "ok", as_json(READERS[name].read(data, given))
    except DeepSeedError as error:
        return error.code, None


@contextmanager
def as_file(data, name="input"):
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / name).write_bytes(data)
        yield Path(scratch) / name


def _parent(given):
    return seed_pb2.Generation.FromString(given.generation)


def _by_guard(kind):
    return lambda s, g: statements.verify_about(s, kind, g.seed_id, [g.guard_key], g.network)


def _by_node(kind):
    return lambda s, g: g.network.from_node(s, kind)


def _by_listed_node(kind):
    return lambda s, g: amendments.from_node(s, kind, g.network.charter, g.network.id)


def _by_key(kind):
    return lambda s, g: signing.verify(s, kind, g.network.id, lambda _: [g.key])


def _motion(signed, given):
    motion = amendments.verify_motion(signed, given.network.charter, given.network.id)
    if motion.body.HasField("amendment"):
        motions.propose(motion, given.network)
    else:
        motions.check(motion.body, given.network.charter)


def _certificate(signed, given):
    found = generations.verify_whole_or_partial(signed, _parent(given), given.network)
    if isinstance(found, generations.Partial):
        raise Corrupt("the certificate lacks a holder's signature")


def _dealing(signed, given):
    order = generations.verify_order(Signed.FromString(given.order), given.network)
    generations.verify_dealing(signed, order, _parent(given), given.network)


def _trail(signed, given):
    trail = signing.verify(signed, collective_pb2.Trail, given.network.id, lambda t: [t.anchor_key])
    trails.steps(trail.body, topic_named(_programme(given), trail.body.topic))


def _programme(given):
    return given.network.charter.body.programme


_VERIFIERS = {
    charter_pb2.Card: lambda s, g: cards.verify(s, g.network.charter.nodes),
    seed_pb2.Deed: lambda s, g: deed.verify(s, g.network),
    seed_pb2.Descriptor: lambda s, g: deed.verify_descriptor(
        s, seed_pb2.Deed.FromString(g.terms), g.network
    ),
    seed_pb2.Acknowledgement: _by_node(seed_pb2.Acknowledgement),
    seed_pb2.Generation: _certificate,
    seed_pb2.Order: lambda s, g: generations.verify_order(s, g.network),
    seed_pb2.Dealing: _dealing,
    seed_pb2.Drop: lambda s, g: receipts.verify_drop(s, g.seed_id, g.network),
    seed_pb2.DormancyProof: lambda s, g: dormancy.verify_proof(s, _parent(g), g.nonce, g.network),
    statement_pb2.Hold: _by_guard(statement_pb2.Hold),
    statement_pb2.Revocation: _by_guard(statement_pb2.Revocation),
    statement_pb2.Erasure: lambda s, g: statements.verify_erasure(s, g.seed_id, g.network),
    statement_pb2.Renewal: lambda s, g: statements.verify_renewal(s, g.owner_key, g.network),
    statement_pb2.Retirement: lambda s, g: statements.verify_retirement(s, g.owner_key, g.network),
    statement_pb2.Receipt: lambda s, g: receipts.verify_receipt(s, g.seed_id, g.network),
    wake_pb2.Request: lambda s, g: wake.verify_request(s, g.owner_key, g.deed, g.network),
    wake_pb2.Vote: lambda s, g: wake.verify_vote(s, g.network.charter.members, g.network),
    wake_pb2.CoercionFinding: lambda s, g: findings.verify(s, g.seed_id, g.network)[0],
    wake_pb2.Notes: lambda s, g: notes.verify(s, g.owner_key, g.network),
    wake_pb2.Consent: lambda s, g: wake.verify_consent(s, [g.owner_key], g.network),
    wake_pb2.Inquiry: _by_key(wake_pb2.Inquiry),
    circle_pb2.Appointment: lambda s, g: circles.verify_appointment(s, g.owner_key, g.network),
    circle_pb2.Dismissal: _by_guard(circle_pb2.Dismissal),
    circle_pb2.Presence: _by_guard(circle_pb2.Presence),
    council_pb2.Motion: _motion,
    council_pb2.CheckIn: lambda s, g: attendance.verify(s, g.network.charter, g.network.id),
    council_pb2.Assent: lambda s, g: amendments.verify_assent(s, g.network.charter, g.network.id),
    council_pb2.NodeVote: _by_listed_node(council_pb2.NodeVote),
    council_pb2.Pledge: _by_listed_node(council_pb2.Pledge),
    council_pb2.Alarm: _by_listed_node(council_pb2.Alarm),
    assurance_pb2.MatrixApproval: lambda s, g: sign_off.verify(s, g.network),
    profile_pb2.ProfileStatement: lambda s, g: profile.verify(s, g.network.id),
    tether_pb2.TetherCall: lambda s, g: tethers.verify_call(s, g.network.id, g.node.decode()),
    peer_pb2.Time: _by_key(peer_pb2.Time),
    collective_pb2.Call: _by_node(collective_pb2.Call),
    collective_pb2.Pass: lambda s, g: trails.verify_pass(s, _programme(g), g.network),
    collective_pb2.Claim: lambda s, g: trails.verify_claim(s, _programme(g), g.network),
    collective_pb2.Trail: _trail,
    collective_pb2.Residue: _by_node(collective_pb2.Residue),
}


def _signed(kind):
    def read(data, given):
        signed = signing.parse(Signed, data)
        _VERIFIERS[kind](signed, given)
        network = signing.NO_NETWORK if kind is charter_pb2.Card else given.network.id
        return {"digest": signing.digest(kind, network, signed.body)}

    return Reader(read, "signed", kind)


def _network(document, _):
    network = network_file.unpack(document)
    return {"id": network.id, "version": network.charter.body.version, "edition": network.edition}


def _keyring(document, given):
    keyring = Keyring(document)
    boxes.check_box_key(document.box_key)
    return {"first_tag": keyring.tag(0), "guard_key": keyring.guard(given.seed_id).public}


def _evidence(document, given):
    found = evidence.verify(document, given.network)
    if isinstance(found, receipts.Tally):
        count = found.count()
        return {"tolerates": count.tolerates, "pending": count.pending, "complete": count.complete}
    return {"dormant": found.finding.dormant, "proved": found.finding.proved}


def _event(document, given):
    entries = leaves.verify_proof(document, given.network)
    return {"event": entries[0].leaf.event.label, "nodes": [each.node for each in entries]}


def _parcel(document, given):
    terms = deed.verify(document.deed, given.network)
    deed.verify_descriptor(document.descriptor, terms.body, given.network)
    return {"seed_id": terms.seed_id, "pending": sorted(document.envelopes)}


def _node(document, _):
    charter.check_node(document.node)
    return {"serial": cards.verify(document.card, {document.node.name: document.node}).body.serial}


def _member_key(document, given):
    return {"signing_key": MemberKey.unlock(document, given.passphrase.decode).signing.public}


def _identity(document, _):
    identity = Identity(document)
    return {"signing_key": identity.key.public, "address": identity.card.address}


# What each of the others holds is judged by its own vectors, or by a node.
_DEEPER = {
    files_pb2.NetworkFile: _network,
    files_pb2.KeyringFile: _keyring,
    files_pb2.EvidenceFile: _evidence,
    files_pb2.ParcelFile: _parcel,
    files_pb2.NodeFile: _node,
    files_pb2.MemberKeyFile: _member_key,
    files_pb2.IdentityFile: _identity,
    audit_pb2.EventProofFile: _event,
    assurance_pb2.SignOffFile: lambda document, given: {
        "matrix": sign_off.verify(document.approval, given.network).body.matrix
    },
    heirs_pb2.HeirCardFile: lambda document, given: _network(document.network, given),
    collective_pb2.PassFile: lambda document, given: {
        "cohort": trails.verify_pass(document.sponsorship, _programme(given), given.network).cohort
    },
}


def _document(kind):
    def read(data, given):
        with as_file(data) as path:
            document = documents.read(path, kind)
            if kind is files_pb2.NetworkFile:
                enrol.read_network(path)
        if kind in _DEEPER:
            return _DEEPER[kind](document, given)
        return {"fields": sorted(field.name for field, _ in document.ListFields())}

    return Reader(read, "document", kind)


READERS |= {name_of(kind): _signed(kind) for kind in SIGNED if kind in _VERIFIERS}
READERS |= {name_of(kind): _document(kind) for kind in DOCUMENTS}


@reads("charter", "message", charter_pb2.Charter)
def _(data, _):
    return {"digest": charter.check(data).digest}


@reads("certified-amendment", "message", charter_pb2.CertifiedAmendment)
def _(data, given):
    certified = signing.parse(charter_pb2.CertifiedAmendment, data)
    enacted = amendments.verify(certified, given.network.charters[:1], given.network.id)
    return {"class": enacted.needs.name, "charter": enacted.charter.digest}


@reads("plan", "message", circle_pb2.Plan)
def _(data, given):
    plan = signing.parse(circle_pb2.Plan, data)
    circles.check_plan(plan, given.circle)
    return {"threshold": plan.threshold}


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


@reads("phrase")
def _(data, given):
    text = data.decode(errors="replace")
    finder = Root(text, given.network.id).keyring(0).document.finder_key
    return {"entropy": phrase.entropy(text).reveal(), "finder_key": finder}


@reads("recovery-card")
def _(data, given):
    class Answering:
        def probe(self, address):
            return given.network.directory

    text = data.decode("utf-8-sig", errors="replace")
    entropy = phrase.entropy(recovery_card.words(text)).reveal()
    return {"entropy": entropy, "network": recovery_card.locate(text, Answering()).id}


@reads("programme")
def _(data, given):
    with as_file(data) as path:
        (path.parent / "sponsor.json").write_bytes(given.sponsor_file)
        return {"topics": [topic.name for topic in programme_file.read(path).topics]}


@reads("node-config")
def _(data, _):
    with as_file(data) as path:
        found = config.load(path.parent, path, {})
    return {"listen": found.listen, "fragment_bytes": found.quota.fragment_bytes}


@reads("conformance-report", "json")
def _(data, _):
    with as_file(data) as path:
        found = report_file.read(path)
    return {"passed": found.passed, "complete": found.complete}


@reads("memory-state", "json")
def _(data, _):
    with as_file(data, "state.json") as path:
        found = state.read(path.parent)
    return {"store": found.store, "dormant": found.dormant}


@reads("memory-key")
def _(data, _):
    with as_file(data) as path:
        return {"key": state.read_key(path).reveal()}


@reads("tethered-key")
def _(data, given):
    with as_file(data) as path:
        found = state.read_key(path)
    return {"seed_id": found.seed, "key": found.unwrap(Secret(given.secret)).reveal()}


@reads("tether-box")
def _(data, given):
    document = tether_pb2.LeaseFile.FromString(given.lease_file)
    return {"secret": leasing.open_box(document, data, Secret(given.lease_secret)).reveal()}


@reads("memory-store", "opaque")
def _(data, given):
    key, owner = Secret(given.key), given.owner.decode()
    with (
        as_file(data) as path,
        memory_database.checked(),
        closing(memory_database.connect(path, key, owner)) as db,
    ):
        return {"texts": sorted(text for (text,) in db.execute("SELECT text FROM main.contents"))}


@reads("memory-export", "opaque")  # tests/fuzz/imports.py fuzzes it, a line at a time
def _(data, given):
    with as_file(data) as path, closing(open_memory(path.parent)) as memory:
        memory._store.custody.clock.now = given.now
        count = memory.import_from(path, format="jsonl").imported
        return {"items": count, "sha256": sha256(exported(memory))}


@reads("cm2-envelope")
def _(data, given):
    found = envelope.parse(data.decode(errors="replace"))
    return {"uuid": found.uuid, "updated_at": found.version, "sha256": found.digest}


@reads("catalogue", "opaque")
def _(data, given):
    with as_file(data) as path:
        catalogue = Catalogue(path)
        return {"deed": deed.authenticate(catalogue.deed(given.seed_id), given.network).digest}


@reads("node-data", "opaque")
def _(data, given):
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(fileobj=io.BytesIO(data)) as tar:
        disk = FolderDisk(Path(scratch))
        for member in tar:
            disk.write(member.name, 0, tar.extractfile(member).read())
        with closing(Database(disk, Reserve(disk, MIB // 16))) as database:
            store = Store(database, disk)
            record = kept(store.load(given.seed_id))
            held, fragment = record.holding.shares[0], record.holding.fragments[0]
            share = store.read_share(record, held.key_slot, fragment.slot)
            [piece] = Fragments(disk).read(fragment, held.generation.roster.threshold, 0)
        return {"share": share.to_bytes(), "piece_sha256": sha256(piece)}


@reads("wrapping-key", "opaque")
def _(data, given):
    return {"key": open_key(Secret(given.signing_seed), given.object.decode(), data).reveal()}


@reads("shared-identity", "opaque")
def _(data, given):
    return _identity(open_identity(Secret(given.signing_seed), data).document, given)


@reads("wrapped-slot", "opaque")
def _(data, given):
    return {"content": open_slot(Secret(given.key), given.slot, given.seed_id, data)}
