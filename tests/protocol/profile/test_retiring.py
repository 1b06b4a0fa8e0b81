"""A retired keyring: what its host then does, and what its thief no longer sees."""

import pytest

from conformance.simulation.world import Wire
from seed import Invalid, Refused
from seed.circles.inherit import Heir
from seed.holders import following, profile, search
from seed.keys import choices
from seed.keys.keyring import Keyring
from seedwire import documents
from seedwire.net import rpc
from seedwire.net.channels import Outdated
from seedwire.v1.heirs_pb2 import HeirCardFile
from tests.support.homes import NOTE, Homes, epoch, events
from tests.support.kit import DATA

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def homes(world):
    return Homes(world)


def spike(vault):
    return [vault.signal("coercion") for _ in range(3)][-1]


def heir_at_work(world, key, card):
    return Heir.at_work(documents.read(card, HeirCardFile), key, world.clock, Wire(world))


def test_a_retired_host_says_so_in_every_result_and_still_goes_dark_with_no_circle(homes, world):
    homes.name_kin()
    homes.name_heir()
    service = homes.attach()
    service.memory.remember("Prefers mornings")
    earlier = service.seal(DATA).id
    homes.device.retire_keyring(homes.phrase)
    world.advance("4d")
    for call in (
        service.sync,
        service.list,
        service.posture,
        service.cohort_id,
        lambda: service.status(earlier),
        lambda: service.memory.recall("mornings"),
        lambda: service.seal(DATA),
        lambda: spike(service),
    ):
        with pytest.warns(UserWarning, match="keyring has been retired"):
            call()
    assert events(service, "keyring_retired")
    [copy] = service.memory.status().copies
    assert homes.named_by(service, copy.seed) == (NOTE, False, False)
    world.open_gates(homes.device, copy.seed, homes.phrase)
    homes.device.memory.wake(copy.seed, homes.phrase)
    assert homes.device.memory.recall("mornings")

    service = homes.attach(home=service._host.home)
    assert not events(service, "keyring_retired")
    assert homes.named_by(service) == (NOTE, True, True)


def test_a_spike_is_enough_for_a_host_to_learn_that_it_is_retired(homes, world):
    service = homes.attach()
    service.seal(DATA)
    homes.device.retire_keyring(homes.phrase)
    world.advance("4d")
    with pytest.warns(UserWarning, match="keyring has been retired"):
        spike(service)


def test_a_retired_keyring_finds_no_later_seed_and_reads_no_later_settings(homes, world):
    thief, earlier = homes.attach(), homes.device.seal(DATA).id
    homes.device.memory.remember("Its fallback has a tag from before")
    homes.device.dissociate(homes.phrase)
    world.advance("100d")
    later = homes.device.seal(DATA).id
    spike(homes.device)
    homes.device.request_wake(later, homes.phrase)
    world.settle()
    assert [seed.hex() for seed in search.Scan(thief._host, any_guard=True).new] == [earlier]
    known = profile.fetch(thief._host).profile
    assert [each.statement.epoch for each in known.settings] == [1]
    assert not choices.offers(known.settings, lambda _: thief._host.keyring)
    assert len(homes.attach().list()) == len(homes.restore().list()) == 3


@pytest.mark.parametrize("is_dissociated", [False, True])
def test_a_stale_hosts_seed_comes_under_the_new_guard_at_the_next_use_of_the_phrase(
    homes, world, is_dissociated
):
    key, card = homes.name_heir()
    stale, thief = homes.attach(), homes.attach()
    (homes.device.dissociate if is_dissociated else homes.device.retire_keyring)(homes.phrase)
    world.advance("30d")
    # Like a host of the first release, which cannot read the profile.
    stale._host.replace_keyring(Keyring(choices.without(stale._host.keyring.document, ("office",))))
    seed_id = stale.seal(DATA).id
    world.open_gates(homes.device, seed_id, homes.phrase)
    with pytest.raises(Invalid):
        thief.revoke(seed_id)
    spike(homes.device)
    with pytest.raises(Refused):
        homes.device.wake(seed_id, homes.phrase)
    with heir_at_work(world, key, card) as heir:
        assert len(heir.bequests(5)) == (0 if is_dissociated else 1)


def test_retiring_issues_the_heirs_card_again(homes, world):
    key, first = homes.name_heir()
    sealed = [homes.device.seal(DATA).id]
    homes.device.retire_keyring(homes.phrase, heirs_card=(second := homes.path()))
    assert not events(homes.device, "settings_changed")
    sealed.append(homes.device.seal(DATA).id)
    with pytest.warns(UserWarning, match="heir card"):
        homes.device.retire_keyring(homes.phrase, heirs_card=homes.path() / "no such folder")
    assert events(homes.device, "settings_changed")
    sealed.append(homes.device.seal(DATA).id)
    homes.device.write_heirs_card(third := homes.path(), homes.phrase)
    assert not events(homes.device, "settings_changed")
    for count, card in enumerate((first, second, third), 1):
        with heir_at_work(world, key, card) as heir:
            assert [each.survey.seed_id.hex() for each in heir.bequests(5)] == sealed[:count]


def test_the_cohort_key_stays(homes):
    before = homes.device.cohort_id()
    homes.device.retire_keyring(homes.phrase)
    assert homes.device.cohort_id() == homes.restore().cohort_id() == before


def test_retiring_cancels_a_change_that_waits(homes, world):
    homes.device.seal(DATA)
    homes.name_kin()
    with pytest.warns(UserWarning, match="is cancelled"):
        homes.device.retire_keyring(homes.phrase)
    world.advance("30d")
    homes.device.sync()
    assert homes.named_by(homes.device) == homes.named_by(homes.restore()) == (NOTE, False, False)


def test_a_retired_home_changes_no_settings_but_can_take_office_again_with_them(homes):
    homes.name_kin()
    homes.restore().retire_keyring(homes.phrase)
    with pytest.raises(Invalid, match="retired"):
        homes.device.set_standing_rest(False, homes.phrase)
    homes.device.retire_keyring(homes.phrase)
    assert epoch(homes.device) == 2
    assert not events(homes.device, "keyring_retired")
    assert homes.named_by(homes.device) == (NOTE, True, False)


def test_a_reading_from_before_a_retirement_does_not_bring_the_old_keyring_back(homes, monkeypatch):
    other = homes.world.open(homes.device._host.home)
    service = homes.attach()
    service.set_standing_rest(False, homes.phrase)
    followed = following._followed

    def overtaken(*arguments):
        monkeypatch.setattr(following, "_followed", followed)
        other.retire_keyring(homes.phrase)
        return followed(*arguments)

    monkeypatch.setattr(following, "_followed", overtaken)
    profile.fetch(homes.device._host)
    assert epoch(homes.device) == 1


def test_on_nodes_that_keep_no_profile_the_finder_key_stays_so_that_the_card_finds_all(world):
    def released(call):
        if call.method in (rpc.PROFILE, rpc.BULLETIN):
            raise Outdated("unimplemented")
        return world.deliver(call)

    world.route = released
    homes = Homes(world)
    with pytest.warns(UserWarning, match="older release"):
        homes.device.retire_keyring(homes.phrase)
    later = homes.device.seal(DATA).id
    restored = homes.restore()
    assert epoch(restored) == 1
    assert [(each.id, each.final) for each in restored.erase_all(homes.phrase)] == [(later, True)]
