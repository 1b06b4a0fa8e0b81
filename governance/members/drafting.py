"""Writing an amendment: the active charter, with what a member wants changed."""

from collections.abc import Sequence
from dataclasses import dataclass

from governance.rules.network import admissions, cards, charter, parameters
from governance.rules.network.directory import Network
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import Admission, Charter, Member
from seedwire.v1.council_pb2 import Amendment
from seedwire.v1.files_pb2 import NodeFile
from seedwire.v1.programme_pb2 import Programme

_MOST = 2**31  # so that a slip gets the charter's own message, and not protobuf's


@dataclass(frozen=True)
class Edits:
    settings: Sequence[str] = ()
    add_members: Sequence[Member] = ()
    """One whose key is on the roster replaces that entry, which is how roles change."""
    remove_members: Sequence[str] = ()
    regimes: Sequence[str] = ()
    """Each as NAME=REGIME."""
    add_nodes: Sequence[NodeFile] = ()
    remove_nodes: Sequence[str] = ()
    threshold: int | None = None
    holders: int | None = None
    programme: Programme | None = None
    set_tokens: Sequence[Admission] = ()
    """One whose name is listed replaces that entry, which is how a quota changes."""
    revoke_tokens: Sequence[str] = ()


def draft(network: Network, edits: Edits, *, rollback_plan: str, notice: str = "") -> Amendment:
    active = network.charter.body
    body = Charter.FromString(active.SerializeToString())
    parameters.assign(body.parameters, edits.settings)
    _check_listed(edits.remove_members, [member.name for member in active.members], "member")
    _check_listed(edits.remove_nodes, [node.name for node in active.nodes], "node")
    members = {m.signing_key: m for m in active.members if m.name not in edits.remove_members}
    members.update((member.signing_key, member) for member in edits.add_members)
    del body.members[:], body.nodes[:]
    body.members.extend(members.values())
    if not (network.charter.states_regimes or edits.regimes):
        for member in body.members:  # so that 0.1.0 can follow, until the council chooses otherwise
            member.ClearField("regime")
    state_regimes(body.members, edits.regimes)
    body.nodes.extend(node for node in active.nodes if node.name not in edits.remove_nodes)
    body.nodes.extend(each.node for each in edits.add_nodes)
    _check_addresses(network, edits)
    if edits.threshold is not None:
        body.threshold = min(max(edits.threshold, 0), _MOST)
    if edits.holders is not None:
        body.holders = min(max(edits.holders, 0), _MOST)
    if edits.programme is not None:
        body.programme.CopyFrom(edits.programme)
    if edits.set_tokens or edits.revoke_tokens:
        del body.admissions[:]
        body.admissions.extend(_tokens_after(active, edits))
    amendment = _following(network, body, rollback_plan, notice)
    amendment.cards.extend(each.card for each in edits.add_nodes)
    return amendment


def state_regimes(members: Sequence[Member], stated: Sequence[str]) -> None:
    """Write each NAME=REGIME into the member of that name."""
    by_name = {member.name.casefold(): member for member in members}
    for each in stated:
        name, _, regime = (part.strip() for part in each.casefold().rpartition("="))
        if name not in by_name:
            names = ", ".join(member.name for member in members)
            raise Invalid(f"write --regime NAME=REGIME, with one of these names: {names}")
        charter.check_name(regime, "member's regime")
        by_name[name].regime = regime


def _tokens_after(active: Charter, edits: Edits) -> list[Admission]:
    listed = admissions.listed(active)
    _check_listed(edits.revoke_tokens, list(listed), "token")
    tokens = {name: each for name, each in listed.items() if name not in edits.revoke_tokens}
    tokens.update((each.name, each) for each in edits.set_tokens)
    if not tokens:
        raise Invalid(
            "with no token, no memory could be stored: use `deepseed council token add --replaces`"
        )
    return list(tokens.values())


def rollback(network: Network, *, notice: str = "") -> Amendment:
    """The charter before the last amendment, but for nodes that it removed: those never return."""
    if not network.amendments:
        raise Invalid("the charter has never been amended, so there is nothing to roll back")
    earlier = network.charters[-2].body
    body = Charter.FromString(earlier.SerializeToString())
    del body.nodes[:]
    body.nodes.extend(node for node in earlier.nodes if node.name in network.charter.nodes)
    body.version = network.charter.body.version
    if body == network.charter.body:
        raise Invalid(
            "the last amendment only removed nodes, and those never return: "
            "add a new one with `deepseed council propose --add`"
        )
    plan = f"Propose version {network.charter.body.version} again."
    return _following(network, body, plan, notice)


def _following(network: Network, body: Charter, rollback_plan: str, notice: str) -> Amendment:
    body.version = network.charter.body.version + 1
    try:
        return Amendment(
            parent=network.head,
            charter=body.SerializeToString(deterministic=True),
            rollback_plan=rollback_plan,
            notice=notice,
        )
    except UnicodeError:
        raise Invalid("the text is not valid Unicode: type it again") from None


def _check_listed(names: Sequence[str], listed: Sequence[str], what: str) -> None:
    if not set(names) <= set(listed):
        raise Invalid(f"the charter has no such {what} to remove. It lists {', '.join(listed)}")


def _check_addresses(network: Network, edits: Edits) -> None:
    staying = [card for name, card in network.cards.items() if name not in edits.remove_nodes]
    used = {address for card in staying for address in (card.address, card.peer_address)}
    for each in edits.add_nodes:
        card = cards.verify(each.card, {each.node.name: each.node}).body
        if taken := used & {card.address, card.peer_address}:
            raise Invalid(f"another node uses {taken.pop()}: give {card.node} other addresses")
        used |= {card.address, card.peer_address}
