"""The periods that a query names: "last March", "yesterday", "on 3 May 2023", "vor zwei Wochen".

dateparser reads each date. Asked to search a whole sentence, it is slow and finds dates in "may",
"second" and any number. So the phrases are picked out here, by its own words for each language, and
it is imported only once there is one.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from importlib import machinery, util
from pathlib import Path
from typing import Any

from seed.memory.items.times import Period
from seed.memory.text import languages
from seedwire.durations import DAY

_MONTHS = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
]
_UNITS = ("day", "week", "month", "year")
_PAST = re.compile(r"\d (day|week|month|year) ago|last \w+day")
_NUMERIC = re.compile(r"(?<![\w./-])(?:\d{4}-\d\d(?:-\d\d)?|\d\d?([./])\d\d?\1\d{4})(?![./-]?\d)")
_DAY = re.compile(r"(0?[1-9]|[12]\d|3[01])(st|nd|rd|th|er)?")
_YEAR = re.compile(r"19[7-9]\d|20\d\d")
_OF = ("of", "de", "del")  # "3 de mayo de 2023"
_SINCE = ("since", "seit", "desde", "depuis", "sinds", "siden", "sedan", "sejak", "od", "منذ")
_LAST = ("last", "letzten", "vergangenen", "pasado", "scorso", "afgelopen", "förra", "прошлом")
_DECLINED = ("cs", "el", "fi", "pl", "ru", "sr", "tr")  # "в марте" is not a form that it lists
_LONG_NAME = 7  # letters: "October" is only a month, where "April" and "Julio" are people too
_YEARS = 10  # how far back "in June" looks
_MOST_WORDS = 200  # of a query, and
_MOST_DATES = 4  # the dates among them


@dataclass(frozen=True)
class Mention:
    periods: tuple[Period, ...]
    spent: frozenset[str]
    """Folded words such as "last", which say nothing more once the date has been read."""


@dataclass(frozen=True)
class _Vocabulary:
    locale: str
    months: dict[str, str]  # from each name to the fullest
    stems: dict[str, str]
    relative: dict[str, list[list[str]]]  # whole phrases, by their last word
    units: frozenset[str]
    ago: list[list[str]]


@dataclass(frozen=True)
class _Phrase:
    text: str
    locale: str
    before: str = ""  # the word that leads up to it
    spent: tuple[str, ...] = ()


def mentioned(query: str, now: int) -> Mention | None:
    """Days begin in UTC, and weeks on Monday."""
    periods: list[Period] = []
    spent: set[str] = set()
    for phrase in list(dict.fromkeys(_phrases(query)))[:_MOST_DATES]:
        if found := _periods(phrase, now):
            periods += found
            spent.update(map(languages.fold, phrase.spent))
    return Mention(tuple(dict.fromkeys(periods)), frozenset(spent)) if periods else None


def _translations(locale: str) -> dict[str, Any]:
    """One of dateparser's tables, loaded without the package, which takes 0.1 s to import."""
    package: Any = util.find_spec("dateparser")
    folder = Path(package.origin).parent / "data" / "date_translation_data"
    spec: Any = machinery.PathFinder.find_spec(locale, [str(folder)])
    if spec is None:
        return {}
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return dict(module.info)


@functools.cache
def _vocabulary(code: str) -> _Vocabulary:
    locale = {"no": "nb"}.get(code, code)
    table = _translations(locale)

    def listed(key: str) -> list[str]:
        return [" ".join(languages.split(name)) for name in table.get(key, [])]

    months = {name: max(listed(month), key=len) for month in _MONTHS for name in listed(month)}
    declined = list(months) if code in _DECLINED else []
    stems = dict(
        zip(languages.stem(code, declined), map(months.__getitem__, declined), strict=True)
    )
    phrases = [
        phrase
        for meaning, each in table.get("relative-type", {}).items()
        if _PAST.fullmatch(meaning)
        for phrase in each
    ]
    relative = defaultdict(list)
    for phrase in phrases + (["last night", "this morning"] if code == "en" else []):
        if parts := languages.split(phrase):
            relative[parts[-1]].append(parts)
    units = frozenset(name for unit in _UNITS for name in listed(unit) if len(name) > 2)
    ago = [name.split() for name in listed("ago") if name and name != "before"]
    return _Vocabulary(locale, months, stems, dict(relative), units, ago)


@functools.cache
def _anchors() -> frozenset[str]:
    """Every date holds a digit or one of these, so most queries are done with after one look."""
    found: set[str] = set()
    for code, language in languages.known().items():
        each = _vocabulary(code)
        found.update(each.months, each.relative, each.units)
        found.update(language.dating if each.stems else ())
    return frozenset(found)


def _phrases(query: str) -> Iterator[_Phrase]:
    plain = languages.split(query)[:_MOST_WORDS]
    if _anchors().isdisjoint(plain) and not any(map(_YEAR.match, plain)):
        return
    shown = languages.read(" ".join(plain)).shown
    for found in _NUMERIC.finditer(query):
        # 8/5/2023 is in August or in May, according to who writes it.
        orders = ("en",) if not found[1] else ("de",) if found[1] == "." else ("en", "de")
        yield from (_Phrase(found[0], locale) for locale in orders)
    for place, word in enumerate(plain):
        if word in _anchors() or (place and plain[place - 1] in _anchors()) or _YEAR.match(word):
            script = languages.of_script(word if word.isalpha() else plain[place - 1])
            for language in [each for each in script if each.code in shown] or script:
                if phrase := _phrase_at(plain, place, language, query, is_shown=bool(shown)):
                    yield phrase
                    break


