"""The settings: only the phrase changes them, every host follows, and a coercer's must wait."""

import pytest

from conformance.simulation.world import Wire
from governance.rules.seeds import deed
from seed import Invalid
from seed.circles.inherit import Heir
from seed.custody import settings
from seed.holders import profile
from seed.keys import choices
from seedwire import documents
from seedwire.errors import Corrupt
from seedwire.net import rpc
from seedwire.v1.heirs_pb2 import HeirCardFile
from seedwire.v1.profile_pb2 import ProfileRequest, ProfileStatement, Settings
from tests.support import people
from tests.support.homes import NOTE, Homes, events
from tests.support.kit import YEAR, ask, heal, lie, offline

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BARE = NOTE, False, False


@pytest.fixture
def homes(world):
    return Homes(world)


def change_note(homes, text, vault=None):
    host = (vault or homes.device)._host
    profile.fetch(host)
    return settings.change_note(host, homes.root, homes.root.keyring(0, contact_note=text).document)


def test_the_first_kin_and_heirs_count_at_once_on_every_host_and_in_its_fallback(homes):
    service = homes.attach()
    service.memory.remember("Prefers mornings")
    homes.name_kin()
    homes.name_heir()
    service.list()
    [fallback] = service._host.outbox.fallbacks()
    assert homes.root.open(deed_of(service, fallback)).box.kin_box
    assert homes.named_by(service) == homes.named_by(homes.device) == (NOTE, True, True)
    assert homes.named_by(homes.restore()) == (NOTE, True, True)


def deed_of(vault, fallback):
    return deed.authenticate(fallback.read_fallback().deed, vault._host.network)


def test_a_change_after_a_seed_waits_for_the_cooldown_and_is_told_meanwhile(homes, world):
    service = homes.attach()
    homes.device.seal(b"earlier")
    with pytest.warns(UserWarning, match="only from"):
        homes.name_kin()
    assert change_note(homes, "ring the coercer")
    world.advance("167h")
    for vault in homes.device, service, homes.restore():
        vault.sync()
        [text] = events(vault, "settings_changed")
        assert "contact note and kin" in text
        assert homes.named_by(vault) == BARE
    world.advance("1h")
    for vault in homes.device, service, homes.restore():
        vault.sync()
        assert not events(vault, "settings_changed")
        assert homes.named_by(vault) == ("ring the coercer", True, False)


def test_neither_the_hosts_clock_nor_a_few_liars_shorten_the_cooldown(homes, world):
    homes.device.seal(b"earlier")
    homes.name_kin()

    def age(response):
        for each in response.statements:
            each.age_ms = YEAR

    lie(world, ["node1", "node2"], rpc.PROFILE, age)
    world.clock.error = YEAR
    homes.device.sync()
    assert homes.named_by(homes.device) == BARE


def test_a_false_claim_to_come_before_any_seed_is_refuted_by_a_host_and_by_a_restore(homes, world):
    homes.device.seal(b"earlier")
    world.advance("1d")
    coercer = homes.restore()._host
    forged = choices.taking(
        coercer.keyring.document, homes.root.keyring(0, contact_note="x").document, choices.NOTE
    )
    settings.queue(coercer, homes.root, forged, before_any_seed=True)
    profile.fetch(coercer)
    homes.device.sync()
    assert homes.named_by(homes.device) == homes.named_by(homes.restore()) == BARE


def test_a_host_with_live_memory_takes_no_second_note_at_once(homes):
    service = homes.attach()
    service.memory.remember("Prefers mornings")
    assert change_note(homes, "another") is None
    service.sync()
    assert events(service, "settings_changed")
    assert homes.named_by(service) == BARE


def test_a_cancelled_change_never_counts_even_for_a_host_that_was_away(homes, world):
    service = homes.attach()
    homes.device.seal(b"earlier")
    world.advance("30d")
    change_note(homes, "ring the coercer")
    world.advance("2d")
    assert homes.device.cancel_changes(homes.phrase)
    assert not homes.device.cancel_changes(homes.phrase)
    world.advance("6d")
    for vault in homes.device, service, homes.restore():
        vault.sync()
        assert not events(vault, "settings_changed")
        assert homes.named_by(vault) == BARE


def test_those_who_are_replaced_go_at_once_and_naming_the_same_again_starts_no_wait(homes, world):
    homes.name_kin()
    homes.device.seal(b"earlier")
    paths = homes.name_kin()
    meanwhile = homes.device.seal(b"meanwhile").id
    assert homes.named_by(homes.device, meanwhile) == BARE
    world.advance("7d")
    again = homes.device.appoint_kin(paths, homes.phrase, threshold=2)
    assert meanwhile in [each.id for each in again]
    assert homes.named_by(homes.device) == (NOTE, True, False)


