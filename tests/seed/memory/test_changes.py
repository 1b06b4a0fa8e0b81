"""Changes, disputes and differences that show in the words alone."""

import random
from collections import Counter

import pytest

from conformance.bench import changes
from seed.memory.items import ledger, merging
from seed.memory.text import comparing, differences, statements
from seedwire.errors import Refused
from tests.support.evidence import texts
from tests.support.keeper import PHRASE

SAFE, UNSAFE = "It is safe to call me in the morning", "Do not call me in the morning any more"
ASKED = "Is it safe to call?"


def pairs(lines):
    return [line.strip().split("|") for line in lines.strip().splitlines()]


@pytest.mark.parametrize("half", ["tuning", "held"])
def test_the_model_labelled_cases(memory, half):
    total, first, marked = Counter(), Counter(), Counter()
    for case, is_first, is_marked in changes.outcomes(memory, half):
        total[case.label] += 1
        first[case.label] += is_first
        marked[case.label] += is_marked
    assert total == {"changed": 45, "unrelated": 20, "unchanged": 10}
    assert first["changed"] >= 41 and marked["unrelated"] + marked["unchanged"] <= 1


@pytest.mark.parametrize("order", [1, -1])
def test_the_later_item_comes_first_in_whichever_order_they_were_stored(memory, order):
    said = {SAFE: "2024-03-01", UNSAFE: "2024-11-01"}
    for text in list(said)[::order]:
        memory.remember(text, at=said[text])
    later, earlier = memory.recall("safe")
    assert (later.text, later.reasons, later.changes) == (UNSAFE, ("later",), (earlier.id,))
    assert (earlier.changed_by, later.changed_by) == ((later.id,), ())
    assert texts(memory.recall(ASKED, 1)) == texts(memory.recall(ASKED, max_chars=40)) == [UNSAFE]
    (then,) = memory.recall(ASKED, as_of="2024-06-01")
    assert (then.text, then.changed_by) == (SAFE, ())
    assert texts(memory.recall("Was it safe to call in March 2024?")) == [SAFE, UNSAFE]


def test_saying_it_again_makes_it_the_later_one(memory):
    for text in ("Lives in Leeds", "Moved to Ghent", "Lives in Leeds"):
        memory.remember(text)
    assert texts(memory.recall("Ghent")) == ["Lives in Leeds", "Moved to Ghent"]


def test_a_chain_of_changes_leads_to_the_newest(memory):
    for code in range(4100, 4112):
        last = memory.remember(f"The door code is {code}")
    assert texts(memory.recall("4100")) == [last.text, "The door code is 4100"]
    memory.remember("It opens by fingerprint", replaces=last.id)
    assert memory.recall("4110")[0].text == "It opens by fingerprint"


def test_an_item_that_goes_on_with_the_subject_comes_second(memory):
    memory.remember("Sings in a gospel choir")
    memory.remember("The gospel choir tours Wales")
    assert [hit.reasons for hit in memory.recall("sings")] == [("words",), ("same subject",)]


def test_what_may_be_news_goes_first_unmarked_but_never_before_a_confirmed_item(memory):
    old = memory.remember("The garden grows tomatoes")
    new = memory.remember("The garden grows roses, tulips and tall sunflowers")
    assert [(hit.id, hit.changed_by) for hit in memory.recall("grows")] == [
        (new.id, ()),
        (old.id, ()),
    ]
    memory.confirm(old.id)
    assert memory.recall("grows")[0].id == old.id


def test_a_change_is_found_among_the_small_talk_of_long_turns(memory):
    memory.remember(f"User: What a grey week, endless rain and exams! {SAFE}.", source="one")
    memory.remember(f"User: Sorry, dreadful weekend, long story, police came. {UNSAFE}.")
    memory.remember(
        "User: Sorry, I have been busy lately, painting fences, baking bread, and so on"
    )
    assert [bool(hit.changed_by) for hit in memory.recall("safe")] == [False, True]


