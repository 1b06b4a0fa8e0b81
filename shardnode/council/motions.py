"""What members ask of a node about motions: to take theirs, and to show the agenda."""

from collections.abc import Iterator
from contextlib import contextmanager

from governance.rules.council import break_glass, effects, motions, pauses
from governance.rules.council.effects import State
from governance.rules.council.motions import Item, Stamp
from governance.rules.network import amendments, weaknesses
from governance.rules.timekeeping import Moment
from seedwire.crypto import signing
from seedwire.durations import DAY, MINUTE
from seedwire.errors import DeepSeedError, Invalid, Refused, Unavailable
from seedwire.limits import MAX_MEMBERS, MAX_MOTIONS_A_DAY, MIB
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_CO, ROLE_SC
from seedwire.v1.signed_pb2 import Signed
from shardnode.council import emergencies
from shardnode.council.attendance import Attendance
from shardnode.state.core import Core
from shardnode.state.inquiries import verify_inquiry

_MAX_PAPERS = 2 * MAX_MEMBERS


def _signers(paper: pb.Paper) -> set[bytes]:
    """A paper with a second signature is refused, so the rest are not worth the lock's time."""
    kinds = paper.motion, paper.assent, paper.check_in
    return {each.key for signed in kinds for each in signed.signatures[:1]}


