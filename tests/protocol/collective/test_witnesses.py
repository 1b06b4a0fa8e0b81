"""Relays witness each epoch's keys and its release, so that neither can be given twice."""

import pytest

from governance.rules.collective import anchors, relays
from seed import Corrupt, Refused, Unavailable
from seedwire.crypto.secret import Secret
from seedwire.net import rpc
from seedwire.v1 import relay_pb2 as pb
from seedwire.v1.collective_pb2 import Residue
from tests.support.crowd import COLLECTOR, RELAY, give, varied
from tests.support.kit import altered


def other_keys(crowd, **changes):
    opening = crowd.contributor().opening.body
    keys = anchors.public_keys(Secret.random(), opening.programme)
    issuers = [altered(each, keys=keys) for each in opening.issuers]
    return crowd.world.nodes[COLLECTOR].core.sign(altered(opening, issuers=issuers, **changes))


def witness(crowd, signed, relay=RELAY, peer=COLLECTOR):
    request = pb.WitnessOpeningRequest(opening=pb.Witnessed(signed=signed), issuer_secret=bytes(32))
    return crowd.world.nodes[relay].handle(rpc.WITNESS_OPENING, request, peer)


def restore(crowd, image):
    crowd.world.crash(COLLECTOR)
    crowd.world.disks[COLLECTOR].restore(image)
    crowd.world.start(COLLECTOR)


def alerts(crowd, node):
    return [each.kind for each in crowd.world.nodes[node].core.alerts.active()]


def test_a_relay_witnesses_one_set_of_keys_an_epoch_even_after_a_restart(crowd):
    first, second = crowd.contributor().opening.signed, other_keys(crowd)
    crowd.world.advance("20h")
    crowd.world.crash(RELAY)
    crowd.world.start(RELAY)
    assert witness(crowd, second).held == first
    assert witness(crowd, first).HasField("testimony")
    with pytest.raises(Refused, match="only the collector"):
        witness(crowd, second, peer="node2")


@pytest.mark.parametrize("liars", [2, 3])
def test_a_host_uses_no_keys_that_lack_a_majority_of_witnesses(crowd, liars):
    vault, world, second = crowd.participant(), crowd.world, other_keys(crowd)
    digest = world.network.from_node(second, pb.EpochOpening).digest
    names = [COLLECTOR, *relays.of(world.network)[:liars]] * 2
    testimonies = [world.nodes[n].core.sign(pb.Testimony(node=n, digests=[digest])) for n in names]
    true_ones = crowd.ask(RELAY, rpc.EPOCH, pb.EpochRequest()).opening.testimonies
    shown = pb.Witnessed(signed=second, testimonies=[*testimonies, *true_ones])
    world.route = lambda call: pb.EpochResponse(opening=shown)
    if liars == 3:
        assert vault.consent_to_contribute("mood")
    else:
        with pytest.raises(Unavailable, match="too few relays have witnessed"):
            vault.consent_to_contribute("mood")


def test_a_relay_witnesses_only_a_programme_of_the_council(crowd):
    hasty = altered(crowd.world.network.charter.body.programme, epoch_ms=288)
    crowd.world.advance("24h")
    sound, unsound = other_keys(crowd, epoch=2), other_keys(crowd, epoch=2, programme=hasty)
    with pytest.raises(Unavailable, match="in no charter"):
        witness(crowd, unsound)
    assert witness(crowd, sound).HasField("testimony")


def test_an_opening_must_be_the_collectors(crowd):
    world = crowd.world
    forged = world.nodes["node2"].core.sign(altered(crowd.contributor().opening.body, node="node2"))
    digest = world.network.from_node(forged, pb.EpochOpening).digest
    testimonies = [
        n.core.sign(pb.Testimony(node=k, digests=[digest])) for k, n in world.nodes.items()
    ]
    with pytest.raises(Corrupt, match="not that of the network's collector"):
        relays.verify_witnessed(forged, pb.EpochOpening, testimonies, world.network)


def test_no_relay_can_make_the_collector_drop_an_epoch(crowd):
    world, ours = crowd.world, crowd.contributor().opening
    forged = world.nodes[RELAY].core.sign(altered(ours.body, node=RELAY, epoch=9))
    for held in forged, ours.signed:
        world.route = lambda call, held=held: (
            pb.WitnessOpeningResponse(held=held)
            if (call.method, call.callee) == (rpc.WITNESS_OPENING, RELAY)
            else world.deliver(call)
        )
        world.crash(COLLECTOR)
        world.start(COLLECTOR)
        crowd.step()
        assert crowd.collector.ledger.unclosed().number == 1


@pytest.mark.slow
def test_a_collector_on_an_older_disk_does_not_release_an_epoch_again(crowd):
    crowd.live_a_day(mood=varied)
    image = crowd.world.disks[COLLECTOR].image()
    assert crowd.close()["mood"].figures
    restore(crowd, image)
    crowd.step()
    with pytest.raises(Unavailable, match="witnessed another release"):
        crowd.residue(1)
    assert not crowd.collector.ledger.residue(1).findings
    assert "second_release" in alerts(crowd, COLLECTOR)
    crowd.world.advance("12h")
    crowd.step()
    assert give(crowd.participant(), "mood", "calm").epoch == 3


@pytest.mark.slow
def test_a_second_release_gets_no_witness_and_no_reader(crowd):
    world = crowd.world
    world.advance("24h")
    crowd.close()
    first = crowd.ask(COLLECTOR, rpc.RESIDUE, rpc.RESIDUE.request())
    second = altered(Residue.FromString(first.residue.body), epsilon_max=0.9)
    signed = world.nodes[COLLECTOR].core.sign(second)
    digest = world.network.from_node(signed, Residue).digest
    for name in relays.of(world.network):
        request = pb.WitnessReleaseRequest(epoch=1, digests=[digest] * 2)
        with pytest.raises(Refused, match="another release"):
            world.nodes[name].handle(rpc.WITNESS_RELEASE, request, COLLECTOR)
        assert "second_release" in alerts(crowd, name)
    world.route = lambda call: (
        altered(first, residue=signed) if call.method is rpc.RESIDUE else world.deliver(call)
    )
    with pytest.raises(Corrupt, match="too few relays have witnessed"):
        crowd.residue()


@pytest.mark.slow
def test_a_release_waits_for_its_witnesses(crowd):
    world = crowd.world
    world.crash("node2", "node3")
    world.advance("25h")
    crowd.step()
    with pytest.raises(Unavailable, match="too few relays witness"):
        crowd.residue(1)
    world.start("node2")
    assert crowd.residue(1).epoch == 1


def test_a_relay_that_starts_empty_is_told_the_epoch_again(crowd):
    world = crowd.world
    with world.nodes[RELAY].core.db.writing():
        world.nodes[RELAY].core.db.set("relay:opening", None)
    crowd.pass_on()
    crowd.pass_on()
    assert crowd.send(crowd.anchor(places=range(1, 4)), category=1).stands


def test_a_relay_witnesses_no_release_of_an_epoch_that_has_yet_to_open(crowd):
    request = pb.WitnessReleaseRequest(epoch=2, digests=[bytes(32)] * 2)
    with pytest.raises(Unavailable, match="yet to hear"):
        crowd.world.nodes[RELAY].handle(rpc.WITNESS_RELEASE, request, COLLECTOR)
