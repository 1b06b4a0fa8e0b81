"""A host in a `World`, with clocks and a connection of its own."""

from seed import Vault
from seedwire.durations import parse
from seedwire.net.channels import Unreachable


class Machine:
    """It is its vaults' clock. `error` is how far its wall clock is ahead of the true time."""

    def __init__(self, world, home, phrase):
        self.world, self.home, self.phrase = world, home, phrase
        self.error, self.booted, self.online = 0, world.time - parse("1h"), True
        self.transport = world.open(home)._host.nodes.transport

    @classmethod
    def enrol(cls, world, error=0, **options):
        """Its home has kept no time yet."""
        vault, phrase = world.enrol(**options)
        machine = cls(world, vault._host.home, phrase)
        (machine.home / "time").unlink()
        machine.error = error
        return machine

    def another(self):
        """A second device of the same person."""
        home = self.home.with_name(self.home.name + "-second")
        self.open().export_keyring(home.with_suffix(".keyring"))
        self.world.attach(home, home.with_suffix(".keyring"))
        (home / "time").unlink()
        return Machine(self.world, home, self.phrase)

    def open(self):
        """As a new process would."""
        return Vault(self.home, clock=self, transport=self)

    def switch_off_for(self, duration):
        self.world.advance(duration)
        self.booted = self.world.time

    def wake(self, seed_id):
        vault = self.open()
        self.world.open_gates(vault, seed_id, self.phrase)
        vault.memory.wake(seed_id, self.phrase)
        return vault

    def wall(self):
        return self.world.clock.wall() + self.error

    def monotonic(self):
        return self.world.time - self.booted

    def call(self, card, *arguments):
        route = self.world.route
        self.world.route = route if self.online else _cut_off
        try:
            return self.transport.call(card, *arguments)
        finally:
            self.world.route = route

    def probe(self, address):
        return self.transport.probe(address) if self.online else _cut_off(address)

    def close(self):
        pass


def _cut_off(_):
    raise Unreachable("no answer")


def held(vault):
    return sorted(item.text for item in vault.memory.items())
