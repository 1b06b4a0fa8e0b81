"""One relay that lies, hangs or is cut off, and one sender who floods, stop nobody else."""

from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest

from governance.rules.collective import letters, relays
from seed import Unavailable
from seed.collective import book
from seed.collective.line import Line
from seedwire.durations import DAY, HOUR, SECOND
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1 import relay_pb2 as pb
from seedwire.v1.charter_pb2 import Admission
from seedwire.v1.programme_pb2 import Programme
from shardnode.relay import letterbox
from tests.support.crowd import COLLECTOR, RELAY, SLOT, give
from tests.support.kit import altered

pytestmark = pytest.mark.filterwarnings("ignore:it is not withdrawn yet")


def relay_of(vault):
    return Line(vault._host).order()[0]


def cut_off(world, relay):
    """From the collector alone. Hosts still reach it."""

    def route(call):
        if (call.caller, call.callee) == (COLLECTOR, relay):
            raise Unreachable("no answer")
        return world.deliver(call)

    world.route = route


def next_epoch(crowd, after="1d"):
    crowd.world.advance(after)
    crowd.collector._abandon(crowd.collector.ledger.unclosed())
    crowd.step()


def post_junk(crowd, count):
    digest, expires = crowd.contributor().opening.digest, crowd.world.clock.wall() + 60_000
    request = pb.PostRequest(
        admission=crowd.world.admission, opening=digest, consent_expires_ms=expires
    )
    for number in range(count):
        letter = number.to_bytes(letters.SIZE, "little")
        crowd.ask(RELAY, rpc.POST, altered(request, letter=letter))


def test_no_letter_keeps_the_collector_from_the_others(crowd):
    anchor = crowd.anchor()
    crowd.send(anchor, category=1)
    post_junk(crowd, 2)
    assert crowd.send(anchor, withdrawn=True, sequence=2, cohort="x" * 2000).stands
    assert crowd.kept() == []


@pytest.mark.parametrize("reply", [b"", b"garbled"])
def test_a_relay_that_spoils_the_issuers_replies_is_replaced(crowd, reply):
    vault, world = crowd.participant(), crowd.world

    def spoiling(call):
        response = world.deliver(call)
        is_spoilt = (call.method, call.callee) == (rpc.FORWARD, relay_of(vault))
        return pb.ForwardResponse(reply=reply) if is_spoilt else response

    world.route = spoiling
    give(vault, "mood", "calm")
    assert len(crowd.kept()) == 1


def test_a_relay_that_is_left_in_an_old_epoch_is_replaced(crowd):
    vault = crowd.participant()
    cut_off(crowd.world, relay_of(vault))
    next_epoch(crowd)
    assert give(vault, "mood", "calm").epoch == 2
    assert len(crowd.kept()) == 1


def test_a_relay_that_kept_the_last_trail_back_does_not_get_the_next(crowd):
    vault = crowd.participant()
    cut_off(crowd.world, relay_of(vault))
    give(vault, "mood", "calm")
    next_epoch(crowd)
    assert give(vault, "mood", "calm").epoch == 2
    assert len(crowd.kept()) == 1


def test_a_relay_that_is_left_in_an_old_epoch_does_not_hide_that_it_has_closed(crowd):
    vault = crowd.participant()
    give(vault, "mood", "calm")
    assert crowd.kept()
    cut_off(crowd.world, relay_of(vault))
    vault.withdraw_contribution("mood")
    next_epoch(crowd)
    with pytest.warns(UserWarning, match="got no receipt"):
        vault.sync()
    assert "not_withdrawn" in [each.kind for each in vault.events()]


def test_a_relay_that_takes_a_withdrawal_and_loses_it_does_not_get_it_again(crowd):
    vault, world = crowd.participant(), crowd.world
    give(vault, "mood", "calm")
    assert crowd.kept()
    world.route = lambda call: (
        pb.PostResponse(ticket="lost")
        if (call.method, call.callee) == (rpc.POST, relay_of(vault))
        else world.deliver(call)
    )
    vault.withdraw_contribution("mood")
    vault.sync()
    assert crowd.kept() == []


