import io
import json
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from seed.memory import Memory
from seed.memory.store import database, state
from seedwire.durations import DAY, HOUR
from seedwire.errors import Corrupt, Dormant, Erased, Invalid, Refused, Unavailable
from tests.support.evidence import ROOT, readable, store_key, texts
from tests.support.keeper import PHRASE, RETENTION, memory_at

# Every public method, with arguments. These work in the dark; the rest must not.
LIFE_CYCLE = {
    "close",
    "configure",
    "go_dark",
    "maintain",
    "scrub",
    "seal",
    "start",
    "status",
    "wake",
}
CALLS = {
    "remember": ["x"], "recall": ["x"], "what_changed": [], "evaluate": ["a"], "batch": [],
    "link": ["a", "supports", "b"], "records": ["x"], "inspect": ["a"], "items": [],
    "correct": ["a", "x"], "confirm": ["a"], "resolve": ["a"], "finish": ["a"], "scope": ["a"],
    "forget": ["a"], "consent": [], "withdraw_consent": [], "consents": [], "renew": [], "rest": [],
    "resume": [], "checkpoint": [], "topology": [], "sources": [], "import_from": [ROOT / "README.md"],
    "export": [io.BytesIO()], "history": ["a"], "undo": ["a"], "extract": [["x"]],
    "extraction_prompt": [["x"]],
}  # fmt: skip
OPTIONS = {"extract": {"model": pytest.fail}}


def test_every_call_raises_dormant_in_the_dark(memory, host, keeper):
    other = memory_at(host, keeper)
    other.remember("Likes tea")
    memory.seal()
    assert {name for name in vars(Memory) if name[0] != "_"} == LIFE_CYCLE | CALLS.keys()
    for name, arguments in CALLS.items():
        with pytest.raises(Dormant), getattr(other, name)(*arguments, **OPTIONS.get(name, {})):
            pass
    with pytest.raises(Dormant):
        other.consolidations.list()
    assert other.status().state == "dormant"


def test_the_host_keeps_nothing_and_the_wake_brings_all_back_under_a_new_key(memory, host, keeper):
    item = memory.remember("Met Quoxal", source="chat", importance=0.8)
    memory.remember("met Quoxal")
    with memory.records("chat") as records:
        records.put("thread", "1", b"Quoxal")
    before, old_key = (memory.inspect(item.id), memory.consolidations.list()), store_key(host)
    with (host / next(host.glob("*.key"))).open("rb") as key_file:
        sealed = memory.seal()
        assert not any(key_file.read())  # overwritten, not only unlinked
    assert b"Quoxal" not in readable(host) and old_key not in readable(host)
    assert memory.seal().id == sealed.id

    with pytest.raises(Refused):
        memory.wake(sealed.id, "wrong")
    assert memory.status().state == "dormant"
    memory.wake(sealed.id, PHRASE)
    assert (memory.inspect(item.id), memory.consolidations.list()) == before
    assert texts(memory.recall("Quoxal")) == [item.text]
    with memory.records("chat") as records:
        assert records.get("thread", "1").value == b"Quoxal"
    assert store_key(host) != old_key and keeper.closed == [sealed.id]
    assert {path.stat().st_mode & 0o077 for path in (host, *host.iterdir())} == {0}


def test_nothing_is_sealed_when_there_is_no_live_store(memory, keeper):
    assert memory.go_dark() is None
    with pytest.raises(Invalid, match="no live memory"):
        memory.seal()
    memory.remember("Likes tea")
    assert memory.go_dark() and memory.go_dark() is None
    assert len(list(keeper.folder.glob("*.store"))) == 1


