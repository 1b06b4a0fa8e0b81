"""The charter: who governs a network, who runs its nodes, and by which numbers."""

import re
import secrets
from collections import Counter
from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from governance.rules.network import approvals, parameters, placement
from governance.rules.network import programme as programmes
from seedwire.crypto import boxes, signing
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_ADMISSIONS, MAX_HOLDERS, MAX_MEMBERS, MAX_NAME, MAX_NODES
from seedwire.v1 import charter_pb2 as pb
from seedwire.v1.programme_pb2 import Programme

_NODE_NAME = re.compile(rf"[a-z0-9][a-z0-9._-]{{0,{MAX_NAME - 1}}}")


@dataclass(frozen=True, repr=False)
class Charter:
    """A charter that `check` has passed."""

    body: pb.Charter
    digest: bytes

    @property
    def parameters(self) -> pb.Parameters:
        return self.body.parameters

    @cached_property
    def nodes(self) -> dict[str, pb.Node]:
        return {node.name: node for node in self.body.nodes}

    @cached_property
    def members(self) -> dict[bytes, pb.Member]:
        """The council's members, by signing key."""
        return {member.signing_key: member for member in self.body.members}

    @property
    def states_regimes(self) -> bool:
        """Whether it says where any member lives, which makes it unreadable to 0.1.0."""
        return any(member.regime for member in self.body.members)

    @property
    def ombuds(self) -> list[pb.Member]:
        return [member for member in self.body.members if pb.ROLE_CO in member.roles]

    def listed(self, names: Iterable[str]) -> list[pb.Node]:
        """Those of the named nodes that this charter lists."""
        return [self.nodes[name] for name in names if name in self.nodes]

    @cached_property
    def best_entropy(self) -> Callable[[frozenset[str]], float]:
        """The entropy of the best placement on the named nodes. It caches its last answer."""
        return lru_cache(maxsize=1)(
            lambda names: placement.best_entropy(self.listed(names), self.body.holders)
        )

    def placement(self, without: Container[str] = ()) -> list[pb.Node] | None:
        body = self.body
        floor = self.parameters.entropy_floor
        nodes = [node for node in body.nodes if node.name not in without]
        return placement.choose(nodes, body.threshold, body.holders, floor)


def first(
    *,
    name: str,
    profile: pb.Profile,
    members: Sequence[pb.Member],
    nodes: Sequence[pb.Node],
    threshold: int,
    holders: int,
    admission: bytes,
    settings: Iterable[str] = (),
    sandbox: bool = False,
    programme: Programme | None = None,
) -> bytes:
    """A first charter, serialised."""
    _check_sizes(threshold, holders, len(nodes))
    body = pb.Charter(
        version=1,
        nonce=secrets.token_bytes(16),
        name=name,
        sandbox=sandbox,
        profile=profile,
        members=members,
        nodes=nodes,
        threshold=threshold,
        holders=holders,
        parameters=parameters.defaults(profile),
        admission_digest=signing.sha256(admission),
        programme=programme,
    )
    parameters.assign(body.parameters, settings)
    return body.SerializeToString(deterministic=True)


def check(serialised: bytes) -> Charter:
    """Whether a charter is sound in itself. Whether it is in force is the Network's question."""
    body = signing.parse(pb.Charter, serialised)
    check_name(body.name, "network's name")
    if body.profile == pb.PROFILE_UNSPECIFIED or len(body.admission_digest) != 32:
        raise Corrupt("the charter lacks its mode or its admission digest")
    parameters.check(body.parameters, sandbox=body.sandbox)
    _check_sizes(body.threshold, body.holders, len(body.nodes))
    _check_council(body)
    _check_nodes(body)
    _check_tokens(body.admissions)
    if body.programme != Programme():
        names, floor = [node.name for node in body.nodes], body.parameters.plurality_floor
        programmes.check(body.programme, names, floor, sandbox=body.sandbox)
    keys = [m.signing_key for m in body.members] + [node.signing_key for node in body.nodes]
    _check_unique(keys, "one signing key")
    charter = Charter(body, signing.digest(pb.Charter, signing.NO_NETWORK, serialised))
    if charter.placement() is None:
        raise Invalid(
            f"no {body.holders} of these nodes are spread widely enough: "
            f"{_crowding(body)}. Add nodes under other legal regimes and operators"
        )
    return charter


