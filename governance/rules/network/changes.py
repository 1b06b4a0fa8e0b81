"""The difference between two charters: in plain words, and the class that it needs."""

from collections.abc import Iterator
from dataclasses import dataclass

from governance.rules.network import admissions, approvals, parameters, programme
from governance.rules.network.approvals import Class
from governance.rules.network.charter import Charter
from seedwire.v1.charter_pb2 import Member, Node, Profile

# Only these can be tuned by Class M, so a parameter that is added later starts out as Class H.
_EITHER_WAY = {
    "harm_spike_window": "the time in which harm signals add up to a Harm Spike",
    "harm_spike_trigger_count": "the number of harm signals that make a Harm Spike",
    "plurality_floor": "the least plurality of a collective signal",
    "entropy_floor": "the least spread of a seed over legal regimes",
    "sybil_risk_max": "the highest likelihood of fake contributors",
    "divergence_floor": "how differently contributors must behave",
    "dispersion_floor": "how widely contributions must spread over an epoch",
    "anchor_influence_max": "the most that one contributor counts for",
    "cohort_influence_max": "the most that one cohort counts for",
    "revocation_sla": "the time in which a revocation must reach every holder",
    "repair_after": "the silence after which a holder counts as lost",
    "refresh_every": "the time between routine refreshes of shares",
    "clock_tolerance": "how far two clocks may differ",
    "heartbeat": "the time between nodes' heartbeats",
}
_RETENTION_AND_ACCESS = {
    "retention": "the longest that a seed is kept without a renewal",
    "token_ttl": "the life of a participant's consent",
    "attestation_ttl": "the life of an Ombud's attestation",
    "wake_window": "how long a wake request stays open",
    "break_glass_ttl": "the life of an emergency power",
    "max_break_glass_activations": "the number of emergency powers in a day",
    "metadata_budget_daily": "the number of auditors' queries in a day",
    "k_anonymity_min": "the fewest people behind a published figure",
    "dp_epsilon_max": "the privacy budget of published figures",
}
_LOCKS = {
    "time_lock": "the least wait before a seed can wake",
    "harm_hold": "how long a Harm Spike keeps seeds shut",
    "change_delay": "the wait before an amendment takes effect",
    "delegation_cooldown": "the wait before kin can act",
    "inbox_retention": "how long nodes can still take a seed that was sealed to their older keys",
    "pause_ttl": "the length of a pause",
    "checkpoint_every": "the time between checkpoints of the audit logs",
    "deadlock_review": "the time to settle a deadlock of the council",
    "strict_step": "the nodes' own step to Strict values when revocations run late",
}
# A change to any other part of the charter is Class H, so none can pass unseen.
_DESCRIBED = {
    "version",
    "name",
    "profile",
    "threshold",
    "holders",
    "members",
    "nodes",
    "parameters",
    "admissions",
}
_SWITCHES = {"strict_step"}
MEANINGS = _EITHER_WAY | _RETENTION_AND_ACCESS | _LOCKS


@dataclass(frozen=True)
class Change:
    """As one sentence, and as a row of a table. An empty side is something that is absent."""

    text: str
    subject: str
    before: str
    after: str
    needs: Class = Class.H


def between(old: Charter, new: Charter) -> list[Change]:
    return [
        *_shape(old, new),
        *_council(old, new),
        *_nodes(old, new),
        *_tokens(old, new),
        *_programme(old, new),
        *_parameters(old, new),
    ]


def needed(changes: list[Change]) -> Class:
    return Class.M if all(change.needs is Class.M for change in changes) else Class.H


def touches_only_nodes(old: Charter, new: Charter) -> bool:
    return between(old, new) == list(_nodes(old, new))


def _shape(old: Charter, new: Charter) -> Iterator[Change]:
    before, after = old.body, new.body
    if before.name != after.name:
        text = f"The network is renamed from {before.name} to {after.name}."
        yield Change(text, "The network's name", before.name, after.name, Class.M)
    if before.profile != after.profile:
        was, now = (Profile.Name(each.profile).split("_")[1].title() for each in (before, after))
        yield Change(f"The mode becomes {now}.", "The mode", was, now)
    if (before.threshold, before.holders) != (after.threshold, after.holders):
        was, now = (f"{each.threshold}-of-{each.holders}" for each in (before, after))
        text = f"New seeds are split {now}, and no longer {was}."
        was, now = (f"any {each.threshold} of its {each.holders}" for each in (before, after))
        yield Change(text, "The nodes that it takes to open a new memory", was, now)
    for field in before.DESCRIPTOR.fields:
        if field.name not in _DESCRIBED and getattr(before, field.name) != getattr(
            after, field.name
        ):
            subject = f"The charter's {field.name}"
            yield Change(f"{subject} changes.", subject, "as it is", "changed")


def _roles(member: Member) -> str:
    return " and ".join(approvals.role_name(role) for role in member.roles)


def _moved(old: Member, new: Member) -> str:
    if old.regime == new.regime:
        return ""
    return f", living under the regime {new.regime}" if new.regime else ", with no stated regime"


