"""Seals and wakes over long and narrow links. The seconds here are counted, and not measured."""

import math
import random

import pytest

from seedwire.coding.layout import padded_size
from seedwire.limits import KIB, MIB
from tests.support.distance import Distant

LARGE = random.Random(1).randbytes(12 * MIB)
FAR = {"node1": 0.3}


@pytest.fixture
def home(world):
    return world.enrol()[0]._host.home


@pytest.mark.parametrize("size", [4 * KIB, MIB, 12 * MIB])
@pytest.mark.parametrize(
    "link", [{"trips": FAR}, {"up": 20}, {"trips": FAR, "up": 2}], ids=["far", "narrow", "both"]
)
def test_a_cold_seal_is_placed_and_sends_nothing_twice(world, home, monkeypatch, link, size):
    world.advance("1m")  # so that it reads the bulletin first, and leaves the far node behind
    wire = Distant(world, monkeypatch, **link)
    assert wire.open(home).seal(LARGE[:size]).state == "placed"
    assert wire.calls["Deposit"] == 5 * math.ceil(size / (3 * MIB))
    assert wire.sent < 1.67 * padded_size(size) + 8 * KIB * wire.calls["Deposit"]


def test_a_narrow_link_does_not_keep_a_seed_out_of_the_outbox(world, home, monkeypatch):
    wire, read_at = Distant(world, monkeypatch, up=2), {}
    wire.open(home).seal(LARGE, progress=lambda stage, *_: read_at.setdefault(stage, wire.now))
    assert read_at["delivering"] < wire.now * 0.6
    assert wire.most_open == 10


@pytest.mark.parametrize("size", [4 * KIB, 12 * MIB])
def test_hung_holders_cost_a_seal_one_grace_and_the_next_seal_less(world, home, monkeypatch, size):
    wire = Distant(world, monkeypatch, dict.fromkeys(["node1", "node2"], math.inf))
    vault = wire.open(home)
    assert vault.seal(LARGE[:size]).state == "degraded"
    first = wire.now
    assert vault.seal(LARGE[:size]).state == "degraded"
    assert first < 4.5 and wire.now - first < 1.5


def test_a_network_that_hangs_costs_a_seal_one_time_out(world, home, monkeypatch):
    wire = Distant(world, monkeypatch, dict.fromkeys(world.nodes, math.inf))
    assert wire.open(home).seal(b"a memory").state == "dark"
    assert wire.calls["Deposit"] == 5
    assert world.open(home).sync() == 0


def opened_up(world, wire, home, phrase, data):
    """A vault that has sealed and asked over this wire, some hours after the time-lock's end."""
    vault = wire.open(home)
    seed_id = vault.seal(data).id
    request = vault.request_wake(seed_id, phrase)
    world.advance("76h")
    world.approve(request.id)
    wire.idle()
    wire.calls.clear()
    return vault, seed_id


@pytest.fixture
def woken_in(world, monkeypatch):
    """The seconds until a wake has its bytes, and the wire. `later` changes some round trips."""

    def measure(data, later=(), **link):
        enrolled, phrase = world.enrol()
        wire = Distant(world, monkeypatch, **link)
        vault, seed_id = opened_up(world, wire, enrolled._host.home, phrase, data)
        holders = vault._host.known_deed(bytes.fromhex(seed_id)).body.holders
        wire.trips |= {holders[slot - 1]: trip for slot, trip in dict(later).items()}
        began, wire.received, ends = wire.now, 0, []
        assert vault.wake(seed_id, phrase, progress=lambda *_: ends.append(wire.now)) == data
        return ends[-1] - began, wire

    return measure


@pytest.mark.parametrize("size", [4 * KIB, MIB])
@pytest.mark.parametrize("later", [{}, {1: 0.3}, {1: math.inf, 2: math.inf}])
def test_a_wake_takes_one_round_trip_to_the_nearest_holders(woken_in, size, later):
    seconds, wire = woken_in(LARGE[:size], later)
    assert seconds == pytest.approx(0.1)
    assert "Status" not in wire.calls


def test_a_large_wake_has_its_batches_on_their_way_together_and_not_from_afar(woken_in):
    seconds, wire = woken_in(LARGE, {1: 0.3})
    assert seconds == pytest.approx(0.25)
    assert wire.calls["Fetch"] == 3 * 4  # the near spare checks each of its batches


def test_a_narrow_link_fetches_nothing_twice(woken_in):
    _, wire = woken_in(LARGE, down=8)
    assert wire.received < (12 + 2.1) * MIB  # all five send their first batch


def test_a_large_seal_opens_its_window(world, home, monkeypatch):
    wire = Distant(world, monkeypatch)
    vault = wire.open(home)
    vault.seal(b"opens the connections")
    began = wire.now
    assert vault.seal(LARGE * 3).state == "placed"
    assert wire.now - began == pytest.approx(0.4)  # for twelve batches
