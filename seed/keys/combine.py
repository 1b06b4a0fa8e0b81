"""The one place where shares become a secret again."""

from collections.abc import Sequence

from seedwire.crypto.scalar import total
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share, lagrange


def combine(shares: Sequence[Share]) -> Secret:
    """The shared scalar, as 32 little-endian bytes.

    Pass at least the threshold, each one verified: anything else gives an unrelated scalar.
    """
    weights = lagrange([share.slot for share in shares])
    return Secret(total(weights[share.slot] * share.value for share in shares).reveal())