def _word(plain: list[str], place: int) -> str:
    return plain[place] if 0 <= place < len(plain) else ""


def _phrase_at(
    plain: list[str], place: int, language: languages.Language, query: str, *, is_shown: bool
) -> _Phrase | None:
    vocabulary, word = _vocabulary(language.code), plain[place]
    before = _word(plain, place - 1)
    if _YEAR.fullmatch(word):
        is_year = before in language.dating and before not in (*_LAST, "a")
        return _Phrase(word, "en", before) if is_year else None
    for parts in sorted(vocabulary.relative.get(word, []), key=len, reverse=True):
        start = place + 1 - len(parts)
        # "Hier" is yesterday in French, and here in German.
        is_plain = not is_shown and any(word in each.function for each in languages.of_script(word))
        if plain[max(start, 0) : place + 1] == parts and not is_plain:
            if _word(plain, place + 1) == "of":  # "the last week of the trip"
                return None
            return _Phrase(" ".join(parts), vocabulary.locale, _word(plain, start - 1), (*parts,))
    if word in vocabulary.units and before:
        for ago in vocabulary.ago:
            if plain[place + 1 : place + 1 + len(ago)] == ago:
                return _Phrase(" ".join([before, word, *ago]), vocabulary.locale, "", (word, *ago))
            if plain[max(place - 1 - len(ago), 0) : place - 1] == ago:
                return _Phrase(" ".join([*ago, before, word]), vocabulary.locale, "", (word, *ago))
    return _month_at(plain, place, language, query)


def _beside(plain: list[str], place: int, step: int, pattern: re.Pattern[str]) -> int | None:
    """Where a day or a year stands next to this place, perhaps across an "of"."""
    place += step * (2 if _word(plain, place + step) in _OF else 1)
    return place if pattern.fullmatch(_word(plain, place)) else None


def _month_at(
    plain: list[str], place: int, language: languages.Language, query: str
) -> _Phrase | None:
    vocabulary, word = _vocabulary(language.code), plain[place]
    month = vocabulary.months.get(word)
    is_listed = month is not None
    if month is None and vocabulary.stems:
        month = vocabulary.stems.get(languages.stem(language.code, [word])[0])
    if month is None or _word(plain, place + 1) == "s":  # "in May's flat"
        return None
    day = _beside(plain, place, -1, _DAY)
    day = _beside(plain, place, 1, _DAY) if day is None else day
    year = _beside(plain, max(place, day or 0), 1, _YEAR)
    start = place if day is None else min(place, day)
    before = _word(plain, start - 1)
    is_led = before in language.dating or (day is not None and before in ("on", "the"))
    is_short = len(word) < 4 and len(word) < len(month) and month.startswith(word)  # "mar", "set"
    if language.code == "en" and (is_short or word in ("may", "march")):
        # These are everyday words too, which a capital inside the sentence sets apart.
        inside = "" if is_short else r"\w\W+"
        is_named = bool(re.search(rf"{inside}\b{word.title()}\b", query))
        is_the = _word(plain, start - 2) == "the" and before != "on"  # "the last march"
        is_date = (is_led and (is_named or not is_the)) or (day is not None and is_named)
    elif is_short or not is_listed:
        is_date = is_led and (day is not None or not is_short)
    else:
        is_date = is_led or day is not None or len(word) >= _LONG_NAME
    if not is_date and year is None:
        return None
    parts = [] if day is None else [plain[day].rstrip("stndrhe")]
    parts += [month] + ([] if year is None else [plain[year]])
    return _Phrase(" ".join(parts), vocabulary.locale, before, (before,) if is_led else ())


def _periods(phrase: _Phrase, now: int) -> list[Period]:
    from dateparser.date import DateDataParser

    # It keeps one object for each different setting, so it is told the day and not the moment.
    today = datetime(1970, 1, 1, 12) + timedelta(days=now // DAY)
    settings: Any = {
        "RELATIVE_BASE": today,
        "PREFER_DATES_FROM": "past",
        "TIMEZONE": "UTC",
        "PARSERS": ["relative-time", "absolute-time"],
    }
    try:
        read = DateDataParser([phrase.locale], settings=settings).get_date_data(phrase.text)
        if read.date_obj is None:
            return []
        when, unit = read.date_obj, read.period
        is_recurring = "year" not in read.parts and "month" in read.parts
        if is_recurring and phrase.before in _LAST and when.strftime("%Y%m") == f"{today:%Y%m}":
            when = when.replace(year=when.year - 1, day=min(when.day, 28))
        periods = [_around(when, unit)]
        if phrase.before in _SINCE or (phrase.before == "the" and "last" in phrase.spent):
            return [Period(periods[0].first, max(now, periods[0].last))]
        if is_recurring and phrase.before not in _LAST and (when.month, when.day) != (2, 29):
            periods += [_around(when.replace(when.year - n), unit) for n in range(1, _YEARS)]
    except (ValueError, OverflowError):  # "99999 years ago"
        return []
    return periods


def _around(when: datetime, unit: str) -> Period:
    """The day, week, month or year of the calendar that holds a moment."""
    start = datetime(when.year, when.month, when.day, tzinfo=UTC)
    if unit == "year":
        start = start.replace(month=1, day=1)
        end = start.replace(year=start.year + 1)
    elif unit == "month":
        start = start.replace(day=1)
        end = (start + timedelta(days=31)).replace(day=1)
    else:
        start -= timedelta(days=start.weekday() if unit == "week" else 0)
        end = start + timedelta(days=7 if unit == "week" else 1)
    return Period(int(start.timestamp()) * 1000, int(end.timestamp()) * 1000 - 1)
