"""The last step of recall: a hit comes with what changed it, and the current item comes first.

One item changes another if it was said later, and `subjects` found that it would, or the two are
in dispute. It then goes first, unless the earlier one outranks it: a confirmed item outranks any
that is not, and any item outranks hearsay. What outranks a hit is brought along too.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from seed.memory.items import times
from seed.memory.recall.relevance import Candidate, View
from seed.memory.store.database import Row, many
from seed.memory.text.comparing import Verdict

_ROUNDS = 4  # of following a change to the next. Each passes over up to five of them
_MOST_LINKS = 12  # of one item, in one direction
_MOST_BROUGHT = 3  # for one hit
_MOST_CONTINUED = 3  # hits, from the top, that bring an item which only goes on with their subject
_CLOSE = 0.3  # of a hit's score
_DISPUTES = -1  # in the place of a verdict

_LINKS = f"""
    SELECT earlier, later, verdict FROM json_each(?1) j CROSS JOIN related ON earlier = j.value
    AND later IN (SELECT later FROM related WHERE earlier = j.value
        ORDER BY verdict DESC, later DESC LIMIT {_MOST_LINKS})
    UNION ALL SELECT earlier, later, verdict FROM json_each(?1) j CROSS JOIN related ON later = j.value
    AND earlier IN (SELECT earlier FROM related CROSS JOIN items ON n = earlier
        WHERE later = j.value AND verdict = {Verdict.CHANGES}
        ORDER BY confirmed DESC, n DESC LIMIT {_MOST_LINKS})
    UNION ALL SELECT tail, head, {_DISPUTES} FROM json_each(?1) j CROSS JOIN edges ON tail = j.value
    AND kind = 'contradicts' AND head IN (SELECT head FROM edges CROSS JOIN items ON n = head
        WHERE tail = j.value AND edges.kind = 'contradicts'
        ORDER BY confirmed DESC, n DESC LIMIT {_MOST_LINKS})
"""  # noqa: S608 - only constants are put in


def _standing(row: Row) -> int:
    return 2 if row["confirmed"] else int(row["kind"] != "hearsay")


class _Web:
    """The changes around some hits, among the items that the view shows."""

    def __init__(self, view: View, hits: dict[int, Candidate]) -> None:
        self._view = view
        self.rows = {n: hit.row for n, hit in hits.items()}
        self._said: dict[int, tuple[int, int]] = {}
        self.changed_by: dict[int, set[int]] = defaultdict(set)
        self.changes: dict[int, set[int]] = defaultdict(set)
        self.continued_by: dict[int, set[int]] = defaultdict(set)
        self.updated_by: dict[int, set[int]] = defaultdict(set)  # perhaps
        seen: set[int] = set()
        frontier = set(hits)
        for _ in range(_ROUNDS):
            if not (frontier and self._follow(frontier)):
                break
            seen |= frontier
            frontier = {m for n in frontier for m in self._ahead(n)[:_MOST_BROUGHT]} - seen

    def _follow(self, numbers: set[int]) -> bool:
        tx = self._view.tx
        links = tx.rows(_LINKS, many(numbers))
        if not links:
            return False
        unknown = {n for link in links for n in link[:2]} - self.rows.keys()
        self.rows |= self._view.load(unknown)
        # What changed a hit may have been replaced since, and its successor then changes the hit.
        heirs = self._view.heirs(unknown - self.rows.keys())
        self.rows |= {row["n"]: row for row in heirs.values()}
        self._said |= times.last_said(tx, self.rows.keys() - self._said, self._view.window)
        for one, other, kind in links:
            if other in heirs and kind != _DISPUTES:
                other = heirs[other]["n"]
            if one == other or one not in self.rows or other not in self.rows:
                continue
            if kind == _DISPUTES:
                one, other = sorted((one, other), key=self._said.__getitem__)
            if self._said[one] > self._said[other]:
                continue
            if kind == Verdict.CONTINUES:
                self.continued_by[one].add(other)
            elif kind == Verdict.MAY_CHANGE:
                if _standing(self.rows[other]) >= _standing(self.rows[one]):
                    self.updated_by[one].add(other)
            else:
                self.changed_by[one].add(other)
                self.changes[other].add(one)
        return True

    def newest(self, numbers: Iterable[int]) -> list[int]:
        return sorted(numbers, key=self._said.__getitem__, reverse=True)

    def _ahead(self, n: int) -> list[int]:
        """What must come before an item: what outranks it, and then the newest."""
        rank = _standing(self.rows[n])
        later = (m for m in self.changed_by[n] if _standing(self.rows[m]) >= rank)
        firmer = (m for m in self.changes[n] if _standing(self.rows[m]) > rank)
        return sorted(self.newest({*later, *firmer}), key=lambda m: -_standing(self.rows[m]))

    def before(self, n: int, hits: Iterable[int]) -> list[int]:
        """What holds in an item's place, then the hits that came between."""
        reached: set[int] = set()
        due = self._ahead(n)
        while due:
            if (m := due.pop()) not in reached:
                reached.add(m)
                due += self._ahead(m)
        ranked = sorted(self.newest(reached), key=lambda m: -_standing(self.rows[m]))
        current = [m for m in ranked if not self._ahead(m)][:_MOST_BROUGHT]
        return [m for m in ranked if m in current or m in hits]


