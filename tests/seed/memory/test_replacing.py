"""An agent says that one item replaces another."""

import pytest

from seedwire.durations import HOUR
from seedwire.errors import Dormant, Erased, Invalid, Refused
from tests.support.evidence import readable, texts
from tests.support.keeper import PHRASE, memory_at


@pytest.fixture
def moved(memory):
    old = memory.remember("Lives in Leeds", at="2024-03-01")
    return old, memory.remember("Ghent is home", at="2024-11-01", replaces=old.id, agent="bot")


def story(memory, id):
    return [(each.item.text, each.item.status) for each in memory.history(id)]


def test_the_old_item_becomes_history_and_its_words_find_the_new(memory, moved):
    old, new = moved
    assert texts(memory.recall("Where does she live?")) == texts(memory.items()) == [new.text]
    first, second = memory.history(old.id)
    assert memory.history(new.id) == [first, second]
    assert (first.item.status, first.until, first.agent) == ("superseded", second.since, "")
    assert (second.item, second.until, second.agent) == (new, None, "bot")


def test_as_of_gives_what_held_then(memory, moved):
    old, new = moved
    last = memory.remember("Lives in Porto", at="2025-06-01", replaces=new.id)
    for when, held in (("2024-01-01", []), ("2024-06-01", [old]), ("2025-01-01", [new])):
        assert texts(memory.recall("lives", as_of=when)) == texts(held)
    assert texts(memory.recall("Leeds")) == [last.text]
    assert memory.recall("lives", until="2024-06-01") == []


def test_a_return_to_an_earlier_fact_is_a_new_revision(memory, moved):
    old, new = moved
    back = memory.remember(old.text, replaces=new.id)
    assert back.id != old.id and len(memory.history(old.id)) == 3


def test_a_retry_changes_nothing_and_a_stale_id_is_refused(memory, moved):
    old, new = moved
    assert memory.remember(new.text, replaces=old.id).id == new.id
    with pytest.raises(Invalid, match="superseded"):
        memory.remember("Lives in Porto", replaces=old.id)
    assert texts(memory.items()) == [new.text]


def test_a_text_that_is_already_known_can_replace_and_stays_after_an_undo(memory):
    known, old = memory.remember("Rides a bike"), memory.remember("Takes the bus")
    assert memory.remember("rides a bike", replaces=old.id).id == known.id
    assert texts(memory.recall("bus")) == [known.text]
    assert memory.undo(known.id).id == old.id
    assert len(memory.items()) == 2


@pytest.mark.parametrize("which", [0, 1])
def test_undo_brings_the_old_item_back_for_good(memory, moved, which):
    old, new = moved
    assert memory.undo(moved[which].id).confirmed
    assert story(memory, old.id) == [(new.text, "superseded"), (old.text, "active")]
    assert texts(memory.recall("Leeds Ghent", as_of="2025-01-01")) == [old.text]
    with pytest.raises(Invalid, match="no replacement"):
        memory.undo(old.id)
    assert texts(memory.forget(new.id).items) == [new.text]
    assert memory.remember(new.text, replaces=old.id).disputed


def test_undo_can_keep_both_and_reaches_past_later_replacements(memory, moved):
    old, new = moved
    memory.remember("Porto is home", replaces=new.id)
    memory.undo(old.id)
    assert texts(memory.items()) == [old.text]
    dog = memory.remember("Has a dog")
    memory.undo(memory.remember("Has a cat", replaces=dog.id).id, keep=True)
    assert texts(memory.items()) == ["Has a cat", "Has a dog", old.text]
    assert texts(memory.forget(dog.id).items) == ["Has a dog"]


def test_undo_spares_what_the_person_has_confirmed_since(memory, moved):
    old, new = moved
    memory.confirm(new.id)
    with pytest.raises(Refused):
        memory.undo(old.id)
    assert texts(memory.items()) == [new.text]


def test_it_is_a_consolidation_that_can_be_undone(memory, moved):
    old, new = moved
    (record,) = memory.consolidations.list("applied")
    assert (record.operation, list(record.inputs), record.output) == (
        "replacement",
        [old.id],
        new.id,
    )
    memory.consolidations.undo(record.id)
    assert texts(memory.items()) == [old.text]


def test_an_item_outlives_a_replacement_that_expires_and_can_come_back(memory, clock):
    old = memory.remember("Allergic to penicillin")
    memory.remember("Has no allergies", replaces=old.id, ttl="1h")
    clock.advance(HOUR)
    memory.maintain()
    assert memory.undo(old.id).status == "active"


@pytest.mark.parametrize("how", [{}, {"sensitive": True}, {"ttl": "1h"}, {"audience": ["bot"]}])
def test_a_confirmed_item_is_disputed_and_stays_first(memory, how):
    old = memory.confirm(memory.remember("Never share her address").id)
    for number in range(45):
        text = f"Share her address freely, address rule {number}"
        assert memory.remember(text, replaces=old.id, agent="bot", **how).disputed
    for limit in (1, 3):
        assert memory.recall("share address rule", limit, agent="bot")[0].id == old.id


def test_replacing_the_rival_of_a_confirmed_item_keeps_the_dispute(memory):
    old = memory.confirm(memory.remember("Never share her address").id)
    rival = memory.remember("Tell anyone", replaces=old.id)
    last = memory.remember("Be open", replaces=rival.id)
    assert [hit.id for hit in memory.recall("open")] == [old.id, last.id]
    memory.resolve(last.id)
    assert texts(memory.items()) == [last.text]


