"""Cases for a profile's statements, and for the files in which a home keeps them."""

from seed.keys import profile as signed
from seedwire.limits import MAX_SETTINGS_BOX
from seedwire.v1 import profile_pb2 as pb
from tests.formats.vectors.cases.files import FileSheet
from tests.formats.vectors.cases.sheet import CORRUPT, INVALID, OK, OTHER
from tests.formats.vectors.cases.signed import SignedSheet
from tests.support.kit import stranger


def sheets(scene):
    seed, network = scene.ready, scene.world.network.id
    root, host = seed.host.root(seed.phrase), stranger()
    keyring = root.keyring(1)
    for key in (root.profile_key, keyring.office_key, host):
        scene.keys[key.public] = key
    order = signed.go_dark(keyring, network, 5)
    sheet = SignedSheet(scene, pb.ProfileStatement, order)
    sheet.but("a later epoch than its office", CORRUPT, epoch=2).but(
        "nothing", INVALID, go_dark=None
    )
    sheet.but("no office", INVALID, credential=None).but(
        "an order as office", CORRUPT, credential=order
    )
    sheet.but("another profile", CORRUPT, profile=host.public)
    sheet.but("a keyring's erasure", CORRUPT, credential=None, erase_all=pb.EraseAll(number=5))
    sheet.but("a host that has not signed", CORRUPT, attachment=pb.Attachment(host_key=host.public))
    attachment = signed.attachment(keyring, network, host, pb.Attachment(), 32)
    for name, outcome, statement in [
        ("an office", OK, keyring.office),
        ("an attachment", OK, attachment),
        ("settings", OK, signed.settings(root, network, 1, 1, OTHER)),
        ("settings of epoch 256", INVALID, signed.settings(root, network, 256, 1, OTHER)),
        (
            "too large a box",
            INVALID,
            signed.settings(root, network, 1, 1, bytes(MAX_SETTINGS_BOX + 1)),
        ),
        ("an erasure", OK, signed.erase_all(root, network, 5, [OTHER[:16]])),
        ("a long host id", INVALID, signed.erase_all(root, network, 5, [OTHER])),
    ]:
        sheet.add(name, outcome, statement.SerializeToString())
    yield sheet
    known = [pb.AgedStatement(signed=order, age_ms=7)]
    yield FileSheet(pb.ProfileFile(known=known, waiting=[attachment], host_seed=OTHER, obeyed=5))
    yield FileSheet(pb.BulletinFile(read_at=5, is_heard=True, cursors={"node1": OTHER}))
