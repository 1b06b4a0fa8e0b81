"""Real processes, killed under a load of seals and revocations."""

import os
import secrets
import signal
import subprocess
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import cycle

from governance.rules.seeds import statements
from seed import Vault
from seedwire.crypto import sharing
from seedwire.durations import SECOND
from seedwire.errors import Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Channels, Unreachable
from seedwire.v1.charter_pb2 import Card
from seedwire.v1.node_pb2 import DescribeRequest, SubmitRequest
from seedwire.v1.signed_pb2 import KIND_REVOCATION
from seedwire.v1.statement_pb2 import Revocation
from shardnode.commands.stored import inspected
from shardnode.custody.record import kept
from shardnode.storage.disk import FolderDisk
from shardnode.storage.fragments import Fragments
from shardnode.storage.identity import Identity
from tests.shardnode.scale.replicas import Replicas
from tests.support.harness import ok, until

CLIENTS = 4


class Offline:
    """Keeps what a vault would deliver to node1, so that nothing is sent twice once acknowledged."""

    def call(self, card, method, request, timeout=None):
        if (card.node, method) == ("node1", rpc.DEPOSIT):
            self.deposit = request
        result = Future()
        result.set_exception(Unreachable("no answer"))
        return result

    def probe(self, address):
        raise Unreachable("no answer")


class Load:
    def __init__(self, replicas, folder):
        self.replicas, self.folder, self.network = replicas, folder, replicas.cluster.network
        self.seeds, self.revocations, self.answered = [], [], [0, 0]
        self.ended, self.running = threading.Event(), []

    def client(self, number):
        home, offline = self.folder / f"home{number}", Offline()
        Vault.create(home, network=self.replicas.cluster.network_file)
        vault, turns = Vault(home, transport=offline), cycle([number % 2, 1 - number % 2])
        certificate = self.replicas.identity.card.certificate

        def send(method, request):
            while not self.ended.is_set():
                card = Card(
                    address=self.replicas.addresses[to := next(turns)][0], certificate=certificate
                )
                try:
                    answer = channels.call(card, method, request, 2).result()
                except Unavailable:
                    self.ended.wait(0.1)
                else:
                    self.answered[to] += 1
                    return answer
            return None

        with closing(Channels()) as channels:
            while not self.ended.is_set():
                seed = bytes.fromhex(vault.seal(os.urandom(2000)).id)
                if answer := send(rpc.DEPOSIT, offline.deposit):
                    assert answer.HasField("acknowledgement")
                    self.seeds.append(seed)
                body = Revocation(seed_id=seed, nonce=secrets.token_bytes(16))
                fact = statements.sign(vault._host.keyring.guard(seed), body, self.network)
                if answer := send(rpc.SUBMIT, SubmitRequest(seed_id=seed, fact=fact)):
                    assert answer.facts
                    self.revocations.append((seed, statements.digest_of(fact, self.network)))
                next(turns)

    def goes_on(self, *through):
        """Until each of these replicas has answered more calls than can have been under way."""
        wanted = {number: self.answered[number] + 2 * CLIENTS for number in through}

        def has_gone_on():
            for client in self.running:
                assert not client.done(), client.result()
            return all(self.answered[number] >= count for number, count in wanted.items())

        until(has_gone_on)

    def check(self):
        with inspected(self.replicas.folders[0], self.replicas.shared) as stored:
            for seed in self.seeds:
                record = kept(stored.store.load(seed))
                [held], [fragment] = record.holding.shares, record.holding.fragments
                share = stored.store.read_share(record, held.key_slot, fragment.slot)
                sharing.verify_share(share, tuple(held.generation.commitments))
                assert Fragments(stored.disk).read(fragment, 3, 0)
            assert {stored.store.kind_of(*each) for each in self.revocations} == {KIND_REVOCATION}


@contextmanager
def loaded(folder, **options):
    with closing(Replicas(folder, **options)) as replicas, ThreadPoolExecutor(CLIENTS) as pool:
        load = Load(replicas, folder)
        try:
            replicas.start(0)
            replicas.start(1)
            load.running = [pool.submit(load.client, number) for number in range(CLIENTS)]
            load.goes_on(0, 1)
            yield replicas, load
        finally:
            load.ended.set()
    for client in load.running:
        client.result()
    load.check()
    assert "ERROR" not in replicas.log(0) + replicas.log(1)


def test_killing_or_hanging_either_replica_loses_nothing_acknowledged(services, tmp_path):
    with loaded(tmp_path, takeover_ms=4 * SECOND) as (replicas, load):
        first = replicas.leader()
        second = 1 - first
        replicas.kill(first)
        load.goes_on(second)
        replicas.start(first)
        load.goes_on(0, 1)
        replicas.processes[second].send_signal(signal.SIGSTOP)
        load.goes_on(first)
        replicas.processes[second].send_signal(signal.SIGCONT)
        load.goes_on(0, 1)
        replicas.kill(second)  # which now stands by
        load.goes_on(first)


def test_a_crash_of_postgresql_loses_nothing_acknowledged(services, tmp_path):
    with loaded(tmp_path, postgres=os.environ["SCALE_SPARE_POSTGRES"]) as (replicas, load):
        for mode in "immediate", "fast":
            subprocess.run([os.environ["SCALE_SPARE_PG_CTL"], "restart", "-m", mode], check=True)
            load.goes_on(0, 1)
        assert (replicas.log(0) + replicas.log(1)).count("this replica leads") >= 3


def test_promoting_a_standby_over_tls_loses_nothing_acknowledged(pair, tmp_path):
    with loaded(tmp_path, postgres=pair.url) as (replicas, load):
        query = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)"
        assert pair.primary.value(f"{query} WHERE application_name = 'deepseed'") is True
        warning = "none is a synchronous standby"
        assert warning not in replicas.log(0) + replicas.log(1)
        # The standby is cut off first, so the primary dies with a commit that only it has.
        pair.standby.control("stop", "-m", "fast")
        until(pair.primary.waiting_commit)
        pair.primary.control("stop", "-m", "immediate")
        pair.standby.control("start")
        pair.standby.control("promote")
        load.goes_on(0, 1)
        assert warning in replicas.log(0) + replicas.log(1)


def test_a_card_issued_at_a_standby_is_served_by_the_leader(services, tmp_path):
    replicas = Replicas(tmp_path)
    with replicas.in_process(0) as leader, replicas.in_process(1), closing(Channels()) as channels:
        assert ok("node", "rotate", replicas.folders[1])["serial"] == 2
        until(lambda: leader.node.core.network.cards["node1"].serial == 2)
        issued = Identity.load(FolderDisk(replicas.folders[1])).card
        card = Card(address=replicas.addresses[1][0], certificate=issued.certificate)
        until(lambda: not channels.call(card, rpc.DESCRIBE, DescribeRequest()).exception())
