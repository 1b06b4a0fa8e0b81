"""What a home tells its participant of."""

import warnings

import pytest

from seed import Unavailable
from seed.custody import settings
from seed.home import events
from seedwire import files
from seedwire.net import rpc
from seedwire.net.channels import Outdated
from seedwire.v1.wake_pb2 import VERDICT_APPROVE
from tests.support import people
from tests.support.kit import DATA, Seed, heal, lie, offline


def kinds(vault):
    vault.sync()
    return [each.kind for each in vault.events()]


def said(call):
    with warnings.catch_warnings(record=True, action="always") as caught:
        call()
    return [str(each.message) for each in caught]


def steal(seed):
    seed.world.open_gates(seed.other, seed.id, seed.phrase)
    assert seed.other.wake(seed.id, seed.phrase) == DATA


def test_the_owner_hears_of_a_strangers_request_and_then_of_the_release(seed):
    vault = seed.vault
    assert kinds(vault) == [] and said(vault.sync) == []
    asked = seed.other.request_wake(seed.id, seed.phrase)
    seed.world.advance("48h")
    [warning] = said(vault.sync)
    [event] = vault.events()
    assert (event.kind, event.id, event.text) == ("wake_requested", seed.id, warning)
    for part in asked.words, asked.unlocks_at[:16], f"deepseed revoke {seed.id[:12]}":
        assert part in warning
    assert said(vault.list) == said(vault.posture) == [warning]
    assert kinds(seed.other) == []

    steal(seed)
    assert kinds(vault) == ["released", "wake_requested"]
    assert "has ended" in vault.events()[1].text
    assert said(vault.list) == said(vault.posture) == [each.text for each in vault.events()]
    assert kinds(seed.other) == []


def test_a_sync_asks_about_no_seed_unless_the_bulletin_lists_it_or_cannot_be_read(seed):
    world, methods = seed.world, []
    seed.vault.sync()
    world.route = lambda call: methods.append(call.method) or world.deliver(call)
    seed.vault.sync()
    assert rpc.BULLETIN in methods and not {rpc.STATUS, rpc.STATUS_MANY} & set(methods)
    seed.other.request_wake(seed.id, seed.phrase)

    def as_first_release(call):
        if call.method is rpc.BULLETIN:
            raise Outdated("unimplemented")
        return world.deliver(call)

    world.route = as_first_release
    assert kinds(seed.vault) == ["wake_requested"]


def test_list_finds_it_with_no_sync_and_it_shows_offline_until_it_is_cleared(seed):
    steal(seed)
    assert "has been opened" in said(seed.vault.list)[0]
    seed.world.advance("100d")
    offline(seed.world)
    again = seed.world.open(seed.host.home)
    assert [each.kind for each in again.events()] == ["released"]
    heal(seed.world)
    assert [each.kind for each in again.clear_events()] == ["released"]
    assert kinds(again) == []
    steal(seed)
    assert kinds(again) == ["released"]


def test_ones_own_wake_is_ready_and_then_no_news(seed):
    request = seed.vault.request_wake(seed.id, seed.phrase)
    seed.world.vote(request.id, VERDICT_APPROVE, "cc", "sc", "pc")
    seed.world.advance("72h")
    assert kinds(seed.vault) == []
    seed.world.approve(request.id)
    assert kinds(seed.vault) == ["ready"]
    assert seed.vault.clear_events() == []
    seed.vault.wake(seed.id, seed.phrase)
    assert seed.vault.events() == [] and kinds(seed.vault) == []


def test_a_release_under_ones_own_request_and_after_ones_own_wake_is_still_news(seed):
    seed.wake()
    seed.open_gates()
    assert seed.other.wake(seed.id, seed.phrase) == DATA
    assert kinds(seed.vault) == ["released"]


def test_erasing_the_seed_does_not_hide_its_release(seed):
    seed.wake()
    steal(seed)
    seed.other.erase(seed.id, seed.phrase)
    assert kinds(seed.vault) == ["released", "seed_gone"]


def test_an_erasure_is_news_to_every_home_but_the_one_that_made_it(seed):
    seed.other.list()
    seed.other.erase(seed.id, seed.phrase)
    assert kinds(seed.other) == [] and kinds(seed.vault) == ["seed_gone"]
    assert "erased from another machine" in seed.vault.clear_events()[0].text
    assert said(seed.vault.list) == []


def test_an_ordered_erasure_leaves_no_event_about_a_seed(seed):
    seed.other.erase_all(seed.phrase)
    assert "seed_gone" not in kinds(seed.vault) + kinds(seed.other)
    seed.vault.list()
    assert not [each for each in seed.vault.events() if each.id]


