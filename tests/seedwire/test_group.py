import hashlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seedwire.crypto import group
from seedwire.crypto.group import IDENTITY, H
from seedwire.crypto.scalar import ORDER, ZERO, Scalar
from seedwire.errors import Corrupt

G = bytes.fromhex("58" + "66" * 31)
FIELD = 2**255 - 19
ORDER_TWO = (FIELD - 1).to_bytes(32, "little")
ORDER_EIGHT = bytes.fromhex("26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05")
OFF_CURVE = (2).to_bytes(32, "little")
scalars = st.sampled_from([0, 1, ORDER - 1, ORDER]) | st.integers(-ORDER, 2 * ORDER)


def test_the_generators_are_the_documented_ones():
    assert group.multiply_base(Scalar.public(1)) == G
    hashes = [
        hashlib.sha256(b"deepseed/v1/pedersen-generator" + bytes([i])).digest() for i in range(22)
    ]
    assert list(filter(group.is_point, hashes)) == [H] == hashes[-1:]
    assert H.hex() == "5b26a30570e255d869c983014e4f3cb42b953f550c7e6253d0fe4e8191dfc22d"


@settings(derandomize=True, deadline=None, max_examples=50)
@given(scalars, scalars)
def test_the_group_laws_hold_through_zero_and_the_identity(x, y):
    a, b = Scalar.public(x), Scalar.public(y)
    assert group.add(group.multiply_base(a), group.multiply(b, G)) == group.multiply_base(a + b)
    assert group.multiply(a, group.multiply(b, H)) == group.multiply(a * b, H)
    assert group.total([group.commit(a, b), group.commit(ZERO - a, ZERO - b)]) == IDENTITY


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
        group.multiply(Scalar.public(2), point)


@pytest.mark.parametrize("scalar", [0, 1, ORDER - 1])
def test_a_scalar_round_trips(scalar):
    assert Scalar.decode(scalar.to_bytes(32, "little")) == Scalar.public(scalar)


@pytest.mark.parametrize("data", [bytes(31), bytes(33), ORDER.to_bytes(32, "little"), b"\xff" * 32])
def test_a_non_canonical_scalar_is_refused(data):
    with pytest.raises(Corrupt):
        Scalar.decode(data)


def test_adding_up_gives_the_same_small_multiples():
    for point in (H, IDENTITY):
        assert all(
            group.times(n, point) == group.multiply(Scalar.public(n), point) for n in range(1, 256)
        )


@settings(derandomize=True, deadline=None, max_examples=50)
@given(scalars, scalars)
def test_scalars_compute_as_integers_modulo_the_order(x, y):
    a, b = Scalar.public(x), Scalar.public(y)
    found = [int.from_bytes(each.reveal(), "little") for each in (a + b, a - b, a * b)]
    assert found == [(x + y) % ORDER, (x - y) % ORDER, x * y % ORDER]


def test_a_scalar_neither_prints_nor_passes_for_an_integer():
    secret = Scalar.random()
    assert repr(secret) == "Scalar(…)"
    for as_an_integer in (int, lambda s: 2 * s, lambda s: s % ORDER):
        with pytest.raises(TypeError):
            as_an_integer(secret)
