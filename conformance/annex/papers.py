"""Motions and assents, signed by hand and put to each node."""

from collections.abc import Iterable
from typing import Any

from conformance.annex.rig import Rig, accepted, nonce, wall
from seedwire.crypto import signing
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb


class Motion:
    def __init__(self, rig: Rig, mover: str, **business: Any) -> None:
        self._rig, self._mover, key = rig, mover, rig.key(mover)
        body = pb.Motion(
            mover_key=key.public,
            issued_ms=wall(),
            nonce=nonce(),
            reason="A conformance vector.",
            **business,
        )
        signed = key.sign(body, rig.network.id)
        self.digest = signing.digest(pb.Motion, rig.network.id, signed.body)
        self.tabled = self._table(pb.Paper(motion=signed))
        """At how many nodes."""

    def _table(self, paper: pb.Paper) -> int:
        return len(accepted(self._rig.each(rpc.TABLE, pb.TableRequest(papers=[paper]))))

    def assent(self, people: Iterable[str], stance: pb.Stance = pb.STANCE_APPROVE) -> None:
        for key in map(self._rig.key, people):
            body = pb.Assent(
                motion=self.digest, member_key=key.public, stance=stance, issued_ms=wall()
            )
            self._table(pb.Paper(assent=key.sign(body, self._rig.network.id)))

    def items(self, state: str) -> list[pb.AgendaItem]:
        """The motion, from each node at which it is in that state."""
        rig = self._rig
        answers = rig.all(rpc.AGENDA, lambda n: pb.AgendaRequest(inquiry=rig.inquiry("cc", n)))
        items = (item for answer in answers.values() for item in answer.items)
        return [item for item in items if item.digest == self.digest and item.state == state]

    def withdraw(self) -> None:
        Motion(self._rig, self._mover, withdrawal=pb.Withdrawal(motion=self.digest))