def test_memory_stays_closed_when_sealing_fails_and_seals_when_it_can(memory, keeper, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    memory.remember("Likes tea")
    with monkeypatch.context() as patch:
        patch.setattr(keeper, "darken", full)
        with pytest.raises(Unavailable, match="space"):
            memory.seal()
        for call in (memory.items, memory.start):
            with pytest.raises(Dormant, match="not sealed"):
                call()
    memory.wake(memory.seal().id, PHRASE)
    assert texts(memory.items()) == ["Likes tea"]


def test_a_long_batch_gives_way_to_going_dark(memory, host, keeper):
    memory.remember("Likes tea")
    spike = threading.Thread(target=memory_at(host, keeper).go_dark)
    with pytest.raises(Dormant), memory.batch():
        spike.start()
        for number in range(50_000):
            memory.remember(f"note {number}")
    spike.join()
    memory.wake(memory.seal().id, PHRASE)
    assert texts(memory.items()) == ["Likes tea"]


def test_a_long_statement_gives_way_to_going_dark(memory, host, keeper):
    spike = threading.Thread(target=memory_at(host, keeper).go_dark)
    count = "WITH RECURSIVE c (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 50000000)"
    with pytest.raises(Dormant), memory._store.transaction() as tx:
        spike.start()
        tx.rows(f"{count} SELECT max(n) FROM c")
    spike.join()


def test_sealing_inside_ones_own_batch_abandons_the_batch(memory):
    memory.remember("Likes tea")
    with pytest.raises(Dormant), memory.batch():
        memory.remember("Likes cake")
        seed = memory.go_dark()
    memory.wake(seed, PHRASE)
    assert texts(memory.items()) == ["Likes tea"]


def test_a_spike_during_a_wake_keeps_the_memory_dark(memory, host, keeper, monkeypatch):
    memory.remember("Likes tea")
    seed, fetch = memory.seal().id, keeper.fetch

    @contextmanager
    def interrupted(*arguments):
        with fetch(*arguments) as key:
            memory_at(host, keeper).go_dark()
            yield key

    monkeypatch.setattr(keeper, "fetch", interrupted)
    with pytest.raises(Refused) as refusal:
        memory.wake(seed, PHRASE)
    assert refusal.value.gates == ["harm"] and keeper.closed == []
    assert memory.status().state == "dormant" and not list(host.rglob("*.db"))


def test_idle_time_seals_and_only_use_postpones_it(memory, clock):
    memory.configure(idle="2h")
    memory.remember("Likes tea")
    clock.advance(HOUR)
    memory.recall("tea")
    clock.advance(HOUR)
    memory.maintain()
    assert memory.status().state == "live"
    clock.advance(HOUR)
    with pytest.raises(Dormant):
        memory.recall("tea")
    memory.wake(memory.seal().id, PHRASE)
    assert memory.recall("tea")


@pytest.mark.parametrize("fresh", [False, True])
def test_time_asleep_does_not_count_against_retention(memory, clock, fresh):
    memory.remember("Expired before")
    clock.advance(RETENTION - DAY)
    memory.remember("Likes tea")
    memory.remember("Has a deadline", ttl="30d")
    clock.advance(DAY)
    seed = memory.seal().id
    clock.advance(2 * RETENTION)
    if fresh:
        memory.start()
    memory.wake(seed, PHRASE)
    assert [(i.text, i.expires) for i in memory.items()] == [
        ("Likes tea", clock.now + RETENTION - DAY)
    ]


def test_waking_the_same_seed_again_extends_nothing(memory, clock):
    memory.remember("Likes tea")
    seed = memory.seal().id
    memory.wake(seed, PHRASE)
    clock.advance(RETENTION)
    memory.wake(seed, PHRASE)
    assert memory.items() == []


def test_rest_outlasts_a_merge(memory, clock):
    memory.remember("Likes tea")
    memory.rest()
    seed = memory.seal().id
    clock.advance(RETENTION)
    memory.start()
    memory.wake(seed, PHRASE)
    clock.advance(RETENTION)
    assert [item.expires for item in memory.items()] == [clock.now + RETENTION]


def test_threads_share_one_memory(memory):
    with ThreadPoolExecutor(4) as pool:
        ids = set(pool.map(lambda n: memory.remember(f"note {n % 20}").id, range(80)))
    assert {item.id for item in memory.items()} == ids and len(ids) == 20


def test_consent_does_not_outlast_going_dark(memory):
    memory.remember("Has asthma", sensitive=True)
    memory.consent()
    memory.wake(memory.seal().id, PHRASE)
    assert memory.recall("asthma") == []


def test_a_wake_merges_with_a_fresh_store_and_honours_what_it_forgot(memory, host, clock):
    by_id = memory.remember("Quoxal by id")
    memory.remember("Quoxal derived", came_from=[by_id.id])
    memory.remember("Quoxal by text")
    memory.remember("Quoxal by source", source="export")
    memory.remember("Al: Where to?")
    memory.remember("Bo: Lisbon")
    twice = memory.remember("Likes tea", source="before")
    seed = memory.seal().id

    clock.advance(1)
    memory.start()
    assert memory.items() == []
    assert [copy.seed for copy in memory.forget(by_id.id).copies] == [seed]
    memory.forget(memory.remember("Quoxal by text").id, source="export")
    memory.remember("Likes tea", source="after")
    memory.remember("Likes cake", source="export")

    for _ in range(2):
        memory.wake(seed, PHRASE)
        assert sorted(texts(memory.items())) == [
            "Al: Where to?",
            "Bo: Lisbon",
            "Likes cake",
            "Likes tea",
        ]
        assert [e.source for e in memory.inspect(twice.id).episodes] == ["before", "after"]
        assert texts(memory.recall("where")) == ["Al: Where to?", "Bo: Lisbon"]
        memory.close()
        assert b"Quoxal" not in readable(host) and b"waiting:" not in readable(host)


def test_an_old_checkpoint_undoes_nothing_that_came_after_it(memory, clock):
    gone, fixed, hidden = (memory.remember(text) for text in ("Old flame", "Born in May", "Debts"))
    with memory.records("chat") as records:
        for scope in ("deleted", "changed"):
            records.put(scope, "1", b"old")
    early = memory.checkpoint().id
    clock.advance(1)
    memory.forget(gone.id)
    memory.correct(fixed.id, "Born in June")
    memory.scope(hidden.id, sensitive=True)
    with memory.records("chat") as records:
        records.delete("deleted")
        records.put("changed", "1", b"new")
    late = memory.seal().id

    for order in ([early, late], [late, early]):
        for seed in order:
            memory.wake(seed, PHRASE)
        assert texts(memory.recall("flame born debts")) == ["Born in June"]
        with pytest.raises(Erased):
            memory.inspect(gone.id)
        with memory.records("chat") as records:
            assert records.scopes() == ["changed"] and records.get("changed", "1").value == b"new"
        memory.seal()


def test_a_checkpoint_restores_a_lost_host(memory, host, keeper, tmp_path):
    memory.remember("Likes tea")
    seed = memory.checkpoint().id
    assert memory.recall("tea") and len(list(host.rglob("*.db"))) == 1
    assert (keeper.folder / f"{seed}.box").read_bytes() != store_key(host)
    elsewhere = memory_at(tmp_path / "new host", keeper)
    elsewhere.wake(seed, PHRASE)
    assert texts(elsewhere.recall("tea")) == ["Likes tea"]


def plaintext(path, _):
    path.unlink()
    with closing(sqlite3.connect(path)) as db:
        db.executescript("CREATE TABLE meta (name, value); INSERT INTO meta VALUES ('format', 1)")


def flip_every_later_page(path, _):
    data = bytearray(path.read_bytes())
    for place in range(2 * 4096 + 100, len(data), 4096):
        data[place] ^= 1
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("pattern", "damage"),
    [
        ("*.db", plaintext),
        ("*.db", lambda path, theirs: shutil.copyfile(theirs, path)),
        ("*.db", flip_every_later_page),
        ("*.db", lambda path, _: path.write_bytes(b"")),
        ("*.db", lambda path, _: path.unlink()),
        ("*.key", lambda path, theirs: shutil.copyfile(theirs, path)),
        ("*.key", lambda path, _: path.unlink()),
        ("state.json", lambda path, _: path.unlink()),
        ("state.json", lambda path, _: path.write_text("{}")),
        ("state.json", lambda path, theirs: shutil.copyfile(theirs, path)),
    ],
)
def test_a_replaced_file_or_wrong_key_fails_loudly_and_changes_nothing(
    memory, host, keeper, tmp_path, pattern, damage
):
    someone_else = memory_at(tmp_path / "other", keeper)
    for each in (memory, someone_else):
        each.remember("Likes tea")
        each.close()
    damage(next(host.glob(pattern)), next((tmp_path / "other").glob(pattern)))
    before = {path: path.read_bytes() for path in host.iterdir()}
    for call in (lambda: memory.recall("tea"), lambda: memory.remember("Likes cake")):
        with pytest.raises(Corrupt):
            call()
    memory.close()
    assert {path: path.read_bytes() for path in host.iterdir()} == before


