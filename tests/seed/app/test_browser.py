"""Each job in Chromium, by keyboard alone, at both widths.

CI has room only for the wake and for what a watched person needs, at one width.
"""

import threading

import flask
import pytest
from playwright.sync_api import expect

from governance.console import views
from seed.home import host
from seedwire import documents
from seedwire.v1.wake_pb2 import VERDICT_APPROVE
from tests.seed.app.person import app_for, hanging
from tests.support import people
from tests.support.browser import DESKTOP, PHONE
from tests.support.harness import until
from tests.support.pages import serving

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NASTY = "<img src=x>\u202eשלום\x1b" + "w" * 120


@pytest.fixture(params=[PHONE, pytest.param(DESKTOP, marks=pytest.mark.lengthy)])
def open_page(request, world, browse):
    def start(home, network=None):
        tab = browse(app := app_for(world, home, network), width=request.param)
        tab.app = app
        # `check` measures both widths, and what axe reads is the same at either.
        tab.look = tab.check if request.param == PHONE else lambda: None
        return tab

    return start


def with_phrase(tab, phrase, button):
    tab.fill("Your 24 words", phrase)
    tab.press(button)


def choose(tab, label, *paths):
    tab.reach(label)
    tab.page.locator(":focus").set_input_files(paths)  # the dialog is the browser's own


def next_option(tab, label):
    tab.reach(label)
    tab.page.keyboard.press("ArrowDown")


def save(tab, label, path):
    tab.reach(label)
    with tab.page.expect_download() as download:
        tab.page.keyboard.press("Enter")
    download.value.save_as(path)
    return path


def words_on(tab):
    return tab.page.locator(".words li").all_inner_texts()


@pytest.mark.lengthy
def test_enrol_and_restore(world, open_page):
    tab = open_page(home := world.new_home())
    tab.look()
    tab.press("Set up")
    tab.look()
    choose(tab, "The network file", world.network_file)
    tab.fill("How can an Ombud", "Ring 555 0100")
    tab.press("Make my card")
    words = words_on(tab)
    tab.look()
    tab.reload()
    assert words_on(tab) == words and len(words) == 24
    tab.page.emulate_media(media="print")
    assert words[23] in tab.text and "Panic" not in tab.text and "Step 2" not in tab.text
    tab.page.emulate_media(media="screen")
    tab.press("I have it on paper")
    tab.back()
    assert words_on(tab) == words and not host.is_vault(home)
    tab.press("I have it on paper")
    tab.look()
    for label in tab.page.locator(".pairs label").all_inner_texts():
        tab.fill(label, words[int(label.split()[1]) - 1].upper())
    tab.submit_twice("Finish")
    assert tab.heading == "You are set up"
    tab.back()
    tab.back()
    assert not words_on(tab) and tab.heading == "No memory is on this device yet"

    world.open(home).seal(b"a file", label=NASTY)
    tab = open_page(world.new_home(), world.network_file)
    tab.press("I already have")
    tab.look()
    with_phrase(tab, " ".join(words), "Restore")
    assert "It found 1 sealed copy" in tab.text
    tab.press("Back to the start")
    assert "<img src=x>\\u202eשלום\\x1b" in tab.text and not tab.page.locator("img").count()
    tab.look()


def test_nothing_stays_on_the_screen(world, alice, open_page):
    tab = open_page(alice.home)
    tab.look()
    tab.press("More", "Rest")
    tab.fill("Your 24 words", alice.phrase)
    field = tab.page.get_by_label("Your 24 words")
    assert field.evaluate("e => getComputedStyle(e).webkitTextSecurity") == "disc"
    tab.press("Not now")
    tab.back()
    assert field.input_value() == ""

    tab.fill("Your 24 words", alice.phrase)
    with tab.page.expect_navigation():
        alice.vault.panic()
    assert tab.heading == "Nothing to show"
    tab.look()
    tab.press("Go on")
    with tab.page.expect_navigation(url="about:blank"):
        tab.page.keyboard.press("Escape")
    until(lambda: tab.app.login._visit is None)
    tab.back()
    assert tab.heading == "Type your code" and tab.page.title() == "Notes"
    tab.look()

    alice.vault.memory.start()
    tab.app.device.patience = 0  # so that the report has to follow the work
    tab.press("Panic")
    expect(tab.page.locator("h1")).to_have_text("It is done")
    assert alice.vault.memory.status().state == "dormant"
    tab.look()


