"""Finding the seeds that need a refresh or a new holder, and taking turns to coordinate them."""

from contextlib import suppress
from dataclasses import dataclass

from seedwire.crypto.signing import sha256
from seedwire.errors import DeepSeedError
from shardnode.repair.coordinator import Coordinator
from shardnode.repair.policy import MovePolicy
from shardnode.state.core import Core

_TURN_BEATS = 3  # each holder leaves those ahead of it this long to act


@dataclass
class _Attempts:
    next_at: int
    failures: int = 0


class MoveScheduler:
    def __init__(self, core: Core, policy: MovePolicy) -> None:
        self._core, self._policy = core, policy
        self._coordinator = Coordinator(core, policy)
        self._attempts: dict[bytes, _Attempts] = {}

    def _due(self) -> set[bytes]:
        core = self._core
        due = set(core.store.to_refresh(core.now().odometer, self._policy.refresh_before()))
        for holders in core.store.holder_sets():
            if any(self._policy.lost(name) for name in holders.split()):
                due.update(core.store.held_by(holders))
        return due

    def step(self, limit: int = 50) -> int:
        """Coordinate up to `limit` moves whose turn has come. Returns how many were certified."""
        core = self._core
        if not core.is_ready():
            return 0
        due, now = self._due(), core.now().odometer
        for seed_id in self._attempts.keys() - due:
            del self._attempts[seed_id]
            self._policy.forget(seed_id)
        live = sorted(core.live())
        for seed_id in due - self._attempts.keys():
            # A different node goes first for each seed, so that they share the work and seldom race.
            turn = (live.index(core.name) + seed_id[0]) % len(live)
            self._attempts[seed_id] = _Attempts(
                now + turn * _TURN_BEATS * core.parameters.heartbeat_ms
            )
        # In an order of its own, or a node that helps with a long list would race for each seed.
        waiting = sorted(
            (each.next_at, sha256(seed_id + core.name.encode()), seed_id)
            for seed_id, each in self._attempts.items()
        )
        return sum(self._attempt(seed_id) for at, _, seed_id in waiting[:limit] if at <= now)

    def _attempt(self, seed_id: bytes) -> bool:
        core, attempts, moved = self._core, self._attempts[seed_id], False
        with suppress(DeepSeedError):
            record = core.store.load(seed_id)
            if record and record.is_kept and self._is_still_due(seed_id):
                holders = self._coordinator.plan(record)
                if holders is None:
                    attempts.failures = min(attempts.failures, 1)  # it costs no one else anything
                moved = holders is not None and self._coordinator.move(record, holders)
        if moved:
            del self._attempts[seed_id]
            self._policy.forget(seed_id)
            return True
        wait = core.parameters.heartbeat_ms << min(attempts.failures, 32)
        attempts.next_at = core.now().odometer + min(wait, core.parameters.repair_after_ms // 2)
        attempts.failures += 1
        return False

    def _is_still_due(self, seed_id: bytes) -> bool:
        """Another holder may have moved it while this node worked through its list."""
        schedule, policy = self._core.store.schedule(seed_id), self._policy
        if schedule.holders is None or schedule.generation_at is None:
            return False
        return (
            schedule.generation_at <= policy.refresh_before()
            or (
                schedule.refresh_at is not None and schedule.refresh_at <= self._core.now().odometer
            )
            or any(policy.lost(name) for name in schedule.holders.split())
        )
