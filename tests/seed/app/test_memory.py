"""The screens about the memory, with no browser."""

import json
import re
import tempfile
import tracemalloc
import zipfile
from http.client import IncompleteRead
from types import SimpleNamespace

import pytest

from seed.app.views import carry
from seed.memory.interchange import importing
from tests.seed.app.person import heading

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NASTY = 'zebra</p></svg><img src=x>"\u202eשלום\x1b\x00{{ 7*7 }}'
PEOPLE = json.dumps(
    [
        {"id": "1", "memory": "Ines plays the oboe", "user_id": "ines"},
        {"id": "2", "memory": "Omar keeps bees", "user_id": "omar"},
    ]
).encode()


@pytest.fixture
def memory(alice):
    return alice.vault.memory


def texts(memory):
    return sorted(each.text for each in memory.items())


def test_text_stays_text_on_every_screen_and_looking_changes_nothing(memory, me):
    said = {"source": NASTY, "agent": NASTY, "evidence": NASTY + "!"}
    old = memory.remember(f"{NASTY} 1", speaker=NASTY, **said)
    new = memory.remember(f"{NASTY} 2", replaces=old.id, **said)
    rival = memory.remember(f"{NASTY} 3", kind="hearsay", audience=[NASTY], sensitive=True)
    drawn = memory.remember(f"{NASTY} 4", came_from=[new.id])
    memory.link(new.id, "contradicts", rival.id)
    memory.consolidations.propose_summary([drawn.id], NASTY, loss=NASTY, agent=NASTY)
    with memory.records(NASTY) as records:
        records.put(NASTY, "key", new.text.encode())
    before = [memory.inspect(each.id) for each in (old, new, rival, drawn)]

    start = me.open("Memory")
    found = me.submit(start, "Search", words=NASTY)
    elsewhere = {me.base, start.links["More"]}
    pages, waiting = {}, [start.address, found.address]
    while waiting:
        if (address := waiting.pop()) not in pages.keys() | elsewhere:
            pages[address] = page = me.get(address)
            if "spare copy" not in page.text:
                waiting += [to for to in page.links.values() if to.startswith(me.base)]
    assert len({heading(page) for page in pages.values()}) >= 20
    for page in pages.values():
        assert page.status == 200 and page.headers["Cache-Control"] == "no-store"
        assert not re.search("<img|[\u202e\x1b\x00]", page.html) and "zebra" not in heading(page)
        assert "<title>Notes</title>" in page.html
        assert re.fullmatch(r"(/[0-9a-f]*)+(\?once=[0-9a-f]+)?", page.address)
        assert not any(each.item.id in page.html for each in before)
        for field in re.findall(r"<(?:input|textarea)[^>]*>", page.html):
            assert re.search('autocomplete="off"|type="(hidden|radio|checkbox|file)"', field)
    assert found.text.count('<img src=x>"\\u202eשלום\\x1b\\x00{{ 7*7 }}') >= 4
    assert "Somebody else said this" in found.text
    assert [memory.inspect(each.item.id) for each in before] == before and not memory.consents()


def test_the_list_says_what_the_drawing_shows(memory, me):
    hub = memory.remember("Hub", came_from=[memory.items()[0].id])
    for n in range(9):
        memory.remember(f"Spoke {n}", came_from=[hub.id])
    page = me.open("Memory", "Hub")
    drawing, listed = re.search(
        r'(?s)<svg class="drawing"(.*?)</svg>(.*?)</ul>', page.html
    ).groups()
    boxes = re.findall(r'(?s)href="(.*?)".*?<b>(.*?)</b><p dir="auto">(.*?)</p>', drawing)
    rows = re.findall(r'<span>(.*?):</span> <a href="(.*?)"><bdi>(.*?)</bdi>', listed)
    assert boxes == [(to, label, text) for label, to, text in rows] and len(boxes) == 8
    assert me.open("It has more links", start=page).text.count("It led to") == 9


