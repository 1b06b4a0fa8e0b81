"""Who on the council is still there. A lost key shows only as a member who has stopped signing."""

from collections.abc import Mapping

from governance.rules.network import charter
from governance.rules.network.charter import Charter
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.durations import DAY
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import Member
from seedwire.v1.council_pb2 import CheckIn
from seedwire.v1.signed_pb2 import Signed

DUE_AFTER = 30 * DAY
"""A member who has signed nothing for so long is asked to check in."""
ABSENT_AFTER = 60 * DAY


def verify(signed: Signed, council: Charter, network_id: bytes) -> Verified[CheckIn]:
    """A check-in by a member of this charter."""

    def member(body: CheckIn) -> list[bytes]:
        return [body.member_key] if body.member_key in council.members else []

    check_in = signing.verify(signed, CheckIn, network_id, member)
    if len(signed.body) != check_in.body.ByteSize():
        raise Invalid("the check-in repeats a field")
    return check_in


def absent(council: Charter, silences: Mapping[bytes, int]) -> list[Member]:
    """`silences` is how long each member has signed nothing, by key."""
    return [each for key, each in council.members.items() if silences.get(key, 0) >= ABSENT_AFTER]


def is_thinning(council: Charter, silences: Mapping[bytes, int]) -> bool:
    """Whether those who are still there would be too few to found a council."""
    away = absent(council, silences)
    if not away or council.body.sandbox:
        return False
    return bool(charter.shortfall([each for each in council.body.members if each not in away]))
