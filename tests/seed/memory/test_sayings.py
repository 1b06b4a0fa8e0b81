"""Each saying has its own retention, and an item lasts as long as its newest."""

import io
import json
import shutil

import pytest

from seed.memory.store import database
from seedwire.durations import DAY
from seedwire.errors import Invalid
from tests.support.evidence import ROOT, readable, texts
from tests.support.keeper import PHRASE, memory_at

START = 1_800_000_000_000  # of the keeper's clock


def day(number):
    return START + number * DAY


@pytest.fixture
def on(clock):
    def go_to(number):
        clock.now = day(number)

    return go_to


@pytest.fixture
def twice(memory, on):
    """The id of a fact that was said on day 0, and again on day 179."""
    item = memory.remember("Sings bass", source="choir", evidence="Quoxal says so", agent="coach")
    on(179)
    assert memory.remember("sings bass.", source="diary").id == item.id
    return item.id


@pytest.fixture
def elsewhere(tmp_path, keeper):
    opened = memory_at(tmp_path / "elsewhere", keeper)
    yield opened
    opened.close()


def sources(memory, id):
    return [episode.source for episode in memory.inspect(id).episodes]


def expiries(memory):
    return {item.text: (item.expires - START) / DAY for item in memory.items()}


def exported(memory, format="jsonl"):
    memory.export(stream := io.BytesIO(), format=format)
    return stream.getvalue()


def merge(memory, *items):
    proposal = memory.consolidations.propose_merge([item.id for item in items])
    memory.consolidations.review(proposal.id, approve=True)
    return memory.consolidations.apply(proposal.id).id


def assert_ends(memory, on, id, first, last):
    """The first of two sayings ends on the one day, and the item on the other."""
    on(first - 1)
    assert sources(memory, id) == ["choir", "diary"]
    on(first)
    assert sources(memory, id) == ["diary"]
    on(last - 1)
    assert [hit.id for hit in memory.recall("bass")] == [id]
    on(last)
    assert memory.recall("bass") == []


def test_a_fact_lasts_as_long_as_its_newest_saying(memory, on, twice):
    assert_ends(memory, on, twice, 180, 359)


def test_an_old_saying_leaves_every_read_and_then_the_disk(memory, host, on, twice):
    assert b"Quoxal" in exported(memory)
    on(180)
    assert memory.sources() == {"diary": 1}
    written = exported(memory) + exported(memory, "markdown")
    assert memory.maintain() == 1 and memory.maintain() == 0
    assert written == exported(memory) + exported(memory, "markdown")
    memory.close()
    for found in (written, readable(host)):
        assert b"Sings bass" in found
        assert not any(word in found for word in (b"Quoxal", b"choir", b"coach"))
    assert memory.forget(source="choir").items == ()
    memory.forget(source="diary")
    assert memory.items() == []


def test_a_saying_between_two_others_goes_at_its_own_time(memory, on, twice):
    on(300)
    memory.remember("Sings bass", source="letter")
    on(359)
    assert memory.maintain() == 2
    assert sources(memory, twice) == ["letter"] and expiries(memory) == {"Sings bass": 480}


def test_what_is_derived_from_a_fact_cannot_keep_it_alive(memory, on):
    item = memory.remember("Sings bass")
    memory.remember("Is musical", came_from=[item.id])
    on(100)
    memory.remember("Sings bass", came_from=[item.id])
    assert expiries(memory) == {"Sings bass": 180, "Is musical": 180}
    memory.remember("Sings bass")
    assert expiries(memory) == {"Sings bass": 280, "Is musical": 180}


def test_a_new_entry_in_an_import_is_a_saying_and_a_known_one_is_not(memory, on, tmp_path):
    for number, entry, expires in ((0, "1", 180), (100, "1", 180), (179, "2", 359)):
        on(number)
        path = tmp_path / f"{number}.json"
        path.write_text(json.dumps({"results": [{"id": entry, "memory": "Sings bass"}]}))
        memory.import_from(path, format="mem0")
        assert expiries(memory) == {"Sings bass": expires}


