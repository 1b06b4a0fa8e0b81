"""Recall: route by intent, rank, follow abstract links, and fit the budget."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from seed.memory import limits
from seed.memory.cm2.api import find_bubble
from seed.memory.items import evaluations, merging, rows, times
from seed.memory.model import Changes, Hit, Intent, Recall
from seed.memory.recall import changes, drift, intents, relevance
from seed.memory.recall.relevance import Candidate, View
from seed.memory.store.database import Transaction, many
from seed.memory.text import words

if TYPE_CHECKING:
    from seed.memory.items.embeddings import Embedder

_OPEN_GOAL = 1.3
_CONFIRMED = 1.1
_OTHER_INTENT = 0.5  # a guessed intent only demotes; a stated one filters
_LINK = 0.5  # the share of a score that crosses one edge
_CONTENDER = 0.5  # an item with this share of the best score competes for a place by its kind
_KEPT_LONGEST = {"invariant": 4, "pattern": 3, "exception": 2, "move": 0}  # other kinds: 1
_SHORT = 200  # characters that stand in for a missing spine
_MOST_CHANGES = 50


@dataclass(frozen=True)
class Request:
    query: str
    limit: int
    max_chars: int | None
    depth: int
    agent: str
    intent: Intent | None
    context: str
    expand: bool
    abstract: bool
    bubble: str | None = None
    window: times.Window = times.ALWAYS

    def __post_init__(self) -> None:
        limits.text(self.query, "query", limits.QUERY, required=True)
        limits.text(self.context, "context", limits.QUERY)
        limits.text(self.agent, "agent", limits.NAME)
        limits.whole(self.limit, "the limit", 1, limits.HITS)
        limits.whole(self.depth, "the depth", 0, limits.DEPTH)
        if self.max_chars is not None:
            limits.whole(self.max_chars, "max_chars", 1, limits.TEXT * limits.HITS)
        if self.intent is not None:
            limits.choice(self.intent, "intent", Intent)


def recall(
    tx: Transaction,
    request: Request,
    embedder: "Embedder | None",
    rerank: relevance.Rerank | None = None,
) -> Recall:
    intent = request.intent or intents.classify(request.query)
    outside = intents.outside(intent)
    bubble = None if request.bubble is None else find_bubble(tx, request.bubble, request.agent)
    view = View(
        tx,
        request.agent,
        outside if request.intent else (),
        abstract=request.abstract,
        bubble=bubble,
        window=request.window,
    )
    found = relevance.candidates(view, request.query, request.limit, embedder, rerank)
    _associate(found, view, request.depth)

    for_goals = _serving_goals(view)
    for n, candidate in found.items():
        if candidate.row["kind"] == "object":  # CM-2 lets neither age nor use lift an object
            continue
        candidate.score *= evaluations.weight(candidate.row, tx.now)
        if candidate.row["kind"] in outside:
            candidate.score *= _OTHER_INTENT
        if candidate.row["confirmed"]:
            candidate.score *= _CONFIRMED
            candidate.reasons.append("confirmed")
        if n in for_goals:
            candidate.score *= _OPEN_GOAL
            candidate.reasons.append("goal")

    ranked = sorted(found.values(), key=lambda c: -c.score)
    merging.compare_early(tx, [candidate.row["n"] for candidate in ranked[: request.limit]])
    hits = _fit(view, ranked, request)
    hits = dict(sorted(hits.items(), key=lambda each: -each[1].score))
    if arranged := changes.arrange(view, [found[n] for n in hits], request.limit):
        # Confirmed items get their share of `max_chars` first, wherever they stand.
        fitted = _fill(view, sorted(arranged, key=lambda c: not c.row["confirmed"]), request)
        hits = {n: fitted[n] for candidate in arranged if (n := candidate.row["n"]) in fitted}
    evaluations.reinforce(tx, hits, request.agent)
    result = Recall(hits.values())
    result.intent = intent
    result.withheld = view.withheld()
    result.drift = drift.watch(tx, request.agent, request.context, list(hits))
    return result


def _associate(found: dict[int, Candidate], view: View, depth: int) -> None:
    """Follow links, but only from one abstracted item to another: identities never chain."""
    frontier = [n for n, candidate in found.items() if candidate.row["abstract"]]
    for _ in range(depth):
        if not frontier:
            return
        links = view.tx.rows(
            "SELECT j.value, kind, iif(tail = j.value, head, tail) FROM json_each(?) j "
            "CROSS JOIN edges ON tail = j.value OR head = j.value",
            many(frontier),
        )
        rows = view.load({far for _, _, far in links} - found.keys())
        frontier = []
        for near, kind, far in sorted(links, key=lambda link: -found[link[0]].score):
            if far in rows and far not in found and rows[far]["abstract"]:
                found[far] = Candidate(rows[far], found[near].score * _LINK, [kind])
                frontier.append(far)


def _serving_goals(view: View) -> set[int]:
    """Open goals, and what supports them."""
    goals = view.tx.column("SELECT n FROM living WHERE kind = 'goal' AND status = 'active'")
    if not goals:
        return set()
    visible = view.load(goals)
    supporters = view.tx.column(
        "SELECT tail FROM edges WHERE kind = 'supports' "
        "AND head IN (SELECT value FROM json_each(?))",
        many(visible),
    )
    return {*visible, *supporters}


def _fit(view: View, ranked: list[Candidate], request: Request) -> dict[int, Hit]:
    """Keep what the budget allows, giving up moves first and invariants last."""
    contenders = [
        candidate
        for place, candidate in enumerate(ranked)
        if place < request.limit or candidate.score >= _CONTENDER * ranked[0].score
    ]
    contenders.sort(key=lambda candidate: -_KEPT_LONGEST.get(candidate.row["kind"], 1))
    return _fill(view, contenders, request)


def _fill(view: View, contenders: list[Candidate], request: Request) -> dict[int, Hit]:
    tx, room = view.tx, request.max_chars or limits.TEXT * limits.HITS
    hits: dict[int, Hit] = {}
    for candidate in contenders:
        if len(hits) >= request.limit:
            break
        n, tier = candidate.row["n"], evaluations.tier(candidate.row, tx.now)
        ((id, created, whole, spine, at, contradicted, repeated),) = tx.rows(
            "SELECT items.id, created, contents.text, spine, at, "
            "EXISTS (SELECT 1 FROM edges WHERE tail = n AND kind = 'contradicts'), "
            "EXISTS (SELECT 1 FROM edges WHERE tail = n AND kind = 'supersedes') "
            "FROM items JOIN contents ON contents.item = n JOIN episodes ON episodes.item = n "
            "WHERE n = ?",
            n,
        )
        text = whole
        shorten = (tier == "cold" and not request.expand) or len(whole) > room
        if shorten and candidate.row["kind"] != "object":  # CM-2: whole or not at all
            text = spine or (whole if len(whole) <= _SHORT else whole[: _SHORT - 1] + "…")
        if len(text) <= room:
            room -= len(text)
            hits[n] = Hit(
                id,
                text,
                candidate.row["kind"],
                candidate.score,
                tuple(candidate.reasons),
                tier,
                abridged=text != whole,
                disputed=bool(contradicted and any(view.may_see(rows.rivals(tx, n)))),
                created=created,
                at=times.said(tx, n, request.window) if repeated else at,
                speaker=words.speaker_apart(candidate.row["speaker"], whole),
                changed_by=candidate.changed_by,
                changes=candidate.changes,
            )
    return hits


def what_changed(tx: Transaction, agent: str) -> Changes:
    view = View(tx, limits.text(agent, "agent", limits.NAME))
    stale, newest = drift.reset(tx, agent)
    added = tx.column("SELECT n FROM living WHERE n > ? ORDER BY n DESC LIMIT 1000", newest or 0)
    new = sorted(view.load(added), reverse=True)[:_MOST_CHANGES]
    return Changes(
        tuple(rows.load(tx, n) for n in view.load(stale)), tuple(rows.load(tx, n) for n in new)
    )
