"""The node's Drift Sentinel: it measures, raises alarms, and tells people and the audit log."""

from contextlib import suppress
from functools import lru_cache

from governance.rules import leaves, sentinel
from governance.rules.network import Network
from governance.rules.sentinel import Trigger
from seedwire.errors import Unavailable
from seedwire.v1.charter_pb2 import Charter, Parameters
from seedwire.v1.peer_pb2 import HeartbeatResponse
from shardnode.audit import Event
from shardnode.core import Core
from shardnode.council import ratifier, variance

_LOW_SINCE = "council:low_since"
_LOGGED = "council:logged"
# The entropy auditor raises these alerts, with its figures.
_AUDITED = {Trigger.ENTROPY_DECAY, Trigger.ORPHANED_SHARDS, Trigger.ENTROPY_FLOOR}
_BEGUN = {Trigger.FREEZE: Event.FREEZE}
_ENDED = {
    Trigger.PROTECTION_PAUSE: Event.PAUSE_ENDED,
    Trigger.SAFETY_PAUSE: Event.PAUSE_ENDED,
    Trigger.BREAK_GLASS: Event.BREAK_GLASS_ENDED,
}


def step(core: Core) -> None:
    council = core.council
    with core.db.reading():
        if core.is_ready():
            for trigger in list(council.take_measured()):
                council.raise_alarm(trigger)
            if any(alert.kind == "audit_budget" for alert in core.alerts.active()):
                council.raise_alarm(Trigger.BUDGET_SPENT)
                core.alerts.condition("audit_budget", None)  # or it would outlast its review
            if core.network.parameters != _chartered(core.network):
                council.raise_alarm(Trigger.PARAMETER_DRIFT)
            _time_collapse(core)
            _tell(core, council.triggers())
        council.follow_strict_step()
        council.register.ask_for_skipped()
        council.note_presence()


@lru_cache(maxsize=8)
def _parameters_in(serialised: bytes) -> Parameters:
    return Charter.FromString(serialised).parameters


def _chartered(network: Network) -> Parameters:
    """Read afresh from the bytes that were signed, and not from what the node runs on."""
    last = network.amendments[-1:]
    return _parameters_in(last[0].motion.body.amendment.charter if last else network.founding)


def _time_collapse(core: Core) -> None:
    is_low, now = Trigger.ENTROPY_FLOOR in core.council.triggers(), core.now().odometer
    since = core.db.setting(_LOW_SINCE)
    if is_low != (since is not None):
        with core.db.writing():
            core.db.set(_LOW_SINCE, now if is_low else None)
    elif is_low and now - since >= sentinel.COLLAPSE_AFTER:
        # Again after a review that came too early: the spread must be back first.
        core.council.raise_alarm(Trigger.ENTROPY_COLLAPSE)


def _tell(core: Core, found: frozenset[Trigger]) -> None:
    for trigger, rule in sentinel.TABLE.items():
        if trigger not in _AUDITED:
            core.alerts.condition(trigger, rule.meaning if trigger in found else None)
    logged = {Trigger(each) for each in (core.db.setting(_LOGGED) or b"").decode().split()}
    if found != logged:
        with core.db.writing():
            for trigger in sorted(found - logged):
                core.audit.record(_BEGUN.get(trigger, Event.SENTINEL))
            for trigger in sorted(logged - found):
                core.audit.record(_ENDED.get(trigger, Event.SENTINEL))
            if sentinel.mode(found) != sentinel.mode(logged):
                core.audit.record(Event.MODE_CHANGED)
            core.db.set(_LOGGED, " ".join(sorted(found)).encode())


def tell_peer(core: Core, response: HeartbeatResponse) -> None:
    active = core.network.charter  # read once: an amendment in between would look like drift
    response.charter, response.parameters = active.digest, leaves.digest_of(active.parameters)
    response.objection = ratifier.objection(core)
    response.low_variance.extend(variance.low_topics(core))


def hear_peer(core: Core, peer: str, response: HeartbeatResponse) -> None:
    """Take the papers in a heartbeat, and look at what they and the peer give away."""
    council, network = core.council, core.network
    council.objections[peer] = response.objection[:32]
    if response.papers:
        for filing in council.register.merge(response.papers):
            item = filing.item
            is_vote = item and filing.paper.HasField("node_vote")
            votes = council.docket.node_votes[item.motion.digest] if item and is_vote else {}
            if item and votes and not council.docket.was_ever_approved(item, network):
                council.raise_alarm(Trigger.UNDER_APPROVED)
        council.follow_strict_step()
        ratifier.enact(core)
    with suppress(Unavailable):  # on a full disk, the statements behind this must still be taken
        variance.hear(core, peer, response.low_variance)
    chartered = leaves.digest_of(_chartered(network))
    if response.charter == network.charter.digest and response.parameters != chartered:
        council.raise_alarm(Trigger.PEER_DRIFT)
