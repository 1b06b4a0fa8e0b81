"""An order reaches all that it is about, and nothing later. A result says what it did not reach."""

import shutil

import pytest

from seed import Dormant, Erased, Unavailable, Vault
from seed.holders import attachment
from seed.keys import choices
from tests.support import kit
from tests.support.evidence import texts
from tests.support.homes import Homes, events, in_world

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def laptop(ada):
    vault = ada.attach("laptop")
    vault.memory.remember("An old life")
    return vault


def test_an_order_to_erase_only_darkens_a_store_that_was_begun_after_it(world, ada, laptop):
    ada.vault.erase_all(ada.phrase)
    world.advance("10m")
    kit.offline(world)
    with pytest.raises(Unavailable):
        laptop.erase_all(ada.phrase)
    laptop.memory.start()
    laptop.memory.remember("A new life")
    world.advance("2d")
    kit.heal(world)
    laptop.sync()
    with pytest.raises(Dormant):
        laptop.memory.items()
    [seed] = [each.id for each in laptop.list() if each.state == "placed"]
    world.advance("8d")
    world.open_gates(laptop, seed, ada.phrase)
    laptop.memory.wake(seed, ada.phrase)
    assert texts(laptop.memory.items()) == ["A new life"]
    assert not ada.vault.erase_all(ada.phrase).final
    laptop.sync()
    with pytest.raises(Erased):
        laptop.memory.items()


@pytest.mark.parametrize("is_later", [True, False])
def test_an_order_to_erase_spares_only_an_outbox_that_was_filled_after_it(world, ada, is_later):
    laptop = ada.attach("laptop")
    if is_later:
        ada.vault.erase_all(ada.phrase)
    world.advance("10m")
    kit.offline(world)
    laptop.seal(b"first")
    kit.heal(world)
    if not is_later:
        ada.vault.erase_all(ada.phrase)
    world.advance("10m")
    kit.offline(world)
    laptop.seal(b"second")
    kit.heal(world)
    laptop.sync()
    assert [each.state for each in laptop.list()] == ["placed"] * 2 * is_later


def test_erasing_again_binds_a_host_that_answered_and_then_began_anew_offline(world, ada, laptop):
    ada.vault.erase_all(ada.phrase)
    laptop.sync()
    kit.offline(world)
    laptop.memory.start()
    kit.heal(world)
    world.advance("10m")
    ada.vault.erase_all(ada.phrase)
    laptop.sync()
    with pytest.raises(Erased):
        laptop.memory.items()


def test_nothing_new_begins_until_an_ordered_erasure_is_finished(world, ada, laptop):
    def fail():
        raise Unavailable("the disk refuses")

    ada.vault.erase_all(ada.phrase)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(laptop._host.events, "wipe", fail)
        laptop.sync()
        for begin in (laptop.memory.start, lambda: laptop.seal(b"notes")):
            with pytest.raises(Unavailable, match="the disk refuses"):
                begin()
    world.advance("1m")
    kit.offline(world)
    sealed = laptop.seal(b"notes")
    kit.heal(world)
    laptop.sync()
    assert laptop.status(sealed.id).state == "placed"


def test_a_host_that_a_copy_of_it_has_signed_off_for_good_is_still_reached(world, ada, laptop):
    key = attachment.own_key(laptop._host.profile.read())
    ada.publish(ada.attachment(key=key, left=True, sequence=2**64 - 1))
    laptop._link.listener.check()
    laptop.sync()
    assert len(ada.vault.erase_all(ada.phrase).waiting_for) == 1
    laptop.sync()
    with pytest.raises(Erased):
        laptop.memory.items()


def test_a_backup_of_a_home_that_has_left_is_erased_and_not_sealed(world, ada, laptop):
    key = attachment.own_key(laptop._host.profile.read())
    ada.publish(ada.attachment(key=key, left=True, sequence=5))
    ada.vault.erase_all(ada.phrase)
    laptop.sync()
    assert laptop.list() == []


def test_a_new_person_in_a_home_that_was_half_removed_has_a_profile_of_their_own(world, ada):
    ada.vault.retire_keyring(ada.phrase)
    shutil.copytree(ada.host.home, home := world.folder / "reused")
    (home / "keyring.json").unlink()
    wire, clock = in_world(world)
    with wire, clock:
        vault, _ = Vault.create(home, network=world.network_file, no_contact_note=True)
    assert not events(vault, "keyring_retired")
    assert vault.panic().effective


def test_both_sides_say_that_orders_miss_a_host_with_a_keyring_of_the_first_release(world, ada):
    old = choices.without(ada.host.keyring.document, ("office",))
    device, service = ada.attach("device", old), ada.attach("service", old)
    device.list(ada.phrase)
    assert "hears no `panic`" in events(service, "degraded")[0]
    assert not events(device, "degraded")
    for order in (device.panic, lambda: device.erase_all(ada.phrase)):
        with pytest.warns(UserWarning, match="exported before you upgraded"):
            order()


def test_a_panic_that_cannot_hold_a_retired_hosts_seed_is_not_effective(world):
    homes = Homes(world)
    stale = homes.attach()
    homes.device.retire_keyring(homes.phrase)
    seed_id = stale.seal(b"notes").id
    with pytest.warns(UserWarning, match="retired keyring"):
        assert not homes.device.panic().effective
    homes.device.list(homes.phrase)
    assert homes.device.panic().effective
    assert not homes.device.status(seed_id).gates["harm"]


def test_a_host_that_has_erased_does_not_take_its_own_wake_for_a_theft(world, ada, laptop):
    sealed = laptop.memory.seal()
    world.open_gates(laptop, sealed.id, ada.phrase)
    laptop.memory.wake(sealed.id, ada.phrase)
    ada.vault.erase_all(ada.phrase)
    laptop.sync()
    assert [each.kind for each in laptop.events()] == ["ordered_dark"]
