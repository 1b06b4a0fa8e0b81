"""A tethered home that an earlier release stored must open, and must still be cut off."""

from pathlib import Path

import pytest

import seed
from tests.formats.stored import StoredHome
from tests.support.tethers import TEXT, texts

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("tether-*"))
pytestmark = [
    pytest.mark.parametrize("fixture", FIXTURES or [None], ids=lambda path: path.name),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


def test_the_stored_parts_open_the_stored_memory_until_they_are_cut(fixture, tmp_path):
    stored = StoredHome(fixture, tmp_path, "live", "card.txt")
    assert texts(stored.vault) == [TEXT]
    stored.vault.close()
    with stored.open(stored.files / "dark") as later:
        assert later.sync() == 0
    with pytest.raises(seed.Dormant, match="tether is cut"):
        texts(stored.vault)


def test_the_stored_seed_of_the_tether_opens_the_memory_in_the_outbox(fixture, tmp_path):
    stored = StoredHome(fixture, tmp_path, "dark", "card.txt")
    seed_id = stored.ids_by_label()["memory tether"]
    stored.let_wake(seed_id)
    for parcel in stored.vault._host.outbox.entries():  # or a use of the memory would deliver it
        damaged = parcel.read()
        damaged.envelopes.update(dict.fromkeys(damaged.envelopes, b"lost"))
        parcel.update(damaged)
    with stored.vault as vault:
        vault.memory.wake(seed_id, stored.phrase)
        assert texts(vault) == [TEXT]
