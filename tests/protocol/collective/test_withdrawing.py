"""A withdrawal is held like a trail, and is done only on the collector's signed receipt."""

import shutil

import pytest

from governance.rules.collective import letters
from seed import Invalid, Refused, Unavailable
from seed.collective import book, claiming, membership
from seed.collective.line import Line
from seedwire.net import rpc
from seedwire.v1 import relay_pb2 as pb
from tests.support.crowd import COLLECTOR, give

pytestmark = pytest.mark.filterwarnings("ignore:it is not withdrawn yet")


@pytest.fixture
def vault(crowd):
    member = crowd.participant()
    give(member, "mood", "calm")
    return member


def state(vault):
    [trail] = vault.contributions()
    return trail.state


def relay_of(vault):
    return Line(vault._host).order()[0]


def test_each_step_is_reported_as_what_it_is(crowd, vault):
    assert state(vault) == "sent"
    assert len(crowd.kept()) == 1
    assert state(vault) == "received"
    with pytest.warns(UserWarning, match="not withdrawn yet.*waits at a relay"):
        assert vault.withdraw_contribution("MOOD").state == "withdrawing"
    assert state(vault) == "withdrawing"
    assert crowd.kept() == []
    assert vault.withdraw_contribution("mood").state == "withdrawn"
    give(vault, "mood", "glad")
    assert len(crowd.kept()) == 1


def test_a_withdrawal_never_overtakes_its_trail_at_a_relay(crowd, monkeypatch):
    vaults, taken = [crowd.participant() for _ in range(12)], []
    for vault in vaults:
        give(vault, "mood", "calm")
        vault.withdraw_contribution("mood")
    keep = crowd.collector.ledger.keep

    def recording(epoch, topic, anchor, trail, cells):
        taken.append((anchor, bool(trail.steps)))
        keep(epoch, topic, anchor, trail, cells)

    monkeypatch.setattr(crowd.collector.ledger, "keep", recording)
    crowd.pass_on()
    assert crowd.kept() == []
    # An overtaken trail would not have been kept at all.
    for anchor in {anchor for anchor, _ in taken}:
        assert [is_trail for each, is_trail in taken if each == anchor] == [True, False]
    assert len(taken) == 24


def test_a_trail_from_a_relay_that_was_down_does_not_undo_its_withdrawal(crowd, vault):
    crowd.world.crash(down := relay_of(vault))
    vault.withdraw_contribution("mood")
    crowd.pass_on()
    assert state(vault) == "withdrawn"
    crowd.world.start(down)
    assert crowd.kept() == []


def test_a_withdrawal_goes_again_if_its_relay_dies_or_keeps_it_back(crowd, vault):
    world, first = crowd.world, relay_of(vault)
    assert crowd.kept()
    vault.withdraw_contribution("mood")
    world.route = lambda call: (
        pb.CollectResponse()
        if (call.method, call.callee) == (rpc.COLLECT, first)
        else world.deliver(call)
    )
    world.advance("1h")
    assert crowd.kept()
    vault.sync()
    world.crash(Line(vault._host).order()[1])
    world.route = world.deliver
    world.crash(first)
    vault.sync()
    assert crowd.kept() == []
    assert state(vault) == "withdrawn"


def test_with_no_relay_it_waits_on_the_host(crowd, vault):
    names = Line(vault._host).order()
    assert crowd.kept()
    crowd.world.crash(*names)
    with pytest.warns(UserWarning, match="has not left this host"):
        vault.withdraw_contribution("mood")
    assert vault.sync() == 1
    crowd.world.start(*names)
    assert vault._link.has_work()
    vault.sync()
    assert crowd.kept() == []


@pytest.mark.parametrize("forgery", ["by the relay", "of the trail", "that does not stand", "none"])
def test_only_the_collectors_receipt_for_this_letter_counts(crowd, vault, forgery):
    world, relay, path = crowd.world, relay_of(vault), vault._host.home
    with book.opened(vault._host) as kept:
        of_the_trail = kept.anchor("mood").trail
    vault.withdraw_contribution("mood")
    with book.opened(vault._host) as kept:
        anchor = kept.anchor("mood")
    signer = relay if forgery == "by the relay" else COLLECTOR
    receipt = pb.TrailReceipt(
        node=signer,
        trail=of_the_trail if forgery == "of the trail" else anchor.trail,
        stands=forgery != "that does not stand",
    )
    reply = pb.Reply(receipt=world.nodes[signer].core.sign(receipt))
    sealed = letters.seal_reply(reply, pb.Letter(reply_key=anchor.reply_key), letters.RECEIPT)
    world.route = lambda call: (
        pb.RedeemResponse(reply=sealed) if call.method is rpc.REDEEM else world.deliver(call)
    )
    assert state(world.open(path)) == ("withdrawn" if forgery == "none" else "withdrawing")


def test_a_withdrawal_in_the_last_minute_is_in_time(crowd, vault):
    crowd.world.advance("1439m")
    vault.withdraw_contribution("mood")
    crowd.world.advance("1m")
    crowd.close()
    assert (state(vault), vault.privacy_budget().spent) == ("withdrawn", 0)


def test_the_close_waits_a_while_for_a_relay_that_is_away(crowd, vault):
    world = crowd.world
    world.advance("1439m")
    vault.withdraw_contribution("mood")
    world.crash(away := relay_of(vault))
    world.advance("10m")
    crowd.step()
    assert crowd.collector.ledger.unclosed().number == 1
    world.start(away)
    crowd.close()
    assert state(vault) == "withdrawn"
    world.crash(away)
    world.advance("24h")
    crowd.pass_on()
    assert crowd.collector.ledger.unclosed().number == 3


