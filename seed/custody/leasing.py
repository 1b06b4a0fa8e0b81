"""Making a tether: its secret goes into a resting seed, and under a lease that the nodes hold.

The secret lasts as long as the tether. A lease lasts until the nodes change, and each has a fresh
secret of its own, so a part that has been destroyed is never of use again.
"""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from governance.rules.profile import tethers
from governance.rules.profile.statements import ORDERS
from seed.custody import orders, seal
from seed.custody.draft import Draft, Terms, choose_holders
from seed.holders import attachment, parts, sending
from seed.home.host import Host
from seed.home.leases import Leases
from seedwire import durations
from seedwire.crypto import boxes, sharing
from seedwire.crypto.scalar import Scalar
from seedwire.crypto.secret import Secret
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from seedwire.v1.seed_pb2 import CONTENT_TETHER
from seedwire.v1.signed_pb2 import Fact
from seedwire.v1.tether_pb2 import Lease, LeaseFile

_KEPT_AFTERWARDS = 7 * durations.DAY
_CONTENT = b"This seed opens a tethered Deep Seed home: run `deepseed memory wake` in that home.\n"


@dataclass(frozen=True, repr=False)
class Placed:
    """A lease that the nodes hold. It counts once its `box` is in the home."""

    document: LeaseFile
    box: bytes


def make_box(document: LeaseFile, secret: Secret, lease_secret: Secret) -> bytes:
    """The tether's secret, wrapped under a lease's."""
    return boxes.wrap(_key(lease_secret), secret.reveal(), _context(document))


def open_box(document: LeaseFile, box: bytes, lease_secret: Secret) -> Secret:
    """The tether's secret."""
    return Secret(boxes.unwrap(_key(lease_secret), box, _context(document)))


def _key(lease_secret: Secret) -> Secret:
    return boxes.derive(lease_secret, "lease")


def _context(document: LeaseFile) -> bytes:
    return boxes.context("tether-secret", document.seed_id, tethers.lease_id(document.lease))


def check_ready(host: Host, needed: int) -> None:
    """Raise before a seed is made for a tether that could not be finished."""
    if not host.keyring.profile:
        raise Invalid("this home has no profile yet. Run `deepseed list` once with your phrase")
    if not host.admission:
        raise Invalid("this vault has no admission token: run `deepseed network FILE` first")
    if orders.is_owed(host):  # it would end the new lease
        raise Unavailable("an order to go dark is yet to be sent: run `deepseed sync` first")
    if (found := parts.survey(host)).answered < needed:
        raise Unavailable(
            f"tethering needs {needed} nodes, and {found.answered} answered ({found.why}). "
            "Nothing has changed: try again"
        )


def seal_secret(host: Host, secret: Secret) -> tuple[bytes, str, Fact]:
    """Returns the seed's id and state, and the renewal that lets it go once the tether has ended."""
    terms = Terms(CONTENT_TETHER, "memory tether", resting=True, store_key=secret)
    drafts: list[Draft] = []
    seed_id, state = seal.seal(host, [_CONTENT], terms, began=drafts.append)
    short = min(_KEPT_AFTERWARDS, host.network.parameters.retention_ms)
    return seed_id, state, drafts[-1].early_renewal(short)


def abandon(host: Host, seed_id: bytes, renewal: Fact) -> None:
    """For a tether that no store came under."""
    with suppress(DeepSeedError, OSError):
        host.catalogue.queue([(seed_id, renewal)])
        sending.flush(host, seed_id)
        parts.cut_ended(host)


@contextmanager
def placing(host: Host, seed_id: bytes, secret: Secret, needed: int) -> Iterator[Placed]:
    """A new lease, at `needed` nodes or more. It is cut again unless the block keeps its box."""
    scalar, threshold = Scalar.random(), host.network.charter.body.threshold
    holders = choose_holders(host, host.network, seed_id)
    commitments, shares = sharing.deal(scalar, threshold, len(holders))
    lease = Lease(
        holders=holders,
        commitments=commitments,
        after_order=_latest_obeyed(host),
        home=attachment.own_id(host.profile.read()),
    )
    document = LeaseFile(lease=lease, epoch=host.keyring.document.guard_epoch, seed_id=seed_id)
    box = make_box(document, secret, Secret(scalar.reveal()))
    with Leases(host.home).adding(document):
        parts.place(host, lease, shares, needed)
        yield Placed(document, box)


def _latest_obeyed(host: Host) -> int:
    """Of those that nodes have shown: a higher number could keep the next order from binding."""
    stored, known = host.profile.read(), host.profile.known()
    numbers = (order.number for kind in ORDERS for order in known.of_kind(kind))
    return max((each for each in numbers if each <= max(stored.obeyed, stored.erased)), default=0)


def after_order(host: Host) -> tuple[str, str | None, str | None]:
    """Why a tether may have outlived an order, the last opening, and the last of another home."""
    if not host.keyring.profile:
        return "", None, None
    found, own = parts.survey(host), attachment.own_id(host.profile.read())
    elsewhere = [at for home, at in found.openings.items() if home != own]
    obstacle = ""
    if found.emptied < host.nodes.most:
        obstacle = (
            f"{found.emptied} nodes say that they hold no part of one, and {host.nodes.most} must. "
            "Run `deepseed panic` again"
        )
    return obstacle, _latest(found.openings.values()), _latest(elsewhere)


def _latest(times: Collection[int]) -> str | None:
    return durations.instant(max(times)) if times else None
