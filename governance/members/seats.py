"""Whose approval a request or a motion still lacks."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from governance.members import wording
from governance.rules.network import approvals
from governance.rules.network.approvals import Class
from governance.rules.network.charter import Charter
from seedwire.v1.charter_pb2 import Role

_Seats = Sequence[set[Role]]


def _ways(charter: Charter, approved_by: Collection[str], needed: Class) -> list[_Seats]:
    """Each smallest set of empty seats. There are several only if someone holds several roles."""
    people = [each for each in charter.body.members if each.name in approved_by]

    def leaving(count: int) -> Iterator[_Seats]:
        for seats in approvals.SEATS[needed]:
            for empty in combinations(seats, count):
                if approvals.are_seated(people, [each for each in seats if each not in empty]):
                    yield empty

    return next(ways for count in range(4) if (ways := list(leaving(count))))


def count_missing(charter: Charter, approved_by: Collection[str], needed: Class) -> int:
    return len(_ways(charter, approved_by, needed)[0])


def is_needed(member: str, charter: Charter, approved_by: Collection[str], needed: Class) -> bool:
    """Whether this member's approval would bring it any nearer."""
    after = count_missing(charter, [*approved_by, member], needed)
    return after < count_missing(charter, approved_by, needed)


def missing(charter: Charter, approved_by: Collection[str], needed: Class) -> str:
    """Such as `a Privacy Council member`. Empty if nobody is missing."""
    ways = _ways(charter, approved_by, needed)
    if len(ways[0]) == 1:
        return _seat(set().union(*(way[0] for way in ways)))
    if needed is Class.M and ways[0]:
        return "two people from two roles"
    return "; or ".join(wording.listed(map(_seat, way)) for way in ways)


def _seat(roles: set[Role]) -> str:
    return " or ".join(wording.ONE_OF[role] for role in wording.ONE_OF if role in roles)