def test_forgetting_shows_its_reach_and_erases_only_what_it_showed(memory, me):
    item = memory.remember("Hides at the mill", source="chat 1")
    memory.remember("Likes old buildings", came_from=[item.id])
    with memory.records("openai session") as records:
        records.put("tuesday", "1", b"she said: Hides at the mill")
    memory.checkpoint()
    preview = me.open("Memory", "Sources", "chat 1", "Forget all")
    assert "What goes with it Likes old buildings" in preview.text and len(texts(memory)) == 3
    memory.remember("Draws water wheels", came_from=[item.id])
    again = me.submit(preview, "Forget")
    assert "Nothing was forgotten" in again.text and "Draws water" in again.text
    assert len(texts(memory)) == 4

    done = me.submit(again, "Forget")
    assert texts(memory) == ["Prefers mornings"] and "mill" not in done.text
    assert heading(done) == "It is forgotten here, but not everywhere"
    for page in preview, done:
        assert "may hold it until" in page.text and "openai session, tuesday" in page.text
    assert "Erase this copy" in me.open("The sealed copy", start=done).links


def test_a_dispute_puts_no_item_aside_unseen(memory, me):
    dog, _ = memory.remember("Has a dog"), memory.remember("No longer has a dog")
    form = me.open("Memory", "Some items disagree", "Say which")
    memory.link(dog.id, "contradicts", memory.remember("Fears all animals").id)
    form = me.submit(form, "Save", right="0")
    assert "also makes history of: Fears all animals" in form.text and len(texts(memory)) == 4
    me.submit(form, "Save", right="both")
    me.submit(me.open("Memory", "Some items disagree", "Say which"), "Save", right="1")
    assert texts(memory) == ["Fears all animals", "No longer has a dog", "Prefers mornings"]


def test_proposals_are_turned_down_dropped_when_stale_or_done_and_undone(memory, me):
    def answer(said):
        page = me.open("Memory", "Proposals wait", "Answer it")
        return heading(me.submit(page, "Save", answer=said))

    (item,) = memory.items()
    memory.consolidations.propose_retirement([item.id])
    assert answer("no") == "It is turned down"
    memory.consolidations.propose_retirement([item.id])
    memory.scope(item.id, sensitive=True)
    assert answer("yes") == "Nothing has changed" and texts(memory)
    memory.consolidations.propose_retirement([item.id])
    assert answer("yes") == "It is done" and not texts(memory)
    me.submit(me.open("Memory", "No longer used", "Prefers", "Undo that"), "Undo it")
    assert texts(memory) and "Proposals wait" not in me.open("Memory").text


def test_a_private_item_is_used_only_while_that_is_allowed(memory, me):
    memory.remember("Takes lithium", agent="doctor")
    form = me.open("Memory", "Takes", "Restrict")
    doctor = re.search(r'name="agent" value="(\w+)"', form.html)[1]
    me.submit(form, "Save", private="yes", agent=doctor, other="nurse")
    assert memory.items()[0].audience == ("doctor", "nurse")
    assert not memory.recall("lithium", agent="doctor")
    me.submit(me.open("Memory", "Restricted", "Let an"), "Allow", agent=doctor)
    assert memory.recall("lithium", agent="doctor") and not memory.recall("lithium", agent="nurse")
    me.submit(me.open("Memory", "Restricted", "Let an"), "End that now")
    assert not memory.recall("lithium", agent="doctor")


def test_a_search_keeps_to_its_days(memory, me):
    memory.remember("Saw a heron", at="2020-03-04T12:00")
    memory.remember("Saw a stork", at="2020-06-04T12:00")
    start = me.open("Memory")
    for words in "saw", "":
        page = me.submit(start, "Search", words=words, since="2020-03-03", until="2020-03-05")
        assert "heron" in page.text and "stork" not in page.text and "Mar 2020" in page.text
    assert "That is not a day" in me.submit(start, "Search", since="soon").text


def test_looking_begins_no_store_and_shows_nothing_of_one_that_sleeps(world, alice, me, visit):
    fresh, _ = world.enrol(home := world.new_home())
    assert heading(visit(home).open("Memory")) == "No memory is on this device"
    assert fresh.memory.status().state == "unused"
    item = me.open("Memory", "Prefers")
    alice.vault.memory.go_dark()
    assert "Prefers" not in me.get(item.address).text
    assert heading(me.open("Memory")) == "Your memory is asleep"


