"""A process's hold on the tether's secret, which is only ever in RAM.

`seed.memory.store.custody.Tether` says what each method promises.
"""

import os
import weakref
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, replace

from governance.rules.profile.statements import ORDERS
from seed.custody import leasing
from seed.holders import parts
from seed.holders.parts import Standing
from seed.home.host import Host
from seed.home.leases import Leases
from seed.home.outbox import Entry
from seed.keys import choices
from seed.keys.tethered_key import TetheredKey
from seedwire import files
from seedwire.crypto import signing
from seedwire.crypto.secret import Secret
from seedwire.durations import HOUR, MINUTE
from seedwire.errors import Corrupt, DeepSeedError, Dormant, Unavailable
from seedwire.v1.tether_pb2 import LeaseFile

HOLD_FOR = 15 * MINUTE
"""How long a process keeps the secret after t nodes last said that they would give it."""
_CONFIRM_AFTER = 5 * MINUTE
_RETRY_AFTER = MINUTE
_RENEW_AT_MOST_EVERY = HOUR  # or a node that lies could have it done at every call
_WITHIN = 1.0  # seconds: all that a call waits for the nodes while the process has the secret


@dataclass(frozen=True, repr=False)
class _Held:
    seed: str
    secret: Secret
    confirmed_at: int
    needed: int = 0
    """If the lease should be renewed: at how many nodes, for that to be a gain."""


@dataclass(frozen=True, repr=False)
class NewTether:
    seed: str
    renewal: bytes
    terms: str
    keep: Callable[[], None]


