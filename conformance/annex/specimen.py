"""A participant with one seed, who can speak to the nodes around the client's own checks."""

import secrets
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from google.protobuf.message import Message

from conformance.annex.rig import Line, Rig, accepted, nonce, wall
from conformance.annex.vector import Seen
from governance.rules.seeds import deed, generations, statements, wake
from governance.rules.seeds.receipts import Tally
from seed import Vault
from seed.keys.keyring import Root
from seedwire import durations
from seedwire.clock import Clock
from seedwire.crypto import boxes, sharing, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.crypto.signing import SigningKey
from seedwire.durations import DAY
from seedwire.errors import Corrupt, DeepSeedError, Refused
from seedwire.net import rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1 import wake_pb2
from seedwire.v1.signed_pb2 import Fact
from seedwire.v1.statement_pb2 import Erasure

CLASS_H = ("cc", "sc", "pc")


class Specimen:
    def __init__(
        self,
        rig: Rig,
        size: int = 64,
        clock: Clock | None = None,
        *,
        retention: str | None = None,
        **enrolment: Any,
    ) -> None:
        """The seed is sealed into the outbox. No node has heard of it yet."""
        self.rig, self.line = rig, Line(rig)
        self.data = secrets.token_bytes(size)
        self.label, self.note = secrets.token_hex(8), secrets.token_hex(8)
        self.home = home = Path(tempfile.mkdtemp(dir=rig.cluster.folder, prefix="home-"))
        enrolled, self.phrase = Vault.create(
            home, network=rig.cluster.network_file, contact_note=self.note, **enrolment
        )
        enrolled.close()
        self.vault = Vault(home, clock=clock, transport=self.line)
        self.line.is_cut = True
        sealed = self.vault.seal(self.data, label=self.label, retention=retention)
        self.id = bytes.fromhex(sealed.id)
        self.line.is_cut = False
        self.deposits = {n: pb.DepositRequest.FromString(d) for n, d in self.line.deposits.items()}
        self.deed = deed.authenticate(next(iter(self.deposits.values())).deed, rig.network)
        root = Root(self.phrase, rig.network.id)
        self.owner, self.guard = root.open(self.deed), root.keyring(0).guard(self.id)
        self.request = b""
        self.grants: dict[str, bytes] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.vault.close()

    def key(self, who: str) -> SigningKey:
        """`owner`, `guard`, `stranger` or a member of the council."""
        return {"owner": self.owner.key, "guard": self.guard}.get(who) or self.rig.key(who)

    def slot(self, node: str) -> int:
        return generations.slot_of(self.deed.generation.roster, node)

    def share_at(self, node: str) -> Share:
        """What a node was dealt, opened with the keys on its disk."""
        context = deed.share_context(self.deed.digest, self.slot(node))
        opened = self.rig.identity(node).open_envelope(self.deposits[node].envelope, context)
        return Share.from_bytes(self.slot(node), opened)

    def rewrite(self, **terms: int) -> None:
        """Change the deed as a client without scruples could. The vault keeps the old one."""
        shares = {name: self.share_at(name) for name in self.deposits}
        body = type(self.deed.body).FromString(self.deed.signed.body)
        for name, value in terms.items():
            setattr(body, name, value)
        signed = self.owner.key.sign(body, self.rig.network.id)
        self.deed = deed.authenticate(signed, self.rig.network)
        for name, share in shares.items():
            context = deed.share_context(self.deed.digest, share.slot)
            inbox = self.rig.network.cards[name].inbox_key
            self.deposits[name].deed.CopyFrom(signed)
            self.deposits[name].envelope = boxes.seal(inbox, share.to_bytes(), context)

    def deposit(self) -> int:
        """Returns how many nodes acknowledged it."""
        answers = accepted(self.rig.each(rpc.DEPOSIT, self.deposits.__getitem__))
        return sum(each.HasField("acknowledgement") for each in answers.values())

    def place(self) -> None:
        self.rig.require(lambda: self.vault.sync() == 0, "every node to take the seed")

    def sign(self, who: str, body: Message) -> Fact:
        return statements.sign(self.key(who), body, self.rig.network)

    def erasure(self, who: str = "owner") -> Fact:
        terms, roster = self.deed.body, self.deed.generation.roster
        return self.sign(who, Erasure(owner_key=terms.owner_key, tag=terms.tag, roster=roster))

    def tell(self, fact: Fact, names: Iterable[str] | None = None) -> Tally:
        """Submit a statement, and count the receipts for it that verify."""
        admission = next(iter(self.deposits.values())).admission
        request = pb.SubmitRequest(seed_id=self.id, fact=fact, admission=admission)
        network = self.rig.network
        digest = statements.digest_of(fact, network)
        tally = Tally(network, self.id, digest, [self.deed.generation.roster])
        for answer in accepted(self.rig.each(rpc.SUBMIT, request, names)).values():
            tally.offer(answer.facts)
        return tally

    def views(self) -> list[pb.StatusResponse]:
        return list(self.rig.all(rpc.STATUS, pb.StatusRequest(seed_id=self.id)).values())

    def count(self, standing: pb.Standing) -> int:
        return sum(view.standing == standing for view in self.views())

    def proofs(self) -> int:
        """How many nodes still claim to hold a share."""
        request = pb.ProveRequest(seed_id=self.id, nonce=nonce())
        return len(accepted(self.rig.each(rpc.PROVE, request)))

    def ask_to_wake(self, approvers: Sequence[str] = CLASS_H, attester: str = "co") -> None:
        body = wake_pb2.Request(seed_id=self.id, deed=self.deed.digest, nonce=nonce())
        fact = self.sign("owner", body)
        self.rig.all(rpc.SUBMIT, pb.SubmitRequest(seed_id=self.id, fact=fact))
        self.request = statements.digest_of(fact, self.rig.network)
        for who in approvers:
            self.vote(self.key(who), wake_pb2.VERDICT_APPROVE)
        if attester:
            self.vote(self.key(attester), wake_pb2.VERDICT_ATTEST)

    def vote(self, key: SigningKey, verdict: wake_pb2.Verdict) -> None:
        now = wall()
        vote = wake_pb2.Vote(
            subject=self.request,
            voter_key=key.public,
            verdict=verdict,
            issued_ms=now,
            expires_ms=now + DAY,
        )
        self.rig.each(rpc.CAST, pb.CastRequest(vote=key.sign(vote, self.rig.network.id)))

    def open_gates(self) -> None:
        """So that any later refusal has only the cause that a vector gives it."""
        self.place()
        self.ask_to_wake()
        self.rig.require(
            lambda: all(view.wakes and not view.wakes[0].shut for view in self.views()),
            "every gate to open",
        )

    def demand(
        self, age: str = "0s", names: Iterable[str] | None = None
    ) -> dict[str, Share | DeepSeedError]:
        """Ask for the shares, with a consent that is `age` old and claims to last a day."""
        recipient, issued = BoxKey(Secret.random()), wall() - durations.parse(age)
        body = wake_pb2.Consent(
            request=self.request,
            recipient_key=recipient.public,
            issued_ms=issued,
            expires_ms=issued + DAY,
        )
        token = self.owner.key.sign(body, self.rig.network.id)
        digest = signing.digest(wake_pb2.Consent, self.rig.network.id, token.body)
        request = pb.ReleaseRequest(seed_id=self.id, consent=token)
        found: dict[str, Share | DeepSeedError] = {}
        for name, answer in self.rig.each(rpc.RELEASE, request, names).items():
            if isinstance(answer, DeepSeedError):
                found[name] = answer
                continue
            opened = recipient.open(answer.envelope, wake.release_context(digest, name))
            share = found[name] = Share.from_bytes(self.slot(name), opened[: sharing.SHARE_SIZE])
            sharing.verify_share(share, tuple(self.deed.body.commitments))
            self.grants[name] = opened[sharing.SHARE_SIZE :]
        return found

    def press(self, age: str = "0s") -> Seen:
        """How many nodes release a true share, and the gates that all the others name."""
        answers = self.demand(age).values()
        refusals = [each for each in answers if isinstance(each, DeepSeedError)]
        named = [set(each.gates) if isinstance(each, Refused) else set() for each in refusals]
        return {
            "released": len(answers) - len(refusals),
            "shut": sorted(set.intersection(*named)) if named else [],
        }

    def fetches(self) -> int:
        """How many of the nodes that released a share serve their fragment."""
        answers = self.rig.each(
            rpc.FETCH, lambda name: pb.FetchRequest(grant=self.grants[name]), self.grants
        )
        return len(accepted(answers))

    def wakes(self) -> bool:
        """Whether the SDK gets the very bytes back."""
        with suppress(Refused, Corrupt):
            return self.vault.wake(self.id.hex(), self.phrase) == self.data
        return False
