"""One changed bit in a file of keys is noticed, and no seed is made that nobody could open."""

import json
from base64 import b64decode, b64encode

import pytest

from seed import Corrupt, Invalid, Vault
from seedwire import documents
from seedwire.v1.files_pb2 import KeyringFile
from tests.seed.memory.machine import Machine, held
from tests.seed.memory.spiking import spike
from tests.support import people
from tests.support.homes import in_world
from tests.support.kit import flipped

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def flip(path, *keys):
    """The file stays well-formed JSON."""
    holder = document = json.loads(path.read_text())
    for key in keys[:-1]:
        holder = holder[key]
    holder[keys[-1]] = b64encode(flipped(b64decode(holder[keys[-1]]), -9)).decode()
    path.write_text(json.dumps(document))


@pytest.fixture
def machine(world):
    machine = Machine.enrol(world)
    machine.open().memory.remember("Met Quoxal")
    machine.open().export_keyring(world.folder / "exported.json")
    return machine


@pytest.mark.parametrize("key", ["box_key", "finder_key", "guard_root"])
def test_nothing_is_sealed_under_a_damaged_keyring(machine, key):
    flip(machine.home / "keyring.json", key)
    with pytest.raises(Corrupt, match="init --restore"):
        machine.open().seal(b"notes")


@pytest.mark.parametrize("by", ["attach", "restore"])
def test_memory_goes_dark_past_a_damaged_keyring_and_wakes_once_that_is_replaced(
    world, machine, by
):
    flip(machine.home / "keyring.json", "box_key")
    vault = machine.open()
    with pytest.raises(Corrupt):
        spike(vault)  # the holds need the keyring, and stay owed
    assert not list(machine.home.glob("memory/*.key"))
    (machine.home / "keyring.json").unlink()
    wire, clock = in_world(world)
    with wire, clock:
        if by == "attach":
            Vault.attach(machine.home, world.folder / "exported.json")
        else:
            Vault.restore(machine.home, machine.phrase, network=world.network_file)
    vault = machine.open()
    assert vault.sync() == 0
    (copy,) = vault.memory.status().copies
    assert not vault.status(copy.seed).gates["harm"]
    world.advance("2d")
    assert held(machine.wake(copy.seed)) == ["Met Quoxal"]


def test_a_damaged_export_is_not_attached(world, machine):
    flip(world.folder / "exported.json", "box_key")
    with pytest.raises(Invalid, match="damaged"):
        Vault.attach(world.folder / "service", world.folder / "exported.json")


def test_a_keyring_with_no_checksum_gets_one_when_its_home_is_opened(machine):
    path = machine.home / "keyring.json"
    before, fields = documents.read(path, KeyringFile), json.loads(path.read_text())
    del fields["checksum"]
    path.write_text(json.dumps(fields))
    machine.open()
    assert documents.has_checksum(path) and documents.read(path, KeyringFile) == before


def test_a_store_is_not_delivered_and_deleted_under_a_damaged_payload_key(machine):
    vault = machine.open()
    entry = vault._host.outbox.entry(bytes.fromhex(vault.memory.go_dark()))
    flip(entry.frozen_keys, "payload_key")
    with pytest.warns(UserWarning, match="damaged"):
        assert vault.sync() == 1
    assert entry.frozen.exists()


def test_an_heir_is_not_named_by_a_damaged_file(world, machine):
    _, paths = people.make(world.folder, near="eu", far="us")
    flip(paths[0], "person", "box_key")
    with pytest.raises(Invalid, match="damaged"):
        machine.open().appoint_heirs(
            paths, machine.phrase, threshold=2, inactivity="60d", card=world.folder / "card"
        )
