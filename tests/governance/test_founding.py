"""The guide for five people, as far as it needs no running node, and what `found` refuses."""

import shutil
from pathlib import Path

import pytest

from conformance import founding as samples
from governance.commands.saved import saved_defaults
from governance.members import founding
from governance.members.keys import MemberKey
from governance.rules.network import approvals, charter
from seedwire import documents
from seedwire.errors import Invalid
from seedwire.v1.files_pb2 import MemberFile, NodeFile
from shardnode.process import config
from tests.shardnode.process.guides import arguments
from tests.support import founders
from tests.support.harness import fails, ok, text

JOIN = *arguments(founders.JOIN), "--no-run"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """Two of the five live in the EU."""
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("founders"))
        hosts = {each: f"{each}.invalid:7400" for each in ("de", "fr", "gb", "br")}
        founders.prepare(hosts | {"jp": "127.0.0.1:7400"})
    return folder


@pytest.fixture
def folder(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "all"))
    monkeypatch.setenv("DEEPSEED_HOME", str(tmp_path / "home"))


def test_five_files_make_a_network_that_each_can_join(folder, tmp_path, monkeypatch):
    made = ok(*founders.found())
    cautions = " ".join(made["cautions"])
    assert made["outages_survived"] == 1
    for said in "With 2 nodes down", "no spare node", "also run the nodes", "lives under eu":
        assert said in cautions
    shown = ok("council", "show", "--network", "network.json")
    for listed in shown["members"], shown["nodes"]:
        assert sorted(each["regime"] for each in listed) == ["br", "eu", "eu", "jp", "uk"]
    assert config.load(Path("jp/data")).listen is None  # its address is loopback
    monkeypatch.chdir("de")
    shutil.copy("../network.json", ".")
    assert ok(*JOIN)["words"] == ok(*JOIN)["words"] == made["words"]
    settings = config.load(Path("data"))
    assert (settings.peer_listen, settings.network.is_file()) == ("0.0.0.0:7401", True)
    assert saved_defaults(tmp_path / "home")["key"] == str(Path("me.key").resolve())

    Path("../network.json").unlink()
    monkeypatch.chdir("..")
    assert "in which you ran" in fails("invalid", *JOIN)["message"]
    ok(*founders.found())
    monkeypatch.chdir("de")
    assert "another network's" in fails("invalid", "join", "../network.json", "--no-run")["message"]


@pytest.mark.parametrize("swapped", ["key", "node"])
def test_nobody_joins_a_charter_with_a_substitute(folder, monkeypatch, swapped):
    (path,) = Path().glob("of-de-*.public.json")
    sent = documents.read(path, NodeFile)
    if swapped == "key":
        sent.member.box_key = MemberKey.generate("other", []).box.public
    else:
        sent.node.regime = "elsewhere"
    documents.write(path, sent, replace=True)
    ok(*founders.found())
    monkeypatch.chdir("de")
    refusal = fails("invalid", "join", "../network.json", "--no-run")
    assert f"does not list your {swapped}:" in refusal["message"]
    assert not Path("data/network.json").exists()


def test_prepare_replaces_nothing_and_leaves_nothing_half_made(folder, monkeypatch):
    again = *arguments(founders.PREPARE), "--passphrase-file", Path("passphrase").resolve()
    monkeypatch.chdir("de")
    before = Path("me.key").read_bytes(), Path("data/identity.json").read_bytes()
    fails("invalid", *again)
    assert before == (Path("me.key").read_bytes(), Path("data/identity.json").read_bytes())
    Path("new").mkdir()
    monkeypatch.chdir("new")
    for flaw in ("--country", "eu"), ("--address", "host"), ("--role", "x"), ("--name", ""):
        fails("invalid", *again, *flaw)
    assert list(Path().iterdir()) == []


def test_the_founder_can_state_a_regime_that_a_file_lacks(folder):
    member = MemberKey.generate("Sixth", [approvals.ROLES["cc"]]).member
    documents.write(Path("sixth.public.json"), MemberFile(member=member))
    assert "members live: Sixth." in fails("invalid", *founders.found())["message"]
    assert "one of these names" in text(*founders.found(), "--regime", "Seventh=za").err
    ok(*founders.found(), "--regime", "sixth=ZA")
    assert ok("council", "show", "--network", "network.json")["members"][-1]["regime"] == "za"


def found(members, nodes, **options):
    roles = ([approvals.ROLES[role] for role in seat.split()[1::2]] for seat in founders.SEATS)
    council = [
        MemberKey.generate(f"m{n}", next(roles), regime).member
        for n, regime in enumerate(members.split(), 1)
    ]
    machines = [
        samples.new_node(n, f"node{n}.invalid:1", f"node{n}.invalid:2", regime).public
        for n, regime in enumerate(nodes.split(), 1)
    ]
    return charter.check(founding.found("ours", council, machines, **options).directory.founding)


@pytest.mark.parametrize(
    ("members", "nodes", "options", "said"),
    [
        ("a b c d e", "uk uk eu eu ch", {}, "node node5 is down.*node1 and node2 are under one"),
        ("a b c d e", "a a b c d", {"mode": "strict"}, "is down, no memory can wake"),
        ("a b c d e", "a a a b c", {}, "the regime a would hold 3 shards"),
        ("eu eu eu eu eu", "a b c d e", {}, "m1, m2, m3, m4, m5 live under eu"),
        ("eu a eu b eu", "a b c d e", {}, "m1, m3, m5 live under eu"),
        ("a b c d EU", "a b c d e", {}, "lower case"),
    ],
)
def test_an_unsafe_network_is_refused_with_the_reason(members, nodes, options, said):
    with pytest.raises(Invalid, match=said):
        found(members, nodes, **options)


def test_three_in_one_regime_may_sit_if_they_are_not_class_h():
    cautions = " ".join(founding.cautions(found("eu eu eu a b", "uk uk eu eu ch br jp")))
    assert "Ombud lives under eu" in cautions and "ever again" in cautions
    assert "spare" not in cautions and "nodes down" not in cautions and "also run" not in cautions
