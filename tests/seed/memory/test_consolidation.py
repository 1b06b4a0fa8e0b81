import json
import re

import pytest
from prov.model import ProvDerivation, ProvDocument, ProvInvalidation

from seedwire.durations import DAY
from seedwire.errors import Invalid, Refused
from tests.support.evidence import ROOT, texts
from tests.support.keeper import TOKEN_TTL

LESSON = {"kind": "move", "spine": "Ask first", "why": "It keeps trust", "trigger": "A new task"}


@pytest.fixture
def ledger(memory):
    return memory.consolidations


@pytest.fixture
def ids(memory):
    return [memory.remember(f"She {verb} to work").id for verb in ("cycles", "bikes", "hurries")]


def approved(ledger, proposal):
    ledger.review(proposal.id, approve=True)
    return ledger.apply(proposal.id)


def promotion(ledger, ids, **changes):
    edges = {"rhymes_with": ids[1], "changes": ids[2]}
    return ledger.propose_promotion(ids[:1], **(LESSON | edges | changes))


def gates(ledger, proposal):
    with pytest.raises(Refused) as refusal:
        ledger.apply(proposal.id)
    return refusal.value.gates


def test_a_merge_needs_review_and_can_be_undone(memory, ledger, ids):
    proposal = ledger.propose_merge(ids[:2], criterion="synonyms", agent="tidy")
    assert gates(ledger, proposal) == ["review"]
    ledger.review(proposal.id, approve=True, by="Kim")
    done = ledger.apply(proposal.id)
    assert (done.stage, done.proposer, done.approver) == ("applied", "tidy", "Kim")
    assert ledger.apply(proposal.id) == done
    assert {hit.id for hit in memory.recall("work")} == {ids[0], ids[2]}
    assert len(memory.inspect(ids[0]).episodes) == 2

    assert ledger.undo(proposal.id).undoes == proposal.id
    assert {hit.id for hit in memory.recall("work")} == set(ids)
    assert len(memory.forget(ids[1]).items) == 1


def test_an_automatic_merge_can_be_undone_once(memory, ledger):
    memory.remember("Polish it")
    memory.remember("polish it")
    (record,) = ledger.list()
    undo = ledger.undo(record.id)
    assert len(memory.recall("polish")) == 2
    for id in (record.id, undo.id):
        with pytest.raises(Invalid):
            ledger.undo(id)


def test_a_rejected_proposal_stays_rejected(ledger, ids):
    proposal = ledger.propose_retirement(ids)
    ledger.review(proposal.id, approve=False)
    for act in (ledger.apply, lambda id: ledger.review(id, approve=True)):
        with pytest.raises(Invalid, match="rejected"):
            act(proposal.id)


@pytest.mark.parametrize(
    "change",
    [
        lambda memory, ids: memory.correct(ids[1], "She walks to work"),
        lambda memory, ids: memory.scope(ids[1], sensitive=True),
        lambda memory, ids: memory.link(ids[1], "contradicts", ids[2]),
    ],
)
def test_a_proposal_goes_stale_when_an_input_changes(memory, ledger, ids, change):
    proposal = ledger.propose_retirement(ids[:2])
    ledger.review(proposal.id, approve=True)
    change(memory, ids)
    assert gates(ledger, proposal) == ["revision"]
    assert ledger.get(proposal.id).stage == "stale"
    assert memory.inspect(ids[0]).item.status == "active"


def test_a_disputed_item_is_not_consolidated(memory, ledger, ids):
    memory.link(ids[0], "contradicts", ids[2])
    with pytest.raises(Refused) as refusal:
        ledger.propose_summary(ids[:2], "Commutes")
    assert refusal.value.gates == ["dispute"]


def test_retirement_keeps_the_item_on_record(memory, ledger, ids):
    record = approved(ledger, ledger.propose_retirement(ids[:1]))
    assert memory.recall("cycles") == [] and memory.inspect(ids[0]).item.status == "retired"
    ledger.undo(record.id)
    assert len(memory.recall("cycles")) == 1


def test_a_summary_has_lineage_the_narrowest_audience_and_earliest_expiry(memory, ledger, clock):
    first = memory.remember("Sleeps badly", audience=["coach", "nurse"])
    clock.advance(DAY)
    second = memory.remember("Takes pills", audience=["nurse", "chemist"], sensitive=True)
    record = approved(
        ledger, ledger.propose_summary([first.id, second.id], "Insomnia", loss="pills")
    )
    summary = memory.inspect(record.output)
    assert (summary.item.audience, summary.item.sensitive) == (("nurse",), True)
    assert summary.item.expires == first.expires and record.loss == "pills"
    assert {(e.kind, e.head) for e in summary.edges} == {
        ("came_from", i.id) for i in (first, second)
    }


def test_a_summary_that_was_built_on_is_not_undone(memory, ledger, ids):
    record = approved(ledger, ledger.propose_summary(ids, "Commutes"))
    child = memory.remember("Needs a helmet", came_from=[record.output])
    with pytest.raises(Refused) as refusal:
        ledger.undo(record.id)
    assert refusal.value.gates == ["dependents"]
    memory.forget(child.id)
    ledger.undo(record.id)
    assert memory.recall("commutes") == []


