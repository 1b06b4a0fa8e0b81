"""Stored settings, keyrings of later epochs and their heirs' cards must go on opening."""

import shutil
from pathlib import Path

import pytest

from seed.custody import settings
from seed.holders.profile import Reading
from seed.keys import personal, recovery_card
from seedwire import documents
from seedwire.v1.heirs_pb2 import HeirCardFile

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("settings-*"))


def test_there_is_a_fixture():
    assert FIXTURES


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.name)
def test_the_phrase_recovers_the_stored_keyring_from_the_stored_profile(fixture, world, tmp_path):
    host = world.open(shutil.copytree(fixture, tmp_path / "home"))._host
    root = host.root(recovery_card.words((fixture / "card.txt").read_text()))
    reading = Reading(host.profile.known(), {}, 3, 3, world.clock.wall(), "")
    recovered = settings.recovered(host, root, reading.profile.epoch, reading, [])
    assert recovered == host.keyring.document
    assert personal.open_note(root.box_key, recovered.note_box).text == b"ring the front desk"
    assert recovered.kin_box and not recovered.heirs_key

    heirs, card = settings.wanted(host), documents.read(fixture / "heirs.json", HeirCardFile)
    assert [each.name for each in settings.heirs_by_name(root, heirs).people] == ["near", "far"]
    assert heirs.heirs_key == personal.hosts_key(card.heirs_key)
    assert list(card.finder_keys) == root.keyring(1).finder_keys
