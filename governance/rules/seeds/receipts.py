"""What a set of receipts proves about a statement."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field

from governance.rules.network.directory import Network
from governance.rules.seeds import generations, statements
from seedwire.crypto.signing import Verified
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.seed_pb2 import Drop, Roster
from seedwire.v1.signed_pb2 import KIND_DROP, KIND_RECEIPT, Fact, Signed
from seedwire.v1.statement_pb2 import Receipt


def verify_receipt(signed: Signed, seed_id: bytes, network: Network) -> Verified[Receipt]:
    """Check a node's signed word that it has applied a statement about this seed."""
    receipt = network.from_node(signed, Receipt)
    if receipt.body.seed_id != seed_id or not receipt.body.rosters:
        raise Corrupt("the receipt was made for another seed")
    for roster in receipt.body.rosters:
        generations.check_roster(roster, network)
    return receipt


def verify_drop(signed: Signed, seed_id: bytes, network: Network) -> Verified[Drop]:
    """Check a node's signed word that it has destroyed its shares of earlier generations."""
    drop = network.from_node(signed, Drop)
    if drop.body.seed_id != seed_id:
        raise Corrupt("the drop notice was made for another seed")
    for roster in (drop.body.successor, *drop.body.others):
        generations.check_roster(roster, network)
    return drop


def confirms(receipt: Receipt, earlier: Receipt) -> bool:
    """Whether a receipt says that an erasure is final, which the earlier one only promised.

    A node on shared storage can still recover a key until its wrapping key next rotates.
    """
    return bool(earlier.final_ms) and not receipt.final_ms


def weight(drop: Drop) -> tuple[tuple[int, bytes], bool]:
    """What one node's drop notices are compared by: the higher successor wins, then the final one."""
    return generations.rank(drop.successor), not drop.final_ms


@dataclass(frozen=True)
class Count:
    """How far a statement has got, by the receipts in a `Tally`."""

    tolerates: int
    """Dishonest or rolled-back nodes that the statement survives; negative until it is effective."""
    pending: list[str]
    """Nodes that may hold a share, of any generation, and have given no receipt."""
    complete: bool
    """It is effective, and every present holder has given a receipt, those of a move under way too."""
    final_ms: int | None
    """When an erasure is due to be final: 0 if it is, and None while it is not effective."""
    disputed: list[str] = field(default_factory=list)
    """Nodes that name a roster which the others rule out, or which no other node knows of."""

    @property
    def final(self) -> bool:
        """Whether enough nodes say that the erasure is beyond recovery.

        That a promised time has passed proves nothing.
        """
        return self.final_ms == 0

    @property
    def effective(self) -> bool:
        """Whether too few holders lack the statement for a wake to get round it."""
        return self.tolerates >= 0


