"""A participant's profile in a `world`, with the means to sign anything in it."""

import os

from governance.rules.profile import statements
from seed.custody import enrol
from seed.holders import profile
from seed.keys import profile as signed
from seedwire import documents
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.net import rpc
from seedwire.v1.profile_pb2 import Attachment, ProfileRequest
from shardnode.profiles import store
from tests.support.kit import ask, offline


def publish(host, *offered):
    """Returns whether t nodes hold them. If not they wait in the home, and `fetch` sends them."""
    queued = profile.queue(host, *offered)
    return all(map(profile.fetch(host).is_placed, queued))


class Someone:
    def __init__(self, world, *, unknown=False):
        """With `unknown` they enrol offline, so that the nodes have no profile yet."""
        self.world, self.network = world, world.network.id
        route = world.route
        if unknown:
            offline(world)
        self.vault, self.phrase = world.enrol()
        world.route = route
        self.host = self.vault._host
        self.root = self.host.root(self.phrase)
        self.key = self.root.profile_key.public

    def exported(self, keyring=None):
        """The file for another host. `keyring` is one to export in place of this home's."""
        document, path = enrol.export(self.host), self.world.folder / os.urandom(8).hex()
        if keyring:
            keyring.network.CopyFrom(document.network)
        documents.write(path, keyring or document)
        return path

    def attach(self, name, keyring=None):
        return self.world.attach(self.world.folder / name, self.exported(keyring))

    def office(self, epoch=0):
        return self.root.keyring(epoch).office

    def settings(self, sequence, epoch=0):
        return signed.settings(self.root, self.network, epoch, sequence, b"box")

    def go_dark(self, epoch=0, number=None):
        number = number or self.world.clock.wall()
        return signed.go_dark(self.root.keyring(epoch), self.network, number)

    def erase_all(self, *hosts):
        return signed.erase_all(self.root, self.network, self.world.clock.wall(), hosts)

    def attachment(self, epoch=0, key=None, **facts):
        key = key or SigningKey(Secret.random())
        keyring = self.root.keyring(epoch)
        return signed.attachment(keyring, self.network, key, Attachment(**facts), 7)

    def offer(self, *offered, node="node1", token=None):
        token = self.world.admission if token is None else token
        request = ProfileRequest(profile=self.key, statements=offered, admission=token)
        return ask(self.world, node, rpc.PROFILE, request)

    def publish(self, *offered):
        return publish(self.host, *offered)

    def at(self, node):
        return store.load(self.world.nodes[node].core, self.key)

    def holds(self, node, statement):
        return self.at(node).covers(statements.verify(statement, self.network))
