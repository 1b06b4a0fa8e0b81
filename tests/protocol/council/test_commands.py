"""The council's commands, against real node processes."""

import pytest

from conformance.cluster import NODE_COMMAND, Cluster
from seedwire.net import channels
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity
from tests.support.harness import Person, fails, ok, running, text, until
from tests.support.receivers import receiver


@pytest.fixture(scope="module")
def net(tmp_path_factory):
    options = "--nodes", "6", "--time-lock", "0s", "--set", "change_delay=1s"
    with running(tmp_path_factory.mktemp("council"), *options) as net:
        yield net


@pytest.fixture
def person(net, tmp_path):
    return Person(net, tmp_path)


def seat(net, role):
    return "--network", net.network_file, "--key", net.key_file(role)


def carry(net, *arguments, by=("cc", "sc", "pc")):
    motion = net.council(by[0], *arguments)["motion"]
    for role in by[1:]:
        until(lambda: motion in states(net))
        net.council(role, "approve", motion)
    return motion


def states(net):
    return {each["motion"]: each["state"] for each in net.council("pc", "pending")["motions"]}


def sentinel(net):
    return ok("sentinel", "status", "--network", net.network_file)


def findings(net):
    return {each["trigger"] for each in sentinel(net)["findings"]}


def changelog(net):
    return ok("council", "changelog", "--network", net.network_file)["amendments"]


def test_a_pause_shuts_the_gate_and_reaches_the_operators_webhook(net, person):
    seed = person.place()
    person.open_gates(seed)
    with receiver() as (url, posts):
        net.stop("node1")
        Cluster(net.folder, (*NODE_COMMAND, "--webhook", url)).start("node1")
        pause = net.council("co", "pause")["motion"]
        until(lambda: posts.get(timeout=120)[1]["kind"] == "protection_pause")
        net.stop("node1")
    net.heal()
    person.await_shut(seed, "pause")
    assert person.fails("refused", "wake", "open", seed, *person.with_phrase)["gates"] == ["pause"]
    assert "protection_pause" in text("sentinel", "status", "--network", net.network_file).out
    assert fails("refused", "council", "pause", *seat(net, "co"))["gates"] == ["motion"]
    assert net.council("cc", "renew", pause, "--reason", "Not over.")["class"] == "H"
    net.council("co", "withdraw", pause[:12])
    person.await_shut(seed)
    assert person.read(seed) == b"a memory"


def test_an_amendment_from_proposal_to_notice_and_rollback(net, person, tmp_path):
    (tmp_path / "passphrase").write_text("a long passphrase")
    unlock = "--passphrase-file", tmp_path / "passphrase"
    ok("council", "keygen", tmp_path / "ada.key", "--name", "Ada", "--role", "co", *unlock)
    change = "propose", "--add", tmp_path / "ada.public.json"
    tried = net.council("cc", *change, "--dry-run")
    assert (tried["class"], tried["changes"]) == ("H", ["Ada joins the council as CO."])
    why = "--rationale", "One Ombud is too few.", "--rollback-plan", "Remove her."
    assert "notice" in fails("invalid", "council", *change, *why, *seat(net, "cc"))["message"]
    carry(net, *change, *why, "--notice", "Ada \x1b[2J joins.")
    [entry] = until(lambda: changelog(net))
    assert (entry["reason"], entry["approved_by"]) == ("One Ombud is too few.", ["cc", "sc", "pc"])
    until(lambda: "is in force" in person.text("list").err)
    assert 'as CO. The council says: "Ada \\x1b[2J joins."' in person.text("list").err
    assert person.ok("list")["notices"][0]["changes"] == tried["changes"]
    ada = (
        "council",
        "pending",
        "--network",
        net.network_file,
        "--key",
        tmp_path / "ada.key",
        *unlock,
    )
    until(lambda: text(*ada).status == 0)

    carry(net, "rollback", "--rationale", "A trial.", "--notice", "Ada leaves.")
    until(lambda: len(changelog(net)) == 2)
    copy = tmp_path / "network.json"
    copy.write_bytes(net.network_file.read_bytes())
    until(lambda: ok("council", "refresh", "--network", copy) == {"version": 3})
    assert ok("council", "show", "--network", copy)["version"] == 3
    assert ok("init", "--network", copy, "--home", tmp_path / "new")["phrase"]
    until(lambda: text(*ada).status != 0)


def test_saved_defaults_and_several_requests_at_once(net, person, tmp_path):
    home = "--home", tmp_path / "member"
    assert "--network" in fails("invalid", "council", "pending", *home)["message"]
    ok("council", "use", *seat(net, "sc"), *home)
    requests = [person.request(person.place()) for _ in range(2)]

    def approvals():
        listed = ok("council", "pending", *home)["requests"]
        return [each["approved_by"] for each in listed if each["request"] in requests]

    until(lambda: len(approvals()) == 2)
    fails("invalid", "council", "approve", requests[0], "ffffffffffff", *home)
    assert approvals() == [[], []]
    assert len(ok("council", "approve", *requests, *home)["requests"]) == 2
    ok("council", "approve", *requests, "--key", net.key_file("pc"), *home)
    until(lambda: approvals() == [["pc", "sc"]] * 2)
    assert ok("sentinel", "status", *home)["nodes"]
    assert ok("council", "use", "--forget", *home) == {"network": None, "key": None}


