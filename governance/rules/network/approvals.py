"""Annex B's approval classes. They count people on the roster, each once, and never signatures."""

from collections.abc import Container, Iterable, Sequence
from enum import Enum

from seedwire.v1.charter_pb2 import ROLE_CC, ROLE_CO, ROLE_PC, ROLE_SC, Member, Role

ROLES = {"cc": ROLE_CC, "sc": ROLE_SC, "pc": ROLE_PC, "co": ROLE_CO}


class Class(Enum):
    L = "one CC"
    M = "two people from two roles"
    H = "three people: SC, PC, and CC or CO"


_EVERY = set(ROLES.values())
SEATS: dict[Class, list[list[set[Role]]]] = {
    Class.L: [[{ROLE_CC}]],
    Class.M: [[{role}, _EVERY - {role}] for role in ROLES.values()],
    Class.H: [[{ROLE_SC}, {ROLE_PC}, {ROLE_CC, ROLE_CO}]],
}
"""The ways to make up each class. A way is a list of seats, and a seat the roles that can fill it."""


def role_name(role: Role) -> str:
    return Role.Name(role).removeprefix("ROLE_")


def signers(council: Iterable[Member], keys: Container[bytes]) -> list[Member]:
    return [member for member in council if member.signing_key in keys]


def satisfies(people: Sequence[Member], needed: Class) -> bool:
    return any(are_seated(people, seats) for seats in SEATS[needed])


def are_seated(people: Sequence[Member], seats: Sequence[set[Role]]) -> bool:
    """Whether a different person can take each seat."""
    return not seats or any(
        seats[0].intersection(person.roles)
        and are_seated([*people[:index], *people[index + 1 :]], seats[1:])
        for index, person in enumerate(people)
    )
