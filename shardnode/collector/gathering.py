"""The open epoch: issuing anchors blindly, and taking trails."""

import hmac
from typing import TYPE_CHECKING

from governance.rules.collective import trails
from governance.rules.collective.legibility import SLOTS
from governance.rules.network import programme
from seedwire.crypto import boxes, signing
from seedwire.errors import Corrupt, Invalid, Refused, Unavailable
from seedwire.v1 import collective_pb2 as pb
from shardnode.collector.ledger import Epoch, Ledger
from shardnode.state.core import Core

if TYPE_CHECKING:
    from voprf.ristretto import Evaluator


class Gathering:
    def __init__(self, core: Core, ledger: Ledger) -> None:
        self._core, self._ledger = core, ledger

    def _open_epoch(self, number: int | None = None) -> Epoch:
        epoch = self._ledger.unclosed()
        is_open = epoch is not None and self._core.now().odometer < epoch.closes_at
        if epoch and is_open and number in (None, epoch.number):
            return epoch
        if number is None:
            raise Unavailable("no epoch is open at this node: try again shortly")
        raise Refused("that epoch has closed, and its trails are gone", ["epoch"])

    def _issuer(self, epoch: Epoch, topic: str, cohort: str) -> "Evaluator":
        from voprf.ristretto import Evaluator

        info = trails.issuer_info(self._core.network, epoch.number, topic, cohort)
        return Evaluator.from_seed(boxes.derive(epoch.key, "issuer").reveal(), info)

    def call(self, request: pb.CallRequest) -> pb.CallResponse:
        """Anyone may ask, and need not say who they are, so no one can be given a key of their own."""
        core, epoch = self._core, self._open_epoch()
        topic = programme.topic_named(epoch.terms.programme, request.topic)
        keys = {
            cohort.name: self._issuer(epoch, topic.name, cohort.name).public_key.serialize()
            for cohort in epoch.terms.programme.cohorts
        }
        call = pb.Call(node=core.name, epoch=epoch.number, topic=topic, issuer_keys=keys)
        return pb.CallResponse(edition=core.network.edition, call=core.sign(call))

    def issue(self, request: pb.IssueRequest) -> pb.IssueResponse:
        from voprf.ristretto import BlindedInput

        core = self._core
        epoch = self._open_epoch(signing.parse(pb.Claim, request.claim.body).epoch)
        claim, shown = trails.verify_claim(request.claim, epoch.terms.programme, core.network)
        topic = programme.topic_named(epoch.terms.programme, claim.topic).name
        try:
            blinded = BlindedInput.deserialize(claim.blinded)
        except ValueError:
            raise Corrupt("the blinded anchor is malformed") from None
        core.check_quota(size=1)
        with core.db.writing():
            self._open_epoch(epoch.number)
            if not self._ledger.claim(epoch, topic, shown.member_key, claim.blinded):
                raise Refused("this participant already has this epoch's anchor", ["anchor"])
        evaluated = self._issuer(epoch, topic, shown.cohort).evaluate(blinded)
        return pb.IssueResponse(evaluated=evaluated.serialize())

    def contribute(self, request: pb.ContributeRequest) -> pb.ContributeResponse:
        core = self._core
        trail = signing.verify(
            request.trail, pb.Trail, core.network.id, lambda t: [t.anchor_key]
        ).body
        epoch = self._open_epoch(trail.epoch)
        topic = programme.topic_named(epoch.terms.programme, trail.topic)
        self._check_anchor(epoch, topic.name, trail)
        withdrawing = trail.WhichOneof("value") == "withdrawn"
        steps = [] if withdrawing else trails.steps(trail, topic)
        if not withdrawing:
            self._check_consent(trail)
            core.check_quota(size=1)
        with core.db.writing(essential=withdrawing):
            self._open_epoch(epoch.number)
            earlier = self._ledger.trail(epoch, topic.name, trail.anchor_key)
            if earlier and earlier.sequence >= trail.sequence:
                if withdrawing and earlier.steps:
                    raise Refused("a later contribution stands: withdraw again", ["anchor"])
                return pb.ContributeResponse()
            elapsed = max(core.now().odometer - epoch.terms.opened_at, 0)
            slot = min(elapsed * SLOTS // epoch.terms.programme.epoch_ms, SLOTS - 1)
            # The first arrival stands, so that sending again cannot smooth a burst away.
            kept = pb.KeptTrail(
                cohort=trail.cohort,
                slot=earlier.slot if earlier else slot,
                sequence=trail.sequence,
                steps=steps,
            )
            self._ledger.keep(epoch, topic.name, trail.anchor_key, kept, len(topic.cells))
        return pb.ContributeResponse()

    def _check_anchor(self, epoch: Epoch, topic: str, trail: pb.Trail) -> None:
        is_listed = any(cohort.name == trail.cohort for cohort in epoch.terms.programme.cohorts)
        if not is_listed or not hmac.compare_digest(
            self._issuer(epoch, topic, trail.cohort).evaluate_known_input(trail.anchor_key),
            trail.anchor_tag,
        ):
            raise Invalid("the anchor was not issued for this cohort, topic and epoch")

    def _check_consent(self, trail: pb.Trail) -> None:
        parameters, left = self._core.parameters, trail.consent_expires_ms - self._core.now().wall
        if not 0 < left <= parameters.token_ttl_ms + parameters.clock_tolerance_ms:
            raise Refused(
                "the consent has expired or is dated in the future: ask again", ["consent"]
            )
