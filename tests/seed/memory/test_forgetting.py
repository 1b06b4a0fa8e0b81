import random

import pytest

from seed.memory.items.records import to_json
from seedwire.durations import DAY
from seedwire.errors import Erased, Invalid
from tests.support.evidence import readable, store_key, texts


def approved(memory, proposal):
    memory.consolidations.review(proposal.id, approve=True)
    return memory.consolidations.apply(proposal.id)


def on_disk(memory, host):
    memory.close()  # which moves the log into the file
    return readable(host).lower()


def test_forgetting_leaves_the_text_nowhere(memory, host):
    other = memory.remember("Likes tea")
    first = memory.remember("Met Quoxal in June", evidence="I met Quoxal!", source="Quoxal chat")
    memory.remember("met Quoxal in June.")
    memory.remember("Met Quoxal in June", audience="diary")
    item = memory.correct(first.id, "Met Quoxal in July")
    ledger = memory.consolidations
    summary = approved(memory, ledger.propose_summary([item.id, other.id], "Tea with Quoxal"))
    ledger.propose_summary([summary.output], "Quoxal, in short", loss="when Quoxal came")
    memory.remember("Quoxal is a friend", came_from=[summary.output])
    memory.link(other.id, "supports", item.id)
    memory.recall("Quoxal", context="talking of Quoxal")
    assert b"quoxal" in on_disk(memory, host)
    old_key = store_key(host)

    plan = memory.forget(item.id, dry_run=True)
    assert len(plan.items) == 6 and len(plan.consolidations) == 3
    assert memory.recall("Quoxal")

    assert memory.forget(item.id) == plan
    assert b"quoxal" not in on_disk(memory, host)
    assert store_key(host) != old_key
    assert texts(memory.items()) == [other.text]
    assert memory.inspect(other.id).edges == () and ledger.list() == []
    with pytest.raises(Erased):
        memory.inspect(item.id)
    assert memory.forget(item.id).items == ()


def test_no_trace_stays_in_the_pages_of_a_large_store(memory, host):
    """SQLite leaves copies behind when it moves rows, and FTS5 keeps words to steer by."""
    draw = random.Random(1)
    tokens = [f"{'x' * 20}{number:05}" for number in range(3000)]
    draw.shuffle(tokens)
    with memory.batch():
        ids = [memory.remember(f"{token} {'y ' * draw.randrange(99)}").id for token in tokens]
    memory.forget(*ids[:2000])
    pages = on_disk(memory, host)
    assert [token for token in tokens if token.encode() in pages] == tokens[2000:]


def test_forgetting_a_derived_item_or_a_rival_spares_the_other(memory):
    base = memory.remember("Eats meat")
    memory.forget(memory.remember("Not vegan", came_from=[base.id]).id)
    rival = memory.remember("Never eats meat")
    memory.resolve(base.id)
    memory.forget(rival.id)
    assert texts(memory.items()) == [base.text]


def test_forgetting_a_source_forgets_all_that_came_from_it(memory):
    item = memory.remember("Old job was dull", source="export")
    memory.remember("Wants variety", came_from=[item.id])
    memory.remember("Likes tea", source="export 2")
    assert len(memory.forget(source="export").items) == 2
    assert texts(memory.items()) == ["Likes tea"]


def test_a_wrong_or_ambiguous_id_forgets_nothing(memory):
    ids = [memory.remember(f"note {number}").id for number in range(17)]
    firsts = [id[0] for id in ids]
    for bad in (max(firsts, key=firsts.count), "f" * 24, "", "%"):
        with pytest.raises(Invalid):
            memory.forget(ids[0], bad)
    with pytest.raises(Invalid):
        memory.forget()
    assert len(memory.items()) == 17


def test_forget_names_the_checkpoints_that_still_hold_the_item(memory, clock):
    memory.checkpoint()
    clock.advance(1)
    item = memory.remember("Likes tea")
    overdue = memory.checkpoint(retention="1d")  # it may have been put to Rest from elsewhere
    holding = memory.checkpoint(retention="3d")
    clock.advance(DAY)
    named = [(copy.seed, copy.expires) for copy in memory.forget(item.id).copies]
    assert named == [(overdue.id, clock.now), (holding.id, clock.now + 2 * DAY)]


def test_forget_names_the_threads_that_quote_the_item(memory):
    item = memory.remember("Likes smoked tea")
    with memory.records("chat") as records:
        records.put("monday", "1", b"user: Likes smoked tea")
        records.put("tuesday", "1", b"user: hello")
    assert memory.forget(item.id).quoted_in == (("chat", "monday"),)


def test_forget_names_a_thread_that_holds_the_text_as_json_or_its_evidence(memory):
    item = memory.remember('Calls him "Quoxal"\nat home', evidence="my name for him is Quoxal")
    with memory.records("chat") as records:
        records.put("monday", "1", to_json({"content": item.text}))
        records.put("tuesday", "1", b"user: my name for him is Quoxal")
    assert memory.forget(item.id).quoted_in == (("chat", "monday"), ("chat", "tuesday"))


def test_maintenance_clears_what_expired_or_was_deleted(memory, host, clock):
    memory.remember("Quoxal visits", ttl="1d")
    with memory.records("chat") as records:
        records.put("thread", "1", b"quoxal again", ttl="1d")
    clock.advance(DAY)
    assert memory.maintain() == 2
    assert b"quoxal" not in on_disk(memory, host)
    key = store_key(host)
    assert memory.maintain() == 0 and store_key(host) == key
