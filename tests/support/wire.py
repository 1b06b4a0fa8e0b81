"""A client that speaks gRPC to the nodes directly, and makes none of the SDK's checks."""

from contextlib import closing, contextmanager

from governance.members.keys import MemberKey
from governance.rules.seeds import wake
from seed.home.host import Host
from seedwire import documents
from seedwire.clock import SystemClock
from seedwire.crypto import sharing, signing
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.durations import MINUTE
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.net.channels import Channels
from seedwire.v1.files_pb2 import MemberKeyFile
from seedwire.v1.node_pb2 import CastRequest, ReleaseRequest, StatusRequest
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST, Consent, Vote
from tests.support.harness import PATIENCE, until

VERDICTS = dict.fromkeys(("cc", "sc", "pc"), VERDICT_APPROVE) | {"co": VERDICT_ATTEST}


def life(age):
    issued = SystemClock().wall() - age
    return {"issued_ms": issued, "expires_ms": issued + 20 * MINUTE}


@contextmanager
def connected(person):
    with closing(Channels()) as channels:
        yield Host(person.home, SystemClock(), channels)


class Waking:
    """One seed with an open request, and its owner's key."""

    def __init__(self, person, host, seed=None):
        self.net, self.host, self.seed = person.net, host, seed or person.place()
        self.id = bytes.fromhex(self.seed)
        self.deed = host.known_deed(self.id)
        self.holders = list(self.deed.body.holders)
        self.owner = host.root(person.phrase).open(self.deed).key
        self.request = bytes.fromhex(person.request(self.seed))
        for name in self.holders:
            until(lambda name=name: self.view(name).wakes)

    def call(self, name, method, request):
        """The response, or the error."""
        try:
            return self.host.nodes.call(name, method, request, PATIENCE).result()
        except DeepSeedError as error:
            return error

    def view(self, name):
        return self.call(name, rpc.STATUS, StatusRequest(seed_id=self.id))

    def vote(self, role, *, age=0, request=None, network=None, signer=None):
        file = documents.read(self.net.key_file(role), MemberKeyFile)
        key = MemberKey.unlock(file, str).signing
        body = Vote(
            subject=request or self.request,
            voter_key=key.public,
            verdict=VERDICTS[role],
            **life(age),
        )
        signed = (signer or key).sign(body, network or self.host.network.id)
        for name in self.holders:
            self.call(name, rpc.CAST, CastRequest(vote=signed))

    def approve(self, *, but=None):
        for role in VERDICTS.keys() - {but}:
            self.vote(role)

    def token(self, *, age=0, request=None, network=None, signer=None):
        self.recipient = BoxKey(Secret.random())  # a node takes each one only once
        body = Consent(
            request=request or self.request, recipient_key=self.recipient.public, **life(age)
        )
        return (signer or self.owner).sign(body, network or self.host.network.id)

    def release(self, name, token):
        return self.call(name, rpc.RELEASE, ReleaseRequest(seed_id=self.id, consent=token))

    def share(self, name, holders=None):
        token = self.token()
        response = self.release(name, token)
        assert not isinstance(response, DeepSeedError), response
        digest = signing.digest(Consent, self.host.network.id, token.body)
        opened = self.recipient.open(response.envelope, wake.release_context(digest, name))
        return sharing.Share.from_bytes((holders or self.holders).index(name) + 1, opened[:64])

    def assert_refused(self, gates, token=None, names=None):
        token = self.token() if token is None else token
        for name in names or self.holders:
            answer = self.release(name, token)
            assert getattr(answer, "gates", answer) == gates, name

    def assert_opens(self):
        for name in self.holders:
            sharing.verify_share(self.share(name), tuple(self.deed.body.commitments))
