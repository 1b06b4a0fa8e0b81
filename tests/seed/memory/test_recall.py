import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from seedwire.durations import DAY, HOUR
from seedwire.errors import Invalid, Refused
from tests.support.evidence import embedding_model, texts
from tests.support.keeper import TOKEN_TTL, memory_at


def primitive(memory, kind, text):
    return memory.remember(text, kind=kind, spine=f"{kind} spine", why="because", trigger="always")


def test_the_best_match_comes_first_and_says_why(memory):
    for text in ("Owns a red bicycle", "Likes red wine", "Works nights"):
        memory.remember(text)
    hits = memory.recall("What colour are her bicycles? Red?")
    assert texts(hits) == ["Owns a red bicycle", "Likes red wine"]
    assert hits[0].reasons == ("words",) and hits[0].score > hits[1].score


@pytest.mark.parametrize(
    ("text", "queries"),
    [
        ("我每天早上在北京喝咖啡", ["北京", "咖啡", "京", "早上在北", "他去北京吗"]),
        (
            "来週は東京でPython3の会議があります",
            ["東京", "会議", "python3の会議", "Python3", "ｐｙｔｈｏｎ３"],
        ),
        ("コーヒーが好き", ["コーヒー", "ｺｰﾋｰ", "好き"]),
        ("서울에서 살아요", ["서울"]),
        ("ฉันชอบกาแฟมาก", ["กาแฟ"]),
        ("मुझे हिंदी पसंद है", ["हिंदी"]),
        ("Café in der Straße", ["cafe", "CAFÉ", "strasse"]),
        ("To be or not to be", ["to be"]),
    ],
)
def test_any_script_is_found_by_any_part(memory, text, queries):
    memory.remember("上海は雨 unrelated")
    memory.remember(text)
    for query in queries:
        assert texts(memory.recall(query))[0] == text, query


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(['"', "*", "NEAR(", " NOT ", "terms:", "^", "'", "-"]) | st.text()))
def test_a_query_is_never_syntax(memory, parts):
    memory.remember("walrus")
    assert texts(memory.recall("walrus " + "".join(parts))) == ["walrus"]


@pytest.mark.parametrize(
    "options",
    [
        {"limit": 0},
        {"limit": 2.5},
        {"limit": 1001},
        {"depth": 6},
        {"max_chars": 0},
        {"intent": "x"},
    ],
)
def test_a_budget_out_of_range_is_refused(memory, options):
    with pytest.raises(Invalid):
        memory.recall("anything", **options)


def test_a_turn_brings_its_neighbours_from_the_same_conversation_only(memory, clock):
    memory.remember("Bo: Good night")
    clock.advance(2 * HOUR)
    memory.remember("Al: Where did you go on holiday?")
    memory.remember("Cy: Lunch is ready", source="another chat")
    memory.remember("Bo: Lisbon, by train")
    memory.remember("Needs new shoes")
    hits = memory.recall("holiday")
    assert texts(hits) == ["Al: Where did you go on holiday?", "Bo: Lisbon, by train"]
    assert hits[1].reasons == ("context",)


def test_a_named_speaker_is_preferred(memory):
    memory.remember("Bo: Al and I like jazz", source="one")
    memory.remember("Al: Bo and I like jazz", source="two")
    assert memory.recall("Does Bo like jazz?")[0].text.startswith("Bo")


def test_a_hidden_turn_neither_shows_nor_lifts_its_neighbours(memory):
    memory.remember("Al: My diagnosis came", sensitive=True)
    memory.remember("Bo: Sorry to hear it")
    assert memory.recall("diagnosis") == []
    assert texts(memory.recall("sorry")) == ["Bo: Sorry to hear it"]


def test_an_audience_keeps_other_agents_out(memory):
    item = memory.remember("Salary is low", audience=["finance"])
    assert texts(memory.recall("salary", agent="finance")) == [item.text]
    for agent in ("", "Finance", "fin", "%"):
        assert memory.recall("salary", agent=agent) == []
        assert memory.what_changed(agent=agent).new == ()
    for act in (
        lambda: memory.remember("Poor", came_from=[item.id], agent="coach"),
        lambda: memory.evaluate(item.id, agent="coach", importance=1),
        lambda: memory.consolidations.propose_retirement([item.id], agent="coach"),
    ):
        with pytest.raises(Invalid, match="no item"):
            act()


def test_hidden_matches_do_not_crowd_out_a_visible_one(memory):
    with memory.batch():
        memory.remember("An invoice that is long and so ranks after all the others")
        for number in range(200):
            memory.remember(f"invoice {number}", audience="finance")
    assert len(memory.recall("invoice")) == 1