def test_an_upload_is_neither_in_ram_nor_readable_on_the_disk(memory, me, tmp_path, monkeypatch):
    size = 32 << 20  # the server has one buffer of 10 MB, whatever it is sent
    opened, seen = [], SimpleNamespace()
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr("MEMORY.md", "- Hides at the mill")
        archive.writestr("photo.png", bytes(size))
    temporary, run = tempfile.TemporaryFile, importing.run

    def noting(*args, **options):
        opened.append(temporary(*args, **options))
        return opened[-1]

    def looking(*args, **options):
        (spooled,) = opened
        spooled.seek(0)
        seen.start, seen.size = spooled.read(4096), spooled.seek(0, 2)
        return run(*args, **options)

    monkeypatch.setattr(tempfile, "TemporaryFile", noting)
    monkeypatch.setattr(importing, "run", looking)
    action, _ = me.open("Memory", "Bring in").form("Bring it in")
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="export.zip"\r\n\r\n'
    body = head + path.read_bytes() + b"\r\n--cut--\r\n"
    tracemalloc.start()
    answer = me.send(action, body=body, **{"Content-Type": "multipart/form-data; boundary=cut"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert heading(page := me.follow(answer)) == "1 item came in" and "1 entry: not in" in page.text
    assert peak < size / 2 and seen.size > size and b"mill" not in seen.start
    assert opened[0].closed and "Hides at the mill" in texts(memory)


def test_a_file_that_cannot_be_read_is_named_with_the_next_step(memory, me):
    def bring(page, content, **fields):
        return me.upload(page, "Bring it in", "file", "diary.txt", content, **fields)

    form = bring(me.open("Memory", "Bring in"), b"")
    assert "The file “diary.txt” is empty. Choose another file." in form.text
    assert "tick the box" in bring(form, b"Swims on Fridays").text
    assert heading(bring(form, b"Swims on Fridays", notes="on")) == "1 item came in"


def test_an_export_of_several_people_waits_for_a_name(memory, me):
    form = me.upload(me.open("Memory", "Bring in"), "Bring it in", "file", "all.json", PEOPLE)
    assert heading(form) == "Which of these is you?" and len(texts(memory)) == 1
    form = me.submit(form, "Bring in my part", user="other", other="nobody")
    assert "holds nothing of that user" in form.text
    me.submit(form, "Bring in my part", user="1")
    assert texts(memory) == ["Omar keeps bees", "Prefers mornings"]
    assert carry._UPLOAD not in me.app.device.session().kept


def test_a_file_that_waits_to_be_saved_ends_at_a_forget_or_a_spike(memory, me, monkeypatch):
    def made():
        page = me.submit(me.open("Memory", "Save as"), "Make the file", format="jsonl")
        return page.links["Save the file"]

    assert b"Prefers mornings" in me.get(link := made()).body
    me.submit(me.open("Memory", "Prefers", "Forget it"), "Forget for good")
    assert "no longer here" in me.get(link).text

    link, download = made(), carry.web.download

    def spiked(name, pieces):
        def sent():
            yield next(pieces)
            memory.go_dark()
            yield from pieces

        return download(name, sent())

    monkeypatch.setattr(carry, "MIB", 16)
    monkeypatch.setattr(carry.web, "download", spiked)
    with pytest.raises(IncompleteRead, match="16 bytes read"):
        me.get(link)


def test_a_correction_keeps_the_tabs_and_marks_that_its_form_spelled_out(memory, me):
    memory.remember("Dose\t5 mg, \u200fבערב")
    form = me.open("Memory", "Dose", "Correct it")
    shown = re.search(r"(?s)<textarea[^>]*>(.*?)</textarea>", form.html)[1]
    me.press(form, "Save", wording=shown.replace("5 mg", "7 mg"))
    assert texts(memory) == ["Dose\t7 mg, \u200fבערב", "Prefers mornings"]
