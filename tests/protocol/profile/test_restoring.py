"""Restoring from the card: by the profile, or for a participant of the first release without one."""

from functools import partial
from pathlib import Path

import pytest

from conformance.simulation.world import World
from governance.members import founding
from seed import Unavailable
from seed.holders import search
from seed.keys import choices
from seed.keys import profile as signed
from seed.keys.keyring import Keyring
from seedwire.net import rpc
from seedwire.v1.profile_pb2 import Attachment, ProfileRequest
from tests.formats.stored import StoredHome
from tests.support.homes import NOTE, Homes, epoch
from tests.support.kit import DATA, ask, cut, heal, lie, offline, stranger
from tests.support.profiles import publish

RELEASED = Path(__file__).parents[2] / "formats/fixtures/custody-1"

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def homes(world):
    return Homes(world)


@pytest.fixture
def older(world):
    """A participant as the first release left them: no node has a profile of theirs."""
    offline(world)
    homes = Homes(world)
    heal(world)
    host = homes.device._host
    (host.home / "profile.json").unlink()
    lacking = "office", "settings_sequence"
    host.replace_keyring(Keyring(choices.without(host.keyring.document, lacking)))
    return homes


def skip_tags(vault, count):
    """What so many seeds leave once they have expired, and the nodes' disks have been replaced."""
    vault._host.catalogue.skip_to(vault._host.catalogue.next_index + count)


def test_the_epoch_is_the_present_one_though_no_seed_is_left(homes):
    old = homes.device.seal(DATA).id
    homes.device.retire_keyring(homes.phrase)
    homes.device.erase(old, homes.phrase)
    assert epoch(homes.restore()) == 1


@pytest.mark.parametrize("how", ["withhold", "roll back"])
def test_two_liars_cannot_make_a_restore_choose_an_older_epoch(homes, world, how):
    homes.device.sync()
    request = ProfileRequest(profile=homes.root.profile_key.public)
    shown = ask(world, "node1", rpc.PROFILE, request).statements if how == "roll back" else []
    # It reaches only t nodes, and the two liars are among them.
    cut(world, lambda call: call.callee in ("node4", "node5"))
    homes.device.retire_keyring(homes.phrase)

    def older(response):
        del response.statements[:]
        response.statements.extend(shown)

    lie(world, ["node1", "node2"], rpc.PROFILE, older)
    restored = homes.restore()
    assert epoch(restored) == 1
    assert homes.named_by(restored) == (NOTE, False, False)


def test_a_note_that_a_thief_planted_is_not_taken(homes):
    thief = homes.attach()
    homes.device.sync()
    homes.forge(thief, "ask the thief")
    thief.seal(b"the only seed")
    assert homes.named_by(homes.restore()) == (NOTE, False, False)


def test_a_note_that_is_given_at_a_restore_waits_like_any_other(homes, world):
    homes.device.seal(DATA)
    restored = homes.restore(contact_note="another", rest_on_spike=False)
    assert not restored._host.keyring.rests
    assert homes.named_by(restored)[0] == NOTE
    world.advance("7d")
    restored.sync()
    assert homes.named_by(restored)[0] == "another"


def test_the_settings_overrule_an_old_cards_answer_about_rest(homes):
    card = homes.device.recovery_card(homes.phrase)
    homes.device.set_standing_rest(False, homes.phrase)
    assert not homes.restore(recovery_card=card)._host.keyring.rests


def test_the_card_finds_and_erases_seeds_between_long_runs_of_lost_tags(homes):
    sealed = []
    for number in range(3):
        skip_tags(homes.device, 300)
        sealed.append(homes.device.seal(DATA).id)
        if number == 1:
            homes.device.retire_keyring(homes.phrase)
    restored = homes.restore()
    assert [each.id for each in restored.list()] == sealed
    skip_tags(homes.device, 300)
    homes.device.memory.remember("Goes dark after the restore")
    sealed.append(homes.device.memory.seal().id)
    assert {(each.id, each.final) for each in restored.erase_all(homes.phrase)} == {
        (each, True) for each in sealed
    }


