"""Words folded and stemmed, in any mix of the languages that Snowball knows.

Nobody states a language. For each script in a text, function words and telling letters show which
languages it may be in. A short text often shows nothing, and is then stemmed in every language of
its script. Nothing here caches a word, since no cache would go dark with the store.
"""

import functools
import re
import tomllib
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from importlib import resources

import Stemmer

from seed.memory.items import words

# Accents and vowel points that writers leave out. In Indic scripts, Thai and kana, marks are letters.
_MARKS = re.compile(
    "[\u0300-\u036f\u0591-\u05c7\u0610-\u061a\u0640\u064b-\u065f\u0670\u06d6-\u06ed]"
)
# Letters that Unicode does not take apart, and what people type in their place.
_PLAIN = str.maketrans(
    dict(zip("łøđðħıŧŋəةىیکۀ", "loddhitneهييكه", strict=True))
    | {"æ": "ae", "œ": "oe", "þ": "th", "ٱ": "ا"}
    | {chr(zero + n): str(n) for zero in (0x660, 0x6F0, 0x966) for n in range(10)}
)
_SHORTEST_GUESS = 3  # letters: a shorter stem in a language that is only possible matches by chance
_SAMPLE = 2000  # words, which are plenty to tell a language by


@dataclass(frozen=True)
class Language:
    code: str
    scripts: frozenset[str]
    letters: frozenset[str]
    function: frozenset[str]
    """Its function words, as `words.split` gives them."""
    dating: frozenset[str]


@dataclass(frozen=True)
class Word:
    folded: str = field(repr=False)
    by_language: dict[str, str] = field(repr=False)
    """Its folded stem in each language that it may be in."""
    is_stop: bool

    @property
    def stems(self) -> frozenset[str]:
        """Two words are forms of one if these meet."""
        return frozenset({self.folded, *self.by_language.values()})


@dataclass(frozen=True)
class Reading:
    words: list[Word]
    shown: frozenset[str]
    """The languages for which the text gives evidence. Empty if it could be in any."""


@functools.cache
def known() -> dict[str, Language]:
    table = tomllib.loads(
        resources.files(__package__).joinpath("languages.toml").read_text("utf-8")
    )
    return {
        code: Language(
            code,
            frozenset(entry["script"].split()),
            frozenset(entry.get("letters", "")),
            frozenset(entry["function"].casefold().split()),
            frozenset(entry.get("dating", "").casefold().split()),
        )
        for code, entry in table.items()
    }


@functools.cache
def _written_in() -> dict[str, list[Language]]:
    found = defaultdict(list)
    for language in known().values():
        for name in language.scripts:
            found[name].append(language)
    return dict(found)


def of_script(word: str) -> list[Language]:
    """The languages that are written like this word."""
    return _written_in().get(_script(word), [])


def _script(word: str) -> str:
    if word[0].isascii():
        return "latin" if word[0].isalpha() else ""
    return unicodedata.name(word[0], "").partition(" ")[0].lower()


def fold(text: str) -> str:
    """Without case, accents or vowel points: "Paweł" and "pawel" are the same."""
    if text.isascii():
        return text.lower()
    bare = _MARKS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_PLAIN)


def split(text: str) -> list[str]:
    """Lower-case words, which keep the accents that are part of a letter, since stemmers need them."""
    if text.isascii():
        return words.split(text)
    return words.runs(_MARKS.sub("", " ".join(words.split(text))))


def stem(code: str, plain: list[str]) -> list[str]:
    """The folded stem of each word."""
    # A stemmer is cheap to make, and may not be shared between threads. The 0 turns its cache off.
    return [fold(each) for each in Stemmer.Stemmer(code, 0).stemWords(plain)]


def _evidence(plain: list[str], languages: list[Language]) -> Counter[str]:
    sample = set(plain[:_SAMPLE])
    letters = set("".join(sample))
    return Counter(
        {
            each.code: len(sample & each.function) + bool(letters & each.letters)
            for each in languages
        }
    )


def _likely(evidence: Counter[str]) -> list[str]:
    """The languages that a text shows. One clue is none: "Ben likes cats" is not Turkish."""
    best = max(evidence.values())
    if best < 2:
        return []
    # English words turn up in texts of any language, and names look like others' function words.
    return [
        code
        for code, clues in evidence.items()
        if clues > best / 2 or (code == "en" and (best == 2 or clues > 2))
    ]


def read(text: str) -> Reading:
    plain = split(text)
    by_script = defaultdict(list)
    for word in dict.fromkeys(plain):
        by_script[_script(word)].append(word)
    found: dict[str, Word] = {}
    shown: set[str] = set()
    for script, group in by_script.items():
        if script not in _written_in():
            found |= {word: Word(fold(word), {}, is_stop=False) for word in group}
            continue
        evidence = _evidence(group, _written_in()[script])
        likely = _likely(evidence)
        shown.update(likely)
        stems = {code: stem(code, group) for code in likely or evidence}
        # With no evidence, "son" and "war" are taken for English words, which are telling ones.
        main = "en" if script == "latin" and not likely else evidence.most_common(1)[0][0]
        for place, word in enumerate(group):
            by_language = {
                code: each[place]
                for code, each in stems.items()
                if len(each[place]) >= (1 if code == main else _SHORTEST_GUESS)
            }
            found[word] = Word(fold(word), by_language, word in known()[main].function)
    return Reading([found[word] for word in plain], frozenset(shown))


def analyse(text: str) -> list[Word]:
    return read(text).words
