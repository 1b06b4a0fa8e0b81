"""What an amendment makes safer, and what it makes weaker."""

from collections.abc import Iterator
from dataclasses import dataclass

from governance.members import wording
from governance.rules.network import changes, parameters, weaknesses
from governance.rules.network.charter import Charter
from seedwire.v1.charter_pb2 import ROLE_CO

# Each danger, with the parameters that guard against it by rising, and those that do by falling.
_GUARDS = {
    "a forced or stolen wake": (
        "time_lock harm_hold delegation_cooldown harm_spike_window",
        "token_ttl attestation_ttl wake_window revocation_sla harm_spike_trigger_count "
        "clock_tolerance",
    ),
    "misuse of the council's powers": (
        "change_delay",
        "break_glass_ttl max_break_glass_activations pause_ttl deadlock_review",
    ),
    "the reach of one legal regime": ("entropy_floor", ""),
    "an outage that stops wakes": ("", "entropy_floor"),
    "the loss of memories": ("retention inbox_retention", "repair_after heartbeat"),
    "the theft of old data from nodes": ("", "retention inbox_retention refresh_every"),
    "someone being singled out": ("k_anonymity_min", "dp_epsilon_max metadata_budget_daily"),
    "a few people swaying a collective signal": (
        "plurality_floor divergence_floor dispersion_floor",
        "sybil_risk_max anchor_influence_max cohort_influence_max",
    ),
    "trouble that goes unanswered": ("strict_step", "checkpoint_every"),
}


@dataclass(frozen=True)
class Effect:
    is_safer: bool
    against: str
    because: str

    def __str__(self) -> str:
        return f"{'Safer' if self.is_safer else 'Weaker'} against {self.against}: {self.because}."


def effects(old: Charter, new: Charter) -> list[Effect]:
    """What gets weaker comes first."""
    found = [*_of_counts(old, new), *_of_parameters(old, new)]
    return sorted(found, key=lambda each: each.is_safer)


def newcomers(old: Charter, new: Charter) -> list[str]:
    """A key gains power, and only its holder can say that it is the right one."""
    return [
        f"Whoever holds the new key signs as {member.name}"
        f"{', and reads contact notes' if ROLE_CO in member.roles else ''}. "
        f"Have them read you its words: {wording.key_words(member)}."
        for key, member in new.members.items()
        if key not in old.members or old.members[key].box_key != member.box_key
    ]


def in_words(old: Charter, new: Charter) -> list[str]:
    return [*map(str, effects(old, new)), *newcomers(old, new)]


def _counts(charter: Charter) -> dict[tuple[str, str], int]:
    """Figures of which more is safer, by the danger and what they count."""
    body = charter.body
    survived = weaknesses.outages_survived(charter)
    lost = "the loss of memories"
    return {
        ("theft", "the nodes that it takes to open a new memory"): body.threshold,
        (lost, "the nodes that a new memory can lose for good"): body.holders - body.threshold,
        (lost, "the spare nodes that can replace a lost one"): len(body.nodes) - body.holders,
        ("an outage that stops wakes", "the nodes that can be down at once"): survived,
    } | {
        ("a lost key or an absent member", f"the people in the role {name}"): sum(
            role in member.roles for member in body.members
        )
        for role, name in wording.ROLES.items()
    }


def _of_counts(old: Charter, new: Charter) -> Iterator[Effect]:
    before = _counts(old)
    for (danger, what), now in _counts(new).items():
        if now != (was := before[danger, what]):
            yield Effect(now > was, danger, f"{what} go from {was} to {now}")


def _of_parameters(old: Charter, new: Charter) -> Iterator[Effect]:
    for each in parameters.REGISTRY:
        before, after = each.of(old.parameters), each.of(new.parameters)
        meaning, rises = changes.MEANINGS.get(each.name, each.name), after > before
        because = f"{meaning} {changes.direction(each, rises)}"
        for danger, (rising, falling) in _GUARDS.items():
            if before != after and each.name in f"{rising} {falling}".split():
                yield Effect(rises == (each.name in rising.split()), danger, because)
