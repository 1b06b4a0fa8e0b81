"""Sealing what a caller gives, and removing the file or folder that it came from."""

from dataclasses import replace

from seed.custody import seal as sealing
from seed.custody import status
from seed.custody.draft import Terms
from seed.files import removal
from seed.files.inputs import Input
from seed.home.host import Host
from seed.results import Progress, Sealed
from seed.warning import warn
from seedwire.errors import Invalid


def check(host: Host, given: Input, *, force: bool, rest: bool, has_retention: bool) -> None:
    """Refuse options that do not go together, and a seal that no node would admit."""
    if force and given.source is None:
        raise Invalid("--force only changes when the source is removed: pass --remove too")
    if rest and has_retention:
        raise Invalid("a seed that rests does not expire: give either --rest or --retention")
    host.reload()
    if not host.admission:
        raise Invalid("this vault has no admission token: run `deepseed network FILE` first")


def seal(host: Host, given: Input, terms: Terms, progress: Progress | None) -> Sealed:
    seed_id, state = sealing.seal(host, given.read(progress), terms, progress=progress)
    expires_at = status.expiry(host, terms.lifetime(host.network.parameters))
    return Sealed(seed_id.hex(), state, expires_at=expires_at)


def remove(given: Input, sealed: Sealed, *, force: bool) -> Sealed:
    """Remove the source if that was asked for, and t nodes hold the seed or `force` is given."""
    if given.source is None:
        return sealed
    if sealed.state not in ("placed", "degraded") and not force:
        warn("the source was kept, since too few nodes hold the seed")
        return sealed
    kept = given.source.remove()
    for message in removal.explain(kept):
        warn(message)
    return replace(sealed, removed=not kept)