def test_records_export_as_prov_without_text(ledger, ids):
    summary = approved(ledger, ledger.propose_summary(ids, "Commutes", agent="tidy bot"))
    ledger.undo(approved(ledger, ledger.propose_merge(ids[:2], criterion="Commutes")).id)
    exported = ledger.export()
    document = ProvDocument.deserialize(content=exported, format="json")
    derived = {tuple(map(str, r.args[:2])) for r in document.get_records(ProvDerivation)}
    assert derived == {(f"ds:item-{summary.output}-r1", f"ds:item-{id}-r1") for id in ids}
    assert len(list(document.get_records(ProvInvalidation))) == 1
    assert len(json.loads(exported)["activity"]) == 3
    assert "Commutes" not in exported and "cycles" not in exported


def test_a_person_confirms_the_scrubbed_text_and_their_consent_is_logged(memory, ledger, ids):
    spine = "Ask Maria Okafor at maria@example.org before using Python"
    proposal = promotion(ledger, ids, spine=spine, why="She lives in Lagos", keep=["Python"])
    assert proposal.text == proposal.spine == "Ask [name] at [email] before using Python"
    assert proposal.why == "She lives in [name]"
    assert gates(ledger, proposal) == ["review", "consent"]
    record = approved(ledger, proposal)
    (token,) = memory.consents()
    assert (token.id, token.scope, token.subject) == (record.consent, "promote", record.id)
    assert texts(memory.recall("Python work", abstract=True)) == [proposal.text]
    with pytest.raises(Invalid, match="promoted"):
        memory.correct(record.output, "Ask Maria")


@pytest.mark.parametrize("missing", ["spine", "why", "trigger", "rhymes_with", "changes"])
def test_promotion_needs_the_spine_and_the_edges(ledger, ids, missing):
    with pytest.raises(Invalid, match="empty"):
        promotion(ledger, ids, text="Ask first", **{missing: ""})


def test_promotion_needs_an_origin_and_a_primitive(ledger, ids):
    with pytest.raises(Invalid, match="too few"):
        ledger.propose_promotion([], **LESSON, rhymes_with=ids[0], changes=ids[1])
    with pytest.raises(Invalid, match="kind"):
        promotion(ledger, ids, kind="claim")


def test_consent_to_a_promotion_lapses(ledger, ids, clock):
    proposal = ledger.review(promotion(ledger, ids).id, approve=True)
    clock.advance(TOKEN_TTL)
    assert gates(ledger, proposal) == ["consent"]
    assert approved(ledger, proposal).stage == "applied"


@pytest.mark.parametrize("mode", ["deceleration", "safe-limited"])
def test_promotion_waits_for_normal_mode(ledger, ids, keeper, mode):
    proposal = ledger.review(promotion(ledger, ids).id, approve=True)
    keeper.current_mode = mode
    assert gates(ledger, proposal) == ["mode"]


def test_drift_freezes_promotion(memory, ledger, ids):
    proposal = ledger.review(promotion(ledger, ids).id, approve=True)
    for context in ("spring", "summer", "winter"):
        memory.recall("work", context=context)
    assert gates(ledger, proposal) == ["drift"]
    memory.what_changed()
    assert ledger.apply(proposal.id).stage == "applied"


def test_links_are_followed_only_through_abstracted_items(memory, ledger, ids):
    def promote(spine, like):
        return approved(ledger, promotion(ledger, ids, spine=spine, rhymes_with=like)).output

    far = promote("Rest often", ids[1])
    middle = promote("Go slowly", far)
    near = promote("Check the brakes", middle)
    for depth, expected in enumerate(([near], [near, middle], [near, middle, far])):
        assert [hit.id for hit in memory.recall("brakes", depth=depth)] == expected
    assert memory.recall("brakes")[1].reasons == ("rhymes_with",)
    assert [hit.id for hit in memory.recall("cycles", depth=5)] == [ids[0]]


def worked_examples():
    manual = (ROOT / "docs" / "memory.md").read_text()
    rows = re.findall(r"^\| `(invariant|pattern|exception|move)` \|(.+)\|$", manual, re.MULTILINE)
    return {kind: [cell.strip() for cell in cells.split("|")] for kind, cells in rows}


@pytest.mark.parametrize("kind", ["invariant", "pattern", "exception", "move"])
def test_the_manuals_worked_example_is_promoted_and_answers_its_trigger(memory, ledger, kind):
    spine, why, trigger, *related = worked_examples()[kind]
    origin, like, changed = (memory.remember(text).id for text in related)
    proposal = ledger.propose_promotion(
        [origin],
        kind=kind,
        spine=spine,
        why=why,
        trigger=trigger,
        rhymes_with=like,
        changes=changed,
    )
    promoted = memory.inspect(approved(ledger, proposal).output)
    assert (promoted.item.spine, promoted.item.why, promoted.item.trigger) == (spine, why, trigger)
    edges = {edge.kind: edge.head for edge in promoted.edges}
    assert edges == {"came_from": origin, "rhymes_with": like, "changes": changed}
    assert texts(memory.recall(trigger, abstract=True)) == [spine]