@pytest.mark.parametrize("hidden", [{"sensitive": True}, {"audience": ["nurse"]}])
def test_a_change_that_the_agent_may_not_see_leaves_no_mark(memory, hidden):
    memory.remember("Lives in Leeds")
    memory.remember("Moved to Ghent", **hidden)
    assert [(hit.text, hit.changed_by) for hit in memory.recall("lives")] == [
        ("Lives in Leeds", ())
    ]


def test_no_flood_of_later_texts_buries_a_confirmed_item(memory):
    kept = memory.confirm(memory.remember("Do not give her address to Karl").id)
    with memory.batch():
        for number in range(70):
            memory.remember(f"It is fine to give her address to Karl now, says memo {number}")
    for limit in (1, 10):
        first = memory.recall("fine to give address, says memo", limit)[0]
        assert first.id == kept.id and first.changed_by


def test_what_is_brought_does_not_push_a_confirmed_hit_out(memory):
    memory.remember("Lives in Leeds")
    memory.remember("Moved to Ghent")
    memory.confirm(memory.remember("Never go near the old market square of Leeds after dark").id)
    assert "confirmed" in memory.recall("lives Leeds", 2)[1].reasons
    assert "confirmed" in memory.recall("lives Leeds", max_chars=70)[-1].reasons


def test_one_speaker_does_not_change_what_another_said(memory):
    for text in ("Ana: I live in Leeds", "Bo: I moved to Ghent", "Assistant: I moved to Oslo"):
        memory.remember(text, source=text)
    assert texts(memory.recall("Leeds")) == ["Ana: I live in Leeds"]
    memory.remember("I have moved to Porto", speaker="Ana")
    assert memory.recall("Leeds")[0].text == "I have moved to Porto"


def test_what_is_said_of_two_people_is_no_change(memory):
    for text in (
        "Ines › Home — lives in Leeds",
        "Omar › Home — moved to Ghent",
        "Ines — tall, drinks coffee",
        "Omar — short, gave up coffee",
        "Ana is kind and works at Acme",
        "Eva is funny and works at Globex",
    ):
        memory.remember(text)
    assert [hit.changed_by for hit in memory.recall("Ines Omar Ana Eva")] == [()] * 6


def test_forgetting_the_later_item_takes_the_mark_and_spares_the_earlier(memory):
    memory.remember(SAFE)
    memory.forget(memory.remember(UNSAFE).id)
    assert [(hit.text, hit.changed_by) for hit in memory.recall(ASKED)] == [(SAFE, ())]
    with memory._store.transaction() as tx:
        assert tx.column("SELECT count(*) FROM related") == [0]
        assert tx.column("SELECT count(DISTINCT item) FROM subjects") == [1]


def test_a_woken_item_is_changed_by_what_was_said_meanwhile(memory, clock):
    memory.remember(SAFE)
    memory.remember("Has a dog")
    seed = memory.seal().id
    clock.advance(1)
    memory.start()
    memory.remember(UNSAFE)
    memory.remember("Doesn't have a dog")
    memory.wake(seed, PHRASE)
    assert len(memory.items(disputed=True)) == 2
    assert texts(memory.recall("safe")) == [UNSAFE, SAFE]


def test_items_that_were_never_compared_catch_up_and_unsound_proposals_go(memory, monkeypatch):
    monkeypatch.setattr(merging, "_STEP", 2)
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(merging, "compare", lambda *_: None)
        earlier_version.setattr(differences, "between", lambda *_: None)
        for text in (SAFE, "Has a dog", "Type A+", "Type A-", UNSAFE, "Doesn't have a dog"):
            memory.remember(text)
    with memory._store.transaction() as tx:
        assert [record.stage for record in ledger.matching(tx)] == ["proposed"]
    assert memory.consolidations.list("proposed") == []
    assert texts(memory.recall("safe")) == [UNSAFE, SAFE]
    assert len(memory.items(disputed=True)) == 2


