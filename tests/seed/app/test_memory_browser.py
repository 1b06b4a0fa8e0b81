"""Each job on the memory in Chromium, by keyboard alone, at both widths."""

import pytest
from playwright.sync_api import expect

from seedwire.durations import DAY
from tests.seed.app.person import app_for
from tests.seed.app.test_memory import PEOPLE, texts
from tests.support.browser import DESKTOP, PHONE

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NASTY = "שלום <img src=x>\u202e\x1b " + "w" * 120


@pytest.fixture
def memory(alice):
    return alice.vault.memory


@pytest.fixture(params=[PHONE, pytest.param(DESKTOP, marks=pytest.mark.lengthy)])
def tab(request, world, alice, browse):
    tab = browse(app_for(world, alice.home), width=request.param)
    # `check` measures both widths, and what axe reads is the same at either.
    tab.look = tab.check if request.param == PHONE else lambda: None
    return tab


def choose(tab, first, steps=0):
    """Tab stops at one option of a group, and the arrows go on from there."""
    tab.tick(first)
    for _ in range(steps):
        tab.page.keyboard.press("ArrowDown")


def test_search_read_and_forget(memory, tab):
    said = {"source": "Tuesday's chat", "agent": "diary"}
    old = memory.remember("Lives in Leeds", at="2020-03-01", **said)
    job = memory.remember("Took a job at the harbour office", at="2020-10-01")
    new = memory.remember(
        "Lives in Ghent", replaces=old.id, came_from=[job.id], evidence="I moved to Ghent", **said
    )
    memory.remember(NASTY, came_from=[new.id], sensitive=True)
    memory.link(new.id, "contradicts", memory.remember("Never left England", kind="hearsay").id)
    memory.checkpoint()
    tab.press("See it")
    tab.look()
    tab.fill("Search for a word", "ghent")
    tab.hit_enter()
    tab.reload()
    tab.press("Lives in Ghent")
    tab.tick("The same as a list")
    tab.look()
    assert "<img src=x>\\u202e\\x1b" in tab.page.locator(".drawing").text_content()
    assert not tab.page.locator("img").count() and tab.page.title() == "Notes"
    tab.press("Took a job")
    tab.back()
    tab.press("Forget it")
    tab.look()
    assert tab.heading == "Forget these 3 items?"
    tab.submit_twice("Forget for good")
    assert "3 items are erased" in tab.text and len(texts(memory)) == 3
    tab.look()
    for _ in range(2):
        tab.back()
        assert "Ghent" not in tab.text
    tab.press("Memory", "Prefers")
    memory.go_dark()
    expect(tab.page.locator("body")).not_to_contain_text("Prefers")


@pytest.mark.lengthy
def test_turn_pages_and_search_by_day(memory, tab):
    with memory.batch():
        hub = memory.remember("Walks by the river", at="2019-01-01")
        for day in range(1, 23):
            memory.remember(f"Walk {day}", at=f"2020-03-{day:02}T12:00", came_from=[hub.id])
    tab.press("Memory", "Next page")
    tab.reload()
    assert "Page 2" in tab.text and "Walk 22" not in tab.text
    tab.look()
    tab.press("Walks by", "It has more links", "Next page")
    tab.look()
    tab.press("Memory")
    tab.fill("Search for a word", "walk")
    tab.tick("By the day")
    for label in "First day", "Last day":
        tab.reach(label)
        tab.page.keyboard.type("03032020")  # the same, whether the day or the month comes first
    tab.hit_enter()
    assert tab.page.locator(".said").count() == 1
    tab.look()
    memory.go_dark()
    expect(tab.page.locator("h1")).to_have_text("Nothing to show")
    tab.press("Go on", "Memory")
    assert tab.heading == "Your memory is asleep"
    tab.look()


@pytest.mark.lengthy
def test_confirm_correct_restrict_and_undo(memory, tab):
    old = memory.remember("Drinks coffee")
    memory.remember("Drinks only tea", replaces=old.id, agent="diary")
    tab.press("Memory", "Prefers")
    tab.submit_twice("This is right")
    assert "You confirmed this" in tab.text
    tab.press("Correct it")
    tab.look()
    tab.fill("The right wording", "Prefers evenings")
    tab.submit_twice("Save")
    tab.back()
    assert "answered this already" in tab.text
    tab.press("See it", "Restrict it")
    choose(tab, "No, it may", 1)
    tab.tick("diary")
    tab.look()
    tab.submit_twice("Save")
    tab.reload()
    item = memory.items()[0]
    assert (item.text, item.sensitive, item.audience) == ("Prefers evenings", True, ("diary",))
    assert len(memory.history(item.id)) == 2
    tab.press("Memory", "Restricted", "Let an assistant")
    tab.tick("diary")
    tab.look()
    tab.submit_twice("Allow")
    assert memory.recall("evenings", agent="diary") and len(memory.consents()) == 1

    tab.press("Memory", "Recent changes")
    tab.look()
    tab.press("Undo that")
    tab.look()
    tab.submit_twice("Undo it")
    assert tab.heading == "It is undone" and texts(memory) == ["Drinks coffee", "Prefers evenings"]


@pytest.mark.lengthy
def test_settle_and_keep(world, alice, memory, tab):
    (first,) = memory.items()
    world.advance(f"{(first.expires - world.clock.wall()) // DAY - 3}d")
    memory.remember("Has a dog")
    memory.remember("No longer has a dog")
    memory.consolidations.propose_summary(
        [first.id], "An early riser", loss="Little", agent="diary"
    )
    alice.vault.sync()
    tab.reload()
    tab.press("See what expires")
    tab.look()
    tab.submit_twice("Keep this")
    tab.press("See what expires")
    assert "No item that can be kept" in tab.text and memory.items()[-1].expires > first.expires
    tab.press("Home")
    assert "will expire soon" not in tab.text
    tab.press("Memory", "Some items disagree")
    tab.look()
    tab.press("Say which")
    choose(tab, "The first is right", 1)
    tab.look()
    tab.submit_twice("Save")
    tab.back()
    assert tab.heading == "It is settled"
    tab.press("Memory", "Proposals wait")
    tab.look()
    tab.press("Answer it")
    tab.reload()
    choose(tab, "Yes, do it")
    tab.look()
    tab.submit_twice("Save")
    assert texts(memory) == ["An early riser", "No longer has a dog", "Prefers mornings"]


@pytest.mark.lengthy
def test_import_export_and_forget_a_source(memory, tab, tmp_path):
    (path := tmp_path / "memories.json").write_bytes(PEOPLE)
    tab.press("Memory", "Bring in a file")
    tab.reach("The file")
    tab.page.locator(":focus").set_input_files(path)  # the dialog is the browser's own
    tab.look()
    tab.press("Bring it in")
    tab.reload()
    choose(tab, "ines")
    tab.look()
    tab.submit_twice("Bring in my part")
    assert tab.heading == "1 item came in"
    tab.look()
    tab.back()
    assert "answered this already" in tab.text

    tab.press("Memory", "Save as a file")
    choose(tab, "To read")
    tab.look()
    tab.submit_twice("Make the file")
    tab.look()
    tab.reach("Save the file")
    with tab.page.expect_download() as download:
        tab.page.keyboard.press("Enter")
    assert download.value.suggested_filename == "notes.md"
    assert "Ines plays the oboe" in download.value.path().read_text()

    tab.press("Memory", "Sources")
    tab.look()
    tab.press("memories.json")
    tab.look()
    tab.press("Forget all of it", "Forget for good")
    assert tab.heading == "It is forgotten" and texts(memory) == ["Prefers mornings"]
