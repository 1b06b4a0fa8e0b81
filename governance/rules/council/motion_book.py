"""All that one node knows of the council's business. It follows from the papers and their order."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from governance.rules.council import attendance, break_glass, motions, pauses, sentinel
from governance.rules.council.ballot import Ballot
from governance.rules.council.motions import Item, Stamp
from governance.rules.council.sentinel import Trigger
from governance.rules.network import amendments, approvals
from governance.rules.network.directory import Network
from governance.rules.timekeeping import Moment
from seedwire import durations
from seedwire.crypto import signing
from seedwire.crypto.signing import Verified
from seedwire.durations import HOUR
from seedwire.errors import Invalid
from seedwire.limits import KIB, MAX_MOTION_BYTES
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import CertifiedAmendment
from seedwire.v1.signed_pb2 import Signed

MAX_OPEN_SIBLINGS = 4  # one is proof enough


@dataclass(frozen=True, repr=False)
class Filing:
    """A paper that was new, as it is to be stored."""

    place: bytes
    """It replaces whatever had this place."""
    paper: pb.Paper
    item: Item | None = None


@dataclass(frozen=True, repr=False)
class Raised:
    alarm: Verified[pb.Alarm]
    stamp: Stamp


def _parent_of(certified: CertifiedAmendment) -> bytes:
    return signing.parse(pb.Motion, certified.motion.body).amendment.parent


class MotionBook:
    def __init__(self) -> None:
        self.items: dict[bytes, Item] = {}
        self.of_kind: defaultdict[str, list[Item]] = defaultdict(list)
        self.renewals: defaultdict[bytes, list[Item]] = defaultdict(list)
        self.node_votes: defaultdict[bytes, dict[str, Verified[pb.NodeVote]]] = defaultdict(dict)
        """By amendment, then by node."""
        self.renounced: defaultdict[bytes, set[str]] = defaultdict(set)
        self._ballots: dict[bytes, Ballot] = {}
        self.alarms: dict[tuple[str, Trigger], Raised] = {}
        self.siblings: dict[bytes, CertifiedAmendment] = {}
        self.reviewed: set[tuple[str, bytes]] = set()
        """Each trigger with the digest of an alarm or a sibling."""
        self.signed_at: dict[bytes, int] = {}
        """By member: the date of their latest motion, assent or check-in."""
        self.revision = 0
        self._spent: Counter[bytes] = Counter()

    def file(self, paper: pb.Paper, network: Network, now: Moment) -> Filing | None:
        """Returns None for what is known already. A paper that is refused changes nothing."""
        match paper.WhichOneof("content"):
            case "motion":
                filing = self._motion(paper.motion, network, now)
            case "assent":
                filing = self._assent(paper.assent, network, now)
            case "check_in":
                filing = self._check_in(paper.check_in, network, now)
            case "node_vote":
                filing = self._node_vote(paper.node_vote, network)
            case "pledge":
                filing = self._pledge(paper.pledge, network, now)
            case "alarm":
                filing = self._alarm(paper.alarm, network, now)
            case "sibling":
                filing = self._sibling(paper.sibling, network)
            case _:
                raise Invalid("this kind of paper is not known to this release: upgrade")
        self.revision += filing is not None
        return filing

    def item(self, digest: bytes) -> Item:
        if digest not in self.items:
            raise Invalid("no such motion is known here: see `deepseed council pending`")
        return self.items[digest]

    def _motion(self, signed: Signed, network: Network, now: Moment) -> Filing | None:
        if signing.digest(pb.Motion, network.id, signed.body) in self.items:
            return None
        item = self.examine(signed, network, now)
        self._hear(item.body.mover_key, item.body.issued_ms, now)
        self._spent[item.body.mover_key] += len(signed.body) + KIB
        self.items[item.motion.digest] = item
        self.of_kind[item.kind].append(item)
        if item.kind == "pause_renewal":
            self.renewals[item.body.pause_renewal.pause].append(item)
        if item.needs is None and not item.void:
            item.carried = item.stamp
            self._carry_out(item, item.stamp)
        return Filing(item.motion.digest, pb.Paper(motion=item.motion.signed), item)

    def examine(self, signed: Signed, network: Network, now: Moment) -> Item:
        """What a motion would be if it were filed now."""
        motion = amendments.verify_motion(signed, network.charter, network.id)
        body = motion.body
        if self._spent[body.mover_key] > MAX_MOTION_BYTES:
            raise Invalid(
                "this key has moved as much as nodes keep: amend the charter with a new one"
            )
        stamp = Stamp(self.revision, now, body.issued_ms)
        if body.HasField("amendment"):
            proposal = motions.propose(motion, network)
            return Item(motion, stamp, proposal.needs, network.parameters, proposal)
        motions.check(body, network.charter)
        item = Item(motion, stamp, motions.needs(body), network.parameters)
        if item.kind == "pause":
            if wait := pauses.wait(body.pause.role, self.of_kind["pause"], network.parameters, now):
                item.void = (
                    f"this role has paused too recently, and can again in {durations.show(wait)}: "
                    "ask the other role to pause, or Class H to renew that pause"
                )
        elif item.kind == "concern" and self._is_repeated(item):
            item.void = "this AEGIS trigger has fired within a day: use a pause or break-glass"
        elif item.kind == "pause_renewal":
            paused = self.item(body.pause_renewal.pause)
            if paused.kind != "pause" or paused.void:
                raise Invalid("only a pause can be renewed")
        elif item.kind == "withdrawal":
            self._examine_withdrawal(item, self.item(body.withdrawal.motion))
        return item

    def _is_repeated(self, concern: Item) -> bool:
        trigger = concern.body.concern.trigger
        return sentinel.TABLE[Trigger(trigger)].aegis and any(
            each.body.concern.trigger == trigger
            and not each.void
            and each.stamp.age(concern.stamp.seen) < sentinel.REPORT_LIFE
            for each in self.of_kind["concern"]
        )

    @staticmethod
    def _examine_withdrawal(item: Item, target: Item) -> None:
        is_own = target.body.mover_key == item.body.mover_key
        if target.kind == "pause" and not is_own:
            raise Invalid("only the member who paused can lift the pause")
        if target.kind in ("review", "withdrawal") and target.carried:
            raise Invalid("that motion has been carried out, and cannot be withdrawn")
        if target.activated:
            item.void = "that break-glass is in use: a review ends it"
        elif target.kind == "pause_renewal" and target.carried and is_own:
            item.void = "Class H has carried that renewal: another member must move its withdrawal"
        elif is_own:
            item.needs = None

    def _assent(self, signed: Signed, network: Network, now: Moment) -> Filing | None:
        digest = signing.digest(pb.Assent, network.id, signed.body)
        item = self.item(signing.parse(pb.Assent, signed.body).motion)
        if any(each.digest == digest for each in item.assents):
            return None
        assent = amendments.verify_assent(signed, network.charter, network.id)
        if assent.body.stance == pb.STANCE_ACTIVATE and item.kind != "break_glass":
            raise Invalid("only a break-glass is activated")
        stamp, was_carried = Stamp(self.revision, now, assent.body.issued_ms), item.carried
        item.add(assent, stamp, network.charter)
        self._hear(assent.signer, stamp.issued_ms, now)
        if item.carried and not was_carried and not item.void:
            self._carry_out(item, stamp)
        is_waiting = item.kind == "break_glass" and not item.activated and not item.void
        if is_waiting and break_glass.has_dual_control(item, network.charter):
            others = self.of_kind["break_glass"]
            item.void = break_glass.objection(item, stamp, others, network.charter)
            item.activated = None if item.void else stamp
        return Filing(digest, pb.Paper(assent=assent.signed), item)

    def _check_in(self, signed: Signed, network: Network, now: Moment) -> Filing | None:
        """A node keeps one for each member, and replaces it at most once an hour."""
        check_in = attendance.verify(signed, network.charter, network.id)
        key, issued_ms = check_in.signer, check_in.body.issued_ms
        if issued_ms > now.wall + motions.PROMPT:
            raise Invalid("the check-in is dated in the future: check the clock, and sign again")
        if issued_ms < self.signed_at.get(key, 0) + HOUR:
            return None
        self._hear(key, issued_ms, now)
        return Filing(signing.sha256(b"check-in" + key), pb.Paper(check_in=check_in.signed))

    def _hear(self, key: bytes, issued_ms: int, now: Moment) -> None:
        self.signed_at[key] = max(self.signed_at.get(key, 0), min(issued_ms, now.wall))

    def _carry_out(self, item: Item, stamp: Stamp) -> None:
        review = item.body.review
        if item.kind == "withdrawal":
            target = self.items[item.body.withdrawal.motion]
            if not target.activated:  # only a review discharges a break-glass that was used
                target.closed = target.closed or stamp
        elif item.kind == "review" and review.trigger:
            self.reviewed.update((review.trigger, subject) for subject in review.subjects)
        elif item.kind == "review":
            for target in (self.items[each] for each in review.subjects if each in self.items):
                # Findings that were written before the use cannot be its review.
                is_early = target.activated and target.activated.order > item.stamp.order
                if target.kind != "pause" and not is_early:
                    target.closed = target.closed or stamp

    def _node_vote(self, signed: Signed, network: Network) -> Filing | None:
        vote = amendments.from_node(signed, pb.NodeVote, network.charter, network.id)
        node, digest = vote.body.node, vote.body.amendment
        item = self._child(digest, network)
        if node in (self.renounced if vote.body.never else self.node_votes)[digest]:
            return None
        if vote.body.never:
            self.renounced[digest].add(node)
        else:
            self.node_votes[digest][node] = vote
        return Filing(vote.digest, pb.Paper(node_vote=vote.signed), item)

    def _pledge(self, signed: Signed, network: Network, now: Moment) -> Filing | None:
        pledge = amendments.from_node(signed, pb.Pledge, network.charter, network.id)
        item = self._child(pledge.body.amendment, network)
        if not self.ballot(network).add(pledge.body, now.odometer):
            return None
        return Filing(pledge.digest, pb.Paper(pledge=pledge.signed), item)

    def _child(self, digest: bytes, network: Network) -> Item:
        item = self.item(digest)
        if item.body.amendment.parent != network.head:
            raise Invalid("the vote is not on an amendment of the active charter")
        return item

    def ballot(self, network: Network) -> Ballot:
        """The nodes' pledges for the amendments to the active charter."""
        return self._ballots.setdefault(network.head, Ballot(amendments.majority(network.charter)))

    def backers(self, amendment: bytes, network: Network) -> set[str]:
        """The nodes that have pledged or voted for an amendment."""
        return self.ballot(network).backers(amendment).union(self.node_votes[amendment])

    def binds_its_voters(self, amendment: Item, network: Network, now: Moment) -> bool:
        """Whether a node that voted for this amendment must back no other.

        Nodes of 0.1.0 voted with no ballot, so their votes can be split for good. Such a vote is
        spent once too many nodes have renounced the amendment, or once that has been over for
        `repair_after`: a node that had a certificate has then had its time to show it.
        """
        digest, over_for = amendment.motion.digest, amendment.over_for(now)
        return self.ballot(network).decided() == digest or not (
            amendments.can_never_win(network.charter, self.renounced[digest])
            or (over_for is not None and over_for >= network.parameters.repair_after_ms)
        )

    def _alarm(self, signed: Signed, network: Network, now: Moment) -> Filing | None:
        alarm = amendments.from_node(signed, pb.Alarm, network.charter, network.id)
        key = alarm.body.node, sentinel.named(alarm.body.trigger)
        held = self.alarms[key].alarm if key in self.alarms else None
        if held and (held.body.serial, held.digest) >= (alarm.body.serial, alarm.digest):
            return None
        self.alarms[key] = Raised(alarm, Stamp(self.revision, now, alarm.body.issued_ms))
        return Filing("alarm/{}/{}".format(*key).encode(), pb.Paper(alarm=alarm.signed))

    def _sibling(self, certified: CertifiedAmendment, network: Network) -> Filing | None:
        amendments.check_size(certified.motion)
        digest = signing.digest(pb.Motion, network.id, certified.motion.body)
        if digest in self.siblings or len(self.open_siblings()) >= MAX_OPEN_SIBLINGS:
            return None
        # One for each parent. Whoever has its retired keys could sign a new one after every review.
        if _parent_of(certified) in map(_parent_of, self.siblings.values()):
            return None
        self.siblings[digest] = network.verify_sibling(certified).certificate
        return Filing(b"sibling/" + digest, pb.Paper(sibling=self.siblings[digest]))

    def open_siblings(self) -> list[bytes]:
        return [each for each in self.siblings if (Trigger.CHARTER_FORK, each) not in self.reviewed]

    def has_dropped(self, network: Network, sibling: CertifiedAmendment) -> bool:
        """Whether a review has dropped our side of the fork at `sibling`, and not the other."""
        theirs = signing.digest(pb.Motion, network.id, sibling.motion.body)
        if theirs not in self.open_siblings():
            return False
        return any(
            (Trigger.CHARTER_FORK, ours.motion.digest) in self.reviewed
            for ours in network.amendments
            if ours.motion.body.amendment.parent == _parent_of(sibling)
        )

    def open_alarms(self) -> Iterator[Raised]:
        """The alarms that wait for a review."""
        for (_, trigger), raised in self.alarms.items():
            if (
                sentinel.TABLE[trigger].review
                and (trigger, raised.alarm.digest) not in self.reviewed
            ):
                yield raised

    def amendments(self, network: Network) -> list[Item]:
        """The amendments that have been moved to the active charter."""
        return [i for i in self.of_kind["amendment"] if i.body.amendment.parent == network.head]

    def contenders(self, network: Network, now: Moment) -> list[Item]:
        """The amendments that are fully approved and could still win. Two are rivals."""
        return [
            item
            for item in self.amendments(network)
            if item.carried and not self.is_given_up(item, network, now)
        ]

    def is_given_up(self, amendment: Item, network: Network, now: Moment) -> bool:
        return amendment.over_for(now) is not None or amendments.can_never_win(
            network.charter, self.renounced[amendment.motion.digest]
        )

    def was_ever_approved(self, amendment: Item, network: Network) -> bool:
        people = approvals.signers(network.charter.body.members, amendment.keys(pb.STANCE_APPROVE))
        return approvals.satisfies(people, amendment.needs or approvals.Class.H)
