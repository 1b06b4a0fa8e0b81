"""Checking in with the nodes: one anonymous question, whose answers keep the host up to date.

It brings the newest charter and cards, the time, the network's mode, and which nodes are silent.
Live memory does it by itself, because going dark cannot wait to learn any of these.
"""

from collections import Counter
from collections.abc import Iterable, Mapping

from governance.rules.network import placement
from seed.home.host import Host
from seedwire import durations
from seedwire.durations import DAY, MINUTE
from seedwire.net import rpc
from seedwire.v1.node_pb2 import ReportRequest, ReportResponse

_EVERY = DAY
_RETRY_AFTER = 10 * MINUTE
_STALE_AFTER = 30 * DAY
_ANSWERED = "answered"  # settings of the catalogue: how many nodes answered last time,
_HEARD_AT = "synced_at"  # and the day on which any last did
_OUTDATED = "nodes_outdated"


def check_in(host: Host) -> bool:
    """Returns whether any node answered."""
    host.time.check_again_in(_RETRY_AFTER)  # first, so that other workers do not all ask at once
    reports = host.nodes.ask(rpc.REPORT, ReportRequest())
    host.note(_ANSWERED, len(reports.good))
    if not reports.good:
        return False
    threshold = host.network.charter.body.threshold
    times = (each.wall_ms for each in reports.good.values() if each.clock_trusted and each.wall_ms)
    agreed = _agreed_time(times, threshold, host.network.parameters.clock_tolerance_ms)
    if agreed is not None:
        host.time.confirm(agreed)
        host.time.check_again_in(_EVERY)
    # Nodes of the first release report no time, and refuse a deed that speaks of Rest.
    outdated = sum(not report.wall_ms for report in reports.good.values())
    host.note(_OUTDATED, 1 if outdated and len(reports.good) - outdated < threshold else None)
    host.hear_modes(report.mode for report in reports.good.values())
    host.note_silent(reports.failed, answered=reports.good)
    host.note(_HEARD_AT, host.time.read().calendar // DAY * DAY)
    _note_margin(host, reports.good)
    return True


def _note_margin(host: Host, reports: Mapping[str, ReportResponse]) -> None:
    """Tell of a network whose outages leave it none to spare."""
    charter, body = host.network.charter, host.network.charter.body
    if len(reports) < body.threshold:  # it may be this host that is cut off
        return
    # A node that was merely slow to answer here is live if t of its peers say so.
    vouched = Counter(peer for report in reports.values() for peer in set(report.live_peers))
    live = {*reports, *(peer for peer, count in vouched.items() if count >= body.threshold)}
    nodes, floor = charter.listed(sorted(live)), charter.parameters.entropy_floor
    spare = placement.outages_survived(nodes, body.threshold, body.holders, floor)
    text = (
        f"only {len(nodes)} of the network's {len(charter.nodes)} nodes are up, and after one more "
        "outage no seed could wake: tell the council"
    )
    is_thin = not spare and len(nodes) < len(charter.nodes)
    host.events.condition("network", "margin", text if is_thin else None)


def check_in_if_due(host: Host) -> bool:
    """Returns whether it was due, and a node answered."""
    return host.time.read().is_check_due and check_in(host)


def check_in_if_stale(host: Host) -> None:
    """After a long absence, a seed could be sealed to keys or nodes that are no longer there."""
    time = host.time.read()
    is_set_back = time.doubted and time.wall < time.now - DAY  # then any time may have passed
    if is_set_back or _silence(host) > _STALE_AFTER:
        check_in_if_due(host)


def _silence(host: Host) -> int:
    """For how long no node has answered."""
    return host.time.read().calendar - int(host.noted(_HEARD_AT) or host.network_saved_at)


def _agreed_time(times: Iterable[int], threshold: int, tolerance: int) -> int | None:
    """The middle of t times that lie close together. At least one of any t nodes is honest."""
    ordered = sorted(times)
    groups = [ordered[start : start + threshold] for start in range(len(ordered) - threshold + 1)]
    close = [group for group in groups if group[-1] - group[0] <= tolerance]
    return close[0][threshold // 2] if close else None


def obstacle(host: Host) -> str:
    """What would keep a seed that was sealed now from being delivered. Empty if nothing would."""
    if not host.network.admits(host.admission):
        if host.network.has_issued(host.admission):
            return (
                "the council has revoked this home's admission token: ask it for a new network "
                "file, and run `deepseed network FILE`"
            )
        return "this home has no admission token: run `deepseed network FILE`"
    if (silence := _silence(host)) > _STALE_AFTER:
        return (
            f"no node has answered for {durations.show(silence // DAY * DAY)}, and in the end the "
            "nodes drop the keys that this home knows: connect it, and run `deepseed sync`"
        )
    if host.noted(_OUTDATED) and host.keyring.rests:
        return "the nodes run an older release: ask their operators to upgrade"
    answered = host.noted(_ANSWERED)
    if answered is not None and int(answered) < host.network.charter.body.threshold:
        return "too few nodes answer: check the connection, and run `deepseed sync`"
    return ""
