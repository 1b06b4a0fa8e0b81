"""Sealing and waking: their speed, with and without an outage, and their memory."""

import filecmp
import os
import signal
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from conformance.bench import meter
from conformance.bench.meter import Meter, load, markdown, shown
from conformance.sandbox import Sandbox
from seed import Vault
from seedwire.errors import Corrupt
from seedwire.layout import CHUNK, TAG
from seedwire.limits import GIB, KIB, MIB

_SIZES = (("4 KiB", 4 * KIB, 25), ("1 MiB", MIB, 15), ("256 MiB", 256 * MIB, 3))
_OUTAGE_SIZES = (("1 MiB", MIB), ("256 MiB", 256 * MIB))
_OUTAGE_RUNS = 3


def random_file(path: Path, size: int) -> Path:
    with path.open("wb") as file:
        file.writelines(os.urandom(min(left, MIB)) for left in range(size, 0, -MIB))
        file.flush()
        os.fsync(file.fileno())  # or a timed fsync would pay for this file too
    return path


def _check_and_remove(source: Path, copy: Path) -> None:
    if not filecmp.cmp(source, copy, shallow=False):
        raise Corrupt("the benchmark got other bytes back than it put in")
    copy.unlink()


def _baseline(source: Path, target: Path, key: bytes, *, decrypt: bool) -> None:
    """The least that any encrypted store must do: one pass of AES-GCM to one synced file."""
    cipher = AESGCM(key)
    step, size = (cipher.decrypt, CHUNK + TAG) if decrypt else (cipher.encrypt, CHUNK)
    with source.open("rb") as reader, target.open("wb") as writer:
        for index, chunk in enumerate(iter(lambda: reader.read(size), b"")):
            writer.write(step(index.to_bytes(12, "big"), chunk, None))
        writer.flush()
        os.fsync(writer.fileno())


def _open_gates(net: Sandbox, vault: Vault, seed_id: str, phrase: str) -> None:
    net.approve(vault.request_wake(seed_id, phrase).id)
    meter.until(lambda: all(vault.status(seed_id).gates.values()), "the gates")


def speed(folder: Path) -> str:
    rows, out, stored = [], folder / "out", folder / "stored"
    with Sandbox(time_lock=0) as net:
        vault, phrase = Vault.create(folder / "home", network=net.network)
        with vault:
            vault.seal(b"opens the connections")
            for name, size, runs in _SIZES:
                source = random_file(folder / "source", size)
                seal, wake, encrypt, decrypt = Meter(net), Meter(net), Meter(), Meter()
                for _ in range(runs):
                    key = os.urandom(32)
                    with encrypt.run():
                        _baseline(source, stored, key, decrypt=False)
                    with decrypt.run():
                        _baseline(stored, out, key, decrypt=True)
                    _check_and_remove(source, out)
                    stored.unlink()
                    with seal.run():
                        seed_id = vault.seal(source).id
                    _open_gates(net, vault, seed_id, phrase)
                    with wake.run():
                        vault.wake(seed_id, phrase, into=out)
                    _check_and_remove(source, out)
                for verb, ours, base in (("seal", seal, encrypt), ("wake", wake, decrypt)):
                    times = shown(ours.median), shown(base.median)
                    ratio = f"{ours.median / base.median:.1f}×"
                    rows.append([f"{verb} {name}", runs, *times, ratio, shown(ours.cpu), load()])
    return markdown(["Operation", "Runs", "Time", "Baseline", "Ratio", "CPU", "Load"], rows)


@contextmanager
def _out_of_action(net: Sandbox, names: Sequence[str], how: str) -> Iterator[None]:
    hung = [node.pid for node in net.nodes if node.pid and node.name in names and how == "hung"]
    if how == "dead":
        net.stop(*names)
    for pid in hung:
        os.kill(pid, signal.SIGSTOP)
    time.sleep(1)  # so that nodes that have just come back are done catching up
    yield
    for pid in hung:
        os.kill(pid, signal.SIGCONT)
    net.start(*names)


def outage(folder: Path) -> str:
    rows, out = [], folder / "out"
    with Sandbox(time_lock=0) as net, warnings.catch_warnings(action="ignore"):
        vault, phrase = Vault.create(folder / "home", network=net.network)
        with vault:
            for name, size in _OUTAGE_SIZES:
                source = random_file(folder / "source", size)
                seed_id = vault.seal(source).id
                # The first slots hold the data itself, so losing them forces the most decoding.
                lost = vault.status(seed_id).holders[:2]
                meters = {how: Meter(net) for how in ("healthy", "dead", "hung")}
                for how, wake in list(meters.items()) * _OUTAGE_RUNS:
                    _open_gates(net, vault, seed_id, phrase)
                    # A new client each time: one that has met a hung node waits less for it.
                    with _out_of_action(net, lost, how), Vault(folder / "home") as new, wake.run():
                        new.wake(seed_id, phrase, into=out)
                    _check_and_remove(source, out)
                    vault.sync()
                for how, wake in meters.items():
                    ratio = f"{wake.median / meters['healthy'].median:.1f}×"
                    rows.append([name, how, shown(wake.median), ratio, shown(wake.cpu), load()])
    return markdown(["Seed", "Two holders", "Time", "Against healthy", "CPU", "Load"], rows)


def memory(folder: Path) -> str:
    rows: list[list[str]] = []
    out, card = folder / "out", folder / "phrase"
    source, home = random_file(folder / "source", 2 * GIB), folder / "home"

    def row(*arguments: str | Path) -> None:
        timed = Meter(net)
        with timed.run():
            client = meter.peak_rss_of_command(*arguments, "--home", home)
        node = max(meter.peak_rss(each.pid) for each in net.nodes if each.pid)
        sizes = [f"{peak / MIB:.0f} MiB" for peak in (client, node)]
        rows.append(
            [f"{arguments[0]} 2 GiB", *sizes, shown(timed.median), shown(timed.cpu), load()]
        )

    with Sandbox(time_lock=0) as net:
        vault, phrase = Vault.create(home, network=net.network)
        card.write_text(phrase)
        with vault:
            row("seal", source)
            [sealed] = vault.list()
            _open_gates(net, vault, sealed.id, phrase)
            row("wake", "open", sealed.id, "-o", out, "--phrase-file", card)
    _check_and_remove(source, out)
    return markdown(["Command", "Client", "Largest node", "Time", "CPU", "Load"], rows)