def test_a_restated_knowtext_field_is_a_saying(memory, on):
    memory.knowtext.update("Identity: A potter.\nDelta Log: Moved.")
    on(179)
    assert memory.knowtext.update("Identity: A potter.\nDelta Log: NO CHANGE").unchanged == 2
    assert expiries(memory) == {"Identity: A potter.": 359, "Delta Log: Moved.": 180}
    on(181)
    memory.maintain()
    assert "A potter." in memory.knowtext.document()
    memory.knowtext.update("Identity: A weaver.")
    assert texts(memory.items()) == ["Identity: A weaver."]


@pytest.mark.parametrize("newer_kept", [False, True])
def test_a_merge_lasts_as_long_as_its_newest_and_undoing_it_gives_each_its_own(
    memory, on, newer_kept
):
    pair = [memory.remember("likes tea")]
    on(100)
    pair.insert(0 if newer_kept else 1, memory.remember("enjoys tea"))
    record = merge(memory, *pair)
    assert expiries(memory) == {pair[0].text: 280}
    memory.consolidations.undo(record)
    assert expiries(memory) == {"likes tea": 180, "enjoys tea": 280}


@pytest.mark.parametrize("swept", [False, True])
def test_an_undo_leaves_no_item_whose_sayings_have_all_expired(memory, on, twice, swept):
    on(200)
    if swept:
        memory.maintain()
    memory.consolidations.undo(memory.consolidations.list()[0].id)
    assert expiries(memory) == {"sings bass.": 359}


def test_an_undo_or_a_renewal_reaches_through_a_chain_of_merges(memory, on):
    made = []
    for number, text in ((0, "likes tea"), (10, "enjoys tea"), (20, "loves tea")):
        on(number)
        made.append(memory.remember(text))
    inner = merge(memory, made[1], made[2])
    merge(memory, made[0], made[1])
    assert expiries(memory) == {"likes tea": 200}
    on(30)
    memory.renew(made[2].id)
    assert expiries(memory) == {"likes tea": 210}
    memory.consolidations.undo(inner)
    assert expiries(memory) == {"likes tea": 190, "loves tea": 210}


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(("when", "left"), [(179, ["choir", "diary"]), (180, ["diary"])])
def test_renewal_keeps_the_sayings_that_have_not_expired(memory, on, twice, named, when, left):
    on(when)
    memory.renew(*[twice] * named)
    assert sources(memory, twice) == left
    on(when + 179)
    assert sources(memory, twice) == left and expiries(memory) == {"Sings bass": when + 180}


def test_rest_postpones_every_saying(memory, on, twice):
    memory.rest()
    on(579)
    assert memory.maintain() == 0
    memory.resume()
    assert_ends(memory, on, twice, 580, 759)


@pytest.mark.parametrize("fresh", [False, True])
def test_a_wake_postpones_every_saying(memory, on, twice, fresh):
    seed = memory.seal().id
    on(579)
    if fresh:
        memory.start()
    memory.wake(seed, PHRASE)
    assert_ends(memory, on, twice, 580, 759)


def test_what_a_fresh_store_was_told_again_extends_the_woken_item(memory, on):
    item = memory.remember("Sings bass", source="choir")
    on(170)
    seed = memory.seal().id
    memory.start()
    memory.remember("Sings bass", source="diary")
    on(200)
    memory.wake(seed, PHRASE)
    assert_ends(memory, on, item.id, 210, 350)


@pytest.mark.parametrize("woken_is_later", [False, True])
def test_two_copies_of_an_item_join_with_each_saying_s_expiry(
    memory, elsewhere, on, woken_is_later
):
    item = memory.remember("Sings bass", source="choir")
    elsewhere.wake(memory.checkpoint().id, PHRASE)
    on(100)
    (elsewhere if woken_is_later else memory).remember("Sings bass", source="diary")
    seed = elsewhere.checkpoint().id
    for _ in range(2):
        memory.wake(seed, PHRASE)
    assert_ends(memory, on, item.id, 180, 280)


def test_a_checkpoint_brings_back_neither_an_old_saying_nor_an_undone_merge(memory, on, twice):
    seed = memory.checkpoint().id
    on(200)
    memory.maintain()
    memory.wake(seed, PHRASE)
    assert sources(memory, twice) == ["diary"]
    memory.consolidations.undo(memory.consolidations.list()[0].id)
    memory.wake(seed, PHRASE)
    assert expiries(memory) == {"sings bass.": 359}


