"""A vault in a process that stays up: its connections go stale, and it forks workers."""

import subprocess
import sys
import time
from contextlib import closing

import pytest

from seed import Vault
from seedwire.net.channels import Channels
from seedwire.v1.charter_pb2 import Card
from tests.seedwire.router import Router
from tests.support.harness import PATIENCE


class BehindRouters(Channels):
    def __init__(self, net):
        super().__init__()
        self.routers = {card.address: Router(card.address) for card in net.network.cards.values()}

    def call(self, card, method, request, timeout=None):
        routed = Card(address=self.routers[card.address].address, certificate=card.certificate)
        return super().call(routed, method, request, timeout)

    def close(self):
        super().close()
        for router in self.routers.values():
            router.close()


@pytest.mark.parametrize("how", ["reset", "dropped"])
def test_a_revocation_is_effective_after_the_connections_died(net, person, how):
    seed = person.place()
    with closing(BehindRouters(net)) as routed, Vault(person.home, transport=routed) as vault:
        vault.status(seed)
        time.sleep(0.5)
        for router in routed.routers.values():
            router.forget(how)
        assert vault.revoke(seed).effective


_PRE_FORK_SERVER = """
import multiprocessing, signal, sys
from seed import BackgroundSync, Vault

def work():
    signal.alarm(120)  # a worker that hangs must not outlive the test
    assert vault.hold(sys.argv[2]).effective

with Vault(sys.argv[1]) as vault, BackgroundSync(vault, every="10ms"):
    vault.status(sys.argv[2])
    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(4)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    print(*(worker.exitcode for worker in workers), vault.revoke(sys.argv[2]).effective)
"""


def test_workers_forked_beside_background_delivery_reach_the_nodes(person):
    command = [sys.executable, "-c", _PRE_FORK_SERVER, str(person.home), person.place()]
    server = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)
    assert server.stdout == "0 0 0 0 True\n", server.stderr
