"""The owner's view of the memory: complete, a page at a time, and without a trace."""

import pytest

from seed import Invalid
from seed.memory.items import merging
from seed.memory.items.times import Period
from seed.memory.recall import browsing
from seed.memory.recall.browsing import PAGE, Browser

_FILL = """
    INSERT INTO items (n, id, kind, status, revision, audience, sensitive, confirmed, abstract,
        created, expires, deadline)
        WITH RECURSIVE c (n) AS (SELECT {first} UNION ALL SELECT n + 1 FROM c WHERE n < {last})
        SELECT n, printf('%024x', n), 'claim', 'active', 1, '[]', 0, 0, 0, 0, 1 << 61, 1 << 62 FROM c;
    INSERT INTO contents SELECT n, randomblob(16), randomblob(16), '', '', '', 'note w' || n
        FROM items WHERE n >= {first};
    INSERT INTO episodes SELECT n, '', 'chat ' || (n % 2), '', n * 1000, NULL, 0
        FROM items WHERE n >= {first};
    INSERT INTO terms (rowid, words, stems, languages) SELECT item, text, '', ''
        FROM contents WHERE item >= {first};
    INSERT OR REPLACE INTO meta VALUES ('compared', {last})
"""


def fill(memory, first, last):
    with memory._store.transaction() as tx:
        for statement in _FILL.format(first=first, last=last).split(";"):
            tx.run(statement)


@pytest.fixture
def browser(memory):
    return Browser(memory._store)


def every(read):
    pages = [read(())]
    while pages[-1].next:
        pages.append(read(pages[-1].next))
    assert all(len(page.rows) == PAGE for page in pages[:-1])
    return [row for page in pages for row in page.rows]


def texts(entries):
    return [each.item.text for each in entries]


def test_a_page_costs_the_same_in_a_larger_store(memory, browser):
    def steps(read):
        """Of SQLite's virtual machine, in tens."""
        counted = []
        with memory._store.transaction() as tx:
            tx.db.set_progress_handler(lambda: counted.append(1), 10)
            read()
            tx.db.set_progress_handler(None, 0)
        return len(counted)

    reads = [
        lambda: browser.shelf("current"),
        lambda: browser.shelf("current", (500_000, 500)),
        lambda: browser.shelf("said", (), Period(100_000, 200_000)),
        lambda: browser.search("w77"),
        lambda: browser.from_source("chat 1", (500,)),
        lambda: browser.detail(f"{77:024x}"),
    ]
    fill(memory, 1, 1000)
    before = [steps(read) for read in reads]
    fill(memory, 1001, 6000)
    for read, small in zip(reads, before, strict=True):
        assert 0 < steps(read) < small * 1.2 + 10
    assert len(every(lambda after: browser.search("note", after))) == browsing.MOST_FOUND


def test_pages_miss_nothing_and_repeat_nothing(memory, browser):
    with memory.batch():
        hub = memory.remember("Hub", at=5)
        for n in range(2 * PAGE):  # all said in one instant, as in an imported note
            item = memory.remember(f"Parcel {n}", at=5, source=f"chat {n}", came_from=[hub.id])
            memory.consolidations.propose_retirement([item.id])
    parcels = sorted(f"Parcel {n}" for n in range(2 * PAGE))
    assert sorted(texts(every(lambda after: browser.shelf("current", after)))) == ["Hub", *parcels]
    assert sorted(texts(every(lambda after: browser.search("parcels", after)))) == parcels
    assert sorted(texts(every(lambda after: browser.links(hub.id, after)))) == parcels
    assert dict(every(browser.sources)) == memory.sources()
    proposals = every(lambda after: browser.changes("proposed", after))
    assert sorted(texts(each.inputs[0] for each in proposals)) == parcels
    with memory.batch():
        for each in proposals:
            memory.link(hub.id, "contradicts", each.inputs[0].item.id)
    assert sorted(texts(pair[1] for pair in every(browser.disputes))) == parcels


def test_the_owner_sees_all_and_leaves_no_trace(memory, browser):
    private = memory.remember("Takes lithium", sensitive=True, audience=["doctor"])
    before = memory.inspect(private.id)
    for page in browser.search("lithium"), browser.shelf("current"), browser.shelf("restricted"):
        assert texts(page.rows) == ["Takes lithium"]
    assert browser.detail(private.id).entry.item == private
    assert memory.inspect(private.id) == before and not memory.consents()
    assert not memory.recall("lithium", agent="doctor")


def test_a_repeat_is_found_by_its_own_day_and_source(memory, browser):
    item = memory.remember("Swims on Fridays", at=1000, source="one")
    memory.remember("swims on Fridays.", at=9000, source="two")
    late = Period(5000, 9999)
    for page in browser.shelf("said", (), late), browser.search("swim", (), late):
        assert [(each.item.id, each.at) for each in page.rows] == [(item.id, 9000)]
    assert texts(browser.from_source("two").rows) == ["Swims on Fridays"]
    assert not browser.search("swim", (), Period(2000, 3000)).rows
    assert [each.source for each in browser.detail(item.id).sayings] == ["two", "one"]
    assert not browser.changes("made").rows and not browser.detail(item.id).links.rows


def test_a_page_does_not_wait_for_a_whole_import(memory, browser, tmp_path, monkeypatch):
    monkeypatch.setattr(merging, "_STEP", 1)
    (notes := tmp_path / "MEMORY.md").write_text("".join(f"- Note {n}\n" for n in range(9)))
    memory.import_from(notes)
    assert browser.shelf("current").is_behind
    browser.catch_up()
    assert not browser.search("note").is_behind


def test_both_sides_of_a_dispute_can_be_kept(memory, browser):
    one, other = memory.remember("Has a dog"), memory.remember("No longer has a dog")
    browser.keep_both(one.id, other.id)
    assert [(each.confirmed, each.disputed) for each in memory.items()] == [(True, False)] * 2
    with pytest.raises(Invalid, match="not in dispute"):
        browser.keep_both(one.id, other.id)


@pytest.mark.parametrize("audience", [(), ["diary"]])
@pytest.mark.parametrize("how", [{"sensitive": True}, {"audience": ["doctor"]}])
def test_a_restriction_covers_the_earlier_wording(memory, audience, how):
    old = memory.remember("Lives at 4 Mill Lane", at=1000, audience=audience)
    new = memory.correct(old.id, "Lives at 5 Mill Lane")
    assert memory.recall("Mill Lane", agent="diary", as_of=2000)
    memory.scope(new.id, **how)
    assert not memory.recall("Mill Lane", agent="diary", as_of=2000)
    if audience:
        assert not memory.recall("Mill Lane", agent="doctor", as_of=2000)
