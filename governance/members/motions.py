"""A member at work on motions: finding them, signing them, and handing them to the nodes."""

import secrets
from collections.abc import Iterable
from typing import Any

from governance.client import agenda
from governance.client.agenda import Agenda, Tabled
from governance.client.nodes import Nodes
from governance.members.member import MemberSession
from governance.rules.council import motions
from governance.rules.council.sentinel import TABLE
from governance.rules.network import amendments, weaknesses
from governance.rules.network.amendments import Proposal
from governance.rules.network.directory import Network
from seedwire import ids
from seedwire.crypto.signing import Verified
from seedwire.errors import Invalid, Refused, Unavailable
from seedwire.limits import MAX_NODES
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb
from seedwire.words import as_words

NO_REASON = "No reason was given."


def read(member: MemberSession) -> Agenda:
    return agenda.read(member.nodes, member.inquiry)


def match(typed: str, known: Iterable[bytes], what: str = "request") -> bytes | None:
    """By an id, the start of an id, or its words."""
    words = " ".join(typed.lower().replace(",", " ").replace("-", " ").split())
    if " " in words:
        return next((each for each in known if as_words(each) == words), None)
    return ids.match(ids.clean(typed, what), known, what)


def find(member: MemberSession, typed: str) -> Tabled:
    tabled = {each.motion.digest: each for each in read(member).motions}
    digest = match(typed, tabled)
    if digest is None:
        raise Invalid("no such motion is open: see `deepseed council pending`")
    return tabled[digest]


def _motion(member: MemberSession, reason: str, **business: Any) -> Verified[pb.Motion]:
    network, key = member.nodes.network, member.key.signing
    try:
        body = pb.Motion(
            mover_key=key.public,
            issued_ms=member.clock.wall(),
            nonce=secrets.token_bytes(16),
            reason=reason,
            **business,
        )
    except UnicodeError:
        raise Invalid("the text is not valid Unicode: type it again") from None
    return amendments.verify_motion(key.sign(body, network.id), network.charter, network.id)


def examine(member: MemberSession, amendment: pb.Amendment) -> Proposal:
    """Check an amendment as the nodes would. Nothing leaves this machine."""
    return _proposal(_motion(member, NO_REASON, amendment=amendment), member.nodes.network)


def _proposal(motion: Verified[pb.Motion], network: Network) -> Proposal:
    proposal = motions.propose(motion, network)
    if why := weaknesses.objection(proposal.parent, proposal.charter):
        raise Invalid(why)
    return proposal


def move(member: MemberSession, reason: str, **business: Any) -> tuple[str, list[str]]:
    """Table a motion, with its mover's approval. Returns its id, and the nodes that took it."""
    network, motion = member.nodes.network, _motion(member, reason, **business)
    body = motion.body
    if body.HasField("amendment"):
        _proposal(motion, network)
    else:
        motions.check(body, network.charter)
    papers = [pb.Paper(motion=motion.signed)]
    if body.HasField("amendment") or motions.needs(body):
        papers.append(_assent(member, motion.digest, pb.STANCE_APPROVE, body.issued_ms))
    return motion.digest.hex(), table(member.nodes, pb.TableRequest(papers=papers))


def assent(member: MemberSession, tabled: Tabled, stance: pb.Stance) -> list[str]:
    """Dated after this member's last word on the motion, whatever their clock says."""
    own = [a.issued_ms + 1 for a in tabled.assents if a.member_key == member.key.signing.public]
    paper = _assent(member, tabled.motion.digest, stance, max([member.clock.wall(), *own]))
    return table(member.nodes, pb.TableRequest(papers=[paper]))


def _assent(member: MemberSession, motion: bytes, stance: pb.Stance, issued_ms: int) -> pb.Paper:
    key = member.key.signing
    body = pb.Assent(motion=motion, member_key=key.public, stance=stance, issued_ms=issued_ms)
    return pb.Paper(assent=key.sign(body, member.nodes.network.id))


def review_of(member: MemberSession, typed: str) -> pb.Review:
    """Of a trigger's alarms, by its name; or of a motion."""
    name = typed.strip().lower().replace("-", "_")
    if name not in TABLE:
        tabled = find(member, typed)
        if tabled.kind == "pause":
            raise Invalid("a review does not end a pause: it expires, or its mover withdraws it")
        return pb.Review(subjects=[tabled.motion.digest])
    alarms = next((each for t, each in read(member).alarms.items() if t == name), None)
    if not alarms:
        raise Invalid(f"no {name} alarm waits for a review: see `deepseed council pending`")
    return review_of_alarms(name, alarms)


def review_of_alarms(trigger: str, alarms: Iterable[bytes]) -> pb.Review:
    return pb.Review(trigger=trigger, subjects=sorted(alarms)[:MAX_NODES])


def table(nodes: Nodes, request: pb.TableRequest) -> list[str]:
    """Returns the nodes that took the papers. They pass them on to the rest."""
    threshold = nodes.network.charter.body.threshold
    answers = nodes.ask(rpc.TABLE, request, lambda so_far: len(so_far.good) >= threshold)
    if len(answers.good) >= threshold:
        return sorted(answers.good)
    errors = [e for e in answers.refusals.values() if not isinstance(e, Unavailable)]
    if errors and not answers.good:
        gates = sorted({gate for e in errors if isinstance(e, Refused) for gate in e.gates})
        message = f"the nodes did not take it ({answers.why()})"
        raise Refused(message, gates) if gates else Invalid(message)
    raise Unavailable(
        f"only {len(answers.good)} nodes took it ({answers.why()}). Those pass it on as the others "
        "come back: see `deepseed council pending` before you try again"
    )
