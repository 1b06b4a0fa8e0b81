"""The council's sign-off of a threat matrix. It takes Class H, like any change to what is promised."""

from collections.abc import Iterable

from governance.rules.network import approvals
from governance.rules.network.approvals import Class
from governance.rules.network.directory import Network
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.v1.assurance_pb2 import MatrixApproval
from seedwire.v1.charter_pb2 import Member
from seedwire.v1.signed_pb2 import Signed

NEEDS = Class.H


def verify(signed: Signed, network: Network) -> Verified[MatrixApproval]:
    """From anyone who ever sat on this network's council. `signers` says who still counts."""

    def member(body: MatrixApproval) -> list[bytes]:
        return [body.member_key] if body.member_key in network.members_ever else []

    return signing.verify(signed, MatrixApproval, network.id, member)


def signers(
    given: Iterable[Verified[MatrixApproval]], matrix: bytes, network: Network
) -> list[Member]:
    keys = {each.signer for each in given if each.body.matrix == matrix}
    return approvals.signers(network.charter.body.members, keys)
