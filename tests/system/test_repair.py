"""Shards move by themselves, when holders are lost or leave."""

import os
import shutil

from seed.keys.combine import combine
from seedwire.limits import MIB
from tests.support.harness import Person, fails, ok, running, until
from tests.support.wire import Waking, connected


def test_a_seed_outlives_four_of_its_five_first_holders(tmp_path):
    folder = tmp_path / "net"
    with running(folder, "--nodes", "7", "--set", "repair_after=5s") as net:
        person, data = Person(net, tmp_path), os.urandom(4 * MIB)
        seed = person.place(data)
        original = person.placed(seed)["holders"]
        with connected(person) as host:
            waking = Waking(person, host, seed)
            waking.approve()
            person.await_shut(seed)
            until(lambda: not any(waking.view(name).wakes[0].shut for name in original))
            old = [waking.share(name, original) for name in original]

            for name in original[:2]:
                ok("sandbox", "stop", folder, name)
            until(lambda: set(person.placed(seed)["holders"]).isdisjoint(original[:2]))
            moved = person.placed(seed)
            assert moved["generation"] >= 1
            until(lambda: not any(waking.view(name).wakes[0].shut for name in moved["holders"]))
            new = [waking.share(name, moved["holders"]) for name in moved["holders"]]
        secret = combine(old[:3]).reveal()
        assert combine(new[2:]).reveal() == secret
        assert combine([*old[:2], new[4]]).reveal() != secret
        assert combine([old[0], *new[3:]]).reveal() != secret

        for name in original[2:4]:
            ok("sandbox", "stop", folder, name)
        person.ok("revoke", seed)
        assert person.wake(seed) == data
        assert person.erase(seed)["final"]

        up = {node["name"]: node["up"] for node in ok("sandbox", "status", folder)["nodes"]}
        assert up == {name: name not in original[:4] for name in net.names}
        assert not any(node["pid"] for node in ok("sandbox", "down", folder)["nodes"])


def test_a_leaving_node_drains_first(wide, tmp_path):
    person = Person(wide, tmp_path)
    seeds = [person.place(bytes([number])) for number in range(4)]
    leaver, *others = person.placed(seeds[0])["holders"]
    [spare] = set(wide.names) - {leaver, *others}
    folder = wide.data_dir(leaver)
    assert wide.report(leaver)["held"] >= 1

    with wide.without(spare):
        assert "spare" in fails("unavailable", "node", "leave", folder, "--wait", "1")["message"]
        assert leaver in person.placed(seeds[0])["holders"]
    assert ok("node", "leave", folder, "--wait", "180") == {"leaving": True, "held": 0}
    until(lambda: not any((folder / "fragments").iterdir()))
    with wide.without(leaver):
        for number, seed in enumerate(seeds):
            assert spare in person.placed(seed)["holders"]
            assert person.wake(seed) == bytes([number])
    assert ok("node", "leave", folder, "--cancel") == {"leaving": False}
    assert not wide.report(leaver)["leaving"]


def restore(net, name):
    """As the runbook says: the identity alone, in an empty folder."""
    folder = net.data_dir(name)
    ok("sandbox", "stop", net.folder, name)
    identity = (folder / "identity.json").rename(net.folder / "backup.json")
    shutil.rmtree(folder)
    folder.mkdir()
    identity.rename(folder / "identity.json")
    return ok("sandbox", "start", net.folder, name)["nodes"]


def test_with_one_node_of_five_dead_two_others_are_restored_in_turn(tmp_path):
    with running(tmp_path / "net", "--time-lock", "0s") as net:
        person = Person(net, tmp_path)
        seed = person.place()
        before = ok("sandbox", "status", net.folder)["nodes"][0]
        net.stop("node5", kill=True)
        for name in ("node1", "node2"):
            after = restore(net, name)[0]
            until(lambda: person.status(seed)["missing"] == ["node5"])
        assert before.keys() >= {"name", "address", "regime", "pid", "data_dir", "up"}
        assert after == before | {"pid": net.pid("node1")}

        assert person.status(seed)["generation"] == 0
        net.stop("node3", kill=True)
        assert person.wake(seed) == b"a memory"


def test_two_holders_are_lost_with_one_spare_and_then_a_third(tmp_path):
    options = "--nodes", "6", "--time-lock", "0s", "--set", "repair_after=3s"
    with running(tmp_path / "net", *options) as net:
        person = Person(net, tmp_path)
        seed = person.place()
        holders = person.placed(seed)["holders"]
        [spare] = set(net.names) - set(holders)
        net.stop(*holders[:2], kill=True)
        until(lambda: set(person.status(seed)["holders"]) == {spare, *holders[2:]})
        net.stop(holders[2], kill=True)
        assert person.wake(seed) == b"a memory"
