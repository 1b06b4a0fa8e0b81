"""The JSON documents that people and programs pass around."""

from governance.client import network_file
from governance.members.keys import MemberKey
from governance.rules.assurance import sign_off
from governance.rules.audit import leaves
from governance.rules.collective import anchors
from governance.rules.network import cards, charter
from governance.rules.seeds import (
    deed,
    evidence,
    receipts,
)
from seed.custody import enrol
from seed.keys.keyring import Keyring
from seedwire import documents
from seedwire.crypto import boxes
from seedwire.v1 import (
    assurance_pb2,
    audit_pb2,
    collective_pb2,
    files_pb2,
    heirs_pb2,
)
from shardnode.storage.identity import Identity
from tests.formats.vectors.readers.registry import READERS, Reader, as_file
from tests.formats.vectors.readers.signed import programme_of
from tests.formats.vectors.schema import DOCUMENTS, name_of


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


def read_identity(document, _):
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
    files_pb2.IdentityFile: read_identity,
    audit_pb2.EventProofFile: _event,
    assurance_pb2.SignOffFile: lambda document, given: {
        "matrix": sign_off.verify(document.approval, given.network).body.matrix
    },
    heirs_pb2.HeirCardFile: lambda document, given: _network(document.network, given),
    collective_pb2.PassFile: lambda document, given: {
        "cohort": anchors.verify_pass(
            document.sponsorship, programme_of(given), given.network
        ).cohort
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


READERS |= {name_of(kind): _document(kind) for kind in DOCUMENTS}
