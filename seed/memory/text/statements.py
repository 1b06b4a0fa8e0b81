"""A short text read as a statement: its clauses, their telling words, and which are denied.

The reading goes by the word lists in `statements.toml`, and knows no grammar. Nothing here caches a
text, since no cache would go dark with the store.
"""

import functools
import itertools
import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import resources
from typing import NamedTuple

from seed.memory.text import languages

LONGEST = 600  # characters: a longer text says too many things to be changed by one other
TOPICS = frozenset({"home", "job", "phone", "study", "car", "bond", "diet"})
VALUES = frozenset({"day", "time", "colour", "number"})
_LONGEST_CLAUSE = 12  # telling words; twice as many characters where words are not spaced
_SHORT = 7  # telling words in a text that says one thing
_MOST_CLAUSES = 8
_START = 3  # letters, which every entry with a star has
# The roles of words that say what a clause is about, and of those that do not.
_TELLING = TOPICS | VALUES | {"kin", "common", "many", "single", "versus", "name"}
_SILENT = frozenset(
    {
        "not",
        "ended",
        "longer",
        "against",
        "wish",
        "now",
        "new",
        "also",
        "break",
        "light",
        "is",
        "at",
    }
)
_SAID_OF_HEAD = TOPICS | {"at", "is", "common", "not", "ended", "against"}
_VERB_LAST = ("ja", "tr", "hi")  # where what comes first need not be the subject
_PRONOUNS = frozenset({"he", "she", "i"})
_UNSPACED = "\u0e00-\u0e7f\u3005\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_LETTER = f"(?:[^\\W_{_UNSPACED}]|[\u0900-\u0963\u0980-\u0dff])"  # with the vowel signs of India
_TOKEN = re.compile(
    r"(?P<code>[\w.+-]{1,64}@[\w.-]+\w|[-+<>≤≥]?\d+(?:[.,:/-]\d+)*)"
    rf"|(?P<word>{_LETTER}+(?:[+#]+|-(?!\S))?)|(?P<run>[{_UNSPACED}]+)"
    r"|(?P<stop>[,;!?\n、。،؟]|(?<!\b[A-Z][a-z])(?<!\bMrs)\.(?!\S))|(?P<is>[:=]|\s[—–]\s)"
)
_POINTS = re.compile("[\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670]")
_IRREGULAR = {"won't": "will not", "can't": "can not", "shan't": "shall not", "ain't": "is not"}
# "Went" is negated as "did not go".
_PAST = """went:go ate:eat drank:drink took:take saw:see met:meet paid:pay told:tell gave:give
    made:make knew:know slept:sleep drove:drive spoke:speak sent:send won:win"""
_PRESENT = dict(pair.split(":") for pair in _PAST.split())
_CONTRACTION = re.compile(r"\b(?:won't|can't|shan't|ain't)|n't\b", re.I)
_KATAKANA = re.compile("[\u30a0-\u30ff]+")
# Negation inside a word. What is left when the match is replaced is the word as it is affirmed.
_AFFIXES = {
    "tr": (re.compile(r"(?<=\w)m([iu]yor\w*)$"), r"\1"),
    "cs": (re.compile(r"^ne(?=\w{2,}[aeiy]m?$)"), ""),
    "fa": (re.compile("^ن(?=مي)"), ""),
}

Roles = frozenset[str]
_NONE: Roles = frozenset()


@dataclass(eq=False)
class Term:
    """A telling word."""

    stem: str = field(repr=False)
    roles: Roles
    lead: str = field(repr=False)
    """The preposition before it, "is" after a copula, or nothing."""
    weight: float = 1.0


@dataclass
class Clause:
    terms: list[Term] = field(default_factory=list)
    roles: set[str] = field(default_factory=set)
    head: list[Term] = field(default_factory=list)
    """Whom or what it is about: the terms before anything that is said of them."""

    @property
    def is_denied(self) -> bool:
        return not self.roles.isdisjoint(("not", "ended", "against"))


@dataclass
class Statement:
    text: str = field(repr=False)
    language: str
    evidence: int
    clauses: list[Clause]
    roles: set[str]

    is_chat: bool
    is_long: bool

    @functools.cached_property
    def terms(self) -> list[Term]:
        return [term for clause in self.clauses for term in clause.terms]


@dataclass(frozen=True)
class _Lexicon:
    """Each entry's roles, by language."""

    whole: dict[str, dict[str, Roles]]
    starts: dict[str, list[tuple[str, dict[str, Roles]]]]  # by their first letters
    openers: frozenset[str]  # the first words of phrases
    order: dict[str, int]


