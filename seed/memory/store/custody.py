"""What live memory needs from the protocol. `seed.memory_link.custody.Custody` provides it."""

from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from seed.home.timekeeping import Time
from seed.keys.tethered_key import TetheredKey
from seed.results import Sealed
from seedwire.crypto.secret import Secret


class Parameters(Protocol):
    @property
    def retention_ms(self) -> int: ...

    @property
    def token_ttl_ms(self) -> int: ...


class Fetched(Protocol):
    @property
    def key(self) -> Secret: ...

    @property
    def stores(self) -> list[Path]:
        """One store, or two if a copy of this disk went dark under the same fallback."""

    @property
    def renewal(self) -> bytes:
        """To `send` once the memory is live. Empty if the seed needs none."""

    @property
    def owe_close(self) -> Callable[[], None]:
        """To call just before the memory goes live."""


class NewTether(Protocol):
    @property
    def seed(self) -> str: ...

    @property
    def renewal(self) -> bytes:
        """To `send` once no store depends on the seed."""

    @property
    def terms(self) -> str: ...

    @property
    def keep(self) -> Callable[[], None]:
        """To call under the store's lock, just before a key is wrapped for it."""


class Tether(Protocol):
    """The secret that wraps a tethered store's key. A tether is named by the seed that holds it."""

    @property
    def is_wanted(self) -> bool:
        """Whether a store that begins or wakes here is to be tethered."""

    def want(self, is_wanted: bool) -> None: ...

    def terms(self) -> str:
        """It changes with the guard, contact note, kin and heirs that a new seed would name."""

    def was_ordered_since(self, time: int) -> bool:
        """Whether this host knows of an order that was given at that time or later."""

    def new(self, *, whole: bool) -> AbstractContextManager[NewTether]:
        """Place a seed and parts at t nodes, or if `whole` at n. Never call it under the lock."""

    def open(self, seed: str, gives_up: Callable[[], bool] = ...) -> None:
        """Get the secret from the nodes, unless this process has it and is not overdue."""

    def take(self, seed: str, secret: Secret) -> None:
        """Hold a secret that has come from its seed."""

    @property
    def is_held(self) -> bool: ...

    @property
    def is_overdue(self) -> bool:
        """Whether the secret must be dropped, because t nodes have not confirmed it for too long."""

    def drop(self) -> None: ...

    def wrap(self, seed: str, key: Secret) -> TetheredKey:
        """Like `unwrap` it calls no node, and raises Unavailable unless the secret is held."""

    def unwrap(self, key: TetheredKey) -> Secret: ...

    def attend(self, seed: str, locked: Callable[[], AbstractContextManager[bool]]) -> bool:
        """Get or confirm the secret, and renew the parts if that is due. True if they are gone.

        `locked` takes the store's lock, and says whether the store is still under this tether.
        """

    def keep_only(self, seeds: Collection[str]) -> None:
        """End every other tether on this disk and in this process. It needs no network or space."""

    def cut_ended(self, *, now: bool = False) -> bool:
        """Tell the nodes of that. False if they may still have enough parts."""

    def leave_with(self, fallback: str, key: TetheredKey) -> None:
        """So that the tether's seed opens the store, should the fallback's own holders be gone."""

    def fallback_of(self, key: TetheredKey) -> str | None: ...

    def seed_behind(self, dark: str) -> str | None:
        """The seed of the tether under which this one's store went dark, while it is in the outbox."""

    def frozen_under(self, seed: str) -> str | None:
        """The seed in the outbox that a store of this tether has become, if there is one."""


class Custody(Protocol):
    @property
    def tether(self) -> Tether: ...

    @property
    def parameters(self) -> Parameters: ...

    @property
    def owner(self) -> str:
        """The same on every host of one participant, and different for any other."""

    def mode(self) -> str:
        """`normal`, `deceleration` or `safe-limited`, as last heard from the network."""

    def time(self) -> Time: ...

    # Staying ready to go dark. A fallback is a seed that lacks only its store.

    def check_in(self) -> bool:
        """Ask the nodes for news and the time, if that is due. Returns whether any answered."""

    def check_in_if_stale(self) -> None:
        """The same, if it could change where a seed goes. Call it before going dark at leisure."""

    def obstacle(self) -> str:
        """What would keep memory that went dark now from being delivered, if anything."""

    def warn_if_unready(self) -> None:
        """Warn of an obstacle, once for each check-in."""

    def terms(self) -> str:
        """It changes whenever a fallback that was made earlier is out of date."""

    def prepare(self, store_key: Secret, *, replacing: str | None = None) -> str:
        """Make a fallback, with no network, and return its id. It takes the other one's tag."""

    def has_fallback(self, seed_id: str) -> bool: ...

    def is_fallback_whole(self, seed_id: str) -> bool:
        """Whether it is there and undamaged, which takes longer to tell."""

    def drop_fallbacks(self, keep: str | None) -> None: ...

    # Making seeds.

    def darken(self, seed_id: str, store: Path) -> None:
        """Move the closed store into a fallback. It needs no free space, and may be repeated."""

    def lifetime(self) -> int | None:
        """How long the nodes keep memory that goes dark now. None if it rests."""

    def checkpoint(
        self,
        copy: Path,
        store_key: Secret,
        began: Callable[[str, int | None, bytes], None],
        *,
        retention: int | None,
        rolling: bool,
    ) -> Sealed:
        """Seal a copy of the store, which `began` must make.

        `began` gets the seed's id, its lifetime, and a renewal that lets it go. It is called again
        if the seal has to start anew under another id.
        """

    def deliver(self, seed_id: str) -> Sealed:
        """Hand the seed to the nodes that answer."""

    def send(self, seed_id: str, statement: bytes) -> None:
        """Queue a renewal durably, and offer it to the nodes."""

    # What has become of them.

    def state_of(self, seed_id: str) -> str:
        """The seed's state as this host knows it, with no network."""

    def is_gone(self, seed_id: str) -> bool:
        """Whether this host knows the seed to be erased or composted."""

    def lifetimes(self, seed_ids: Iterable[str]) -> dict[str, int | None]:
        """Ask the nodes how long each has left: 0 if gone, None in a Rest, and absent if unknown."""

    # Waking.

    def resolve(self, typed: str) -> str:
        """A seed's whole id, from the start of it."""

    def authority(self, phrase: str | None, ticket: str | None) -> Any:
        """The proof that `fetch` takes."""

    def requested_with(self, seed_id: str, proof: Any, own: list[str], /) -> list[str]:
        """The other dormant seeds that have a wake request. `own` lists this home's."""

    def fetch(self, seed_id: str, proof: Any, folder: Path, /) -> AbstractContextManager[Fetched]:
        """Pass the gates, and write the store into `folder`.

        The wake request stays open if the block fails before `owe_close`.
        """
