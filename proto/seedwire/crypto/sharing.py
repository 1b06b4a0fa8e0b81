"""Pedersen verifiable secret sharing, resharing, recovery, and a proof that one holds a share.

Nothing here puts a secret back together: only the `seed` package may.
"""

import hmac
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod

from seedwire.crypto import group
from seedwire.crypto.group import POINT_SIZE
from seedwire.crypto.scalar import ORDER, SCALAR_SIZE, ZERO, Scalar, total
from seedwire.errors import Corrupt, Invalid

MAX_SLOT = 255  # a slot is one byte of a proof's challenge
SHARE_SIZE = 2 * SCALAR_SIZE
PROOF_SIZE = POINT_SIZE + 2 * SCALAR_SIZE

Commitments = tuple[bytes, ...]
"""One point for each coefficient of the polynomial, the constant first."""


@dataclass(frozen=True, repr=False)
class Share:
    """One holder's part of a secret: the secret and blinding polynomials at its slot, from 1."""

    slot: int
    value: Scalar
    blind: Scalar

    def to_bytes(self) -> bytes:
        """The value, then the blind. The slot is left out, since a roster gives it."""
        return self.value.reveal() + self.blind.reveal()

    @classmethod
    def from_bytes(cls, slot: int, data: bytes) -> "Share":
        """Read what `to_bytes` wrote. Whether the share is true is for `verify_share`."""
        _check_slot(slot)
        if len(data) != SHARE_SIZE:
            raise Corrupt(f"a share has {len(data)} bytes, not {SHARE_SIZE}: get another copy")
        value, blind = data[:SCALAR_SIZE], data[SCALAR_SIZE:]
        return cls(slot, Scalar.decode(value), Scalar.decode(blind))

    def __repr__(self) -> str:
        return f"Share(slot={self.slot}, …)"


def _check_slot(slot: int) -> None:
    # Slot 0 would be the secret itself.
    if not 1 <= slot <= MAX_SLOT:
        raise Corrupt(f"a slot is not between 1 and {MAX_SLOT}: get another copy")


def check_commitments(points: Iterable[bytes], threshold: int) -> Commitments:
    """Check that there are exactly `threshold` valid points, and return them.

    One point more would quietly raise the threshold, and one fewer would lower it.
    """
    if not 1 <= threshold <= MAX_SLOT:
        raise Corrupt(f"a threshold is not between 1 and {MAX_SLOT}: get another copy")
    commitments = tuple(islice(points, threshold + 1))
    if len(commitments) != threshold:
        raise Corrupt(f"there are not exactly {threshold} commitments: get another copy")
    return tuple(map(group.check_point, commitments))


def evaluate(coefficients: Sequence[Scalar], slot: int) -> Scalar:
    """A polynomial, given with its constant first, at a slot."""
    result, at = ZERO, Scalar.public(slot)
    for coefficient in reversed(coefficients):
        result = result * at + coefficient
    return result


def deal(
    value: Scalar, threshold: int, count: int, *, blind: Scalar | None = None
) -> tuple[Commitments, list[Share]]:
    """Share a scalar among slots 1 to `count`. To reshare a share, pass its value and blind."""
    if not 1 <= threshold <= count <= MAX_SLOT:
        raise Invalid(f"cannot share {threshold}-of-{count}: choose 1 ≤ t ≤ n ≤ {MAX_SLOT}")
    if blind is None:
        blind = Scalar.random()
    values = [value, *(Scalar.random() for _ in range(threshold - 1))]
    blinds = [blind, *(Scalar.random() for _ in range(threshold - 1))]
    shares = [
        Share(slot, evaluate(values, slot), evaluate(blinds, slot)) for slot in range(1, count + 1)
    ]
    return tuple(map(group.commit, values, blinds)), shares


def commitment_at(commitments: Commitments, slot: int) -> bytes:
    """The commitment to the share at a slot."""
    _check_slot(slot)
    result = group.IDENTITY
    for point in reversed(commitments):
        result = group.add(group.times(slot, result), point)
    return result


def verify_share(share: Share, commitments: Commitments) -> None:
    """Raise `Corrupt` unless the share is the one that the commitments fix for its slot."""
    expected = commitment_at(commitments, share.slot)
    if not hmac.compare_digest(group.commit(share.value, share.blind), expected):
        raise Corrupt(
            f"the share at slot {share.slot} does not match its commitments: use another holder's"
        )


