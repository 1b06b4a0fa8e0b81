import hashlib
import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seed.keys.combine import combine
from seedwire.crypto import group, sharing
from seedwire.crypto.scalar import ORDER, ZERO, Scalar
from seedwire.crypto.sharing import Share
from seedwire.errors import Corrupt, Invalid

VECTORS = Path(__file__).parents[3] / "shared/vectors/frost-ed25519-sha512.json"
SECRET, ONE, TWO = map(Scalar.public, (0xDEE95EED, 1, 2))
COMMITMENTS, SHARES = sharing.deal(SECRET, 3, 5)


def opened(shares):
    return Scalar.decode(combine(shares).reveal())


def scalar(text):
    return Scalar.decode(bytes.fromhex(text))


@pytest.mark.skipif(not VECTORS.exists(), reason="the RFC 9591 vectors are not beside the checkout")
def test_the_frost_vectors():
    inputs = json.loads(VECTORS.read_text())["inputs"]
    secret = scalar(inputs["group_secret_key"])
    polynomial = [secret, *map(scalar, inputs["share_polynomial_coefficients"])]
    commitments = tuple(map(group.multiply_base, polynomial))
    assert commitments[0].hex() == inputs["group_public_key"]
    shares = [
        Share(row["identifier"], scalar(row["participant_share"]), ZERO)
        for row in inputs["participant_shares"]
    ]
    for share in shares:
        assert sharing.evaluate(polynomial, share.slot) == share.value
        sharing.verify_share(share, commitments)
    for pair in itertools.permutations(shares, 2):
        assert combine(pair).reveal().hex() == inputs["group_secret_key"]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(0, ORDER - 1).map(Scalar.public), st.integers(1, 7), st.integers(0, 4), st.randoms()
)
def test_any_threshold_opens_before_and_after_a_reshare(secret, threshold, spare, random):
    count = threshold + spare
    parent, shares = sharing.deal(secret, threshold, count)
    dealers = random.sample(shares, threshold)
    assert opened(dealers) == secret
    dealt = {s.slot: sharing.deal(s.value, threshold, count, blind=s.blind) for s in dealers}
    for slot, (dealing, _) in dealt.items():
        sharing.verify_dealing(slot, dealing, parent)
    commitments = sharing.combine_commitments({slot: d[0] for slot, d in dealt.items()})
    fresh = [
        sharing.combine_subshares({slot: d[1][index] for slot, d in dealt.items()})
        for index in range(count)
    ]
    assert commitments[0] == parent[0]
    for old, new in zip(shares, fresh, strict=True):
        sharing.verify_share(old, parent)
        sharing.verify_share(Share.from_bytes(new.slot, new.to_bytes()), commitments)
    assert opened(random.sample(fresh, threshold)) == secret
    if threshold > 1:
        assert opened(dealers[1:]) != secret
        assert opened([shares[0], *fresh[1:threshold]]) != secret


def test_dealing_twice_has_nothing_in_common():
    commitments, shares = sharing.deal(SECRET, 3, 5)
    assert not set(commitments) & set(COMMITMENTS)
    assert not {share.value.reveal() for share in shares} & {
        share.value.reveal() for share in SHARES
    }


def test_secrets_do_not_print():
    assert repr(SHARES[0]) == "Share(slot=1, …)"
    assert repr(combine(SHARES)) == "Secret(…)"


@pytest.mark.parametrize(("threshold", "count"), [(0, 5), (6, 5), (3, 256)])
def test_an_impossible_dealing_is_refused(threshold, count):
    with pytest.raises(Invalid):
        sharing.deal(ONE, threshold, count)


def test_a_blind_of_zero_is_kept():
    assert sharing.deal(TWO, 2, 3, blind=ZERO)[0][0] == group.multiply_base(TWO)


def test_a_share_is_its_value_then_its_blind():
    assert Share(1, TWO, ONE).to_bytes() == b"\2" + bytes(31) + b"\1" + bytes(31)


@pytest.mark.parametrize(
    ("slot", "data"),
    [
        (1, bytes(63)),
        (1, bytes(65)),
        (1, ORDER.to_bytes(32, "little") + bytes(32)),
        (1, bytes(32) + ORDER.to_bytes(32, "little")),
        (0, bytes(64)),
        (256, bytes(64)),
    ],
)
def test_a_malformed_share_is_refused(slot, data):
    with pytest.raises(Corrupt):
        Share.from_bytes(slot, data)


@pytest.mark.parametrize(
    "change", [{"slot": 2}, {"slot": 1 + ORDER}, {"value": ZERO}, {"blind": ZERO}]
)
def test_a_wrong_share_is_refused(change):
    with pytest.raises(Corrupt):
        sharing.verify_share(replace(SHARES[0], **change), COMMITMENTS)


