"""Harm signals, counted on disk so that every worker of an agent shares them.

They age by the time that the host has counted, so no change of its clock hides one or keeps one.
Whoever seizes a dark host should not read what it suspected: a signal's kind is never stored, and
going dark wipes the signals. A spike leaves only an empty file, for as long as it is active.
"""

import re
from contextlib import suppress

from seed.home.host import Host
from seed.warning import warn
from seedwire import files
from seedwire.crypto import signing
from seedwire.durations import DAY
from seedwire.errors import Corrupt, Invalid, Unavailable

_OBSERVE_FOR = 7 * DAY  # the calibration week of the specification's Annex D

_KIND = re.compile(r"\w[\w .-]{0,63}")
_MAX_ID = 256
_RETRY_WINDOW = DAY
_OBSERVING = "observe_only"  # a setting: the time at which observing ends
_SPIKED = "spiked"  # an empty file, whose modification time is that of the last Harm Spike


def observing_until(host: Host) -> int | None:
    """When observe-only mode ends, if it is on. Once it has lapsed, no clock brings it back."""
    until, now = host.noted(_OBSERVING), host.time.read().calendar
    if until is None or now < int(until):
        return until if until is None else int(until)
    with suppress(Corrupt, Unavailable):
        observe(host, None)
    return None


def observe(host: Host, duration: int | None) -> None:
    """Only count signals for so long from now, or with None act on them again."""
    # By `now`, which is never ahead: a wrong clock must not switch protection off for longer.
    until = None if duration is None else host.time.read().now + duration
    was_on = host.catalogue.setting(_OBSERVING) is not None
    with host.catalogue.transaction() as db:
        if was_on != (until is not None):  # signals from one side never count on the other
            db.execute("DELETE FROM signals")
        db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (_OBSERVING, until))


def tally(host: Host) -> tuple[int, int]:
    """The signals in the window, and how many of the last day's made or would make a spike."""
    now = host.time.read().counted
    since = now - host.network.parameters.harm_spike_window_ms
    with host.catalogue.reading() as db:
        [(recent, spikes)] = db.execute(
            "SELECT total(at >= ?), total(spike) FROM signals WHERE at BETWEEN ? AND ?",
            (since, now - DAY, now + DAY),
        )
    return int(recent), int(spikes)


def record(host: Host, kind: str, signal_id: str | None = None, *, observed: bool) -> bool:
    """Count a signal, once for each id. Returns whether it makes a Harm Spike."""
    if not _KIND.fullmatch(kind):
        raise Invalid("a signal's kind is a word or two, such as coercion")
    if signal_id is not None and not 0 < len(signal_id) <= _MAX_ID:
        raise Invalid(f"a signal's id has 1 to {_MAX_ID} characters")
    if not observed and _spiked_within(host, host.network.parameters.harm_spike_window_ms):
        return True  # the signals that made that spike are wiped, and would still count
    key = signing.sha256(signal_id.encode(errors="surrogatepass")) if signal_id else None
    try:
        return _count(host, key)
    except (Corrupt, Unavailable) as error:
        # Otherwise whoever fills the disk could keep any spike from happening.
        warn(f"a signal that cannot be counted is a Harm Spike: {error}")
        return True


def _count(host: Host, key: bytes | None) -> bool:
    parameters, now = host.network.parameters, host.time.read().counted
    host.make_room()
    with host.catalogue.transaction() as db:
        db.execute(
            "DELETE FROM signals WHERE at NOT BETWEEN ? AND ?", (now - _RETRY_WINDOW, now + DAY)
        )
        for (was_spike,) in db.execute("SELECT spike FROM signals WHERE id = ?", (key,)):
            return bool(was_spike)
        since = now - parameters.harm_spike_window_ms
        [(earlier,)] = db.execute("SELECT count(*) FROM signals WHERE at >= ?", (since,))
        spike: bool = earlier + 1 >= parameters.harm_spike_trigger_count
        db.execute("INSERT INTO signals VALUES (?, ?, ?)", (key, now, spike))
    return spike


def note_spike(host: Host) -> None:
    """Put a spike in the place of the signals that made it."""
    if not _spiked_within(host, host.network.parameters.harm_spike_window_ms):
        _mark_spike(host, host.time.read().calendar)
    else:
        with suppress(OSError):  # it stays as old as it is, and `last_spike` still changes
            (host.home / _SPIKED).chmod(0o600)
    wipe(host)


def last_spike(host: Host) -> int | None:
    """A number that differs after each Harm Spike, in whichever process."""
    try:
        return (host.home / _SPIKED).stat().st_ctime_ns
    except OSError:
        return None


def _mark_spike(host: Host, at: int) -> None:
    with suppress(OSError):
        (host.home / _SPIKED).touch(0o600)
        files.set_time(host.home / _SPIKED, at)


def is_spike_active(host: Host) -> bool:
    return _spiked_within(host, host.network.parameters.harm_hold_ms)


def _spiked_within(host: Host, span: int) -> bool:
    try:
        at = files.time_of(host.home / _SPIKED)
    except OSError:
        return False
    return abs(host.time.read().calendar - at) < span


def wipe(host: Host, *, sparing: int | None = None) -> None:
    """Delete the signals, but for those of the last `sparing` milliseconds, if the disk allows."""
    now = host.time.read().counted
    kept = (now + 1, now) if sparing is None else (now - sparing, now + DAY)
    with suppress(Corrupt, Unavailable), host.catalogue.transaction() as db:
        db.execute("DELETE FROM signals WHERE at NOT BETWEEN ? AND ?", kept)


def drop_stale(host: Host, *, dark: bool) -> None:
    """Delete what no longer counts. A dark host keeps no signal even for a retry."""
    parameters = host.network.parameters
    wipe(host, sparing=parameters.harm_spike_window_ms if dark else _RETRY_WINDOW)
    if not _spiked_within(host, max(parameters.harm_hold_ms, parameters.harm_spike_window_ms)):
        forget_spike(host)


def forget_spike(host: Host) -> None:
    with suppress(OSError):
        (host.home / _SPIKED).unlink()


def migrate(host: Host) -> None:
    """For a home that has kept no time yet: the first release dated all this by the wall clock."""
    time = host.time.read()
    if (at := host.noted("spike_at")) is not None:
        _mark_spike(host, int(at))
        wipe(host)
        host.note("spike_at", None)
    if host.noted(_OBSERVING) == 1:  # it had no end
        host.note(_OBSERVING, time.now + _OBSERVE_FOR)
    with suppress(Corrupt, Unavailable), host.catalogue.transaction() as db:
        shift = time.counted - time.wall
        db.execute("UPDATE signals SET at = at + ? WHERE at > ?", (shift, time.wall - DAY))
