"""A tether through a year of backups, new keyrings, damage and other processes."""

import errno
from pathlib import Path

import pytest

import seed
from conformance.simulation.world import Wire
from seed.home.leases import Leases
from seed.keys.tethered_key import TetheredKey
from seed.memory_link.listener import Listener
from seedwire import files
from tests.protocol.tether.test_owner import is_resting, key_of
from tests.support.homes import Homes
from tests.support.tethers import TEXT, texts


def test_waking_a_backup_after_a_panic_keeps_the_seed_that_the_seized_disk_needs(ada, world):
    first, backup = ada.seed, ada.copy()
    world.advance("1d")
    ada.service.memory.remember("Newer than the backup")
    ada.device.panic()
    ada.home = backup
    dark = ada.restart().memory.seal().id
    with pytest.warns(UserWarning, match=f"erase {first[:12]}"):
        ada.wake(dark)
    assert texts(ada.service) == [TEXT]
    assert is_resting(ada, first)


def test_a_store_that_was_open_at_the_panic_lets_its_tethers_seed_go(ada):
    first = ada.seed
    ada.service.panic()
    ada.wake(ada.service.memory.status().copies[0].seed)
    assert not is_resting(ada, first)


@pytest.mark.parametrize("change", ["kin", "keyring"])
def test_new_terms_give_the_memory_a_new_tether(ada, world, change):
    """Or the old kin, or whoever once had the secret, could open all that is remembered later."""
    first, secret = ada.seed, ada.store.custody.tether._held.secret
    if change == "kin":
        ada.name_kin()
        ada.service.memory.maintain()
        assert ada.seed == first
        world.advance(world.network.parameters.delegation_cooldown_ms / 1000 + 1)
    else:
        ada.device.retire_keyring(ada.phrase)
        ada.attach(home=ada.home).close()
    ada.restart().sync()
    ada.service.memory.maintain()
    with pytest.raises(seed.Corrupt):
        key_of(ada.service).unwrap(secret)
    assert ada.named_by(ada.service, second := ada.seed)[1] == (change == "kin")
    assert not is_resting(ada, first)
    ada.service.memory.maintain()
    assert (ada.seed, texts(ada.service)) == (second, [TEXT])


def test_a_key_file_that_cannot_be_read_does_not_keep_any_memory_from_going_dark(
    world, monkeypatch
):
    vault, phrase = world.enrol()
    vault.memory.remember(TEXT)
    read = Path.read_bytes

    def failing(path):
        if path.suffix == ".key":
            raise OSError(errno.EIO, "Input/output error")
        return read(path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "read_bytes", failing)
        dark = vault.memory.seal().id
    world.open_gates(vault, dark, phrase)
    vault.memory.wake(dark, phrase)
    assert texts(vault) == [TEXT]


def test_a_damaged_fallback_is_replaced_as_the_memory_goes_dark(ada):
    ada.service.close()
    [entry] = ada.host.outbox.fallbacks()
    entry.frozen_keys.write_text("damaged")
    ada.wake(ada.restart().memory.seal().id)
    assert texts(ada.service) == [TEXT]


def test_a_lease_whose_record_is_damaged_is_cut_all_the_same(ada):
    [record] = ada.home.glob("tether/*.json")
    record.write_text("damaged")
    ada.service.memory.seal()
    assert not ada.parts()
    assert not record.exists()


def test_going_dark_just_after_tethering_leaves_the_tethers_seed_resting(ada, monkeypatch):
    ada.service.memory.configure(tether=False)
    install, made = ada.store.install, []

    def then_dark(*arguments, **options):
        install(*arguments, **options)
        made.append(ada.seed)
        ada.store.go_dark()

    monkeypatch.setattr(ada.store, "install", then_dark)
    ada.service.memory.configure(tether=True)
    assert is_resting(ada, made[0])


def test_another_process_leaves_alone_a_lease_that_is_being_written(tmp_path):
    folder = files.make_folder(tmp_path / "tether")
    (partial := files.staging_path(folder / "lease.json", None)).write_text("a lease")
    with files.locked(folder):
        Leases(tmp_path).keep_only(())
    assert partial.read_text() == "a lease"
    Leases(tmp_path).keep_only(())
    assert not partial.exists()


def test_a_home_that_was_killed_while_it_attached_is_tethered(world, monkeypatch):
    ada = Homes(world)
    ada.device.export_keyring(exported := ada.path())

    def killed(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Listener, "check", killed)
        seed.Vault.attach(home := ada.path(), exported, tether=True, transport=Wire(world))
    with world.open(home) as service:
        service.memory.remember(TEXT)
        assert isinstance(key_of(service), TetheredKey)
