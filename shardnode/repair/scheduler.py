"""Finding the seeds that need a share back, a refresh or a new holder, and taking turns at them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from seedwire.crypto.signing import sha256
from seedwire.errors import Corrupt, DeepSeedError
from seedwire.limits import MIB
from shardnode.custody.record import kept, lacking, refresh_at
from shardnode.repair import misses
from shardnode.repair.coordinator import Coordinator
from shardnode.repair.errands import Errand, together
from shardnode.repair.policy import MovePolicy
from shardnode.repair.recovery import Recovery
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_TURN_BEATS = 3  # each holder leaves those ahead of it this long to act
_GROUP_SEEDS = 25  # that move in step. Their commits each hold a node's lock for some 30 ms
_GROUP_BYTES = MIB  # of payload, which a new holder has in memory at once
_SEEDS_AN_ALERT = 20  # whose records are read for the names that an alert gives


@dataclass
class _Attempts:
    next_at: int
    failures: int = 0


class MoveScheduler:
    def __init__(
        self,
        core: Core,
        policy: MovePolicy,
        recovery: Recovery,
        is_arriving: Callable[[bytes], bool],
    ) -> None:
        self._core, self._policy = core, policy
        self._recovery, self._is_arriving = recovery, is_arriving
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
        """Try up to `limit` recoveries and moves whose turn has come. Returns how many worked."""
        core = self._core
        if not core.is_ready():
            return 0
        due, now = self._due(), core.now().odometer
        for seed_id in self._attempts.keys() - due:
            del self._attempts[seed_id]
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
        done = 0
        for group in self._groups(seed_id for at, _, seed_id in waiting[:limit] if at <= now):
            attempts = together(core, [self._attempt(seed_id) for seed_id in group])
            done += sum(each.result() for each in attempts)
        core.alerts.condition("refresh_overdue", self._overdue())
        return done

    def _groups(self, seed_ids: Iterable[bytes]) -> Iterator[list[bytes]]:
        """A seed that is large, or has failed before, goes alone, so that it holds up no other."""
        group, room = list[bytes](), _GROUP_BYTES
        for seed_id in seed_ids:
            size = _GROUP_BYTES if self._attempts[seed_id].failures else self._size(seed_id)
            if group and (size > room or len(group) == _GROUP_SEEDS):
                yield group
                group, room = [], _GROUP_BYTES
            group.append(seed_id)
            room -= size
        if group:
            yield group

    def _size(self, seed_id: bytes) -> int:
        """A whole group's worth, if this node has no fragment to tell by."""
        with suppress(Corrupt):
            if (record := self._core.store.load(seed_id)) and record.holding.fragments:
                return record.holding.fragments[0].padded_size
        return _GROUP_BYTES

    def _attempt(self, seed_id: bytes) -> Errand[bool]:
        core, attempts = self._core, self._attempts[seed_id]
        done: bool | None = False
        with suppress(DeepSeedError):
            record = core.store.load(seed_id)
            if record and record.is_kept:
                done = yield from self._mend(record, attempts.failures)
        if done:
            del self._attempts[seed_id]
            return True
        if done is None:
            attempts.failures = min(attempts.failures, 1)  # it costs no one else anything
        wait = core.parameters.heartbeat_ms << min(attempts.failures, 32)
        attempts.next_at = core.now().odometer + min(wait, core.parameters.repair_after_ms // 2)
        attempts.failures += 1
        return False

    def _mend(self, record: Record, failures: int) -> Errand[bool | None]:
        """Do what is due for a seed. None if no peer was worth a call."""
        seed_id = record.seed_id
        if self._is_arriving(seed_id) or (not failures and self._is_being_moved(record)):
            return None
        is_due, done = self._is_still_due(record), None
        if is_due:
            with suppress(DeepSeedError):
                done = False
                done = yield from self._recover_or_move(record, failures)
        if done is None and lacking(record.holding, self._core.name):
            return None
        # A disk that was put back leaves a node no doubt of its own. But whoever keeps a
        # certificate back must also make every later refresh fail.
        if done is False or kept(self._core.store.load(seed_id)).holding.HasField("unsure_at"):
            is_sure = self._recovery.recover_uncertified(seed_id)
            return is_sure and (bool(done) or not is_due)
        return done

    def _recover_or_move(self, record: Record, failures: int) -> Errand[bool | None]:
        core, holding = self._core, record.holding
        missing = lacking(holding, core.name)
        possible = [each for each in missing if self._recovery.helpers(each)]
        if possible and self._recovery.recover(possible[failures % len(possible)]):
            return True
        failed = False if possible else None
        # A move would deal this node a share too, but would end the host's delivery.
        is_new = core.now().odometer < holding.generation_at + core.parameters.repair_after_ms
        if is_new and any(each.roster.number == 0 for each in missing):
            return failed
        plans = [
            (holders, parent)
            for parent in self._coordinator.parents(record)
            if (holders := self._coordinator.plan(record, parent))
            and (holders != parent.roster.holders or self._needs_refresh(record))
        ]
        if not plans:
            return failed
        # In turn, since liars can make the most promising generation a dead end.
        return (yield from self._coordinator.moving(record, *plans[failures % len(plans)]))

    def _is_being_moved(self, record: Record) -> bool:
        """By another node. That defers only the first try, so a liar's orders cannot stop repair."""
        core = self._core
        since = core.now().odometer - _TURN_BEATS * core.parameters.heartbeat_ms
        orders = record.holding.orders
        return any(each.coordinator != core.name and each.last_at >= since for each in orders)

    def _needs_refresh(self, record: Record) -> bool:
        core = self._core
        dealt_at = core.store.schedule(record.seed_id).generation_at
        wanted_at = refresh_at(core, record.holding)
        return dealt_at is not None and (
            dealt_at <= self._policy.refresh_before()
            or (wanted_at is not None and wanted_at <= core.now().odometer)
        )

    def _is_still_due(self, record: Record) -> bool:
        """Another holder may have moved it while this node worked through its list."""
        holders = self._core.store.schedule(record.seed_id).holders or ""
        return self._needs_refresh(record) or any(map(self._policy.lost, holders.split()))

    def _overdue(self) -> str | None:
        """The alert for shares that were due `repair_after` ago, and that this node has tried for."""
        core = self._core
        failing = {seed_id for seed_id, each in self._attempts.items() if each.failures}
        if not failing:
            return None
        patience = core.parameters.repair_after_ms
        routine = core.now().odometer - core.parameters.refresh_every_ms
        late = failing.intersection(
            core.store.to_refresh(core.now().odometer - patience, routine - patience)
        )
        if not late:
            return None
        holders = {name for each in core.store.holder_sets() for name in each.split()}
        awaited = holders - core.live()
        for seed_id in sorted(late)[:_SEEDS_AN_ALERT]:
            with suppress(Corrupt):
                if record := core.store.load(seed_id):
                    awaited |= misses.withholders(record.holding)
        waiting = f"; waiting for {', '.join(sorted(awaited))}" if awaited else ""
        return f"some shares are overdue for a refresh or a recovery{waiting}"