def test_the_secret_itself_is_not_a_share():
    commitments, _ = sharing.deal(ONE, 2, 3, blind=TWO)
    with pytest.raises(Corrupt):
        sharing.verify_share(Share(0, ONE, TWO), commitments)


@pytest.mark.parametrize(
    ("points", "threshold"),
    [
        (COMMITMENTS, 2),
        (COMMITMENTS, 4),
        ((), 0),
        (itertools.repeat(group.H), 3),
        (itertools.repeat(group.H, 256), 256),
        ((*COMMITMENTS[:2], group.IDENTITY), 3),
        ((bytes(32), *COMMITMENTS[1:]), 3),
    ],
)
def test_wrong_commitments_are_refused(points, threshold):
    with pytest.raises(Corrupt):
        sharing.check_commitments(points, threshold)


@pytest.mark.parametrize(("dealer", "threshold"), [(2, 3), (1, 2), (1, 4)])
def test_a_dealing_of_another_share_or_threshold_is_refused(dealer, threshold):
    dealing, _ = sharing.deal(SHARES[0].value, threshold, 5, blind=SHARES[0].blind)
    with pytest.raises(Corrupt):
        sharing.verify_dealing(dealer, dealing, COMMITMENTS)


@pytest.mark.parametrize(
    "dealings",
    [
        {},
        {1: COMMITMENTS, 2: COMMITMENTS},
        {1: COMMITMENTS, 2: COMMITMENTS, 3: COMMITMENTS[:2]},
        # The weights are 2 and -1, so the second coefficients cancel.
        {1: (group.H, group.H), 2: (group.H, group.multiply(TWO, group.H))},
    ],
)
def test_unfit_dealings_do_not_combine(dealings):
    with pytest.raises(Corrupt):
        sharing.combine_commitments(dealings)


@pytest.mark.parametrize("subshares", [{}, {1: SHARES[0], 2: SHARES[1]}, {0: SHARES[0]}])
def test_unfit_subshares_do_not_combine(subshares):
    with pytest.raises(Corrupt):
        sharing.combine_subshares(subshares)


@pytest.mark.parametrize("shares", [[], [SHARES[0], *SHARES[:2]], [Share(0, ONE, ONE), *SHARES]])
def test_unfit_shares_do_not_combine(shares):
    with pytest.raises(Corrupt):
        combine(shares)


def test_a_proof_follows_the_documented_equation():
    proof = sharing.prove(SHARES[1], COMMITMENTS, b"nonce")
    sharing.verify_proof(proof, 2, COMMITMENTS, b"nonce")
    hashed = b"deepseed/v1/share-proof\3" + b"".join(COMMITMENTS) + b"\2" + proof[:32] + b"nonce"
    challenge = Scalar.public(int.from_bytes(hashlib.sha512(hashed).digest(), "little"))
    held = group.multiply(challenge, group.commit(SHARES[1].value, SHARES[1].blind))
    responses = map(Scalar.decode, (proof[32:64], proof[64:]))
    assert group.commit(*responses) == group.add(proof[:32], held)
    assert proof != sharing.prove(SHARES[1], COMMITMENTS, b"nonce")


@pytest.mark.parametrize(
    ("slot", "commitments", "context"),
    [
        (2, COMMITMENTS, b"nonce"),
        (0, COMMITMENTS, b"nonce"),
        (256, COMMITMENTS, b"nonce"),
        (1, COMMITMENTS, b"other"),
        # Reversed commitments agree at slot 1, so only the challenge tells them apart.
        (1, COMMITMENTS[::-1], b"nonce"),
    ],
)
def test_a_proof_is_good_for_nothing_else(slot, commitments, context):
    proof = sharing.prove(SHARES[0], COMMITMENTS, b"nonce")
    with pytest.raises(Corrupt):
        sharing.verify_proof(proof, slot, commitments, context)


def test_a_false_or_malformed_proof_is_refused():
    proof = sharing.prove(SHARES[0], COMMITMENTS, b"")
    unreduced = (int.from_bytes(proof[64:], "little") + ORDER).to_bytes(32, "little")
    flipped = [proof[:i] + bytes([proof[i] ^ 1]) + proof[i + 1 :] for i in range(len(proof))]
    guessed = sharing.prove(replace(SHARES[0], value=ONE), COMMITMENTS, b"")
    for bad in [b"", proof[:-1], proof + b"\0", proof[:64] + unreduced, guessed, *flipped]:
        with pytest.raises(Corrupt):
            sharing.verify_proof(bad, 1, COMMITMENTS, b"")
    with pytest.raises(Corrupt):
        sharing.prove(Share(0, ONE, ONE), COMMITMENTS, b"")
