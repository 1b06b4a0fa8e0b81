"""Whether what the client shows a person is true."""

from datetime import datetime

from conformance.simulation.holdings import Found
from conformance.simulation.ledger import Broken, Seed
from conformance.simulation.long.decade import Decade
from conformance.simulation.long.survival import Survival
from seed.results import Certificate, DormancyProof, Outcome, Status
from seedwire.durations import MINUTE, SECOND
from seedwire.v1.statement_pb2 import Erasure, Renewal


def _false(what: str) -> Broken:
    return Broken("P4", f"a false result: {what}")


class Claims:
    def __init__(self, decade: Decade, survival: Survival) -> None:
        self._decade, self._survival = decade, survival
        self._storm, self._ledger = decade.storm, decade.ledger
        self._expiries: dict[bytes, tuple[int, dict[str, object], int]] = {}
        """For each seed: the end that was last shown, its holders then, and its statements."""
        decade.checks.append(self._check_expiries)

    def wait_until(self, shown: str) -> int:
        return int(datetime.fromisoformat(shown).timestamp() * SECOND) - self._storm.true_wall()

    def _found(self, seed: Seed) -> dict[str, Found]:
        self._decade.oracle.holdings.check()
        self._storm.counts["results checked"] += 1
        return {n: on.get(seed.id, Found()) for n, on in self._decade.oracle.holdings.found.items()}

    def _with_share(self, seed: Seed) -> set[str]:
        return {
            name for name, found in self._found(seed).items() if found.shares
        } | self._ledger.liars

    def state(self, seed: Seed, state: str) -> None:
        holding, deed = len(self._with_share(seed)), seed.deed
        if holding < {"placed": len(deed.holders), "degraded": deed.threshold}.get(state, 0):
            raise _false(f"{state}, and {holding} nodes have a share")
        if state == "erased" and not seed.said(Erasure):
            raise _false("erased, and no one erased it")
        is_served = len(self._survival.holders(seed)) >= deed.threshold
        if state == "composted" and (is_served or not seed.lapsed):
            raise _false("composted, of a seed that is kept")
        if state in ("dark", "unknown") and self._survival.is_owed(seed):
            raise _false(f"{state}, with t honest holders up")

    def status(self, seed: Seed, status: Status) -> None:
        self.state(seed, status.state)
        if status.state not in ("placed", "degraded"):
            return
        if wrong := set(status.holders) - self._with_share(seed):
            raise _false(f"{sorted(wrong)} named as holders")
        if status.released and not (seed.released_by or self._ledger.liars):
            raise _false("released, and no node has released")
        if len(seed.released_by) >= seed.deed.threshold and not status.released:
            raise _false("never released, after a wake")
        if not self._survival.is_owed(seed):
            return
        renewals = seed.said(Renewal)
        if all(each.binding_at is not None for each in renewals) and not seed.spikes:
            last = renewals[-1].body if renewals else None
            rests = last.rest if isinstance(last, Renewal) else seed.deed.resting
            if status.resting != rests:
                raise _false(f"resting is {status.resting}")
        if status.expires_at and not self._ledger.liars:
            ends = self._storm.time + self.wait_until(status.expires_at)
            self._expiries[seed.id] = ends, self._survival.boots(seed), len(seed.statements)

    def _check_expiries(self) -> None:
        """A seed lasts until the date shown, unless its terms or its holders change."""
        for seed_id, (ends, boots, statements) in list(self._expiries.items()):
            seed = self._ledger.seeds[seed_id]
            is_same = len(seed.statements) == statements and self._survival.steady(boots) == {
                *boots
            }
            if self._storm.time > ends - MINUTE or not is_same:
                del self._expiries[seed_id]
            elif len(self._survival.holders(seed)) < seed.deed.threshold:
                raise _false("a seed went before the date that was shown")

    def listing(self, seeds: list[Seed], statuses: list[Status]) -> None:
        shown = {bytes.fromhex(each.id): each for each in statuses}
        if shown.keys() - {seed.id for seed in seeds}:
            raise _false("another's seed is listed")
        for seed in seeds:
            if seed.id in shown:
                self.status(seed, shown[seed.id])
            elif self._survival.is_owed(seed):
                raise _false("a seed is missing from the list")

    def outcome(self, seed: Seed, outcome: Outcome) -> None:
        """The oracle's other checks hold the nodes to a statement that was called effective."""
        left, deed = self._with_share(seed) - self._ledger.liars, seed.deed
        if outcome.effective and len(outcome.receipts) <= len(deed.holders) - deed.threshold:
            raise _false("effective, with too few receipts")
        if (
            isinstance(outcome, Certificate)
            and outcome.final
            and outcome.tolerates >= len(self._ledger.liars)
        ):
            found = self._found(seed)
            for generation in seed.holders:
                if sum(generation in found[name].shares for name in left) >= deed.threshold:
                    raise _false("final, and t disks have a share")

    def proof(self, seed: Seed, proof: DormancyProof) -> None:
        if wrong := set(proof.proved) - self._with_share(seed):
            raise _false(f"{sorted(wrong)} proved a share that they lack")
        if proof.dormant and len(seed.released_by) >= seed.deed.threshold:
            raise _false("dormant, after a wake")
        if proof.opened and not (seed.released_by or self._ledger.liars):
            raise _false("opened, and no node has released")
