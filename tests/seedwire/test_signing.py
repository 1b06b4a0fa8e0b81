import pytest

from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.statement_pb2 import Erasure, Hold, Revocation
from seedwire.v1.wake_pb2 import Vote

KEY = signing.SigningKey(Secret(bytes(32)))
SIGNED = KEY.sign(Hold(seed_id=b"seed"), b"net")


def verify(signed, kind=Hold, network=b"net", key=KEY.public):
    return signing.verify(signed, kind, network, lambda _: [key])


def test_a_signature_binds_purpose_network_body_and_key():
    assert verify(SIGNED).digest == signing.digest(Hold, b"net", SIGNED.body)
    for signed, changes in [
        (SIGNED, {"kind": Revocation}),
        (SIGNED, {"network": b"other"}),
        (SIGNED, {"key": b"other"}),
        (Signed(body=Hold(seed_id=b"weed").SerializeToString(), signatures=SIGNED.signatures), {}),
        (Signed(body=SIGNED.body), {}),
        (Signed(body=SIGNED.body, signatures=[*SIGNED.signatures] * 2), {}),
    ]:
        with pytest.raises(Corrupt):
            verify(signed, **changes)


def test_a_frame_keeps_its_parts_apart():
    assert signing.frame(b"ab", b"c") != signing.frame(b"a", b"bc")


@pytest.mark.parametrize(
    ("kind", "body"),
    [(Hold, b"\x78\x01"), (Erasure, b"\x1a\x02\x78\x01"), (Vote, b"\x18\x63"), (Hold, b"\x0a\x09")],
    ids=["field", "nested field", "enum value", "cut short"],
)
def test_what_is_not_understood_is_refused(kind, body):
    with pytest.raises(Invalid):
        signing.parse(kind, body)


def test_nothing_unsigned_is_kept():
    assert verify(Signed.FromString(SIGNED.SerializeToString() + b"\x78\x01")).signed == SIGNED


def test_the_protective_statements_never_change():
    fields = [list(kind.DESCRIPTOR.fields_by_name) for kind in (Hold, Revocation, Erasure)]
    assert fields == [["seed_id", "nonce"], ["seed_id", "nonce"], ["owner_key", "tag", "roster"]]