def test_compost_is_news_once_unless_the_seed_was_woken(seed):
    lost = seed.vault.seal(b"letters").id
    seed.wake()
    seed.world.advance("181d")
    seed.world.run(2)
    assert {each.state for each in seed.vault.list()} == {"composted"}
    assert [(each.kind, each.id) for each in seed.vault.clear_events()] == [("seed_gone", lost)]
    assert kinds(seed.vault) == []


def test_a_wake_by_ticket_is_news_to_neither_side_once_it_is_done(seed):
    seed.open_gates()
    assert kinds(seed.other) == ["wake_requested"]
    seed.other.wake(seed.id, ticket=seed.vault.consent(seed.other.invite(seed.id), seed.phrase))
    assert kinds(seed.other) == kinds(seed.vault) == []


def test_asking_for_a_seed_that_a_stranger_has_asked_for_says_so(seed):
    seed.other.request_wake(seed.id, seed.phrase)
    [warning] = said(lambda: seed.vault.request_wake(seed.id, seed.phrase))
    assert "another machine has made this request" in warning
    assert said(lambda: seed.vault.request_wake(seed.id, seed.phrase)) == []


def test_a_request_for_a_seed_that_another_host_has_just_sealed_is_heard_of(seed):
    seed.other.list()
    later = seed.other.seal(b"later").id
    seed.other.request_wake(later, seed.phrase)
    seed.vault.sync()
    assert [(each.kind, each.id) for each in seed.vault.events()] == [("wake_requested", later)]


def test_two_lying_nodes_hide_neither_a_request_nor_a_release(seed):
    def hide(response):
        for field in "wakes", "released", "released_to":
            response.ClearField(field)

    steal(seed)
    seed.other.request_wake(seed.id, seed.phrase)
    lie(seed.world, seed.holders[:2], rpc.STATUS, hide)
    assert kinds(seed.vault) == ["released", "wake_requested"]
    assert "has been opened" in seed.vault.events()[0].text


def test_a_node_that_invents_releases_makes_one_event_that_says_how_little_is_known(seed):
    invented = (number.to_bytes(16) for number in range(1, 99))
    lie(seed.world, seed.holders[:1], rpc.STATUS, lambda r: r.released_to.append(next(invented)))
    seed.vault.list()
    seed.vault.list()
    [event] = seed.vault.clear_events()
    assert "Too few confirm" in event.text
    assert said(seed.vault.list) == []


def test_a_release_that_older_nodes_do_not_list_is_heard_of(seed):
    steal(seed)
    lie(seed.world, seed.holders, rpc.STATUS, lambda response: response.ClearField("released_to"))
    assert kinds(seed.vault) == ["released"]
    assert kinds(seed.other) == []


def test_a_full_disk_does_not_keep_it_quiet(seed, monkeypatch):
    def refuse(*_, **__):
        raise Unavailable("the disk is full")

    steal(seed)
    with monkeypatch.context() as patch:
        patch.setattr(files, "write", refuse)
        assert "has been opened" in said(seed.vault.list)[0]
    again = seed.world.open(seed.host.home)
    assert "has been opened" in said(again.list)[0]


def test_a_seed_is_expiring_from_30_days_ahead_until_it_is_renewed(seed):
    seed.world.advance("149d")
    assert kinds(seed.vault) == []
    seed.world.advance("1d")
    assert kinds(seed.vault) == ["expiring"]
    seed.vault.renew(seed.id, seed.phrase)
    assert seed.vault.events() == [] and kinds(seed.vault) == []
    seed.other.renew(seed.id, seed.phrase, retention="1d")
    assert kinds(seed.vault) == ["expiring"]


def test_a_checkpoint_that_was_replaced_expires_without_an_event(world):
    vault, _ = world.enrol()
    vault.memory.configure(checkpoint_every="1d")
    vault.memory.remember("Likes tea")
    for _ in range(2):
        world.advance("1d")
        assert kinds(vault) == []
    assert any(each.expires_soon for each in vault.list())
    world.advance("8d")
    world.run(2)
    assert "composted" in [each.state for each in vault.list()] and kinds(vault) == []


def test_items_are_expiring_from_30_days_ahead_and_a_dark_host_does_not_say_so(world):
    vault, _ = world.enrol()
    vault.memory.remember("Likes tea")
    world.advance("149d")
    assert kinds(vault) == []
    world.advance("1d")
    assert kinds(vault) == ["items_expiring"]
    vault.memory.renew()
    assert said(vault.posture) == []
    world.advance("150d")
    assert kinds(vault) == ["items_expiring"]
    vault.memory.go_dark()
    assert not list(vault._host.home.glob("events/*items*"))


