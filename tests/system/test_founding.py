"""A real network, founded by its members and operators, with the real delays."""

import signal
import subprocess
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

from conformance.cluster import NODE_COMMAND, _free_addresses
from governance.client import network_file
from tests.support.harness import PATIENCE, Person, fails, is_serving, ok, process, until

COUNCIL = {"ada": "cc", "bo": "sc", "cy": "sc", "di": "pc", "ed": "pc", "flo": "co", "gus": "co"}
PLACES = {"de": "eu", "ch": "ch", "br": "br", "jp": "jp", "za": "za"}


def test_a_network_is_founded_and_run_with_no_sandbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "secret").write_text("correct horse battery\n")
    (tmp_path / "wrong").write_text("incorrect horse battery\n")
    unlock, addresses = ("--passphrase-file", "secret"), iter(_free_addresses(10))
    members = [
        ok(
            "council",
            "keygen",
            f"{name}.key",
            "--name",
            name,
            "--role",
            role,
            "--regime",
            name,
            *unlock,
        )
        for name, role in COUNCIL.items()
    ]
    nodes = [
        ok(
            *("node", "init", place, "--name", place, "--operator", f"Trust {place}"),
            *("--jurisdiction", place, "--regime", regime),
            *("--address", next(addresses), "--peer-address", next(addresses)),
        )
        for place, regime in PLACES.items()
    ]
    public = [each["public_file"] for each in members + nodes]
    found = "council", "found", "-o", "network.json"
    for flawed, said in (
        (public[:-1], "5 to"),
        (public[2:], "the council needs"),
        ([*public, "--set", "time_lock=5s"], "time_lock must"),
        ([*public, "ada.key"], "format"),
    ):
        assert said in fails("invalid", *found, *flawed)["message"]
    assert ok(*found, *public)["outages_survived"] == 2
    assert not ok("council", "show", "--network", "network.json")["sandbox"]
    unjoined = process("node", "run", "de")
    assert (unjoined.returncode, b"--network" in unjoined.stderr) == (2, True)

    with ExitStack() as stack:
        running = []
        for place in PLACES:
            command = [*NODE_COMMAND, place, "--network", "network.json"]
            running.append(stack.enter_context(subprocess.Popen(command)))
            stack.callback(running[-1].kill)
        for card in network_file.read(tmp_path / "network.json").cards.values():
            until(lambda card=card: is_serving(card))
        until(lambda: not ok("node", "status", "de")["silent_peers"])

        person = Person(
            SimpleNamespace(network_file="network.json"), tmp_path / "person", "--no-contact-note"
        )
        assert (
            "3d or more"
            in person.fails("invalid", "seal", "secret", "--time-lock", "1h")["message"]
        )
        seed = person.place()
        assert "sandbox" not in person.text("status", seed).err
        request = person.ok("wake", "request", seed, *person.with_phrase)
        wait = datetime.fromisoformat(request["unlocks_at"]) - datetime.now(UTC)
        assert timedelta(hours=71) < wait < timedelta(hours=73)

        def vote(verb, name):
            return "council", verb, request["request"], "--network", "network.json", "--key", name

        wrong = fails("invalid", *vote("approve", "ada.key"), "--passphrase-file", "wrong")
        assert "passphrase" in wrong["message"]
        assert "Ombud" in fails("invalid", *vote("attest", "ada.key"), *unlock)["message"]
        for name in ("ada", "bo", "di"):
            ok(*vote("approve", f"{name}.key"), *unlock)
        ok(*vote("attest", "flo.key"), *unlock)
        person.await_shut(seed, "time_lock")
        refusal = person.fails("refused", "wake", "open", seed, *person.with_phrase)
        assert (refusal["gates"], "2d 23h" in refusal["message"]) == (["time_lock"], True)
        assert person.erase(seed)["final"]

        for node in running:
            node.send_signal(signal.SIGTERM)
        assert [node.wait(PATIENCE) for node in running] == [0] * 5
