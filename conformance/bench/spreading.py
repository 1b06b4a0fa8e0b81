"""What nodes do among themselves: passing a revocation on, and moving seeds off a lost holder."""

import os
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from conformance.bench.meter import Meter, markdown, shown, until
from conformance.cluster import NodeInfo
from conformance.sandbox import Sandbox
from governance.client import network_file
from governance.client.nodes import Nodes
from seed import Vault
from seed.holders import sending
from seed.home.host import Host
from seedwire.clock import SystemClock
from seedwire.limits import KIB
from seedwire.net import rpc
from seedwire.net.channels import Channels
from seedwire.v1.node_pb2 import ReportRequest, StatusRequest, SubmitRequest
from seedwire.v1.signed_pb2 import Fact
from seedwire.v1.statement_pb2 import Revocation
from seedwire.v1.wake_pb2 import Inquiry
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity

_REVOCATIONS = 25
_SEEDS = 600
_REPAIR_AFTER = 30  # seconds; it also spaces the scrub, which would otherwise never rest


def _everywhere(nodes: Nodes, seed_id: bytes, fact: Fact) -> bool:
    request = StatusRequest(seed_id=seed_id, with_revocations=True)
    calls = [nodes.call(name, rpc.STATUS, request) for name in nodes.network.cards]
    return all(fact in call.result().facts for call in calls)


def revocation(folder: Path) -> str:
    # A real network's heartbeat, so that the sandbox's fast one does not flatter the result.
    with Sandbox(heartbeat="10s") as net, closing(Channels()) as channels:
        Vault.create(folder, network=net.network)
        vault, host = Vault(folder, transport=channels), Host(folder, SystemClock(), channels)
        spread = Meter(net)
        for run in range(_REVOCATIONS):
            seed_id = bytes.fromhex(vault.seal(b"revoke me").id)
            fact = sending.from_guard(host, Revocation, seed_id)
            reached = list(host.network.cards)[run % len(host.network.cards)]
            time.sleep(0.5)  # so that the revocation cannot ride on calls that the seal set off
            with spread.run():
                host.nodes.call(reached, rpc.SUBMIT, SubmitRequest(seed_id=seed_id, fact=fact))
                until(partial(_everywhere, host.nodes, seed_id, fact), "the revocation")
    times = map(shown, (spread.median, max(spread.seconds), spread.cpu))
    return markdown(["Runs", "Median", "Slowest", "CPU"], [[_REVOCATIONS, *times]])


def _held(nodes: Nodes, node: NodeInfo) -> int:
    key = Identity.load(FolderDisk(node.data_dir)).key
    inquiry = Inquiry(node=node.name, asker_key=key.public, issued_ms=SystemClock().wall())
    request = ReportRequest(inquiry=key.sign(inquiry, nodes.network.id))
    return nodes.call(node.name, rpc.REPORT, request, 60).result().counts["held"]


def moves(folder: Path) -> str:
    with Sandbox(nodes=6, repair_after=_REPAIR_AFTER) as net, closing(Channels()) as channels:
        nodes = Nodes(network_file.read(net.network), channels)
        Vault.create(folder, network=net.network)
        vault = Vault(folder, transport=channels)
        for _ in range(_SEEDS):
            vault.seal(os.urandom(4 * KIB))
        vault.sync()
        lost, *left = net.nodes
        net.stop(lost.name)

        def held() -> int:
            return sum(_held(nodes, node) for node in left)

        before = held()
        until(lambda: held() > before, "the first move", every=0.05)
        moving = Meter(net)
        with moving.run():
            count = 5 * _SEEDS - held()
            until(lambda: held() >= 5 * _SEEDS, "the moves", every=0.25)
    rate, cpu = f"{count / moving.median:.1f}", shown(moving.cpu / count)
    return markdown(
        ["Seeds moved", "Time", "Seeds a second", "CPU a seed"],
        [[count, shown(moving.median), rate, cpu]],
    )
