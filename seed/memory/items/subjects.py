"""Finds the items that are on the same subject as a new one, and notes which would change which.

This is done as an item is written, so that recall only looks the result up. Each pair is judged in
both orders, since either item may be said again later. Both tables are derived from the texts alone:
they go when their items go, and are made again for items that come from another store.
"""

import math
import re
import zlib
from collections import Counter

from seed.memory.store.database import Row, Transaction, many
from seed.memory.text import comparing, differences, languages, statements, words
from seed.memory.text.comparing import Verdict
from seed.memory.text.statements import TOPICS, Statement

_KINDS = ("claim", "hearsay", "goal", "summary")
_KEY_LETTERS = 4  # of a stem: few enough that a wrong guess at the language gives the same key
_MOST_KEYS = 16
_LOOK_BACK = 48  # items for each key: the confirmed ones, then the newest
_MOST_COMPARED = 5
# What may stand before a colon in a text that is still about the participant.
_PARTICIPANT = frozenset({"user", "human", "me", "update", "correction", "note", "edit"})
_DAY = re.compile(r"(?: › )?(?<!\d)\d{4}[-_.]\d\d[-_.]\d\d(?!\d)")
# How an entry of a note says whom it is about: a table's row by its first cell, a link, a list item
# with others nested in it, or a name before a colon.
_ENTRY = re.compile(
    r"(?P<column>[^:;\n]{1,40}): (?P<cell>[^;\n]{1,80}); [^:;\n]{1,40}:"
    r"|\[\[(?P<link>[^\]\n]{1,80})\]\]"
    r"|(?P<name>[^:\n]{1,40})(?::\W|\n\s+[-*+\d])"
)

_ITEMS = (
    "SELECT items.*, substr(text, 1, ?) AS text FROM json_each(?) j "
    "CROSS JOIN main.items ON n = j.value CROSS JOIN main.contents ON item = n "
    "WHERE status IN ('active', 'superseded') AND NOT abstract"
)


def note(tx: Transaction, n: int) -> list[Row]:
    """Compare an item with the others. Returns those that it contradicts word for word."""
    new = tx.row(_ITEMS, statements.LONGEST + 1, many([n]))
    if not new or new["kind"] not in _KINDS or len(new["text"]) > statements.LONGEST:
        return []
    voice, text = _voice(new)
    if voice == "assistant":  # half of an imported chat, and no word of the participant's
        return []
    statement = statements.read(text, is_chat=bool(new["speaker"]))
    keys, needed = _keys(statement), _needed(statement)
    if not keys:
        return []
    contradicted = []
    for row in tx.rows(_ITEMS, statements.LONGEST, many(_candidates(tx, n, keys, needed))):
        other_voice, other_text = _voice(row)
        if voice != other_voice or (row["kind"] == "goal") != (new["kind"] == "goal"):
            continue
        if any(len({of(text), of(other_text)} - {""}) > 1 for of in (_note, _entry)):
            continue
        other = statements.read(other_text, is_chat=bool(row["speaker"]))
        ours, theirs = statements.in_one_language(statement, other)
        is_opposite = comparing.contradict(ours, theirs) and not differences.in_measure(
            text, other_text
        )
        for pair, order in (((row["n"], n), (theirs, ours)), ((n, row["n"]), (ours, theirs))):
            verdict = Verdict.CHANGES if is_opposite else comparing.verdict(*order)
            # Every reply continues something, and recall brings a turn's neighbours already.
            if verdict == Verdict.CHANGES or (
                verdict is not None and not (voice and new["speaker"])
            ):
                tx.run("INSERT OR IGNORE INTO related VALUES (?, ?, ?)", *pair, verdict.value)
        if is_opposite and not _is_talk(new, ours):
            contradicted.append(row)
    tx.run(
        "INSERT OR IGNORE INTO subjects SELECT value, ?, ?, ? FROM json_each(?)",
        *(new["confirmed"], n, needed, many(keys)),
    )
    return contradicted


