"""Reading nodes' audit logs from outside: as an auditor, and as a member of the Privacy Council."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from governance.client.nodes import Nodes
from governance.members.member import MemberSession
from governance.rules.audit import checkpoints, leaves
from governance.rules.audit.inspection import Finding, Inspection
from governance.rules.audit.leaves import Leaf
from seedwire.clock import Clock
from seedwire.crypto import boxes, signing
from seedwire.errors import Corrupt, DeepSeedError, Invalid
from seedwire.net import rpc
from seedwire.v1 import audit_pb2 as pb
from seedwire.v1.charter_pb2 import ROLE_PC
from seedwire.v1.node_pb2 import DescribeRequest

_ROUNDS = 2  # one to gather what the witnesses hold, and one to confront each node with that
_MAX_ROUNDS = 20  # enough for two checkpoints from every witness of the largest roster
_MAX_PAGES = 100


def audit(nodes: Nodes, clock: Clock, remembered: Iterable[str] = ()) -> list[Inspection]:
    """`remembered` are the checkpoints of the last audit. An audit costs each node two queries."""
    nodes.refresh()
    network = nodes.network
    earlier = {c.node: c for c in (checkpoints.verify(note, network) for note in remembered)}
    logs = {name: Inspection(name, network, earlier.get(name)) for name in network.charter.nodes}
    for number in range(_MAX_ROUNDS):
        calls = {
            name: nodes.call(name, rpc.AUDIT, log.query())
            for name, log in logs.items()
            if not log.is_cut_short and (number < _ROUNDS or log.has_open_claims)
        }
        answers = nodes.gatherer.gather(calls, lambda _: False)
        for name in answers.failed:
            logs[name].findings.add(Finding.SILENT)
        for name, answer in answers.good.items():
            for checkpoint in logs[name].take(answer):
                # Later news from witnesses could go on for ever, and is the next audit's.
                if checkpoint.node == name or (number == 0 and checkpoint.node in logs):
                    logs[checkpoint.node].claim(checkpoint)
    for log in logs.values():
        _ask_for_former_sides(nodes, log)
        log.conclude(clock.wall())
    return list(logs.values())


def _ask_for_former_sides(nodes: Nodes, log: Inspection) -> None:
    """A node that rejoined after a fork has logged under charters that the auditor does not know."""
    while log.unexplained:
        digest = min(log.unexplained)
        call = nodes.call(log.node, rpc.DESCRIBE, DescribeRequest(former_parameters=digest))
        with suppress(DeepSeedError):
            log.explain(call.result().directory)
        if digest in log.unexplained:
            return


def witnessed(nodes: Nodes, node: str, stub: pb.Stub, seed_id: bytes) -> pb.LoggedEvent | None:
    """The stub with its place in the node's log, if a witnessed checkpoint covers it yet."""
    request = pb.InclusionRequest(index=stub.index, leaf=stub.leaf)
    with suppress(DeepSeedError):
        answer = nodes.call(node, rpc.INCLUSION, request).result()
        entry = pb.LoggedEvent(stub=stub, checkpoint=answer.checkpoint, path=answer.path)
        if leaves.verify_entry(entry, seed_id, nodes.network).node == node:
            return entry
    return None


@dataclass(frozen=True)
class Confidence:
    node: str
    leaf: Leaf
    text: str
    witnessed: bool


def confidences(session: MemberSession) -> tuple[list[Confidence], list[str]]:
    """What nodes have confided to this member, oldest first, and the nodes that failed to tell."""
    member = session.nodes.network.charter.members.get(session.key.signing.public)
    if member is None or ROLE_PC not in member.roles:
        raise Invalid("only a member of the Privacy Council can read these entries")
    found, failed = [], []
    for node in session.nodes.network.cards:
        try:
            found += _confided_by(session, node)
        except DeepSeedError:
            failed.append(node)
    return sorted(found, key=lambda each: each.leaf.hour), failed


def _confided_by(session: MemberSession, node: str) -> list[Confidence]:
    context = leaves.confidence_context(session.nodes.network, node)
    found, first = [], 0
    for _ in range(_MAX_PAGES):
        request = pb.ConfidencesRequest(inquiry=session.inquiry(node), first=first)
        page = session.nodes.call(node, rpc.CONFIDENCES, request).result()
        for box in page.boxes:
            stub = signing.parse(pb.Stub, boxes.unpad(session.key.box.open(box, context)))
            text, leaf = stub.subject.decode(errors="replace"), leaves.opened(stub, b"")
            found.append(
                Confidence(node, leaf, text, bool(witnessed(session.nodes, node, stub, b"")))
            )
        if not (first := page.next):
            return found
    raise Corrupt("the node's entries do not end")