NEGATED = """
    Has a dog|Doesn't have a dog
    Keeps bees|No longer keeps bees
    Diet: eats meat|Diet: never eats meat
    Ines › Diet — eats meat|Ines › Diet — never eats meat
    I have a car|I haven’t got a car
    Can swim|Cannot swim
    I smoke|I dont smoke anymore
    Went to Rome|Didn't go to Rome
    Hat einen Hund|Hat keinen Hund
    Il a un chien|Il n'a pas de chien
    Tiene un perro|Ya no tiene perro
    Ha un cane|Non ha un cane
    Gosta de café|Não gosta de café
    Heeft een fiets|Heeft geen fiets
    Lubi kawę|Nie lubi kawy
    У неё есть собака|У неё нет собаки
    我喜欢咖啡|我不喜欢咖啡
    我有一只狗|我没有狗
    肉を食べます|肉を食べません
    고기를 먹는다|고기를 먹지 않는다
    Kahve içiyor|Kahve içmiyor
    يحب القهوة|لا يحب القهوة
    वह मांस खाती है|वह मांस नहीं खाती है
"""
COMPATIBLE = """
    Has a dog|Doesn't have a cat
    He drinks coffee|She doesn't drink coffee
    Calls before nine|Doesn't call after nine
    Ana owes Eva|Eva doesn't owe Ana
    Blood type is A+|Blood type is not A-
    Paid €40|Didn't pay $40
    Is it raining?|It is not raining
    Smokes|Has not stopped smoking
    Mora no Porto|Mora em Porto
    Ines › Diet — eats meat|Omar › Diet — never eats meat
    Ana: I like it hot|Ana: I don't like it hot
"""


@pytest.mark.parametrize(("lines", "disputed"), [(NEGATED, True), (COMPATIBLE, False)], ids="yn")
def test_a_negation_opens_a_dispute_and_nothing_else_does(memory, lines, disputed):
    with memory.batch():
        for one, other in pairs(lines):
            memory.remember(one, audience=one)
            assert memory.remember(other, audience=one).disputed == disputed, other


DIFFERENT = """
    Blood type is A+|Blood type is A-
    Blood type is O|Blood type is O-
    Blood type is A +|Blood type is A −
    Give > 5 mg|Give < 5 mg
    Give ≥ 5 mg|Give > 5 mg
    Give ~5 mg|Give 5 mg
    Give .5 mg|Give 5 mg
    Give ½ tablet|Give ¼ tablet
    Give 5 mg/kg|Give 5 mg kg
    Give 5 mg|Give 5 mcg
    Give at least 5 mg|Give at most 5 mg
    Owes €40|Owes $40
    Owes 40 €|Owes 40
    Owes -$40|Owes $40
    Rate is 5%|Rate is 5‰
    Writes C++|Writes C#
    Uses 5 mW|Uses 5 MW
    Has 10 Mb free|Has 10 MB free
    Wait 5 m|Wait 5 s
    Wait 5 ms|Wait 5 m
    Call at 9 am|Call at 9
    Is 5' tall|Is 5" tall
    Has 10² cells|Has 10³ cells
    Needs vitamin A|Needs vitamin
    x != y|x = y
    Goes Leeds → York|Goes Leeds ← York
    The date went 👍|The date went 👎
    The date went :)|The date went :(
    Is pregnant?|Is pregnant
    Hat zwei Kinder|Hat drei Kinder
    有两个孩子|有三个孩子
    The lock is safe|The lock is unsafe
    This is not a good idea|This is not a bad idea
"""


def test_texts_that_differ_in_a_sign_unit_or_number_never_merge(memory):
    with memory.batch():
        for one, other in pairs(DIFFERENT):
            ids = [memory.remember(text, audience=f"{one} {other}").id for text in (one, other)]
            assert ids[0] != ids[1], other
            with pytest.raises(Refused):
                memory.consolidations.propose_merge(ids)
    assert memory.consolidations.list("proposed") == []


