"""The node's Drift Sentinel: it measures, raises alarms, and tells people and the audit log."""

from contextlib import suppress
from functools import lru_cache

from governance.rules.audit import leaves
from governance.rules.audit.leaves import Event
from governance.rules.council import sentinel
from governance.rules.council.sentinel import Trigger
from governance.rules.network.directory import Network
from seedwire.errors import Unavailable
from seedwire.v1.charter_pb2 import Charter, Parameters
from seedwire.v1.node_pb2 import Alert
from seedwire.v1.peer_pb2 import HeartbeatResponse
from shardnode.council import amendments
from shardnode.state import variance
from shardnode.state.core import Core

_LOW_SINCE = "council:low_since"
_LOGGED = "council:logged"
_ATTEMPTS = (
    "many seeds were asked for without the council's approvals. A member can freeze releases with "
    "`deepseed council report extraction_pressure`"
)
# The entropy auditor raises these alerts, with its figures.
_AUDITED = {Trigger.ENTROPY_DECAY, Trigger.ORPHANED_SHARDS, Trigger.ENTROPY_FLOOR}
_BEGUN = {Trigger.FREEZE: Event.FREEZE}
_ENDED = {
    Trigger.PROTECTION_PAUSE: Event.PAUSE_ENDED,
    Trigger.SAFETY_PAUSE: Event.PAUSE_ENDED,
    Trigger.BREAK_GLASS: Event.BREAK_GLASS_ENDED,
}


def step(core: Core) -> None:
    restrictions = core.restrictions
    with core.db.locked():
        if core.is_ready():
            for trigger in list(restrictions.take_measured()):
                if trigger is Trigger.EXTRACTION_PRESSURE:
                    # Anyone with seeds of their own can cause this, so the freeze takes a member.
                    core.alerts.incident("extraction_attempts", _ATTEMPTS)
                else:
                    restrictions.raise_alarm(trigger)
            if any(alert.kind == "audit_budget" for alert in core.alerts.active()):
                restrictions.raise_alarm(Trigger.BUDGET_SPENT)
                core.alerts.condition("audit_budget", None)  # or it would outlast its review
            if core.network.parameters != _chartered(core.network):
                restrictions.raise_alarm(Trigger.PARAMETER_DRIFT)
            _time_collapse(core)
            _tell(core, restrictions.triggers())
        restrictions.follow_strict_step()
        restrictions.motions.ask_for_skipped()
        restrictions.note_presence()


@lru_cache(maxsize=8)
def _parameters_in(serialised: bytes) -> Parameters:
    return Charter.FromString(serialised).parameters


def _chartered(network: Network) -> Parameters:
    """Read afresh from the bytes that were signed, and not from what the node runs on."""
    last = network.amendments[-1:]
    return _parameters_in(last[0].motion.body.amendment.charter if last else network.founding)


def _time_collapse(core: Core) -> None:
    is_low, now = Trigger.ENTROPY_FLOOR in core.restrictions.triggers(), core.now().odometer
    since = core.db.setting(_LOW_SINCE)
    if is_low != (since is not None):
        with core.db.writing():
            core.db.set(_LOW_SINCE, now if is_low else None)
    elif is_low and now - since >= sentinel.COLLAPSE_AFTER:
        # Again after a review that came too early: the spread must be back first.
        core.restrictions.raise_alarm(Trigger.ENTROPY_COLLAPSE)


def present_alerts(core: Core) -> list[Alert]:
    """The node's alerts, with a pause or freeze that has begun or ended since the last step."""
    with core.db.locked():
        if core.is_ready():
            _alert(core, core.restrictions.triggers())
    return core.alerts.active()


def _alert(core: Core, found: frozenset[Trigger]) -> None:
    for trigger, rule in sentinel.TABLE.items():
        if trigger not in _AUDITED:
            core.alerts.condition(trigger, rule.meaning if trigger in found else None)


def _tell(core: Core, found: frozenset[Trigger]) -> None:
    _alert(core, found)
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
    response.objection = amendments.objection(core)
    response.low_variance.extend(variance.low_topics(core))


def hear_peer(core: Core, peer: str, response: HeartbeatResponse) -> None:
    """Take the papers in a heartbeat, and look at what they and the peer give away."""
    restrictions, network = core.restrictions, core.network
    restrictions.objections[peer] = response.objection[:32]
    if response.papers:
        for filing in restrictions.motions.merge(response.papers, peer):
            item, book = filing.item, restrictions.book
            if (
                item
                and filing.paper.WhichOneof("content") in ("node_vote", "pledge")
                and book.backers(item.motion.digest, network)
                and not book.was_ever_approved(item, network)
            ):
                restrictions.raise_alarm(Trigger.UNDER_APPROVED)
        restrictions.follow_strict_step()
        amendments.follow(core)
    with suppress(Unavailable):  # on a full disk, the statements behind this must still be taken
        variance.hear(core, peer, response.low_variance)
    chartered = leaves.digest_of(_chartered(network))
    if response.charter == network.charter.digest and response.parameters != chartered:
        restrictions.raise_alarm(Trigger.PEER_DRIFT)
