"""The participant's and the council's commands, on five healthy nodes."""

import json
import os
import stat

import pytest

from seedwire.limits import MIB
from tests.support.harness import Person, contents, fails, ok, process, text, until

GATES = ["quorum", "time_lock", "attestation", "consent", "harm", "pause", "entropy", "clock"]


def tree(folder):
    def held(path):
        return path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()

    return {p.relative_to(folder): (p.lstat().st_mode, held(p)) for p in folder.rglob("*")}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.quick
def test_a_folder_is_sealed_refused_woken_and_erased(net, tmp_path):
    person = Person(net, tmp_path, "--contact-note", "ask for Mira")
    notes, back, certificate = (tmp_path / name for name in ("notes", "back", "erased.json"))
    (notes / "空").mkdir(parents=True)
    (notes / "дневник.md").write_bytes(os.urandom(4 * MIB))
    (notes / "run me").touch(0o750)
    (notes / "link").symlink_to("../outside")
    original = tree(notes)

    seed = person.place(notes, "--label", "notes", "--remove")
    assert not notes.exists()
    status = person.placed(seed[:8])
    assert (sorted(status["holders"]), status["generation"]) == (net.names, 0)
    assert list(status["gates"]) == GATES

    def refused(*gates):
        person.await_shut(seed, *gates)
        error = person.fails("refused", "wake", "open", seed, "-o", back, *person.with_phrase)
        assert error["gates"] == list(gates)
        assert not back.exists()

    refused("quorum", "time_lock", "attestation", "consent")
    request = person.request(seed)
    assert person.request(seed) == request
    refused("quorum", "attestation")
    shown = {role: net.council(role, "pending")["requests"] for role in ("cc", "co")}
    [for_ombud] = [each for each in shown["co"] if each["request"] == request]
    assert for_ombud["contact_note"] == "ask for Mira"
    assert "Mira" not in str(shown["cc"])
    assert seed[:12] not in str(shown)
    for role, typed in (("cc", request), ("sc", request[:10]), ("pc", for_ombud["words"])):
        net.council(role, "approve", typed)
    refused("attestation")
    net.council("co", "attest", request)
    net.council("co", "decline", request)
    refused("attestation")
    net.council("co", "lift", request)
    net.council("co", "attest", request)
    person.await_shut(seed)

    assert person.ok("wake", "open", seed, "-o", back, *person.with_phrase)["faulty"] == []
    assert tree(back) == original
    person.await_shut(seed, "quorum", "time_lock", "attestation", "consent")

    assert "--yes" in person.fails("invalid", "erase", seed, *person.with_phrase)["message"]
    erased = person.erase(seed, "--certificate", certificate)
    assert erased["final"]
    assert all(receipt.keys() >= {"node", "at", "released"} for receipt in erased["receipts"])
    assert ok("verify", certificate, "--network", net.network_file)["final"]
    assert mode(certificate) == mode(person.card) == 0o600
    assert [(each["id"], each["state"]) for each in person.ok("list")["seeds"]] == [
        (seed, "erased")
    ]
    for command in (["wake", "request"], ["wake", "open"], ["renew"], ["rest"]):
        person.fails("erased", *command, seed, *person.with_phrase)
    person.fails("erased", "hold", seed)


@pytest.mark.parametrize("size", [0, 3 * MIB, 3 * MIB + 1])
def test_files_come_back_whole_and_private(person, size):
    data, out = os.urandom(size), person.new_path()
    seed = person.place(data)
    person.open_gates(seed)
    person.ok("wake", "open", seed, "-o", out, *person.with_phrase)
    assert (out.read_bytes() == data, mode(out)) == (True, 0o600)


def test_pipes_carry_only_data(person):
    data, env = os.urandom(MIB), os.environ | {"DEEPSEED_HOME": str(person.home)}
    sealed = process("seal", "-", stdin=data, env=env)
    [seed] = sealed.stdout.decode().split()
    assert b"sandbox network" in sealed.stderr
    assert b"\x1b" not in sealed.stderr
    refused = process("wake", "open", seed, *person.with_phrase, env=env)
    assert (refused.returncode, refused.stdout) == (3, b"")
    person.open_gates(seed)
    woken = process("wake", "open", seed, *person.with_phrase, env=env)
    assert (woken.returncode, woken.stdout == data) == (0, True)


def test_the_third_signal_holds_every_seed_and_revokes_its_request(person):
    seeds = [person.place(), person.place()]
    person.open_gates(seeds[0])
    spikes = [person.ok("signal", "coercion", "--id", each)["spike"] for each in "abbc"]
    assert spikes == [False, False, False, True]
    for seed in seeds:
        person.await_shut(seed, "quorum", "time_lock", "attestation", "consent", "harm")