def test_files_from_a_newer_version_are_refused(memory, host):
    with memory._store.transaction() as tx:
        tx.set_meta("format", database.FORMAT + 1)
    memory.close()
    with pytest.raises(Invalid, match="newer"):
        memory.items()
    (host / "state.json").write_text(json.dumps({"format": state.FORMAT + 1}))
    with pytest.raises(Invalid, match="newer"):
        memory.status()


def test_a_store_of_format_1_still_opens(memory, host):
    shutil.copytree(ROOT / "tests/formats/fixtures" / "memory-1", host)
    assert set(texts(memory.recall("mornings 東京"))) == {"東京に住んでいます", "Prefers mornings"}
    (record,) = memory.consolidations.list()
    assert [e.source for e in memory.inspect(next(iter(record.inputs))).episodes] == ["a", "b"]
    assert memory.remember("prefers mornings").id in record.inputs
    with pytest.raises(Erased):
        memory.remember("Forgotten", source="export", ref="1")
    with memory.records("chat") as records:
        assert records.get("thread", "1").value == b"hello"


def test_records_cannot_be_used_outside_their_block(memory, host, keeper):
    with memory.records("chat") as records:
        records.put("thread", "1", b"Met Quoxal")
        unread = records.scan("thread")
    memory_at(host, keeper).seal()
    with pytest.raises(Invalid, match="closed"):
        next(unread)
    with pytest.raises(Invalid, match="closed"):
        records.put("thread", "2", b"into the sealed file")