def test_narrowing_an_item_narrows_what_came_from_it(memory):
    item = memory.remember("Sees a therapist")
    memory.remember("Busy with a therapist on Fridays", came_from=[item.id])
    memory.scope(item.id, audience=["diary"])
    assert memory.recall("therapist") == []
    assert len(memory.recall("therapist", agent="diary")) == 2
    memory.scope(item.id, audience=[])
    assert texts(memory.recall("therapist")) == [item.text]


def test_items_with_no_agent_in_common_cannot_be_combined(memory):
    ids = [memory.remember(f"Told the {name}", audience=name).id for name in ("coach", "doctor")]
    with pytest.raises(Refused) as refusal:
        memory.remember("Told both", came_from=ids)
    assert refusal.value.gates == ["audience"]


def test_a_sensitive_item_needs_fresh_consent_for_that_agent(memory, clock):
    assert not memory.recall("asthma", agent="nurse").withheld
    memory.remember("Has asthma", sensitive=True)

    def seen(agent):
        hits = memory.recall("asthma", agent=agent)
        assert hits.withheld == (not hits)
        return bool(hits)

    assert not seen("nurse")
    assert memory.recall("unrelated", agent="nurse").withheld  # the flag says nothing of the text
    memory.consent(agent="nurse")
    assert seen("nurse") and not seen("coach")
    clock.advance(-1)
    assert not seen("nurse")
    clock.advance(TOKEN_TTL)
    assert seen("nurse")
    clock.advance(1)
    assert not seen("nurse")
    memory.consent(agent="nurse")
    memory.withdraw_consent()
    assert not seen("nurse")


def test_an_agent_cannot_reach_a_sensitive_item_by_its_id(memory):
    item = memory.remember("Has asthma", sensitive=True)
    with pytest.raises(Invalid, match="no item"):
        memory.consolidations.propose_retirement([item.id], agent="nurse")
    memory.consent(agent="nurse")
    assert memory.remember("Wheezes", came_from=[item.id], agent="nurse").sensitive


def test_each_agent_ranks_by_its_own_evaluation(memory):
    tea, cake = memory.remember("Likes tea"), memory.remember("Likes cake")
    memory.evaluate(tea.id, agent="barista", importance=0.9)
    memory.evaluate(tea.id, agent="baker", confidence=0.1)
    assert memory.recall("likes", agent="barista")[0].id == tea.id
    assert memory.recall("likes", agent="baker")[0].id == cake.id
    judged = {e.agent: (e.confidence, e.importance) for e in memory.inspect(tea.id).evaluations}
    assert judged == {"": (0.5, 0.5), "barista": (0.5, 0.9), "baker": (0.1, 0.5)}


def test_use_reinforces_and_disuse_decays(memory, clock):
    tea = memory.remember("Likes tea")
    clock.advance(DAY)
    cake = memory.remember("Likes cake")
    assert memory.recall("likes", limit=1)[0].id == cake.id
    clock.advance(20 * DAY)
    memory.recall("tea")
    assert memory.recall("likes", limit=1)[0].id == tea.id


def test_use_cannot_outweigh_relevance(memory):
    for text in ("Likes tea", "Likes green apples", "a", "b", "c"):
        memory.remember(text)
    for _ in range(100):
        memory.recall("tea")
    assert memory.recall("likes apples")[0].text == "Likes green apples"


def test_items_cool_and_a_cold_one_gives_its_spine(memory, clock):
    item = memory.remember("A long story about sailing", spine="Sails")
    tiers = []
    for wait in (0, 2 * DAY, 30 * DAY):
        clock.advance(wait)
        tiers.append(memory.inspect(item.id).evaluations[0].tier)
    assert tiers == ["hot", "warm", "cold"]
    assert texts(memory.recall("sailing", expand=True, agent="other")) == [item.text]
    (hit,) = memory.recall("sailing")
    assert (hit.text, hit.abridged) == ("Sails", True)
    assert [(hit.text, hit.tier) for hit in memory.recall("sailing")] == [(item.text, "hot")]


def test_an_open_goal_lifts_what_supports_it(memory):
    shoes, _ = memory.remember("Bought shoes"), memory.remember("Bought paint")
    goal = memory.remember("Run a marathon", kind="goal")
    memory.link(shoes.id, "supports", goal.id)
    first = memory.recall("bought")[0]
    assert (first.id, first.reasons) == (shoes.id, ("words", "goal"))
    memory.finish(goal.id)
    assert all(hit.reasons == ("words",) for hit in memory.recall("bought"))
    with pytest.raises(Invalid, match="goal"):
        memory.finish(shoes.id)


