"""Shortening a long changelog, so that the directory still fits in one message.

Each amendment holds a whole charter, and most of that is the members' box keys. So a key that the
parent charter has too is cut out of the motion's bytes, and put back before they are verified.
"""

from governance.rules.network.charter import Charter
from seedwire.errors import Corrupt
from seedwire.limits import MAX_MEMBERS
from seedwire.v1.charter_pb2 import CertifiedAmendment


def pack(certified: CertifiedAmendment, parent: Charter) -> CertifiedAmendment:
    """An amendment without the box keys of its parent's members."""
    packed = CertifiedAmendment.FromString(certified.SerializeToString())
    for number, member in enumerate(parent.body.members):
        before, key, after = packed.motion.body.partition(member.box_key)
        if key:
            packed.motion.body = before + after
            packed.cuts.add(member=number, at=len(before))
    return packed


def unpack(packed: CertifiedAmendment, parent: Charter) -> CertifiedAmendment:
    """Undo `pack`. If the cuts are false, the motion's signature will not verify."""
    if not packed.cuts:
        return packed
    members = parent.body.members
    if len(packed.cuts) > MAX_MEMBERS or any(cut.member >= len(members) for cut in packed.cuts):
        raise Corrupt("an amendment refers to keys that its parent charter lacks")
    certified = CertifiedAmendment.FromString(packed.SerializeToString())
    certified.ClearField("cuts")
    for cut in reversed(packed.cuts):
        body = certified.motion.body
        certified.motion.body = body[: cut.at] + members[cut.member].box_key + body[cut.at :]
    return certified
