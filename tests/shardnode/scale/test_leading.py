"""Two replicas never act at once: the odometer runs once, and a release is atomic with its gates."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from seedwire.durations import DAY, HOUR
from seedwire.errors import Unavailable
from seedwire.net import rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.statement_pb2 import Revocation
from shardnode.custody.release import Release
from shardnode.scale.session import DatabaseFailure
from tests.shardnode.scale.replicas import Replicas
from tests.support.harness import until


def lose_lock(world):
    """And keep the connection, as behind a pooler. Returns the node, which has not noticed."""
    world.disks["node1"].storage.session.execute("SELECT pg_advisory_unlock_all()")
    return world.nodes["node1"]


def release(seed, node):
    return node.handle(rpc.RELEASE, pb.ReleaseRequest(seed_id=seed.raw, consent=seed.token()))


def revoke(seed, node):
    request = pb.SubmitRequest(seed_id=seed.raw, fact=seed.guarded(Revocation))
    return node.handle(rpc.SUBMIT, request)


class Dial:
    now = 0

    def wall(self):
        return 1_800_000_000_000

    def monotonic(self):
        return self.now


def test_the_odometer_counts_the_leaders_time_alone(services, tmp_path):
    replicas = Replicas(tmp_path)
    first, second = Dial(), Dial()
    with ExitStack() as stack:
        with replicas.in_process(0, first) as leader:
            standby = stack.enter_context(replicas.in_process(1, second))
            with pytest.raises(Unavailable, match="does not lead"):
                standby.node.core.now()
            first.now, second.now = HOUR, 10 * DAY
            assert leader.node.core.now().odometer == HOUR
        core = until(lambda: replicas.node_of(standby)).core
        assert core.now().odometer == HOUR
        second.now += HOUR
        assert core.now().odometer == 2 * HOUR


def test_a_deposed_leader_cannot_wind_the_odometer(seed):
    world = seed.world
    seed.ask_to_wake()
    world.advance("1h")
    deposed = lose_lock(world)
    world.boot("node1")
    world.time += 10 * DAY
    with pytest.raises((Unavailable, DatabaseFailure)), deposed.core.db.writing():
        deposed.core.time.save()
    world.crash("node1")
    world.boot("node1")
    assert seed.view("node1").wakes[0].lock_left_ms == 71 * HOUR


def test_a_deposed_leader_releases_nothing(ready):
    deposed = lose_lock(ready.world)
    assert release(ready, deposed).envelope
    ready.world.boot("node1")
    with pytest.raises(Unavailable):
        release(ready, deposed)


def test_no_revocation_lands_between_a_gate_check_and_its_release(ready, monkeypatch):
    """The leader loses its lock just after the gates, and the next one is given a revocation."""
    world, record = ready.world, Release._record
    watcher, successor = world.replica("node1").session, world.replica("node1")
    pid = successor.session.value("SELECT pg_backend_pid()")
    leader, revoking, receipted = world.nodes["node1"], [], []

    def take_over():
        assert successor.session.take_lock()
        world.lead("node1", successor)
        return revoke(ready, world.nodes["node1"])

    def is_waiting():
        return watcher.value("SELECT pg_blocking_pids(?::int) != '{}'", pid)

    def stalled(*arguments):
        lose_lock(world)
        revoking.append(pool.submit(take_over))
        until(lambda: revoking[0].done() or is_waiting())
        receipted.append(revoking[0].done())
        record(*arguments)

    with ThreadPoolExecutor(1) as pool, monkeypatch.context() as patch:
        patch.setattr(Release, "_record", stalled)
        assert release(ready, leader).envelope
        assert receipted == [False]
        assert revoking[0].result().facts
    assert ready.record("node1").holding.released
    world.settle()
    assert "consent" in ready.shut("node1")


def test_a_share_stays_if_the_connection_ends_after_the_gate_check(ready, monkeypatch):
    world, record = ready.world, Release._record
    pid = world.disks["node1"].storage.session.value("SELECT pg_backend_pid()")

    def cut_off(*arguments):
        world.replica("node1").session.execute("SELECT pg_terminate_backend(?::int, 60000)", [pid])
        record(*arguments)

    monkeypatch.setattr(Release, "_record", cut_off)
    with pytest.raises(Unavailable):
        ready.release("node1")
    world.boot("node1")
    assert not ready.record("node1").holding.released


def test_a_deposed_leader_deletes_no_fragment(seed):
    storage, deposed = seed.world.disks["node1"].storage, lose_lock(seed.world)
    seed.world.boot("node1")
    [file] = storage.disk.fragment_files()
    storage.disk.remove(file)
    with pytest.raises(Unavailable):
        storage.disk.sweep(deposed.core.db)
    assert storage.disk.fragment_files() == [file]
