import json

import pytest

from seed.memory.text import words
from seedwire.durations import DAY, HOUR
from seedwire.errors import Erased, Invalid, Refused
from tests.support.evidence import shared, texts
from tests.support.keeper import RETENTION


def test_text_alone_is_enough(memory, clock):
    item = memory.remember("Prefers mornings")
    assert (item.text, item.kind, item.expires) == (
        "Prefers mornings",
        "claim",
        clock.now + RETENTION,
    )
    assert [hit.id for hit in memory.recall("morning")] == [item.id]
    assert memory.inspect(item.id[:8]).item == item


def test_text_comes_back_exactly_and_stays_out_of_reprs(memory):
    text = "  zebra\x00\r\n\x1b[31m Ünï ‮ 🙂 "
    item = memory.remember(text)
    assert texts(memory.recall("zebra")) == [text]
    assert "zebra" not in repr([item, memory.recall("zebra"), memory.inspect(item.id)])


def test_an_episode_keeps_what_was_said(memory):
    item = memory.remember("Is vegan", evidence="I quit cheese!", source="chat", at=5, agent="cook")
    (episode,) = memory.inspect(item.id).episodes
    assert vars(episode) == {"text": "I quit cheese!", "source": "chat", "agent": "cook", "at": 5}


def test_repeats_give_one_object_with_all_its_sources(memory):
    said = {"a": "Prefers mornings", "b": "prefers  MORNINGS.", "c": "Prefers mornings\n"}
    ids = {memory.remember(text, source=source).id for source, text in said.items()}
    assert [hit.id for hit in memory.recall("mornings")] == list(ids)
    assert {e.source: e.text for e in memory.inspect(ids.pop()).episodes} == said
    assert [record.stage for record in memory.consolidations.list()] == ["applied"] * 2


@pytest.mark.parametrize(
    "scope", [{"audience": "coach"}, {"sensitive": True}, {"kind": "goal"}, {"ttl": "1h"}]
)
def test_repeats_in_another_scope_stay_apart(memory, scope):
    ids = [memory.remember("Runs daily").id, memory.remember("Runs daily", **scope).id]
    assert ids[0] != ids[1]
    with pytest.raises(Refused) as refusal:
        memory.consolidations.propose_merge(ids)
    assert refusal.value.gates == ["scope"]


@pytest.mark.parametrize(
    ("one", "other", "reason"),
    [
        ("Her sister is Ana", "Her sister is Eva", "names"),
        ("Ana owes Eva", "Eva owes Ana", "names"),
        ("Takes 5 mg", "Takes 50 mg", "numbers"),
        ("It was -5 outside", "It was 5 outside", "numbers"),
        ("Has two cats", "Has three cats", "numbers"),
        ("Eats fish", "Never eats fish or meat", "negation"),
        ("猫が好きです", "猫も犬も好きではない", "negation"),
    ],
)
def test_different_names_numbers_or_negation_never_merge(memory, one, other, reason):
    ids = [memory.remember(one).id, memory.remember(other).id]
    assert len(memory.items()) == 2
    assert memory.consolidations.list() == []
    with pytest.raises(Refused) as refusal:
        memory.consolidations.propose_merge(ids)
    assert refusal.value.gates == [reason]


def test_case_counts_in_what_is_not_a_plain_word():
    assert words.digest("login is john_doe") != words.digest("login is John_Doe")


def test_no_contradicting_pair_of_semantoneg_merges(memory):
    rows = map(json.loads, shared("semantoneg-part.jsonl").read_text().splitlines())
    pairs = {(row["input"], other) for row in rows for other in row["sentences"][:2]}
    with memory.batch():
        ids = {text: memory.remember(text).id for pair in sorted(pairs) for text in pair}
    proposed = {frozenset(record.inputs) for record in memory.consolidations.list("proposed")}
    assert len(pairs) > 1000
    for one, other in pairs:
        assert ids[one] != ids[other]
        assert frozenset((ids[one], ids[other])) not in proposed


def test_a_likeness_becomes_a_proposal_and_both_stay(memory):
    ids = [memory.remember(text).id for text in ("She likes the sea", "She likes sea!")]
    (proposal,) = memory.consolidations.list("proposed")
    assert list(proposal.inputs) == ids
    assert len(memory.recall("sea")) == 2


def test_a_conflict_stays_disputed_until_a_person_decides(memory, clock):
    older = memory.remember("She drinks coffee")
    clock.advance(DAY)
    newer = memory.remember("She doesn't drink coffee")
    assert newer.disputed
    assert [hit.disputed for hit in memory.recall("coffee")] == [True, True]
    assert len(memory.items(disputed=True)) == 2

    kept = memory.resolve(older.id)
    assert kept.confirmed and not kept.disputed
    assert [(hit.id, hit.disputed) for hit in memory.recall("coffee")] == [(older.id, False)]
    assert memory.inspect(newer.id).item.status == "superseded"
    with pytest.raises(Invalid, match="not in dispute"):
        memory.resolve(older.id)


def test_an_agent_can_declare_a_conflict(memory):
    ids = [memory.remember(text).id for text in ("Lives inland", "Lives by the sea")]
    assert memory.items(disputed=True) == []
    memory.link(ids[0], "contradicts", ids[1], agent="planner")
    assert {item.id for item in memory.items(disputed=True)} == set(ids)


