"""Tethers: who may ask a node about a lease, and which orders end one.

A lease is a secret that a host has split among nodes. Its parts are given to a keyring in office
until an order ends it, and are never dealt anew: the host places another lease instead.
"""

from dataclasses import dataclass

from governance.rules.profile import statements
from governance.rules.profile.fold import Profile
from governance.rules.profile.statements import ERASE_ALL, HOST_ID, ORDERS, Statement
from seedwire.crypto import boxes, sharing, signing
from seedwire.errors import Invalid
from seedwire.limits import MAX_HOLDERS, MAX_NAME
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.tether_pb2 import Lease, TetherCall


@dataclass(frozen=True, repr=False)
class Call:
    """One that a keyring has signed for this node. Whether that keyring is retired is not checked."""

    body: TetherCall
    digest: bytes
    office: Statement


def verify_call(signed: Signed, network: bytes, node: str) -> Call:
    """Check a call's signature, the office of its key, and that it was meant for `node`."""
    office = statements.verify_office(signing.parse(TetherCall, signed.body).office, network)
    call = signing.verify(signed, TetherCall, network, lambda _: [office.body.office.key])
    if call.body.node != node or call.body.WhichOneof("what") is None:
        raise Invalid("the call is for another node, or asks nothing")
    return Call(call.body, call.digest, office)


def check_lease(lease: Lease) -> None:
    """Raise unless its holders, commitments and home are well formed."""
    holders = lease.holders
    if not (
        len(lease.commitments) <= len(set(holders)) == len(holders) <= MAX_HOLDERS
        and all(len(name) <= MAX_NAME for name in holders)
        and len(lease.home) == HOST_ID
    ):
        raise Invalid("the lease is malformed")
    sharing.check_commitments(lease.commitments, len(lease.commitments))


def lease_id(lease: Lease) -> bytes:
    """The name of a lease."""
    return signing.sha256(signing.frame(*lease.commitments))


def slot_of(lease: Lease, node: str) -> int:
    """The place of a holder's part, from 1."""
    if node not in lease.holders:
        raise Invalid("this node is no holder of the lease")
    return list(lease.holders).index(node) + 1


def part_context(profile: bytes, lease: Lease) -> bytes:
    """Binds a part on its way to a node, so that nobody can place it again under other terms."""
    return boxes.context("tether-part", profile, lease.SerializeToString(deterministic=True))


def answer_context(call_digest: bytes) -> bytes:
    """Binds a part on its way back to the one call that asked for it."""
    return boxes.context("tether-answer", call_digest)


def ends(order: Statement, lease: Lease, epoch: int) -> bool:
    """Whether an order ends a lease that a keyring of `epoch` placed."""
    return order.number > lease.after_order and (order.kind == ERASE_ALL or order.epoch >= epoch)


def is_ended(profile: Profile, lease: Lease, epoch: int) -> bool:
    """Whether any order of the profile ends it."""
    return any(ends(order, lease, epoch) for kind in ORDERS for order in profile.of_kind(kind))
