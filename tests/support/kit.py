"""A sealed seed with all of its keys, for speaking to nodes around the client's own checks."""

import secrets

import pytest

from conformance.simulation.disk import MemoryDisk
from conformance.simulation.world import Call
from governance.rules.seeds import deed, statements, wake
from seedwire import durations
from seedwire.crypto import boxes
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey, frame
from seedwire.errors import DeepSeedError, Refused
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1 import node_pb2 as pb
from seedwire.v1 import wake_pb2
from seedwire.v1.statement_pb2 import Erasure
from shardnode.custody.record import read_share

DATA = b"what was said in confidence"
YEAR = 365 * durations.DAY


def stranger():
    return SigningKey(Secret.random())


def flipped(data, at=-1):
    changed = bytearray(data)
    changed[at] ^= 1
    return bytes(changed)


def altered(message, **fields):
    copy = type(message).FromString(message.SerializeToString())
    for name in fields:
        copy.ClearField(name)
    copy.MergeFrom(type(message)(**fields))
    return copy


def ask(world, node, method, request, caller=None):
    return world.deliver(Call(caller, node, method, request))


def cut(world, is_lost):
    """Drop the calls that `is_lost` picks, until `heal`. It is shown a batch item by item."""

    def route(call):
        if any(map(is_lost, call.parts)):
            raise Unreachable("no answer")
        return world.deliver(call)

    world.route = route


def offline(world):
    cut(world, lambda call: call.caller is None)


def heal(world):
    world.route = world.deliver


def lie(world, liars, method, change):
    """`change(response)` alters what these nodes answer to one method."""

    def route(call):
        response = world.deliver(call)
        for part, answer in call.with_answers(response) if call.callee in liars else ():
            if part.method == method and not isinstance(answer, DeepSeedError):
                change(answer)
        return response

    world.route = route


def alerts(world, node):
    return {a.kind: a.message for a in ask(world, node, rpc.REPORT, pb.ReportRequest()).alerts}


def roll_back(world, node, image):
    """Put an older disk in the node, and boot it. It has heard from no one yet."""
    world.crash(node)
    world.disks[node].restore(image)
    world.boot(node)


def restore(world, node):
    """The runbook's restore: the node's identity on an empty disk."""
    identity = world.nodes[node].core.identity
    world.crash(node)
    world.disks[node] = MemoryDisk()
    identity.save(world.disks[node])
    world.start(node)


def run_until(world, is_done, beats=80):
    for _ in range(beats):
        if is_done():
            return
        world.run(1)
    assert is_done()