def test_topology_counts_the_edges_between_items_that_have_not_expired(memory, clock):
    kinds = ["came_from", "supersedes", "supports", "rhymes_with", "changes", "contradicts"]
    none = dict.fromkeys(kinds, 0)
    assert memory.topology() == none
    inland, coast = (memory.remember(text).id for text in ("Lives inland", "Lives by the sea"))
    brief = memory.remember("Is at the beach", came_from=[coast], ttl="1h")
    memory.link(brief.id, "supports", coast)
    memory.link(inland, "contradicts", coast)
    assert memory.topology() == none | {"came_from": 1, "supports": 1, "contradicts": 1}
    clock.advance(HOUR)
    assert memory.topology() == none | {"contradicts": 1}
    memory.forget(inland)
    assert memory.topology() == none


def test_a_correction_supersedes_and_keeps_the_scope_and_has_its_own_retention(memory, clock):
    old = memory.remember("Dentist on Monday", audience="diary", importance=0.9)
    clock.advance(DAY)
    new = memory.correct(old.id, "Dentist on Tuesday")
    assert texts(memory.recall("dentist", agent="diary")) == ["Dentist on Tuesday"]
    assert (new.audience, new.expires, new.confirmed) == (("diary",), old.expires + DAY, True)
    assert memory.inspect(new.id).evaluations[0].importance == 0.9
    assert memory.inspect(old.id).item.text == "Dentist on Monday"
    with pytest.raises(Invalid, match="superseded"):
        memory.correct(old.id, "Dentist on Friday")


def test_an_entry_is_taken_in_once_and_not_again_after_it_was_forgotten(memory):
    entry = {"source": "export.json", "ref": "17"}
    item = memory.remember("Kept bees", **entry)
    assert memory.remember("Kept bees", **entry) == item
    assert len(memory.inspect(item.id).episodes) == 1
    memory.forget(item.id)
    with pytest.raises(Erased):
        memory.remember("Kept bees", **entry)
    assert memory.recall("bees") == []


def test_a_failed_batch_leaves_the_store_as_it_was(memory):
    with pytest.raises(Invalid), memory.batch():
        memory.remember("first")
        memory.remember("")
    assert memory.items() == []


def test_a_failed_call_in_a_batch_undoes_only_itself(memory):
    with memory.batch():
        memory.remember("first")
        with pytest.raises(Invalid):
            memory.remember("second", importance=2)
    assert texts(memory.items()) == ["first"]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (" \n", {}, "empty"),
        (b"secret", {}, "string"),
        ("secret" * 200_000, {}, "longer than"),
        ("secret\udc80", {}, "Unicode"),
        ("secret", {"kind": "fact"}, "one of"),
        ("secret", {"kind": "move"}, "spine"),
        ("secret", {"spine": "a\nb"}, "one line"),
        ("secret", {"confidence": float("nan")}, "confidence"),
        ("secret", {"half_life": 0}, "half-life"),
        ("secret", {"ttl": "soon"}, "duration"),
        ("secret", {"audience": [""]}, "audience"),
        ("secret", {"ref": "1"}, "source"),
        ("secret", {"came_from": ["ff"]}, "no item"),
    ],
    ids=lambda value: str(value)[:20].encode(errors="replace").decode(),
)
def test_bad_input_is_named_but_not_quoted(memory, text, options, cause):
    with pytest.raises(Invalid, match=cause) as error:
        memory.remember(text, **options)
    assert "secret" not in str(error.value)
    assert memory.items() == []


def test_an_expired_item_is_gone_from_every_read_before_any_sweep(memory, clock):
    item = memory.remember("Parked on level three", ttl="2h")
    other = memory.remember("Drives a van")
    memory.link(other.id, "supports", item.id)
    proposal = memory.consolidations.propose_summary([item.id], "Parked upstairs")
    clock.advance(HOUR)
    assert texts(memory.recall("parked")) == [item.text]
    clock.advance(HOUR)
    for _ in range(2):
        assert memory.recall("parked") == []
        assert texts(memory.items()) == texts(memory.what_changed().new) == [other.text]
        assert memory.inspect(other.id).edges == ()
        assert memory.consolidations.list() == []
        for read in (memory.inspect, memory.renew, memory.confirm):
            with pytest.raises(Invalid, match="expired"):
                read(item.id)
        with pytest.raises(Invalid):
            memory.consolidations.get(proposal.id)
    assert memory.maintain() == 1


def test_reading_does_not_extend_retention(memory, clock):
    memory.remember("Sings bass")
    clock.advance(RETENTION - 1)
    assert memory.recall("bass")
    clock.advance(1)
    assert memory.recall("bass") == []


def test_renewal_is_logged_consent_and_extends_only_what_it_names(memory, clock):
    kept, _ = memory.remember("Sings bass"), memory.remember("Plays bass")
    clock.advance(RETENTION - 1)
    token = memory.renew(kept.id)
    assert memory.consents() == [token] and (token.scope, token.subject) == ("renew", kept.id)
    clock.advance(RETENTION - 1)
    assert texts(memory.recall("bass")) == [kept.text]
    memory.renew()
    clock.advance(RETENTION - 1)
    assert texts(memory.recall("bass")) == [kept.text]


def test_rest_stops_retention_but_not_a_deadline(memory, clock):
    memory.remember("Sings bass")
    memory.remember("Borrowed a bass", ttl="30d")
    clock.advance(DAY)
    memory.rest()
    clock.advance(RETENTION)
    memory.rest()
    assert memory.maintain() == 1
    memory.resume()
    (item,) = memory.items()
    assert item.expires == clock.now + RETENTION - DAY
    clock.advance(RETENTION - DAY)
    assert memory.items() == []