@pytest.mark.lengthy
def test_panic_gets_past_calls_that_hang_and_a_page_clears_itself(world, alice, browse):
    alice.vault.memory.checkpoint()
    tab, app, stuck = browse(), app_for(world, alice.home), set()

    def is_a_refresh():
        if is_held := flask.has_request_context() and "X-Refresh" in flask.request.headers:
            stuck.add(threading.get_ident())
        return is_held

    with serving(app):
        tab.enter(app.login.origin, app.login.code)
        tab.press("Your memory, as it was", "Wake it")
        with hanging(world, is_a_refresh):
            until(lambda: tab.refresh() or len(stuck) >= 6)  # all of the browser's connections
            tab.press("Panic")
            assert tab.heading == "It is done"
        tab.press("Go on")
        # What the back-forward cache would keep. Playwright turns that cache off.
        tab.page.evaluate("dispatchEvent(new PageTransitionEvent('pagehide', {persisted: true}))")
        assert tab.page.evaluate("document.body.innerHTML") == ""
        tab.reload()
        assert tab.heading == "Your memory is asleep"
    expect(tab.page.get_by_text("Your memory is asleep")).to_have_count(0)


@pytest.mark.lengthy
def test_keep_cut_off_and_erase(world, alice, open_page, tmp_path):
    seed = alice.vault.memory.checkpoint().id
    tab = open_page(alice.home)
    tab.look()
    tab.press("Keep it")
    tab.look()
    with_phrase(tab, alice.phrase.rpartition(" ")[0], "Save")
    assert "has 24 words, but this has 23" in tab.text
    tab.reload()
    with_phrase(tab, alice.phrase, "Save")
    assert tab.heading == "It is at Rest" and alice.vault.status(seed).resting
    tab.press("Back to the start", "Your memory, as it was")
    tab.look()
    tab.press("Change how long")
    next_option(tab, "Until I say otherwise")
    with_phrase(tab, alice.phrase, "Save")
    assert tab.heading == "It is renewed" and not alice.vault.status(seed).resting

    tab.press("More")
    tab.look()
    tab.press("I lost a device")
    tab.look()
    tab.fill("Your 24 words", alice.phrase)
    tab.submit_twice("Cut off")
    tab.back()
    assert tab.heading == "Your other devices are cut off"
    assert alice.vault._host.keyring.document.guard_epoch == 1

    tab.press("Home", "Your memory, as it was", "Erase this copy")
    tab.look()
    tab.fill("Your 24 words", alice.phrase)
    tab.fill("Type the word", "erase")
    tab.press("Erase for good")
    tab.reload()
    tab.look()
    assert "deepseed.evidence" in save(tab, "Save the cert", tmp_path / "erased").read_text()
    assert alice.vault.status(seed).state == "erased"
    tab.press("More", "Erase everything")
    tab.fill("Your 24 words", alice.phrase)
    tab.fill("Type the word", "erase")
    tab.press("Erase for good")
    assert tab.heading == "Everything is erased, for good"
    assert alice.vault.memory.status().state == "erased"


