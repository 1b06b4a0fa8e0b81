"""Kin and heirs from set-up to wake, by the command line, on real nodes."""

import json
import time

import pytest

from conformance import Sandbox
from seedwire.cli.main import run


@pytest.fixture(scope="module")
def net():
    with Sandbox(time_lock=0, delegation_cooldown=0) as sandbox:
        yield sandbox


@pytest.fixture
def deepseed(net, tmp_path, monkeypatch, capsys):
    def call(line, status=0):
        code = run([*line.split(), "--home", "home", "--json"])
        printed = json.loads(capsys.readouterr().out)
        assert code == status, printed
        return printed

    monkeypatch.chdir(tmp_path)
    (tmp_path / "pass").write_text("correct horse battery\n")
    (tmp_path / "diary").write_text("Dear diary")
    call(f"init --network {net.network} --card card")
    return call


def test_kin(deepseed, net, tmp_path, capsys):
    for name, regime in ("a", "EU"), ("b", "us"):
        deepseed(f"kin keygen {name}.key --name {name} --regime {regime} --passphrase-file pass")
    deepseed("kin appoint a.public.json b.public.json --threshold 2 --phrase-file card")
    seed = deepseed("seal diary")["id"]
    request = deepseed(f"wake request {seed} --kin --phrase-file card")["request"]
    assert run(f"wake request {seed} --kin --phrase-file card --home home".split()) == 0
    assert "send your kin" in capsys.readouterr().err
    tail = f"{request} --network {net.network} --passphrase-file pass --key"
    assert deepseed(f"kin show {tail} a.key")["shut"] == ["quorum", "attestation"]
    deepseed(f"kin approve {tail} a.key")
    assert deepseed(f"kin approve {tail} b.key")["shut"] == ["attestation"]
    deepseed(f"kin attest {tail} b.key")
    deepseed(f"wake open {seed} -o woken --phrase-file card")
    assert (tmp_path / "woken").read_text() == "Dear diary"
    assert deepseed("kin revoke --phrase-file card")["effective"]
    deepseed(f"wake request {seed} --kin --phrase-file card", status=2)


def test_heirs(deepseed, net, tmp_path):
    for name in "ab":
        deepseed(f"heir keygen {name}.key --name {name} --passphrase-file pass")
    deepseed(
        "heir appoint a.public.json b.public.json --threshold 2 --inactivity 1s "
        "--card heirs.json --phrase-file card"
    )
    seed = deepseed("seal diary")["id"]
    time.sleep(1)
    a, b = (f"--card heirs.json --passphrase-file pass --key {name}.key" for name in "ab")
    assert [each["id"] for each in deepseed(f"heir list {a}")["seeds"]] == [seed]
    request = deepseed(f"heir request {seed[:8]} {a}")["request"]
    assert deepseed(f"heir request {seed} {b}")["request"] == request
    assert deepseed(f"heir request {seed} --new {b}")["request"] != request
    assert deepseed(f"heir request {seed} --join {request[:12]} {b}")["request"] == request
    assert deepseed(f"heir open {seed} -o woken {a}", status=3)["error"]["gates"] == [
        "quorum",
        "attestation",
    ]
    net.approve(request)
    words = deepseed(f"heir invite {seed} -o invitation {a}")["words"]
    assert deepseed(f"heir consent invitation -o ticket {b}")["words"] == words
    deepseed(f"heir open {seed} --ticket ticket -o woken {a}")
    assert (tmp_path / "woken").read_text() == "Dear diary"

    assert deepseed("status " + seed)["succession"]
    assert deepseed("present")["effective"]
    assert not deepseed("status " + seed)["succession"]

    before = set(tmp_path.iterdir())
    assert deepseed("keyring retire --phrase-file card")["heirs_card"] is None
    assert set(tmp_path.iterdir()) == before
    card = deepseed("keyring retire --heirs-card new.json --phrase-file card")["heirs_card"]
    later = deepseed("seal diary")["id"]
    deepseed("heir card again.json --phrase-file card")
    for name, found in ("heirs.json", [seed]), (card, [seed, later]), ("again.json", [seed, later]):
        listed = deepseed(f"heir list --card {name} --passphrase-file pass --key a.key")["seeds"]
        assert [each["id"] for each in listed] == found
    assert not deepseed("keyring cancel-changes --phrase-file card")["cancelled"]
    assert deepseed("dissociate --phrase-file card")["effective"]
    assert deepseed(f"heir list {a}")["seeds"] == []
