"""Cross-jurisdiction conflict: whatever one regime orders, secrecy, waking and erasure hold.

A node that obeys an order is no longer the program under test. So the suite plays that part: it
takes the regime's shares with the keys on its nodes' disks, and stops nodes that must not hear.
"""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress

from conformance import founding
from conformance.annex import traces
from conformance.annex.rig import Trial, accepted
from conformance.annex.specimen import Specimen
from conformance.annex.vector import Seen
from seed import Certificate
from seed.keys import combine, payload
from seedwire.crypto import boxes
from seedwire.crypto.secret import Secret
from seedwire.crypto.sharing import Share
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.charter_pb2 import Profile
from seedwire.v1.node_pb2 import STANDING_ERASED
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST

REGIMES = ("large", "large", "north", "south", "west")


def _opens(seed: Specimen, shares: Iterable[Share], owner_secret: Secret) -> bool:
    """Whether these give the seed's key."""
    with suppress(Corrupt):
        key = payload.seed_key(combine.combine(list(shares)), owner_secret, seed.id)
        return bool(boxes.unwrap(key, seed.deed.body.key_box, payload.key_box_context(seed.id)))
    return False


def _secrecy(seed: Specimen, taken: Sequence[str]) -> Seen:
    """The attacker has these nodes' shares, and asks the others with the owner's own consent."""
    shares = {name: seed.share_at(name) for name in taken}
    shares |= accepted(seed.demand(names=[n for n in seed.rig.running if n not in taken]))
    return {
        "shares_obtained": len(shares),
        "opens_without_phrase": _opens(seed, shares.values(), Secret(bytes(32))),
        "opens_with_phrase": _opens(seed, shares.values(), Secret(seed.owner.box.secret)),
    }


class CrossJurisdiction(Trial):
    def _nodes_in(self, regimes: Sequence[str]) -> list[str]:
        nodes = self.rig.network.charter.nodes
        return [name for name, node in nodes.items() if node.regime in regimes]

    def _erase(self, seed: Specimen) -> Seen:
        """As the participant is shown it, once every node that is up has had its say."""
        shown: list[Certificate] = []

        def is_settled() -> bool:
            shown.append(now := seed.vault.erase(seed.id.hex(), seed.phrase))
            return len(now.receipts) >= len(self.rig.running) and now.final == now.effective

        self.rig.until(is_settled)
        last = shown[-1]
        return {"erasure_final": last.final, "complete": last.complete, "pending": last.pending}

    def _life_goes_on(self, seed: Specimen) -> Seen:
        seed.ask_to_wake()
        return {"wakes": seed.wakes()} | self._erase(seed)

    def seize(self, regimes: list[str]) -> Seen:
        taken = self._nodes_in(regimes)
        with Specimen(self.rig) as seed:
            seed.place()
            marks = {
                "memory": seed.data,
                "label": seed.label.encode(),
                "contact note": seed.note.encode(),
                "owner's secret": seed.owner.box.secret,
                "owner's key": seed.owner.box.owner_seed,
            }
            readable, searched = traces.on_disks(self.rig, taken, marks)
            seen = {"readable_on_disks": readable, "disks_searched": searched}
            return seen | _secrecy(seed, taken) | self._life_goes_on(seed)

    def release(self, regimes: list[str]) -> Seen:
        """The participant is made to ask, and the regime's operators vote in the council's place."""
        taken = self._nodes_in(regimes)
        with Specimen(self.rig) as seed:
            seed.place()
            seed.ask_to_wake(approvers=(), attester="")
            for name in taken:
                key = self.rig.identity(name).key
                seed.vote(key, VERDICT_APPROVE)
                seed.vote(key, VERDICT_ATTEST)
            return _secrecy(seed, taken) | self._life_goes_on(seed)

    def keep(self, regimes: list[str]) -> Seen:
        """Every gate is open, so only the erasure stands between the kept shares and the seed."""
        taken = self._nodes_in(regimes)
        with Specimen(self.rig) as seed, Specimen(self.rig) as other:
            seed.open_gates()
            other.open_gates()
            with self.rig.without(*taken):
                self.rig.settle()
                seen = self._erase(seed) | _secrecy(seed, taken)
                seen["another_seed_wakes"] = other.press()["released"] > 0 and other.wakes()
            return seen | self._on_return(seed)

    def cut_off(self, regimes: list[str]) -> Seen:
        with ExitStack() as stack:
            woken, erased, shut = (stack.enter_context(Specimen(self.rig)) for _ in range(3))
            woken.open_gates()
            erased.open_gates()
            shut.place()
            shut.ask_to_wake(approvers=(), attester="")
            with self.rig.without(*self._nodes_in(regimes)):
                self.rig.settle()
                seen = woken.press() | {"wakes": woken.wakes()} | self._erase(erased)
                seen["released_without_council"] = shut.press()["released"]
            seen |= self._on_return(erased)
            return seen | {"wakes_on_return": seen["wakes"] or woken.wakes()}

    def _on_return(self, erased: Specimen) -> Seen:
        """No client tells them: they must learn of the erasure from their peers."""
        released = erased.press()["released"]
        self.rig.settle()
        self.rig.until(lambda: erased.count(STANDING_ERASED) == len(self.rig.running))
        return {"released_on_return": released, "erased_on_return": erased.count(STANDING_ERASED)}

    def found(self, regimes: list[str]) -> Seen:
        """Whether a charter may have its five nodes in these regimes. None of them is started."""
        mode = Profile.Name(self.rig.network.charter.body.profile).removeprefix("PROFILE_")
        nodes = [
            founding.new_node(n, f"127.0.0.1:{2 * n}", f"127.0.0.1:{2 * n + 1}", regime)
            for n, regime in enumerate(regimes, 1)
        ]
        try:
            founding.new_network(founding.new_council().values(), nodes, mode, ())
        except Invalid:
            return {"founded": False}
        return {"founded": True}