def test_signing_on_an_offline_machine(net, tmp_path, monkeypatch):
    person = Person(net, tmp_path, "--contact-note", "Ring 555 0100")
    seed = person.place()
    request = person.request(seed)
    for role in ("sc", "pc"):
        net.council(role, "approve", request)
    move = net.council("cc", "move", "node6", "--reason", "Maintenance.")["motion"]
    reading, agenda, network = tmp_path / "pass", tmp_path / "agenda", net.network_file
    ok("council", "pass", "-o", reading, *seat(net, "co"))
    ok("council", "fetch", reading, "--network", network, "-o", agenda)

    with monkeypatch.context() as unplugged:
        unplugged.setattr(channels.Channels, "call", lambda *_: pytest.fail("it called a node"))
        offline = "council", "--offline", agenda
        listed = ok(*offline, "pending", *seat(net, "co"))["requests"]
        assert [each["contact_note"] for each in listed if each["request"] == request] == [
            "Ring 555 0100"
        ]
        assert (
            "--signed" in fails("invalid", *offline, "attest", request, *seat(net, "co"))["message"]
        )
        assert (
            "another member" in fails("invalid", *offline, "pending", *seat(net, "cc"))["message"]
        )
        signed = ok(
            *offline, "--signed", tmp_path / "a", "approve", request, move, *seat(net, "co")
        )
        assert signed["signed"] == [request, move]
        ok(*offline, "--signed", tmp_path / "b", "attest", request, *seat(net, "co"))

    assert states(net)[move] == "needs approvals"
    for name, count in (("a", 2), ("b", 1), ("a", 2)):
        assert ok("council", "submit", tmp_path / name, "--network", network) == {
            "submitted": count
        }
    assert states(net)[move] == "in force"
    until(lambda: "node6" not in person.placed(seed)["holders"])
    net.council("cc", "withdraw", move)
    person.await_shut(seed)
    assert person.read(seed) == b"a memory"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("pause", "can pause"),
        ("propose", "changes nothing"),
        ("propose --set repair_after=12h --rollback-plan Undo", "needs --rationale"),
        ("propose --set repair_after=12h --rationale Why", "needs --rollback-plan"),
        ("propose --set time_lock=9d", "--rationale TEXT --rollback-plan TEXT --notice TEXT"),
        ("propose --set nothing=1", "NAME=VALUE"),
        ("propose --remove-node node9", "no such node"),
        ("propose --remove-member sc", "one lost key"),
        ("propose --threshold -1", "t must be over half"),
        ("break-glass read --emergency safety --reason Why", "rotate, freeze"),
        ("break-glass freeze --emergency whim --reason Why", "emergency class"),
        ("break-glass freeze --emergency safety --reason Why --ttl 2h", "1h at most"),
        ("move node1 node2 --reason Why", "add a node first"),
        ("report weather --reason Why", "sentinel table"),
        ("review entropy_collapse --findings Fine", "no entropy_collapse alarm"),
        ("activate ffffffffffff", "no such motion"),
    ],
)
def test_bad_input_names_its_cause(net, line, cause):
    assert cause in fails("invalid", "council", *line.split(), *seat(net, "cc"))["message"]


def test_a_report_decelerates_the_network(net):
    assert {"trigger": "clustering", "reportable": True}.items() <= next(
        each for each in ok("sentinel", "table")["triggers"] if each["trigger"] == "clustering"
    ).items()
    report = net.council("pc", "report", "clustering", "--reason", "Seen in the figures.")["motion"]
    until(lambda: sentinel(net)["mode"] == "deceleration")
    net.council("pc", "withdraw", report)
    until(lambda: sentinel(net)["mode"] == "normal")


def test_break_glass_rotates_every_key_and_a_seed_wakes_after_a_cold_restart(net, person):
    seed = person.place()
    motion = carry(net, "break-glass", "rotate", "--emergency", "privacy", "--reason", "A leak.")
    assert not net.council("sc", "activate", motion)["started"]
    assert net.council("co", "activate", motion)["started"]
    until(
        lambda: all(Identity.load(FolderDisk(net.data_dir(n))).card.serial == 2 for n in net.names)
    )
    until(lambda: person.status(seed)["generation"] > 0)
    [use] = net.council("pc", "trace")["uses"]
    assert (use["activated_by"], use["asks"]) == (
        ["sc", "co"],
        "Break-glass: replace the keys of every node (on grounds of privacy, for 1h)",
    )
    net.stop(*net.names, kill=True)
    net.heal()
    assert person.wake(seed) == b"a memory"
    assert "break_glass" in findings(net)
    carry(net, "review", motion, "--findings", "It was needed.")
    until(lambda: "break_glass" not in findings(net))


def test_a_participant_and_a_member_hear_of_a_request(net, person, tmp_path):
    seed = person.place()
    other = "--home", tmp_path / "other", *person.with_phrase
    ok("init", "--restore", "--network", net.network_file, *other)
    ok("wake", "request", seed, *other)
    assert ("wake_requested", seed) in [(e["kind"], e["id"]) for e in person.ok("events")["events"]]
    with receiver() as (url, posts):
        person.ok("watch", "--once", "--notify", url)
        ok("council", "watch", *seat(net, "cc"), "--once", "--notify", url, "--home", tmp_path)
    assert {"reminder", "request"} <= {body["kind"] for _, body in posts.queue}
    person.ok("revoke", seed)
    assert person.ok("events", "--clear")["cleared"]