def _voice(row: Row) -> tuple[str, str]:
    """Who speaks, if not the participant, and the text without that name."""
    speaker, text = row["speaker"] or "", row["text"] if row["speaker"] else _undated(row["text"])
    if "›" in (note := _note(text)):
        return note, text.partition(" — ")[2]
    if speaker and speaker == words.speaker(text):
        roles = {role for word in speaker.split() for role in _roles(word)}
        if roles & (TOPICS | {"single"}):  # a label, as in "Address: 4 Elm Road"
            return "", text
        text = text.replace("：", ":", 1).partition(":")[2]
    return "" if speaker.casefold() in _PARTICIPANT else speaker.casefold(), text


def _note(text: str) -> str:
    """The name and headings with which an imported note begins, up to its dash."""
    prefix, dash, _ = text.partition(" — ")
    return prefix.casefold() if dash else ""


def _undated(text: str) -> str:
    """A diary's notes are named by their days, and go on with one subject."""
    prefix, dash, body = text.partition(" — ")
    if not dash or not _DAY.search(prefix):
        return text
    prefix = _DAY.sub("", prefix).strip(" ›")
    return f"{prefix} — {body}" if prefix else body


def _entry(text: str) -> str:
    """Whom an entry is about, in a note that lists several people."""
    found = _ENTRY.match(text.partition(" — ")[2] or text)
    if not found:
        return ""
    column = {role for word in words.split(found["column"] or "") for role in _roles(word)}
    if column & TOPICS or ("single" in column and any(map(str.isdigit, found["cell"]))):
        return ""  # "Address: 4 Elm Road; …" gives a value, where "Name: Ines; …" says whose
    name = words.split(_DAY.sub("", found[found.lastgroup or 0]))
    if found["name"]:
        is_label = any(_roles(word) & (TOPICS | {"single", "now", "new"}) for word in name)
        if is_label or not found["name"].istitle() or " ".join(name) in _PARTICIPANT:
            return ""
    return " ".join(name)


def _roles(word: str) -> set[str]:
    return statements.roles_anywhere(languages.fold(word))


def _is_talk(row: Row, statement: Statement) -> bool:
    """A turn records what was said, and disputes nothing. "Diet: eats meat" only looks like one.

    A diary's entry likewise records one day.
    """
    speaker = row["speaker"]
    if not speaker:
        return bool(_undated(row["text"]) != row["text"])
    return speaker != words.speaker(row["text"]) or speaker == "user" or "i" in statement.roles


def _keys(statement: Statement) -> dict[int, bool]:
    """A key for each topic and word, with whether it is a topic's."""
    topics = sorted({role for clause in statement.clauses for role in clause.roles & TOPICS})
    names = {f"#{topic}": True for topic in topics}
    names |= {term.stem[:_KEY_LETTERS]: False for term in statement.terms}
    return {zlib.crc32(name.encode()): names[name] for name in list(names)[:_MOST_KEYS]}


def _needed(statement: Statement) -> int:
    """How many words another item must share with this one to be worth comparing."""
    least = 1 + statement.is_long
    fewest = min(
        (
            math.ceil(
                len(clause.terms) / (5 if clause.roles & {"ended", "now", "new", "single"} else 2.5)
            )
            for clause in statement.clauses
        ),
        default=1,
    )
    return max(least, fewest)


def _candidates(tx: Transaction, n: int, keys: dict[int, bool], needed: int) -> list[int]:
    """The items that share most, with rare words counting for more."""
    shared: Counter[int] = Counter()
    scores: dict[int, float] = {}
    enough, confirmed = {}, set()
    for key, is_topic in keys.items():
        found = tx.rows(
            "SELECT item, needed, confirmed FROM subjects WHERE key = ? AND item != ? "
            "ORDER BY confirmed DESC, item DESC LIMIT ?",
            *(key, n, _LOOK_BACK),
        )
        worth = 1 / math.sqrt(len(found) + 1)
        for item, theirs, is_confirmed in found:
            shared[item] += _MOST_KEYS if is_topic else 1
            scores[item] = scores.get(item, 0) + worth + is_topic
            enough[item] = theirs if theirs < needed else needed
            if is_confirmed:
                confirmed.add(item)
    ranked = sorted((m for m in shared if shared[m] >= enough[m]), key=lambda m: (-scores[m], -m))
    # However many texts a model writes, they cannot crowd out a confirmed one.
    vouched = [m for m in ranked if m in confirmed]
    return list({*ranked[:_MOST_COMPARED], *vouched[:_MOST_COMPARED]})
