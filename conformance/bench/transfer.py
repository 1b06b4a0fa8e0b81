"""Waking in an outage, and sealing ten times as much."""

import os
import signal
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from conformance.bench import meter, work
from conformance.bench.meter import Meter, in_mib, markdown, shown, verdict
from conformance.sandbox import Sandbox
from seed import Vault
from seedwire.limits import MIB

_OUTAGE_SIZES = (("1 MiB", MIB), ("256 MiB", 256 * MIB))
_OUTAGES = ("healthy", "dead", "hung, and known to be", "hung a moment ago")
_OUTAGE_RUNS, _OUTAGE_TARGET = 3, 1.5
_LARGE_SIZES = (("256 MiB", 256 * MIB), ("2.5 GiB", 2560 * MIB))
_LARGE_RUNS, _LARGE_TARGET = 3, 11


@contextmanager
def _out_of_action(net: Sandbox, names: Sequence[str], how: str) -> Iterator[None]:
    hung = [node.pid for node in net.nodes if node.pid and node.name in names and "hung" in how]
    if how == "dead":
        net.stop(*names)
    for pid in hung:
        os.kill(pid, signal.SIGSTOP)
    yield
    for pid in hung:
        os.kill(pid, signal.SIGCONT)
    net.start(*names)
    time.sleep(1)  # for them to catch up


def outage(folder: Path) -> str:
    rows, out = [], folder / "out"
    with work.network() as net, warnings.catch_warnings(action="ignore"):
        vault, phrase = Vault.create(folder / "home", network=net.network)
        with vault:
            for name, size in _OUTAGE_SIZES:
                source = work.random_file(folder / "source", size)
                meters = {how: Meter(net) for how in _OUTAGES}
                for how, wake in list(meters.items()) * _OUTAGE_RUNS:
                    seed_id = work.placed(vault.seal(source))
                    work.open_gates(net, vault, seed_id, phrase)
                    # The first slots hold the data itself, so losing them forces the most decoding.
                    with _out_of_action(net, vault.status(seed_id).holders[:2], how):
                        if "known" in how:
                            vault.status(seed_id)
                        work.rest()
                        with wake.run():
                            vault.wake(seed_id, phrase, into=out)
                    work.check_and_remove(source, out)
                    vault.erase(seed_id, phrase)
                for how, wake in meters.items():
                    ratio = wake.median / meters["healthy"].median
                    aim = "" if how == "healthy" else verdict(ratio <= _OUTAGE_TARGET)
                    rows.append([name, how, shown(wake.median), f"{ratio:.2f}×", aim])
    head = ["Seed", "Two holders", "Time", "Against healthy", f"Within {_OUTAGE_TARGET}×"]
    return markdown(head, rows)


def large(folder: Path) -> str:
    """The time is the SDK's. The memory is a command's, since that is a process of its own."""
    rows, times = [], []
    home, out, card = folder / "home", folder / "out", folder / "phrase"
    with work.network() as net:
        vault, phrase = Vault.create(home, network=net.network)
        card.write_text(phrase)
        with vault:
            for name, size in _LARGE_SIZES:
                source, seal = work.random_file(folder / "source", size), Meter(net)
                for _ in range(_LARGE_RUNS):
                    work.rest()
                    with seal.run():
                        seed_id = work.placed(vault.seal(source))
                    vault.erase(seed_id, phrase)
                peaks = [meter.peak_rss_of_command("seal", source, "--home", home)]
                seed_id = vault.list()[-1].id
                work.open_gates(net, vault, seed_id, phrase)
                waking = "wake", "open", seed_id, "-o", out, "--phrase-file", card
                peaks.append(meter.peak_rss_of_command(*waking, "--home", home))
                peaks.append(max(map(meter.peak_rss, meter.pids_of(net))))
                work.check_and_remove(source, out)
                times.append(seal.median)
                rows.append([name, shown(seal.median), shown(seal.cpu), *map(in_mib, peaks)])
    head = ["Seed", "Seal", "CPU", "RSS of `seal`", "RSS of `wake open`", "RSS of a node"]
    table = markdown(head, rows)
    ratio = times[1] / times[0]
    aim = f"at most {_LARGE_TARGET}: {verdict(ratio <= _LARGE_TARGET)}"
    return f"{table}\n\nTen times the bytes take {ratio:.1f} times as long ({aim})."
