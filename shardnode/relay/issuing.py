"""Issuing anchors blindly, once to each member, and passing claims on to the other issuers."""

from contextlib import suppress

from governance.rules.collective import anchors, letters, relays
from seedwire.crypto import boxes, signing
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Refused
from seedwire.net import channels, rpc
from seedwire.v1 import relay_pb2 as pb
from seedwire.v1.signed_pb2 import Signed
from shardnode.relay.letterbox import check_token
from shardnode.relay.witness import Witness
from shardnode.state.core import Core


def _shelf(opening: bytes) -> int:
    """What an epoch's claims are filed under. Its number would not do: each collector starts at 1."""
    return int.from_bytes(opening[:7], "big")


class Issuing:
    def __init__(self, core: Core, witness: Witness) -> None:
        self._core, self._witness = core, witness

    def forward(self, request: pb.ForwardRequest) -> pb.ForwardResponse:
        """So the issuer sees the member's pass, and this node sees their address."""
        core = self._core
        check_token(core, request.admission)
        letters.check_size(request.letter)
        if not {core.name, request.issuer} <= set(relays.of(core.network)):
            raise Invalid("claims go only from one relay to another")
        if request.issuer in core.live():
            with suppress(DeepSeedError):
                call = core.call(request.issuer, rpc.ISSUE, pb.IssueRequest(letter=request.letter))
                return pb.ForwardResponse(reply=call.result().reply)
        return pb.ForwardResponse()

    def issue(self, _: str, request: pb.IssueRequest) -> pb.IssueResponse:
        core = self._core
        context = letters.to_issuer(core.network.id, core.name)
        letter = letters.read(request.letter, core.identity.open_envelope, context)
        try:
            reply = pb.Reply(evaluated=self._evaluate(letter.content))
        except DeepSeedError as error:
            reply = pb.Reply(failure=channels.as_failure(error))
        return pb.IssueResponse(reply=letters.seal_reply(reply, letter, letters.TAGS))

    def _evaluate(self, signed: Signed) -> list[bytes]:
        core, digest = self._core, signing.parse(pb.AnchorClaim, signed.body).opening
        opening = self._witness.open_epoch(digest).opening.body
        from voprf.ristretto import BlindedInput

        claim, shown = anchors.verify_claim(signed, opening.programme, core.network)
        topics = [topic.name for topic in opening.programme.topics]
        asked = {topic: each for topic, each in zip(topics, claim.blinded, strict=True) if each}
        try:
            inputs = {topic: BlindedInput.deserialize(each) for topic, each in asked.items()}
        except ValueError:
            raise Corrupt("the blinded anchors are malformed") from None
        core.check_quota(size=1)
        shelf = _shelf(digest)
        with core.db.writing():
            secret = self._witness.secret(self._witness.open_epoch(digest))
            for topic, blinded in asked.items():
                # Keyed hashes, so a row names no one once the secret is gone. It has no time.
                member, mark = (
                    boxes.derive(secret, "mark", topic.encode(), each, size=16).reveal()
                    for each in (shown.member_key, blinded)
                )
                core.db.rows("INSERT OR IGNORE INTO claims VALUES (?, ?, ?)", shelf, member, mark)
                # Asking for the same one again is harmless.
                query = "SELECT asked FROM claims WHERE epoch = ? AND member = ?"
                if core.db.value(query, shelf, member) != mark:
                    raise Refused("this participant already has this epoch's anchor", ["anchor"])
        return [
            anchors.evaluator(secret, topic, shown.cohort).evaluate(inputs[topic]).serialize()
            if topic in inputs
            else b""
            for topic in topics
        ]

    def sweep(self) -> None:
        """Free the space of claims whose secret is gone."""
        with self._core.db.locked():
            held = self._witness.held()
            shelf = _shelf(held.opening.digest) if held and held.is_open else -1
            for where in "epoch < ?", "epoch > ?":
                self._core.db.delete_some("claims", "epoch, member", where, shelf)
