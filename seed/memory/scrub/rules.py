"""Take identity, place and rare identifiers out of a text. A person confirms what is left.

The rules prefer removing too much to removing too little.
"""

import functools
import ipaddress
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field

from mnemonic import Mnemonic

from seed.memory import limits
from seed.memory.text import words

LONGEST = 4000  # characters: a primitive is short, and a person has to read all of it

Span = tuple[int, int, str]
Finder = Callable[[str], Iterable[Span]]

WORD = re.compile(r"[^\W\d_](?:[^\W\d_]|[\u0300-\u036f])*")
_PATTERNS = [
    ("email", r"(?<![\w.+%'-])[\w.+%'-]+(?:@| @ | ?[\[(]at[\])] ?)[\w-]+(?:\.[\w-]+)*"),
    ("link", r"\b(?:[a-z]{2,10}://|www\.)[^\s<>\"]*[\w/]"),
    ("link", r"(?<![\w.-])(?:[\w-]{2,}\.)+[a-z]{2,24}\b(?:/[^\s<>\"]*[\w/])?"),
    ("handle", r"(?<!\w)@\w{2,}"),
    (
        "account",
        r"\b[a-z]{2}\d\d(?: ?(?=[a-z]{0,3}\d|(?-i:[A-Z]{4}))[a-z\d]{4}){2,7}(?: ?\d{1,3})?\b",
    ),
    ("id", r"\b(?:[\da-f]{2}[:-]){5}[\da-f]{2}\b"),
    # Five digits or more, however they are grouped: phones, cards, accounts, dates, post codes.
    ("number", r"[+(]{0,2}\d(?:[\s().\-/\u2010-\u2015]{0,3}\d){4,}(?: ?(?:x|ext\.?) ?\d+)?"),
    ("id", r"(?<![\w-])(?=[\w-]*\d)(?=[\w-]*[^\W\d])(?!\d+-?[a-z]+\b(?!-\d))[\w-]{6,}"),
    ("id", r"\b[^\W_]+(?:_[^\W_]+)+\b"),
    ("place", r"\b[a-z]{1,2}\d[a-z\d]? \d[a-z][a-z\d]\b"),
    ("place", r"\b(?:apt|apartment|suite|unit|flat|floor|box)\b\.? ?#?\d+\w?"),
    ("place", r"\b\d+\w? (?:[^\W\d]+ ){1,3}(?:street|st|road|rd|avenue|ave|lane|drive|blvd)\b"),
]
_COMPILED = [(label, re.compile(pattern, re.IGNORECASE)) for label, pattern in _PATTERNS]
_IPV6 = re.compile(r"(?<![\w:])[\da-f]{0,4}(?::[\da-f]{0,4}){2,7}(?:\.\d+){0,3}", re.IGNORECASE)
_IPV4 = re.compile(r"\b\d{1,3}(?:\.\d{1,3}){3}\b")
_INTRODUCED = re.compile(
    r"\b(?:name is|name's|named|called|call me|lives? in|born in|mrs?\.?|ms\.?|dr\.?) "
    r"([^\W\d_]+)(?: ([^\W\d_]+))?",
    re.IGNORECASE,
)
# What may stand between two parts of one name or address: "Ana de la Cruz", "O'Neil", "Rue 12".
_JOINT = re.compile(
    r"(?:[ ,'’.\n-]|\d{1,5}|\b(?:d[aeiou]|d[ao]s|del|della|de[nr]|l[ae]|v[ao]n|bin|al|el)\b){0,8}"
)
_QUALIFIED = re.compile(r"(?:North|South|East|West|New|United|Great|Saint|Port|Lake|Mount) [A-Z]")
# Much of the world writes the house number last, at times after a lower-case word for "street".
_HOUSE_NUMBER = re.compile(r"((?: [^\W\d]+\.?){0,2}) \d{1,5}\b")
_EVERYDAY = """
    ask avoid check confirm get give go keep let like make please put see stop take tell thank think
    try use wait want work write hello hi dear yes sorry sometimes everyone everything someone
    something anyone anything however although though unless whenever whether without instead every
    many new good people don doesn didn isn aren wasn won couldn shouldn wouldn cannot never
    fewer less least several either neither big small bad late early high low reply respond send
    read remind speak show set look meet decide choice plan trust treat share watch
    monday tuesday wednesday thursday friday saturday sunday
"""


@dataclass(frozen=True)
class Scrubbed:
    text: str = field(repr=False)
    removed: tuple[Span, ...]
    """The start, end and type of each part of the original that was taken out."""


@functools.cache
def _common_words() -> frozenset[str]:
    # The recovery phrase's list happens to be 2,048 everyday English words.
    return words.STOP | {*_EVERYDAY.split(), *Mnemonic("english").wordlist}


def _common(word: str) -> bool:
    word = word.lower()
    stems = {word} | {
        word.removesuffix(ending) + tail
        for ending in ("s", "es", "ies", "ed", "ied", "ing", "ly")
        if word.endswith(ending)
        for tail in ("", "e", "y")
    }
    return not stems.isdisjoint(_common_words()) or word.endswith(("tion", "ment", "ness", "ity"))


def _identifiers(text: str) -> Iterator[Span]:
    for found in (*_IPV4.finditer(text), *_IPV6.finditer(text)):
        try:
            ipaddress.ip_address(found[0])
        except ValueError:
            continue
        yield *found.span(), "address"
    for label, pattern in _COMPILED:
        for found in pattern.finditer(text):
            yield *found.span(), label


def _names(text: str) -> Iterator[Span]:
    """Every capitalised word, unless it is an everyday word that opens a sentence."""
    for found in WORD.finditer(text):
        word = found[0]
        if word.islower() or word == "I" or not any(letter.isupper() for letter in word):
            continue
        before = text[: found.start()].rstrip(" \t\"'“‘([*>-")
        opens = not before or before[-1] in ".!?:\n"
        if not (opens and _common(word)) or _QUALIFIED.match(text, found.start()):
            yield *found.span(), "name"
    for found in _INTRODUCED.finditer(text):
        for group in (1, 2):
            if not found[group] or _common(found[group]):
                break
            yield *found.span(group), "name"


def _joined(text: str, spans: list[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, end, label in sorted(spans, key=lambda span: (span[0], -span[1])):
        if label in ("name", "place") and (number := re.search(r"\b\d{1,5},? $", text[:start])):
            start, label = number.start(), "place"
        house = _HOUSE_NUMBER.match(text, end) if label in ("name", "place") else None
        if house and not any(_common(word) for word in WORD.findall(house[1])):
            end = house.end()
        if joined:
            first, last, earlier = joined[-1]
            one_name = {label, earlier} <= {"name", "place"} and _JOINT.fullmatch(text, last, start)
            if start < last or (one_name and text[last:start] != ". "):
                joined[-1] = (first, max(last, end), earlier)
                continue
        joined.append((start, end, label))
    return joined


def scrub(text: str, *, keep: Iterable[str] = (), model: Finder | None = None) -> Scrubbed:
    """`keep` lists words that a person says are not names. It never spares an identifier."""
    limits.text(text, "text to scrub", LONGEST)
    kept = {word for name in limits.names(keep, "word to keep") for word in WORD.findall(name)}
    names = [*_names(text), *(model(text) if model else ())]
    spans = [*_identifiers(text), *(span for span in names if text[span[0] : span[1]] not in kept)]
    removed, parts, position = _joined(text, spans), [], 0
    for start, end, label in removed:
        parts += [text[position:start], f"[{label}]"]
        position = end
    return Scrubbed("".join([*parts, text[position:]]), tuple(removed))
