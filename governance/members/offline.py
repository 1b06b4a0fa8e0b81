"""Signing on a machine that has no network: the nodes' answers come in a file, and so do signatures."""

from concurrent.futures import Future
from typing import Any

from governance.client.nodes import Nodes
from governance.members import motions
from governance.members.keys import MemberKey
from governance.members.member import cast
from governance.rules.network.directory import Network
from seedwire.crypto import signing
from seedwire.errors import DeepSeedError, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.net.rpc import Method, Q, R
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import Card, Directory
from seedwire.v1.node_pb2 import CastRequest, DescribeResponse, PendingRequest
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.wake_pb2 import Inquiry

_MAX_PAGES = 20


def reading_pass(key: MemberKey, network: Network, now: int, valid: int) -> pb.ReadingPassFile:
    def inquiry(node: str) -> Inquiry:
        return Inquiry(node=node, asker_key=key.signing.public, issued_ms=now, valid_ms=valid)

    signed = {node: key.signing.sign(inquiry(node), network.id) for node in network.charter.nodes}
    return pb.ReadingPassFile(inquiries=signed)


def fetch(nodes: Nodes, reading: pb.ReadingPassFile) -> pb.AgendaFile:
    """On a machine that has the network, and not the key."""
    nodes.refresh()
    document, why = pb.AgendaFile(directory=nodes.network.directory), "it names none of them"
    for name, inquiry in reading.inquiries.items():
        document.member_key = signing.parse(Inquiry, inquiry.body).asker_key
        try:
            _record(nodes, name, rpc.PENDING, PendingRequest(inquiry=inquiry), document)
            _record(nodes, name, rpc.AGENDA, pb.AgendaRequest(inquiry=inquiry), document)
        except DeepSeedError as error:
            why = str(error)
    if len({each.node for each in document.answers}) < nodes.network.charter.body.threshold:
        raise Unavailable(f"too few nodes took the pass ({why}). Try again, or make a new pass")
    return document


def _record(
    nodes: Nodes, name: str, method: Method[Any, Any], request: Any, document: pb.AgendaFile
) -> None:
    for _ in range(_MAX_PAGES):
        page = nodes.call(name, method, request).result()
        document.answers.add(
            node=name, method=method.name, after=request.after, response=page.SerializeToString()
        )
        is_wakes = method is rpc.PENDING
        listed = (
            [w.status.request for w in page.wakes] if is_wakes else [i.digest for i in page.items]
        )
        if not (page.more and listed):
            return
        request.after = listed[-1]


class Briefcase:
    """A Transport that answers from an agenda file, and keeps what would have been sent."""

    def __init__(self, agenda: pb.AgendaFile, network: Network) -> None:
        if agenda.directory.founding != network.founding:
            raise Invalid("the agenda file is of another network: check --network")
        self._agenda = agenda
        self.network = network.updated(agenda.directory)
        self.signatures = pb.SignaturesFile(network=network.id)

    def call(
        self, card: Card, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        result: Future[R] = Future()
        try:
            result.set_result(
                signing.parse(method.response, self._answer(card.node, method, request))
            )
        except DeepSeedError as error:
            result.set_exception(error)
        return result

    def _answer(self, node: str, method: Method[Any, Any], request: object) -> bytes:
        votes, tablings = self.signatures.votes, self.signatures.tablings
        if isinstance(request, CastRequest):
            if request.vote not in votes:
                votes.append(request.vote)
            return b""
        if isinstance(request, pb.TableRequest):
            if request not in tablings:
                tablings.append(request)
            return b""
        if method is rpc.DESCRIBE:
            return DescribeResponse(directory=self._agenda.directory).SerializeToString()
        asked = node, method.name, getattr(request, "after", None)
        for each in self._agenda.answers:
            if (each.node, each.method, each.after) == asked:
                return each.response
        raise Unreachable("not in the agenda file")

    def probe(self, address: str) -> Directory:
        return self._agenda.directory

    def close(self) -> None:
        """There is no connection to close."""


def submit(nodes: Nodes, signatures: pb.SignaturesFile) -> int:
    """Hand over everything, even if one is refused. Sending a file again does no harm."""
    if signatures.network != nodes.network.id:
        raise Invalid("the signatures are for another network: check --network")
    failures: list[DeepSeedError] = []
    papers: list[pb.TableRequest | Signed] = [*signatures.tablings, *signatures.votes]
    for each in papers:
        try:
            if isinstance(each, pb.TableRequest):
                motions.table(nodes, each)
            else:
                cast(nodes, each)
        except DeepSeedError as error:
            failures.append(error)
    for first in failures[:1]:
        first.args = (f"{len(failures)} of {len(papers)} were not taken. The first: {first}",)
        raise first
    return len(papers)
