import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seedwire.crypto import group
from seedwire.crypto.group import IDENTITY, ORDER, H
from seedwire.errors import Corrupt

G = bytes.fromhex("58" + "66" * 31)
FIELD = 2**255 - 19
ORDER_TWO = (FIELD - 1).to_bytes(32, "little")
ORDER_EIGHT = bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
OFF_CURVE = (2).to_bytes(32, "little")
scalars = st.sampled_from([0, 1, ORDER - 1, ORDER]) | st.integers(-ORDER, 2 * ORDER)


def test_the_generators_are_the_documented_ones():
    assert group.multiply_base(1) == G
    hashes = [
        hashlib.sha256(b"deepseed/v1/pedersen-generator" + bytes([i])).digest() for i in range(22)
    ]
    assert list(filter(group.is_point, hashes)) == [H] == hashes[-1:]
    assert H.hex() == "5b26a30570e255d869c983014e4f3cb42b953f550c7e6253d0fe4e8191dfc22d"


@settings(derandomize=True, deadline=None, max_examples=50)
@given(scalars, scalars)
def test_the_group_laws_hold_through_zero_and_the_identity(a, b):
    assert group.add(group.multiply_base(a), group.multiply(b, G)) == group.multiply_base(a + b)
    assert group.multiply(a, group.multiply(b, H)) == group.multiply(a * b, H)
    assert group.total([group.commit(a, b), group.commit(-a, -b)]) == IDENTITY


@pytest.mark.parametrize(
    "data",
    [
        b"",
        G[:31],
        G + b"\0",
        IDENTITY,
        bytes(32),
        ORDER_TWO,
        ORDER_EIGHT,
        OFF_CURVE,
        (FIELD + 1).to_bytes(32, "little"),
        (1 + 2**255).to_bytes(32, "little"),
        b"\xff" * 32,
    ],
    ids=bytes.hex,
)
def test_a_bad_point_is_refused(data):
    with pytest.raises(Corrupt):
        group.check_point(data)


def test_a_point_with_any_small_component_is_refused():
    point = G
    for _ in range(7):
        point = group.add(point, ORDER_EIGHT)
        assert not group.is_point(point)
    assert group.check_point(group.add(point, ORDER_EIGHT)) == G


@pytest.mark.parametrize("point", [OFF_CURVE, b"short"])
def test_arithmetic_on_a_non_point_is_corrupt(point):
    with pytest.raises(Corrupt):
        group.add(G, point)
    with pytest.raises(Corrupt):
        group.multiply(2, point)


@pytest.mark.parametrize("scalar", [0, 1, ORDER - 1])
def test_a_scalar_round_trips(scalar):
    assert group.decode_scalar(group.encode_scalar(scalar)) == scalar


@pytest.mark.parametrize("data", [bytes(31), bytes(33), ORDER.to_bytes(32, "little"), b"\xff" * 32])
def test_a_non_canonical_scalar_is_refused(data):
    with pytest.raises(Corrupt):
        group.decode_scalar(data)


def test_adding_up_gives_the_same_small_multiples():
    for point in (H, IDENTITY):
        assert all(group.times(n, point) == group.multiply(n, point) for n in range(1, 256))
