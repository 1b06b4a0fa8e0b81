"""`kill -9`, old disks and erased disks."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pytest

from conformance.cluster import Cluster
from seed import Vault
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, DeepSeedError, Erased, Refused
from seedwire.net import rpc
from seedwire.v1.node_pb2 import StatusRequest
from shardnode.storage import slots
from tests.support.harness import PATIENCE, contents, spellings, until
from tests.support.wire import Waking, connected

CRASHING = sys.executable, "-P", str(Path(__file__).with_name("crashing.py"))


@pytest.fixture
def killed_at(person):
    """Runs a command up to a step, and says whether it was killed there or ended first."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([*CRASHING, "client"], **pipes) as server:

        def run(step, *arguments):
            line = [step, *map(str, arguments), "--home", str(person.home)]
            print(json.dumps(line), file=server.stdin)
            status = int(server.stdout.readline())
            assert status in (0, -signal.SIGKILL)
            return bool(status)

        yield run


def steps():
    """An odd stride, so that both the moments before calls and those after are hit."""
    return count(1, 5)


def test_a_killed_seal_leaves_the_source_or_a_seed_that_wakes(person, killed_at):
    sources = {}
    for step in count(1, 3):
        source = person.file(data := os.urandom(100))
        sources[data] = source
        if not killed_at(step, "seal", source, "--remove"):
            break
    assert len(sources) > 6
    person.sync()
    assert not any((person.home / "outbox").iterdir())
    # One that died between holders may have reached too few. It must not pass for safe.
    listed = person.ok("list")["seeds"]
    woken = [person.wake(each["id"]) for each in listed if each["state"] != "dark"]
    assert set(woken) <= sources.keys()
    for data, source in sources.items():
        assert source.read_bytes() == data if source.exists() else data in woken


def test_a_killed_wake_leaves_a_whole_output_or_an_open_request(person, killed_at):
    seed, outcomes = person.place(), set()
    person.open_gates(seed)
    for step in steps():
        out = person.new_path()
        killed = killed_at(step, "wake", "open", seed, "-o", out, *person.with_phrase)
        outcomes.add((killed, out.exists()))
        if not killed:
            break
        if out.exists():
            assert out.read_bytes() == b"a memory"
            person.ok("revoke", seed)
            person.sync()
            person.open_gates(seed)
        else:
            assert all(person.status(seed)["gates"].values())
    assert outcomes == {(True, False), (True, True), (False, True)}


def test_a_killed_erasure_is_finished_by_sync_or_never_began(person, killed_at):
    seed, states = person.place(), set()
    for step in steps():
        killed = killed_at(step, "erase", seed, "--yes", *person.with_phrase)
        person.sync()
        states.add(state := person.status(seed)["state"])
        if state == "erased":
            with connected(person) as host:
                request = StatusRequest(seed_id=bytes.fromhex(seed))
                views = [host.nodes.call(n, rpc.STATUS, request) for n in person.net.names]
                assert sum(bool(view.result().holds_order) for view in views) <= 2
            seed = person.place()
        if not killed:
            break
    assert states >= {"placed", "erased"}


def keys_on_disk(folder):
    stored = (folder / slots.FILE).read_bytes()
    return [stored[at : at + slots.SIZE] for at in range(0, len(stored), slots.SIZE)]


def decrypted(keys, wrapped, seed_id):
    """Each key, wrapped share and share that these slots give."""
    for key in keys:
        for each in wrapped:
            box = each[: 64 + boxes.WRAP_OVERHEAD]
            try:
                share = boxes.unwrap(Secret(key[:32]), box, boxes.context("stored-share", seed_id))
            except Corrupt:
                continue
            yield key[:32], box, share


def test_after_erasure_no_key_on_a_nodes_disk_decrypts_its_share(net, person):
    folder = net.data_dir("node2")
    with connected(person) as host:
        waking = Waking(person, host)
        waking.approve()
        released = waking.share("node2").to_bytes()
    before = keys_on_disk(folder)
    [(key, box, share)] = decrypted(before, before, waking.id)
    assert share == released

    until(lambda: person.erase(waking.seed)["complete"])
    with net.without("node2"):
        assert not list(decrypted(keys_on_disk(folder), before, waking.id))
        disk = contents(folder)
    for secret in (key, box, share[:32], share[32:]):
        assert not any(form in disk for form in spellings(secret))


def test_a_node_killed_at_each_write_keeps_what_it_acknowledged(net, person):
    """node1 dies ever later in a delivery and the erasure that follows it."""
    folder, died_in = net.data_dir("node1"), set()
    with net.without("node1"):
        for step in count(2, 2):  # just after each write, which is also just before the next
            Cluster(net.folder, [*CRASHING, str(step), "node", "run"]).start("node1")
            seed = person.ok("seal", person.file(b"x"))["id"]
            until(lambda: person.ok("sync")["pending"] == 0 or not net.pid("node1"))
            if (person.home / "outbox" / seed).exists():
                died_in.add("delivery")
                net.start("node1")
                person.sync()
                assert "node1" in person.ok("prove", seed)["proved"]
            else:
                before = keys_on_disk(folder)
                assert list(decrypted(before, before, bytes.fromhex(seed)))
                until(lambda seed=seed: person.erase(seed)["complete"] or not net.pid("node1"))
                if net.pid("node1"):
                    break
                died_in.add("erasure")
                net.start("node1")
                person.sync()
                assert not list(decrypted(keys_on_disk(folder), before, bytes.fromhex(seed)))
            net.stop("node1", kill=True)
        net.stop("node1", kill=True)
    assert died_in == {"delivery", "erasure"}


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_all_nodes_killed_at_once_lose_nothing_acknowledged(net, person):
    placed, held = [], []

    def work():
        with Vault(person.home) as vault:
            while (sealed := vault.seal(b"busy")).state != "dark":
                placed.append(sealed.id)
                if vault.hold(sealed.id).effective:
                    held.append(sealed.id)

    with ThreadPoolExecutor(3) as pool:
        workers = [pool.submit(work) for _ in range(3)]
        try:
            until(lambda: len(held) >= 8)
        finally:
            net.stop(*net.names, kill=True)
    net.heal()
    assert [worker.result() for worker in workers] == [None] * 3
    for seed in placed:
        assert person.ok("prove", seed)["dormant"]
    for seed in held:
        person.await_shut(seed, "quorum", "time_lock", "attestation", "consent", "harm")


@pytest.mark.parametrize(("command", "error"), [("revoke", Refused), ("erase", Erased)])
def test_a_node_restored_from_an_older_copy_serves_nothing(net, person, command, error):
    folder, copy = net.data_dir("node4"), person.new_path()
    with connected(person) as host, ThreadPoolExecutor(1) as pool:
        waking = Waking(person, host)
        waking.approve()
        waking.assert_opens()
        with net.without("node4"):
            shutil.copytree(folder, copy)
        options = ("--yes", *person.with_phrase) if command == "erase" else ()
        person.ok(command, waking.seed, *options)
        person.sync()

        net.stop("node4")
        shutil.rmtree(folder)
        copy.rename(folder)
        token, healing = waking.token(), pool.submit(net.heal)
        while not healing.done():  # from the first moment that it listens
            assert isinstance(waking.release("node4", token), DeepSeedError)
        healing.result(PATIENCE)
        answer = waking.release("node4", token)
        assert isinstance(answer, error)
        assert error is Erased or "consent" in answer.gates