@pytest.mark.lengthy
def test_name_kin_and_heirs_and_let_a_service_wake(world, alice, open_page, tmp_path):
    _, files = people.make(tmp_path, near="eu", far="us")
    tab = open_page(alice.home)
    for who in ("Kin", "Heirs"):
        tab.press("More", who)
        tab.look()
        choose(tab, "Their public files", *files)
        with_phrase(tab, alice.phrase, "Name them")
        assert tab.heading == f"Your {who.lower()} are named"
    assert "heir-card" in save(tab, "Save the heirs", tmp_path / "card").read_text()
    tab.press("Home", "I am here")
    assert tab.heading == "The nodes know that you are here"

    service = alice.homes.attach()
    world.open_gates(alice.vault, seed := service.seal(b"Lives by the sea").id, alice.phrase)
    offer = service.offer_wake(seed)
    tab.press("More", "Services")
    tab.look()
    assert offer.words.split()[0] not in words_on(tab)
    tab.fill("The service's eight", offer.words)
    tab.press("Go on")
    tab.look()
    with_phrase(tab, alice.phrase, "Yes, let it")
    assert service.wake(seed) == b"Lives by the sea"


def test_a_whole_wake_passes_through_the_page_and_three_consoles(world, alice, open_page, browse):
    tab = open_page(alice.home)
    tab.press("Put it to sleep")
    tab.look()
    tab.press("Put it to sleep", "Back to the start")
    assert tab.heading == "Your memory is asleep"
    tab.look()
    tab.press("Wake it")
    tab.look()
    tab.fill("Your 24 words", alice.phrase)
    tab.submit_twice("Ask to wake it")
    words = words_on(tab)
    assert len(words) == 8 and "Waiting for the council" in tab.text
    tab.look()
    world.advance("3d")
    for member in ("sc", "pc", "co"):
        console = browse(views.site(world.seat(member)), width=tab.width)
        console.press(" ".join(words), "Approve", "Yes, approve")
    console.press("Back to this request", "Attest")
    console.tick("I reached", "They read", "I believe")
    console.press("Yes, attest")
    tab.page.bring_to_front()
    tab.refresh()
    expect(tab.page.locator("h1")).to_have_text("It is ready to open")
    tab.look()
    tab.fill("Your 24 words", alice.phrase)
    tab.submit_twice("Open it")
    assert tab.heading == "Your memory is awake"
    assert [each.text for each in alice.vault.memory.items()] == ["Prefers mornings"]


@pytest.mark.lengthy
def test_as_kin_and_as_heir(world, alice, open_page, tmp_path):
    keys, files = people.make(tmp_path, near="eu", far="us")
    documents.write(key := tmp_path / "near.key", keys["near"].unprotected())
    vault, card = alice.vault, tmp_path / "card"
    vault.appoint_kin(files, alice.phrase, threshold=2)
    vault.appoint_heirs(files[:1], alice.phrase, threshold=1, inactivity="30d", card=card)
    request = vault.request_wake(seed := vault.seal(b"a will").id, alice.phrase, kin=True)
    people.vote(world, request.id, VERDICT_APPROVE, keys["far"])
    world.advance("7d")
    tab = open_page(world.enrol()[0]._host.home)
    tab.press("More", "I am someone's", "Answer a request")
    tab.look()
    tab.fill("The request number", request.id)
    choose(tab, "Your key file", key)
    tab.fill("Its passphrase", "none is set")
    tab.press("Find the request")
    assert words_on(tab) == request.words.split()
    tab.look()
    tab.tick("I approve")
    tab.submit_twice("Send my answer")
    assert vault.status(seed).gates["quorum"]

    world.advance("30d")
    tab.press("More", "I am someone's", "See what is left")
    choose(tab, "The heirs' card", card)
    choose(tab, "Your key file", key)
    tab.fill("Its passphrase", "none is set")
    tab.press("Look", "Sealed copy", "Ask to open it")
    tab.look()
    world.advance("3d")
    [asked] = (each for each in world.seat("co").listed() if each.words.split() == words_on(tab))
    world.approve(asked.request.hex())
    tab.reload()
    tab.press("Open it")
    tab.fill("Save it as", str(tmp_path / "will"))
    tab.press("Open it")
    assert (tmp_path / "will").read_bytes() == b"a will"
