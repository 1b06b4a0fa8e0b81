"""Orders between a person's hosts: giving them, and finding out which ones bind this home.

Orders have rising numbers, and a home keeps the highest that it has obeyed, so each binds once.
`seed.memory_link` carries them out.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic, sleep

from governance.rules.profile import statements
from governance.rules.profile.fold import Profile
from governance.rules.profile.statements import ORDERS, Statement
from seed.files import frozen
from seed.holders import attachment, profile
from seed.holders.profile import RETRY_AFTER, Reading
from seed.home import next_check
from seed.home.host import PREDATES_PROFILE, Host
from seed.keys import profile as signed
from seed.keys.keyring import Root
from seed.results import Certificate, Erasure
from seed.warning import warn
from seedwire import files
from seedwire.durations import DAY, HOUR, MINUTE
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Unavailable
from seedwire.limits import MAX_NAMED_HOSTS
from seedwire.v1.profile_pb2 import ProfileFile

_RETRY_REFUSED = 10 * MINUTE
_ANSWERS_KEEP = 7 * DAY  # an erasure that is taken up again after this asks every host anew
_ASK_HOSTS_EVERY = 2.0  # seconds
_FRESH_FOR = HOUR
_OWED = "order"  # while this file exists, the other hosts are yet to be ordered dark
_TRIED = "order.tried"  # the last order that was signed for it


@dataclass(frozen=True)
class Duty:
    """What a home must do now."""

    dark: Statement | None = None
    is_stale: bool = False
    """The order's own spike has long dealt with the seeds, and a wake may have been asked for since."""
    erase: bool = False
    is_heard: bool = False
    """Whether t nodes answered."""


# Obeying.


def enrol(host: Host) -> None:
    """For a new home: no order that has been given so far is about anything that it will hold."""
    note_if_empty(host)
    next_check.mark(host.home)


