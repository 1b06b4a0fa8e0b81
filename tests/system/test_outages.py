"""Nodes that are dead, hung or damaged, and evidence that is checked with none running."""

import base64
import json
import os
from pathlib import Path

import pytest

from seed.keys import payload
from seedwire.limits import MIB
from tests.support.harness import contents, fails, ok, spellings, until


@pytest.mark.parametrize("hung", [False, True], ids=["dead", "hung"])
def test_everything_works_without_two_nodes(net, person, hung):
    data = os.urandom(7 * MIB)
    seed = person.place(data)
    lost = person.placed(seed)["holders"][:2]
    with net.without(*lost, hung=hung):
        assert person.wake(seed) == data
        assert person.status(seed)["state"] == "degraded"
        late = person.ok("seal", person.file(b"late"))
        assert late["state"] == "degraded"
        held = person.ok("hold", seed)
        assert (held["effective"], held["complete"], held["pending"]) == (True, False, sorted(lost))
        assert person.erase(seed)["final"]
    person.sync()
    assert len(person.placed(late["id"])["holders"]) == 5
    until(lambda: person.erase(seed)["complete"])


def test_three_nodes_down_is_unavailable_and_loses_nothing(net, person):
    seed, doomed, out = person.place(), person.place(), person.new_path()
    person.open_gates(seed)
    with net.without("node1", "node3", "node5"):
        error = person.fails("unavailable", "wake", "open", seed, "-o", out, *person.with_phrase)
        assert "node1, node3, node5" in error["message"]
        assert not out.exists()
        person.fails("unavailable", "status", seed)
        early = person.new_path()
        assert not person.erase(doomed, "--certificate", early)["final"]
        assert (
            "too few" in fails("corrupt", "verify", early, "--network", net.network_file)["message"]
        )
        fails("unavailable", "node", "status", net.data_dir("node1"))
    person.await_shut(seed)
    assert person.read(seed) == b"a memory"
    person.sync()
    assert person.erase(doomed)["final"]


def test_a_seed_goes_dark_with_every_node_down(net, person):
    secret = os.urandom(64)
    source, forced = person.file(secret), person.file(secret)
    with net.without(*net.names):
        sealed = person.ok("seal", source, "--remove", "--label", secret.hex())
        seed = sealed["id"]
        assert (sealed["state"], source.exists()) == ("dark", True)
        second = person.ok("seal", forced, "--remove", "--force")["id"]
        assert not forced.exists()
        assert [each["state"] for each in person.ok("list")["seeds"]] == ["dark", "dark"]
        for step in ("request", "open"):
            person.fails("unavailable", "wake", step, seed, *person.with_phrase)
        assert not person.ok("hold", second)["effective"]
        assert person.ok("sync") == {"pending": 3}
        dark_host = contents(person.home)
    assert person.ok("sync", "--watch") == {"pending": 0}
    assert not person.placed(second)["gates"]["harm"]

    # The wake shows which keys would have opened the seed. The dark host held none of them.
    keys = []
    with pytest.MonkeyPatch.context() as patch:
        real_key, real_start = payload.seed_key, payload.Decryption.__init__
        patch.setattr(
            payload, "seed_key", lambda *a: keys.extend([*a[:2], real_key(*a)]) or keys[2]
        )
        patch.setattr(
            payload.Decryption, "__init__", lambda *a: keys.append(a[1]) or real_start(*a)
        )
        assert person.wake(seed) == secret
    assert len(keys) == 4
    assert any(form in dark_host for form in spellings(bytes.fromhex(seed)))
    for each in (secret, *(key.reveal() for key in keys)):
        assert not any(form in dark_host for form in spellings(each))


def test_rotten_fragments_are_named_and_never_reach_the_output(net, person):
    def fragments():
        return {path for name in net.names for path in (net.data_dir(name) / "fragments").iterdir()}

    data, before = os.urandom(7 * MIB), fragments()
    seed = person.place(data)
    files = {path.parts[-3]: path for path in fragments() - before}
    rotten = sorted(person.placed(seed)["holders"][:2])
    person.open_gates(seed)
    for name in rotten:
        with files[name].open("r+b") as file:
            file.seek(MIB + MIB // 2)
            file.write(bytes(32))
    woken = person.open(seed)
    assert woken["faulty"] == rotten
    assert Path(woken["path"]).read_bytes() == data
    until(lambda: not any(files[name].exists() for name in rotten))
    assert "bit_rot" in [alert["kind"] for alert in net.report(rotten[0])["alerts"]]
    person.open_gates(seed)
    assert person.open(seed)["faulty"] == []


def altered(document):
    """The document with one of its binary values changed, for each of them in turn."""
    if isinstance(document, dict):
        for key, value in document.items():
            if key not in ("format", "kind"):
                yield from (document | {key: each} for each in altered(value))
    elif isinstance(document, list):
        for at, value in enumerate(document):
            yield from ([*document[:at], each, *document[at + 1 :]] for each in altered(value))
    else:
        data = base64.b64decode(document)
        yield base64.b64encode(data[:-1] + bytes([data[-1] ^ 1])).decode()


@pytest.mark.parametrize("kind", ["hold", "revocation", "dormancy", "erasure"])
def test_evidence_verifies_offline_and_not_once_altered(net, person, kind, monkeypatch):
    seed, file, nonce = person.place(), person.new_path(), "ab" * 16
    command = {
        "hold": ["hold", seed, "--certificate"],
        "revocation": ["revoke", seed, "--certificate"],
        "dormancy": ["prove", seed, "--nonce", nonce, "-o"],
        "erasure": ["erase", seed, "--yes", *person.with_phrase, "--certificate"],
    }[kind]
    person.ok(*command, file)
    monkeypatch.delattr("grpc.secure_channel")
    verify = "verify", "--network", net.network_file
    report = ok(*verify, file)
    assert (report["valid"], report["kind"], report["id"]) == (True, kind, seed)

    copies = [json.dumps(each) for each in altered(json.loads(file.read_text()))]
    assert len(copies) > 10
    for copy in (*copies, file.read_text()[:-100]):
        fails("corrupt", *verify, person.file(copy.encode()))
    fails("corrupt", *verify, file, "--nonce", "cd" * 16)
