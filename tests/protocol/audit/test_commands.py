"""The commands, against real node processes."""

import json
import time

import pytest

from conformance import Sandbox
from seedwire.cli.main import run


@pytest.fixture(scope="module")
def net():
    with Sandbox(checkpoint_every="1s") as sandbox:
        yield sandbox


@pytest.fixture
def deepseed(tmp_path, capsys):
    def call(*arguments, patience=0):
        deadline = time.monotonic() + patience
        while True:
            status = run([*map(str, arguments), "--home", str(tmp_path / "home"), "--json"])
            report = json.loads(capsys.readouterr().out)
            if status != 4 or time.monotonic() > deadline:
                return status, report
            time.sleep(1)

    return call


def test_audit(net, deepseed, tmp_path):
    state = tmp_path / "audit.json"
    audit = ["audit", "--network", net.network, "--state", state]
    status, report = deepseed(*audit, patience=30)
    assert (status, report["passed"], len(report["nodes"])) == (0, True, 5)
    assert len(json.loads(state.read_text())["checkpoints"]) == 5
    assert deepseed(*audit)[0] == 0
    state.write_text(json.dumps(json.loads(state.read_text()) | {"network": "AAAA"}))
    assert deepseed(*audit)[1]["error"]["code"] == "invalid"


def test_prove_event_and_verify(net, deepseed, tmp_path):
    (tmp_path / "note").write_text("x")
    deepseed("init", "--network", net.network)
    seed = deepseed("seal", tmp_path / "note")[1]["id"]
    deepseed("revoke", seed)
    proof = tmp_path / "proof.json"
    assert deepseed("prove-event", seed, "revoke", "-o", proof, patience=30)[0] == 0
    status, report = deepseed("verify", proof, "--network", net.network)
    assert (status, report["event"], report["id"]) == (0, "revoke", seed)


def test_confidences_are_for_the_privacy_council(net, deepseed):
    council = ["council", "confidences", "--network", net.network, "--key"]
    keys = net.network.parent / "council"
    assert deepseed(*council, keys / "pc.key") == (0, {"entries": [], "pending": []})
    assert deepseed(*council, keys / "cc.key")[0] == 2
