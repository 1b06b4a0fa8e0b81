"""Anchors: blind tokens (RFC 9497) that let a person count once in a topic, without being named.

The relays issue them, so the collector never hears of a claim. An anchor needs the tags of more
than half of the issuers. Any two such sets share an issuer, which serves a member only once.
"""

from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING

from governance.rules.network.directory import Network
from seedwire.crypto import boxes, signing
from seedwire.crypto.secret import Secret
from seedwire.errors import Corrupt, Invalid
from seedwire.extras import install_command
from seedwire.v1.collective_pb2 import Pass
from seedwire.v1.programme_pb2 import Programme
from seedwire.v1.relay_pb2 import AnchorClaim, EpochOpening
from seedwire.v1.signed_pb2 import Signed

if TYPE_CHECKING:
    from voprf.ristretto import Evaluator

BLINDED_SIZE = 32


def verify_pass(signed: Signed, programme: Programme, network: Network) -> Pass:
    def sponsor(body: Pass) -> list[bytes]:
        return [cohort.sponsor_key for cohort in programme.cohorts if cohort.name == body.cohort]

    return signing.verify(signed, Pass, network.id, sponsor).body


def verify_claim(
    signed: Signed, programme: Programme, network: Network
) -> tuple[AnchorClaim, Pass]:
    shown = verify_pass(signing.parse(AnchorClaim, signed.body).sponsorship, programme, network)
    claim = signing.verify(signed, AnchorClaim, network.id, lambda _: [shown.member_key]).body
    # The library would let trailing bytes through.
    is_sized = all(len(each) in (0, BLINDED_SIZE) for each in claim.blinded)
    if not is_sized or len(claim.blinded) != len(programme.topics):
        raise Corrupt("the blinded anchors are malformed")
    return claim, shown


def evaluator(secret: Secret, topic: str, cohort: str) -> "Evaluator":
    """An issuer has a key for each topic and cohort, so an anchor shows these and nothing else."""
    from voprf.ristretto import Evaluator

    info = boxes.context("anchor", topic.encode(), cohort.encode())
    return Evaluator.from_seed(boxes.derive(secret, "issuer").reveal(), info)


def public_keys(secret: Secret, programme: Programme) -> list[bytes]:
    return [
        evaluator(secret, topic.name, cohort.name).public_key.serialize()
        for topic in programme.topics
        for cohort in programme.cohorts
    ]


def joint_tag(tags: Mapping[int, bytes]) -> bytes:
    """`tags` is by the issuer's place."""
    return signing.sha256(signing.frame(*(tags[place] for place in sorted(tags))))


def check_can_claim(opening: EpochOpening, cohort: str) -> None:
    if not find_spec("voprf"):
        command = install_command("collective")
        raise Invalid(f"contributing needs the `collective` extra: run `{command}`")
    if all(each.name != cohort for each in opening.programme.cohorts):
        raise Invalid(f"the cohort {cohort} takes no part in this epoch")


class Blinded:
    """The anchor keys of one claim, as one issuer gets to see them. `keys` is by topic."""

    def __init__(
        self, opening: EpochOpening, place: int, cohort: str, keys: Mapping[str, bytes]
    ) -> None:
        check_can_claim(opening, cohort)
        from voprf.ristretto import Client

        cohorts = [each.name for each in opening.programme.cohorts]
        self._topics = [each.name for each in opening.programme.topics]
        self._public = opening.issuers[place].keys[cohorts.index(cohort) :: len(cohorts)]
        self._blinds = {topic: Client.blind(key) for topic, key in keys.items()}

    @property
    def elements(self) -> list[bytes]:
        blinds = self._blinds
        return [blinds[name][1].serialize() if name in blinds else b"" for name in self._topics]

    def tags(self, evaluated: Sequence[bytes]) -> dict[str, bytes]:
        """By topic. Each comes with a proof that the issuer used the key that everyone is shown."""
        from voprf.ristretto import PublicKey, VerifiableOutput

        try:
            return {
                topic: self._blinds[topic][0].finalize(
                    VerifiableOutput.deserialize(answer), PublicKey.deserialize(public)
                )
                for topic, answer, public in zip(self._topics, evaluated, self._public, strict=True)
                if topic in self._blinds
            }
        except ValueError:
            raise Corrupt(
                "it did not issue the anchor under the key that is shown to all"
            ) from None
