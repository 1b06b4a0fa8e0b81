"""A node whose database has a damaged page."""

import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

import pytest

from seedwire.errors import Unavailable
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReportRequest
from shardnode.process import metrics
from tests.support.harness import Person, is_serving, ok, running, text, until
from tests.support.kit import DATA, Seed, alerts, ask, cut, restore, roll_back, run_until

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def without_page(database, name):
    """A database's bytes, with zeros for the first page of a table or an index."""
    with closing(sqlite3.connect(":memory:")) as copy:
        copy.deserialize(database[:18] + b"\1\1" + database[20:])  # as if it had no log
        [(page,)] = copy.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", (name,))
    return database[: (page - 1) * 4096] + bytes(4096) + database[page * 4096 :]


def damage(world, node, name):
    image = world.disks[node].image()
    roll_back(world, node, replace(image, database=without_page(image.database, name)))


@pytest.mark.parametrize("name", ["seeds", "seeds_holders", "wakes", "usage"])
def test_it_alerts_and_is_not_ready_until_it_is_restored(world, name):
    seed = Seed(world)
    damage(world, "node1", name)
    node = world.nodes["node1"]
    for peer in node.core.peers:
        with suppress(sqlite3.DatabaseError):
            node.gossip.beat(peer)
    with suppress(Unavailable):
        seed.view("node1")
    with suppress(sqlite3.DatabaseError):
        seed.ask_to_wake()
    gauges = {each.name: each.samples for each in metrics._readings(node.core)}
    assert gauges["deepseed_alert"][0].labels == {"kind": "database_damaged"}
    assert "database_damaged" in alerts(world, "node1")
    assert not ask(world, "node1", rpc.REPORT, ReportRequest()).ready
    assert node.core.db.damage()

    restore(world, "node1")
    run_until(world, lambda: seed.status().state == "placed")
    assert world.nodes["node1"].core.db.damage() is None
    world.crash("node2", "node3")
    assert seed.wake() == DATA


def test_news_that_it_cannot_store_is_not_passed_over(world):
    seed = Seed(world)
    cut(world, lambda call: call.callee == "node1")
    seed.vault.hold(seed.id)
    damage(world, "node1", "wakes_seed")
    node = world.nodes["node1"]
    for peer in node.core.peers:
        with pytest.raises(sqlite3.DatabaseError):
            node.gossip.beat(peer)
    assert not node.core.is_current(seed.deed.generation.roster)


@pytest.mark.slow
def test_the_operators_commands_name_the_damage(tmp_path):
    with running(tmp_path / "net") as net:
        Person(net, tmp_path).place()
        folder = net.data_dir("node1")
        net.stop("node1")
        file = folder / "state.db"
        whole = file.read_bytes()

        file.write_bytes(without_page(whole, "settings"))
        assert "state.db is damaged" in text("node", "check", folder).out

        file.write_bytes(without_page(whole, "seeds_holders"))
        net.start("node1")
        until(lambda: not net.report("node1")["ready"] and net.report("node1")["alerts"])
        cards = net.network.cards
        assert is_serving(cards["node2"]) and not is_serving(cards["node1"])
        assert "node1: damaged" in text("node", "status", folder).out
        check = text("node", "check", folder)
        assert (check.status, "state.db is damaged" in check.out) == (4, True)
        assert "damaged" in text("node", "leave", folder).err
        assert ok("node", "check", net.data_dir("node2"))["passed"]