def test_a_retired_hosts_seeds_are_found_however_far_it_has_gone_on(homes, world):
    stale = homes.attach()
    stale.sync()
    homes.device.retire_keyring(homes.phrase)
    world.advance("30d")
    skip_tags(stale, 300)
    seed_id = stale.seal(DATA).id
    assert [each.id for each in homes.restore().list()] == [seed_id]


def test_a_thiefs_claim_about_tags_costs_a_bounded_search(homes, world, monkeypatch):
    host, seed_id = homes.device._host, homes.device.seal(DATA).id
    claim = signed.attachment(host.keyring, world.network.id, stranger(), Attachment(), 2**32 - 1)
    assert publish(host, claim)
    monkeypatch.setattr(search, "_MOST_MARKED", 600)
    restored = homes.restore()
    assert [each.id for each in restored.list()] == [seed_id]
    assert restored._host.catalogue.next_index == 1


@pytest.mark.parametrize("method", [rpc.PROFILE, rpc.FIND, rpc.STATUS], ids=lambda m: m.name)
def test_fewer_than_t_answers_are_never_taken_for_no_profile_or_no_seeds(homes, world, method):
    service = homes.attach()
    homes.device.seal(DATA)
    cut(world, lambda call: call.method == method and call.callee not in ("node1", "node2"))
    if method == rpc.STATUS:  # one holder is enough to show a deed
        cut(world, lambda call: call.method == method)
    with pytest.raises(Unavailable):
        homes.restore()
    with pytest.raises(Unavailable):
        service.erase_all(homes.phrase)


def test_fewer_than_t_answers_are_too_few_where_t_is_most_of_the_nodes(tmp_path, monkeypatch):
    monkeypatch.setattr(founding, "found", partial(founding.found, threshold=4))
    world = World(tmp_path)
    host = Homes(world).device._host
    cut(world, lambda call: call.method == rpc.FIND and call.callee in ("node1", "node2"))
    assert not search.Scan(host).thorough


# Participants of the first release.


def test_the_released_card_restores_whole_and_leaves_the_old_homes_circles_alone(tmp_path):
    stored = StoredHome(RELEASED, tmp_path, "home", "card.txt")
    homes = Homes(stored, (stored.vault, stored.phrase))
    with pytest.warns(UserWarning, match="Name any kin and heirs again"):
        restored = homes.restore()
    assert sorted(each.state for each in restored.list()) == ["erased", *["placed"] * 3]
    assert homes.named_by(restored) == ("ring the front desk", False, False)
    stored.vault.list(stored.phrase)
    assert homes.named_by(stored.vault) == ("ring the front desk", True, True)
    stored.advance("7d")
    assert homes.named_by(homes.restore()) == ("ring the front desk", True, True)


def test_an_older_home_signs_its_settings_at_the_first_use_of_the_phrase(older):
    older.device.seal(DATA)
    older.device.list(older.phrase)
    thief = older.attach()
    older.forge(thief, "ask the thief")
    thief.seal(b"planted")
    assert older.named_by(older.restore()) == (NOTE, False, False)


def test_with_no_settings_a_note_is_taken_only_if_all_seeds_agree(older):
    older.device.seal(DATA)
    thief = older.attach()
    older.forge(thief, "ask the thief")
    thief.seal(b"planted")
    with pytest.warns(UserWarning, match="different contact notes"):
        assert older.named_by(older.restore())[0] == ""


def test_with_no_settings_the_epoch_is_the_seeds_and_the_finder_key_is_the_other_hosts(older):
    host, thief = older.device._host, older.attach()
    guard = "guard_root", "guard_epoch"  # all that a retirement of the first release changed
    successor = older.root.keyring(1).document
    host.replace_keyring(Keyring(choices.taking(host.keyring.document, successor, guard)))
    skip_tags(older.device, 300)
    sealed = [older.device.seal(DATA).id]
    older.forge(thief, "ask the thief")
    thief.seal(b"planted under the retired keyring")
    for _ in range(2):  # without settings, and then with those that the first restore has signed
        restored = older.restore()
        sealed.append(restored.seal(DATA).id)
        assert (epoch(restored), older.named_by(restored, sealed[-1])[0]) == (1, NOTE)
    assert [each.id for each in older.device.list()] == sealed