def test_the_heirs_letter_changes_with_the_note(homes, world):
    key, card = homes.name_heir()
    change_note(homes, "another")
    seed_id = homes.device.seal(b"letters").id
    with Heir.at_work(documents.read(card, HeirCardFile), key, world.clock, Wire(world)) as heir:
        world.advance("30d")
        request = heir.request(heir.find(seed_id))
    assert world.seat("co").find(request.id).contact_note == "another"


def test_the_answer_about_rest_reaches_other_hosts_at_once(homes):
    service = homes.attach()
    homes.device.seal(b"earlier")
    homes.device.set_standing_rest(False, homes.phrase)
    service.sync()
    assert "Rest" in events(service, "settings_changed")[0]
    assert not events(homes.device, "settings_changed")
    service.memory.remember("Prefers mornings")
    assert service.memory.seal().expires_at


def test_a_stolen_keyring_cannot_change_the_settings(homes, world):
    homes.name_kin()
    thief = homes.attach()
    keyring = thief._host.keyring
    box = choices.wrap(keyring, homes.root.keyring(0, contact_note="ask the thief").document)
    body = ProfileStatement(profile=keyring.profile, settings=Settings(sequence=9, box=box))
    for credential in None, keyring.office:
        body.MergeFrom(ProfileStatement(credential=credential))
        forged = keyring.office_key.sign(body, world.network.id)
        with pytest.raises((Corrupt, Invalid)):
            request = ProfileRequest(profile=keyring.profile, statements=[forged])
            ask(world, "node1", rpc.PROFILE, request)
    thief.revoke_kin()
    world.advance("30d")
    lie(world, ["node1"], rpc.PROFILE, lambda r: r.statements.add(signed=forged, age_ms=YEAR))
    homes.device.sync()
    assert homes.named_by(homes.device) == homes.named_by(homes.restore()) == (NOTE, True, False)


def test_revoking_without_the_phrase_holds_here_and_spreads_at_the_next_use_of_it(homes, world):
    homes.name_heir()
    service = homes.attach()
    homes.device.seal(b"earlier")
    with pytest.warns(UserWarning, match="still name"):
        homes.device.revoke_heirs()
    with pytest.warns(UserWarning, match="a keyring has revoked"):
        homes.restore()
    world.advance("30d")
    homes.device.sync()
    assert events(homes.device, "settings_changed")
    assert homes.named_by(homes.device) == BARE
    homes.device.list(homes.phrase)
    service.sync()
    assert not events(homes.device, "settings_changed")
    assert homes.named_by(service) == homes.named_by(homes.restore()) == BARE


def test_revoking_with_the_phrase_needs_no_network_and_ends_kin_who_still_wait(homes, world):
    service = homes.attach()
    homes.device.seal(b"earlier")
    homes.name_kin()
    offline(world)
    homes.device.revoke_kin(homes.phrase)
    heal(world)
    homes.device.sync()
    world.advance("30d")
    for vault in homes.device, service:
        vault.sync()
        assert homes.named_by(vault) == BARE


def test_an_exported_keyring_delivers_settings_that_its_device_never_did(world):
    offline(world)
    homes = Homes(world, rest_on_spike=False)
    service = homes.attach()
    heal(world)
    service.seal(b"the only seed")
    assert not homes.restore()._host.keyring.rests


def test_nothing_brings_the_settings_back_after_everything_is_erased(homes, world):
    homes.name_kin()
    homes.device.seal(b"earlier")
    world.advance("30d")
    homes.device.erase_all(homes.phrase)
    homes.device.sync()
    assert homes.named_by(homes.device) == homes.named_by(homes.restore()) == ("", False, False)


def test_the_largest_settings_fit(world, tmp_path):
    homes = Homes(world, contact_note="n" * 400, code_word="heron")
    _, heirs = people.make(tmp_path, **{letter * 64: "" for letter in "abcde"})
    _, kin = people.make(tmp_path, **{letter: letter * 64 for letter in "abcdefg"})
    homes.device.appoint_kin(kin, homes.phrase, threshold=7)
    homes.device.appoint_heirs(
        heirs, homes.phrase, threshold=5, inactivity="30d", card=tmp_path / "card"
    )
    assert homes.named_by(homes.restore()) == ("n" * 400, True, True)
