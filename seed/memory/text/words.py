"""Text as words: for the index, for queries, and for telling a repeat from a contradiction."""

import hashlib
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
_OTHER = re.compile(r"[^\w ]|_")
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
IGNORED = _NEGATION | _set("a an the am is are be do does did m s re really very just also")


def split(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    folded = unicodedata.normalize("NFKC", text).casefold()
    # Letters, digits and marks stay. `\w` knows the first two.
    return _OTHER.sub(
        lambda c: c[0] if unicodedata.category(c[0])[0] == "M" else " ", folded
    ).split()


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
    framed = "".join([f"{len(part)}:{part}" for part in parts])
    return hashlib.sha256(framed.encode()).digest()[:16]


def digest(text: str) -> bytes:
    """Equal for texts that differ only in spacing, the case of plain words, or a final stop."""
    tokens = unicodedata.normalize("NFC", text).replace("’", "'").strip().rstrip(".。").split()
    # Most words are in lower case already, and need no closer look.
    return fingerprint(*[t if t.islower() or not _is_plain(t) else t.lower() for t in tokens])


def _is_plain(token: str) -> bool:
    return token.strip(".,;:!?\"'()").replace("'", "").isalpha()


def uncontracted(text: str) -> list[str]:
    """Its words, with "not" for each "n't"."""
    text = text.lower().replace("’", "'").replace("won't", "will not")
    return split(
        text.replace("can't", "can not").replace("cannot", "can not").replace("n't", " not")
    )


def gist(text: str) -> bytes:
    """Equal for texts with the same telling words in the same order, negated or not."""
    telling = [word.removesuffix("s") for word in uncontracted(text) if word not in IGNORED]
    return fingerprint(*telling) if telling else digest(text)
