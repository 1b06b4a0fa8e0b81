"""The jobs of the page, where they go wrong or need no browser."""

import zipfile

import pytest

from seed.home import host
from seedwire import documents
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_DECLINE
from tests.seed.app.person import heading, words_on
from tests.support import people
from tests.support.harness import ok

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CHOICES = {"note": "Ring 555 0100", "rest": "yes", "tether": "no"}


def asleep(alice):
    return alice.vault.memory.seal().id


def ask(me, alice, **fields):
    return me.press(me.open("Wake it"), "Ask to wake", secret_phrase=alice.phrase, **fields)


def check(me, words):
    page = me.open("Show my card", "I have it")
    return me.press(page, "Finish", **{f"secret_{n}": word for n, word in enumerate(words, 1)})


# Setting up.


def test_nobody_is_enrolled_before_their_card_is_checked(world, visit):
    me = visit(home := world.new_home(), world.network_file)
    first, second = me.open("Set up"), me.open("Set up")
    words = words_on(me.press(first, "Make my card", **CHOICES)).split()
    assert words_on(me.press(second, "Make my card", **CHOICES)).split() == words
    assert "not right" in check(me, ["zoo?"] * 24).text
    me.submit(me.get(), "Leave")
    me.enter()
    assert "Nothing is set up" in me.get().text and not home.exists()
    assert words_on(me.press(me.open("Set up"), "Make my card", **CHOICES)).split() != words


def test_the_choices_hold_and_the_card_alone_restores(world, visit):
    me = visit(home := world.new_home(), world.network_file)
    note = "</textarea><b>\u202eרק בערב"
    chosen = {"note": note, "rest": "no", "tether": "yes", "secret_word": "heron"}
    again = me.press(me.open("Set up"), "Make my card", **chosen, no_note="yes")
    assert (
        "or else tick" in again.text
        and "heron</" not in again.html
        and "<b>\u202e" not in again.html
    )
    card = me.press(again, "Make my card", **chosen)
    assert heading(check(me, words_on(card).split())) == "You are set up"
    assert not me.app.device.session().kept and heading(me.get(card.address)) != heading(card)
    vault, phrase = world.open(home), words_on(card)
    assert vault.memory.status().tether and "rest: no" in vault.recovery_card(phrase)
    vault.request_wake(vault.seal(b"x").id, phrase)
    assert world.seat("co").listed()[0].contact_note == note

    other = visit(world.new_home())
    lines = card.html.partition("<pre>")[2].partition("</pre>")[0]
    form = {"secret_phrase": phrase, "secret_lines": lines, "tether": "yes"}
    other.press(other.open("I already"), "Restore", **form)
    assert other.app.device.vault.memory.status().tether
    assert "Add the network file" in other.get().text
    other.press(other.open("Add the file"), "Add it", network=world.network_file)
    assert "Nothing needs you" not in other.get().text  # the first device's request is news here
    assert "Add the network file" not in other.get().text


def test_a_wrong_file_is_called_by_its_name(world, visit, tmp_path):
    (wrong := tmp_path / "photo.json").write_text("{}")
    me = visit(home := world.new_home())
    page = me.press(me.open("Set up"), "Make my card", network=wrong, **CHOICES)
    assert "The file “photo.json” is not a Deep Seed network file" in page.text
    assert "Ring 555 0100" in page.text and not host.is_vault(home)


# Waking.


def test_a_wake_says_who_is_awaited_and_when_it_has_lapsed(world, alice, me):
    seed = asleep(alice)
    page = ask(me, alice)
    request = alice.vault.request_wake(seed, alice.phrase)
    assert words_on(page) == request.words and "another device" not in page.text
    world.vote(request.id, VERDICT_APPROVE, "sc")
    assert "so far sc has approved" in me.get(page.address).text
    world.advance("3d")
    world.approve(request.id)
    ready = me.open("Open it")
    world.advance("8d")
    late = me.press(ready, "Open it", secret_phrase=alice.phrase)
    assert "It cannot open yet" in late.text and "it lapsed" in late.text
    assert alice.vault.memory.status().state == "dormant"
    assert words_on(me.press(late, "Ask to wake", secret_phrase=alice.phrase)) != request.words


def test_one_request_wakes_every_part_of_the_memory(world, alice, me):
    asleep(alice)
    me.press(me.open("Begin a new"), "Begin")
    alice.vault.memory.remember("Lives by the sea")
    assert "An earlier part of it is still asleep" in me.get().text
    asleep(alice)
    page = ask(me, alice)
    [waiting] = world.seat("co").listed()
    assert "It covers 2 sealed copies" in page.text and words_on(page) == waiting.words
    world.advance("3d")
    world.approve(waiting.request.hex())
    woken = me.press(me.open("Follow the wake"), "Open it", secret_phrase=alice.phrase)
    assert heading(woken) == "Your memory is awake" and len(alice.vault.memory.items()) == 2
    assert "can be opened" not in woken.text


