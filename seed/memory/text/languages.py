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
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib import resources

import Stemmer

from seed.memory.text import words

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
# Snowball leaves the Arabic article on after "and", and on a word that seems to have a plural's ending.
_ARTICLE = re.compile("^[وف]?(?:[بك]?ال|لل)(?=...)")
_SHORTEST_GUESS = 3  # letters: a shorter stem in a language that is only possible matches by chance
_SHORT = 20  # words. A longer text with no hint of a language is code, a log or a list of names
_BY_CHANCE = 50  # words of any text, among which one may look like a function word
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
        return frozenset({self.folded, *self.by_language.values()}) - {""}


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


def _fold_each(plain: list[str]) -> list[str]:
    joined = " ".join(plain)
    return plain if joined.isascii() else fold(joined).split(" ")


def stem(code: str, plain: list[str]) -> list[str]:
    """The folded stem of each word."""
    if code == "ar":
        plain = [_ARTICLE.sub("", word) for word in plain]
    # A stemmer is cheap to make, and may not be shared between threads. The 0 turns its cache off.
    return _fold_each(Stemmer.Stemmer(code, 0).stemWords(plain))


@functools.cache
def _clues(script: str) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The languages that each function word points to, and each letter."""
    by_word, by_letter = defaultdict(list), defaultdict(list)
    for language in _written_in()[script]:
        for word in language.function:
            by_word[word].append(language.code)
        for letter in language.letters:
            by_letter[letter].append(language.code)
    return dict(by_word), dict(by_letter)


def _evidence(plain: list[str], script: str) -> Counter[str]:
    """A clue for each function word, and one for all of a language's letters together."""
    (by_word, by_letter), sample = _clues(script), plain[:_SAMPLE]
    found = [code for word in by_word.keys() & sample for code in by_word[word]]
    if not (letters := "".join(sample)).isascii():
        found += {code for letter in by_letter.keys() & letters for code in by_letter[letter]}
    return Counter(found)


def _likely(evidence: Counter[str], length: int) -> list[str]:
    """The languages that a text shows. One clue is none: "Ben likes cats" is not Turkish."""
    best = max(evidence.values(), default=0)
    if best < 2 + min(length // _BY_CHANCE, 6):
        return []
    # English words turn up in texts of any language, and names look like others' function words.
    return [
        code
        for code, clues in evidence.items()
        if clues > best / 2 or (code == "en" and (best == 2 or clues > 2))
    ]


@dataclass(frozen=True)
class _Part:
    """The words of a text that are in one script."""

    plain: list[str]
    shown: list[str]
    main: str  # the likeliest language
    stems: dict[str, list[str]]  # in each language that they may be in


def _parts(plain: list[str]) -> Iterator[_Part]:
    by_script = defaultdict(list)
    if "".join(plain).isascii():
        by_script["latin"] = [word for word in plain if word[0] >= "a"]
    else:
        for word in plain:
            by_script[_script(word)].append(word)
    for script in by_script.keys() & _written_in():
        group, codes = by_script[script], [each.code for each in _written_in()[script]]
        evidence = _evidence(group, script)
        shown = _likely(evidence, len(group))
        # "Son" and "war" are function words in French and German, and English must not lose them.
        is_english = script == "latin" and (not shown or ("en" in shown and evidence["en"]))
        main = "en" if is_english else max(codes, key=evidence.__getitem__)
        hinted = [*evidence] if len(group) < _BY_CHANCE else []
        guessed = codes if len(group) <= _SHORT else {main, *hinted}
        stems = {code: stem(code, group) for code in shown or guessed}
        for code in stems.keys() - {main}:
            stems[code] = [
                guess if len(guess) >= _SHORTEST_GUESS else usual
                for guess, usual in zip(stems[code], stems[main], strict=True)
            ]
        yield _Part(group, shown, main, stems)


def read(text: str) -> Reading:
    plain = split(text)
    found: dict[str, Word] = {}
    shown: set[str] = set()
    for part in _parts(plain):
        shown.update(part.shown)
        function = known()[part.main].function
        for word, *stems in zip(part.plain, *part.stems.values(), strict=True):
            by_language = dict(zip(part.stems, stems, strict=True))
            found[word] = Word(fold(word), by_language, word in function)
    return Reading([found.get(w) or Word(fold(w), {}, False) for w in plain], frozenset(shown))


def tokens(text: str) -> tuple[list[str], list[str], list[str]]:
    """What `read` finds, in bulk: the folded words, their other stems, and the languages shown."""
    plain = split(text)
    others: list[str] = []
    shown: list[str] = []
    for part in _parts(plain):
        shown += part.shown
        folded = _fold_each(part.plain)
        if len(part.stems) == 1:
            others += [b for a, b in zip(folded, part.stems[part.main], strict=True) if a != b]
        else:
            for word, *stems in zip(folded, *part.stems.values(), strict=True):
                others += set(stems) - {word}
    return _fold_each(plain), others, shown


def analyse(text: str) -> list[Word]:
    return read(text).words
