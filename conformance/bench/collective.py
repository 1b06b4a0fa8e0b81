"""The gate's pass and refusal rates, and how closing an epoch grows with its trails."""

import random
import tempfile
import time
from pathlib import Path

from conformance import populations
from conformance.simulation.world import Wire, World
from governance.members.keys import MemberKey
from governance.rules.collective import legibility, trails
from governance.rules.network import parameters
from seedwire.durations import DAY
from seedwire.v1.collective_pb2 import KeptTrail
from seedwire.v1.programme_pb2 import SHAPE_CATEGORY, Cohort, Programme, Topic
from shardnode.node import Node
from shardnode.storage.disk import FolderDisk

_POPULATIONS = 2000
_CELLS = 8


def gate_rates() -> None:
    print("| Population | Passes, Pragmatic | Passes, Strict |\n|---|---|---|")
    for name, draw in {"honest": populations.honest, **populations.HOSTILE}.items():
        rates = []
        for profile in parameters.PROFILES.values():
            chance, values = random.Random(1), parameters.defaults(profile)
            verdicts = (
                legibility.judge(
                    populations.relayed(chance, draw(chance)), populations.COHORTS, {}, values
                )
                for _ in range(_POPULATIONS)
            )
            rates.append(sum(all(each.values()) for each in verdicts) / _POPULATIONS)
        print(f"| {name} | {rates[0]:.1%} | {rates[1]:.1%} |")


def _world(folder: Path) -> tuple[World, Node]:
    """And its collector, which is on a real disk."""
    programme = Programme(
        collector="node1",
        epoch_ms=DAY,
        cohorts=[
            Cohort(name=each.name, sponsor_key=MemberKey.generate(each.name, []).signing.public)
            for each in populations.COHORTS
        ],
        topics=[Topic(name="topic", shape=SHAPE_CATEGORY, cells=map(str, range(_CELLS)))],
    )
    world, disk = World(folder, programme=programme), FolderDisk(folder / "collector")
    world.nodes["node1"].core.identity.save(disk)
    node = world.nodes["node1"] = Node(disk, world.clock, Wire(world, "node1"), world.network)
    return world, node


def _close(node: Node, world: World, size: int) -> float:
    """Trails are put straight into the ledger: only the close is timed."""
    chance, ledger = random.Random(size), node.collector.ledger
    epoch = ledger.unclosed()
    if epoch is None:
        raise RuntimeError("no epoch is open")
    with node.core.db.writing():
        for arrival in populations.honest(chance, size):
            category = chance.randrange(_CELLS)
            steps = [trails.STEPS * (cell == category) for cell in range(_CELLS)]
            kept = KeptTrail(cohort=arrival.cohort, slot=arrival.slot, sequence=1, steps=steps)
            ledger.keep(epoch, "topic", chance.randbytes(33), kept, _CELLS)
    world.time += DAY
    began = time.perf_counter()
    node.collector.step()
    elapsed = time.perf_counter() - began
    residue = ledger.residue(epoch.number)
    if residue is None or not residue.findings[0].figures:
        raise RuntimeError("the epoch released nothing")
    return elapsed


def closing_times() -> None:
    with tempfile.TemporaryDirectory() as folder:
        world, node = _world(Path(folder))
        node.collector.step()
        _close(node, world, 1000)  # loads OpenDP
        small, large = (
            min(_close(node, world, size) for _ in range(3)) for size in (10_000, 100_000)
        )
        node.close()
    print(
        f"\nClosing 10,000 trails: {small:.2f} s. 100,000: {large:.2f} s. Ratio: {large / small:.1f}."
    )


if __name__ == "__main__":
    gate_rates()
    closing_times()