def test_a_saying_that_slept_in_one_copy_outlasts_its_sweep_in_the_other(
    memory, elsewhere, on, twice
):
    elsewhere.wake(memory.checkpoint().id, PHRASE)
    seed = elsewhere.seal().id
    on(279)
    assert memory.maintain() == 1
    memory.wake(seed, PHRASE)
    assert memory.inspect(twice).episodes[0].text == "Quoxal says so"
    assert_ends(memory, on, twice, 280, 459)


@pytest.mark.parametrize("when", [179, 200])
def test_an_export_restores_each_saying_s_expiry(memory, elsewhere, on, twice, tmp_path, when):
    on(when)
    memory.export(tmp_path / "backup.jsonl")
    elsewhere.import_from(tmp_path / "backup.jsonl")
    assert exported(elsewhere) == (tmp_path / "backup.jsonl").read_bytes()
    on(max(when, 180))
    assert sources(elsewhere, twice) == ["diary"] and expiries(elsewhere) == {"Sings bass": 359}


def test_a_later_backup_s_repeat_extends_the_item_that_is_held(memory, elsewhere, on, tmp_path):
    item = memory.remember("Sings bass", source="choir")
    for number in (0, 100):
        on(number)
        if number:
            memory.remember("Sings bass", source="diary")
        memory.export(tmp_path / f"{number}.jsonl")
        elsewhere.import_from(tmp_path / f"{number}.jsonl")
    assert_ends(elsewhere, on, item.id, 180, 280)


def test_a_saying_that_ran_out_in_a_backup_begins_again(memory, elsewhere, on, twice, tmp_path):
    memory.export(tmp_path / "backup.jsonl")
    on(200)
    elsewhere.import_from(tmp_path / "backup.jsonl")
    on(379)
    assert sources(elsewhere, twice) == ["choir"] and expiries(elsewhere) == {"Sings bass": 380}


@pytest.mark.parametrize(
    ("kind", "expires", "reason"),
    [("claim", None, "has expired"), ("claim", "soon", "expires"), ("quarantined", 1, "CM-2")],
)
def test_a_backup_with_a_bad_episode_is_refused(
    memory, elsewhere, twice, tmp_path, kind, expires, reason
):
    lines = [json.loads(line) for line in exported(memory).splitlines()]
    lines[1]["kind"], lines[1]["episode"]["expires"] = kind, expires
    (tmp_path / "bad.jsonl").write_text("\n".join(map(json.dumps, lines)))
    with pytest.raises(Invalid, match=reason):
        elsewhere.import_from(tmp_path / "bad.jsonl")
    assert elsewhere.items() == []


def test_a_cm2_object_that_two_stores_held_keeps_its_envelope(memory, elsewhere, on):
    for number, store in ((0, memory), (100, elsewhere)):
        on(number)
        store.import_from(ROOT / "tests/seed/memory/interchange/samples/thought.eo")
    (before,) = memory.cm2.artefacts()
    memory.wake(elsewhere.checkpoint().id, PHRASE)
    on(279)
    memory.maintain()
    assert memory.cm2.artefacts() == [before]


@pytest.mark.parametrize("dark_first", [False, True])
def test_a_store_of_format_1_is_migrated(memory, host, on, dark_first):
    shutil.copytree(ROOT / "tests/formats/fixtures/memory-1", host)
    if dark_first:
        memory.wake(memory.seal().id, PHRASE)
    assert expiries(memory) == {"Prefers mornings": 180, "東京に住んでいます": 180}
    on(179)
    item = memory.remember("Prefers mornings", source="c")
    assert sources(memory, item.id) == ["a", "b", "c"]
    memory.close()
    on(181)
    assert sources(memory, item.id) == ["c"] and expiries(memory) == {"Prefers mornings": 359}
    with memory._store.transaction() as tx:
        assert tx.meta("format") == database.FORMAT


def test_a_store_of_format_2_opens(memory, host, on):
    shutil.copytree(ROOT / "tests/formats/fixtures/memory-2", host)
    on(190)
    assert expiries(memory) == {"Prefers mornings": 330, "東京に住んでいます": 330}
    tokyo, mornings = (item.id for item in memory.items())
    assert (sources(memory, mornings), sources(memory, tokyo)) == (["c"], ["b", "c"])
    on(280)
    assert sources(memory, tokyo) == ["c"]