def note_if_empty(host: Host) -> None:
    """Before a home begins to hold something, so that it can tell which orders are older than that."""
    time = host.time.read()
    if not _holds_anything(host):
        with host.profile.editing() as stored:
            # A note that is a moment old only lets a few more orders bind, and saves each of a run
            # of seals two syncs.
            ages = time.wall - stored.empty_wall, time.counted - stored.empty_counted
            if not all(0 <= age < host.network.parameters.clock_tolerance_ms // 10 for age in ages):
                stored.empty_wall, stored.empty_counted = max(time.wall, 1), time.counted


def hear(host: Host, *, within: float | None = None) -> Duty:
    """Fetch the profile. If an order binds, the memory is closed before this returns."""
    keyring, retry_at = host.keyring, host.clock.wall() + RETRY_AFTER
    next_check.begin(host.home, host.network.id, keyring.profile, retry_at)
    if not keyring.profile:
        next_check.put_off(host.home, retry_at, host.clock.wall() + DAY)
        return Duty()
    attachment.refresh(host)
    reading = profile.fetch(host, within=within)
    with host.profile.editing() as stored:
        duty = _duty(host, stored, reading)
    if reading.conclusive and not (duty.erase or is_owed(host)):
        next_check.put_off(host.home, retry_at, host.clock.wall() + _wait(host, reading.profile))
    return duty


def _duty(host: Host, stored: ProfileFile, reading: Reading) -> Duty:
    found = reading.profile
    erasure, order = found.erasure, found.order(host.keyring.document.guard_epoch)
    if erasure and attachment.own_id(stored) in erasure.body.erase_all.hosts:
        # One that comes late is not about what was begun since. That goes dark, which can be undone.
        is_late = _holds_anything(host) and _came_before(host, stored, erasure, reading.now_ms)
        is_new, stored.erased = erasure.number > stored.erased, max(stored.erased, erasure.number)
        stored.is_erasing |= is_new and not is_late
        erasure = erasure if is_new and is_late else None
    order = max(filter(None, (order, erasure)), key=lambda each: each.number, default=None)
    if order and order.number <= stored.obeyed:
        order = None
    if order:
        stored.obeyed = order.number
        if not stored.is_settled and _came_before(host, stored, order, reading.wall_ms):
            order = None
    stored.is_settled |= reading.conclusive
    if order or stored.is_erasing:
        # Before the number is saved, so that a crash does not lose the order.
        with suppress(OSError):
            frozen.mark_closing(host.home / "memory", host.time.read().now)
    is_stale = order is not None and reading.wall_ms - order.number > _FRESH_FOR
    return Duty(order, is_stale, stored.is_erasing, reading.conclusive)


def _came_before(host: Host, stored: ProfileFile, order: Statement, now: int) -> bool:
    """Whether the order is surely older than all that the home holds."""
    if not _holds_anything(host):
        return True
    time = host.time.read()
    passed = max(time.wall - stored.empty_wall, time.counted - stored.empty_counted)
    then = now - passed - host.network.parameters.clock_tolerance_ms
    return bool(stored.empty_wall) and order.number < then


def _holds_anything(host: Host) -> bool:
    return not host.outbox.is_empty or any(host.home.glob("memory/*.key"))


def _wait(host: Host, found: Profile) -> int:
    """Until the next direct check. The bulletin does not say that a cooldown has ended."""
    if not host.network.has_issued(host.admission):  # which reading the bulletin needs
        return RETRY_AFTER
    cooldown = host.network.parameters.delegation_cooldown_ms
    ends = [cooldown - each.age_ms for each in found.settings[1:] if each.age_ms < cooldown]
    return min(_RETRY_REFUSED if host.profile.waiting() else DAY, *ends, DAY)


def answer(host: Host) -> None:
    """Say that this home holds nothing. Call it once that is so."""
    with host.profile.editing() as stored:
        stored.is_erasing = False
    attachment.report(host)


def leave(host: Host) -> None:
    """Before a home is destroyed, so that no later erasure waits for it."""
    attachment.report(host, left=True)


def undelivered(host: Host) -> int:
    """How many orders, answers and changes still wait. What a new home says of itself is not counted."""
    count = int(is_owed(host))
    for each in host.profile.waiting():
        with suppress(Corrupt, Invalid):
            body = statements.verify(each, host.network.id).body
            is_change = body.settings.sequence > 1 or (body.epoch and body.HasField("office"))
            count += bool(is_change or body.erase_all.number or body.attachment.erased)
    return count


def warn_of_older_hosts(host: Host) -> None:
    """After an order. The profile cannot show whether there is such a host."""
    if host.noted(PREDATES_PROFILE):
        warn(
            "this does not reach a host whose keyring was exported before you upgraded from 0.1.0. "
            "If you have one, do the same there"
        )


# Ordering the other hosts dark.


def owe(host: Host) -> None:
    """It is quick enough to come before going dark. An order is numbered only when it is sent."""
    with suppress(OSError):
        (host.home / _TRIED).unlink(missing_ok=True)
        (host.home / _OWED).touch(0o600)
    with suppress(OSError):
        (host.home / next_check.FILE).unlink()


def is_owed(host: Host) -> bool:
    return (host.home / _OWED).exists()


def send(host: Host) -> str:
    """Order every host dark. Returns why that is not effective, or nothing if it is."""
    try:
        obstacle, may_pass = _send(host)
    except (DeepSeedError, OSError) as error:  # the rest of a spike must go on
        obstacle, may_pass = str(error), True
    with suppress(OSError):
        if may_pass:
            (host.home / _OWED).touch(0o600)
        else:
            (host.home / _OWED).unlink(missing_ok=True)
            (host.home / _TRIED).unlink(missing_ok=True)
    if may_pass:
        retry = "`deepseed sync` sends the order" if is_owed(host) else "run `deepseed panic` again"
        return f"{obstacle}. Once the nodes answer, {retry}"
    return obstacle


def _send(host: Host) -> tuple[str, bool]:
    """Returns the obstacle, if there is one, and whether trying again could pass it."""
    keyring, epoch = host.keyring, host.keyring.document.guard_epoch
    if not keyring.profile:
        return "this home has no profile yet. Run `deepseed list` once with your phrase", False
    reading = profile.fetch(host)
    if not reading.shown:
        return reading.why, not reading.conclusive
    order, tried = reading.profile.order(epoch), b""
    with suppress(OSError):
        tried = (host.home / _TRIED).read_bytes()
    if order is None or order.digest != tried:
        with host.profile.editing() as stored:
            stored.obeyed = number = max(_next_number(host, reading), stored.obeyed + 1)
        [order] = profile.queue(host, signed.go_dark(keyring, host.network.id, number))
        with suppress(OSError):
            files.write(host.home / _TRIED, order.digest, replace=True)
        # If too few had answered, a higher number that they did not show must not pass for ours.
        is_sure, reading = reading.conclusive, profile.fetch(host)
        if not is_sure and reading.profile.order(epoch) != order:
            return reading.why, True
    is_placed = reading.is_placed(order)
    if reading.profile.is_retired(epoch):
        has_say = reading.profile.in_office(epoch, host.network.parameters.time_lock_ms)
        obstacle = "this keyring has been retired, and hosts with a newer one do not obey it"
        return obstacle, has_say and not is_placed
    return "" if is_placed else reading.why, not is_placed


def _next_number(host: Host, reading: Reading) -> int:
    """The nodes' time. If too few say it, neither they alone nor this host's clock can raise it."""
    time = reading.wall_ms or min(reading.earliest_ms, host.time.read().calendar)
    return max(
        [time, *(each.number + 1 for kind in ORDERS for each in reading.profile.of_kind(kind))]
    )


# Ordering every host to erase.


def order_erasure(host: Host, root: Root) -> Reading:
    """Bind every host, also one that has answered: it may have begun something since, offline."""
    attachment.refresh(host)
    reading = profile.fetch(host)
    if not (reading.conclusive and reading.shown):
        return reading
    with host.profile.editing() as stored:
        if abs(reading.wall_ms - stored.erasure_begun) > _ANSWERS_KEEP:
            stored.erasure_begun = 0
        number = max(_next_number(host, reading), stored.obeyed + 1, stored.erased + 1)
        stored.obeyed = stored.erased = number
        stored.erasure_begun = stored.erasure_begun or number
    # Also those that have left, while there is room: a backup of one may be put back.
    words = reading.profile.hosts
    hosts = sorted(words, key=lambda name: not words[name].body.attachment.left)
    profile.queue(host, signed.erase_all(root, host.network.id, number, hosts[-MAX_NAMED_HOSTS:]))
    return profile.fetch(host)


def conclude_erasure(host: Host, reading: Reading, certificates: Iterable[Certificate]) -> Erasure:
    """Once this home holds nothing. `reading` is from before the seeds were searched for."""
    with suppress(OSError):
        host.outbox.note_emptied()
        answer(host)
    if not reading.conclusive:
        raise Unavailable(
            f"too few nodes answered to reach your other hosts ({reading.why}). What this host "
            "holds is erased: erase again once they answer"
        )
    result, found = Erasure(certificates), reading.profile
    result.waiting_for = [name.hex() for name in _unanswered(host.profile.read(), found)]
    is_everywhere = bool(reading.shown) and not (result.waiting_for or found.is_crowded)
    result.final = is_everywhere and all(each.final for each in result)
    if result.final:  # so the next erasure asks every host anew
        with host.profile.editing() as stored:
            stored.erasure_begun = 0
    if not reading.shown:
        warn(
            "the nodes run an older release, so your other hosts were not told: erase on each of them"
        )
    warn_of_older_hosts(host)
    if found.is_crowded:
        warn(
            "your profile has no room for more hosts, so one may be unknown: run "
            "`deepseed keyring retire`, attach the new keyring to your hosts, and erase again"
        )
    return result


def await_erasure(host: Host, erase_all: Callable[[], Erasure], seconds: float) -> Erasure:
    """Erase, and again if the other hosts answer in time, for what they have delivered."""
    result = erase_all()
    ends = monotonic() + seconds
    while result.waiting_for and monotonic() < ends:
        sleep(_ASK_HOSTS_EVERY)
        if not _unanswered(host.profile.read(), profile.fetch(host).profile):
            earlier, result = result, erase_all()
            again = {each.id for each in result}
            result[:0] = [each for each in earlier if each.id not in again]
    if result.waiting_for:
        warn(
            f"{len(result.waiting_for)} of your other hosts may still hold memory. Each erases it "
            "when it next reaches the nodes: erase again then. A lost machine never answers"
        )
    return result


def _unanswered(stored: ProfileFile, found: Profile) -> list[bytes]:
    begun, own = stored.erasure_begun or float("inf"), attachment.own_id(stored)
    return [
        name
        for name, word in found.hosts.items()
        if name != own and not word.body.attachment.left and word.body.attachment.erased < begun
    ]
