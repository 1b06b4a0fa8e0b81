"""Cases for a tether's calls, and for the files in which a home keeps it."""

from seed.custody import leasing
from seed.keys.tethered_key import TetheredKey
from seedwire.crypto import sharing
from seedwire.crypto.scalar import Scalar
from seedwire.crypto.secret import Secret
from seedwire.v1 import tether_pb2 as pb
from tests.formats.vectors.cases.files import FileSheet
from tests.formats.vectors.cases.sheet import CORRUPT, INVALID, OTHER, Sheet
from tests.formats.vectors.cases.signed import SignedSheet


def sheets(scene):
    seed, network = scene.ready, scene.world.network.id
    root = seed.host.root(seed.phrase)
    keyring = root.keyring(1)
    key = scene.keys[keyring.office_key.public] = keyring.office_key
    call = pb.TetherCall(office=keyring.office, node="node1", at_ms=5, cut=OTHER)
    sheet = SignedSheet(scene, pb.TetherCall, key.sign(call, network), node=b"node1")
    sheet.but("for another node", INVALID, node="node2").but("nothing", INVALID, cut=None)
    sheet.but("another epoch's office", CORRUPT, office=root.keyring(2).office)
    yield sheet.but("no office", CORRUPT, office=None)

    scalar, secret = Scalar.random(), Secret.random()
    commitments, _ = sharing.deal(scalar, 3, 5)
    holders = sorted(scene.world.network.cards)
    lease = pb.Lease(holders=holders, commitments=commitments, after_order=5, home=OTHER[:16])
    document = pb.LeaseFile(lease=lease, epoch=1, seed_id=seed.raw)
    yield FileSheet(document)

    data = leasing.make_box(document, secret, Secret(scalar.reveal()))
    given = {"lease_file": document.SerializeToString(), "lease_secret": scalar.reveal()}
    sheet = Sheet("tether-box", "A tether's secret, wrapped under a lease's.", data, **given)
    another = pb.LeaseFile(lease=lease, seed_id=OTHER).SerializeToString()
    sheet.add("another seed", CORRUPT, lease_file=another).add("cut short", CORRUPT, data[:-1])
    yield sheet.add("another lease's secret", CORRUPT, lease_secret=OTHER)

    data = TetheredKey.wrap(seed.id, secret, Secret.random()).to_bytes()
    sheet = Sheet("tethered-key", "The key file of a tethered store.", data, secret=secret.reveal())
    sheet.replacing("another version", CORRUPT, b"key 1", b"key 2")
    sheet.replacing("another seed", CORRUPT, seed.raw, OTHER)
    sheet.add("another secret", CORRUPT, secret=OTHER).add("one byte short", CORRUPT, data[:-1])
    yield sheet.add("shredded", CORRUPT, bytes(len(data)))
