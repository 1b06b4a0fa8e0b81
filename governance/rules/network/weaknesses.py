"""What is wrong with a charter that is well formed.

Founding and amending refuse these. A charter that has one still verifies, since 0.1.0 allowed them.
"""

from collections.abc import Iterator
from enum import StrEnum, auto

from governance.rules.network import approvals, placement
from governance.rules.network.charter import Charter
from seedwire.errors import Invalid


class Weakness(StrEnum):
    """Each is also the kind of an alert."""

    SURVIVES_NO_OUTAGE = auto()
    COUNCIL_IN_ONE_REGIME = auto()
    REGIMES_UNSTATED = auto()


def outages_survived(charter: Charter) -> int:
    """By a seed that is placed as widely as this charter allows."""
    body, floor = charter.body, charter.parameters.entropy_floor
    return placement.outages_survived(
        charter.placement() or [], body.threshold, body.holders, floor
    )


def of(charter: Charter) -> dict[Weakness, str]:
    """Each with why it matters, and what to change. A sandbox protects nothing, and has none."""
    return {} if charter.body.sandbox else dict([*_of_nodes(charter), *_of_council(charter)])


def check_first(charter: Charter) -> None:
    """Refuse to found a network on a charter that has any."""
    if found := of(charter):
        raise Invalid(f"this network would be unsafe. {' '.join(found.values())}")


def objection(parent: Charter, new: Charter) -> str:
    """Why an amendment is refused, if it brings a weakness. One that the parent had may stay."""
    found, had = of(new), set(of(parent))
    if Weakness.REGIMES_UNSTATED in had:
        # To say where members live may reveal this weakness, which is not to cause it.
        had.add(Weakness.COUNCIL_IN_ONE_REGIME)
    brought = [why for weakness, why in found.items() if weakness not in had]
    return f"the amendment would make the network unsafe. {' '.join(brought)}" if brought else ""


def _of_nodes(charter: Charter) -> Iterator[tuple[Weakness, str]]:
    if outages_survived(charter):
        return
    placed = charter.placement() or []
    regimes = [node.regime for node in placed]
    frailest = min(placed, key=lambda node: regimes.count(node.regime))
    crowded = max(regimes, key=regimes.count)
    if regimes.count(crowded) == 1:
        advice = "Lower entropy_floor."
    else:
        names = " and ".join(node.name for node in placed if node.regime == crowded)
        advice = (
            f"The nodes {names} are under one regime, {crowded}: "
            "add a node under a new regime, beside them or in place of one."
        )
    why = (
        f"If only the node {frailest.name} is down, no memory can wake, because the rest lie "
        "under too few legal regimes."
    )
    yield Weakness.SURVIVES_NO_OUTAGE, f"{why} {advice}"


def _of_council(charter: Charter) -> Iterator[tuple[Weakness, str]]:
    members = charter.body.members
    reach = {
        regime: people
        for regime in sorted({member.regime for member in members} - {""})
        if approvals.satisfies(
            people := [member for member in members if member.regime == regime], approvals.Class.H
        )
    }
    if reach:
        whom = "; ".join(
            f"{', '.join(member.name for member in people)} live under {regime}"
            for regime, people in reach.items()
        )
        yield (
            Weakness.COUNCIL_IN_ONE_REGIME,
            f"One legal regime could force enough members to approve any wake or amendment: {whom}. "
            "Change the members or their roles, so that no regime has an SC, a PC and a CC or CO.",
        )
    if unstated := [member.name for member in members if not member.regime]:
        yield (
            Weakness.REGIMES_UNSTATED,
            f"The charter does not say under which legal regime these members live: "
            f"{', '.join(unstated)}. So one regime may be able to force the council. "
            "State each with --regime NAME=REGIME, in `council found` or `council propose`.",
        )
