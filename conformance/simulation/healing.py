"""The end of a history: the faults stop, and every seed must be where its owner left it."""

import warnings

from conformance.simulation.history import History
from conformance.simulation.holdings import Found
from conformance.simulation.ledger import Broken, Seed
from conformance.simulation.storm import Weather
from seedwire.durations import HOUR, MINUTE
from seedwire.errors import DeepSeedError
from seedwire.v1.statement_pb2 import Erasure, Renewal


def heal(history: History) -> None:
    """Liars go on lying and lost nodes stay lost, unless the entropy floor cannot spare them."""
    storm, faults = history.storm, history.faults
    storm.weather = Weather()
    for disk in storm.power.values():
        disk.cut_in = disk.error_in = None
    if (
        storm.network.charters[0].parameters.entropy_floor > 0.68
    ):  # what three holders of five reach
        history.liars.rate = 0
        faults.lost.clear()
    faults.mend()
    faults.deliver_late()
    clocks = [storm.clock, *storm.clocks.values()]
    if any(clock.error for clock in clocks):
        for clock in clocks:
            clock.error = 0
        storm.tick()
        # A node's trusted time may have gained 1% while every clock was ahead.
        storm.elapse(storm.time // 99 + MINUTE)
    if history.politics.has_acted:
        # Time for keys to rotate, for pauses and deadlocks to end, and for amendments to pass.
        for wait in (0, 25 * HOUR, 25 * HOUR, 0):
            history.do(history.leap, wait)
            history.do(history.politics.start_new_nodes)
    history.do(history.owner.sync)
    storm.gossip()
    storm.tick()
    history.do(history.politics.review_alarms)


def demand(history: History) -> None:
    ledger, storm = history.ledger, history.storm
    kept = []
    for seed in ledger.seeds.values():
        if seed.said(Erasure):
            history.do(_check_erased, history, seed)
        elif seed.lapsed:
            storm.counts["seeds past their retention at the end"] += 1
        else:
            kept.append(seed)
            is_overdue = storm.time > seed.sealed_at + seed.deed.retention_ms
            if is_overdue and not seed.said(Renewal):
                storm.counts["seeds that only a Harm Spike kept past their retention"] += 1
    try:
        with warnings.catch_warnings(action="ignore"):
            _wake_all(history, kept)
    except DeepSeedError as error:
        raise Broken("P4", f"a seed does not wake in a healed network: {error}") from error


def _check_erased(history: History, seed: Seed) -> None:
    history.oracle.holdings.check()
    for name in history.storm.nodes.keys() - history.ledger.liars - history.ledger.removed:
        if history.oracle.holdings.found[name].get(seed.id, Found()).shares:
            raise Broken("P5", f"{name} still holds an erased seed in a healed network")
    history.storm.counts["erased seeds gone after healing"] += 1


def _wake_all(history: History, seeds: list[Seed]) -> None:
    if not seeds:
        return
    storm, owner = history.storm, history.owner
    requests = []
    for seed in seeds:
        if seed.requests:  # they may be declined, or near the end of their window
            history.do(owner.revoke, seed)
        requests.append(owner.vault.request_wake(seed.id.hex(), owner.phrase).id)
    waited = 0
    # The shortest lock first, or its request could lapse during the longest.
    for seed, request in sorted(
        zip(seeds, requests, strict=True), key=lambda each: each[0].deed.time_lock_ms
    ):
        # Longer than any hold, too.
        if (lock := max(history.ledger.longest_lock, seed.deed.time_lock_ms) + MINUTE) > waited:
            history.do(history.leap, lock - waited)
            waited = lock
            # An amendment may add a peer, also in these rounds. They must call it before releasing.
            for _ in range(3):
                if not all(node.core.is_ready() for node in storm.nodes.values()):
                    storm.gossip()
        history.council.lift(seed)
        if history.random.random() < 0.1:
            storm.approve(request)  # through the members' own tools, which cost more
        else:
            history.council.approve(seed, bytes.fromhex(request))
        history.do(owner.wake, seed)
        storm.counts["seeds woken byte for byte after healing"] += 1
