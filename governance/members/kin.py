"""One of a participant's kin, voting on a request. They see its timers, and never a share."""

from governance.client.nodes import Nodes
from governance.members.keys import MemberKey
from governance.members.member import MemberSession, cast
from governance.rules.seeds import gates, votes
from seedwire import ids
from seedwire.clock import Clock
from seedwire.errors import Invalid, Unavailable
from seedwire.net import rpc
from seedwire.v1.node_pb2 import PendingRequest, WakeStatus
from seedwire.v1.wake_pb2 import Verdict


class Delegate:
    def __init__(self, key: MemberKey, nodes: Nodes, clock: Clock) -> None:
        self._session = MemberSession(key, nodes, clock)

    def look_up(self, typed: str) -> WakeStatus:
        """The request as t nodes report it. Kin cannot list requests, so they need its whole id."""
        request, nodes = ids.clean(typed, "request"), self._session.nodes
        if len(request) < 64:
            raise Invalid("give the request's whole id, as the participant sent it")
        nodes.refresh()
        only, threshold = bytes.fromhex(request), nodes.network.charter.body.threshold
        calls = {
            name: nodes.call(
                name, rpc.PENDING, PendingRequest(inquiry=self._session.inquiry(name), only=only)
            )
            for name in nodes.network.cards
        }
        answers = nodes.gatherer.gather(calls, lambda so_far: len(so_far.good) >= nodes.most)
        statuses = [page.wakes[0].status for page in answers.good.values() if page.wakes]
        if len(statuses) >= threshold:
            return WakeStatus(
                request=only,
                shut=gates.failing([set(each.shut) for each in statuses], threshold),
                lock_left_ms=sorted(each.lock_left_ms for each in statuses)[threshold - 1],
            )
        if len(answers.good) < nodes.most:
            raise Unavailable(f"too few nodes answered ({answers.why()}). Try again")
        raise Invalid("no open request with that id names you as kin: check the id and --key")

    def vote(self, typed: str, verdict: Verdict) -> WakeStatus:
        status, nodes, key = self.look_up(typed), self._session.nodes, self._session.key.signing
        now, parameters = self._session.clock.wall(), nodes.network.parameters
        body = votes.new(key.public, status.request, verdict, status.lock_left_ms, now, parameters)
        cast(nodes, key.sign(body, nodes.network.id))
        return status
