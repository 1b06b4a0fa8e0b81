"""Destroying a home without the phrase, and finding out what that leaves at the nodes."""

import shutil
from contextlib import suppress
from pathlib import Path

from google.protobuf.message import DecodeError

from seed.custody import orders, spike, status
from seed.holders import search, sending
from seed.home import unfinished
from seed.home.host import Host
from seed.home.outbox import Outbox
from seed.memory_link.link import MemoryLink
from seed.results import Removal, Status
from seedwire import files
from seedwire.errors import DeepSeedError

_KEYS = (
    "memory/*.key",
    "memory/*.sealed",
    "outbox/*/frozen-keys.json",
    "recipients/*",
    "tether/*.box",
    "outbox/*/tethered-key",
)


def undelivered(home: Path) -> set[str]:
    """The seeds that the outbox does not show to be at enough nodes. The home may be damaged."""
    found = set()
    for entry in Outbox(home / "outbox").entries():
        with suppress(DeepSeedError, OSError, DecodeError):
            if not (parcel := entry.read()) or status.of_parcel(parcel) != "dark":
                continue
        found.add(entry.seed_id.hex())
    return found


def wind_up(host: Host, link: MemoryLink) -> Removal:
    """Live memory goes before any node is called. No seed is delivered: that would add to them."""
    host.outbox.stop_drafts()
    unfinished.clear(host, stop=True)
    seeds, dark = search.local_seeds(host), undelivered(host.home)
    for entry in host.outbox.entries():
        entry.remove()
    if (host.home / "memory").exists():
        with suppress(DeepSeedError):  # `destroy` takes the files in any case
            link._load()[0].destroy()
    link.cut_ended()
    spike.resume(host)
    spike.finish(host)
    if orders.is_owed(host):  # the person's other hosts must still go dark
        orders.send(host)
    owed = orders.undelivered(host) + spike.is_unfinished(host)
    orders.leave(host)
    unsent = sending.send_waiting(host, host.catalogue.queued())
    scan = search.Scan(host)
    seeds |= search.local_seeds(host)  # finishing a spike may have found more
    # A seed counts as gone here from when its erasure is signed, which the nodes may not know.
    kept = [each for each in seeds | scan.new if each in unsent or not seeds.get(each)]
    # If the search was not thorough, these questions would wait as long, and settle as little.
    remaining = [] if scan.thorough else [Status(each.hex(), "unknown") for each in kept]
    for survey in scan.surveys(kept if scan.thorough else ()):
        if not (survey.gone or survey.is_nowhere):
            remaining.append(status.describe(host, survey))
        if survey.deed and len(survey.holding) >= survey.roster.threshold:
            dark.discard(survey.seed_id.hex())  # only the acknowledgements were lost
    return Removal(remaining, scan.thorough, sorted(dark), len(unsent) + owed)


def destroy(home: Path) -> None:
    """The keys first, and the keyring last of those, so that it can be repeated after a crash."""
    for pattern in (*_KEYS, "keyring*"):
        for path in home.glob(pattern):
            files.shred(path)
    shutil.rmtree(home)
