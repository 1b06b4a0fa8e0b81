"""A drop notice stands in for a receipt, so it must name the rosters that a receipt would."""

from itertools import count

import pytest

from governance.rules.seeds import generations, receipts
from seed.keys.combine import combine
from seedwire.errors import Corrupt
from seedwire.net import rpc
from seedwire.v1.peer_pb2 import DealRequest, InstallRequest
from seedwire.v1.seed_pb2 import Drop, Order
from seedwire.v1.signed_pb2 import KIND_DROP, KIND_GENERATION, Fact, Signed
from shardnode.custody import apply
from shardnode.custody.record import OpenRecord, open_record
from tests.support.kit import ask, cut, heal, run_until


def orders(seed, holders):
    """Endless orders for the same move, which differ in rank."""
    core, parent = seed.world.nodes[seed.holders[2]].core, seed.deed.generation
    for number in count():
        body = Order(
            seed_id=seed.raw,
            deed=parent.deed,
            parent=parent.roster,
            holders=holders,
            coordinator=core.name,
            nonce=number.to_bytes(16),
        )
        yield generations.verify_order(core.sign(body), core.network)


def install(seed, order, dealers, receivers):
    """Returns the generation, with the receivers' signatures."""

    def call(node, method, request):
        return ask(seed.world, node, method, request, order.body.coordinator)

    dealings = [call(n, rpc.DEAL, DealRequest(order=order.signed)).dealing for n in dealers]
    request = InstallRequest(order=order.signed, dealings=dealings)
    ready = [call(node, rpc.INSTALL, request).ready for node in receivers]
    return Signed(body=ready[0].body, signatures=[each.signatures[0] for each in ready])


def sign_notices_as_the_first_release(monkeypatch):
    issue = OpenRecord.issue

    def without_others(record, body, place, **options):
        if isinstance(body, Drop):
            body.ClearField("others")
        return issue(record, body, place, **options)

    monkeypatch.setattr(OpenRecord, "issue", without_others)


@pytest.mark.parametrize("is_first_release", [False, True])
def test_an_erasure_is_not_final_while_a_rival_move_has_left_t_shares(
    roomy, monkeypatch, is_first_release
):
    if is_first_release:
        sign_notices_as_the_first_release(monkeypatch)
    world, old = roomy.world, roomy.holders
    new, aside = [*old[:4], roomy.spares[0]], old[2:]
    secret = combine([roomy.share(node) for node in aside]).reveal()
    world.advance("1h")
    leaver = world.nodes[old[4]].core
    leaver.become(leaver.identity.reissued(leaving=True))
    world.gossip()

    # A refresh gets as far as three holders. Then a replacement of lower rank is certified.
    refresh = next(each for each in orders(roomy, old) if each.digest >= b"\x80")
    replacement = next(each for each in orders(roomy, new) if each.digest < b"\x80")
    install(roomy, refresh, aside, aside)
    certificate = Fact(kind=KIND_GENERATION, signed=install(roomy, replacement, old[:3], new))
    with open_record(world.nodes[old[0]].core, roomy.raw) as record:
        apply.take(record, certificate)
    for _ in range(3):
        world.gossip()

    cut(world, lambda call: call.callee in aside or call.caller in aside)
    erasure = roomy.vault.erase(roomy.id, roomy.phrase)
    left = [
        world.nodes[node].core.store.read_share(roomy.record(node), held.key_slot, slot)
        for slot, node in enumerate(aside, 3)
        for held in roomy.record(node).holding.shares
        if held.generation.roster.order == refresh.digest
    ]
    assert combine(left).reveal() == secret
    assert not erasure.final

    heal(world)
    assert roomy.vault.erase(roomy.id, roomy.phrase).final


@pytest.mark.parametrize("is_first_release", [False, True])
def test_a_notice_counts_for_a_holder_that_is_out_of_reach(roomy, monkeypatch, is_first_release):
    """One of the first release does so only when the next generation has ended every rival."""
    world, old = roomy.world, roomy.holders
    if is_first_release:
        sign_notices_as_the_first_release(monkeypatch)
    world.advance("1h")
    leaver = world.nodes[old[4]].core
    leaver.become(leaver.identity.reissued(leaving=True))
    run_until(world, lambda: roomy.status().generation > 0)
    if is_first_release:
        world.advance("30d")
        run_until(world, lambda: roomy.status().generation > 1)
    for _ in range(3):
        world.gossip()

    cut(world, lambda call: call.callee in old[2:] or call.caller in old[2:])
    assert roomy.vault.erase(roomy.id, roomy.phrase).final


def test_the_notice_of_a_plain_refresh_is_one_that_the_first_release_reads(seed):
    seed.world.advance("30d")
    run_until(seed.world, lambda: seed.status().generation > 0)
    store = seed.world.nodes["node1"].core.store
    notices = [
        Drop.FromString(f.signed.body) for f in store.facts(seed.record("node1"), [KIND_DROP])
    ]
    assert notices
    assert not any(each.others for each in notices)


def test_a_notice_is_refused_if_another_roster_does_not_fit_the_network(seed):
    roster, core = seed.deed.generation.roster, seed.world.nodes["node1"].core
    notice = Drop(seed_id=seed.raw, node="node1", successor=roster, others=[roster])
    receipts.verify_drop(core.sign(notice), seed.raw, core.network)
    notice.others[0].holders[0] = "stranger"
    with pytest.raises(Corrupt, match="does not fit"):
        receipts.verify_drop(core.sign(notice), seed.raw, core.network)