def test_what_waits_in_the_outbox_is_undelivered_or_degraded(world):
    seed = Seed(world, deliver=False)
    events = [(each.kind, each.id) for each in seed.vault.events()]
    assert events == [("undelivered", seed.id), ("degraded", None)]  # as no node answered
    world.crash("node5")
    assert kinds(seed.vault) == ["degraded"]
    seed.vault.hold(seed.id)
    assert [each.kind for each in seed.vault.events()] == ["undelivered", "degraded"]
    world.start("node5")
    assert kinds(seed.vault) == []


def test_outages_are_told_of_and_silence_is_not_good_news(seed):
    seed.world.crash("node4", "node5")
    seed.world.advance("1d")
    assert kinds(seed.vault) == ["degraded", "network"]
    seed.world.start("node4", "node5")
    assert kinds(seed.vault) == []
    offline(seed.world)
    assert kinds(seed.vault) == ["degraded"]
    assert "may not hear" in seed.vault.events()[0].text
    heal(seed.world)
    assert kinds(seed.vault) == []


def test_a_new_ombud_is_told_of_before_and_after_but_not_to_later_participants(seed):
    world = seed.world
    ada = world.motions.new_member("Ada", "co")
    world.motions.propose(add_members=[ada.member])
    assert kinds(seed.vault) == ["network"]
    coming = seed.vault.events()[0].text
    assert "takes effect from" in coming and "Ada joins the council as" in coming
    world.motions.wait_out_delay()
    assert kinds(seed.vault) == ["network"]
    assert "is in force" in seed.vault.clear_events()[0].text
    assert kinds(seed.vault) == []
    seed.vault.export_keyring(world.folder / "later")
    world.attach(world.folder / "third", world.folder / "later")
    assert kinds(world.open(world.folder / "third")) == []


def test_a_damaged_event_is_written_again(world):
    seed = Seed(world, deliver=False)
    before = seed.vault.events()
    for content in b"", b"[]", b'{"kind": "x", "key": "", "text": ""}', b"\xff":
        next(seed.host.home.glob("events/event-undelivered-*")).write_bytes(content)
        assert seed.vault.events() == before


def test_erasing_everything_leaves_no_event_about_a_seed(seed):
    steal(seed)
    seed.vault.sync()
    seed.vault.erase_all(seed.phrase)
    assert not [each for each in seed.vault.events() if each.id]
    assert not [path for path in seed.host.home.glob("events/*") if seed.id in path.name]


def test_a_request_that_was_made_and_revoked_between_two_looks_is_news_however_late(seed):
    seed.vault.request_wake(seed.id, seed.phrase)
    seed.vault.revoke(seed.id)
    assert kinds(seed.vault) == []
    seed.other.request_wake(seed.id, seed.phrase)
    seed.other.revoke(seed.id)
    seed.world.advance("30d")
    lie(seed.world, seed.holders[:2], rpc.STATUS, lambda view: view.ClearField("unused_requests"))
    assert kinds(seed.vault) == ["wake_requested"]
    assert "has ended" in seed.vault.clear_events()[0].text
    assert said(seed.vault.list) == []


def test_a_change_of_a_sealed_seeds_note_or_kin_is_news_though_no_setting_changes(
    seed, tmp_path, monkeypatch
):
    monkeypatch.setattr(settings, "change", lambda *_: None)  # as a thief's own program would
    monkeypatch.setattr(settings, "change_note", lambda *_: None)
    assert kinds(seed.vault) == []
    [asked] = seed.other.change_contact_note("ring the thief", seed.phrase)
    assert kinds(seed.vault) == ["seed_changed"]
    [event] = seed.vault.clear_events()
    assert event.id == seed.id and asked.words in event.text and "thief" not in event.text
    _, paths = people.make(tmp_path, ann="eu", bob="us", cy="ch")
    [asked] = seed.other.appoint_kin(paths, seed.phrase, threshold=2)
    assert kinds(seed.vault) == ["seed_changed"]
    assert asked.words in seed.vault.clear_events()[0].text
    assert said(seed.vault.list) == [] and kinds(seed.other) == []


def test_two_nodes_can_invent_neither_an_ended_request_nor_a_change_of_note(seed):
    def invent(view):
        view.unused_requests.extend([bytes(32)] * 3)
        view.note_changes.extend([bytes(32)] * 3)

    lie(seed.world, seed.holders[:2], rpc.STATUS, invent)
    assert said(seed.vault.list) == []


@pytest.mark.parametrize("call", ["list", "sync"])
def test_the_folder_is_listed_no_more_often_for_more_seeds(seed, monkeypatch, call):
    def listings():
        seed.world.advance("25h")
        listed.clear()
        getattr(seed.vault, call)()
        return len(listed)

    names, listed = events._names, []
    monkeypatch.setattr(events, "_names", lambda *args: listed.append(args) or names(*args))
    for_one = listings()
    seed.vault.seal(b"a"), seed.vault.seal(b"b")
    assert 0 < listings() <= for_one
