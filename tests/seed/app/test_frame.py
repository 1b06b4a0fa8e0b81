"""What holds on every screen: the panic button, and what a watched person needs."""

import gc
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from seed import Unavailable, Vault
from seed.app import routes, wording
from seed.app.site import LEAVE, LOCK_AFTER, PANIC
from seed.memory.store import darkening
from tests.seed.app.person import Person, hanging, heading
from tests.support.harness import PATIENCE

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NASTY = '<img src=x>\u202eשלום\x1b[2J{{ 7*7 }}"'


def state(alice):
    return alice.vault.memory.status().state


def labelled(alice, me, label="Letters"):
    alice.vault.seal(b"a file", label=label)
    page = me.press(me.open("Show what each"), "Show", secret_phrase=alice.phrase)
    return page, me.open("Files", start=page)


def is_cleared(me, page):
    pulse, name = (
        re.search(f'name="{n}" content="(.*?)"', page.html)[1] for n in ("pulse", "session")
    )
    return me.send(pulse, **{"X-Refresh": "1"}).text != name


def test_every_screen_has_the_button_a_neutral_title_and_a_blank_address(world, alice, me):
    seed = alice.vault.memory.checkpoint().id
    pages, waiting = {}, [me.base]
    while waiting:
        if (address := waiting.pop()) not in pages:
            pages[address] = me.get(address)
            waiting += [to for to in pages[address].links.values() if to.startswith(me.base)]
    assert len(pages) > 20 and {each.status for each in pages.values()} == {200}
    errors = me.get("nowhere"), me.get("/"), me.get("/0123/"), me.send("/", {}, Origin="null")
    for page in (*pages.values(), *errors):
        assert page.form("Panic")[0] == PANIC and page.form("Leave")[0] == LEAVE
        assert "<title>Notes</title>" in page.html and page.headers["Cache-Control"] == "no-store"
        assert re.fullmatch(r"(/[0-9a-f]*)+(\?once=[0-9a-f]+)?|.*nowhere", page.address)
        assert seed[:8] not in page.address
        for field in re.findall(r"<(?:input|textarea)[^>]*>", page.html):
            assert 'type="password"' not in field
            if "type=" not in field:
                assert 'autocomplete="off"' in field and 'spellcheck="false"' in field


def test_panic_needs_no_phrase_and_reaches_the_other_devices(world, alice, me):
    other = alice.homes.attach()
    other.memory.remember("On the other one")
    report = me.submit(me.get("nowhere"), "Panic")
    assert heading(report) == "It is done" and "Your memory is asleep" in report.text
    assert state(alice) == "dormant" and not any(s.gates["harm"] for s in alice.vault.list())
    other.sync()
    assert other.memory.status().state == "dormant"
    assert heading(me.open("Go on", start=report)) == "Your memory is asleep"


def test_with_the_nodes_away_panic_says_how_little_it_did(world, alice, me):
    world.crash(*world.nodes)
    report = me.submit(me.get(), "Panic")
    assert heading(report) == "Done on this device only" and state(alice) == "dormant"
    assert "may still be awake" in report.text and "so is that copy" in report.text
    world.start(*world.disks)
    report = me.submit(report, "Panic")
    assert heading(report) == "It is done" and "so is that copy" not in report.text


def test_a_memory_that_could_not_be_sealed_is_not_called_asleep(alice, me, monkeypatch):
    def fail(*_):
        raise Unavailable("the disk is read-only")

    monkeypatch.setattr(darkening, "seal_all", fail)
    report = me.submit(me.get(), "Panic")
    assert heading(report) == "This device is not safe yet" and "read-only" in report.text
    assert heading(me.get()) == "Your memory needs attention"


def test_panic_and_the_first_screen_do_not_wait_for_nodes_that_hang(world, alice, me):
    page, me.app.device.patience = me.get(), 0
    with hanging(world, lambda: True) as reached:
        me.submit(page, "Panic")
        assert reached.wait(PATIENCE)
        report = me.get(PANIC)
        assert heading(report) == "Done on this device. Telling the nodes…"
        assert "data-pending" in report.html and "Asking the nodes" in me.get().text
    me.app.close()


def test_panic_overtakes_a_slow_act_whose_answer_is_then_dropped(world, alice, me):
    alice.vault.seal(b"a file", label="Letters")
    form, first = me.open("Show what each"), []

    def is_the_act():
        first.append(threading.get_ident())
        return first[0] == first[-1]

    with ThreadPoolExecutor() as pool:
        with hanging(world, is_the_act) as reached:
            slow = pool.submit(me.press, form, "Show", secret_phrase=alice.phrase)
            assert reached.wait(PATIENCE)
            assert heading(me.submit(form, "Panic")) == "It is done"
        assert heading(slow.result()) == "Nothing to show"
    assert "Letters" not in me.get().text


def test_panic_works_from_a_page_whose_visit_has_ended(alice, me):
    page = me.get()
    assert heading(me.submit(page, "Leave")) == heading(me.get()) == "Type your code"
    assert heading(me.submit(page, "Panic")) == "It is done" and state(alice) == "dormant"
    assert heading(me.submit(page, "Leave")) == heading(me.get(PANIC)) == "Type your code"