class Tally:
    """The verified receipts for one statement, and the drop notices of its seed."""

    def __init__(
        self, network: Network, seed_id: bytes, statement: bytes, certified: Iterable[Roster] = ()
    ) -> None:
        self._network, self._seed_id, self._statement = network, seed_id, statement
        self._named_by: dict[bytes, tuple[Roster, set[str]]] = {}
        self._drops: dict[str, Verified[Drop]] = {}
        self._seen: set[bytes] = set()
        self.receipts: dict[str, Verified[Receipt]] = {}
        self._certified = list(certified)
        for roster in self._certified:
            self._named_by[roster.SerializeToString()] = roster, set()

    def add(self, fact: Fact) -> None:
        """Verify and count a receipt or a drop notice, or raise."""
        if fact.kind == KIND_DROP:
            drop = verify_drop(fact.signed, self._seed_id, self._network)
            held = self._drops.get(drop.body.node, drop)
            self._drops[drop.body.node] = max(held, drop, key=lambda each: weight(each.body))
            # A notice ends one generation by vouching for the next, which must then be ended too.
            # So must any other that its node dealt for, of which no receipt may know.
            named: Iterable[Roster] = [drop.body.successor, *drop.body.others]
            node = drop.body.node
        elif fact.kind == KIND_RECEIPT:
            receipt = verify_receipt(fact.signed, self._seed_id, self._network)
            if receipt.body.statement != self._statement:
                raise Corrupt("the receipt answers another statement")
            earlier = self.receipts.get(receipt.body.node)
            if earlier is None or confirms(receipt.body, earlier.body):
                self.receipts[receipt.body.node] = receipt
            node = receipt.body.node
            named = self.receipts[node].body.rosters
        else:
            raise Corrupt("only receipts and drop notices count towards a statement")
        for roster in named:
            self._named_by.setdefault(roster.SerializeToString(), (roster, set()))[1].add(node)

    def offer(self, facts: Iterable[Fact]) -> None:
        """Add what verifies, from a node that may be lying."""
        for fact in facts:
            if (whole := fact.SerializeToString()) not in self._seen:
                self._seen.add(whole)
                with suppress(Corrupt, Invalid):
                    self.add(fact)

    @property
    def facts(self) -> list[Fact]:
        """What has been counted, as an evidence file holds it."""
        return [
            *(statements.as_fact(receipt) for _, receipt in sorted(self.receipts.items())),
            *(statements.as_fact(drop) for _, drop in sorted(self._drops.items())),
        ]

    def count(self) -> Count:
        """Judge the statement. Each roster that anyone named needs n-t+1 receipts or drop notices.

        A move needs t dealers, so one of any n-t+1 holders knows of it or will refuse it. For the
        same reason, a roster that falls short is set aside if the receipts show that it was never
        dealt. Otherwise one node could invent a roster whose receipts will never come.
        """
        margins: list[int] = []
        finals: list[int] = []
        pending: set[str] = set()
        disputed: set[str] = set()
        undealt, present, is_awaited = self._undealt(), generations.rank(self._present), False
        for key, (roster, namers) in self._named_by.items():
            out = {name: min(at) for name in roster.holders if (at := self._out_at(name, roster))}
            needed = generations.to_destroy(roster)
            if key not in undealt and generations.rank(roster) >= present:
                is_awaited |= len(out) < len(roster.holders)
            if len(out) < needed and roster not in self._certified:
                if key in undealt:
                    margins.append(min(undealt.values()))
                    disputed.update(namers)
                    continue
                if len(namers) == 1 and len(self.receipts) >= len(roster.holders):
                    disputed.update(namers)
            margins.append(len(out) - needed)
            finals += sorted(out.values())[:needed]
            pending.update(name for name in roster.holders if name not in out)
        margin = min(margins, default=-1)
        complete = margin >= 0 and not is_awaited and pending.isdisjoint(self.holders)
        final_ms = max(finals) if margin >= 0 else None
        return Count(margin, sorted(pending), complete, final_ms, sorted(disputed))

    def _undealt(self) -> dict[bytes, int]:
        """The named rosters that never got shares, each with how many more liars that survives.

        Shares descend from a certified roster, and a dealer records an order before it deals. So a
        roster may be real only if, of some roster that may be, fewer than n-t+1 holders have given
        a receipt, or a notice that they dropped that roster, which leaves it out.
        """
        if not self._certified:
            return {}
        said = [(node, r) for node, each in self.receipts.items() for r in each.body.rosters]
        for node, drop in self._drops.items():
            said += [(node, roster) for roster in (drop.body.successor, *drop.body.others)]
        known = {
            (node, frozenset(roster.holders)): generations.rank(roster)
            for node, roster in sorted(said, key=lambda pair: generations.rank(pair[1]))
        }

        def has_answered(node: str, parent: Roster) -> bool:
            # A notice of release 0.1.0 has no `others`, whatever its node has dealt for.
            drop = self._drops.get(node)
            is_full = drop is not None and bool(drop.body.others)
            return node in self.receipts or (is_full and bool(self._out_at(node, parent)))

        def margin(parent: Roster, roster: Roster) -> int:
            holders, rank = frozenset(roster.holders), generations.rank(roster)
            answered = (node for node in parent.holders if has_answered(node, parent))
            unaware = sum(known.get((node, holders), (-1, b"")) < rank for node in answered)
            return unaware - generations.to_destroy(parent)

        # Any t nodes include an honest one, which names no roster that was never ordered.
        possible = [*self._certified]
        rest = {}
        for key, (roster, namers) in self._named_by.items():
            if len(namers) >= roster.threshold:
                possible.append(roster)
            elif roster not in self._certified:
                rest[key] = len(roster.holders)
        for parent in possible:  # the list grows as it is read
            for key in list(rest):
                roster = self._named_by[key][0]
                rest[key] = min(rest[key], margin(parent, roster))
                if rest[key] < 0:
                    possible.append(roster)
                    del rest[key]
        return rest

    def _out_at(self, name: str, roster: Roster) -> list[int]:
        """The `final_ms` of each message by which a holder is out of a roster."""
        receipt, drop = self.receipts.get(name), self._drops.get(name)
        found = [receipt.body.final_ms] if receipt else []
        if drop and self._stands_in(drop.body, roster):
            found.append(drop.body.final_ms)
        return found

    def _stands_in(self, drop: Drop, roster: Roster) -> bool:
        """Whether a drop notice does for a roster what its node's receipt would.

        One of release 0.1.0 has no `others`, and may hide a rival move from that roster. That is
        harmless if the same holders must answer for the successor. Otherwise it counts only once a
        later generation is certified, for which nodes drop every such rival.
        """
        return generations.rank(drop.successor) > generations.rank(roster) and (
            bool(drop.others)
            or set(drop.successor.holders) == set(roster.holders)
            or self._present.number > roster.number + 1
        )

    @property
    def holders(self) -> list[str]:
        """The holders of the highest generation that is known to be certified, not just ordered."""
        return list(self._present.holders)

    @property
    def _present(self) -> Roster:
        named = [drop.body.successor for drop in self._drops.values()]
        # One node's notice could name any roster. Among t, one is honest.
        certified = [*self._certified, *(r for r in named if named.count(r) >= r.threshold)]
        if certified:
            return max(certified, key=generations.rank)
        rosters = (roster for roster, _ in self._named_by.values())
        return min(rosters, key=generations.rank, default=Roster())

    def _delays(self) -> dict[str, int | None]:
        """From the first receipt to each holder's, every time by its own node's clock.

        A holder that joined later got the statement with its share, and does not count.
        """
        if not self.receipts:
            return {}
        times = {name: receipt.body.wall_ms for name, receipt in self.receipts.items()}
        first = self.receipts[min(times, key=times.__getitem__)].body
        return {
            name: times[name] - first.wall_ms if name in times else None
            for name in generations.involved(first.rosters).intersection(self.holders)
        }

    def spread_ms(self) -> int | None:
        """How long the statement took to reach every holder. None until it has."""
        delays = self._delays().values()
        return None if None in delays else max((delay or 0 for delay in delays), default=None)

    def late(self, sla: int) -> list[str]:
        """The holders that have given no receipt, or gave it more than `sla` after the first."""
        return sorted(
            name for name, delay in self._delays().items() if delay is None or delay > sla
        )