def arrange(view: View, ranked: list[Candidate], limit: int) -> list[Candidate] | None:
    """The hits in their new order, with those that they bring. None if nothing bears on any."""
    hits = {hit.row["n"]: hit for hit in ranked}
    web = _Web(view, hits)
    if not any(any(each.values()) for each in (web.changed_by, web.continued_by, web.updated_by)):
        return None
    placed: dict[int, Candidate] = {}
    for place, (n, hit) in enumerate(hits.items()):
        # A close contender that may be news goes first, but is neither brought nor marked.
        news = [m for m in web.updated_by[n] if m in hits and hits[m].score >= _CLOSE * hit.score]
        leading = [n] if web.changed_by[n] else [*web.newest(news)[:1], n]
        group = [each for m in leading for each in (*web.before(m, hits), m)]
        if "date" in hit.reasons and _standing(web.rows[group[0]]) <= _standing(hit.row):
            group.sort(key=lambda m: m not in hits or "date" not in hits[m].reasons)
        for m in group:
            reason = "later" if _standing(web.rows[m]) <= _standing(hit.row) else "outranks"
            _place(placed, hits.get(m) or Candidate(web.rows[m], 0, [reason]), hit.score)
        for m in (m for each in group for m in web.newest(web.changed_by[each])[:1]):
            if _standing(web.rows[m]) < _standing(web.rows[group[0]]):
                _place(placed, hits.get(m) or Candidate(web.rows[m], 0, ["later"]), hit.score)
        for m in web.newest(web.continued_by[n])[: place < _MOST_CONTINUED]:
            if m not in hits and not web.changed_by[m]:
                _place(placed, Candidate(web.rows[m], 0, ["same subject"]), hit.score)

    # What was brought never costs a confirmed hit its place.
    spare = [n for n in placed if not (n in hits and hits[n].row["confirmed"])]
    for n in spare[::-1][: max(len(placed) - limit, 0)]:
        del placed[n]
    ids = dict(
        view.tx.rows(
            "SELECT n, id FROM items WHERE n IN (SELECT value FROM json_each(?))", many(web.rows)
        )
    )
    for n, candidate in placed.items():
        candidate.changed_by = tuple(ids[m] for m in web.newest(web.changed_by[n]))
        candidate.changes = tuple(ids[m] for m in web.newest(web.changes[n]))
    return list(placed.values())


def _place(placed: dict[int, Candidate], candidate: Candidate, score: float) -> None:
    """An item takes the score of the hit that brought it, so that scores still fall in order."""
    placed.setdefault(candidate.row["n"], replace(candidate, score=score))
