from itertools import combinations_with_replacement

import pytest

from governance.rules.network.approvals import ROLES, Class, satisfies
from governance.rules.network.parameters import defaults
from governance.rules.seeds import votes
from seedwire.v1.charter_pb2 import PROFILE_PRAGMATIC, Member
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_DECLINE, Vote


def people(*roles):
    return [Member(roles=[ROLES[role] for role in each.split("+")]) for each in roles]


def test_every_combination_of_signers():
    for size in range(6):
        for roles in combinations_with_replacement(ROLES, size):
            present = set(roles)
            assert {needed: satisfies(people(*roles), needed) for needed in Class} == {
                Class.L: "cc" in present,
                Class.M: len(present) >= 2,
                Class.H: {"sc", "pc"} <= present and bool({"cc", "co"} & present),
            }


@pytest.mark.parametrize(
    ("roles", "classes"),
    [("cc+sc+pc+co", "L"), ("sc+pc cc", "LM"), ("sc+pc cc co", "LM"), ("sc+pc sc co", "MH")],
)
def test_one_person_with_several_roles_counts_once(roles, classes):
    assert "".join(c.name for c in Class if satisfies(people(*roles.split()), c)) == classes


def test_a_decline_takes_back_only_that_persons_approval_even_in_the_same_instant():
    cast = [
        Vote(voter_key=key, verdict=verdict, issued_ms=5, expires_ms=99)
        for key, verdict in [
            (b"a", VERDICT_APPROVE),
            (b"b", VERDICT_APPROVE),
            (b"a", VERDICT_DECLINE),
        ]
    ]
    parameters = defaults(PROFILE_PRAGMATIC)
    assert votes.count(cast, 10, parameters) == votes.Ballot({b"b"}, set(), {b"a"}, set())
    assert votes.count(cast, 100, parameters) == votes.Ballot(set(), set(), {b"a"}, set())
