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