class Seed:
    def __init__(self, world, data=DATA, *, beside=None, deliver=True, **terms):
        self.world, self.data = world, data
        self.vault, self.phrase = (beside.vault, beside.phrase) if beside else world.enrol()
        self.host = self.vault._host
        if deliver:
            self.raw = bytes.fromhex(self.vault.seal(data, **terms).id)
        else:
            route = world.route
            offline(world)
            with pytest.warns(UserWarning, match="the seed is dark"):
                self.raw = bytes.fromhex(self.vault.seal(data, **terms).id)
            world.route = route
        self.id = self.raw.hex()
        self.deed = self.host.known_deed(self.raw)
        self.owner = self.host.root(self.phrase).open(self.deed).key
        self.guard = self.host.keyring.guard(self.raw)
        self.holders = list(self.deed.body.holders)
        self.spares = [name for name in world.disks if name not in self.holders]
        self.request = b""
        world.settle()

    def fact(self, key, body):
        return statements.sign(key, body, self.world.network)

    def submit(self, fact, *nodes, admission=b""):
        request = pb.SubmitRequest(seed_id=self.raw, fact=fact, admission=admission)
        return [ask(self.world, node, rpc.SUBMIT, request) for node in nodes or self.holders]

    def guarded(self, kind, key=None):
        return self.fact(key or self.guard, kind(seed_id=self.raw, nonce=secrets.token_bytes(16)))

    def erasure(self):
        body = Erasure(
            owner_key=self.owner.public, tag=self.deed.body.tag, roster=self.deed.generation.roster
        )
        return self.fact(self.owner, body)

    def wake_request(self, key=None, **fields):
        body = wake_pb2.Request(
            seed_id=self.raw, deed=self.deed.digest, nonce=secrets.token_bytes(16)
        )
        return self.fact(key or self.owner, altered(body, **fields))

    def ask_to_wake(self):
        self.request = bytes.fromhex(self.vault.request_wake(self.id, self.phrase).id)
        self.world.settle()

    def open_gates(self):
        self.request = bytes.fromhex(self.world.open_gates(self.vault, self.id, self.phrase))

    def ballot(self, member, verdict, *, issued=0, life=30 * durations.DAY, network=None):
        key, now = self.world.council[member].signing, self.world.clock.wall() + issued
        body = wake_pb2.Vote(
            subject=self.request,
            voter_key=key.public,
            verdict=verdict,
            issued_ms=now,
            expires_ms=now + life,
        )
        return key.sign(body, network or self.world.network.id)

    def cast(self, vote):
        for node in self.holders:
            ask(self.world, node, rpc.CAST, pb.CastRequest(vote=vote))

    def token(self, key=None, network=None, **fields):
        now = self.world.clock.wall()
        self.recipient = BoxKey(Secret.random())
        body = wake_pb2.Consent(
            request=self.request,
            recipient_key=self.recipient.public,
            issued_ms=now,
            expires_ms=now + durations.MINUTE,
        )
        return (key or self.owner).sign(altered(body, **fields), network or self.world.network.id)

    def release(self, node=None, token=None):
        request = pb.ReleaseRequest(seed_id=self.raw, consent=token or self.token())
        return ask(self.world, node or self.holders[0], rpc.RELEASE, request)

    def grant(self, node):
        token = self.token()
        digest = wake.verify_consent(token, [self.owner.public], self.world.network).digest
        envelope = self.release(node, token).envelope
        return self.recipient.open(envelope, wake.release_context(digest, node))[64:]

    def shut(self, node=None, token=None):
        """The gates for which a node refuses its share. The test fails if it gives it."""
        with pytest.raises(Refused) as refusal:
            self.release(node, token)
        return refusal.value.gates

    def view(self, node=None):
        request = pb.StatusRequest(seed_id=self.raw)
        return ask(self.world, node or self.holders[0], rpc.STATUS, request)

    def standings(self):
        return {self.view(node).standing for node in self.world.nodes}

    def record(self, node):
        return self.world.nodes[node].core.store.load(self.raw)

    def share(self, node):
        return read_share(self.world.nodes[node].core, self.record(node))

    def status(self):
        return self.vault.status(self.id)

    def wake(self):
        self.open_gates()
        return self.vault.wake(self.id, self.phrase)

    def rot(self, node, part):
        """Flip one bit of the `share`, the `fragment` or the `record` on a node's disk."""
        disk, record = self.world.disks[node], self.record(node)
        name, offset = {
            "share": ("slots", record.holding.shares[0].key_slot * 128 + 20),
            "record": ("slots", record.key_slot * 128),
            "fragment": (f := record.holding.fragments[0].file, disk.size(f) - 1),
        }[part]
        disk.write(name, offset, flipped(disk.read(name, offset, 1)))
        disk.sync(name)

    def deposit(self, node):
        """The one call that would deliver a small seed from the outbox to a node."""
        calls = []
        cut(self.world, lambda call: calls.append(call) or True)
        self.vault.sync()
        heal(self.world)
        return next(c.request for c in calls if (c.callee, c.method) == (node, rpc.DEPOSIT))

    def forged_deposit(self, node, *, padding=b"", **fields):
        """The same, under a changed deed that the owner key has signed."""
        request, network = self.deposit(node), self.world.network
        signed = raw_signed(self.owner, altered(self.deed.body, **fields), network, padding)
        slot = self.holders.index(node) + 1
        identity = self.world.nodes[node].core.identity
        share = identity.open_envelope(request.envelope, deed.share_context(self.deed.digest, slot))
        context = deed.share_context(deed.authenticate(signed, network).digest, slot)
        envelope = boxes.seal(identity.card.inbox_key, share, context)
        return altered(request, deed=signed, envelope=envelope)


def raw_signed(key, message, network, prefix=b""):
    """Sign a message with other bytes in front, which no honest encoder would write."""
    signed = key.sign(message, network.id)
    signed.body = prefix + signed.body
    label = b"deepseed/" + message.DESCRIPTOR.full_name.encode()
    signed.signatures[0].value = key.sign_bytes(frame(label, network.id, signed.body))
    return signed
