"""Inquiries: how a caller proves who they are before a node shows them what is not public."""

from collections.abc import Container

from seedwire.crypto import signing
from seedwire.durations import DAY, MINUTE
from seedwire.errors import Invalid
from seedwire.limits import MAX_PASS_DAYS
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import Inquiry
from shardnode.state.view import View

_INQUIRY_LIFE = 10 * MINUTE  # either way, since the asker's clock is not ours to check


def verify_inquiry(view: View, signed: Signed, askers: Container[bytes]) -> bytes:
    """Check an inquiry, and return its signer. It names one node, so it is of no use at others."""
    inquiry = signing.verify(
        signed, Inquiry, view.network.id, lambda body: [k for k in [body.asker_key] if k in askers]
    )
    if inquiry.body.node != view.name:
        raise Invalid("the inquiry was made for another node")
    age, valid = (
        view.now().wall - inquiry.body.issued_ms,
        min(inquiry.body.valid_ms, MAX_PASS_DAYS * DAY),
    )
    if not -_INQUIRY_LIFE <= age <= _INQUIRY_LIFE + valid:
        raise Invalid("the inquiry's time is far from this node's: check both clocks")
    return inquiry.signer
