"""One motion at one node: its form, the class that it needs, and how the members stand on it."""

from collections import Counter
from dataclasses import dataclass, field

from governance.rules.council import sentinel
from governance.rules.network import amendments, approvals
from governance.rules.network.amendments import Proposal
from governance.rules.network.approvals import Class
from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from governance.rules.timekeeping import Moment
from seedwire import durations
from seedwire.crypto.signing import Verified
from seedwire.durations import DAY, MINUTE
from seedwire.errors import Invalid
from seedwire.limits import MAX_CHANGELOG, MAX_NODES
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO, ROLE_SC, Parameters

LIFE = 30 * DAY  # to gather its approvals
PROMPT = 10 * MINUTE
_MAX_ASSENTS = 8  # from one member: nodes keep them all


@dataclass(frozen=True)
class Stamp:
    """When a paper came to this node."""

    order: int
    seen: Moment
    issued_ms: int

    @property
    def is_late(self) -> bool:
        """Whether the paper was old when it came: signed offline, or while this node was away."""
        return self.seen.wall - self.issued_ms > PROMPT

    def held_for(self, now: Moment) -> int:
        """How long this node has had the paper. Delays use it, since no clock can shorten it."""
        return now.odometer - self.seen.odometer

    def elapsed(self, now: Moment) -> int:
        """How long a restriction has run: on the odometer, unless it was already old when it came."""
        return self.age(now) if self.is_late else self.held_for(now)

    def age(self, now: Moment) -> int:
        """How long a power has run, by whichever timer says longer."""
        return max(self.held_for(now), now.wall - self.issued_ms)

    def since(self, earlier: "Stamp") -> int:
        return earlier.elapsed(Moment(min(self.issued_ms, self.seen.wall), self.seen.odometer))


@dataclass(repr=False)
class Item:
    motion: Verified[pb.Motion]
    stamp: Stamp
    needs: Class | None
    """None if its mover's word is enough."""
    parameters: Parameters
    """Those in force when it came."""
    proposal: Proposal | None = None
    assents: list[Verified[pb.Assent]] = field(default_factory=list)
    carried: Stamp | None = None
    deadlocked: Stamp | None = None
    closed: Stamp | None = None
    """Withdrawn, or reviewed."""
    activated: Stamp | None = None
    void: str = ""
    """Why it has no effect, though it is genuine."""

    @property
    def body(self) -> pb.Motion:
        return self.motion.body

    @property
    def kind(self) -> str:
        return self.body.WhichOneof("business") or ""

    @property
    def life(self) -> int:
        return LIFE + (self.parameters.change_delay_ms if self.proposal else 0)

    def deadlock_left(self, now: Moment) -> int:
        if self.deadlocked is None or self.closed:
            return 0
        return max(self.parameters.deadlock_review_ms - self.deadlocked.elapsed(now), 0)

    def has_failed(self, now: Moment) -> bool:
        return bool(self.deadlocked and not self.closed) and not self.deadlock_left(now)

    def over_for(self, now: Moment) -> int | None:
        """How long ago the motion was closed, failed or lapsed. None if it still stands."""
        ends = [self.stamp.elapsed(now) - self.life]
        if self.closed:
            ends.append(max(self.closed.held_for(now), 0))
        elif self.deadlocked:
            ends.append(self.deadlocked.elapsed(now) - self.parameters.deadlock_review_ms)
        return max(ends) if max(ends) >= 0 else None

    def is_settled(self, stamp: Stamp) -> bool:
        """Whether an approval or decline that comes at `stamp` is too late to count."""
        review = self.parameters.deadlock_review_ms
        return bool(
            self.closed
            or (self.carried and not self.proposal)
            or stamp.since(self.stamp) >= self.life
            or (self.deadlocked and stamp.since(self.deadlocked) >= review)
        )

    def add(self, assent: Verified[pb.Assent], stamp: Stamp, council: Charter) -> None:
        """Count over the roster of this moment, on which a removed member no longer stands."""
        if Counter(each.signer for each in self.assents)[assent.signer] >= _MAX_ASSENTS:
            raise Invalid("this member has changed their mind on the motion too often")
        self.assents.append(assent)
        if self.needs is None or self.is_settled(stamp):
            return
        approving, declining = standing([each.body for each in self.assents])
        people = approvals.signers(council.body.members, approving)
        willing = [member for key, member in council.members.items() if key not in declining]
        self.carried = (self.carried or stamp) if approvals.satisfies(people, self.needs) else None
        # It takes two roles in favour, or one member could force safe-limited mode with any motion.
        is_stuck = (
            self.needs is Class.H
            and self.kind not in ("review", "withdrawal")
            and approvals.satisfies(people, Class.M)
            and not approvals.satisfies(willing, Class.H)
        )
        self.deadlocked = (self.deadlocked or stamp) if is_stuck else None

    def keys(self, stance: pb.Stance) -> set[bytes]:
        """The keys of everyone who has ever taken this stance."""
        return {each.signer for each in self.assents if each.body.stance == stance}


