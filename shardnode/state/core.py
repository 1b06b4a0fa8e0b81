"""What every part of a node shares: its `View`, its seeds, its audit log and its restrictions."""

from collections.abc import Callable
from concurrent.futures import Future

from governance.rules.audit.leaves import Event
from governance.rules.council import sentinel
from governance.rules.council.modes import Act, Mode
from governance.rules.network.directory import Network
from governance.rules.seeds import generations
from governance.rules.seeds.gates import Case, Conditions
from seedwire.clock import Clock
from seedwire.errors import Unavailable
from seedwire.net.channels import unsent
from seedwire.net.rpc import Method, Q, R, Transport
from seedwire.v1.charter_pb2 import Directory
from seedwire.v1.council_pb2 import Paper
from seedwire.v1.holding_pb2 import Holding, Wake
from seedwire.v1.seed_pb2 import Roster
from shardnode.state.audit_log import AuditLog
from shardnode.state.restrictions import Restrictions
from shardnode.state.view import View
from shardnode.storage.database import Database
from shardnode.storage.disk import Disk
from shardnode.storage.fragments import Fragments
from shardnode.storage.identity import Identity
from shardnode.storage.seeds import Store
from shardnode.storage.space import Quota, Reserve


class Core(View):
    """One for each node. It also works out the conditions that the gates ask about: see `case`."""

    def __init__(
        self,
        disk: Disk,
        clock: Clock,
        transport: Transport,
        network: Network | None,
        quota: Quota,
        database: Callable[[Disk, Reserve], Database],
    ) -> None:
        """`network` is needed on the first start only."""
        super().__init__(disk, clock, network, quota, database)
        self.transport, self.quota = transport, quota
        self.store = Store(self.db, disk)
        self.fragments = Fragments(disk)
        self.audit = AuditLog(self)
        self.damaged: set[bytes] = set()
        """Seeds that the scrub should look at first."""
        self.unconfirmed: dict[tuple[bytes, bytes], int] = {}
        """When this node first saw each statement whose spread has not yet been measured."""
        self.compost_waiting = 0
        """How many seeds upkeep has passed over in this round: they are due, and cannot go yet."""
        self.restrictions = Restrictions(self, self.audit)
        self.restrictions.follow_strict_step()
        self.learn(self.network.directory, always_save=True)
        with self.db.writing(essential=True):
            self.store.start_counting()
        self.reserve.refill()

    def learn(self, directory: Directory, *, always_save: bool = False) -> None:
        """Take whatever in a directory is newer and verifies."""
        with self.db.locked():
            other_side = None
            for sibling in self.network.siblings_in(directory):
                self.restrictions.motions.merge([Paper(sibling=sibling)])
                if self.restrictions.book.has_dropped(self.network, sibling):
                    other_side = self.network.other_side(directory)
            network = self._with_own_card(other_side or self.network.updated(directory))
            if network is self.network and not always_save:
                return
            with self.db.writing(essential=True):
                self.db.set("directory", network.directory.SerializeToString())
                for name in network.charter.nodes.keys() - network.charters[0].nodes.keys():
                    if self.db.setting(f"listed:{name}") is None:
                        self.db.set(f"listed:{name}", self.now().odometer)
                for name in self.network.charter.nodes.keys() - network.charter.nodes.keys():
                    if name in self.live():
                        self.db.set(f"cut_off:{name}", self.now().odometer)
                if other_side:
                    self.audit.keep_former_side(self.network, other_side)
                known = {each.motion.digest for each in self.network.amendments}
                for enacted in network.amendments:
                    if enacted.motion.digest not in known:
                        self.audit.record(Event.AMENDMENT_ACTIVATED, enacted.motion.digest)
            self.network = network
            if other_side:
                # The stored sibling is one no longer, so this also rewinds the peers' feeds, with
                # all that this node refused under the other charter.
                self.restrictions.motions.judge_again()
                for peer in self.peers:
                    self.contacts[peer].caught_up_at = None
            self.restrictions.follow_strict_step()
        self.hurry()

    def _with_own_card(self, network: Network) -> Network:
        """A node restored from a backup may find a newer card of its own, whose keys it lacks."""
        known = network.signed_cards.get(self.name)
        own = self.identity
        if known and known.body.serial >= own.card.serial and known.signed != own.document.card:
            self._keep(own.reissued(new_keys=True, after_serial=known.body.serial))
        card = self.identity.document.card
        return network.updated(Directory(founding=network.founding, cards=[card]))

    def _keep(self, identity: Identity) -> None:
        identity.save(self.disk)
        self.identity = identity

    def become(self, identity: Identity) -> None:
        """Switch to newer keys or a newer card, and tell the peers."""
        with self.db.locked():
            self._keep(identity)
            self.learn(self.network.directory)

    def call(
        self, peer: str, method: Method[Q, R], request: Q, timeout: float | None = None
    ) -> Future[R]:
        if card := self.network.cards.get(peer):
            return self.transport.call(card, method, request, timeout)
        return unsent("no longer in the charter")

    def is_ready(self) -> bool:
        patience = self.parameters.revocation_sla_ms
        return self.contacts.all_tried(self.peers, self.now().odometer, patience)

    def is_current(self, roster: Roster) -> bool:
        """Whether any effective statement about a seed with these holders has reached this node."""
        others = [name for name in roster.holders if name != self.name]
        within = self.parameters.revocation_sla_ms
        needed = roster.threshold - (self.name in roster.holders)
        return self.is_ready() and (
            self.contacts.caught_up(others, self.now().odometer, within) >= needed
        )

    def trusts_clock(self) -> bool:
        offsets = [self.contacts[name].wall_offset for name in self.live() - {self.name}]
        with self.db.locked():
            return self.time.trusts_clock(offsets, self.parameters)

    def tenure(self, name: str) -> float:
        """For how long this node has known `name` to be in the charter. Founders have always been."""
        if name in self.network.charters[0].nodes:
            return float("inf")
        listed_at: int | None = self.db.setting(f"listed:{name}")
        return 0 if listed_at is None else self.now().odometer - listed_at

    def mode(self) -> Mode:
        return sentinel.mode(self.restrictions.triggers())

    def allows(self, act: Act) -> bool:
        """Whether the network's mode, and every pause and freeze, allow an act."""
        if act in (Act.RELEASE, Act.AMEND, Act.MEND) and self.restrictions.motions.is_blind:
            return False
        return sentinel.allows(self.restrictions.triggers(), act)

    def case(
        self, holding: Holding, wake: Wake | None = None, roster: Roster | None = None
    ) -> Case:
        """For the generation with `roster`, or else the one of this node's that can best wake."""
        live = self.live()
        if roster is None:
            rosters = [each.roster for each in generations.by_strength(holding, live)]
            roster = next((each for each in rosters if self.name in each.holders), rosters[0])
        conditions = Conditions(
            live=live,
            clock_trusted=self.trusts_clock(),
            current=self.is_current(roster),
            paused=not self.allows(Act.RELEASE),
            roster=roster,
        )
        return Case(self.charter, holding, self.now(), conditions, wake)

    def check_quota(self, *, seeds: int = 0, size: int = 0, pending: int = 0) -> None:
        """Raise unless `seeds` and `size` more fit, beside `pending` bytes not yet committed.

        Statements about a seed that the node holds never come here.
        """
        used_seeds, used_bytes = self.store.usage()
        if (seeds and used_seeds + seeds > self.quota.seeds) or (
            size and used_bytes + pending + size > self.quota.fragment_bytes
        ):
            raise Unavailable("the node has reached its quota: its operator can raise it")
        self.check_disk(size)

    def check_disk(self, size: int) -> None:
        """Raise unless the disk has room for `size` more bytes, beside its reserve."""
        if size and not self.reserve.allows(size):
            raise Unavailable("the node's disk is full: its operator must free space")
