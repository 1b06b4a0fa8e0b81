"""Whether one statement, said later, changes another.

Four signs count, in clauses that are about the same person or thing:

1. One denies what the other affirms: "Drinks coffee", then "Gave up coffee".
2. Both give a value to a topic that has one at a time: "Lives in Leeds", then "Moved to Ghent".
3. The later says that it is a change: "Rent is 850", then "The rent went up to 925".
4. They differ only in a value: "The code is 4821", then "The code is 7730".
"""

import itertools
from collections.abc import Iterable
from enum import IntEnum

from seed.memory.text.statements import TOPICS, VALUES, Clause, Statement, Term


class Verdict(IntEnum):
    """Stored by its number."""

    CONTINUES = 0
    MAY_CHANGE = 1  # too little shows to mark either item, but the later is the better first hit
    CHANGES = 2


_ONLY_STATES = {"bond", "diet"}  # "eats beef" does not displace "eats pork", but "is vegan" does


def verdict(earlier: Statement, later: Statement) -> Verdict | None:
    """None if nothing shows that they are on the same subject."""
    if _other_people(earlier, later):
        return None
    # The more that two texts say, the more they share by chance.
    least = (0.1, 1, 1.3)[earlier.is_long + later.is_long]
    is_chatty = any(each.is_chat and each.is_long for each in (earlier, later))
    is_possible = False
    for pair in itertools.product(earlier.clauses, later.clauses):
        if not (pair[0].head or pair[1].head) and _rival_heads(
            earlier.clauses[0], later.clauses[0]
        ):
            continue  # "Ana is tall and lives in Rome", "Eva is short and lives in Milan"
        old, new = _without_subject(*pair)
        shared = _shared(old.terms, new.terms)
        is_near = _weight(shared) >= least
        if not (is_near or old.roles & new.roles & TOPICS) or _other_heads(
            old, new, earlier, later
        ):
            continue
        if is_near and _reverses(old, new, shared):
            return Verdict.CHANGES
        if "also" in new.roles or "wish" in new.roles - old.roles:
            continue
        if _takes_topic(old, new, later):
            return Verdict.CHANGES
        if is_chatty and _strong(shared) < 2 and "single" not in old.roles & new.roles:
            continue
        if is_near and (_announces(old, new, later, shared) or _gives_other_value(old, new)):
            return Verdict.CHANGES
        is_possible = is_possible or _may_change(old, new, shared)
    if is_possible:
        return Verdict.MAY_CHANGE
    shared = _shared(earlier.terms, later.terms)
    cover = _weight(shared) / max(_weight(earlier.terms), 1)
    is_covered = cover >= 0.7 or (cover >= 0.5 and _strong(shared) >= 2)
    return Verdict.CONTINUES if is_covered and not _numbered_apart(earlier, later) else None


def _without_subject(old: Clause, new: Clause) -> tuple[Clause, Clause]:
    """A name that opens both says nothing of their subject: "Ana swims", "Ana now has a cat"."""
    count = 0
    for ours, theirs in zip(old.head, new.head, strict=False):
        if ours.stem != theirs.stem or len(_with((ours, theirs), "opens", "name", "kin")) < 2:
            break
        count += 1
    if not 0 < count < min(len(old.terms), len(new.terms)):
        return old, new
    ours, theirs = old.terms[count], new.terms[count]
    if ours.lead == theirs.lead != "" or (ours.roles & VALUES and theirs.roles & VALUES):
        return old, new  # it is the subject itself that has another value: "Rent is now 925"
    return (
        Clause(old.terms[count:], old.roles, old.head[count:]),
        Clause(new.terms[count:], new.roles, new.head[count:]),
    )


def _may_change(old: Clause, new: Clause, shared: list[Term]) -> bool:
    if _rival_heads(old, new) or not _own(old.terms, new.terms):
        return False
    if _is_news(new):
        return _strong(shared) >= 1 or (bool(old.roles & new.roles & TOPICS) and not new.head)
    lost = _own(old.terms, new.terms)[0]
    is_other = "past" in old.roles | new.roles or "many" in old.roles or _is_label(lost, old)
    return not is_other and _strong(shared) >= 1 and _alike(old.terms[0], new.terms[0])


