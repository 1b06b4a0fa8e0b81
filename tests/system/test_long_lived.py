"""A vault in a process that stays up."""

import time
from contextlib import closing

import pytest

from seed import Vault
from seedwire.channels import Channels
from seedwire.v1.charter_pb2 import Card
from tests.wire.router import Router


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