def _crowding(body: pb.Charter) -> str:
    regimes = ", ".join(sorted({node.regime for node in body.nodes}))
    return placement.concentration(body.nodes, body.threshold, body.holders) or (
        f"the regimes {regimes} do not reach an entropy of {body.parameters.entropy_floor:g}"
    )


def check_name(name: str, what: str) -> None:
    if not (0 < len(name) <= MAX_NAME and name.isprintable() and name == name.strip()):
        raise Invalid(f"a {what} is 1 to {MAX_NAME} printable characters")


def check_regime(member: pb.Member) -> None:
    """It may be absent, as in every charter of 0.1.0."""
    if member.regime:
        check_name(member.regime, "member's regime")
        if member.regime != member.regime.casefold():
            raise Invalid(f"the regime of {member.name} must be in lower case")


def check_node(node: pb.Node) -> None:
    if not _NODE_NAME.fullmatch(node.name):
        raise Invalid(f"a node's name is up to {MAX_NAME} of a-z, 0-9, '.', '_' and '-'")
    for field in ("operator", "jurisdiction", "regime"):
        value = getattr(node, field)
        check_name(value, f"node's {field}")
        # Otherwise "EU" and "eu" would count as two regimes.
        if value != value.casefold():
            raise Invalid(f"the {field} of {node.name} must be in lower case")
    if not signing.is_signing_key(node.signing_key):
        raise Corrupt(f"the signing key of {node.name} is malformed")


def _check_sizes(threshold: int, holders: int, nodes: int) -> None:
    if not holders / 2 < threshold < holders <= MAX_HOLDERS:
        raise Invalid(
            f"{threshold}-of-{holders} is not allowed: t must be over half of n and under n, "
            f"and n at most {MAX_HOLDERS}"
        )
    if not holders <= nodes <= MAX_NODES:
        raise Invalid(f"the network needs {holders} to {MAX_NODES} nodes, and has {nodes}")


def _check_unique(values: Iterable[object], what: str) -> None:
    if any(count > 1 for count in Counter(values).values()):
        raise Invalid(f"two entries of the charter have {what}: list each person and node once")


def _check_council(body: pb.Charter) -> None:
    council = list(body.members)
    if len(council) > MAX_MEMBERS:
        raise Invalid(f"a council has at most {MAX_MEMBERS} members")
    for member in council:
        check_name(member.name, "member's name")
        if not member.roles or pb.ROLE_UNSPECIFIED in member.roles:
            raise Invalid(f"{member.name} has no role")
        if not signing.is_signing_key(member.signing_key):
            raise Corrupt(f"the signing key of {member.name} is malformed")
        boxes.check_box_key(member.box_key)
        check_regime(member)
    _check_unique((member.name.casefold() for member in council), "one name")
    if why := shortfall(council, sandbox=body.sandbox):
        raise Invalid(why)


def shortfall(council: Sequence[pb.Member], *, sandbox: bool = False) -> str:
    """Why these people are too few to be a council, if they are."""
    for role in approvals.ROLES.values():
        needed = 1 if sandbox or role == pb.ROLE_CC else 2
        if sum(role in member.roles for member in council) < needed:
            return (
                f"the council needs {needed} or more people in {approvals.role_name(role)}, "
                "or one lost key could stop every wake"
            )
    remnants = [council] if sandbox else [[m for m in council if m != x] for x in council]
    if not all(approvals.satisfies(people, approvals.Class.H) for people in remnants):
        return "too few people hold these roles to reach Class H without any one of them"
    return ""


def _check_tokens(tokens: Sequence[pb.Admission]) -> None:
    if len(tokens) > MAX_ADMISSIONS:
        raise Invalid(f"a charter has at most {MAX_ADMISSIONS} admission tokens: revoke one")
    for each in tokens:
        check_name(each.name, "token's name")
        if len(each.digest) != 32:
            raise Corrupt(f"the digest of the admission token {each.name} is malformed")
    if not len(tokens) == len({t.name for t in tokens}) == len({t.digest for t in tokens}):
        raise Invalid("the charter lists an admission token, or its name, twice")


def _check_nodes(body: pb.Charter) -> None:
    regimes: dict[str, str] = {}
    for node in body.nodes:
        check_node(node)
        if regimes.setdefault(node.jurisdiction, node.regime) != node.regime:
            raise Invalid(f"the jurisdiction {node.jurisdiction} is listed under two regimes")
    _check_unique((node.name for node in body.nodes), "one name")
