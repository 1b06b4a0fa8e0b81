"""A network that has seen most kinds of call, and can be put back to that moment."""

import random
import secrets
import shutil
from collections import defaultdict
from contextlib import contextmanager, suppress
from unittest.mock import patch

from governance.members import auditing
from seed import DeepSeedError
from seedwire.crypto.signing import SigningKey
from seedwire.net.channels import Unreachable
from tests.support import people
from tests.support.crowd import GRAPH, MOOD, REST, Crowd, give
from tests.support.kit import Seed


@contextmanager
def staged(folder):
    """A Scene whose keys and nonces are the same in every run. Encryption is the real one."""
    chance, keys, sign = random.Random(1), {}, SigningKey.sign
    signed = defaultdict(list)

    def remembering(key, message, network):
        keys[key.public] = key
        signed[type(message)].append(sign(key, message, network))
        return signed[type(message)][-1]

    with (
        patch.object(secrets, "token_bytes", chance.randbytes),
        patch.object(secrets, "randbelow", chance.randrange),
        patch.object(SigningKey, "sign", remembering),
    ):
        yield Scene(folder, chance, keys, signed)


class Scene:
    """Its seeds: `moved` has lived through every statement, `erased` is gone, `stale` is due for
    a refresh, and `ready` has all its gates open. `keys` and `signed` list whatever has signed.
    """

    def __init__(self, folder, chance, keys, signed):
        self.keys, self.signed, self._chance = keys, signed, chance
        self.crowd, self.calls = Crowd(folder, MOOD, REST, GRAPH), defaultdict(list)
        world = self.world = self.crowd.world
        world.route = lambda call: self.calls[call.method].append(call) or world.deliver(call)
        self._live()
        self._time, self._network = world.time, world.network
        for node in world.nodes.values():
            node.tick()
        self._images = {name: disk.image() for name, disk in world.disks.items()}
        world.route = world.deliver

    def _live(self):
        world = self.world
        moved = self.moved = Seed(world)
        vault, phrase = self.vault, self.phrase = moved.vault, moved.phrase
        self.erased = Seed(world, beside=moved)
        self.certificate = vault.erase(self.erased.id, phrase)
        self.people, paths = people.make(world.folder, near="eu", far="us")
        self.heir_card = world.folder / "heirs.json"
        vault.retire_keyring(phrase)
        vault.appoint_kin(paths, phrase, threshold=2)
        vault.appoint_heirs(paths, phrase, threshold=2, inactivity="60d", card=self.heir_card)
        world.motions.amend("time_lock=73h")
        world.advance("30d")
        world.run(16)
        vault.sync()  # the kin and heirs now count for new seeds
        self.stale, self.ready = Seed(world, beside=moved), Seed(world, beside=moved)
        self.held = vault.hold(moved.id)
        vault.revoke(moved.id)
        vault.renew(moved.id, phrase)
        vault.present()
        vault.request_wake(moved.id, phrase, kin=True)
        world.motions.report("coercion")
        world.advance("30d")
        self.pause = world.motions.pause()
        world.motions.withdraw(self.pause, "co")
        self.crowd.close()
        self.member = self.crowd.participant()
        give(self.member, "rest", [1, 2])
        self.crowd.pass_on()
        self.member.contributions()
        self.ready.open_gates()
        for node in [*world.nodes.values()] * 2:
            node.publisher.step()
        self.dormancy = vault.prove(moved.id)
        self.event = vault.prove_event(self.ready.id, "seal")
        vault.list(phrase)
        auditing.audit(world.seat("cc").nodes, world.clock)
        auditing.confidences(world.seat("pc"))

    def reset(self):
        world = self.world
        self._chance.seed(2)
        world.route, world.time, world.network = world.deliver, self._time, self._network
        world.nodes.clear()
        for name, image in self._images.items():
            world.disks[name].restore(image)
        world.start(*self._images)

    def copy_of(self, vault, home):
        return self.world.open(shutil.copytree(vault._host.home, home))

    def unsent(self, method, act):
        """The calls of one method that `act` makes. No node gets them."""
        world, calls = self.world, []

        def route(call):
            if call.method is not method:
                return world.deliver(call)
            calls.append(call)
            raise Unreachable("no answer")

        with patch.object(world, "route", route), suppress(DeepSeedError):
            act()
        return calls