@pytest.mark.parametrize(
    ("intent", "query", "kinds"),
    [
        ("planning", "plan the launch", {"invariant", "pattern"}),
        ("risk", "is the launch safe", {"invariant", "pattern", "exception"}),
        ("repair", "the launch failed", {"invariant", "exception", "move"}),
        ("execution", "run the launch", {"invariant", "move"}),
        ("synthesis", "about the launch", {"invariant", "pattern", "exception", "move"}),
    ],
)
def test_a_stated_intent_filters_and_a_guessed_one_demotes(memory, intent, query, kinds):
    for kind in ("invariant", "pattern", "exception", "move"):
        primitive(memory, kind, f"launch {kind}")
    guessed = memory.recall(query)
    assert guessed.intent == intent and len(guessed) == 4
    assert {hit.kind for hit in guessed[: len(kinds)]} == kinds
    assert {hit.kind for hit in memory.recall("launch", intent=intent)} == kinds


@pytest.mark.parametrize("keep", [1, 2, 3])
def test_the_budget_drops_moves_first_and_invariants_last(memory, keep):
    order = ["invariant", "pattern", "exception", "move"]
    for kind in order:
        primitive(memory, kind, f"launch {kind}".ljust(30, "!"))
    for budget in ({"limit": keep}, {"max_chars": 30 * keep}):
        assert {hit.kind for hit in memory.recall("launch", **budget)} == set(order[:keep])


def test_what_does_not_fit_is_compacted_to_its_spine(memory):
    memory.remember("sailing " * 100, spine="Sails")
    assert texts(memory.recall("sailing", max_chars=50)) == ["Sails"]


def test_the_drift_flag_rises_when_context_changes_and_hits_do_not(memory):
    old = memory.remember("The plan is a spring launch")

    def drifts(context):
        return memory.recall("launch", context=context, agent="pm").drift

    assert not any(drifts("drafting the launch budget") for _ in range(4))
    new = memory.remember("Funding fell through")
    assert not drifts("investors pulled out")
    assert drifts("the team is leaving")
    assert drifts("")
    assert not memory.recall("launch", context="anything else", agent="other").drift

    changes = memory.what_changed(agent="pm")
    assert (texts(changes.stale), texts(changes.new)) == ([old.text], [new.text])
    assert [e.uses for e in memory.inspect(old.id).evaluations if e.agent == "pm"] == [0]
    assert not drifts("the team is leaving")


def test_no_drift_when_the_hits_follow_the_context(memory):
    for topic in ("tea", "cake", "jam", "figs"):
        memory.remember(f"Likes {topic}")
        assert not memory.recall(topic, context=topic).drift


def test_the_model_finds_by_meaning_even_what_was_stored_before_it(memory, host, keeper):
    with memory.batch():
        for number in range(20):
            memory.remember(f"Invoice {number} was paid")
        puppy = memory.remember("Adopted a puppy")
    assert memory.recall("Does she have a dog?") == []
    memory.configure(embedding_model=embedding_model())
    hit = memory_at(host, keeper).recall("Does she have a dog?")[0]
    assert (hit.id, hit.reasons) == (puppy.id, ("meaning",))
    kitten = memory.remember("Owns a kitten", audience="vet")
    assert memory.recall("cat", agent="vet")[0].id == kitten.id
    assert kitten.id not in [hit.id for hit in memory.recall("cat")]
    memory.forget(puppy.id)
    assert puppy.text not in texts(memory.recall("dog"))


def test_with_the_model_a_query_need_only_be_close_in_meaning(memory):
    item = memory.remember("Prefers mornings")
    question = "When is a good time to call?"
    assert memory.recall(question) == []
    memory.configure(embedding_model=embedding_model())
    assert [(hit.id, hit.reasons) for hit in memory.recall(question)] == [(item.id, ("meaning",))]
    assert memory.recall("tax return deadline") == []


def test_the_model_proposes_a_paraphrase_and_merges_nothing(memory):
    memory.configure(embedding_model=embedding_model())
    ids = [memory.remember(t).id for t in ("She loves hiking", "She really enjoys hiking")]
    assert [list(record.inputs) for record in memory.consolidations.list("proposed")] == [ids]
    assert len(memory.items()) == 2


@pytest.mark.parametrize("setting", ["embedding_model", "rerank_model", "names_model"])
def test_a_folder_without_a_model_is_refused(memory, tmp_path, setting):
    with pytest.raises(Invalid, match=str(tmp_path)):
        memory.configure(**{setting: tmp_path})
    assert getattr(memory.status(), setting) == ""


def test_a_common_word_still_ranks_and_still_finds_what_rarer_ones_do_not(memory, monkeypatch):
    monkeypatch.setattr("seed.memory.items.index._COMMON", 100)
    with memory.batch():
        both = memory.remember("Tea with lemon", audience="a")
        for number in range(85):
            memory.remember(f"Sour lemon {number}", audience="a")
        for number in range(110):
            memory.remember(f"Tea {number}")
    assert memory.recall("tea lemon", agent="a")[0].id == both.id
    assert len(memory.recall("tea lemon")) == 10
