"""Every node enforces every gate itself, whatever the client does."""

import sys

import pytest

from conformance.cluster import Cluster
from seedwire.durations import HOUR
from seedwire.errors import Unavailable
from seedwire.net import rpc
from seedwire.v1.node_pb2 import FetchRequest
from seedwire.v1.signed_pb2 import Signed
from tests.support.harness import Person, running, until
from tests.support.wire import Waking, connected

FLAWS = {
    "expired": lambda other: {"age": HOUR},
    "from the future": lambda other: {"age": -HOUR},
    "for another seed": lambda other: {"request": other.request},
    "for no known request": lambda other: {"request": bytes(32)},
    "for another network": lambda other: {"network": bytes(32)},
    "under another seed's key": lambda other: {"signer": other.owner},
}
FIVE_MINUTES_AHEAD = """
import time
from seedwire.cli.main import main
true_time = time.time_ns
time.time_ns = lambda: true_time() + 300 * 10**9
main()
"""


@pytest.fixture
def host(person):
    with connected(person) as host:
        yield host


@pytest.fixture
def waking(person, host):
    return Waking(person, host)


@pytest.fixture(scope="module")
def other(net, tmp_path_factory):
    person = Person(net, tmp_path_factory.mktemp("other"))
    with connected(person) as host:
        yield Waking(person, host)


@pytest.mark.parametrize("role", ["sc", "pc", "cc", "co"])
def test_a_missing_or_flawed_vote_keeps_its_gate_shut(waking, other, role):
    shut = ["attestation" if role == "co" else "quorum"]
    waking.approve(but=role)
    waking.assert_refused(shut)
    for flaw in FLAWS.values():
        waking.vote(role, **flaw(other))
        waking.assert_refused(shut)
    waking.vote(role)
    waking.assert_opens()


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flawed_token_gets_no_share(waking, other, flaw):
    waking.approve()
    waking.assert_refused(["consent"], waking.token(**FLAWS[flaw](other)))
    assert not any(waking.view(name).released for name in waking.holders)
    waking.assert_opens()


def test_no_token_gets_no_share_and_no_grant_gets_no_fragment(waking):
    waking.approve()
    waking.assert_refused(["consent"], Signed())
    for grant in (b"", waking.id):
        answer = waking.call("node1", rpc.FETCH, FetchRequest(grant=grant))
        assert isinstance(answer, Unavailable)
        assert "grant" in str(answer)


def test_the_deeds_own_time_lock_holds(person, host):
    waking = Waking(person, host, person.place(b"slow", "--time-lock", "1h"))
    waking.approve()
    waking.assert_refused(["time_lock"])


def test_a_hold_shuts_the_harm_gate(person, waking):
    waking.approve()
    person.ok("hold", waking.seed)
    person.sync()
    waking.assert_refused(["harm"])


def test_votes_and_tokens_for_a_revoked_request_do_not_serve_the_next(person, host, waking):
    waking.approve()
    old_token = waking.token()
    person.ok("revoke", waking.seed)
    person.sync()
    waking.assert_refused(["quorum", "time_lock", "attestation", "consent"], old_token)

    again = Waking(person, host, waking.seed)
    waking.approve()
    again.assert_refused(["quorum", "attestation"])
    again.approve()
    again.assert_refused(["consent"], old_token)
    again.assert_opens()


def test_a_node_with_a_wrong_clock_releases_nothing_and_still_erases(net, person, waking):
    waking.approve()
    wrong = Cluster(net.folder, [sys.executable, "-P", "-c", FIVE_MINUTES_AHEAD, "node", "run"])
    with net.without("node3"):
        wrong.start("node3")
        try:
            until(lambda: "node3" in str(net.report("node1")["alerts"]))
            waking.assert_refused(["clock"], names=["node3"])
            assert not net.report("node3")["clock_trusted"]
            until(lambda: person.erase(waking.seed)["complete"])
        finally:
            net.stop("node3")


def test_one_ombuds_pause_shuts_the_pause_gate(tmp_path):
    with running(tmp_path / "net", "--time-lock", "0s") as net:
        person = Person(net, tmp_path)
        with connected(person) as host:
            waking = Waking(person, host)
            waking.approve()
            net.council("co", "pause")
            until(lambda: all(waking.view(name).wakes[0].shut for name in net.names))
            waking.assert_refused(["pause"])
        assert person.erase(waking.seed)["final"]


def test_silent_nodes_shut_the_entropy_gate_and_then_pause_the_network(wide, tmp_path):
    person = Person(wide, tmp_path)
    with connected(person) as host:
        waking = Waking(person, host)
        waking.approve()
        first, second, *rest = waking.holders
        for lost, shut in ((first, ["entropy"]), (second, ["pause", "entropy"])):
            wide.stop(lost)
            until(lambda shut=shut: all(waking.view(n).wakes[0].shut == shut for n in rest))
            waking.assert_refused(shut, names=rest)
        assert wide.report(rest[0])["mode"] == "safe-limited"
        assert person.ok("hold", waking.seed)["effective"]