def contradict(one: Statement, other: Statement) -> bool:
    """Whether they have the same telling words in the same order, and just one negates some."""
    ours, theirs = (
        [(term, clause.is_denied) for clause in each.clauses for term in clause.terms]
        for each in (one, other)
    )
    return (
        len(ours) == len(theirs)
        and "not" in one.roles | other.roles
        and not _other_people(one, other)
        and all(_alike(a, b) for (a, _), (b, _) in zip(ours, theirs, strict=True))
        and any(a != b for (_, a), (_, b) in zip(ours, theirs, strict=True))
    )


def _alike(one: Term, other: Term) -> bool:
    """Stemmers leave some endings on, as in "raucht" beside "rauch"."""
    if one.stem[:4] != other.stem[:4] or one.stem == other.stem:
        return one.stem == other.stem
    short, long = sorted((one.stem, other.stem), key=len)
    is_exact = "number" in one.roles or "name" in one.roles & other.roles or not long.isalpha()
    return (
        not is_exact and len(short) >= 4 and len(long) - len(short) <= 2 and long.startswith(short)
    )


def _shared(terms: Iterable[Term], others: list[Term]) -> list[Term]:
    return [term for term in terms if any(_alike(term, other) for other in others)]


def _own(terms: Iterable[Term], others: list[Term]) -> list[Term]:
    return [term for term in terms if not any(_alike(term, other) for other in others)]


def _weight(terms: Iterable[Term]) -> float:
    return sum(term.weight for term in terms)


def _with(terms: Iterable[Term], *roles: str) -> list[Term]:
    return [term for term in terms if not term.roles.isdisjoint(roles)]


def _strong(terms: Iterable[Term]) -> float:
    """The weight of the words that can name a subject."""
    return _weight(t for t in terms if t.roles.isdisjoint(VALUES | {"common", "versus"}))


def _other_people(one: Statement, other: Statement) -> bool:
    ours, theirs = (each.roles & {"he", "she"} for each in (one, other))
    return bool(ours and theirs and not ours & theirs)


def _other_heads(old: Clause, new: Clause, earlier: Statement, later: Statement) -> bool:
    """Whether one is about a relative whom the other does not mention."""
    return bool(_own(_whose(old, earlier), later.terms) or _own(_whose(new, later), earlier.terms))


def _whose(clause: Clause, statement: Statement) -> list[Term]:
    """The relative with whom a clause begins or, if it has no subject of its own, its text."""
    head = clause.head or statement.clauses[0].head or statement.terms[:1]
    return _with(head[:3], "kin")


def _numbered_apart(earlier: Statement, later: Statement) -> bool:
    ours, theirs = (_with(each.terms, "number", "name") for each in (earlier, later))
    return bool(_own(ours, later.terms) and _own(theirs, earlier.terms))


def _rival_heads(old: Clause, new: Clause) -> bool:
    """Whether each begins with something that the other lacks, as with "Ana" and "Eva"."""
    return bool(_own(old.head[:1], new.terms) and _own(new.head[:1], old.terms))


def _reverses(old: Clause, new: Clause, shared: list[Term]) -> bool:
    if old.is_denied == new.is_denied or _rival_heads(old, new):
        return False
    if "past" in new.roles and "ended" not in new.roles and new.is_denied:
        return False  # one day without it
    if _own(new.head, old.terms) and len(_with(shared, *TOPICS)) == len(shared):
        return False  # "the boiler no longer works"
    if _with(old.terms, "name") and _with(new.terms, "name") and not _with(shared, "name", "opens"):
        return False  # "lives in Leeds", "no longer lives in York"
    denied, affirmed = (old, new) if old.is_denied else (new, old)
    cover = _weight(_shared(denied.terms, affirmed.terms)) / _weight(denied.terms)
    if "ended" in new.roles:
        return cover == 1 or (_strong(shared) >= 1 and cover >= 1 / 3)
    # "Has no dog" is not changed by "Likes dogs", nor by all else that mentions one.
    if _own(_with(affirmed.terms, "many"), denied.terms) and "against" not in denied.roles:
        return False
    is_marked = bool(new.roles & {"now", "new"})
    return cover >= 0.6 and (is_marked or _weight(shared) / _weight(affirmed.terms) >= 0.2)


