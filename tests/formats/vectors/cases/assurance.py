"""Cases for the sign-off of a threat matrix, and the files of calibration and triage."""

from seedwire.v1 import assurance_pb2 as pb
from tests.formats.vectors.cases.files import FileSheet
from tests.formats.vectors.cases.sheet import CORRUPT, OK, OTHER
from tests.formats.vectors.cases.signed import STRANGER, SignedSheet
from tests.support.kit import altered, flipped


def sheets(scene):
    network, council, now = scene.world.network.id, scene.world.council, scene.world.clock.wall()
    key = council["sc"].signing
    signed = key.sign(
        pb.MatrixApproval(matrix=OTHER, member_key=key.public, issued_ms=now), network
    )
    sheet = SignedSheet(scene, pb.MatrixApproval, signed)
    sheet.but("another matrix, signed as well", OK, matrix=OTHER[::-1])
    sheet.but("in another's name", CORRUPT, member_key=council["pc"].signing.public)
    body = altered(sheet.body, member_key=STRANGER.public).SerializeToString()
    yield sheet.raw("from outside the council", CORRUPT, body, [STRANGER])

    sheet = FileSheet(pb.SignOffFile(approval=signed)).but("no approval", CORRUPT, approval=None)
    yield sheet.but(
        "another matrix", CORRUPT, approval=altered(signed, body=flipped(signed.body, 2))
    )

    reading = pb.Reading(at_ms=now, charter_version=1, answering=5, live_entropy=1, drift=0)
    yield FileSheet(pb.CalibrationFile(network=network, drift_tolerance=5, readings=[reading]))
    yield FileSheet(
        pb.IncidentFile(network=network, opened_ms=now, charter_version=1, findings=["silent"])
    )
