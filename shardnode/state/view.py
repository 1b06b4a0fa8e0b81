"""What a node knows of itself and its network: identity, time, the charter and who answers."""

import threading
from collections.abc import Callable

from google.protobuf.message import Message

from governance.rules.network.charter import Charter
from governance.rules.network.directory import Network
from governance.rules.timekeeping import Moment
from seedwire.clock import Clock
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import Directory, Parameters
from seedwire.v1.signed_pb2 import Signed
from shardnode.state.alerts import Alerts
from shardnode.state.contacts import Contacts
from shardnode.state.timekeeper import Timekeeper
from shardnode.storage.database import DAMAGED, Database
from shardnode.storage.disk import Disk
from shardnode.storage.identity import Identity
from shardnode.storage.space import Quota, Reserve


class View:
    """The part of `Core` that the audit log, the motion store and the restrictions are built on."""

    def __init__(
        self,
        disk: Disk,
        clock: Clock,
        network: Network | None,
        quota: Quota,
        database: Callable[[Disk, Reserve], Database],
    ) -> None:
        self.disk = disk
        self.identity = Identity.load(disk)
        self.name = self.identity.name
        self.reserve = Reserve(disk, quota.reserve_bytes)
        self.db = database(disk, self.reserve)
        self.time = Timekeeper(clock, self.db)
        self.contacts = Contacts(self.now().odometer)
        self.alerts = Alerts(lambda: self.now().odometer)
        self.db.on_damage = lambda: self.alerts.condition("database_damaged", DAMAGED)
        self.stirring = threading.Condition()
        """Notified when a peer should be called before its next heartbeat is due."""
        self.network = self._starting_network(network)
        self.strict_charter: Charter | None = None
        """The active charter with Strict parameters. `Restrictions` sets it while they are due."""

    def _starting_network(self, offered: Network | None) -> Network:
        stored = self.db.setting("directory")
        network = Network.verify(Directory.FromString(stored)) if stored else offered
        if network is None:
            raise Invalid("this node has joined no network yet: pass --network FILE once")
        if offered and offered.id != network.id:
            raise Invalid("this node belongs to another network: check --network")
        network = network.updated(offered.directory) if offered else network
        entry = network.nodes_ever.get(self.name)
        if entry is None or entry.signing_key != self.identity.key.public:
            raise Invalid(
                "the charter does not list this node: once the council has added it, "
                "get a fresh network file from them"
            )
        return network

    @property
    def charter(self) -> Charter:
        """The active charter as this node runs it. It takes no lock."""
        active, strict = self.network.charter, self.strict_charter
        return strict if strict and strict.digest == active.digest else active

    @property
    def parameters(self) -> Parameters:
        return self.charter.parameters

    def now(self) -> Moment:
        return self.time.now()

    def sign(self, message: Message) -> Signed:
        return self.identity.key.sign(message, self.network.id)

    @property
    def peers(self) -> list[str]:
        return [name for name in self.network.cards if name != self.name]

    def hurry(self, *peers: str, has_news: bool = True) -> None:
        """Call these peers, or all that answer, without waiting for the next heartbeat.

        Without `has_news` the call only fetches theirs, and they need not call back.
        """
        with self.stirring:
            for name in peers or [name for name in self.peers if self.contacts[name].answering]:
                self.contacts[name].call_now = True
                self.contacts[name].has_news |= has_news
            self.stirring.notify_all()

    def live(self) -> set[str]:
        """This node, and the peers that answer."""
        window = self.parameters.revocation_sla_ms
        return {self.name, *self.contacts.live(self.peers, self.now().odometer, window)}

    def live_entropy(self) -> float:
        return self.network.charter.best_entropy(frozenset(self.live()))
