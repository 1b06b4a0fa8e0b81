"""Text as words: for the index, for queries, and for telling a repeat from a contradiction."""

import hashlib
import itertools
import re
import unicodedata

# Scripts that put no space between words, or that glue particles to them. Each character is indexed
# as a word, and a query asks for adjacent pairs, so that any part of a sentence finds it.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003134f"
)
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_RUN = re.compile(f"([{_UNSPACED}]+)|([^ {_UNSPACED}]+)")
_ASCII_WORD = re.compile("[a-z0-9]+")
_SPEAKER = re.compile(r"([^\W\d_][\w.'’-]{0,30}(?: [\w.'’-]{1,30}){0,2})(?:: |：)")


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOP = _set("""
    a about above after again against all also am an and any are as at be because been before being
    below between both but by can could d did do does doing down during each few for from further
    had has have having he her here hers herself him himself his how i if in into is it its itself
    just ll m me might more most must my myself no nor not of off on once only or other our ours
    out over own re s same shall she should so some such t than that the their theirs them
    themselves then there these they this those through to too under until up ve very was we were
    what when where which while who whom whose why will with would you your yours yourself
""")
_NEGATION = _set("""
    not no never none nor neither nobody nothing nowhere without
    nicht kein keine nie pas jamais nunca não non niet не нет
""")
_NUMBERS = _set("""
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion half once twice first second third
""")
_IGNORED = _NEGATION | _set("a an the am is are be do does did m s re really very just also")


def split(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    folded = unicodedata.normalize("NFKC", text).casefold()
    return "".join(c if unicodedata.category(c)[0] in "LNM" else " " for c in folded).split()


def runs(plain: str) -> list[str]:
    """Split words further, where an unspaced script meets another."""
    return [unspaced or word for unspaced, word in _RUN.findall(plain)]


def spaced(word: str) -> str:
    """A word as it is indexed."""
    return " ".join(word) if _UNSPACED_CHARACTER.match(word) else word


def speaker(text: str) -> str | None:
    """Who speaks, if the text is a turn written `Name: words`."""
    found = _SPEAKER.match(text)
    return " ".join(split(found[1])) if found else None


def speaker_apart(name: str | None, text: str) -> str:
    """An item's speaker, unless the text itself begins with that name."""
    return name if name and name != speaker(text) else ""


def fingerprint(*parts: str) -> bytes:
    framed = "".join(f"{len(part)}:{part}" for part in parts)
    return hashlib.sha256(framed.encode()).digest()[:16]


def digest(text: str) -> bytes:
    """Equal for texts that differ only in spacing, the case of plain words, or a final stop."""
    tokens = unicodedata.normalize("NFC", text).replace("’", "'").strip().rstrip(".。").split()
    plain = (token.strip(".,;:!?\"'()").replace("'", "").isalpha() for token in tokens)
    return fingerprint(*(t.lower() if p else t for t, p in zip(tokens, plain, strict=True)))


def _uncontracted(text: str) -> list[str]:
    text = text.lower().replace("’", "'").replace("won't", "will not")
    return split(re.sub("can't|cannot", "can not", text).replace("n't", " not"))


def gist(text: str) -> bytes:
    """Equal for texts with the same telling words in the same order, negated or not."""
    telling = [word for word in _uncontracted(text) if word not in _IGNORED]
    return fingerprint(*(word.removesuffix("s") for word in telling)) if telling else digest(text)


def _negations(text: str) -> list[str]:
    """What each negation applies to, since "bad, isn't it?" is not "not bad, is it?"."""
    pairs = itertools.pairwise([*_uncontracted(text), ""])
    negated = [following.removesuffix("s") for word, following in pairs if word in _NEGATION]
    return negated + re.findall("[不没沒無无]|ない|ません", text)


def _numbers(text: str) -> list[str]:
    return re.findall(r"-?\d+(?:[.,:/]\d+)*", text) + [w for w in split(text) if w in _NUMBERS]


def _names(text: str) -> set[str]:
    # The first word counts too: "Ana" and "Eva" cannot be told from "Likes" and "Enjoys".
    capitalised = (word for word in re.findall(r"\w+", text) if word[0].isupper())
    return {word for name in capitalised for word in split(name)} - STOP - _NEGATION


def difference(one: str, other: str) -> str | None:
    """Why two texts must never merge, if a reason shows in their words."""
    if _negations(one) != _negations(other):
        return "negation"
    if _numbers(one) != _numbers(other):
        return "numbers"
    names = {name.removesuffix("s") for name in _names(one) | _names(other)}
    first, second = (
        [word.removesuffix("s") for word in split(text) if word.removesuffix("s") in names]
        for text in (one, other)
    )
    return "names" if list(dict.fromkeys(first)) != list(dict.fromkeys(second)) else None
