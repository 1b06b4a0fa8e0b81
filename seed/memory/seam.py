"""What live memory needs from the protocol. `seed.custody.Custody` provides it."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from seedwire.clock import Clock
from seedwire.secret import Secret


class Sealed(Protocol):
    @property
    def id(self) -> str: ...

    @property
    def state(self) -> str: ...


class Parameters(Protocol):
    @property
    def retention_ms(self) -> int: ...

    @property
    def token_ttl_ms(self) -> int: ...


class Custody(Protocol):
    @property
    def clock(self) -> Clock: ...

    @property
    def parameters(self) -> Parameters: ...

    @property
    def owner(self) -> str:
        """The same on every host of one participant, and different for any other."""

    def mode(self) -> str:
        """`normal`, `deceleration` or `safe-limited`, as last heard from the network."""

    def darken(self, frozen: Path, store_key: Secret, *, label: str, spike: bool) -> str:
        """Put the closed store in the outbox, in constant time. Returns the seed's id."""

    def darkened(self, frozen: Path) -> str | None:
        """The id under which this very file is in the outbox already, if it is."""

    def checkpoint(self, copy: Path, store_key: Secret, *, retention: int) -> Sealed:
        """Seal a closed copy of the store as an ordinary seed."""

    def deliver(self, seed_id: str) -> Sealed:
        """Hand the seed to the nodes that answer."""

    def resolve(self, typed: str) -> str:
        """A seed's whole id, from the start of it."""

    def is_gone(self, seed_id: str) -> bool:
        """Whether this host knows the seed to be erased or composted."""

    def authority(self, phrase: str | None, ticket: str | None) -> Any:
        """The proof that `fetch` takes."""

    def fetch(self, seed_id: str, proof: Any, into: Path, /) -> AbstractContextManager[Secret]:
        """Pass the gates, write the store to `into` and yield its key.

        The wake request is closed only if the block ends without an error.
        """