@pytest.mark.parametrize("damage", ["state", "no state", "old state", "key", "no key"])
def test_memory_goes_dark_and_wakes_whole_despite_a_damaged_file(memory, host, damage):
    memory.forget(memory.remember("Passing").id)
    old_state = (host / "state.json").read_bytes()
    memory.forget(memory.remember("Under a new key from here").id)
    memory.remember("Met Quoxal")
    key, (key_file,) = store_key(host), host.glob("*.key")
    path = key_file if damage.endswith("key") else host / "state.json"
    path.write_bytes(old_state if damage == "old state" else b"{")
    if damage.startswith("no"):
        path.unlink()
    seed = memory.go_dark()
    assert key not in readable(host) and memory.status().state == "dormant"
    memory.wake(seed, PHRASE)
    assert texts(memory.items()) == ["Met Quoxal"]


def test_a_spike_does_not_seal_another_participants_store(memory, host, keeper):
    memory.remember("Met Quoxal")
    keeper.owner = "someone else"
    with pytest.raises(Corrupt, match="another participant"):
        memory.go_dark()
    assert not list(keeper.folder.glob("*.store")) and store_key(host)


def test_a_store_that_cannot_be_opened_is_sealed_with_its_log(memory, host, keeper, monkeypatch):
    memory.remember("Met Quoxal")
    other = memory_at(host, keeper)
    other.remember("Only in the log")  # which stays while `other` has the store open

    def damaged(*_):
        raise Corrupt("damaged")

    with monkeypatch.context() as patch:
        patch.setattr(database, "connect", damaged)
        seed = memory.go_dark()
    other.close()
    memory.wake(seed, PHRASE)
    assert texts(memory.items()) == ["Only in the log", "Met Quoxal"]


def test_one_bad_page_does_not_cost_the_rest_of_a_sealed_memory(memory, host):
    memory.remember("Likes tea")
    with memory.records("chat") as records:
        records.put("thread", "1", bytes(100_000))
    memory.close()
    path = next(host.glob("*.db"))
    path.write_bytes(path.read_bytes()[:-200] + b"x" * 200)
    seed = memory.seal().id

    memory.start()
    memory.remember("Likes cake")
    with pytest.raises(Corrupt, match="cannot be merged"):
        memory.wake(seed, PHRASE)
    assert texts(memory.items()) == ["Likes cake"]

    memory.seal()
    with pytest.warns(UserWarning, match="back as it was"):
        memory.wake(seed, PHRASE)
    assert texts(memory.recall("tea")) == ["Likes tea"]