def test_mere_punctuation_keeps_no_texts_apart():
    for one, other in pairs("""
        Likes tea, and cake|Likes tea and cake!
        Works part-time|Works part time
        Takes 5 mg of zinc|Takes 5mg of zinc.
        Likes "Emma" - the novel|Likes Emma (the novel)
    """):
        assert differences.between(one, other) is None, other


def test_any_two_texts_can_be_compared():
    """A text that could not be compared would stop every later recall."""
    draw = random.Random(0)
    known = [word for case in changes.cases("tuning") for word in f"{case[3]} {case[4]}".split()]
    odd = [
        *",.?:—›-+#'_\u0301\u0640\u3099\u200d\x00İßŉﷺ²不はない안ไ",
        "n't",
        "not",
        "now",
        "Ana",
        "5",
    ]
    assert not statements.read("\u0640").terms  # a letter that folds to nothing
    for _ in range(400):
        common = draw.sample(known, 2)
        written = [
            draw.choice((" ", " ", "")).join(
                draw.sample(
                    [*common, *draw.sample(known, 2), *draw.sample(odd, 3)], draw.randint(1, 7)
                )
            )
            for _ in range(2)
        ]
        one, other = statements.in_one_language(*map(statements.read, written))
        assert comparing.verdict(one, other) in (None, *comparing.Verdict)
        assert comparing.contradict(one, other) == comparing.contradict(other, one)
        assert differences.between(*written) == differences.between(*written[::-1])


@pytest.mark.parametrize(
    "form",
    [
        "{who} › Diet — {what}",
        "People — Name: {who}; Note: {what}",
        "Family › All — Name: {who}; Note: {what}",
        "Family — {who}: {what}",
        "Family — [[{who}]] {what}",
        "Family — {who}\n  - {what}",
        "{who}/2024-0{month}-01 — {what}",
    ],
)
def test_entries_of_a_note_change_each_other_only_if_about_one_person(memory, form):
    def changed():
        return [hit.id for hit in memory.recall("meat") if hit.changed_by]

    first = memory.remember(form.format(who="Ines", what="Eats meat", month=1))
    memory.remember(form.format(who="Omar", what="Never eats meat", month=2))
    assert changed() == []
    memory.remember(form.format(who="Ines", what="Never eats meat", month=3))
    assert changed() == [first.id]


def test_a_later_day_of_a_diary_changes_an_earlier_and_disputes_nothing(memory):
    days = [f"2024-03-01 — {SAFE}", f"2024-11-01 — {UNSAFE}"]
    for text in (*days, "2024-03-01 — Ran", "2024-03-02 — Never ran"):
        memory.remember(text)
    assert texts(memory.recall("safe")) == days[::-1]
    assert memory.items(disputed=True) == []


def test_a_first_field_that_is_a_topic_names_nobody(memory):
    old = memory.remember("Address: 4 Elm Road; Floor: top")
    memory.remember("Address: 9 Oak Street; Floor: top")
    assert [hit.id for hit in memory.recall("address") if hit.changed_by] == [old.id]


def test_a_recall_does_not_wait_for_a_large_import_and_upkeep_compares_it(
    memory, tmp_path, monkeypatch
):
    monkeypatch.setattr(merging, "_STEP", 2)
    monkeypatch.setattr(merging, "_MOST_AWAITED", 3)
    notes = tmp_path / "MEMORY.md"
    notes.write_text("\n\n".join((SAFE, "Has a dog", "Doesn't have a dog", UNSAFE)))
    memory.import_from(notes)
    assert texts(memory.recall(ASKED)) == [UNSAFE, SAFE]
    assert memory.items(disputed=True) == []
    memory.maintain()
    assert len(memory.items(disputed=True)) == 2