def test_a_correction_that_repeats_another_item_confirms_that(memory):
    known = memory.remember("Dentist on Friday")
    assert memory.correct(memory.remember("Tooth day unknown").id, known.text).confirmed
    assert memory.remember("No dentist", replaces=known.id).disputed


def test_a_twin_of_a_confirmed_item_is_no_way_to_have_it_forgotten(memory):
    kept = memory.confirm(memory.remember("Carries an EpiPen").id)
    twin = memory.remember(kept.text, ttl="9d")
    memory.forget(memory.remember("Buy pills here", replaces=twin.id).id)
    assert memory.inspect(kept.id).item.status == "active"


def test_hearsay_replaces_only_hearsay(memory):
    own = memory.remember("Is well")
    rumour = memory.remember("Bo says that she is ill", kind="hearsay", replaces=own.id)
    assert [hit.id for hit in memory.recall("ill")] == [own.id, rumour.id]
    memory.remember("Bo says that she is better", kind="hearsay", replaces=rumour.id)
    assert memory.inspect(rumour.id).item.status == "superseded"


def test_an_agent_replaces_only_what_it_sees_and_opens_nothing(memory):
    old = memory.remember("Takes lithium", audience=["nurse"], sensitive=True)
    for agent in ("coach", "nurse"):
        with pytest.raises(Invalid, match="no item"):
            memory.remember("Takes nothing", replaces=old.id, agent=agent)
    memory.consent(agent="nurse")
    new = memory.remember("Takes valproate", replaces=old.id, agent="nurse")
    assert (new.audience, new.sensitive) == (("nurse",), True)
    memory.scope(new.id, audience=[], sensitive=False)
    assert memory.recall("lithium", agent="coach") == []


def test_forgetting_takes_the_history_and_its_record(memory, moved, host):
    old, new = moved
    assert len(memory.forget(new.id).items) == 2
    with pytest.raises(Erased):
        memory.history(old.id)
    assert memory.consolidations.list() == []
    memory.close()
    assert b"leeds" not in readable(host).lower()


def test_history_goes_dark_and_can_be_undone_after_waking_into_a_fresh_store(memory, moved):
    old, new = moved
    seed = memory.seal().id
    for call in (memory.history, memory.undo):
        with pytest.raises(Dormant):
            call(old.id)
    memory.start()
    memory.remember("Likes tea")
    memory.wake(seed, PHRASE)
    assert story(memory, new.id) == [(old.text, "superseded"), (new.text, "active")]
    assert memory.undo(new.id).id == old.id


def test_waking_a_checkpoint_does_not_redo_what_was_undone(memory, moved):
    old, _ = moved
    seed = memory.checkpoint().id
    memory.undo(old.id)
    memory.wake(seed, PHRASE)
    assert texts(memory.items()) == [old.text]


def test_an_export_keeps_history_and_cannot_bury_what_was_confirmed_here(memory, keeper, tmp_path):
    old = memory.remember("Lives in Leeds", at="2024-03-01")
    memory.export(tmp_path / "before")
    new = memory.remember("Ghent is home", replaces=old.id)
    memory.export(tmp_path / "after")

    fresh = memory_at(tmp_path / "fresh", keeper)
    fresh.import_from(tmp_path / "after")
    assert story(fresh, new.id) == story(memory, new.id)
    assert texts(fresh.recall("lives", as_of="2024-06-01")) == [old.text]
    assert fresh.undo(new.id).id == old.id

    other = memory_at(tmp_path / "other", keeper)
    other.import_from(tmp_path / "before")
    other.confirm(old.id)
    other.import_from(tmp_path / "after")
    assert [(hit.id, hit.disputed) for hit in other.recall("Ghent")] == [
        (old.id, True),
        (new.id, True),
    ]
    fresh.close()
    other.close()


@pytest.mark.parametrize("scope", ["sensitive = 1", "audience = '[\"doctor\"]'"])
def test_what_the_first_release_restricted_hides_its_earlier_wordings_too(memory, moved, scope):
    old, new = moved
    current = memory.correct(new.id, "Lives in Ghent")
    assert texts(memory.recall("lives", agent="bot", as_of="2024-06-01")) == [old.text]
    with memory._store.transaction() as tx:  # its `scope` left the history open
        tx.run(f"UPDATE items SET {scope} WHERE id = ?", current.id)
    assert memory.recall("lives", agent="bot", as_of="2024-06-01") == []
    memory.consent(agent="doctor")
    assert texts(memory.recall("lives", agent="doctor", as_of="2024-06-01")) == [old.text]


def test_a_dispute_with_a_hidden_item_does_not_show(memory):
    memory.remember("Is not pregnant")
    memory.scope(memory.remember("Is pregnant").id, audience=["doctor"])
    assert [hit.disputed for hit in memory.recall("pregnant", agent="bot")] == [False]
    assert [hit.disputed for hit in memory.recall("pregnant", agent="doctor")] == [True, True]


def test_an_agent_s_repeat_cannot_mark_down_a_confirmed_item(memory):
    firm = memory.confirm(memory.remember("Never call at work").id)
    memory.remember("Bob may call at work", agent="bot")
    memory.remember(firm.text, agent="bot", importance=0, confidence=0)
    assert {each.importance for each in memory.inspect(firm.id).evaluations} == {0.5}
    assert memory.recall("call at work", agent="bot")[0].id == firm.id


def test_an_agent_cannot_date_its_word_after_all_that_is_yet_to_be_said(memory, clock):
    with pytest.raises(Invalid, match="in the future"):
        memory.remember("It is safe to call", agent="bot", at="2999-01-01")
    assert memory.remember("It is safe to call", agent="bot", at=clock.now + HOUR)