class _Token(NamedTuple):
    kind: str
    written: str
    folded: str


@functools.cache
def _lexicon() -> _Lexicon:
    table = tomllib.loads(
        resources.files(__package__).joinpath("statements.toml").read_text("utf-8")
    )
    whole: dict[str, dict[str, Roles]] = defaultdict(dict)
    starts: dict[str, dict[str, Roles]] = defaultdict(dict)
    for code, lists in table.items():
        for role, entries in lists.items():
            for entry in languages.fold(entries).split():
                found = starts[entry[:-1]] if entry.endswith("*") else whole[entry]
                found[code] = found.get(code, _NONE) | {role}
    for code in table.keys() & languages.known().keys():
        for word in languages.fold(" ".join(languages.known()[code].function)).split():
            whole[word].setdefault(code, frozenset({"light"}))
    openers = frozenset(entry.partition("_")[0] for entry in whole if "_" in entry)
    by_start = defaultdict(list)
    for start, roles in starts.items():
        by_start[start[:_START]].append((start, roles))
    return _Lexicon(dict(whole), dict(by_start), openers, {c: n for n, c in enumerate(table)})


def _entries(word: str) -> dict[str, Roles]:
    lexicon = _lexicon()
    found = lexicon.whole.get(word, {})
    for start, more in lexicon.starts.get(word[:_START], ()):
        if word.startswith(start):
            found = found | {code: roles | found.get(code, _NONE) for code, roles in more.items()}
    return found


def roles_anywhere(word: str) -> set[str]:
    """The roles that a folded word has in any language."""
    return {role for roles in _entries(word).values() for role in roles}


def _cut(run: str) -> Iterator[str]:
    """Text without spaces, as the listed words, loanwords in katakana, and single characters."""
    whole, start = _lexicon().whole, 0
    while start < len(run):
        loan = _KATAKANA.match(run, start)
        known = (run[start : start + length] for length in range(7, 1, -1))
        word = loan[0] if loan else next((each for each in known if each in whole), run[start])
        yield word
        start += len(word)


def _tokens(text: str) -> list[_Token]:
    text = _POINTS.sub("", unicodedata.normalize("NFKC", text)).replace("’", "'")
    text = _CONTRACTION.sub(lambda found: _IRREGULAR.get(found[0].lower(), " not"), text)
    tokens = []
    for found in _TOKEN.finditer(text):
        if found.lastgroup == "run":
            tokens += [_Token("character", word, word) for word in _cut(found[0])]
        elif folded := languages.fold(found[0]):
            tokens.append(_Token(found.lastgroup or "", found[0], folded))
    return tokens


def _language(tokens: list[_Token], entries: list[dict[str, Roles]]) -> tuple[str, int]:
    """The language that knows most of the words, and how many. A negation breaks a tie."""
    known = Counter(itertools.chain.from_iterable(entries))
    for token in tokens:
        if token.kind == "character" and "\u3040" <= token.folded[0] <= "\u30ff":
            known["ja"] += 2
        if token.folded.endswith(("iyor", "uyor", "yorum")):
            known["tr"] += 1
    letters = {
        letter for token in tokens if not token.written.isascii() for letter in token.written
    }
    if letters:
        known.update(code for code, each in languages.known().items() if letters & each.letters)
    order = _lexicon().order
    most = max((count for code, count in known.items() if code in order), default=0)
    best = [code for code in order if known.get(code, 0) == most]
    denying = (code for code in best if any("not" in each.get(code, ()) for each in entries))
    return next(denying, best[0]) if len(best) > 1 else best[0], most


def _labelled(
    tokens: list[_Token], entries: list[dict[str, Roles]], code: str
) -> Iterator[tuple[_Token, Roles]]:
    """Each word or phrase with its roles. A phrase ends in the role of its last word, if that leads."""
    lexicon, place = _lexicon(), 0
    while place < len(tokens):
        token, roles, length = tokens[place], entries[place].get(code, _NONE), 1
        for size in (4, 3, 2) if token.folded in lexicon.openers else ():
            phrase = "_".join(each.folded for each in tokens[place : place + size])
            if place + size <= len(tokens) and code in lexicon.whole.get(phrase, {}):
                roles, length = lexicon.whole[phrase][code] | roles & {"now"}, size
                break
        if code in _AFFIXES and "not" not in roles:
            pattern, affirmed = _AFFIXES[code]
            word, count = pattern.subn(affirmed, token.folded)
            if count:
                yield token, frozenset({"not"})
                roles = _entries(word).get(code, _NONE)
            token = _Token(token.kind, word if count else token.folded, word)
        yield token, roles
        place += length
        if length > 1 and (leads := entries[place - 1].get(code, _NONE) & {"at", "is"}):
            yield tokens[place - 1], leads


