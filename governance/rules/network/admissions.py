"""Admission tokens: who may store seeds, and how much. A charter holds only their digests."""

from seedwire.crypto import signing
from seedwire.v1.charter_pb2 import Admission, Charter

FOUNDING = "founding"
"""The name of the token that the first network file holds."""


def listed(charter: Charter) -> dict[str, Admission]:
    """A charter's tokens, by name. One that lists none has the founding token, with no quota."""
    tokens = charter.admissions or [Admission(name=FOUNDING, digest=charter.admission_digest)]
    return {each.name: each for each in tokens}


def find(charter: Charter, token: bytes) -> Admission | None:
    """The charter's entry for the token that a host shows, if it has one."""
    digest = signing.sha256(token)  # digests are public, so comparing them need not hide its time
    return next((each for each in listed(charter).values() if each.digest == digest), None)


def describe(entry: Admission) -> str:
    """A token's quota, in words."""
    limits = [f"{n} {unit}" for n, unit in ((entry.seeds, "seeds"), (entry.mib, "MiB")) if n]
    return f"up to {' and '.join(limits)} at each node" if limits else "as much as the nodes take"
