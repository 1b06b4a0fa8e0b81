"""A full disk refuses new seeds, and never a hold, a revocation or an erasure."""

import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import pytest

from seedwire.limits import MIB
from tests.support.evidence import store_key
from tests.support.harness import Person, running, until


@contextmanager
def small_disk(folder, mebibytes):
    folder.mkdir(exist_ok=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={mebibytes}m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("mounting a small tmpfs is not permitted here")
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(folder):
    with (folder / "filler").open("ab", buffering=0) as file, suppress(OSError):
        while file.write(bytes(4096)):
            pass


def test_a_host_with_a_full_disk(net, tmp_path):
    with small_disk(tmp_path / "disk", 3) as disk:
        person, data = Person(net, tmp_path, home=disk / "home"), os.urandom(MIB)
        seed, source = person.place(data), person.file(data)
        person.open_gates(seed)
        fill(disk)

        error = person.fails("unavailable", "seal", source, "--remove")
        assert "disk is full" in error["message"]
        assert (source.exists(), list((person.home / "outbox").iterdir())) == (True, [])
        person.fails("unavailable", "wake", "open", seed, "-o", disk / "out", *person.with_phrase)
        assert {path.name for path in disk.iterdir()} == {"home", "filler"}
        assert person.read(seed) == data

        for _ in range(2):  # the second time, the host's reserve is gone too
            fill(disk)
            assert person.ok("revoke", seed)["effective"]
            fill(disk)
            assert person.ok("hold", seed)["effective"]
        fill(disk)
        assert person.erase(seed)["final"]
        assert person.status(seed)["state"] == "erased"


def test_a_harm_spike_holds_on_a_full_disk(net, tmp_path):
    with small_disk(tmp_path / "disk", 3) as disk:
        person = Person(net, tmp_path, home=disk / "home")
        seed = person.place()
        fill(disk)
        assert [person.ok("signal", "coercion")["spike"] for _ in range(3)][-1]
        person.await_shut(seed, "quorum", "time_lock", "attestation", "consent", "harm")


def test_memory_goes_dark_and_is_delivered_from_a_full_disk(net, tmp_path):
    with small_disk(tmp_path / "disk", 3) as disk:
        person = Person(net, tmp_path, home=disk / "home")
        seed = person.place()
        person.ok("memory", "remember", "Prefers mornings")
        key = store_key(person.home / "memory")
        (person.home / "reserve").unlink()
        fill(disk)
        assert person.ok("signal", "coercion")["spike"]
        assert not any(key in path.read_bytes() for path in person.home.glob("memory/*"))
        person.await_shut(seed, "quorum", "time_lock", "attestation", "consent", "harm")
        person.fails("dormant", "memory", "recall", "mornings")
        assert [each["state"] for each in person.ok("list")["seeds"]] == ["placed"] * 2
        (disk / "filler").unlink()
        assert person.ok("sync")["pending"] == 0


def test_nodes_with_full_disks(tmp_path):
    with ExitStack() as stack:
        small_disks = [stack.enter_context(small_disk(tmp_path / f"d{n}", 12)) for n in range(5)]
        net = stack.enter_context(running(tmp_path / "net", "--time-lock", "0s"))
        net.stop(*net.names)
        for name, disk in zip(net.names, small_disks, strict=True):
            net.data_dir(name).symlink_to(shutil.move(net.data_dir(name), disk))
        net.heal()
        person = Person(net, tmp_path)
        seed, doomed = person.place(), person.place()
        for disk in small_disks:
            fill(disk)

        refused = person.text("seal", person.file(b"later"))
        assert "the seed is dark" in refused.err
        assert "disk is full" in refused.err
        until(lambda: "disk_full" in str(net.report("node1")["alerts"]))
        assert person.ok("revoke", doomed)["effective"]
        net.stop(*net.names, kill=True)
        for disk in small_disks:
            fill(disk)
        net.heal()
        assert person.ok("hold", doomed)["effective"]
        until(lambda: person.erase(doomed)["complete"])

        for disk in small_disks:
            (disk / "filler").unlink()
        person.sync()
        assert person.wake(seed) == b"a memory"
        assert person.wake(refused.out.strip()) == b"later"
