"""Annex B's approval classes. They count people on the roster, each once, and never signatures."""

from collections.abc import Container, Iterable, Sequence
from enum import Enum

from seedwire.v1.charter_pb2 import ROLE_CC, ROLE_CO, ROLE_PC, ROLE_SC, Member, Role

ROLES = {"cc": ROLE_CC, "sc": ROLE_SC, "pc": ROLE_PC, "co": ROLE_CO}


class Class(Enum):
    L = "one CC"
    M = "two people from two roles"
    H = "three people: SC, PC, and CC or CO"


def role_name(role: Role) -> str:
    return Role.Name(role).removeprefix("ROLE_")


def signers(council: Iterable[Member], keys: Container[bytes]) -> list[Member]:
    return [member for member in council if member.signing_key in keys]


def satisfies(people: Sequence[Member], needed: Class) -> bool:
    if needed is Class.L:
        return _seated(people, [{ROLE_CC}])
    if needed is Class.M:
        every = set(ROLES.values())
        return any(_seated(people, [{role}, every - {role}]) for role in every)
    return _seated(people, [{ROLE_SC}, {ROLE_PC}, {ROLE_CC, ROLE_CO}])


def _seated(people: Sequence[Member], seats: Sequence[set[Role]]) -> bool:
    """Whether a different person can take each seat."""
    return not seats or any(
        seats[0].intersection(person.roles)
        and _seated([*people[:index], *people[index + 1 :]], seats[1:])
        for index, person in enumerate(people)
    )
