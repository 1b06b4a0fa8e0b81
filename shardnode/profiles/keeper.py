"""Taking a profile's statements from clients and from peers, and showing them."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from governance.rules.profile import statements
from governance.rules.profile.fold import Entry, fold, vouched
from governance.rules.profile.statements import ATTACHMENT, BY_PHRASE, OF_WAKES, ORDERS, Statement
from seedwire.errors import Corrupt, Invalid, Refused
from seedwire.limits import (
    FREE_HOSTS,
    MAX_PROFILE_OFFER,
    MAX_PROFILE_SHOWN,
    PROFILE_RECORDS_A_SEED,
)
from seedwire.v1.profile_pb2 import ProfileRequest, ProfileResponse
from seedwire.v1.signed_pb2 import Signed
from shardnode.custody.admission import Tokens
from shardnode.profiles import store
from shardnode.state import bulletin
from shardnode.state.core import Core

_KEY = 33


class Profiles:
    """Answers `Profile`, and takes the statements that heartbeats bring."""

    def __init__(self, core: Core, tokens: Tokens) -> None:
        self._core, self._tokens = core, tokens
        self.on_order: list[Callable[[Statement], None]] = []
        """Told of each new order, inside the transaction that stores it."""

    def profile(self, request: ProfileRequest) -> ProfileResponse:
        """A statement that is refused does not keep the others out, or the profile from being read."""
        core = self._core
        if len(request.profile) != _KEY or len(request.statements) > MAX_PROFILE_OFFER:
            raise Invalid(f"name one profile, and offer at most {MAX_PROFILE_OFFER} statements")
        offered = [statements.verify(each, core.network.id) for each in request.statements]
        if any(each.profile != request.profile for each in offered):
            raise Invalid("a statement belongs to another profile")
        response = ProfileResponse(
            edition=core.network.edition, wall_ms=core.now().wall, ready=core.is_ready()
        )
        with core.db.locked():
            for statement in offered:
                try:
                    self._take(statement, token=request.admission)
                except Refused as refusal:
                    response.refusal = str(refusal)
            entries = store.load(core, request.profile).entries
        shown = sorted(entries, key=lambda e: (e.statement.kind == ATTACHMENT, -e.statement.epoch))
        for entry in shown[:MAX_PROFILE_SHOWN]:
            response.statements.add(signed=entry.statement.signed, age_ms=entry.age_ms)
        return response

    def hear(self, peer: str, news: Iterable[Signed]) -> None:
        """Take what a peer passes on. Its keyring may have been in office when the peer took it."""
        for signed in news:
            with suppress(Corrupt, Invalid, Refused):
                if not self._has(signed):  # every peer repeats each statement
                    self._take(statements.verify(signed, self._core.network.id), peer=peer)

    def _has(self, signed: Signed) -> bool:
        claimed = statements.claimed(signed, self._core.network.id)
        query = "SELECT place, body FROM facts WHERE seed = ? AND digest = ? AND kind = ?"
        rows = self._core.db.rows(query, claimed.profile, claimed.digest, store.ROW)
        return any(store.served(*row) for row in rows)

    def _take(self, new: Statement, *, token: bytes = b"", peer: str | None = None) -> None:
        core = self._core
        if new.kind not in BY_PHRASE:
            office = statements.verify_office(new.body.credential, core.network.id)
            self._take(office, token=token, peer=peer)
        before = store.load(core, new.profile)
        after = fold([*before.entries, Entry(new)], core.parameters.delegation_cooldown_ms)
        if not after.holds(new) and not after.covers(new):
            if new.kind in OF_WAKES:
                raise Refused(
                    "an offer needs a host that is attached with the newest keyring, and a ticket "
                    "needs its offer",
                    ["office"],
                )
            raise Refused("the profile has no room for another host: retire the keyring", ["room"])
        if before.holds(new) or not after.holds(new):
            return
        is_new_host = new.kind == ATTACHMENT and new.host not in before.hosts
        # A retired host may still answer an order to erase.
        needs_office = peer is None and (is_new_host or new.kind == statements.GO_DARK)
        if needs_office and not before.in_office(new.epoch, core.parameters.time_lock_ms):
            raise Refused("this keyring has been retired: attach the newest one", ["office"])
        if new.number > self._latest_time() + core.parameters.clock_tolerance_ms:
            raise Refused("the order is dated in the future", ["clock"])
        is_essential = before.exists and not is_new_host and new.kind not in OF_WAKES
        with core.db.writing(essential=is_essential):
            if not before.exists or (is_new_host and len(before.hosts) >= FREE_HOSTS):
                self._charge(token, peer)
            store.save(core, after, new)
            if new.kind != ATTACHMENT and new.place != (statements.OFFICE, 0):
                bulletin.announce(core, new.profile)
            for react in self.on_order if new.kind in ORDERS else ():
                react(new)
            core.db.after_commit(core.hurry)

    def _latest_time(self) -> int:
        """With the peers' clocks, so that a node whose own is slow misses no order."""
        core, now = self._core, self._core.now()
        peers = [now.odometer + core.contacts[n].wall_offset for n in core.live() - {core.name}]
        return max(now.wall, vouched(peers, core.charter.body.threshold))

    def _charge(self, token: bytes, peer: str | None) -> None:
        """Count a new profile or host against whoever brought it, since both stay for good."""
        core, seeds = self._core, self._core.quota.seeds
        if peer is None:
            entry = self._tokens.admit(token)
            seeds = entry.seeds or seeds
        name = f"profiles:peer:{peer}" if peer else f"profiles:token:{entry.name}"
        used = core.db.setting(name) or 0
        if used >= seeds * PROFILE_RECORDS_A_SEED:
            raise Refused(
                "the admission token has made too many profiles: ask the council for more room",
                ["admission"],
            )
        core.db.set(name, used + 1)
