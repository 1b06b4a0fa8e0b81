"""A verified view of one network: its charters, and the newest card of each node."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from governance.rules.network import admissions, amendments, cards, charter, packing
from governance.rules.network.amendments import Enacted
from governance.rules.network.charter import Charter
from seedwire.crypto import signing
from seedwire.crypto.signing import M, Verified
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import KIB, MAX_NODES, MAX_OFFER, PLAIN_CHANGELOG
from seedwire.v1.charter_pb2 import Card, CertifiedAmendment, Directory, Member, Node, Parameters
from seedwire.v1.council_pb2 import Motion
from seedwire.v1.signed_pb2 import Signed


@dataclass(frozen=True, repr=False)
class Network:
    founding: bytes
    charters: tuple[Charter, ...]
    signed_cards: Mapping[str, Verified[Card]]
    amendments: tuple[Enacted, ...] = ()
    """The changelog: one for each charter after the first."""

    @classmethod
    def verify(cls, directory: Directory, network_id: bytes | None = None) -> "Network":
        """Check a directory from its first charter on. Pass the id wherever it is known."""
        first = charter.check(directory.founding)
        if first.body.version != 1 or network_id not in (None, first.digest):
            raise Corrupt("the charter does not belong to this network's id")
        view = cls(directory.founding, (first,), {}).updated(directory)
        if len(view.amendments) < len(directory.amendments):
            version = len(view.charters) + 1
            raise Corrupt(f"version {version} of the charter does not verify. Get a fresh copy")
        return view

    def updated(self, directory: Directory) -> "Network":
        """This view, with whatever in `directory` is newer and verifies."""
        if directory.founding != self.founding:
            return self
        view = self
        with suppress(Corrupt, Invalid):
            # Each must follow our active charter, so keys that it has retired can change nothing.
            for packed in directory.amendments[len(self.amendments) :]:
                certified = packing.unpack(packed, view.charter)
                view = view._amended(amendments.verify(certified, view.charters, view.head))
        return view._with_cards(directory.cards[:MAX_NODES])

    def _amended(self, enacted: Enacted) -> "Network":
        charters, changelog = (*self.charters, enacted.charter), (*self.amendments, enacted)
        view = replace(self, charters=charters, amendments=changelog)
        return view._with_cards(enacted.motion.body.amendment.cards)

    def as_of(self, version: int) -> "Network":
        """This network as it was when an earlier charter was active."""
        if self.charter_at(version) is self.charter:
            return self
        changelog = self.amendments[: version - 1]
        return replace(self, charters=self.charters[:version], amendments=changelog)

    def siblings_in(self, directory: Directory) -> list[CertifiedAmendment]:
        """The amendment, not yet verified, at which a directory's changelog leaves ours."""
        with suppress(Corrupt):
            for packed, ours, parent in zip(
                directory.amendments, self.amendments, self.charters, strict=False
            ):
                if (
                    theirs := packing.unpack(packed, parent)
                ).motion.body != ours.motion.signed.body:
                    return [theirs]
        return []

    def verify_sibling(self, certified: CertifiedAmendment) -> Enacted:
        """Proof of a fork: a second certified child of one of our charters."""
        parent = signing.parse(Motion, certified.motion.body).amendment.parent
        for version, ours in enumerate(self.amendments, 1):
            if ours.motion.body.amendment.parent == parent:
                sibling = amendments.verify(certified, self.charters[:version], parent)
                # Retired keys can sign anything. By themselves they must not even limit the mode.
                if sibling.motion.digest != ours.motion.digest and self.charter.listed(
                    sibling.voted_by
                ):
                    return sibling
        raise Corrupt("the amendment is no sibling that a present node has voted for")

    def other_side(self, directory: Directory) -> "Network | None":
        """The other side of a fork, if `directory` has one that this side could safely go over to.

        Most of our present nodes must have voted for it, so retired keys cannot make one. And it
        must have every charter version and node that a deed of this side could name.
        """
        for sibling in self.siblings_in(directory):
            with suppress(Corrupt, Invalid):
                voters = self.charter.listed(self.verify_sibling(sibling).voted_by)
                other = Network.verify(directory, self.id)
                if (
                    len(voters) >= amendments.majority(self.charter)
                    and len(other.charters) >= len(self.charters)
                    and all(other.nodes_ever.get(n) == node for n, node in self.nodes_ever.items())
                ):
                    return other._with_cards(self.directory.cards)
        return None

    def _with_cards(self, offered: Iterable[Signed]) -> "Network":
        newest = {n: card for n, card in self.signed_cards.items() if n in self.charter.nodes}
        known = {card.signed.body for card in newest.values()}
        for signed in offered:
            if signed.body not in known:
                with suppress(Corrupt, Invalid):
                    card = cards.verify(signed, self.charter.nodes)
                    held = newest.get(card.body.node, card)
                    newest[card.body.node] = max(
                        held, card, key=lambda c: (c.body.serial, c.digest)
                    )
        return self if newest == self.signed_cards else replace(self, signed_cards=newest)

    @property
    def id(self) -> bytes:
        return self.charters[0].digest

    @property
    def charter(self) -> Charter:
        """The active charter."""
        return self.charters[-1]

    @property
    def head(self) -> bytes:
        """What the next amendment names as its parent. It fixes the whole changelog."""
        return self.amendments[-1].motion.digest if self.amendments else self.id

    def longest_retention(self, since_version: int) -> int:
        """The longest retention for a seed of that charter version. No later amendment cuts it."""
        return max(each.parameters.retention_ms for each in self.charters[since_version - 1 :])

    @property
    def parameters(self) -> Parameters:
        return self.charter.parameters

    def charter_at(self, version: int) -> Charter:
        if not 1 <= version <= len(self.charters):
            raise Unavailable(f"charter version {version} is not known here yet: try again")
        return self.charters[version - 1]

    @cached_property
    def cards(self) -> dict[str, Card]:
        """The cards of the active charter's nodes, in its order."""
        return {n: self.signed_cards[n].body for n in self.charter.nodes if n in self.signed_cards}

    @cached_property
    def nodes_ever(self) -> dict[str, Node]:
        """Every node of any charter, so that what one signed stays checkable after it has left."""
        return {name: node for each in self.charters for name, node in each.nodes.items()}

    @cached_property
    def members_ever(self) -> dict[bytes, Member]:
        return {key: member for each in self.charters for key, member in each.members.items()}

    @cached_property
    def directory(self) -> Directory:
        signed = [self.signed_cards[name].signed for name in self.cards]
        changelog, size = [], len(self.founding)
        for each, parent in zip(self.amendments, self.charters, strict=False):
            is_plain = size + len(each.motion.signed.body) <= PLAIN_CHANGELOG
            changelog.append(
                each.certificate if is_plain else packing.pack(each.certificate, parent)
            )
            size += each.certificate.ByteSize()
        return Directory(founding=self.founding, cards=signed, amendments=changelog)

    @cached_property
    def offer(self) -> Directory:
        """What to offer a node. A long changelog is left out: nodes get that from their peers."""
        if self.directory.ByteSize() + KIB <= MAX_OFFER:
            return self.directory
        return Directory(founding=self.founding, cards=self.directory.cards)

    @cached_property
    def edition(self) -> bytes:
        """A digest that is equal for two parties exactly when neither has news for the other."""
        digests = [self.signed_cards[name].digest for name in self.cards]
        return signing.sha256(signing.frame(self.head, *digests))

    def admits(self, token: bytes) -> bool:
        """Whether a token may store seeds under the active charter."""
        return admissions.find(self.charter.body, token) is not None

    def has_issued(self, token: bytes) -> bool:
        """Whether any charter has listed a token, though it may be revoked now."""
        return any(admissions.find(each.body, token) for each in reversed(self.charters))

    def from_node(self, signed: Signed, kind: type[M], field: str = "node") -> Verified[M]:
        """Verify a message that names, in `field`, the node that signed it."""

        def key_of_named_node(body: M) -> list[bytes]:
            node = self.nodes_ever.get(getattr(body, field))
            return [node.signing_key] if node else []

        return signing.verify(signed, kind, self.id, key_of_named_node)
