"""The console in headless Chromium, by keyboard alone. `check` looks at a screen at both widths."""

import json
import re
import signal
import subprocess

import pytest

from conformance.bench.meter import COMMAND
from conformance.simulation.world import Wire
from governance.console import views
from governance.members import drafting, motions
from seed.circles.inherit import Heir
from seedwire import documents
from seedwire.v1.files_pb2 import MemberFile
from seedwire.v1.heirs_pb2 import HeirCardFile
from seedwire.v1.wake_pb2 import VERDICT_APPROVE
from tests.governance.console.visitor import NOTE
from tests.support import people
from tests.support.browser import DESKTOP, PHONE
from tests.support.harness import PATIENCE, running

MARKUP = '</blockquote></textarea><img src=x><script>document.title="ran"</script> &amp; {{ 7*7 }}'

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def visit(world, browse):
    return lambda member, width: browse(views.site(world.seat(member)), width)


def test_the_command_serves_real_nodes_and_its_last_page_is_styled(browse, tmp_path):
    tab, fetched = browse(), []
    tab.page.on("request", lambda request: fetched.append(request.url))
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with running(tmp_path / "net") as net:
        seat = "--network", net.network_file, "--key", net.key_file("co"), "--home", tmp_path
        for is_interrupted in (True, False):
            line = [*COMMAND, "council", "console", *seat, "--json"]
            with subprocess.Popen(line, text=True, **pipes) as process:
                try:
                    said = ""
                    while "Ctrl-C" not in said:
                        said += process.stderr.readline() or pytest.fail(said)
                    address = re.search(r"http://\S+", said)[0]
                    if is_interrupted:
                        process.send_signal(signal.SIGINT)
                    else:
                        tab.enter(address, re.search(r"page: (.*)", said)[1])
                        tab.press("Pause the network", "Yes, pause")
                        assert tab.heading == "You paused the network"
                        tab.press("Close the console")
                    assert process.wait(PATIENCE) == 0
                    assert json.load(process.stdout) == {"stopped": True}
                finally:
                    process.kill()
    assert tab.heading == "This page is closed"
    assert tab.page.evaluate("getComputedStyle(document.body).maxWidth") != "none"
    assert all(url.startswith(address) for url in fetched)


@pytest.mark.parametrize("width", [pytest.param(DESKTOP, marks=pytest.mark.lengthy), PHONE])
def test_a_wake_with_back_reload_and_a_double_submit(world, asked, visit, width):
    world.advance("3d")
    world.vote(asked.request, VERDICT_APPROVE, "sc", "pc")
    words, tab = world.seat("cc").find(asked.request).words, visit("co", width)
    is_checked = width == PHONE  # a check covers both widths
    tab.press(words)
    assert (NOTE in tab.text, words in tab.text) == (True, True)
    if is_checked:
        tab.check()
    tab.press("Approve")
    tab.submit_twice("Yes, approve")
    tab.reload()
    assert tab.heading == "You approved the request"
    tab.back()
    assert "answered this already" in tab.text
    assert tab.heading == "You approved the request"
    tab.press("Back to this request", "Attest")
    tab.tick("I reached", "They read", "I believe")
    if is_checked:
        tab.check()
    tab.press("Yes, attest")
    assert tab.heading == "You attested the request"
    if is_checked:
        tab.check()
    world.settle()
    assert asked.vault.wake(asked.seed, asked.phrase) == b"a memory"


def test_one_of_two_hundred_is_found_by_typing_and_a_new_one_shows(world, asked, crowded, visit):
    tab = visit("sc", PHONE)
    rows = tab.page.locator(".queue a")
    assert tab.page.evaluate("document.getElementById('queue').offsetHeight") < 1600
    tab.check()
    asked.vault.request_wake(asked.vault.seal(b"more").id, asked.phrase)
    world.settle()
    tab.refresh()
    tab.page.get_by_text("201 matters wait").wait_for()
    wanted = crowded[150].words
    tab.reach("Find a request")
    tab.page.keyboard.type(" ".join(word[:4] for word in wanted.split()[:3]))
    tab.page.get_by_text("1 of 201 matches").wait_for()
    assert rows.count() == 1
    tab.check(axe=False)
    tab.press(wanted)
    assert tab.page.locator(".words li").all_inner_texts() == wanted.split()


