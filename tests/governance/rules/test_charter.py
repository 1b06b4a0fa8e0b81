from contextlib import nullcontext

import pytest

from conformance import founding
from governance.members.keys import MemberKey
from governance.rules.network import charter, parameters
from governance.rules.network.approvals import ROLES
from governance.rules.network.directory import Network
from seedwire.durations import DAY, HOUR
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_HOLDERS, MAX_MEMBERS, MAX_NODES
from seedwire.v1.charter_pb2 import PROFILE_PRAGMATIC, PROFILE_STRICT, Charter, Directory

NAMES = ["cc", "sc1", "sc2", "pc1", "pc2", "co1", "co2"]
MEMBERS = [MemberKey.generate(name, [ROLES[name[:2]]]).member for name in NAMES]
NODES = [founding.new_node(n, "a.invalid:1", "a.invalid:2").public.node for n in range(5)]


def first(**changes):
    terms = {
        "name": "test",
        "profile": PROFILE_PRAGMATIC,
        "members": MEMBERS,
        "nodes": NODES,
        "threshold": 3,
        "holders": 5,
        "admission": b"token",
    }
    return charter.first(**terms | changes)


def test_the_two_profiles_have_their_own_delays():
    for profile, expected in [
        (PROFILE_PRAGMATIC, (72 * HOUR, 180 * DAY)),
        (PROFILE_STRICT, (168 * HOUR, 90 * DAY)),
    ]:
        found = charter.check(first(profile=profile)).parameters
        assert (found.time_lock_ms, found.retention_ms) == expected


@pytest.mark.parametrize("absent", ["sc2", "pc2", "co2"])
def test_only_a_sandbox_may_have_one_person_in_a_role(absent):
    members = [member for member in MEMBERS if member.name != absent]
    assert charter.check(first(members=members, sandbox=True))
    with pytest.raises(Invalid, match="2 or more"):
        charter.check(first(members=members))


@pytest.mark.parametrize("setting", ["time_lock=71h", "harm_hold=0", "repair_after=5s"])
def test_only_a_sandbox_may_shorten_a_delay(setting):
    assert charter.check(first(settings=[setting], sandbox=True))
    with pytest.raises(Invalid, match="must lie between"):
        charter.check(first(settings=[setting]))


@pytest.mark.parametrize(
    "setting",
    [
        "entropy_floor=nan",
        "entropy_floor=1.1",
        "k_anonymity_min=-1",
        "heartbeat=2m",
        "lock=1h",
        "time_lock",
    ],
)
def test_a_senseless_setting_is_refused(setting):
    with pytest.raises(Invalid):
        charter.check(first(settings=[setting], sandbox=True))


def test_an_annex_name_fixes_the_unit():
    values = parameters.defaults(PROFILE_PRAGMATIC)
    parameters.assign(values, ["retention_days_default=30"])
    assert values.retention_ms == 30 * DAY


@pytest.mark.parametrize(("threshold", "holders"), [(2, 5), (2, 4), (5, 5), (4, 7)])
def test_the_threshold_is_a_majority_of_nodes_that_exist(threshold, holders):
    with pytest.raises(Invalid):
        charter.check(first(threshold=threshold, holders=holders))


def test_one_key_cannot_fill_two_seats():
    body = Charter.FromString(first())
    body.members[1].signing_key = body.members[3].signing_key
    with pytest.raises(Invalid, match="one signing key"):
        charter.check(body.SerializeToString())


def test_the_nodes_must_allow_a_placement():
    body = Charter.FromString(first())
    for node in body.nodes[:3]:
        node.operator = "one"
    with pytest.raises(Invalid, match="spread"):
        charter.check(body.SerializeToString())


def test_a_directory_must_match_the_network_id():
    with pytest.raises(Corrupt):
        Network.verify(Directory(founding=first()), charter.check(first()).digest)


def people(*seats):
    return [
        MemberKey.generate(f"person{n}", [ROLES[role] for role in roles.split()]).member
        for n, roles in enumerate(seats)
    ]


@pytest.mark.parametrize(
    ("seats", "in_a_sandbox"),
    [(["cc co", "co", "sc pc", "sc pc"], True), (["cc sc pc co", "cc sc pc co"], False)],
)
def test_class_h_must_survive_the_loss_of_any_one_person(seats, in_a_sandbox):
    with pytest.raises(Invalid, match="Class H"):
        charter.check(first(members=people(*seats)))
    with nullcontext() if in_a_sandbox else pytest.raises(Invalid, match="Class H"):
        charter.check(first(members=people(*seats), sandbox=True))


def test_every_member_has_a_role():
    with pytest.raises(Invalid, match="no role"):
        charter.check(first(members=MEMBERS + people("")))


def test_the_largest_council():
    members = MEMBERS + people(*["cc"] * (MAX_MEMBERS + 1 - len(MEMBERS)))
    assert len(charter.check(first(members=members[:-1])).members) == MAX_MEMBERS
    with pytest.raises(Invalid, match="at most 32 members"):
        charter.check(first(members=members))


@pytest.mark.parametrize(
    ("threshold", "holders", "nodes", "cause"),
    [
        (8, MAX_HOLDERS, MAX_NODES, None),
        (9, MAX_HOLDERS + 1, MAX_NODES, "not allowed"),
        (5, 5, 5, "not allowed"),
        (-1, 5, 5, "not allowed"),
        (3, 5, 4, "has 4"),
        (3, 5, MAX_NODES + 1, "has 65"),
    ],
)
def test_the_bounds_on_holders_and_nodes(threshold, holders, nodes, cause):
    with pytest.raises(Invalid, match=cause) if cause else nullcontext():
        assert first(threshold=threshold, holders=holders, nodes=NODES[:1] * nodes)


def test_what_a_first_charter_says():
    found = charter.check(first())
    assert (found.body.version, len(found.body.nonce)) == (1, 16)
    assert [member.name for member in found.ombuds] == ["co1", "co2"]
    assert found.listed(["stranger", NODES[1].name]) == [NODES[1]]
    assert charter.check(first(name="n")).body.name == "n"


@pytest.mark.parametrize(
    ("name", "cause"), [("Node", "a node's name"), (NODES[1].name, "one name")]
)
def test_a_nodes_name_is_plain_and_its_own(name, cause):
    body = Charter.FromString(first())
    body.nodes[0].name = name
    with pytest.raises(Invalid, match=cause):
        charter.check(body.SerializeToString())
