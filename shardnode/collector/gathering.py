"""The open epoch: its keys, and taking the trails that come in letters."""

import hmac

from governance.rules.collective import anchors, letters, relays, trails
from governance.rules.collective.legibility import SLOTS
from governance.rules.network import programme
from seedwire.crypto import boxes, signing
from seedwire.crypto.secret import Secret
from seedwire.errors import DeepSeedError, Invalid, Refused
from seedwire.net import channels
from seedwire.v1.collective_pb2 import KeptTrail, Trail
from seedwire.v1.relay_pb2 import EpochOpening, HeldLetter, Issuer, Reply, TrailReceipt
from seedwire.v1.signed_pb2 import Signed
from shardnode.collector.ledger import Epoch, Ledger
from shardnode.state.core import Core

_OPENING = "collector:opening"


class Gathering:
    def __init__(self, core: Core, ledger: Ledger, epoch: Epoch) -> None:
        self._core, self._ledger, self.epoch = core, ledger, epoch
        self._box_key = boxes.BoxKey(boxes.derive(epoch.key, "letters"))
        stored = Signed.FromString(core.db.setting(_OPENING) or b"")
        self.is_resumed = EpochOpening.FromString(stored.body).box_key == self._box_key.public
        """Whether the epoch was opened before this node last started."""
        signed = stored if self.is_resumed else self._sign_opening()
        self.opening = core.network.from_node(signed, EpochOpening)

    def issuer_secret(self, relay: str) -> Secret:
        return boxes.derive(self.epoch.key, "issuer-secret", relay.encode())

    def _sign_opening(self) -> Signed:
        """It is stored, since another release might encode it otherwise, and relays take only one."""
        core, terms = self._core, self.epoch.terms
        opening = EpochOpening(
            node=core.name,
            epoch=terms.number,
            programme=terms.programme,
            epsilon=terms.epsilon_max / len(terms.programme.topics),
            box_key=self._box_key.public,
            issuers=[
                Issuer(
                    node=name, keys=anchors.public_keys(self.issuer_secret(name), terms.programme)
                )
                for name in terms.issuers
            ],
        )
        signed = core.sign(opening)
        with core.db.writing(essential=True):
            core.db.set(_OPENING, signed.SerializeToString())
        return signed

    def answer(self, held: HeldLetter) -> bytes | None:
        """The sealed reply. None if the letter does not open, and so has no key to reply under."""
        context = letters.to_collector(self.opening.digest)
        try:
            letter = letters.read(held.letter, self._box_key.open, context)
        except DeepSeedError:
            return None
        try:
            reply = Reply(receipt=self._take(letter.content, held.age_ms))
        except DeepSeedError as error:
            reply = Reply(failure=channels.as_failure(error))
        return letters.seal_reply(reply, letter, letters.RECEIPT)

    def _take(self, signed: Signed, age_ms: int) -> Signed:
        core, epoch = self._core, self.epoch
        verified = signing.verify(signed, Trail, core.network.id, lambda t: [t.anchor_key])
        trail = verified.body
        topic = programme.topic_named(epoch.terms.programme, trail.topic)
        withdrawing = trail.WhichOneof("value") == "withdrawn"
        steps = [] if withdrawing else trails.steps(trail, topic)
        kept = self._ledger.trail(epoch, topic.name, trail.anchor_key)
        if not (kept and withdrawing):  # a kept trail's anchor was checked when it came
            self._check_anchor(topic.name, trail)
        if kept is None or kept.sequence < trail.sequence:
            if not withdrawing:
                core.check_quota(size=1)
            # The first arrival stands, so that sending again cannot smooth a burst away.
            slot = kept.slot if kept else self._slot(age_ms)
            cohort = kept.cohort if kept else trail.cohort  # a withdrawal's may be unchecked
            kept = KeptTrail(cohort=cohort, slot=slot, sequence=trail.sequence, steps=steps)
            with core.db.writing(essential=withdrawing):
                self._ledger.keep(epoch, topic.name, trail.anchor_key, kept, len(topic.cells))
        stands = list(kept.steps) == steps
        return core.sign(
            TrailReceipt(
                node=core.name, trail=verified.digest, stands=stands, sequence=kept.sequence
            )
        )

    def _slot(self, age_ms: int) -> int:
        """When the hold ended, by the relay's word: else an outage would end in a false burst.

        The epoch stands still while the collector is down, so such a time may lie outside it.
        """
        terms = self.epoch.terms
        elapsed = self._core.now().odometer - terms.opened_at - age_ms
        return elapsed * SLOTS // terms.programme.epoch_ms % SLOTS

    def _check_anchor(self, topic: str, trail: Trail) -> None:
        terms = self.epoch.terms
        if trail.epoch != terms.number:
            raise Refused("that epoch has closed, and its trails are gone", ["epoch"])
        is_listed = any(cohort.name == trail.cohort for cohort in terms.programme.cohorts)
        tags = {
            place: anchors.evaluator(
                self.issuer_secret(issuer), topic, trail.cohort
            ).evaluate_known_input(trail.anchor_key)
            for place, issuer in enumerate(terms.issuers)
            if is_listed and place in trail.issuers
        }
        if len(tags) < relays.majority(terms.issuers) or not hmac.compare_digest(
            anchors.joint_tag(tags), trail.anchor_tag
        ):
            raise Invalid("the anchor was not issued for this cohort, topic and epoch")
