"""The charter's parameters: their Pragmatic and Strict values, and the bounds of each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from seedwire import durations
from seedwire.durations import DAY, HOUR, LONGEST, MINUTE, SECOND
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import PROFILE_PRAGMATIC, PROFILE_STRICT, Parameters, Profile

PROFILES = {"pragmatic": PROFILE_PRAGMATIC, "strict": PROFILE_STRICT}


@dataclass(frozen=True)
class Parameter:
    field: str
    pragmatic: float
    strict: float
    least: float
    most: float
    sandbox_least: float | None = None
    """Only a sandbox may go below `least`, and then down to this."""
    annex_name: str = ""
    """Its name in Annex A, where that fixes a unit: a bare number counts `annex_unit`s."""
    annex_unit: int = 0
    unstated: float | None = None
    """What a charter means if it is older than the parameter."""

    @property
    def name(self) -> str:
        return self.field.removesuffix("_ms")

    @property
    def is_duration(self) -> bool:
        return self.field.endswith("_ms")

    def of(self, parameters: Parameters) -> float:
        if self.unstated is not None and all(
            field.name != self.field for field, _ in parameters.ListFields()
        ):
            return self.unstated
        value: float = getattr(parameters, self.field)
        return value

    def show(self, value: float) -> str:
        return durations.show(int(value)) if self.is_duration else f"{value:g}"


def _delay(field: str, pragmatic: int, strict: int, sandbox_least: int = 0) -> Parameter:
    return Parameter(field, pragmatic, strict, min(pragmatic, strict), LONGEST, sandbox_least)


# A parcel must be deliverable for at least as long as a seed may be kept without a renewal.
_INBOX_RETENTION = Parameter(
    "inbox_retention_ms", 730 * DAY, 730 * DAY, 180 * DAY, LONGEST, SECOND, unstated=730 * DAY
)

REGISTRY = (
    Parameter(
        "harm_spike_window_ms", 15 * MINUTE, 10 * MINUTE, MINUTE, DAY, SECOND,
        "harm_spike_window_min", MINUTE,
    ),
    Parameter("harm_spike_trigger_count", 3, 2, 1, 100),
    Parameter("plurality_floor", 0.62, 0.70, 0, 1),
    Parameter("entropy_floor", 0.58, 0.68, 0, 1),
    Parameter("sybil_risk_max", 0.25, 0.15, 0, 1),
    Parameter(
        "token_ttl_ms", 30 * MINUTE, 10 * MINUTE, MINUTE, DAY, SECOND, "token_ttl_minutes", MINUTE
    ),
    Parameter(
        "revocation_sla_ms", 120 * SECOND, 45 * SECOND, 10 * SECOND, HOUR, SECOND,
        "revocation_sla_seconds", SECOND,
    ),
    Parameter("metadata_budget_daily", 100, 40, 1, 100_000),
    Parameter(
        "retention_ms", 180 * DAY, 90 * DAY, DAY, 180 * DAY, SECOND, "retention_days_default", DAY
    ),
    _INBOX_RETENTION,
    Parameter("k_anonymity_min", 20, 40, 2, 1_000_000),
    Parameter("divergence_floor", 0.80, 0.85, 0, 1),
    Parameter("dispersion_floor", 0.60, 0.70, 0, 1),
    Parameter("anchor_influence_max", 0.10, 0.05, 0, 1),
    Parameter("cohort_influence_max", 0.50, 0.40, 0, 1),
    Parameter("dp_epsilon_max", 1.0, 0.5, 0.001, 10),
    Parameter("max_break_glass_activations", 2, 1, 0, 24, None, "max_break_glass_activations_24h"),
    _delay("time_lock_ms", 72 * HOUR, 168 * HOUR),
    _delay("wake_window_ms", 7 * DAY, 3 * DAY, SECOND),
    Parameter("attestation_ttl_ms", 24 * HOUR, 6 * HOUR, HOUR, 7 * DAY, SECOND),
    _delay("harm_hold_ms", 24 * HOUR, 72 * HOUR),
    _delay("change_delay_ms", 24 * HOUR, 24 * HOUR),
    _delay("delegation_cooldown_ms", 7 * DAY, 14 * DAY),
    Parameter("break_glass_ttl_ms", 60 * MINUTE, 15 * MINUTE, MINUTE, DAY, SECOND),
    _delay("repair_after_ms", 24 * HOUR, 6 * HOUR, SECOND),
    _delay("refresh_every_ms", 30 * DAY, 7 * DAY, SECOND),
    Parameter("clock_tolerance_ms", 60 * SECOND, 30 * SECOND, 5 * SECOND, 10 * MINUTE, SECOND),
    Parameter("heartbeat_ms", 10 * SECOND, 5 * SECOND, SECOND, 10 * MINUTE, 100),
    Parameter("checkpoint_every_ms", HOUR, HOUR, HOUR, DAY, SECOND),
    Parameter("pause_ttl_ms", DAY, DAY, DAY, DAY, SECOND),
    Parameter("deadlock_review_ms", 6 * HOUR, 6 * HOUR, HOUR, 6 * HOUR, SECOND),
    Parameter("strict_step", 0, 0, 0, 1),
)  # fmt: skip


def inbox_retention(parameters: Parameters) -> int:
    """How long nodes keep an inbox key after replacing it, in milliseconds."""
    return int(_INBOX_RETENTION.of(parameters))


def defaults(profile: Profile) -> Parameters:
    parameters = Parameters()
    for each in REGISTRY:
        setattr(
            parameters, each.field, each.strict if profile == PROFILE_STRICT else each.pragmatic
        )
    return parameters


def profile_named(name: str) -> Profile:
    if name.lower() not in PROFILES:
        raise Invalid("the mode is either pragmatic or strict")
    return PROFILES[name.lower()]


def assign(parameters: Parameters, settings: Iterable[str]) -> None:
    """Apply settings that a person typed, such as `repair_after=5s`."""
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        name = name.lower().replace("-", "_")
        parameter = next((p for p in REGISTRY if name and name in (p.name, p.annex_name)), None)
        if parameter is None or not equals:
            names = ", ".join(each.name for each in REGISTRY)
            raise Invalid(f"cannot set {setting[:60]!r}: write NAME=VALUE, with one of {names}")
        try:
            if not parameter.is_duration:
                value = type(parameter.pragmatic)(text)
            elif name == parameter.annex_name and text.isdecimal():
                value = int(text) * parameter.annex_unit
            else:
                value = durations.parse(text)
            setattr(parameters, parameter.field, value)
        except ValueError:
            raise Invalid(f"{name} takes a number such as {parameter.pragmatic:g}") from None


def check(parameters: Parameters, *, sandbox: bool) -> None:
    for each in REGISTRY:
        least = each.sandbox_least if sandbox and each.sandbox_least is not None else each.least
        value = each.of(parameters)
        if math.isnan(value) or not least <= value <= each.most:
            raise Invalid(
                f"{each.name} must lie between {each.show(least)} and {each.show(each.most)}"
            )
    if parameters.revocation_sla_ms < 2 * parameters.heartbeat_ms:
        raise Invalid("revocation_sla must be at least two heartbeats: shorten heartbeat")