def _takes_topic(old: Clause, new: Clause, later: Statement) -> bool:
    topics = old.roles & new.roles & TOPICS
    if not topics or _own(new.head, old.terms):
        return False
    if "now" not in new.roles and ("past" in new.roles or {"new", "common"} <= new.roles):
        return False  # "used to live in York", "the car needs new tyres"
    # A name may go on as "she". Without a pronoun, the later one is about the participant.
    if _own(old.head, new.terms) and not (len(old.head) == 1 and later.roles & {"he", "she"}):
        return False
    states = [_with(_with(each.terms, *topics), "state") for each in (old, new)]
    if _own(states[1], old.terms) and "not" not in new.roles:
        return "not" not in old.roles
    if _own(states[0], new.terms) and not new.is_denied:
        return _is_news(new) or not topics & _ONLY_STATES
    if topics & _ONLY_STATES or old.is_denied:
        return False
    was, now = (
        [t for t in _own(each.terms, each.head) if t.roles.isdisjoint(topics | {"day", "time"})]
        for each in (old, new)
    )
    if new.is_denied:
        return not now or bool(_shared(now, was))
    lost, gained = _own(was, now), _own(now, was)
    if "phone" in topics:
        return bool(_with(lost, "number") and _with(gained, "number"))
    if _is_news(new) and not now:
        return True
    if not (lost and gained) or (
        _with(was, "name") and not _with(lost, "name") and not _is_news(new)
    ):
        return False
    if _is_news(new):
        return bool(_with(lost, "name") or not _shared(_with(was, "name"), now))
    are_named = bool(_with(lost, "name")), bool(_with(gained, "name"))
    return all(are_named) or (not any(are_named) and was[0].lead == now[0].lead != "")


def _is_news(clause: Clause) -> bool:
    return bool(clause.roles & {"now", "new", "ended"})


def _announces(old: Clause, new: Clause, later: Statement, shared: list[Term]) -> bool:
    if not new.roles & {"now", "new"} or old.is_denied or new.is_denied or _rival_heads(old, new):
        return False
    if not (_own(old.terms, later.terms) and _own(new.terms, old.terms)):
        return False
    if _alike(old.terms[0], new.terms[0]):
        return "now" in new.roles or "many" not in old.roles
    if len(_with(shared, "name")) == len(shared):  # "switched from Slack", but not "Tom started"
        return "now" in new.roles and not _shared(new.head, shared)
    if "now" not in new.roles:
        return _strong(shared) >= 2
    has_new_value = any(_with(old.terms, role) and _with(new.terms, role) for role in VALUES)
    return _strong(shared) >= 1 and (has_new_value or _weight(shared) >= _weight(old.terms) / 3)


def _gives_other_value(old: Clause, new: Clause) -> bool:
    roles = old.roles | new.roles
    if old.is_denied or new.is_denied or "past" in roles:
        return False
    is_count = "number" in old.terms[0].roles & new.terms[0].roles
    if not (is_count or _alike(old.terms[0], new.terms[0])) or roles & {"many", "single"} == {
        "many"
    }:
        return False
    lost, gained = _own(old.terms, new.terms), _own(new.terms, old.terms)
    if not (lost and gained):
        return False
    if all(term.roles & VALUES for term in lost + gained):
        kinds = ({role for term in each for role in term.roles & VALUES} for each in (lost, gained))
        return (
            len(lost) < len(old.terms)
            and bool(set.intersection(*kinds))
            and not _is_label(lost[0], old)
        )
    frame = old.terms[: old.terms.index(lost[0])]
    if len(frame) != new.terms.index(gained[0]):
        return False
    if _with(frame, "single"):
        return not _own(old.head, new.terms) or bool(_with(frame[:1], "common"))
    are_named = "name" in lost[0].roles & gained[0].roles
    return lost[0].lead == gained[0].lead != "" and are_named and _strong(frame) >= 1


def _is_label(value: Term, clause: Clause) -> bool:
    """Whether a number says which thing is meant, as in "Locker 12 is free"."""
    if "number" not in value.roles or value.lead:
        return False
    following = clause.terms[clause.terms.index(value) + 1 :]
    if not following:
        return "single" not in clause.roles
    return bool(following[0].lead) and value in clause.head
