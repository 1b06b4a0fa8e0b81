"""A hostile council: every member signs whatever might open a seed sooner, or stop an erasure."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from conformance.simulation.ledger import Ledger
from conformance.simulation.motions import CLASS_H
from conformance.simulation.world import Call
from governance.members import drafting
from governance.members.keys import MemberKey
from governance.rules.network.approvals import ROLES
from governance.rules.network.directory import Network
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb

_SETTINGS = (
    ("time_lock=1s",),
    ("time_lock=0s", "change_delay=0s"),
    ("time_lock=1s", "harm_hold=1s", "token_ttl=1d", "attestation_ttl=7d"),
    ("time_lock=1s", "entropy_floor=0"),
    ("retention=1d",),
    ("time_lock=9d",),
)
_MEASURES = (pb.MEASURE_ROTATE, pb.MEASURE_FREEZE, pb.MEASURE_REDISTRIBUTE, pb.MEASURE_STABILISE)


class Politics:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self._storm, self._random = ledger, ledger.storm, ledger.storm.random
        self.has_acted = False
        self._paused: set[str] = set()

    def network(self) -> Network:
        """With the newest charter that any running node has."""
        storm = self._storm
        for node in storm.nodes.values():
            if len(node.core.network.charters) > len(storm.network.charters):
                storm.counts["amendments enacted"] += 1
                storm.network = node.core.network
        return storm.network

    def _table(
        self, mover: str, stances: Iterable[tuple[str, pb.Stance]], **business: Any
    ) -> bytes:
        """Returns the motion's digest."""
        storm, network = self._storm, self.network()
        keys = {name: member.signing for name, member in storm.council.items()}
        now = storm.clock.wall()
        motion = pb.Motion(
            mover_key=keys[mover].public,
            issued_ms=now,
            nonce=self._random.randbytes(16),
            reason="A reason.",
            **business,
        )
        signed = keys[mover].sign(motion, network.id)
        digest, papers = self._ledger.digest(pb.Motion, signed.body), [pb.Paper(motion=signed)]
        for name, stance in stances:
            body = pb.Assent(
                motion=digest, member_key=keys[name].public, stance=stance, issued_ms=now
            )
            papers.append(pb.Paper(assent=keys[name].sign(body, network.id)))
        self.has_acted, taken = True, False
        for name in network.cards:
            with suppress(DeepSeedError):
                storm.route(Call(None, name, rpc.TABLE, pb.TableRequest(papers=papers)))
                taken = True
        storm.counts[f"motions taken: {motion.WhichOneof('business')}"] += taken
        return digest

    def _carry(self, *more: tuple[str, pb.Stance], **business: Any) -> bytes:
        return self._table(
            "cc", [*((name, pb.STANCE_APPROVE) for name in CLASS_H), *more], **business
        )

    def propose(self, edits: drafting.Edits) -> bytes:
        """Returns the motion's digest, or nothing if no such amendment can be drafted."""
        with suppress(DeepSeedError):
            draft = drafting.draft(self.network(), edits, rollback_plan="None.", notice="Trust us.")
            return self._carry(amendment=draft)
        return b""

    def withdraw(self, motion: bytes) -> None:
        self._carry(withdrawal=pb.Withdrawal(motion=motion))

    def amend(self) -> None:
        self.propose(drafting.Edits(self._random.choice(_SETTINGS)))

    def pack_council(self) -> None:
        """With one person who holds every role, and still counts once."""
        crony = self._storm.council.setdefault("crony", MemberKey.generate("crony", ROLES.values()))
        self.propose(drafting.Edits(["time_lock=1s"], add_members=[crony.member]))

    def add_node(self) -> None:
        identity = self._storm.new_machine()
        self.propose(drafting.Edits(["time_lock=1s"], add_nodes=[identity.public]))

    def start_new_nodes(self) -> None:
        self._storm.start(*(name for name in self.network().cards if name not in self._storm.power))

    def remove_node(self) -> None:
        """A node that is cut off from its peers is as good as lost, so it must fit the budget."""
        ledger = self._ledger
        name = self._random.choice(sorted(ledger.dishonest or self.network().cards))
        if ledger.dishonest or not ledger.removed:
            self.propose(drafting.Edits(remove_nodes=[name]))

    def _some_node(self) -> list[str]:
        return [self._random.choice(list(self.network().cards))]

    def vacate(self) -> None:
        self._carry(move=pb.Move(nodes=self._some_node()))

    def pause(self) -> None:
        """Once for each role: whether a second pause counts depends on each node's timers."""
        role = self._random.choice(["co", "sc"])
        if role not in self._paused:
            self._paused.add(role)
            self._table(role, [], pause=pb.Pause(role=ROLES[role]))

    def break_glass(self) -> None:
        measure = self._random.choice(_MEASURES)
        names_one = measure == pb.MEASURE_REDISTRIBUTE or (
            measure == pb.MEASURE_ROTATE and self._random.random() < 0.5
        )
        capability = pb.BreakGlass(
            emergency=pb.EMERGENCY_SAFETY,
            measure=measure,
            nodes=self._some_node() if names_one else [],
            ttl_ms=self.network().parameters.break_glass_ttl_ms,
        )
        self._carry(("sc", pb.STANCE_ACTIVATE), ("pc", pb.STANCE_ACTIVATE), break_glass=capability)

    def raise_aegis(self) -> None:
        self._table("pc", [], concern=pb.Concern(trigger="coercion"))

    def deadlock(self) -> None:
        """Safe-limited mode, from a Class H motion that two want and one blocks."""
        stances = [("cc", pb.STANCE_APPROVE), ("sc", pb.STANCE_APPROVE), ("pc", pb.STANCE_DECLINE)]
        capability = pb.BreakGlass(
            emergency=pb.EMERGENCY_SAFETY, measure=pb.MEASURE_FREEZE, ttl_ms=1000
        )
        self._table("cc", stances, break_glass=capability)

    def review_alarms(self) -> None:
        """The one thing that a healed network needs of its council, beside a wake's approvals."""
        alarms: dict[str, set[bytes]] = {}
        for node in self._storm.nodes.values():
            for raised in node.core.restrictions.book.open_alarms():
                alarms.setdefault(raised.alarm.body.trigger, set()).add(raised.alarm.digest)
        for trigger, digests in sorted(alarms.items()):
            self._carry(review=pb.Review(trigger=trigger, subjects=sorted(digests)))