def test_the_card_alone_restores_on_a_new_machine(net, person, tmp_path):
    seed = person.place(b"kept", "--label", "diary")
    person.home = tmp_path / "new machine"
    assert person.ok("init", "--restore", "--card", person.card)["found"] == 1
    [listed] = person.ok("list", *person.with_phrase)["seeds"]
    assert (listed["id"], listed["label"]) == (seed, "diary")
    assert "label" not in person.ok("list")["seeds"][0]
    assert person.wake(seed[:8]) == b"kept"

    assert "deepseed network" in person.fails("invalid", "seal", person.card)["message"]
    person.ok("network", net.network_file)
    newer = person.place()
    person.home = tmp_path / "third machine"
    person.ok("init", "--restore", "--network", net.network_file, *person.with_phrase)
    assert [each["id"] for each in person.ok("list")["seeds"]] == [seed, newer]


def test_a_seed_wakes_onto_a_host_that_never_sees_the_phrase(person, tmp_path):
    keyring, invitation, ticket, out = (person.new_path() for _ in range(4))
    host, stranger = ("--home", tmp_path / "host"), ("--home", tmp_path / "stranger")
    person.ok("keyring", "export", keyring)
    assert mode(keyring) == 0o600
    for home in (host, stranger):
        ok("keyring", "attach", keyring, *home)
    seed = ok("seal", person.file(b"hosted"), *host)["id"]
    assert "--phrase-file" in fails("invalid", "wake", "request", seed, *host)["message"]

    words = ok("wake", "invite", seed, "-o", invitation, *host)["words"]
    consent = "wake", "consent", invitation, "-o", ticket, *person.with_phrase
    person.fails("refused", *consent)
    person.open_gates(seed[:8])
    assert person.ok(*consent)["words"] == words
    fails("invalid", "wake", "open", seed, "--ticket", ticket, "-o", out, *stranger)
    ok("wake", "open", seed, "--ticket", ticket, "-o", out, *host)
    assert out.read_bytes() == b"hosted"
    assert " ".join(person.phrase.split()[:3]).encode() not in contents(tmp_path / "host")

    person.ok("keyring", "retire", *person.with_phrase)
    person.sync()
    assert "retired" in fails("invalid", "hold", seed, *stranger)["message"]
    assert person.ok("hold", seed)["effective"]


def test_retention_warns_rests_renews_and_composts(person):
    seed = person.place(b"brief", "--retention", "2d")
    assert "deepseed renew" in person.text("list").err
    soon = person.status(seed)["expires_at"]
    assert person.ok("rest", seed, *person.with_phrase)["effective"]
    assert (person.status(seed)["resting"], person.status(seed)["expires_at"]) == (True, None)
    person.ok("renew", seed, *person.with_phrase)
    assert person.status(seed)["expires_at"] > soon
    assert "deepseed renew" not in person.text("list").err
    person.ok("renew", seed, "--retention", "1s", *person.with_phrase)
    until(lambda: person.status(seed)["state"] == "composted")
    person.fails("erased", "wake", "request", seed, *person.with_phrase)


def test_erase_all_spares_other_people(net, person, tmp_path):
    neighbour, folder = Person(net, tmp_path / "neighbour"), tmp_path / "certificates"
    theirs, ours = neighbour.place(), {person.place(), person.place()}
    person.fails("invalid", "erase", theirs, "--yes", *person.with_phrase)
    assert person.erase("--all", "--certificate", folder)["final"]
    proofs = [ok("verify", path, "--network", net.network_file) for path in folder.iterdir()]
    assert {each["id"] for each in proofs} == ours
    assert neighbour.wake(theirs) == b"a memory"


def test_a_hostile_label_stays_inert(person):
    label = "\x1b]0;owned\x07\x1b[2J\r\nfake row\u202e[bold red]{0}%s\x9b"
    seed = person.place(b"x", "--label", label)
    for command in (["list"], ["status", seed]):
        shown = person.text(*command, *person.with_phrase).out
        assert all(line.isprintable() for line in shown.split("\n"))
        assert not any(line.startswith("fake row") for line in shown.split("\n"))
        assert "[bold red]{0}%s" in shown
    as_json = person.text("list", "--json", *person.with_phrase).out
    assert as_json.strip().isprintable()
    assert json.loads(as_json)["seeds"][0]["label"] == label
    assert text("seal", "x", f"--{label}").err.strip().isprintable()
