"""A person's profile and tether, for which the suite signs around the client's own checks."""

from contextlib import suppress
from typing import Any

from conformance.annex.rig import Rig, accepted, nonce, wall
from governance.rules.profile import bulletin, statements, tethers
from seed.custody import enrol
from seed.keys import phrase as phrases
from seed.keys import profile
from seed.keys.keyring import Root
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.scalar import Scalar
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.errors import Corrupt, DeepSeedError, Unavailable
from seedwire.net import rpc
from seedwire.v1.profile_pb2 import (
    BulletinRequest,
    BulletinResponse,
    ProfileRequest,
    ProfileResponse,
    ProfileStatement,
)
from seedwire.v1.signed_pb2 import Signed
from seedwire.v1.tether_pb2 import (
    AskPart,
    Lease,
    PlacePart,
    TetherCall,
    TetherRequest,
    TetherResponse,
)


class Person:
    def __init__(self, rig: Rig, phrase: str | None = None) -> None:
        """Every node has the profile, and the bulletin has been read up to now."""
        self.rig, self.root = rig, Root(phrase or phrases.generate(), rig.network.id)
        self.key, self.keyring = self.root.profile_key.public, self.root.keyring(0)
        _, self.admission = enrol.read_network(rig.cluster.network_file)
        self.lease, self.parts = Lease(), dict[str, Share]()
        self.calls: list[TetherCall] = []
        """All that was asked about tethers."""
        self.tell(self.keyring.office)
        first = rig.all(rpc.BULLETIN, BulletinRequest(admission=self.admission))
        self._cursors = {name: each.cursor for name, each in first.items()}

    def statement(self, kind: str, signer: str, number: int | None = None) -> Signed:
        """A sound `settings`, `go_dark` or `erase_all`, signed by `phrase`, `keyring` or a rig's key."""
        network, number = self.rig.network.id, number or wall()
        sound = {
            statements.SETTINGS: profile.settings(self.root, network, 0, 2, nonce()),
            statements.GO_DARK: profile.go_dark(self.keyring, network, number),
            statements.ERASE_ALL: profile.erase_all(self.root, network, number, []),
        }[kind]
        keys = {"phrase": self.root.profile_key, "keyring": self.keyring.office_key}
        key = keys.get(signer) or self.rig.key(signer)
        return key.sign(signing.parse(ProfileStatement, sound.body), network)

    def retire(self) -> None:
        """`keyring` stays the old one."""
        self.tell(self.root.keyring(1).office)

    def tell(self, signed: Signed, told: int | None = None) -> None:
        """Offer it to so many nodes. If one takes it, wait for it to reach the others."""
        request = ProfileRequest(profile=self.key, statements=[signed], admission=self.admission)
        answers = accepted(self.rig.each(rpc.PROFILE, request, self.rig.running[:told]))
        if 0 < sum(_has(each, signed) for each in answers.values()) < len(self.rig.running):
            self.rig.until(lambda: self.showing(signed) == len(self.rig.running))

    def views(self) -> list[ProfileResponse]:
        return list(self.rig.all(rpc.PROFILE, ProfileRequest(profile=self.key)).values())

    def showing(self, signed: Signed) -> int:
        return sum(_has(view, signed) for view in self.views())

    def bulletins(self) -> list[BulletinResponse]:
        """Each node's news since this person was made."""

        def request(name: str) -> BulletinRequest:
            return BulletinRequest(admission=self.admission, cursor=self._cursors[name])

        return list(self.rig.all(rpc.BULLETIN, request).values())

    def listed(self) -> int:
        return sum(bulletin.tag(each.salt, self.key) in each.tags for each in self.bulletins())

    def tether(self) -> None:
        """Place a lease's parts at every node."""
        network, names = self.rig.network, self.rig.running
        threshold = network.charter.body.threshold
        commitments, shares = sharing.deal(Scalar.random(), threshold, len(names))
        self.lease = Lease(holders=names, commitments=commitments, home=nonce())
        self.parts = dict(zip(names, shares, strict=True))
        context = tethers.part_context(self.key, self.lease)

        def request(name: str) -> TetherRequest:
            part = boxes.seal(network.cards[name].inbox_key, self.parts[name].to_bytes(), context)
            return self._call(name, "keyring", place=PlacePart(lease=self.lease, envelope=part))

        if not all(each.is_held for each in self.rig.all(rpc.TETHER, request).values()):
            raise Unavailable("a node did not take its part of a tether")

    def survey(self, asker: str) -> dict[str, TetherResponse | DeepSeedError]:
        return self.rig.each(rpc.TETHER, lambda name: self._call(name, asker, survey=True))

    def parts_given(self, asker: str = "keyring") -> int:
        """How many nodes give their true part."""
        recipient, digests, given = BoxKey(Secret.random()), {}, 0
        question = AskPart(lease=tethers.lease_id(self.lease), recipient=recipient.public)

        def request(name: str) -> TetherRequest:
            made = self._call(name, asker, ask=question)
            digests[name] = signing.digest(TetherCall, self.rig.network.id, made.call.body)
            return made

        for name, answer in accepted(self.rig.each(rpc.TETHER, request)).items():
            with suppress(Corrupt):
                part = recipient.open(answer.envelope, tethers.answer_context(digests[name]))
                given += part == self.parts[name].to_bytes()
        return given

    def _call(self, node: str, signer: str, **what: Any) -> TetherRequest:
        call = TetherCall(office=self.keyring.office, node=node, at_ms=wall(), **what)
        self.calls.append(call)
        key = self.keyring.office_key if signer == "keyring" else self.rig.key(signer)
        return TetherRequest(call=key.sign(call, self.rig.network.id), admission=self.admission)


def _has(view: ProfileResponse, signed: Signed) -> bool:
    return any(each.signed.body == signed.body for each in view.statements)
