"""What a person at a terminal sees, and how much memory a long transfer takes."""

import os
import pty
import select
import subprocess
from contextlib import suppress

import pytest

from conformance.bench.meter import COMMAND, peak_rss, peak_rss_of_command
from conformance.bench.work import random_file
from seedwire.limits import MIB
from tests.support.harness import PATIENCE


def at_terminal(person, *arguments, replies=()):
    """The exit status and the screen. Each reply is typed once its prompt has appeared."""
    ours, theirs = pty.openpty()
    screen, replies = b"", list(replies)
    with subprocess.Popen(
        [*COMMAND, *arguments, "--home", person.home],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,  # or the prompt would go to the terminal that runs the tests
        env={"TERM": "xterm", "COLUMNS": "100"},
    ) as process:
        os.close(theirs)
        with suppress(OSError):  # which is how Linux says that the other end has closed
            while select.select([ours], [], [], PATIENCE)[0] and (more := os.read(ours, 4096)):
                screen += more
                if replies and replies[0][0].encode() in screen:
                    os.write(ours, replies.pop(0)[1].encode() + b"\n")
        os.close(ours)
    return process.returncode, screen.decode()


def test_long_transfers_draw_bars_and_the_phrase_is_not_echoed(person):
    source, out = random_file(person.new_path(), 16 * MIB), person.new_path()
    status, screen = at_terminal(person, "seal", source)
    assert status == 0
    assert all(part in screen for part in ("sealing", "16.0/16.0 MiB"))

    [seed] = [each["id"] for each in person.ok("list")["seeds"]]
    person.open_gates(seed)
    status, screen = at_terminal(person, "wake", "open", seed)
    assert (status, "not written to a terminal" in screen) == (2, True)
    first, rest = (" ".join(person.phrase.split()[at : at + 12]) for at in (0, 12))
    typed = [("Recovery phrase:", first), ("12 of 24", rest.upper())]
    status, screen = at_terminal(person, "wake", "open", seed, "-o", out, replies=typed)
    assert (status, out.read_bytes() == source.read_bytes()) == (0, True)
    assert "waking" in screen
    assert first not in screen


def test_an_erasure_is_asked_about_first(person):
    seed = person.place()
    for answer, status in (("y", 2), ("erase", 0)):
        replies = [("to confirm", answer)]
        assert at_terminal(person, "erase", seed, *person.with_phrase, replies=replies)[0] == status
        assert (person.status(seed)["state"] == "erased") == (status == 0)


@pytest.mark.skipif(not peak_rss(os.getpid()), reason="peak memory is read from Linux's /proc")
def test_a_payload_larger_than_the_memory_limits_streams(net, person):
    size, out, home = 320 * MIB, person.new_path(), ("--home", person.home)
    source = person.file(b"")
    os.truncate(source, size)
    assert 10 * MIB < peak_rss_of_command("seal", source, *home) < 200 * MIB
    person.sync()
    [seed] = [each["id"] for each in person.ok("list")["seeds"]]
    person.open_gates(seed)
    waking = "wake", "open", seed, "-o", out, *person.with_phrase, *home
    assert 10 * MIB < peak_rss_of_command(*waking) < 200 * MIB
    assert out.stat().st_size == size
    assert max(peak_rss(net.pid(name)) for name in net.names) < 100 * MIB
    out.unlink()
    person.erase(seed)