class Tether:
    def __init__(self, host: Host) -> None:
        self._host, self._leases = host, Leases(host.home)
        self._held: _Held | None = None
        self._tried: dict[str, int] = {}
        _in_process.add(self)

    @property
    def is_wanted(self) -> bool:
        return self._leases.is_wanted

    def want(self, is_wanted: bool) -> None:
        self._leases.want(is_wanted)

    def terms(self) -> str:
        self._host.reload()
        keyring = self._host.keyring.document
        people = signing.frame(*(getattr(keyring, part[0]) for part in choices.PEOPLE))
        return f"{keyring.guard_epoch} {signing.sha256(people).hex()}"

    def was_ordered_since(self, time: int) -> bool:
        known = self._host.profile.known()
        time -= self._host.network.parameters.clock_tolerance_ms
        return any(order.number >= time for kind in ORDERS for order in known.of_kind(kind))

    # The secret.

    @property
    def is_held(self) -> bool:
        return self._held is not None

    @property
    def is_overdue(self) -> bool:
        held = self._held
        return held is not None and self._now() - held.confirmed_at >= HOLD_FOR

    def drop(self) -> None:
        self._held = None

    def take(self, seed: str, secret: Secret) -> None:
        self._held = _Held(seed, secret, self._now())

    def wrap(self, seed: str, key: Secret) -> TetheredKey:
        return TetheredKey.wrap(seed, self._secret(seed), key)

    def unwrap(self, key: TetheredKey) -> Secret:
        return key.unwrap(self._secret(key.seed))

    def _secret(self, seed: str) -> Secret:
        if (held := self._held) and held.seed == seed:
            return held.secret
        raise Unavailable("the memory is tethered, and this process has not got its secret: retry")

    def open(self, seed: str, gives_up: Callable[[], bool] = lambda: False) -> None:
        if (held := self._held) and held.seed == seed and not self.is_overdue:
            return
        self._host.reload()
        now, why, is_lost = self._now(), "", True
        for document, box in self._leases.of_tether(seed):
            lease = document.lease
            standing = parts.ask(self._host, lease, for_secret=True, gives_up=gives_up)
            if standing.secret:
                with suppress(Corrupt):
                    secret = leasing.open_box(document, box, standing.secret)
                    self._held = _Held(seed, secret, now, self._needed(document, standing))
                    return
            elif len(lease.holders) - len(standing.lacking) >= len(lease.commitments):
                why, is_lost = standing.why, False
        if is_lost:
            raise Dormant(
                "the memory's tether is cut, or too many of its nodes are gone: "
                f"run `deepseed wake request {seed[:12]}`, and then `deepseed memory wake` here. "
                "If that seed is gone, run `deepseed memory seal` and wake the seed that it makes"
            )
        raise Unavailable(
            f"the memory is tethered, and too few nodes gave their parts ({why}). "
            "Nothing is lost: try again"
        )

    def _needed(self, document: LeaseFile, standing: Standing) -> int:
        host, body = self._host, self._host.network.charter.body
        cards = host.network.cards
        staying = {name for name in standing.holding if name in cards and not cards[name].leaving}
        if standing.lacking or staying != standing.holding:
            return max(min(len(staying) + 1, body.holders), body.threshold)
        if document.epoch != host.keyring.document.guard_epoch:
            return max(min(len(staying), body.holders), body.threshold)
        return 0

    # Keeping it in order.

    def attend(self, seed: str, locked: Callable[[], AbstractContextManager[bool]]) -> bool:
        try:
            self.open(seed)
        except (Dormant, Unavailable) as error:
            # The caller asks again, and it may be only that the nodes have new cards.
            if self._is_due("refresh", _RETRY_AFTER):
                self._host.nodes.refresh()
            return isinstance(error, Dormant)
        self._confirm(seed)
        held = self._held
        if held and held.seed == seed and held.needed:
            self._renew(held, locked)
        return False

    def _confirm(self, seed: str) -> None:
        held, now = self._held, self._now()
        if not held or now - held.confirmed_at < _CONFIRM_AFTER:
            return
        for document, _ in self._leases.of_tether(seed):
            if not self._is_due("confirm", _RETRY_AFTER):
                return
            standing = parts.ask(self._host, document.lease, for_secret=False, within=_WITHIN)
            is_confirmed = len(standing.holding) >= len(document.lease.commitments)
            at = now if is_confirmed else held.confirmed_at
            if self._held is held:
                self._held = replace(held, confirmed_at=at, needed=self._needed(document, standing))

    def _renew(self, held: _Held, locked: Callable[[], AbstractContextManager[bool]]) -> None:
        """It can fail for as long as a node is down, and the old lease then goes on."""
        host, now = self._host, self._now()
        if not self._is_due("renew", _RENEW_AT_MOST_EVERY):
            return
        seed_id = bytes.fromhex(held.seed)
        if parts.survey(host, _WITHIN).answered < held.needed:
            return
        with (
            suppress(Unavailable),
            leasing.placing(host, seed_id, held.secret, held.needed) as placed,
            locked() as is_current,
        ):
            if is_current:
                self._leases.put_box(placed.document, placed.box)
                self._held = _Held(held.seed, held.secret, now)
        parts.cut_ended(host, _WITHIN)

    @contextmanager
    def new(self, *, whole: bool) -> Iterator[NewTether]:
        host, secret, now = self._host, Secret.random(), self._now()
        terms = self.terms()  # first, so that a change meanwhile is noticed later
        body, kept = host.network.charter.body, list[bool]()
        needed = body.holders if whole else body.threshold
        leasing.check_ready(host, needed)
        seed_id, state, renewal = leasing.seal_secret(host, secret)

        def keep() -> None:
            kept.append(True)
            self._leases.put_box(placed.document, placed.box)
            self._held = _Held(seed_id.hex(), secret, now)

        try:
            if state == "dark" or (whole and state != "placed"):
                raise Unavailable("too few nodes took the tether's seed. Nothing has changed")
            with leasing.placing(host, seed_id, secret, needed) as placed:
                yield NewTether(seed_id.hex(), renewal.SerializeToString(), terms, keep)
        finally:
            if not (kept and self._is_needed(seed_id.hex())):
                leasing.abandon(host, seed_id, renewal)

    def _is_needed(self, seed: str) -> bool:
        """By a live store, or by one that has gone dark or is doing so. It looks in that order."""
        if self._leases.of_tether(seed):
            return True
        keys = map(key_in, (*self._host.outbox.fallbacks(), *self._host.outbox.entries()))
        return any(key and key.seed == seed for key in keys)

    def keep_only(self, seeds: Collection[str]) -> None:
        if (held := self._held) and held.seed not in seeds:
            self.drop()
        self._leases.keep_only(seeds)

    def cut_ended(self, *, now: bool = False) -> bool:
        if not self._leases.count_ended() or not (now or self._is_due("cut", 10 * _RETRY_AFTER)):
            return True
        return parts.cut_ended(self._host, None if now else _WITHIN)

    # What a store that has gone dark keeps of it.

    def leave_with(self, fallback: str, key: TetheredKey) -> None:
        files.write(self._host.outbox.entry(bytes.fromhex(fallback)).tethered_key, key.to_bytes())

    def fallback_of(self, key: TetheredKey) -> str | None:
        found = (each for each in self._host.outbox.fallbacks() if key_in(each) == key)
        return next((each.seed_id.hex() for each in found), None)

    def seed_behind(self, dark: str) -> str | None:
        key = key_in(self._host.outbox.entry(bytes.fromhex(dark)))
        return key.seed if key else None

    def frozen_under(self, seed: str) -> str | None:
        for entry in self._host.outbox.entries():
            if (key := key_in(entry)) and key.seed == seed and entry.frozen.exists():
                return entry.seed_id.hex()
        return None

    def _now(self) -> int:
        return self._host.clock.monotonic()

    def _is_due(self, what: str, every: int) -> bool:
        last, now = self._tried.get(what), self._now()
        if last is not None and now - last < every:
            return False
        self._tried[what] = now
        return True


def key_in(entry: Entry) -> TetheredKey | None:
    with suppress(DeepSeedError, OSError):
        return TetheredKey.from_bytes(entry.tethered_key.read_bytes())
    return None


_in_process: weakref.WeakSet[Tether] = weakref.WeakSet()


def _drop_all() -> None:
    """A child has no thread that would drop the secret in time, so it asks the nodes for its own."""
    for tether in list(_in_process):
        tether.drop()


os.register_at_fork(after_in_child=_drop_all)