def test_nobody_else_can_press_it(alice, me):
    stranger = Person(me.server)
    asked = stranger.submit(stranger.get("/"), "Panic")
    assert heading(asked) == "Nothing has happened yet"
    assert "not the code" in stranger.submit(asked, "Panic now", code="1").text
    assert me.send(PANIC, {}, Origin="http://127.0.0.1:1").status == 403
    stranger.send(LEAVE, {})
    assert state(alice) == "live" and heading(me.get()) == "Your memory is awake"
    stranger.submit(asked, "Panic now", code=me.login.code)
    assert state(alice) == "dormant"


def test_the_buttons_cookie_opens_no_way_into_the_visit(alice, me):
    """A browser sends that cookie to every port of this machine."""
    report = me.submit(me.get(), "Panic")
    assert report.links["Go on"] == me.base
    without_the_visits = me.send(PANIC, Cookie=me.cookie.split("; ")[1])
    assert heading(without_the_visits) == "It is done"
    assert me.base.strip("/") not in without_the_visits.html


def test_the_pages_of_two_homes_keep_their_own_cookies(world, me, visit):
    names = [each.cookie.split("; ")[1].split("=")[0] for each in (me, visit(world.new_home()))]
    assert names[0] != names[1]


def test_the_report_of_a_panic_locks_like_any_screen(alice, me):
    page, clock = me.get(), me.app._clock
    clock.now += LOCK_AFTER - 1
    report = me.submit(page, "Panic")
    clock.now += LOCK_AFTER - 1
    assert not is_cleared(me, report)
    clock.now += 1
    assert heading(me.get(report.address)) == "Type your code" and is_cleared(me, report)
    me.enter()
    clock.now += LOCK_AFTER
    me.submit(page, "Panic")  # which must not stand in for the code
    assert heading(me.get()) == "Type your code"


def test_with_no_page_open_nothing_is_kept_past_a_spike_or_the_lock(alice, me):
    device = me.app.device
    labelled(alice, me)
    me.app.sync()
    assert device._session.kept
    me.app._clock.now += LOCK_AFTER
    me.app.sync()
    assert not device._session.kept
    me.enter()
    labelled(alice, me)
    alice.vault.panic()
    me.app.sync()
    assert not device._session.kept


def test_panic_claims_nothing_on_a_device_that_is_not_set_up(world, visit):
    me = visit(world.new_home())
    assert heading(me.submit(me.get(), "Panic")) == "Nothing is set up on this device"


def by_signals(world, alice, me):
    for _ in range(3):
        alice.vault.signal("coercion")


def by_another_device(world, alice, me):
    alice.homes.attach().panic()
    me.app.device.sync()


@pytest.mark.parametrize("spike", [by_signals, by_another_device])
def test_each_spike_from_elsewhere_drops_all_that_was_shown(world, alice, me, spike):
    for _ in range(2):  # the second finds the memory asleep already
        home, copy = labelled(alice, me)
        assert "Letters" in home.text and "Letters" in copy.text and not is_cleared(me, copy)
        spike(world, alice, me)
        assert is_cleared(me, copy)
        assert me.get(copy.address).status == 404 and "Letters" not in me.get().text


def test_sleep_by_another_process_clears_the_screen_and_ordinary_use_does_not(alice, me):
    page = me.get()
    alice.vault.memory.remember("Lives by the sea")
    alice.vault.memory.checkpoint()
    me.app.device.sync()
    assert not is_cleared(me, page)
    alice.vault.memory.go_dark()
    assert is_cleared(me, page)


def test_a_page_that_only_refreshes_itself_locks(alice, me):
    page, clock = labelled(alice, me)[0], me.app._clock
    clock.now += LOCK_AFTER - 1
    assert not is_cleared(me, page)
    clock.now += 1
    assert is_cleared(me, page) and heading(me.get()) == "Type your code"
    me.enter()
    assert "Letters" not in me.get().text


def test_a_phrase_is_neither_sent_back_nor_kept(world, alice, me):
    alice.vault.seal(b"a file")
    typed = alice.phrase + " zebra42"
    page = me.press(me.open("Show what each"), "Show", secret_phrase=typed)
    assert "has 24 words, but this has 25" in page.text and "zebra42" not in page.html
    seen, waiting = set(), [me.app.extensions["forms"], me.app.device.session().kept]
    while waiting:
        if id(each := waiting.pop()) not in seen and not isinstance(each, type):
            seen.add(id(each))
            assert not (isinstance(each, str) and "zebra42" in each)
            waiting += gc.get_referents(each)


def test_a_label_stays_text(alice, me):
    for page in labelled(alice, me, NASTY):
        assert "<img" not in page.html and not {"\u202e", "\x1b"} & set(page.html)
        assert "<bdi>&lt;img src=x&gt;\\u202eשלום\\x1b[2J{{ 7*7 }}&#34;</bdi>" in page.html


def test_a_crash_shows_the_button_and_not_its_message(alice, me, monkeypatch, capsys):
    monkeypatch.setattr(Vault, "offers", lambda _: {}["Prefers mornings"])
    page = me.open("More", "Services")
    assert page.status == 500 and page.form("Panic")
    assert "mornings" not in page.html + capsys.readouterr().err


def test_no_two_views_share_an_endpoint():
    assert len({each.endpoint for each in routes.ROUTES}) == len(routes.ROUTES)


def test_a_message_loses_its_commands_and_keeps_its_cause():
    said = wording.plain("too few nodes hold the seed in /home/a: run `deepseed sync` later")
    assert said.text == "Too few nodes hold the sealed copy in /home/a." and "sync" in said.exact