class MotionCalls:
    """It refuses, with a reason, what would have no effect. From a peer, that is filed as void."""

    def __init__(self, core: Core, attendance: Attendance) -> None:
        self._core, self._attendance = core, attendance
        self._spoiled_at: dict[bytes, int] = {}
        """By member. Undoing half a tabling reloads the motion book, under the node's one lock."""

    def table(self, request: pb.TableRequest) -> pb.TableResponse:
        core = self._core
        if not 0 < len(request.papers) <= _MAX_PAPERS:
            raise Invalid(f"table 1 to {_MAX_PAPERS} papers at once")
        with core.restrictions.motions.filing(), self._rationing_failures(request) as filed:
            for paper in request.papers:
                if paper.HasField("motion"):
                    self._admit_motion(paper.motion)
                elif paper.HasField("assent"):
                    self._admit_assent(paper.assent)
                elif paper.HasField("check_in"):
                    issued_ms = signing.parse(pb.CheckIn, paper.check_in.body).issued_ms
                    self._check_date(issued_ms, motions.LIFE)
                else:
                    raise Invalid("only motions and assents can be tabled, and check-ins")
                if core.restrictions.motions.file(paper):
                    filed |= _signers(paper)
        core.restrictions.follow_strict_step()
        return pb.TableResponse(edition=core.network.edition)

    @contextmanager
    def _rationing_failures(self, request: pb.TableRequest) -> Iterator[set[bytes]]:
        """A paper that comes alone, as a pause does, leaves nothing to undo."""
        now, filed = self._core.now().odometer, set[bytes]()
        lately = {key for key, at in self._spoiled_at.items() if now - at < MINUTE}
        if any(_signers(paper) & lately for paper in request.papers[:-1]):
            raise Refused("a tabling of this member failed a moment ago: wait a minute", ["rate"])
        try:
            yield filed
        except DeepSeedError:
            self._spoiled_at.update(dict.fromkeys(filed, now))
            raise

    def _check_date(self, issued_ms: int, life: int) -> None:
        if not -motions.PROMPT <= self._core.now().wall - issued_ms < max(life, motions.PROMPT):
            raise Invalid("it is too old, or dated in the future: check the clock, and sign again")

    def _admit_motion(self, signed: Signed) -> None:
        core, book, now = self._core, self._core.restrictions.book, self._core.now()
        if signing.digest(pb.Motion, core.network.id, signed.body) in book.items:
            return
        item = book.examine(signed, core.network, now)
        is_pause = item.kind == "pause"
        self._check_date(
            item.body.issued_ms, core.parameters.pause_ttl_ms if is_pause else item.life
        )
        if item.void:
            raise Refused(item.void, ["motion"])
        if is_pause:
            return
        proposal = item.proposal
        if proposal and (why := weaknesses.objection(proposal.parent, proposal.charter)):
            raise Invalid(why)
        if not core.reserve.allows(MIB):
            raise Unavailable("the node's disk is full: its operator must free space")
        mine = (each for each in book.items.values() if each.motion.signer == item.motion.signer)
        if sum(each.stamp.held_for(now) < DAY for each in mine) >= MAX_MOTIONS_A_DAY:
            raise Refused(f"a member may move {MAX_MOTIONS_A_DAY} motions in a day: wait", ["rate"])

    def _admit_assent(self, signed: Signed) -> None:
        core, book = self._core, self._core.restrictions.book
        assent = amendments.verify_assent(signed, core.network.charter, core.network.id)
        item = book.item(assent.body.motion)
        if any(each.digest == assent.digest for each in item.assents):
            return
        stamp = Stamp(book.revision, core.now(), assent.body.issued_ms)
        activates = assent.body.stance == pb.STANCE_ACTIVATE
        self._check_date(stamp.issued_ms, item.body.break_glass.ttl_ms if activates else item.life)
        if activates and item.kind == "break_glass" and not item.activated:
            others, charter = book.of_kind["break_glass"], core.network.charter
            if objection := item.void or break_glass.objection(item, stamp, others, charter):
                raise Refused(objection, ["break_glass"])
        is_spare = item.carried and assent.body.stance == pb.STANCE_APPROVE
        if not activates and not is_spare and (item.needs is None or item.is_settled(stamp)):
            raise Invalid(
                "the motion is past approving and declining: see `deepseed council withdraw`"
            )

    def agenda(self, request: pb.AgendaRequest) -> pb.AgendaResponse:
        core, is_member = self._core, request.HasField("inquiry")
        members = core.network.charter.members
        asker = verify_inquiry(core, request.inquiry, members) if is_member else b""
        response, size = pb.AgendaResponse(edition=core.network.edition), 0
        with core.db.locked():
            book, now = core.restrictions.book, core.now()
            items = book.items.values() if is_member else book.amendments(core.network)
            for item in sorted(items, key=lambda each: each.motion.digest):
                state, left = effects.state(item, book, core.network, now)
                is_shown = state is not State.OVER if is_member else state in effects.APPROVED
                if is_shown and item.motion.digest > request.after:
                    if size > MIB:
                        response.more = True
                        break
                    response.items.append(self._shown(item, state, left, now))
                    size += response.items[-1].ByteSize()
            if is_member:
                response.alarms.extend(pb.Paper(alarm=r.alarm.signed) for r in book.open_alarms())
                siblings = (book.siblings[digest] for digest in book.open_siblings())
                response.alarms.extend(pb.Paper(sibling=each) for each in siblings)
                response.co_pause_wait_ms, response.sc_pause_wait_ms = (
                    pauses.wait(role, book.of_kind["pause"], core.network.parameters, now)
                    for role in (ROLE_CO, ROLE_SC)
                )
                silences = self._attendance.silences()
                response.silences_ms.update({key.hex(): ms for key, ms in silences.items()})
                lost = effects.discarded(asker, book, core.network, now)
                response.discarded.extend(each.motion.digest for each in lost)
        return response

    def _shown(self, item: Item, state: State, left: int, now: Moment) -> pb.AgendaItem:
        core, digest = self._core, item.motion.digest
        book = core.restrictions.book
        voted = core.name in book.backers(digest, core.network)
        return pb.AgendaItem(
            digest=digest,
            motion=item.motion.signed,
            assents=[each.signed for each in item.assents],
            state=state,
            left_ms=left,
            done=voted or emergencies.is_done(core, digest),
            left_if_lifted_ms=effects.left_if_lifted(item, book, now)
            if item.kind == "pause"
            else 0,
        )
