"""An act that went only part of the way is called neither done nor undone."""

import pytest

from seed import Unavailable, Vault
from seed.custody import settings
from tests.seed.app.person import heading, words_on
from tests.seed.app.test_jobs import CHOICES

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def fail(*_):
    raise Unavailable("the disk is full")


def about_to_finish(me):
    card = me.press(me.open("Set up"), "Make my card", **CHOICES)
    words = words_on(card)
    typed = {f"secret_{n}": word for n, word in enumerate(words.split(), 1)}
    form = me.open("I have it", start=card)
    return words, lambda: me.press(form, "Finish", **typed)


def test_a_card_that_counts_is_not_taken_for_a_failed_one(world, visit, monkeypatch):
    me = visit(home := world.new_home(), world.network_file)
    phrase, finish = about_to_finish(me)
    monkeypatch.setattr(settings, "begin", fail)
    page = finish()
    assert heading(page) == "Keep your card: it counts" and "disk is full" in page.text
    assert world.open(home).recovery_card(phrase)


def test_a_card_is_called_void_if_a_command_set_the_device_up_meanwhile(world, visit):
    me = visit(home := world.new_home(), world.network_file)
    _, finish = about_to_finish(me)
    world.enrol(home)
    assert heading(finish()) == "The card from this page is void"


def test_a_restore_that_fails_late_says_so(world, alice, visit, monkeypatch):
    me = visit(world.new_home(), world.network_file)
    form = me.open("I already")
    monkeypatch.setattr(Vault, "_joined", fail)
    page = me.press(form, "Restore", secret_phrase=alice.phrase, tether="yes")
    assert heading(page) == "The restore is not quite finished" and "tether" in page.text


def test_kin_are_not_called_removed_from_copies_that_could_not_be_found(world, alice, me):
    form = me.open("More", "Kin", "Remove")
    world.crash(*world.nodes)
    page = me.press(form, "Remove")
    assert heading(page) == "It is not done yet" and "no say" not in page.text


def test_erasing_warns_of_the_only_copy_and_not_of_a_spare(alice, me):
    alice.vault.memory.checkpoint()
    assert "not a spare" not in me.open("Your memory, as it was", "Erase this").text
    alice.vault.memory.seal()
    assert "not a spare" in me.open("Your memory, asleep", "Erase this").text
    alice.homes.attach().seal(b"from elsewhere")
    assert "may be memory from another device" in me.open("Sealed copy", "Erase this").text
