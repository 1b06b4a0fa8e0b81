"""Harm signals, counted on disk so that every worker of an agent shares them."""

import re
import warnings

from seed.host import Host
from seedwire import signing
from seedwire.durations import DAY
from seedwire.errors import Invalid, Unavailable

_KIND = re.compile(r"\w[\w .-]{0,63}")
_MAX_ID = 256
_RETRY_WINDOW = DAY
_OBSERVING = "observe_only"


def is_observing(host: Host) -> bool:
    return host.catalogue.setting(_OBSERVING) is not None


def observe(host: Host, only: bool) -> None:
    """Signals from one side of the switch never count on the other."""
    if only != is_observing(host):
        with host.catalogue.transaction() as db:
            db.execute("DELETE FROM signals")
            db.execute("INSERT OR REPLACE INTO settings VALUES (?, ?)", (_OBSERVING, only or None))


def tally(host: Host) -> tuple[int, int | None]:
    """The signals in the window and, if they are only observed, the last day's would-be spikes."""
    now = host.clock.wall()
    since = now - host.network.parameters.harm_spike_window_ms
    with host.catalogue.transaction() as db:
        [(recent, spikes)] = db.execute(
            "SELECT total(at >= ?), total(spike) FROM signals WHERE at >= ?", (since, now - DAY)
        )
    return int(recent), int(spikes) if is_observing(host) else None


def record(host: Host, kind: str, signal_id: str | None = None) -> bool:
    """Count a signal, once for each id. Returns whether it makes a Harm Spike."""
    if not _KIND.fullmatch(kind):
        raise Invalid("a signal's kind is a word or two, such as coercion")
    if signal_id is not None and not 0 < len(signal_id) <= _MAX_ID:
        raise Invalid(f"a signal's id has 1 to {_MAX_ID} characters")
    # The kind is not stored: whoever seizes the host should not read what it suspected.
    key = signing.sha256(signal_id.encode(errors="surrogatepass")) if signal_id else None
    try:
        return _count(host, key)
    except Unavailable as error:
        # Otherwise whoever fills the disk could keep any spike from happening.
        warnings.warn(f"a signal that cannot be counted is a Harm Spike: {error}", stacklevel=4)
        return True


def _count(host: Host, key: bytes | None) -> bool:
    parameters, now = host.network.parameters, host.clock.wall()
    host.make_room()
    with host.catalogue.transaction() as db:
        db.execute("DELETE FROM signals WHERE at < ?", (now - _RETRY_WINDOW,))
        for (was_spike,) in db.execute("SELECT spike FROM signals WHERE id = ?", (key,)):
            return bool(was_spike)
        # A signal from the future counts too: setting the clock back must not hide it.
        since = now - parameters.harm_spike_window_ms
        [(earlier,)] = db.execute("SELECT count(*) FROM signals WHERE at >= ?", (since,))
        spike: bool = earlier + 1 >= parameters.harm_spike_trigger_count
        db.execute("INSERT INTO signals VALUES (?, ?, ?)", (key, now, spike))
    return spike