def test_a_withdrawal_that_got_no_receipt_in_time_is_an_event(crowd, vault):
    assert crowd.kept()
    vault.withdraw_contribution("mood")
    crowd.world.crash(relay_of(vault))
    crowd.world.advance("25h")
    crowd.close()
    assert vault.sync() == 0
    [event] = [each for each in vault.events() if each.kind == "not_withdrawn"]
    assert "mood" not in event.text
    assert (state(vault), vault.privacy_budget().spent) == ("not_withdrawn", 1)


def test_after_the_close_it_is_refused(crowd, vault):
    crowd.world.advance("24h")
    crowd.close()
    with pytest.raises(Refused, match="has closed") as refusal:
        vault.withdraw_contribution("mood")
    assert refusal.value.gates == ["epoch"]


def test_a_relay_that_is_behind_does_not_make_it_too_late(crowd):
    vault, world = crowd.participant(), crowd.world
    stale = crowd.ask(first := relay_of(vault), rpc.EPOCH, pb.EpochRequest())
    world.advance("24h")
    crowd.close()
    give(vault, "mood", "calm")
    world.route = lambda call: (
        stale if (call.method, call.callee) == (rpc.EPOCH, first) else world.deliver(call)
    )
    vault.withdraw_contribution("mood")
    assert crowd.kept() == []
    assert state(vault) == "withdrawn"


def test_it_ends_a_consent_that_was_not_yet_used(crowd):
    vault = crowd.participant()
    token = vault.consent_to_contribute("mood")
    with pytest.raises(Invalid, match="contributed nothing"):
        vault.withdraw_contribution("mood")
    with pytest.raises(Refused, match="no fresh consent"):
        vault.contribute("mood", "calm", consent=token)


def test_it_beats_a_contribution_that_is_under_way(crowd, vault, monkeypatch):
    real = claiming._claim

    def overtaken(*arguments):  # a withdrawal does this much before it waits for the book
        membership.end_consents(vault._host, "mood")
        return real(*arguments)

    monkeypatch.setattr(claiming, "_claim", overtaken)
    with pytest.raises(Refused, match="no fresh consent"):
        give(vault, "mood", "glad")


def test_a_home_from_a_backup_withdraws_what_it_does_not_know_of(crowd, vault, tmp_path):
    backup = crowd.world.open(shutil.copytree(vault._host.home, tmp_path / "backup"))
    vault.withdraw_contribution("mood")
    give(vault, "mood", "glad")
    crowd.pass_on()
    assert crowd.kept()
    backup.withdraw_contribution("mood")
    assert crowd.kept()
    assert state(backup) == "withdrawing"
    assert crowd.kept() == []
    assert state(backup) == "withdrawn"


def test_trails_that_such_a_home_does_not_know_of_cannot_undo_its_withdrawal(
    crowd, vault, tmp_path
):
    world = crowd.world
    backup = world.open(shutil.copytree(vault._host.home, tmp_path / "backup"))
    for mood in "glad", "tense":
        give(vault, "mood", mood)
    world.crash(down := relay_of(vault))
    backup.withdraw_contribution("mood")
    crowd.pass_on()
    assert state(backup) == "withdrawn"
    world.start(down)
    assert crowd.kept() == []


def test_a_collector_on_an_older_disk_hears_of_it_again(crowd, vault):
    world = crowd.world
    assert crowd.kept()
    image = world.disks[COLLECTOR].image()
    vault.withdraw_contribution("mood")
    crowd.pass_on()
    assert state(vault) == "withdrawn"
    world.crash(COLLECTOR)
    world.disks[COLLECTOR].restore(image)
    world.start(COLLECTOR)
    assert crowd.kept() == []


def test_an_erasure_says_that_it_gives_up_a_withdrawal(crowd):
    vault, phrase = crowd.participant(with_phrase=True)
    give(vault, "mood", "calm")
    vault.withdraw_contribution("mood")
    with pytest.warns(UserWarning, match="withdrawal.*no receipt"):
        vault.erase_all(phrase)


def test_a_contribution_that_fails_does_not_end_a_withdrawal(crowd, vault):
    world = crowd.world
    assert crowd.kept()

    def no_post(call):
        if call.method is rpc.POST:
            raise Unavailable("the node is busy")
        return world.deliver(call)

    world.route = no_post
    vault.withdraw_contribution("mood")
    with pytest.raises(Unavailable):
        give(vault, "mood", "glad")
    world.route = world.deliver
    vault.sync()
    assert crowd.kept() == []


def test_a_worker_does_not_bring_back_what_an_erasure_took(vault):
    with book.opened(vault._host) as kept:
        book.forget(vault._host)
        kept.anchor("mood").state = book.RECEIVED
    assert vault.contributions() == []


@pytest.mark.parametrize("is_put_back", [True, False])
def test_an_older_disk_that_cannot_hear_of_it_again_releases_nothing(crowd, vault, is_put_back):
    world = crowd.world
    assert crowd.kept()
    image = world.disks[COLLECTOR].image()
    vault.withdraw_contribution("mood")
    crowd.pass_on()
    crowd.pass_on()
    assert state(vault) == "withdrawn"
    world.crash(COLLECTOR, relay_of(vault))
    if is_put_back:
        world.disks[COLLECTOR].restore(image)
    world.start(COLLECTOR)
    crowd.step()
    world.advance("25h")
    assert bool(crowd.close()) != is_put_back
    alerts = [each.kind for each in world.nodes[COLLECTOR].core.alerts.active()]
    assert ("second_release" in alerts) == is_put_back


def test_one_that_a_relay_took_is_not_said_to_be_on_the_host(crowd, vault):
    vault.withdraw_contribution("mood")
    crowd.world.crash(*Line(vault._host).order())
    with pytest.warns(UserWarning, match="was left at a relay, but no relay.*cohort trails"):
        vault.withdraw_contribution("mood")
