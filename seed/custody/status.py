"""A survey, as a person reads it: the seed's state, and who must act next."""

from contextlib import suppress
from dataclasses import replace

from governance.rules.network import placement
from governance.rules.seeds import gates, retention
from seed.holders.survey import Survey
from seed.home.host import Host
from seed.keys.keyring import Root
from seed.results import Status
from seedwire import durations
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_KIN
from seedwire.v1.circle_pb2 import CIRCLE_HEIRS, CIRCLE_KIN, CIRCLE_UNSPECIFIED
from seedwire.v1.files_pb2 import ParcelFile
from seedwire.v1.seed_pb2 import Content, Deed
from seedwire.words import as_words


def describe(host: Host, survey: Survey, root: Root | None = None) -> Status:
    survey = survey.as_held()
    status = Status(survey.seed_id.hex(), state(host, survey))
    if survey.gone or survey.deed is None:
        return status
    if root:
        with suppress(Corrupt, Invalid):  # a stolen host may have planted the seed
            box = root.open(survey.deed).box
            content = Content.Name(box.content).removeprefix("CONTENT_").lower()
            sealed_at = durations.instant(box.sealed_ms)
            status = replace(status, label=box.label, content=content, sealed_at=sealed_at)
    roster, charter, holding = survey.roster, host.network.charter, survey.holding
    live, floor = charter.listed(holding), charter.parameters.entropy_floor
    status = replace(
        status,
        holders=holding,
        missing=[name for name in roster.holders if name not in holding],
        generation=roster.number,
        gates=dict.fromkeys(gates.GATES, False),
        next="run `deepseed sync` where it was sealed",
        released=any(view.released or view.released_before for view in survey.views.values()),
        live_entropy=round(placement.entropy(live, len(roster.holders)), 3),
        outages_survived=placement.outages_survived(
            live, roster.threshold, len(roster.holders), floor
        ),
    )
    if len(survey.views) < roster.threshold:
        return status
    return _with_retention(host, survey, _with_gates(host, survey, status))


def state(host: Host, survey: Survey) -> str:
    if survey.gone:
        return survey.gone
    if survey.deed is None:
        return "unknown"
    survey = survey.as_held()
    roster, holding = survey.roster, len(survey.holding)
    # If no holder that we know of has the seed, it may have moved to any node.
    possible = roster.holders if survey.views else host.network.cards
    silent = sum(name not in survey.answers.good for name in possible)
    if holding < roster.threshold <= holding + silent:
        parcel = host.outbox.entry(survey.seed_id).read()
        undelivered = len(parcel.envelopes) if parcel else 0
        if len(roster.holders) - undelivered >= roster.threshold:
            return "unknown"
    return _held_by(holding, roster.threshold, len(roster.holders))


def of_parcel(parcel: ParcelFile) -> str:
    """The state of a seed in the outbox, by the acknowledgements that it has had."""
    terms = Deed.FromString(parcel.deed.body)
    return _held_by(len(terms.holders) - len(parcel.envelopes), terms.threshold, len(terms.holders))


def _held_by(holding: int, threshold: int, holders: int) -> str:
    return "placed" if holding >= holders else "degraded" if holding >= threshold else "dark"


def _with_gates(host: Host, survey: Survey, status: Status) -> Status:
    request = survey.open_request
    shut = survey.shut(request)
    return replace(
        status,
        gates={name: name not in shut for name in gates.GATES},
        request=request.hex() if request else None,
        succession=survey.open_on(CIRCLE_HEIRS) is not None,
        unlocks_at=after(host, survey.lock_left(request)) if request else None,
        next=next_steps(host, survey, request, shut),
    )


def _with_retention(host: Host, survey: Survey, status: Status) -> Status:
    left = retention_left(survey)
    if left is None:
        cause = _paused_by(survey)
        return replace(status, resting=cause in ("rest", "spike"), paused_by=cause)
    return replace(status, expires_at=after(host, left), expires_soon=left <= retention.WARN_AHEAD)


def _paused_by(survey: Survey) -> str:
    """Why retention stands still. A Rest comes first, since it outlasts any request."""
    terms, views = survey.retention, survey.views.values()
    if terms.rest:
        return "rest"
    spiked = sum(not set(terms.supersedes).issuperset(view.spikes) for view in views)
    if terms.rests_on_spike and spiked >= survey.roster.threshold:
        return "spike"
    if survey.open_on(CIRCLE_UNSPECIFIED, CIRCLE_KIN):
        return "request"
    if survey.open_on(CIRCLE_HEIRS):
        return "heirs"
    return "spike" if terms.rests_on_spike else "request"  # a spent guard, or a request just ending


def retention_left(survey: Survey) -> int | None:
    """None while paused. The seed ends when fewer than t keep it, so the t-th longest counts."""
    views, threshold = survey.views.values(), survey.roster.threshold
    if sum(view.resting for view in views) >= threshold:
        return None
    return sorted((view.retention_left_ms for view in views), reverse=True)[threshold - 1]


def expiry(host: Host, lifetime: int | None) -> str | None:
    """When a new seed will go. None for one that rests."""
    return None if lifetime is None else durations.instant(host.time.read().calendar + lifetime)


def after(host: Host, wait: int) -> str:
    """The instant at which a wait ends, rounded up to the second."""
    return durations.instant(host.clock.wall() + wait + durations.SECOND - 1)


def next_steps(host: Host, survey: Survey, request: bytes | None, shut: list[str]) -> str:
    def wait(millis: int) -> str:
        return f"{after(host, millis)} (in {durations.show(millis)})"

    hold = survey.at_threshold([view.hold_left_ms for view in survey.views.values()])
    steps = {
        "harm": f"a harm hold lasts until {wait(hold)}"
        if hold
        else "the guard key has made too many statements: run `deepseed keyring retire`",
        "pause": "the network is paused or in safe-limited mode: ask the council",
        "entropy": "the holders that answer span too few legal regimes: wait for their repair",
        "clock": "the holders do not trust their clocks, or have not caught up: try again shortly",
    }
    if request is None:
        steps = {"consent": "no request is open: run `deepseed wake request`", **steps}
    else:
        steps = {
            "quorum": f'the council must approve "{as_words(request)}"',
            "time_lock": f"the time-lock ends at {wait(survey.lock_left(request))}",
            "attestation": "waiting for an Ombud to attest that the participant acts freely",
            "consent": "the token was refused: check this machine's clock, or offer or invite again",
            **steps,
        }
        if survey.requests[request] == CIRCLE_KIN:
            steps["quorum"] = f"the kin, once their cooldown is over, or {steps['quorum']}"
            steps["attestation"] = steps["attestation"].replace(
                "an Ombud", "one of the kin or an Ombud"
            )
            # A node of release 0.1.0 names the council's members too.
            named = (
                n for each in survey.wakes(request).values() for n in each.declined_by[:MAX_KIN]
            )
            if declined := sorted({name for name in named if name.startswith("kin #")}):
                steps["attestation"] += f" (declined by {', '.join(declined)})"
    if survey.as_heir:
        steps["consent"] = (
            "enough heirs must each run `deepseed heir request`, and give fresh tickets"
        )
    due = [text for gate, text in steps.items() if gate in shut]
    return "; ".join(due) or "every gate is open: run `deepseed wake open`"