def standing(assents: list[pb.Assent]) -> tuple[set[bytes], set[bytes]]:
    """Who approves and who declines, by each member's latest word. A tie is a decline."""
    latest = {
        each.member_key: each.stance
        for each in sorted(assents, key=lambda each: (each.issued_ms, each.stance))
        if each.stance != pb.STANCE_ACTIVATE
    }
    approving = {key for key, stance in latest.items() if stance == pb.STANCE_APPROVE}
    return approving, latest.keys() - approving


def propose(motion: Verified[pb.Motion], network: Network) -> Proposal:
    if network.directory.ByteSize() + len(motion.signed.body) > MAX_CHANGELOG:
        raise Invalid("the changelog has no room for another amendment: found a new network")
    return amendments.check(motion, network.charters, network.head)


def needs(body: pb.Motion) -> Class | None:
    """The class that a motion needs. An amendment's follows instead from what it changes."""
    kind = body.WhichOneof("business")
    if kind in ("pause", "concern"):
        return None
    if kind == "review" and body.review.trigger:
        return sentinel.TABLE[sentinel.named(body.review.trigger)].review
    return Class.M if kind == "move" else Class.H


def check(body: pb.Motion, council: Charter) -> None:
    """Check the form of any motion but an amendment."""
    match body.WhichOneof("business"):
        case "pause":
            roles = {ROLE_CO, ROLE_SC}.intersection(council.members[body.mover_key].roles)
            if body.pause.role not in roles:
                raise Invalid("only an Ombud (CO) or a member of the Safety Council (SC) can pause")
        case "break_glass":
            _check_break_glass(body.break_glass, council)
        case "move":
            _check_vacating(list(body.move.nodes), council)
        case "concern":
            if not sentinel.TABLE[sentinel.named(body.concern.trigger)].reportable:
                names = ", ".join(t for t, rule in sentinel.TABLE.items() if rule.reportable)
                raise Invalid(f"a member can report one of {names}")
        case "review":
            subjects = body.review.subjects
            if needs(body) is None:
                raise Invalid("that trigger ends by itself, and needs no review")
            if not 0 < len(subjects) <= MAX_NODES or any(len(each) != 32 for each in subjects):
                raise Invalid(f"a review names 1 to {MAX_NODES} motions or alarms")
        case "pause_renewal" | "withdrawal":
            pass  # what they name is looked up in the motion book
        case _:
            raise Invalid("the motion asks for nothing")


def _check_break_glass(body: pb.BreakGlass, council: Charter) -> None:
    longest = council.parameters.break_glass_ttl_ms
    if not body.emergency or not body.measure:
        raise Invalid("break-glass needs an emergency class and an action")
    if not 0 < body.ttl_ms <= longest:
        raise Invalid(
            f"break-glass lasts for more than zero, and {durations.show(longest)} at most"
        )
    if body.measure == pb.MEASURE_REDISTRIBUTE:
        _check_vacating(list(body.nodes), council)
    elif body.measure == pb.MEASURE_ROTATE:
        _check_named(list(body.nodes), council)
    elif body.nodes:
        raise Invalid("only rotate and redistribute name nodes")


def _check_named(names: list[str], council: Charter) -> None:
    if len(council.listed(set(names))) != len(names):
        raise Invalid(f"name each node once, out of {', '.join(council.nodes)}")


def _check_vacating(names: list[str], council: Charter) -> None:
    _check_named(names, council)
    if not names:
        raise Invalid("name the nodes that shards must leave")
    if council.placement(without=names) is None:
        raise Invalid("the other nodes could not hold a seed by themselves: add a node first")
