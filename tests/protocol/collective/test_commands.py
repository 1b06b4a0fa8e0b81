"""Collective signals by the command line, on real nodes."""

import csv
import json
import time

import pytest

from conformance import cluster
from governance.client import network_file
from governance.members import programme_file
from governance.rules.network import charter
from seed import Invalid
from seedwire.cli.main import run
from seedwire.net import rpc
from seedwire.net.channels import Channels, Unreachable
from seedwire.v1.charter_pb2 import Card, Charter
from tests.support import people

PROGRAMME = """
collector = "node1"
epoch = "20s"
[cohorts.clinic]
sponsor = "clinic.public.json"
[cohorts.library]
sponsor = "library.public.json"
[topics.mood]
categories = ["calm", "tired", "very glad"]
[topics.rest]
dimensions = ["sleep", "pause"]
norm = 10
"""
# Two people can be legible only under the loosest thresholds.
LOOSE = (
    "k_anonymity_min=2 divergence_floor=0 dispersion_floor=0 anchor_influence_max=1 "
    "cohort_influence_max=1 plurality_floor=0 dp_epsilon_max=10"
)


def test_from_sponsor_to_residue(tmp_path, monkeypatch, capsys):
    def deepseed(line, status=0):
        code = run([*line.split(), "--json"])
        printed = json.loads(capsys.readouterr().out)
        assert status is None or code == status, printed
        return printed

    monkeypatch.chdir(tmp_path)
    (tmp_path / "pass").write_text("correct horse battery\n")
    (tmp_path / "programme.toml").write_text("\ufeff" + PROGRAMME, newline="\r\n")
    for name in "clinic", "library":
        deepseed(f"cohort keygen {name}.key --name {name} --passphrase-file pass")
    settings = " ".join(f"--set {each}" for each in LOOSE.split())
    net, homes = (
        "--network net/network.json",
        {"a": "clinic", "b": "clinic", "c": "library", "d": "library"},
    )
    deepseed(f"sandbox up net --collective programme.toml {settings}")
    try:
        for home, cohort in homes.items():
            deepseed(f"init {net} --home {home}")
            member = deepseed(f"cohort id --home {home}")["member"]
            deepseed(
                f"cohort sponsor {member} -o {home}.pass {net} --key {cohort}.key --passphrase-file pass"
            )
            assert deepseed(f"cohort join {home}.pass --home {home}")["cohort"] == cohort
        assert "--yes" in deepseed("contribute mood calm --home a", 2)["error"]["message"]
        assert (
            "no free text"
            in deepseed("contribute rest hello there --yes --home a", 2)["error"]["message"]
        )

        assert deepseed("cohort budget --home a")["limit"] == 10
        for home in homes:
            assert deepseed(f"cohort budget --limit 100 --home {home}")["spent"] == 0
        epochs, deadline = set(), time.monotonic() + 120
        while len(epochs) != 1 or None in epochs:  # again, if an epoch closed in the middle
            assert time.monotonic() < deadline
            lines = "mood Very Glad", "rest sleep=6,pause=2"
            epochs = {
                deepseed(f"contribute {line} --yes --home {home}", None).get("epoch")
                for home in homes
                for line in lines
            }
        [epoch] = epochs
        assert deepseed("cohort budget --home a")["spent"] >= 10
        assert {each["topic"] for each in deepseed("cohort consents --home a")["consents"]} == {
            "mood",
            "rest",
        }
        while "error" in (residue := deepseed(f"residue {net} --epoch {epoch}", None)):
            assert time.monotonic() < deadline
            time.sleep(0.5)
        assert [each["legible"] for each in residue["topics"]] == [True, True]
        assert 9.99 < residue["epsilon"] <= residue["epsilon_max"] == 10
        assert {each["state"] for each in deepseed("cohort trails --home a")["trails"]} == {
            "received"
        }
        assert deepseed("withdraw mood --wait 1m --home a", 3)["error"]["gates"] == ["epoch"]
        deepseed("contribute mood calm --yes --home b")
        assert deepseed("withdraw mood --wait 1m --home b")["withdrawn"]

        assert run(f"residue {net} --epoch {epoch} --csv".split()) == 0
        rows = list(csv.DictReader(capsys.readouterr().out.splitlines()))
        assert [(r["name"], float(r["value"]), float(r["error"])) for r in rows if r["error"]] == [
            (figure["name"], figure["value"], figure["error"])
            for topic in residue["topics"]
            for figure in topic["figures"]
        ]
        _check_the_analysts_port(
            tmp_path, lambda at: deepseed(f"residue {net} --epoch {epoch} --address {at}"), residue
        )
    finally:
        deepseed("sandbox down net")


def _check_the_analysts_port(folder, fetch, residue):
    [address] = cluster._free_addresses(1)
    nodes = cluster.Cluster(folder / "net", [*cluster.NODE_COMMAND, "--analyst-listen", address])
    nodes.stop("node1", kill=True)
    nodes.start("node1")
    assert fetch(address) == residue
    pinned = network_file.read(nodes.network_file).cards["node1"].certificate
    card, channels = Card(address=address, peer_address=address, certificate=pinned), Channels()
    others = [m for m in vars(rpc).values() if isinstance(m, rpc.Method) and m is not rpc.RESIDUE]
    assert len(others) > 20
    for method in others:
        assert isinstance(channels.call(card, method, method.request()).exception(), Unreachable)
    assert "127.0.0.1" not in nodes.log_file("node1").read_text().replace(
        "listens on 127.0.0.1", ""
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("norm = 10", "norm = nan", "norm above zero"),
        ("norm = 10", "", "norm above zero"),
        ("norm = 10", 'norm = "ten"', "is a number"),
        ("norm = 10", 'sensitve = ["sleep"]', "only these keys"),
        ('"very glad"]', '"very glad"]\nsensitive = ["afraid"]', "only a category"),
        ('"calm"', '"=cmd()"', "letters, digits"),
        ('"calm"', '"Tired"', "name of its own"),
        ('"calm", ', "", "could never reach plurality_floor"),
        ('"calm"', "7", "names in quotes"),
        ("library.public", "clinic.public", "sponsor of its own"),
        ("node1", "node9", "node of the charter"),
        ('"20s"', "20", "text in quotes"),
        ('"20s"', '"20s', "not TOML"),
    ],
)
def test_a_slip_in_the_programme_is_named(world, tmp_path, old, new, cause):
    people.make(tmp_path, **{"clinic.public": "", "library.public": ""})
    (tmp_path / "programme.toml").write_text(PROGRAMME.replace(old, new))
    body = Charter.FromString(world.network.founding)
    with pytest.raises(Invalid, match=cause):
        body.programme.CopyFrom(programme_file.read(tmp_path / "programme.toml"))
        charter.check(body.SerializeToString())