def test_a_silent_relay_costs_a_sync_nothing_for_a_trail_and_one_wait_for_withdrawals(three_topics):
    vault, world, waits = three_topics.participant(), three_topics.world, []
    give(vault, "mood", "calm")
    give(vault, "rest", [1, 2])

    def hanging(call):
        if call.method.service == rpc.RELAY_SERVICE and call.callee == relay_of(vault):
            waits.append(call.method)
            raise Unreachable("no answer")
        return world.deliver(call)

    world.route = hanging
    vault.sync()
    assert waits == []
    world.route = world.deliver
    vault.withdraw_contribution("mood")
    vault.withdraw_contribution("rest")
    world.route = hanging
    vault.sync()
    assert waits == [rpc.REDEEM]


def test_a_sync_does_not_wait_for_a_worker_that_waits_for_a_relay(crowd):
    vault = crowd.participant()
    give(vault, "mood", "calm")
    vault.withdraw_contribution("mood")
    with ThreadPoolExecutor(1) as pool, book.opened(vault._host):
        assert pool.submit(vault.sync).result(timeout=10) == 0


@pytest.mark.parametrize("delay", [0, 9 * SECOND])
def test_a_relay_with_no_end_of_letters_does_not_hold_up_the_others(crowd, monkeypatch, delay):
    world, asked = crowd.world, []
    if not delay:
        monkeypatch.setattr("shardnode.collector.rounds.MAX_LETTERS", 10 * letters.ROUND)

    def endless(call):
        if (call.method, call.callee) != (rpc.COLLECT, RELAY):
            return world.deliver(call)
        world.time += delay
        asked.append(call)
        assert len(asked) < 20
        return pb.CollectResponse(letters=[pb.HeldLetter()])

    crowd.post(crowd.anchor(), "node2", category=1)
    world.route = endless
    assert len(crowd.kept()) == 1


def test_a_collector_that_restarts_still_waits_for_a_relay_that_is_away(crowd):
    vault, world = crowd.participant(), crowd.world
    give(vault, "mood", "calm")
    world.advance("1439m")
    crowd.step()
    vault.withdraw_contribution("mood")
    world.crash(away := relay_of(vault), COLLECTOR)
    world.start(COLLECTOR)
    world.advance("10m")
    crowd.step()
    assert crowd.collector.ledger.unclosed().number == 1
    world.start(away)
    crowd.close()
    assert vault.contributions()[0].state == "withdrawn"


def test_a_collector_that_restarts_takes_no_testimony_from_a_relay(crowd):
    world = crowd.world
    world.crash(COLLECTOR, "node2", "node3")
    world.start(COLLECTOR)
    crowd.step()
    assert crowd.contributor().opening.body.epoch == 1


def test_a_hold_is_by_the_open_epochs_length_and_not_the_next_ones(crowd):
    world = crowd.world
    shorter = altered(world.network.charter.body.programme, epoch_ms=HOUR)
    world.motions.propose(programme=shorter)
    next_epoch(crowd, "23h")
    world.advance("1h")
    world.advance("1m")
    assert world.nodes[RELAY].core.network.charter.body.programme.epoch_ms == HOUR
    assert crowd.contributor().opening.body.programme.epoch_ms == DAY
    posted = crowd.post(crowd.anchor(), category=1)
    world.time += SLOT // 2
    crowd.step()
    assert crowd.contributor().receipt(posted) is None


def test_replies_do_not_use_up_the_room_that_is_kept_for_statements(crowd):
    crowd.post(crowd.anchor(), category=1)
    disk = crowd.world.disks[RELAY]
    disk.capacity -= disk.free()
    crowd.world.time += relays.LONGEST_HOLD * SLOT
    reserve = disk.size("reserve")
    crowd.collector.step()
    assert disk.size("reserve") == reserve
    assert not disk.query("SELECT name FROM settings WHERE name LIKE 'relay:reply:%'")