def test_a_finding_of_coercion_does_not_show(world, alice, me):
    seed = asleep(alice)
    page = ask(me, alice)
    world.vote(request := alice.vault.status(seed).request, VERDICT_APPROVE, "cc", "sc", "pc")
    before = me.get(page.address).text, me.get().text
    world.vote(request, VERDICT_DECLINE, "co")
    assert (me.get(page.address).text, me.get().text) == before


def test_a_file_wakes_into_a_new_place_after_its_hold(world, alice, me, tmp_path):
    seed = alice.vault.seal(b"a letter").id
    world.open_gates(alice.vault, seed, alice.phrase)
    assert heading(me.press(me.open("Sealed copy"), "Hold it")) == "It is held shut"
    assert "A hold keeps it shut until" in me.open("Sealed copy", "Follow").text
    world.advance("1d")
    world.approve(alice.vault.status(seed).request)
    page = me.open("Sealed copy", "Follow")
    page = me.press(page, "Open it", secret_phrase=alice.phrase, place="letter")
    assert "whole path" in page.text
    me.press(page, "Open it", secret_phrase=alice.phrase, place=str(tmp_path / "letter"))
    assert (tmp_path / "letter").read_bytes() == b"a letter"


def test_in_an_outage_nothing_is_called_done(world, alice, me):
    asleep(alice)
    world.crash("node5")
    assert "Safe for now 4 of its 5 nodes" in me.get().text
    world.crash("node2", "node3", "node4")
    home = me.get()
    assert "Too few nodes answer" in home.text and "Not known" in home.text
    assert "Too few nodes answer to tell" in me.open("Wake it").text
    copy = me.open("Your memory, asleep")
    assert heading(me.press(copy, "Stop every")) == "It is not done yet"
    erase = me.open("Erase this", start=copy)
    erased = me.press(erase, "Erase", secret_phrase=alice.phrase, confirm="erase")
    assert heading(erased) == "The erasure is not final yet"


def test_a_strangers_request_is_shown_and_stopped(alice, me):
    seed, thief = asleep(alice), alice.homes.restore()
    thief.request_wake(seed, alice.phrase)
    home = me.get()
    assert "Another device asked to wake" in home.text
    assert "made on another device" in me.open("See the request").text
    me.press(home, "Stop it")
    assert alice.vault.status(seed).request is None
    assert "which has ended" in me.get().text and "Stop it" not in me.get().text
    thief.request_wake(seed, alice.phrase)
    me.app.device.vault.list()
    after = me.press(home, "It was me")  # which must not hide the one that came since
    assert "Another device asked to wake" in after.text and "which has ended" not in after.text


def test_only_the_services_own_words_get_consent(world, alice, me, tmp_path):
    made = me.press(me.open("More", "Services"), "Make its file")
    service = world.attach(world.new_home(), me.save(made, "Save the file", tmp_path / "keyring"))
    offer = service.offer_wake(asleep(alice))
    page = me.open("Answer it")
    assert offer.words not in page.text + me.get().text
    page = me.press(page, "Go on", secret_words="zoo " * 8)
    assert "No offer has these words" in page.text
    assert "not ready to open" in me.press(page, "Go on", secret_words=offer.words).text


# Choices.


def test_settings_change_and_a_waiting_change_is_cancelled(world, alice, me):
    saved = me.press(me.open("Keep a spare"), "Save", spare="yes", tether="yes")
    assert "is tethered" in saved.text and alice.vault.memory.status().checkpoint_every
    seed = asleep(alice)
    me.press(me.open("More", "Rest"), "Save", rest="no", secret_phrase=alice.phrase)
    assert not alice.vault.status(seed).resting
    asked = me.press(me.open("More", "Contact"), "Change", note="New", secret_phrase=alice.phrase)
    assert words_on(asked) in [each.words for each in world.seat("co").listed()]
    cancelled = me.press(me.open("Cancel the change"), "Cancel", secret_phrase=alice.phrase)
    assert heading(cancelled) == "The change is cancelled" and "is waiting" not in me.get().text


