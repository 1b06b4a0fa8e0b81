"""Cases for messages that are newer than the vectors' network. Its published keys sign them."""

import json
from types import SimpleNamespace

from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.v1 import wake_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO
from seedwire.v1.council_pb2 import Pledge
from tests.formats.vectors import suite
from tests.formats.vectors.cases.sheet import CORRUPT, OTHER
from tests.formats.vectors.cases.signed import SignedSheet


def sheets():
    network, seed_id = suite.network(), bytes(range(100, 132))
    seeds = json.loads((suite.DATA / "common/keys.json").read_text())
    keys = {k.public: k for k in (signing.SigningKey(Secret(bytes.fromhex(s))) for s in seeds)}
    scene = SimpleNamespace(keys=keys, world=SimpleNamespace(network=network))
    is_ombud = {ROLE_CO in each.roles: key for key, each in network.charter.members.items()}
    request = pb.Request(seed_id=seed_id, nonce=b"1").SerializeToString()

    def vote(voter, verdict):
        subject = signing.digest(pb.Request, network.id, request)
        body = pb.Vote(subject=subject, voter_key=voter, verdict=verdict)
        return keys[voter].sign(body, network.id)

    decline = vote(is_ombud[True], pb.VERDICT_DECLINE)
    body = pb.CoercionFinding(node="node1", decline=decline, request=request)
    signed = keys[network.nodes_ever["node1"].signing_key].sign(body, network.id)
    sheet = SignedSheet(scene, pb.CoercionFinding, signed, seed_id=seed_id)
    sheet.from_a_node().add("another seed", CORRUPT, seed_id=OTHER)
    sheet.but("another request", CORRUPT, request=request[:-1] + b"2")
    sheet.but("an attestation", CORRUPT, decline=vote(is_ombud[True], pb.VERDICT_ATTEST))
    yield sheet.but("not an Ombud's", CORRUPT, decline=vote(is_ombud[False], pb.VERDICT_DECLINE))

    pledge = Pledge(node="node1", amendment=network.head, round=1)
    pledged = keys[network.nodes_ever["node1"].signing_key].sign(pledge, network.id)
    yield SignedSheet(scene, Pledge, pledged).from_a_node()
