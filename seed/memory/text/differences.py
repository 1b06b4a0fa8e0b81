"""What shows that two texts say different things, however alike their words are."""

import itertools
import re
import unicodedata

from seed.memory.text import languages, words
from seed.memory.text.statements import roles_anywhere

_SYMBOLS = frozenset({"Sm", "Sc", "So", "Sk", "No", "Nl"})  # the last two are as ½, ² and Ⅳ
# Punctuation that says something wherever it stands. So does every character that is a symbol.
_MARKS = frozenset("#%‰‱&@*/\\?¿؟§′″†‡")
# What is only punctuation elsewhere: "A-", "-ve", "- 5", "!=", 5'10", "(40)", and ":)".
_PLACED = re.compile(
    r"(?<=\w)[-–—](?!\w)|(?<!\w)[-–—](?=\w)|[-–—](?= ?[^\w\s]?\d)|(?<=\b\w )[-–—](?!\S| \w)"
    r"|!(?==|\w)|(?<=\d)['\"’”]|\((?=[\d.,]+\))|(?<=[:;])-?[()]|(?<=\w)_(?=\w)"
)
_DIGITS = re.compile(r"(?<!\w)[.,]\d+|-?\d+(?:[.,:/]\d+)*")
_UNIT = re.compile(r"\d[\s-]*([^\W\d_]+(?:/[^\W\d_]+)*)")
_LETTER = re.compile(r"(?<=\w )[A-HJ-Z]\b|\b[IVX]{2,}\b")  # vitamin A, type II
_LONGEST_SYMBOL = 3  # letters: in "mW" and "MW" the case is part of the unit
_OPPOSITES = ("un", "in", "im", "il", "ir", "dis", "non", "a", "anti", "не", "nie")
_SUFFIXES = re.compile(
    r"\b\w{1,30}(?:m[ıiuü]yor|less\b|-free\b)|[不没沒無无非未别別勿안못않없]|ない|ません|ไม่"
)
_CLAUSE = re.compile(r"[,;.!?](?:\s|$)")
_BOUNDS = {
    word: bound
    for bound, listed in {
        "more": "more over above exceeds least minimum min mehr über mindestens más più больше более",
        "less": "less fewer under below most maximum max weniger unter höchstens moins menos meno "
        "меньше менее",
        "before": "before until vor bis avant antes prima",
        "after": "after nach après después depois dopo после",
        "plus": "plus positive",
        "minus": "minus negative",
    }.items()
    for word in listed.split()
}


def is_repeat(one: str, other: str) -> bool:
    """Whether they differ only in spacing, a final stop, or case that means nothing."""
    return words.digest(one) == words.digest(other) and _units(one) == _units(other)


def _signs(text: str) -> list[str]:
    """Symbols, with the word or number before each, since "A+ and B" is not "A and B+"."""
    placed = {found.start() for found in _PLACED.finditer(text)}
    return [
        " ".join([*words.split(text[max(place - 20, 0) : place])[-1:], sign])
        if place and text[place - 1].isalpha()
        else sign
        for place, sign in enumerate(text)
        if place in placed or sign in _MARKS or unicodedata.category(sign) in _SYMBOLS
    ]


def _units(text: str) -> list[str]:
    """The word after each number, unless it is a small word such as "of"."""
    units = []
    for unit in _UNIT.findall(unicodedata.normalize("NFKC", text)):
        plain = unit.lower()
        if plain in ("am", "pm"):
            units.append(plain)
        elif len(unit) == 1 or plain == "in" or plain not in words.STOP:
            is_symbol = len(unit) <= _LONGEST_SYMBOL or "/" in unit
            units.append(unit if is_symbol else plain.removesuffix("s"))
    return units


def _numbers(text: str, plain: list[str]) -> list[str]:
    spelled = [word for word in map(languages.fold, plain) if "number" in roles_anywhere(word)]
    bounds = [_BOUNDS[word] for word in words.split(text) if word in _BOUNDS]
    counted = re.findall("[〇零一二两兩三四五六七八九十百千万萬億亿半]", text)
    return [*_DIGITS.findall(text), *spelled, *counted, *bounds]


def _negations(text: str) -> list[str]:
    """What each negation applies to, since "bad, isn't it?" is not "not bad, is it?"."""
    negated = _SUFFIXES.findall(text.lower())
    for clause in _CLAUSE.split(text):
        plain = [languages.fold(word) for word in words.uncontracted(clause)]
        denying = ["not" in roles_anywhere(word) for word in plain]
        negated += ["ended" for word in plain if "ended" in roles_anywhere(word)]
        for is_denial, run in itertools.groupby(
            itertools.dropwhile(lambda pair: not pair[1], zip(plain, denying, strict=True)),
            key=lambda pair: pair[1],
        ):
            following = [word.removesuffix("s") for word, _ in run if word not in words.IGNORED]
            negated += ["not"] if is_denial else following
    return negated


def _are_opposites(one: list[str], other: list[str]) -> bool:
    """As "safe" and "unsafe" are."""
    ours, theirs = set(one) - set(other), set(other) - set(one)
    return any(
        prefix + word in longer
        for shorter, longer in ((ours, theirs), (theirs, ours))
        for word in shorter
        for prefix in _OPPOSITES
        if len(word) > 3
    )


def _names(text: str) -> set[str]:
    # The first word counts too: "Ana" and "Eva" cannot be told from "Likes" and "Enjoys".
    capitalised = (word for word in re.findall(r"\w+", text) if word[0].isupper())
    return {word for name in capitalised for word in words.split(name)} - words.STOP - words.IGNORED


def in_measure(one: str, other: str) -> str | None:
    """Whether they differ in a number, a sign or a unit."""
    if _DIGITS.findall(one) != _DIGITS.findall(other):
        return "numbers"
    if _signs(one) != _signs(other) or _LETTER.findall(one) != _LETTER.findall(other):
        return "signs"
    return "units" if _units(one) != _units(other) else None


def between(one: str, other: str) -> str | None:
    """Why two texts must never merge, if a reason shows in their words."""
    if is_repeat(one, other):
        return None
    if reason := in_measure(one, other):
        return reason
    ours, theirs = (words.split(text) for text in (one, other))
    if _negations(one) != _negations(other) or _are_opposites(ours, theirs):
        return "negation"
    if _numbers(one, ours) != _numbers(other, theirs):
        return "numbers"
    names = {name.removesuffix("s") for name in _names(one) | _names(other)}
    first, second = (
        [word.removesuffix("s") for word in plain if word.removesuffix("s") in names]
        for plain in (ours, theirs)
    )
    return "names" if list(dict.fromkeys(first)) != list(dict.fromkeys(second)) else None
