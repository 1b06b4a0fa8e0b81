"""What the SDK's calls return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seedwire import files

Progress = Callable[[str, int, int | None], None]
"""Called with the stage, the bytes done, and the bytes in all if that is known."""


@dataclass(frozen=True)
class Sealed:
    id: str
    state: str
    """`dark` (fewer than t nodes hold it), `degraded`, or `placed` (all n do)."""
    removed: bool = False
    """Whether the source was deleted."""
    expires_at: str | None = None
    """When the seed will go unless it is renewed. None if it rests."""


@dataclass(frozen=True)
class Status:
    id: str
    state: str
    """As in Sealed; or `erased`, `composted`, or `unknown` if too few nodes answered."""
    holders: list[str] = field(default_factory=list)
    """The nodes that hold a share of this generation, and answered."""
    missing: list[str] = field(default_factory=list)
    generation: int = 0
    gates: dict[str, bool] = field(default_factory=dict)
    """Whether each gate is open at t holders. `consent` means that an unrevoked request is open."""
    request: str | None = None
    unlocks_at: str | None = None
    next: str = ""
    """Who must act next, and when."""
    expires_at: str | None = None
    """None while retention stands still."""
    resting: bool = False
    """The seed is at Rest, which only the phrase ends."""
    expires_soon: bool = False
    released: bool = False
    """Whether any node says that it, or a holder before it, has ever released a share."""
    succession: bool = False
    """Heirs have asked to open the seed. A sign of life ends that."""
    live_entropy: float = 0.0
    outages_survived: int = 0
    label: str | None = field(default=None, repr=False)
    """Known only with the phrase, as are the next two."""
    content: str | None = None
    sealed_at: str | None = None
    paused_by: str | None = None
    """Why retention stands still: `rest` or `spike`, or an open `request` or that of `heirs`."""


@dataclass(frozen=True)
class Event:
    """Something that needs the participant's attention."""

    kind: str
    id: str | None
    """The seed's, if it is about one."""
    text: str
    """Who must do what, and by when."""


@dataclass(frozen=True)
class Notice:
    """Of an amendment that changes who holds power over seeds, or how much."""

    version: int
    text: str
    """The council's own words."""
    changes: list[str]
    """Worked out here from the two charters, so the council cannot leave one out."""
    proposed_at: str
    due_at: str | None
    """The earliest that it can take effect. None once it has."""
    is_frozen: bool = False
    """A rival amendment is approved too, and neither takes effect until the council closes one."""


@dataclass(frozen=True)
class WakeRequest:
    id: str
    words: str
    """What the council sees. Read them to the member, so that they approve this very request."""
    unlocks_at: str
    also: dict[str, str] = field(default_factory=dict, hash=False)
    """The other dormant seeds that it covers, each with the words of a request for it alone."""
    seed: str = ""
    """The seed whose `status` shows these `words`."""


@dataclass(frozen=True)
class Offer:
    """A host's offer to receive a seed."""

    id: str
    """The seed's."""
    words: str
    """Anyone with the keyring can make an offer. Only these words say whose it is."""
    lapses_at: str


@dataclass(frozen=True)
class Appointed:
    """Kin, heirs or a note for a seed that was already sealed. The council must approve `request`."""

    id: str
    request: str
    words: str


@dataclass(frozen=True)
class Removal:
    """What is left of a participant whose home a service has destroyed."""

    remaining: list[Status]
    """The seeds that nodes still keep, or may. Only the phrase or their retention ends them."""
    complete: bool
    """Whether enough nodes answered for `remaining` to have missed no seed."""
    lost: list[str]
    """Seeds that had not reached enough nodes, and can never wake.

    Unless the result is `complete`, that is by the home's own record, and it may miss some if the
    home was damaged.
    """
    unsent: int | None
    """Holds, revocations, erasures and the like that waited here, and are not yet effective.

    None if the home was too damaged to tell.
    """


@dataclass(frozen=True)
class Woken:
    path: Path
    faulty: list[str]
    """Nodes that served a wrong share or piece."""


@dataclass(frozen=True)
class Receipt:
    node: str
    at: str
    via: str | None
    released: bool


@dataclass(frozen=True)
class Evidence:
    id: str
    """The seed's."""
    document: str = field(repr=False)
    """JSON that `deepseed verify` checks offline."""

    def save(self, path: Path | str) -> None:
        files.write(Path(path), self.document.encode())


@dataclass(frozen=True)
class Outcome(Evidence):
    """How far a statement has come."""

    effective: bool
    complete: bool
    tolerates: int
    receipts: list[Receipt]
    pending: list[str]
    seconds: float | None
    """From the first receipt to the last holder's, once it is complete."""
    disputed: list[str] = field(default_factory=list, kw_only=True)
    """Nodes that name holders of whom the others know nothing. They lie, or a move failed."""


@dataclass(frozen=True)
class Certificate(Outcome):
    """Of an erasure."""

    final: bool
    """Too few shares are left to open the seed, even in the nodes' database logs."""
    final_due: str | None
    """If it is effective and not yet final: when the nodes expect it to be."""


class Erasure(list[Certificate]):
    """Of everything: a certificate for each seed, and how far the person's other hosts have come."""

    final: bool = False
    """Every certificate is final, and every other host has said that it holds nothing."""
    waiting_for: Sequence[str] = ()
    """The ids of the hosts that have not said so."""


@dataclass(frozen=True)
class DormancyProof(Evidence):
    dormant: bool
    proved: list[str]
    opened: list[str]


@dataclass(frozen=True)
class EventProof(Evidence):
    event: str
    hour: str
    nodes: list[str]
    """Those whose witnessed logs hold the event."""


@dataclass(frozen=True)
class PrivacyBudget:
    spent: float
    """The ε of this host's contributions in the last `days`."""
    limit: float
    days: int
    frees_at: str | None
    """When the oldest of them stops counting."""


@dataclass(frozen=True)
class TrailStatus:
    topic: str
    epoch: int
    state: str
    """`sent`, `received` or `unconfirmed`; then `withdrawing`, `withdrawn` or `not_withdrawn`."""


@dataclass(frozen=True)
class Contribution:
    topic: str
    epoch: int
    clipped: bool
    """Whether it was scaled down to the topic's norm."""
    budget: PrivacyBudget


@dataclass(frozen=True)
class Signal:
    spike: bool

    def __bool__(self) -> bool:
        return self.spike


@dataclass(frozen=True)
class Panic:
    spike: bool
    effective: bool
    """Enough nodes have the order for the other hosts, and the holds on the seeds."""
    last_opened: str | None = None
    """When nodes last gave out the secret of a tethered memory, on any host or copy of one."""
    last_opened_elsewhere: str | None = None
    """The same without this home, and so without copies of it."""