def _council(old: Charter, new: Charter) -> Iterator[Change]:
    # One who leaves, and one who joins under the same name, are one member with a new key.
    joining = {member.name: member for key, member in new.members.items() if key not in old.members}
    for key, member in old.members.items():
        now = new.members.get(key)
        subject, was = f"Council member {member.name}", _roles(member)
        if now is None and (swapped := joining.pop(member.name, None)):
            also = f", and becomes {_roles(swapped)}" if _roles(swapped) != was else ""
            moved = _moved(member, swapped)
            text = f"{member.name} ({was}) gets a new key in place of the old one{also}{moved}."
            yield Change(text, subject, was, f"{_roles(swapped)}, with a new key{moved}")
        elif now is None:
            yield Change(f"{member.name} ({was}) leaves the council.", subject, was, "")
        elif now != member:
            renamed = f", under the name {now.name}" if now.name != member.name else ""
            rekeyed = ", with a new key for reading notes" if now.box_key != member.box_key else ""
            becomes = f"{_roles(now)}{renamed}{rekeyed}{_moved(member, now)}"
            yield Change(f"{member.name} ({was}) becomes {becomes}.", subject, was, becomes)
    for member in joining.values():
        seat = f"{_roles(member)}{_moved(Member(), member)}"
        text = f"{member.name} joins the council as {seat}."
        yield Change(text, f"Council member {member.name}", "", seat)


def _place(node: Node) -> str:
    return f"run by {node.operator} in {node.jurisdiction} ({node.regime})"


def _nodes(old: Charter, new: Charter) -> Iterator[Change]:
    for name, node in old.nodes.items():
        if name not in new.nodes:
            text = f"The node {name}, {_place(node)}, is removed."
            yield Change(text, f"Node {name}", _place(node), "")
    for name, node in new.nodes.items():
        if name not in old.nodes:
            text = f"The node {name}, {_place(node)}, is added, and may come to hold shards."
            yield Change(text, f"Node {name}", "", _place(node))


def _tokens(old: Charter, new: Charter) -> Iterator[Change]:
    before, after = admissions.listed(old.body), admissions.listed(new.body)
    for name, entry in before.items():
        subject, was, now = f"Admission token {name}", admissions.describe(entry), after.get(name)
        if now is None or now.digest != entry.digest:
            text = f"The admission token {name} is revoked: its hosts can store no new seeds."
            yield Change(text, subject, was, "")
        elif now != entry:
            quota = admissions.describe(now)
            text = f"The admission token {name} may store {quota}, and no longer {was}."
            yield Change(text, subject, was, quota)
    for name, entry in after.items():
        if name not in before or before[name].digest != entry.digest:
            quota = admissions.describe(entry)
            text = f"A new admission token, {name}, may store {quota}."
            yield Change(text, f"Admission token {name}", "", quota)


def _programme(old: Charter, new: Charter) -> Iterator[Change]:
    before, after = old.body.programme, new.body.programme
    was, now = programme.describe(before), programme.describe(after)
    rows = [(line, "") for line in was if line not in now]
    rows += [("", line) for line in now if line not in was]
    sponsors = {cohort.name: cohort.sponsor_key for cohort in before.cohorts}
    for cohort in after.cohorts:
        if sponsors.get(cohort.name, cohort.sponsor_key) != cohort.sponsor_key:
            rows.append(("", f"the cohort {cohort.name} has a new sponsor"))
    if before != after:
        for gone, come in rows or [("", "details change")]:
            line = come or f"no longer: {gone}"
            yield Change(f"Collective signals: {line}.", "Collective signals", gone, come)


def direction(parameter: parameters.Parameter, rises: bool) -> str:
    if parameter.name in _SWITCHES:
        return "is turned on" if rises else "is turned off"
    return "rises" if rises else "falls"


def _parameters(old: Charter, new: Charter) -> Iterator[Change]:
    for each in parameters.REGISTRY:
        before, after = each.of(old.parameters), each.of(new.parameters)
        if before == after:
            continue
        # Far beyond Strict is no tuning either: an entropy floor of 1 would keep seeds shut.
        in_bounds = min(each.pragmatic, each.strict) <= after <= max(each.pragmatic, each.strict)
        tighter = (after - before) * (each.strict - each.pragmatic) > 0
        tunable = each.name in _EITHER_WAY or (tighter and each.name in _RETENTION_AND_ACCESS)
        meaning = f" ({MEANINGS[each.name]})" if each.name in MEANINGS else ""
        was, now = (
            ("on" if value else "off") if each.name in _SWITCHES else each.show(value)
            for value in (before, after)
        )
        by = "" if each.name in _SWITCHES else f" from {was} to {now}"
        yield Change(
            f"{each.name}{meaning} {direction(each, after > before)}{by}.",
            f"{MEANINGS[each.name]} ({each.name})" if meaning else each.name,
            was,
            now,
            Class.M if in_bounds and tunable else Class.H,
        )