def test_erasing_everything_is_final_only_once_every_device_has_answered(
    world, alice, me, tmp_path
):
    def erase(confirm):
        page = me.open("More", "Erase everything")
        return me.press(page, "Erase", secret_phrase=alice.phrase, confirm=confirm)

    other = alice.homes.attach()
    assert "Nothing was erased" in erase("yes").text
    assert alice.vault.memory.status().state == "live"
    first = erase("erase")
    assert heading(first) == "The erasure is not final yet" and "1 other device" in first.text
    with zipfile.ZipFile(me.save(first, "Save the certificates", tmp_path / "zip")) as archive:
        saved = archive.extract(archive.namelist()[0], tmp_path)
    assert ok("verify", saved, "--network", world.network_file)["final"]
    other.sync()
    assert heading(erase("Erase")) == "Everything is erased, for good"


# Kin and heirs.


def key_files(folder, keys):
    for name, key in keys.items():
        documents.write(folder / f"{name}.key", key.unprotected())
    return [folder / f"{name}.key" for name in keys]


def test_kin_make_a_key_and_answer_from_their_own_page(world, alice, me, visit, tmp_path):
    kin, secret = visit(world.new_home()), "a long passphrase"
    form = {"name": "Near", "regime": "EU", "secret_passphrase": secret, "secret_again": secret}
    made = kin.press(kin.open("I am someone", "Make my key"), "Make it", **form)
    keys, public = people.make(tmp_path, far="us")
    public.append(kin.save(made, "Save the public file", tmp_path / "near.json"))
    keys = [*key_files(tmp_path, keys), kin.save(made, "Save my key", tmp_path / "near.key")]
    me.press(
        me.open("More", "Kin"), "Name", people=public, threshold="2", secret_phrase=alice.phrase
    )
    seed = asleep(alice)
    asked, request = ask(me, alice, through="kin"), alice.vault.status(seed).request
    assert "Tell your kin" in asked.text and request in asked.text
    world.advance("7d")
    for key in keys:
        form = {"request": request, "key": key, "network": world.network_file}
        page = kin.press(
            kin.open("I am someone", "Answer"), "Find", secret_passphrase=secret, **form
        )
        assert words_on(page) == words_on(asked)
        page = kin.open("Back to the request", start=kin.press(page, "Send", answer="approve"))
    kin.press(page, "Send", answer="attest")
    woken = me.press(me.open("Open it"), "Open it", secret_phrase=alice.phrase)
    assert heading(woken) == "Your memory is awake"
    me.press(me.open("More", "Kin", "Remove my kin"), "Remove", secret_phrase=alice.phrase)
    assert "You have named none" in me.open("More").text.partition("Heirs")[0]


def test_heirs_open_a_bequest_unless_its_owner_is_here(world, alice, me, visit, tmp_path):
    keys, public = people.make(tmp_path, ana="", ben="")
    form = {"people": public, "threshold": "2", "days": "30", "secret_phrase": alice.phrase}
    me.press(me.open("More", "Heirs"), "Name", **form)
    me.press(me.open("More", "I lost"), "Cut off", secret_phrase=alice.phrase)
    again = me.press(me.open("More", "Heirs", "Make their"), "Make", secret_phrase=alice.phrase)
    card = me.save(again, "Save the heirs' card", tmp_path / "card")
    seed, heir = alice.vault.seal(b"a will").id, visit(world.new_home())
    ana, ben = (
        heir.press(heir.open("I am someone", "See what"), "Look", card=card, key=key)
        for key in key_files(tmp_path, keys)
    )

    def both_ask():
        world.advance("30d")
        heir.press(heir.open("Sealed copy", start=ana), "Ask to open")
        return words_on(heir.press(heir.open("Sealed copy", start=ben), "Join"))

    both_ask()
    assert "Your heirs have asked" in me.get().text
    me.press(me.get(), "I am here")
    assert not alice.vault.status(seed).succession
    words = both_ask()
    world.advance("3d")
    [request] = (each for each in world.seat("co").listed() if each.words == words)
    world.approve(request.request.hex())
    invited = heir.press(heir.open("Sealed copy", start=ana), "Invite")
    form = {"invitation": heir.save(invited, "Save the invitation", tmp_path / "invitation")}
    page = heir.press(
        heir.open("Answer another", start=ben), "Make", secret_words="zoo " * 8, **form
    )
    assert "has other words" in page.text
    answered = heir.press(page, "Make", secret_words=words_on(invited), **form)
    answer = heir.save(answered, "Save my answer", tmp_path / "answer")
    page = heir.open("Open it with", start=invited)
    heir.press(page, "Open it", answers=answer, place=str(tmp_path / "will"))
    assert (tmp_path / "will").read_bytes() == b"a will"