def test_a_key_is_swapped_and_back_from_a_mistake_gives_the_form(world, visit, tmp_path):
    new = world.motions.new_member("new", "co").member
    documents.write(file := tmp_path / "new.public.json", MemberFile(member=new))
    tab = visit("cc", DESKTOP)
    tab.press("Propose a change")
    tab.check(axe=False)
    tab.press("Swap a member's key")

    def choose(path):
        tab.reach("The public file")
        tab.page.set_input_files(":focus", path)  # the system's dialog is not the page's
        tab.press("Show the change")

    tab.reach("Whose key?")
    # Not by typing the name, which counts only if the keys come within a second of each other.
    for _ in range([each.name for each in world.network.charter.body.members].index("co") + 1):
        tab.page.keyboard.press("ArrowDown")
    choose(world.network_file)
    tab.reload()
    assert "That file" in tab.text
    tab.check()
    choose(file)
    tab.back()
    assert tab.heading == "Swap a member's key"
    tab.page.go_forward()
    tab.fill("Why?", "It was lost.")
    tab.check()
    tab.submit_twice("Yes, propose")
    [only] = motions.read(world.seat("cc")).motions
    assert [each.signing_key for each in only.proposal.charter.ombuds] == [new.signing_key]


def test_rivals_and_an_outage(world, visit):
    world.motions.propose("time_lock=4d")
    world.motions.propose("retention=90d", by=["co", "sc"], threshold=4)
    tab = visit("pc", PHONE)
    tab.press("A change to the charter", "Approve")
    assert "It freezes cc's amendment" in tab.text
    tab.check()
    tab.press("Yes, approve")
    world.crash("node4", "node5")
    tab.refresh()
    tab.page.get_by_text("One more failure").wait_for()
    assert tab.page.locator("#state").bounding_box()["y"] < 150
    tab.press("Back to the list")
    assert tab.text.count("Both are frozen") == 2
    tab.check()
    world.crash("node1", "node2", "node3")
    tab.press("A change to the charter")
    assert tab.heading == "Too few nodes answer"
    tab.check(axe=False)


def test_heirs_kin_and_a_lapsed_request(world, asked, visit, tmp_path):
    vault, phrase = world.enrol(contact_note=NOTE)
    keys, paths = people.make(tmp_path, first="eu", second="us", third="jp")
    card = tmp_path / "card.json"
    vault.appoint_heirs(paths[:1], phrase, threshold=1, inactivity="30d", card=card)
    seed = vault.seal(b"letters").id
    world.advance("20d")
    again = asked.vault.request_wake(asked.seed, asked.phrase).id
    world.advance("10d")
    read = documents.read(card, HeirCardFile)
    with Heir.at_work(read, keys["first"], world.clock, Wire(world)) as heir:
        heir.request(heir.find(seed))
    asked.vault.appoint_kin(paths, asked.phrase, threshold=2)
    world.settle()
    listed = {each.path: each.words for each in world.seat("co").pending()}
    tab = visit("co", DESKTOP)
    tab.check(axe=False)
    tab.press(listed["heirs"], "Attest")
    assert "the owner can no longer act" in tab.text
    tab.check(axe=False)
    tab.press("No, go back", "Back to the list", listed["appointment of kin"])
    tab.check(axe=False)
    tab.press("Approve", "Yes, approve", "Back to the list", world.seat("co").find(again).words)
    assert tab.heading == "A request that has ended"
    tab.check(axe=False)
    tab.press("Decline for coercion", "Yes, decline")
    assert world.seat("sc").find(again).findings


def test_markup_and_codes_stay_text_and_nothing_spills_over_a_narrow_screen(world, visit):
    note = f"{MARKUP} \x1b[2J \N{RIGHT-TO-LEFT OVERRIDE}555 שלום"
    vault, phrase = world.enrol(contact_note=note)
    vault.request_wake(vault.seal(b"a memory").id, phrase)
    edits = drafting.Edits(["time_lock=5d"])
    amendment = drafting.draft(world.network, edits, rollback_plan="w" * 500, notice=MARKUP)
    world.motions.move("cc", MARKUP, amendment=amendment)
    tab = visit("co", 320)
    for row, quoted in (
        ("A change", [MARKUP, "w" * 500, MARKUP]),
        (world.seat("co").pending()[0].words, [rf"{MARKUP} \x1b[2J \u202e555 שלום"]),
    ):
        tab.press(row)
        assert tab.page.locator("blockquote").all_inner_texts() == quoted
        assert tab.page.locator("img, body script").count() == 0
        tab.check(axe=False)
        tab.back()