def _is_telling(token: _Token, roles: Roles) -> bool:
    if roles & _TELLING:
        return True
    is_ending = token.kind == "character" and "\u3040" <= token.folded[0] <= "\u309f"
    return not (roles & _SILENT or roles & _PRONOUNS or is_ending)


def _weight(token: _Token, roles: Roles) -> float:
    if roles & {"common", "time", "day"}:
        return 0.3
    return 0.5 if token.kind == "character" and len(token.folded) == 1 and not roles else 1.0


def _clauses(labelled: Iterator[tuple[_Token, Roles]], code: str) -> list[Clause]:
    clauses, lead, is_head, is_first = [Clause()], "", True, True
    for token, roles in labelled:
        clause = clauses[-1]
        if token.kind == "stop" or "break" in roles:
            if token.written in "?؟":
                clause.terms.clear()  # a question states nothing
            # A list or an aside, as in "no fish and meat" or "No longer, sadly, eats", is one clause.
            if clause.terms or token.written in ".!?。":
                clauses.append(Clause())
            lead, is_head, is_first = "", True, is_first or token.written in ".!?\n"
            continue
        is_capital = token.written[0].isupper() and not is_first
        if token.kind == "code":
            roles = frozenset({"number"})
        elif token.kind == "is":
            roles = frozenset({"is"})
        elif is_capital and len(token.folded) == 1 and "i" not in roles:
            roles = frozenset({"name"})  # vitamin A
        elif is_capital and not roles and (code != "de" or lead):  # German capitalises each noun
            roles = frozenset({"name"})
        elif token.written[0].isupper() and not roles and not clause.terms:
            roles = frozenset({"opens"})  # perhaps a name
        is_first = False
        if roles & {"not", "ended"} == {"ended"} and "not" in clause.roles and not clause.terms:
            clause.roles.remove("not")  # "has not stopped smoking"
            roles -= {"ended"}
            roles |= {"also"}
        clause.roles |= roles
        if roles & _SAID_OF_HEAD or ("now" in roles and clause.terms):
            if is_head and code in _VERB_LAST and "is" not in roles:
                clause.head = [term for term in clause.head if "kin" in term.roles]
            is_head = False
        if _is_telling(token, roles):
            stem = token.written.lower() if token.kind == "word" else token.folded
            clause.terms.append(Term(stem, roles, lead, _weight(token, roles)))
            if is_head:
                clause.head.append(clause.terms[-1])
            lead = ""
        if roles & {"is", "at"}:
            lead = "is" if "is" in roles else token.folded
    return clauses


def read(text: str, language: str | None = None, *, is_chat: bool = False) -> Statement:
    """`language` overrules the guess, which a very short text leaves open.

    Most of a long turn of a chat is no claim. Only its short clauses with "I" or "my" are kept.
    """
    tokens = _tokens(text)
    entries = [_entries(token.folded) for token in tokens]
    code, evidence = (language, 0) if language else _language(tokens, entries)
    every = _clauses(_labelled(tokens, entries, code), code)
    for clause in every:
        if {"not", "longer"} <= clause.roles:
            clause.roles.add("ended")
    clauses = [c for c in every if 0 < sum(term.weight for term in c.terms) <= _LONGEST_CLAUSE]
    is_long = sum(term.weight for clause in every for term in clause.terms) > _SHORT
    if is_chat and (is_long or len(clauses) > 2):
        clauses, is_long = [c for c in clauses if "i" in c.roles and len(c.terms) < _SHORT], True
    roles = {role for clause in every for role in clause.roles}
    statement = Statement(text, code, evidence, clauses[:_MOST_CLAUSES], roles, is_chat, is_long)
    terms = statement.terms
    plain = [_PRESENT.get(term.stem, term.stem) for term in terms]
    stems = languages.stem(code, plain) if code in languages.known() else map(languages.fold, plain)
    for term, stem in zip(terms, stems, strict=True):
        term.stem = stem or term.stem
    return statement


def in_one_language(one: Statement, other: Statement) -> tuple[Statement, Statement]:
    """Both, read in the language for which either gives the most evidence."""
    if one.language == other.language:
        return one, other
    if one.evidence > other.evidence:
        return one, read(other.text, one.language, is_chat=other.is_chat)
    return read(one.text, other.language, is_chat=one.is_chat), other
