"""A digest as words, for people to compare by voice."""

import functools
import re

from seedwire.errors import Invalid

_WORDS = 8  # 88 bits
_LONGEST_TYPED = 1000


@functools.cache
def _wordlist() -> list[str]:
    from mnemonic import Mnemonic

    return list(Mnemonic("english").wordlist)


def as_words(digest: bytes) -> str:
    number = int.from_bytes(digest[:11], "big")
    return " ".join(_wordlist()[number >> (11 * place) & 2047] for place in range(_WORDS)[::-1])


def typed_words(text: str) -> str:
    """What a person typed, as `as_words` writes it. Case and punctuation do not count."""
    words = re.findall(r"[^\W\d_]+", text.lower()) if len(text) <= _LONGEST_TYPED else []
    if len(words) != _WORDS:  # it may be the phrase, so it is not repeated
        raise Invalid(f"give exactly the {_WORDS} words that the other side shows")
    return " ".join(words)