def lagrange(slots: Collection[int], at: int = 0) -> dict[int, Scalar]:
    """The weight of each slot in the value at zero, or at another slot."""
    for slot in slots:
        _check_slot(slot)
    if not slots or len(set(slots)) != len(slots):
        raise Corrupt("shares are missing or name one slot twice: use one from each holder")
    weights = {}
    for slot in slots:
        others = [other for other in slots if other != slot]
        divisor = prod(other - slot for other in others)
        weights[slot] = Scalar.public(
            prod(other - at for other in others) * pow(divisor, -1, ORDER)
        )
    return weights


def verify_dealing(dealer_slot: int, dealing: Commitments, parent: Commitments) -> None:
    """Check that a dealer reshared its own share, at the same threshold."""
    if check_commitments(dealing, len(parent))[0] != commitment_at(parent, dealer_slot):
        raise Corrupt(
            f"the dealer at slot {dealer_slot} did not reshare its own share: use another dealer"
        )


def combine_commitments(dealings: Mapping[int, Commitments]) -> Commitments:
    """The next generation's commitments, from verified dealings by their dealers' slots."""
    weights = lagrange(dealings.keys())
    threshold, *others = {len(dealing) for dealing in dealings.values()}
    if others or len(dealings) < threshold:
        raise Corrupt("the dealings are too few or differ in threshold: use other dealers")
    combined = (
        group.total(group.multiply(weights[slot], dealings[slot][power]) for slot in dealings)
        for power in range(threshold)
    )
    # Dealings can cancel out, and a holder must not keep commitments that others would refuse.
    return check_commitments(combined, threshold)


def combine_subshares(subshares: Mapping[int, Share]) -> Share:
    """One slot's next share, from its verified sub-shares by their dealers' slots."""
    weights = lagrange(subshares.keys())
    slot, *others = {subshare.slot for subshare in subshares.values()}
    if others:
        raise Corrupt("the sub-shares were dealt to different slots: ask the dealers again")
    return Share(
        slot,
        total(weights[dealer] * part.value for dealer, part in subshares.items()),
        total(weights[dealer] * part.blind for dealer, part in subshares.items()),
    )


def mask(random: bytes, slot: int) -> Share:
    """Two scalars that follow from secret random bytes, to hide a part of the share at `slot`."""
    return Share(slot, Scalar.hashed(b"v" + random), Scalar.hashed(b"b" + random))


def part_for(slot: int, share: Share, helpers: Collection[int]) -> Share:
    """One helper's term of the share at `slot`. Unmasked, it gives the helper's own share away."""
    _check_slot(slot)
    weight = lagrange(helpers, slot)[share.slot]
    return Share(slot, weight * share.value, weight * share.blind)


def balance(slot: int, plus: Collection[Share], minus: Collection[Share]) -> Share:
    """The sum of some parts and masks, less that of others."""
    value = total(each.value for each in plus) - total(each.value for each in minus)
    blind = total(each.blind for each in plus) - total(each.blind for each in minus)
    return Share(slot, value, blind)


def _challenge(commitments: Commitments, slot: int, announcement: bytes, context: bytes) -> Scalar:
    # The context comes last, and all before it has a known length, so no two inputs collide.
    fields = (bytes([len(commitments)]), *commitments, bytes([slot]), announcement, context)
    return Scalar.hashed(b"deepseed/v1/share-proof" + b"".join(fields))


def prove(share: Share, commitments: Commitments, context: bytes) -> bytes:
    """Okamoto's proof of knowing a share, which reveals nothing about it."""
    _check_slot(share.slot)
    value_mask, blind_mask = Scalar.random(), Scalar.random()
    announcement = group.commit(value_mask, blind_mask)
    challenge = _challenge(commitments, share.slot, announcement, context)
    return (
        announcement
        + (value_mask + challenge * share.value).reveal()
        + (blind_mask + challenge * share.blind).reveal()
    )


def verify_proof(proof: bytes, slot: int, commitments: Commitments, context: bytes) -> None:
    """Raise `Corrupt` unless `proof` shows, for this `context`, knowledge of the slot's share."""
    if len(proof) != PROOF_SIZE:
        raise Corrupt(f"a proof has {len(proof)} bytes, not {PROOF_SIZE}: ask the holder again")
    announcement = group.check_point(proof[:POINT_SIZE])
    value = Scalar.decode(proof[POINT_SIZE:-SCALAR_SIZE])
    blind = Scalar.decode(proof[-SCALAR_SIZE:])
    held = commitment_at(commitments, slot)
    challenge = _challenge(commitments, slot, announcement, context)
    if group.commit(value, blind) != group.add(announcement, group.multiply(challenge, held)):
        raise Corrupt(f"the proof for slot {slot} is false: treat that share as lost")
