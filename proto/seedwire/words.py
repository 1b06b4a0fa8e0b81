"""A digest as words, for people to compare by voice."""

import functools

_WORDS = 8  # 88 bits


@functools.cache
def _wordlist() -> list[str]:
    from mnemonic import Mnemonic

    return list(Mnemonic("english").wordlist)


def as_words(digest: bytes) -> str:
    number = int.from_bytes(digest[:11], "big")
    return " ".join(_wordlist()[number >> (11 * place) & 2047] for place in range(_WORDS)[::-1])