def test_old_letters_go_in_steps_that_fit_that_room(crowd):
    post_junk(crowd, 100)
    db, left = crowd.world.nodes[RELAY].core.db, [100]
    query = "SELECT count(*) FROM settings WHERE name LIKE 'relay:letter:%'"
    db.on_every_commit.append(lambda: left.append(db.value(query)))
    next_epoch(crowd)
    assert left[-1] == 0
    assert max(a - b for a, b in pairwise(left)) * letters.SIZE < 128 * 1024


def test_a_revoked_token_can_withdraw_and_cannot_fill_a_disk(crowd, monkeypatch):
    vault = crowd.participant()
    monkeypatch.setattr(letterbox, "MAX_LETTERS", 300)
    crowd.world.motions.amend(
        set_tokens=[Admission(name="other", digest=bytes(32))], revoke_tokens=["founding"]
    )
    next_epoch(crowd)
    give(vault, "mood", "calm")
    assert crowd.kept()
    vault.withdraw_contribution("mood")
    assert crowd.kept() == []
    with pytest.raises(Unavailable, match="too many letters"):
        post_junk(crowd, 4)


def test_receipts_that_were_lost_on_the_way_are_sent_again(crowd):
    world, wire = crowd.world, crowd.contributor()
    posted = crowd.post(crowd.anchor(), category=1)

    def losing(call):
        if call.method is rpc.COLLECT and call.request.replies:
            raise Unreachable("no answer")
        return world.deliver(call)

    world.route = losing
    crowd.pass_on()
    world.route = world.deliver
    assert wire.receipt(posted) is None
    crowd.pass_on()
    assert wire.receipt(posted).stands


def test_a_relay_on_an_older_disk_passes_on_its_new_letters(crowd):
    world, anchors = crowd.world, [crowd.anchor(), crowd.anchor()]
    image = world.disks[RELAY].image()
    world.advance("5h")
    crowd.send(anchors[0], category=1)
    world.crash(RELAY)
    world.disks[RELAY].restore(image)
    world.start(RELAY)
    assert crowd.send(anchors[1], category=1).stands


def test_a_relay_with_a_full_disk_is_replaced(crowd):
    vault = crowd.participant()
    vault.fetch_anchors()
    disk = crowd.world.disks[relay_of(vault)]
    disk.capacity -= disk.free()
    give(vault, "mood", "calm")
    crowd.pass_on()
    assert vault.contributions()[0].state == "received"


def test_a_node_that_is_a_relay_no_more_keeps_no_secret_and_no_letter(crowd):
    post_junk(crowd, 1)
    witness, disk = crowd.world.nodes[RELAY].relay._witness, crowd.world.disks[RELAY]
    secret = witness.secret(witness.held()).reveal()
    crowd.world.motions.amend(programme=Programme())
    crowd.step()
    assert secret not in disk.image().files["slots"]
    assert not disk.query("SELECT name FROM settings WHERE name LIKE 'relay:letter:%'")


def test_a_relay_cannot_make_a_running_collector_take_its_disk_for_an_old_one(crowd):
    world = crowd.world
    world.route = lambda call: (
        pb.CollectResponse(saved_ms=2**62)
        if (call.method, call.callee) == (rpc.COLLECT, RELAY)
        else world.deliver(call)
    )
    crowd.pass_on()
    cut_off(world, RELAY)
    world.advance("25h")
    assert "mood" in crowd.close()


def test_a_trail_is_not_said_to_wait_at_a_dead_relay_once_its_epoch_has_closed(crowd):
    vault = crowd.participant()
    give(vault, "mood", "calm")
    crowd.world.crash(relay_of(vault))
    assert [each.state for each in vault.contributions()] == ["sent"]
    crowd.world.advance("25h")
    crowd.close()
    assert [each.state for each in vault.contributions()] == ["unconfirmed"]
