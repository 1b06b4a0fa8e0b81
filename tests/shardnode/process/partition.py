"""The body of test_partition.py. It runs inside new namespaces, and refuses to run elsewhere.

br  ch  in  many        jp  za  few        `many` and `few` are participants
 |   |   |   |           |   |   |
[    bridge 0    ]------[ bridge 1 ]       the partition is this link, down
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from governance.client import network_file
from governance.client.nodes import Nodes
from seed import Vault
from seedwire.coding.layout import Layout
from seedwire.net import rpc
from seedwire.net.channels import Channels
from seedwire.v1.node_pb2 import ReportRequest, StatusRequest
from seedwire.v1.signed_pb2 import KIND_REVOCATION
from shardnode.commands.stored import inspected
from shardnode.storage.fragments import Fragments
from tests.shardnode.process.guides import arguments, blocks
from tests.support import founders
from tests.support.harness import PATIENCE, ok, until

MANY, FEW = ["br", "ch", "in"], ["jp", "za"]
PLACES = MANY + FEW
SIDES = [[*MANY, "many"], [*FEW, "few"]]
HOSTS = {name: f"192.0.2.{number}" for number, name in enumerate(SIDES[0] + SIDES[1], 10)}


def inside(name, *command):
    return ["nsenter", f"--net=/run/netns/{name}", *command]


def ip(*lines, host=None):
    command = inside(host, "ip", "-batch", "-") if host else ["ip", "-batch", "-"]
    subprocess.run(command, input="\n".join(lines), text=True, check=True)


def wire():
    assert os.getpid() == 1 and [name for _, name in socket.if_nameindex()] == ["lo"]
    subprocess.run(["mount", "-t", "tmpfs", "none", "/run"], check=True)
    ip("link add name trunk0 type veth peer name trunk1")
    for side, names in enumerate(SIDES):
        ip(f"link add name side{side} up type bridge", f"link set trunk{side} master side{side} up")
        for name in names:
            ip(
                f"netns add {name}",
                f"link add name to-{name} type veth peer name eth0 netns {name}",
                f"link set to-{name} master side{side} up",
            )
            address = f"address add {HOSTS[name]}/24 dev eth0"
            ip(address, "link set eth0 up", "link set lo up", host=name)
    ip("address add 192.0.2.1/24 dev side0", "link set lo up")


def found():
    """By the guide. Only each person's own name, roles, country and address are filled in."""
    founders.prepare({place: f"{HOSTS[place]}:7400" for place in PLACES})
    ok(*founders.found())
    running = {}
    for place in PLACES:
        shutil.copy("network.json", place)
        settings = os.environ | {"DEEPSEED_HOME": "home", "DEEPSEED_NODE_LOG_FORMAT": "json"}
        command = inside(place, *founders.JOIN.split())
        running[place] = subprocess.Popen(command, cwd=place, env=settings)
    return running


def seal_the_first_seed():
    Path("notes.txt").write_text("Prefers mornings")
    _, sealed = (
        ok(*arguments(each), "--home", "first") for each in founders.FIRST_SEED.splitlines()
    )
    assert sealed["state"] in ("placed", "degraded")


class Load:
    def __init__(self, name):
        self.name, self._log = name, Path(f"{name}.log")
        command = inside(
            name, sys.executable, "-m", "tests.shardnode.process.load", name, "network.json"
        )
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=log)

    def noted(self, kind, during=None):
        assert not self._process.poll(), "the client failed"
        notes = [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]
        return [
            note
            for note in notes
            if note["kind"] == kind and (not during or note["began"] == note["ended"] == during)
        ]

    def stop(self):
        self._process.stdin.close()
        assert self._process.wait(PATIENCE) == 0


def enter(phase):
    Path("phase.new").write_text(phase)
    Path("phase.new").replace("phase")


def places(names):
    """`prepare` names the node of "Of br" `of-br-` and some digits."""
    return {name.split("-")[1] for name in names}


