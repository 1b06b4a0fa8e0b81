"""A contributor's steps on the wire, with none of a host's own checks, for trying nodes' checks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from governance.rules.collective import anchors, letters, relays
from governance.rules.network.directory import Network
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey, Verified
from seedwire.errors import Unavailable
from seedwire.net import channels, rpc
from seedwire.net.rpc import Method
from seedwire.v1 import relay_pb2 as pb
from seedwire.v1.collective_pb2 import Pass, Trail
from seedwire.v1.signed_pb2 import Signed


@dataclass(frozen=True)
class Posted:
    relay: str
    ticket: str
    reply_key: Secret


@dataclass(frozen=True)
class Contributor:
    network: Network
    admission: bytes
    opening: Verified[pb.EpochOpening]
    ask: Callable[[str, Method[Any, Any], Any], Any]
    """Calls a node, and raises its refusal."""

    def claim(self, relay: str, issuer: str, claim: Signed) -> list[bytes]:
        reply_key, context = Secret.random(), letters.to_issuer(self.network.id, issuer)
        letter = letters.seal(claim, reply_key, self.network.cards[issuer].inbox_key, context)
        request = pb.ForwardRequest(admission=self.admission, issuer=issuer, letter=letter)
        if not (reply := self.ask(relay, rpc.FORWARD, request).reply):
            raise Unavailable(f"{issuer} did not answer a claim")
        return list(_read(reply, reply_key).evaluated)

    def anchor(
        self,
        relay: str,
        member: SigningKey,
        sponsorship: Signed,
        topic: str,
        places: range | None = None,
    ) -> tuple[SigningKey, Trail]:
        """The anchor's key, and a trail with all but its value. By default the first issuers give it."""
        opening, key, tags = self.opening.body, SigningKey(Secret.random()), {}
        cohort = Pass.FromString(sponsorship.body).cohort
        for place in places or range(relays.majority(opening.issuers)):
            blinded = anchors.Blinded(opening, place, cohort, {topic: key.public})
            claim = pb.AnchorClaim(
                sponsorship=sponsorship, opening=self.opening.digest, blinded=blinded.elements
            )
            signed = member.sign(claim, self.network.id)
            tags[place] = blinded.tags(self.claim(relay, opening.issuers[place].node, signed))[
                topic
            ]
        return key, Trail(
            epoch=opening.epoch,
            topic=topic,
            cohort=cohort,
            anchor_key=key.public,
            anchor_tag=anchors.joint_tag(tags),
            issuers=tags,
            sequence=1,
        )

    def post(self, relay: str, trail: Signed, consent_expires_ms: int) -> Posted:
        reply_key, digest = Secret.random(), self.opening.digest
        request = pb.PostRequest(
            admission=self.admission,
            opening=digest,
            letter=letters.seal(
                trail, reply_key, self.opening.body.box_key, letters.to_collector(digest)
            ),
            consent_expires_ms=consent_expires_ms,
        )
        return Posted(relay, self.ask(relay, rpc.POST, request).ticket, reply_key)

    def receipt(self, posted: Posted) -> pb.TrailReceipt | None:
        """None while the letter waits. It raises the collector's refusal."""
        reply = self.ask(posted.relay, rpc.REDEEM, pb.RedeemRequest(ticket=posted.ticket)).reply
        if not reply:
            return None
        return self.network.from_node(_read(reply, posted.reply_key).receipt, pb.TrailReceipt).body


def _read(sealed: bytes, key: Secret) -> pb.Reply:
    reply = letters.read_reply(sealed, key)
    if reply.HasField("failure"):
        raise channels.from_failure(reply.failure)
    return reply
