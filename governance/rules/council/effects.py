"""What the motions in a motion book amount to at one moment."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum

from governance.rules.council import break_glass, pauses, sentinel
from governance.rules.council.motion_book import MotionBook
from governance.rules.council.motions import Item, Stamp
from governance.rules.council.sentinel import Trigger
from governance.rules.network.directory import Network
from governance.rules.timekeeping import Moment
from seedwire.durations import DAY
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO

MOVE_LIFE = 7 * DAY  # time to move a full node's shards; to keep them away, remove the node

_OF_MEASURE = {pb.MEASURE_FREEZE: Trigger.FREEZE, pb.MEASURE_STABILISE: Trigger.STABILISING}


class State(StrEnum):
    OPEN = "needs approvals"
    DEADLOCKED = "deadlocked"
    DELAYED = "waits for its delay"
    FROZEN = "frozen by a rival"
    VOTING = "waits for the nodes' votes"
    ARMED = "needs two activations"
    IN_FORCE = "in force"
    REVIEW_DUE = "needs its review"
    REVIEW_OVERDUE = "review overdue"
    REVIEWED = "reviewed"
    OVER = "over"


UNDECIDED = (State.OPEN, State.DEADLOCKED)
APPROVED = (State.DELAYED, State.FROZEN, State.VOTING)
"""The states of an amendment that has its approvals, and is not yet in force."""


def left(item: Item, book: MotionBook, now: Moment) -> int:
    """For how much longer a motion is in force."""
    if item.kind == "pause":
        return pauses.left(item, book.renewals.get(item.motion.digest, ()), now)
    if item.kind == "break_glass":
        return break_glass.left(item, now)
    if item.carried is None or item.closed:
        return 0
    if item.kind == "move":
        return max(MOVE_LIFE - item.carried.age(now), 0)
    if item.kind == "concern":
        is_aegis = sentinel.TABLE[Trigger(item.body.concern.trigger)].aegis
        life = sentinel.aegis_life(item.parameters) if is_aegis else sentinel.REPORT_LIFE
        return max(life - item.carried.elapsed(now), 0)
    return 0


def left_if_lifted(pause: Item, book: MotionBook, now: Moment) -> int:
    """What its mover cannot take back: the time that the council has added to a pause."""
    lifted = pause.closed or Stamp(book.revision, now, now.wall)
    return left(replace(pause, closed=lifted), book, now)


def discarded(mover: bytes, book: MotionBook, network: Network, now: Moment) -> list[Item]:
    """A member's amendments that lost to another, until they lapse or the member moves a later one."""
    own = [each for each in book.of_kind["amendment"] if each.motion.signer == mover]
    enacted = {each.motion.digest for each in network.amendments}
    return [
        each
        for each in own
        if each.body.amendment.parent == own[-1].body.amendment.parent != network.head
        and each.motion.digest not in enacted
        and each.over_for(now) is None
    ]


def triggers(book: MotionBook, network: Network, now: Moment) -> Iterator[Trigger]:
    for item in book.items.values():
        if item.deadlock_left(now) and not _is_superseded(item, network):
            yield Trigger.DEADLOCK
        if item.activated and not item.closed:
            yield Trigger.BREAK_GLASS
            if break_glass.is_overdue(item, now):
                yield Trigger.REVIEW_OVERDUE
        if left(item, book, now):
            yield from _while_in_force(item)
    if len(book.contenders(network, now)) > 1:
        yield Trigger.RIVAL_AMENDMENTS
    if book.open_siblings():
        yield Trigger.CHARTER_FORK


def _is_superseded(item: Item, network: Network) -> bool:
    return item.proposal is not None and item.body.amendment.parent != network.head


def _while_in_force(item: Item) -> Iterator[Trigger]:
    if item.kind == "pause":
        yield Trigger.PROTECTION_PAUSE if item.body.pause.role == ROLE_CO else Trigger.SAFETY_PAUSE
    elif item.kind == "concern":
        yield Trigger(item.body.concern.trigger)
    elif item.body.break_glass.measure in _OF_MEASURE:
        yield _OF_MEASURE[item.body.break_glass.measure]


def vacated(book: MotionBook, network: Network, now: Moment) -> set[str]:
    """The nodes that shards must leave. An order that would leave them nowhere to go waits."""
    orders = [
        *(
            (item, item.body.break_glass.nodes)
            for item in book.of_kind["break_glass"]
            if item.body.break_glass.measure == pb.MEASURE_REDISTRIBUTE
        ),
        *((item, item.body.move.nodes) for item in book.of_kind["move"]),
    ]
    names: set[str] = set()
    for item, nodes in orders:
        if left(item, book, now) and network.charter.placement(without=names.union(nodes)):
            names.update(nodes)
    return names


def state(item: Item, book: MotionBook, network: Network, now: Moment) -> tuple[State, int]:
    """A motion's state, with the time until it ends by itself, or zero."""
    if remaining := left(item, book, now):
        return State.IN_FORCE, remaining
    if item.activated:
        if item.closed:
            return State.REVIEWED, 0
        due = item.body.break_glass.ttl_ms + break_glass.REVIEW_WITHIN - item.activated.elapsed(now)
        return (State.REVIEW_DUE, due) if due > 0 else (State.REVIEW_OVERDUE, 0)
    if item.closed or item.void or item.has_failed(now) or _is_superseded(item, network):
        return State.OVER, 0
    if item.deadlocked:
        return State.DEADLOCKED, item.deadlock_left(now)
    if item.proposal and book.is_given_up(item, network, now):
        return State.OVER, 0
    if item.carried is None:
        return _until(State.OPEN, item.life - item.stamp.elapsed(now))
    if item.kind == "break_glass":
        return _until(State.ARMED, break_glass.ACTIVATE_WITHIN - item.carried.elapsed(now))
    if item.proposal is None:
        return State.OVER, 0
    if len(book.contenders(network, now)) > 1:
        return State.FROZEN, 0
    delay = network.parameters.change_delay_ms - item.carried.held_for(now)
    return (State.DELAYED, delay) if delay > 0 else (State.VOTING, 0)


def _until(current: State, remaining: int) -> tuple[State, int]:
    return (current, remaining) if remaining > 0 else (State.OVER, 0)