def answer(nodes, place, method, request):
    (name,) = (each for each in nodes.network.cards if places([each]) == {place})
    call = nodes.call(name, method, request)
    return method.response() if call.exception() else call.result()


def live_peers(nodes, name):
    return places(answer(nodes, name, rpc.REPORT, ReportRequest()).live_peers)


def await_whole(nodes):
    for name in PLACES:
        until(lambda name=name: len(live_peers(nodes, name)) == 4)


def is_revoked(nodes, name, seed):
    request = StatusRequest(seed_id=bytes.fromhex(seed), with_revocations=True)
    return KIND_REVOCATION in [fact.kind for fact in answer(nodes, name, rpc.STATUS, request).facts]


def keeps_whole(place, seed):
    """Its fragment is read back from the disk, and every piece of it must authenticate."""
    with inspected(Path(place, "data"), None) as stored:
        record = stored.store.load(bytes.fromhex(seed))
        if not (record and record.holding.shares and record.holding.fragments):
            return False
        fragment, threshold = record.holding.fragments[0], record.holding.terms.threshold
        batches = Layout(fragment.padded_size, threshold).batches()
        return all(Fragments(stored.disk).read(fragment, threshold, b.start) for b in batches)


def split_and_heal(nodes):
    enter("whole")
    many, few = loads = Load("many"), Load("few")
    until(lambda: all(load.noted("revoke") for load in loads))

    ip("link set trunk0 down")
    enter("split")
    until(lambda: any(note["acknowledged"] for note in many.noted("seal", "split")))
    until(lambda: any(note["effective"] for note in many.noted("revoke", "split")))
    cut_off = until(lambda: [note for note in few.noted("revoke", "split") if note["nodes"]])
    until(lambda: live_peers(nodes, "br") == {"ch", "in"})
    # The split is real, and two nodes alone claim nothing that takes three.
    assert not any(is_revoked(nodes, name, cut_off[0]["id"]) for name in MANY)
    assert all(places(note["nodes"]) <= set(FEW) and not note["effective"] for note in cut_off)
    assert not any(note["acknowledged"] for note in few.noted("seal", "split"))

    enter("healed")
    ip("link set trunk0 up")
    for load in loads:
        until(lambda load=load: any(n["acknowledged"] for n in load.noted("seal", "healed")))
        until(lambda load=load: any(n["effective"] for n in load.noted("revoke", "healed")))
    for load in loads:
        load.stop()
    await_whole(nodes)
    return loads


def audit(nodes, loads):
    seals = [note for load in loads for note in load.noted("seal")]
    revocations = [note for load in loads for note in load.noted("revoke")]
    # First with the clients gone, so that nothing that was lost can be sent again.
    for seed in [note["id"] for note in seals if note["acknowledged"]]:
        assert sum(keeps_whole(place, seed) for place in PLACES) >= 3
    for seed in [note["id"] for note in revocations if note["nodes"]]:
        for place in PLACES:
            until(lambda place=place, seed=seed: is_revoked(nodes, place, seed))
    for load in loads:
        with Vault(load.name) as vault:
            until(lambda vault=vault: vault.sync() == 0)
            for note in load.noted("seal"):
                assert all(keeps_whole(place, note["id"]) for place in PLACES)
                until(lambda vault=vault, note=note: len(vault.prove(note["id"]).proved) == 5)
    assert all(is_revoked(nodes, place, note["id"]) for note in revocations for place in PLACES)
    print(f"kept {len(seals)} seeds and {len(revocations)} revocations")


def main():
    wire()
    running = found()
    with closing(Channels()) as channels:
        nodes = Nodes(network_file.read(Path("network.json")), channels)
        await_whole(nodes)
        seal_the_first_seed()
        audit(nodes, split_and_heal(nodes))
    (check,) = blocks("founding.md", "Afterwards")
    subprocess.run(inside("za", *check.split()), cwd="za", check=True)
    for process in running.values():
        process.send_signal(signal.SIGTERM)
    assert [process.wait(PATIENCE) for process in running.values()] == [0] * 5


if __name__ == "__main__":
    main()
