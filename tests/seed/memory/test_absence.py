"""Absence is not erasure: the standing instruction to Rest, as a participant meets it."""

import warnings
from unittest.mock import patch

import pytest

from seed import Erased, Invalid
from seed.holders.check_in import check_in
from seed.keys import recovery_card
from seed.keys.keyring import Keyring
from seed.memory.store import darkening
from seedwire import durations
from seedwire.durations import DAY
from seedwire.net import rpc
from tests.seed.memory.spiking import spike
from tests.support.evidence import texts
from tests.support.kit import altered, heal, lie, offline

pytestmark = pytest.mark.filterwarnings("ignore:seed .* expires at")

SAID = ["Allergic to penicillin", "The shelter is on Elm Street"]


def with_memory(world, **options):
    vault, phrase = world.enrol(**options)
    for text in SAID:
        vault.memory.remember(text)
    return vault, phrase


def dark_seed(vault):
    return vault.memory.status().copies[-1].seed


def away(world, days):
    for _ in range(days // 10):
        world.advance("10d")


def wake_memory(world, vault, phrase, seed_id):
    world.open_gates(vault, seed_id, phrase)
    vault.memory.wake(seed_id, phrase)


@pytest.mark.parametrize("cause", ["a spike that was cut short", "the idle timer"])
def test_a_machine_that_was_off_when_it_should_have_gone_dark_loses_no_item(world, cause):
    vault, phrase = with_memory(world)
    if cause == "the idle timer":
        vault.memory.configure(idle="1h")
    else:
        cut_short = patch.object(darkening, "seal_all", side_effect=KeyboardInterrupt)
        with cut_short, pytest.raises(KeyboardInterrupt):
            spike(vault)
    away(world, 200)
    check_in(vault._host)
    sealed = vault.memory.seal()
    wake_memory(world, vault, phrase, sealed.id)
    assert sorted(texts(vault.memory.items())) == SAID


def test_items_that_expired_while_the_memory_was_live_do_not_return_with_a_wake(world):
    vault, phrase = with_memory(world)
    away(world, 200)
    check_in(vault._host)
    wake_memory(world, vault, phrase, vault.memory.seal().id)
    assert not vault.memory.items()


def test_after_a_spike_and_two_years_away_everything_is_there(world):
    vault, phrase = with_memory(world)
    notes = vault.seal(b"notes").id
    spike(vault)
    away(world, 730)
    vault = world.open(world.folder / "home1")
    wake_memory(world, vault, phrase, dark_seed(vault))
    assert sorted(texts(vault.memory.items())) == SAID
    world.open_gates(vault, notes, phrase)
    assert vault.wake(notes, phrase) == b"notes"
    vault.sync()
    assert sorted(texts(vault.memory.items())) == SAID


@pytest.mark.parametrize("route", ["seal", "idle", "spike"])
@pytest.mark.parametrize("rests", [True, False])
def test_memory_that_goes_dark_by_any_route_rests_unless_that_was_refused(world, route, rests):
    vault, _ = with_memory(world, rest_on_spike=rests)
    if route == "seal":
        assert (vault.memory.seal().expires_at is None) == rests
    elif route == "idle":
        vault.memory.configure(idle="1h")
        world.advance("2h")
        vault.sync()
    else:
        spike(vault)
    seed_id = dark_seed(vault)
    away(world, 170)
    assert vault.status(seed_id).state == "placed"
    away(world, 20)
    assert vault.status(seed_id).state == ("placed" if rests else "composted")


def test_a_spike_rests_no_seed_that_was_given_a_retention(world):
    vault, phrase = world.enrol()
    usual, short = vault.seal(b"usual").id, vault.seal(b"short", retention="30d").id
    whole = vault.seal(b"as long as the charter's, but by choice", retention="180d").id
    renewed = vault.seal(b"shortened later").id
    vault.renew(renewed, phrase, retention="20d")
    spike(vault)
    away(world, 190)
    states = [vault.status(each).state for each in (usual, short, whole, renewed)]
    assert states == ["placed", "composted", "composted", "composted"]


def test_without_a_spike_a_seed_goes_on_the_day_that_seal_named(world):
    vault, _ = world.enrol()
    sealed, due = vault.seal(b"notes"), world.clock.wall() + 180 * DAY
    assert sealed.expires_at == durations.instant(due)
    vault.hold(sealed.id)  # an ordinary hold is no spike
    away(world, 190)
    assert vault.status(sealed.id).state == "composted"


def test_a_seed_can_be_sealed_at_rest(world):
    vault, _ = world.enrol(rest_on_spike=False)
    sealed = vault.seal(b"notes", rest=True)
    away(world, 200)
    assert sealed.expires_at is None and vault.status(sealed.id).resting
    with pytest.raises(Invalid, match="either"):
        vault.seal(b"notes", rest=True, retention="1d")


def test_a_renewal_ends_a_spikes_rest_until_the_next_spike(world):
    vault, phrase = world.enrol()
    notes = vault.seal(b"notes").id
    spike(vault)
    assert vault.status(notes).resting
    vault.renew(notes, phrase)
    assert not vault.status(notes).resting
    spike(vault)
    assert vault.status(notes).resting


def test_a_spike_does_not_rest_the_seed_of_a_memory_that_has_woken(world):
    vault, phrase = with_memory(world)
    first = vault.memory.seal().id
    wake_memory(world, vault, phrase, first)
    vault.renew(first, phrase)
    spike(vault)
    assert [each.resting for each in vault.list()] == [False, True]


@pytest.mark.filterwarnings("ignore:the seed is dark")
def test_a_spike_with_no_network_rests_the_seeds_once_it_is_delivered(world):
    vault, _ = with_memory(world)
    vault.seal(b"notes")
    offline(world)
    spike(vault)
    heal(world)
    assert vault.sync() == 0
    assert [each.resting for each in vault.list()] == [True, True]


def test_an_older_home_rests_new_memory_and_is_told_until_it_answers(world):
    vault, phrase = world.enrol(rest_on_spike=False)
    older, chosen = vault.seal(b"older").id, vault.seal(b"chosen", retention="30d").id
    vault.memory.start()
    vault.memory.remember("Likes tea")
    older_memory = vault.memory.seal().id
    # With a later sequence, so that it does not take the answer from the profile again.
    document = altered(vault._host.keyring.document, rest_refused=False, settings_sequence=2)
    vault._host.replace_keyring(Keyring(document))
    vault.memory.start()
    vault.memory.remember("Likes coffee")
    vault = world.open(world.folder / "home1")
    for call in (vault.memory.items, vault.sync, vault.list, vault.posture):
        with pytest.warns(UserWarning, match="rest --always"):
            call()
    assert vault.memory.seal().expires_at is None

    assert all(each.complete for each in vault.set_standing_rest(True, phrase))
    with warnings.catch_warnings(action="error"):
        warnings.filterwarnings("ignore", f"seed {chosen[:12]} expires")
        vault.sync()
    assert vault.status(older_memory).resting and not vault.status(older).resting
    spike(vault)
    assert vault.status(older).resting and not vault.status(chosen).resting


def test_refusing_later_ends_the_rest_that_the_instruction_gave_and_no_other(world):
    vault, phrase = with_memory(world)
    notes, kept = vault.seal(b"notes").id, vault.seal(b"kept", rest=True).id
    spike(vault)
    vault.set_standing_rest(False, phrase)
    assert not vault.status(notes).resting and vault.status(kept).resting
    away(world, 190)
    with pytest.raises(Erased, match="memory start"):
        vault.memory.items()


@pytest.mark.parametrize("rests", [True, False])
def test_the_card_carries_the_answer(world, rests):
    vault, phrase = world.enrol(rest_on_spike=rests)
    printed = vault.recovery_card(phrase)
    typed = printed.replace("# ", "").upper()
    assert recovery_card.rests(printed) is recovery_card.rests(typed) is rests
    assert recovery_card.words(printed.replace("# rest", "rest")) == recovery_card.words(printed)
    assert recovery_card.rests("# network: 00") is None


def test_an_attached_keyring_carries_the_answer(world):
    vault, _ = world.enrol(rest_on_spike=False)
    vault.export_keyring(world.folder / "keyring")
    world.attach(world.folder / "service", world.folder / "keyring")
    service = world.open(world.folder / "service")
    service.memory.start()
    service.memory.remember("Likes tea")
    assert service.memory.seal().expires_at is not None


def test_live_memory_says_so_if_the_nodes_are_too_old_to_take_it(world):
    lie(world, list(world.nodes)[:3], rpc.REPORT, lambda report: report.ClearField("wall_ms"))
    vault, _ = world.enrol()
    with pytest.warns(UserWarning, match="older release"):
        vault.memory.remember("Likes tea")


def test_confirming_rest_passes_over_a_retention_that_was_chosen_and_a_rolling_checkpoint(world):
    vault, phrase = with_memory(world, rest_on_spike=False)
    chosen, renewed = vault.seal(b"chosen", retention="180d").id, vault.seal(b"renewed").id
    vault.renew(renewed, phrase, retention="180d")
    vault.memory.configure(checkpoint_every="1d")
    vault.sync()
    assert len(vault.list()) == 3 and vault.set_standing_rest(True, phrase) == []
    spike(vault)
    assert not vault.status(chosen).resting and not vault.status(renewed).resting
