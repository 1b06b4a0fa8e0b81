"""A World's council, acting through the members' real tools. Motions go by their ids."""

from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from governance.members import drafting, motions
from governance.members.keys import MemberKey
from governance.members.member import MemberSession
from governance.rules.network import approvals
from governance.rules.network.directory import Network
from seedwire import durations
from seedwire.v1 import council_pb2 as pb
from shardnode.storage.identity import Identity

CLASS_H = ("cc", "sc", "pc")


class Setting(Protocol):
    """What `Motions` needs of the world in which the council acts."""

    network: Network
    council: dict[str, MemberKey]

    def seat(self, member: str) -> MemberSession: ...
    def settle(self) -> object: ...
    def advance(self, seconds: float, /) -> None: ...
    def new_machine(self) -> Identity: ...
    def start(self, *names: str) -> None: ...


class Motions:
    def __init__(self, world: Setting) -> None:
        self._world = world

    def move(self, by: str, reason: str = "A reason.", **business: Any) -> str:
        """Any motion, with its mover's approval alone."""
        motion, _ = motions.move(self._world.seat(by), reason, **business)
        self._world.settle()
        return motion

    def assent(self, motion: str, stance: pb.Stance, *members: str) -> None:
        for member in map(self._world.seat, members):
            motions.assent(member, motions.find(member, motion), stance)
        self._world.settle()

    def approve(self, motion: str, *members: str) -> None:
        self.assent(motion, pb.STANCE_APPROVE, *members)

    def decline(self, motion: str, *members: str) -> None:
        self.assent(motion, pb.STANCE_DECLINE, *members)

    def carry(self, by: Sequence[str] = CLASS_H, **business: Any) -> str:
        motion = self.move(by[0], **business)
        self.approve(motion, *by[1:])
        return motion

    def state(self, motion: str) -> str:
        tabled = motions.read(self._world.seat(self._any_member())).motions
        return next((str(each.state) for each in tabled if each.id == motion), "over")

    def _any_member(self) -> str:
        seated = self._world.network.charter.members
        return next(n for n, key in self._world.council.items() if key.signing.public in seated)

    def new_member(self, name: str, *roles: str) -> MemberKey:
        """Known to the World by this name, and not yet on the roster."""
        key = MemberKey.generate(name, [approvals.ROLES[role] for role in roles])
        return self._world.council.setdefault(name, key)

    def propose(self, *settings: str, by: Sequence[str] = CLASS_H, **edits: Any) -> str:
        """An amendment, approved by these members. `edits` are the fields of `drafting.Edits`."""
        amendment = drafting.draft(
            self._world.network,
            drafting.Edits(settings, **edits),
            rollback_plan="Roll it back.",
            notice="The charter changes.",
        )
        return self.carry(by, amendment=amendment)

    def wait_out_delay(self) -> None:
        world = self._world
        world.advance(world.network.parameters.change_delay_ms / durations.SECOND)
        world.settle()  # after the leap, nodes object to a removal until they have called round
        world.settle()  # the nodes' votes spread

    def amend(self, *settings: str, by: Sequence[str] = CLASS_H, **edits: Any) -> str:
        """Propose, approve, and wait until the nodes have had the chance to enact it."""
        motion = self.propose(*settings, by=by, **edits)
        self.wait_out_delay()
        return motion

    def add_node(self) -> str:
        """A new machine, in the charter and running."""
        identity = self._world.new_machine()
        self.amend(add_nodes=[identity.public])
        self._world.start(identity.name)
        return identity.name

    def pause(self, by: str = "co", role: str | None = None) -> str:
        return self.move(by, pause=pb.Pause(role=approvals.ROLES[role or by]))

    def renew(self, pause: str, by: Sequence[str] = CLASS_H) -> str:
        return self.carry(by, pause_renewal=pb.PauseRenewal(pause=bytes.fromhex(pause)))

    def withdraw(self, motion: str, *by: str) -> str:
        return self.carry(by, withdrawal=pb.Withdrawal(motion=bytes.fromhex(motion)))

    def break_glass(
        self, action: str, nodes: Iterable[str] = (), activated_by: Sequence[str] = ("sc", "pc")
    ) -> str:
        """`action` is rotate, freeze, redistribute or stabilise. It lasts as long as it may."""
        capability = pb.BreakGlass(
            emergency=pb.EMERGENCY_SAFETY,
            measure=f"MEASURE_{action.upper()}",
            nodes=nodes,
            ttl_ms=self._world.network.parameters.break_glass_ttl_ms,
        )
        motion = self.carry(break_glass=capability)
        self.assent(motion, pb.STANCE_ACTIVATE, *activated_by)
        self._world.settle()  # new cards spread
        return motion

    def vacate(self, *nodes: str, by: Sequence[str] = ("cc", "sc")) -> str:
        return self.carry(by, move=pb.Move(nodes=nodes))

    def report(self, trigger: str, by: str = "pc") -> str:
        return self.move(by, concern=pb.Concern(trigger=trigger))

    def review(self, subject: str, by: Sequence[str] = CLASS_H) -> str:
        """`subject` is a motion's id or a trigger's name."""
        return self.carry(by, review=motions.review_of(self._world.seat(by[0]), subject))
