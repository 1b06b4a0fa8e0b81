"""The recovery phrase: 24 BIP-39 English words, read as people type them."""

import re
import unicodedata
from functools import cache

from mnemonic import Mnemonic

from seedwire.crypto.secret import Secret
from seedwire.errors import Invalid

WORDS = 24
MAX_LENGTH = 64 * 1024  # a whole recovery card, with a long list of nodes, is a few KiB

_PREFIX = 4  # the list is built so that four letters tell any two words apart
_POSITIONS = range(1, WORDS + 1)
# A digit inside a word stays there, so that a slip like "w0rd" is one wrong word.
_ENTRY = re.compile(r"(?:(?<!\d)(\d{1,3})[\W_]*)?([^\W\d_][^\W_]*)")


@cache
def _english() -> Mnemonic:
    return Mnemonic("english")


@cache
def _spellings() -> dict[str, str]:
    """Each word, by itself and by every prefix that is long enough."""
    return {
        word[:length]: word
        for word in _english().wordlist
        for length in range(min(_PREFIX, len(word)), len(word) + 1)
    }


def generate() -> str:
    """A new phrase, with 256 bits of entropy."""
    return _english().to_mnemonic(Secret.random().reveal())


def entropy(phrase: str) -> Secret:
    """The 32 bytes that a phrase spells. Lines that start with `#` are ignored."""
    if len(phrase) > MAX_LENGTH:
        raise Invalid(f"that is too long to be a recovery phrase: give only its {WORDS} words")
    typed = _in_order(_ENTRY.findall(_plain(phrase)))
    wrong = [str(place) for place, word in enumerate(typed, 1) if word not in _spellings()]
    if wrong:
        subject = f"words {', '.join(wrong)}" if wrong[1:] else f"word {wrong[0]}"
        raise Invalid(
            f"{subject} of the recovery phrase {'are' if wrong[1:] else 'is'} not in the word "
            "list: check the spelling against your recovery card"
        )
    try:
        return Secret(bytes(_english().to_entropy([_spellings()[word] for word in typed])))
    except ValueError:
        raise Invalid(
            "the recovery phrase fails its checksum, so a word is wrong or out of order: "
            "compare it with your recovery card, word by word"
        ) from None


def _plain(phrase: str) -> str:
    """Lower case, without comments, accents or invisible marks such as a BOM."""
    letters = unicodedata.normalize("NFKD", phrase).casefold()
    text = "".join(letter for letter in letters if unicodedata.category(letter) not in ("Cf", "Mn"))
    return "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("#"))


def _in_order(entries: list[tuple[str, str]]) -> list[str]:
    """The words of (number, word) pairs. A word with no number follows the one before it."""
    by_position = {}
    position = 0
    for number, word in entries:
        position = int(number) if number else position + 1
        by_position[position] = word
    missing = [place for place in _POSITIONS if place not in by_position]
    numbered = bool(entries) and all(number for number, _ in entries)
    if len(entries) != WORDS:
        gap = f", and none is numbered {missing[0]}" if numbered and missing else ""
        raise Invalid(
            f"a recovery phrase has {WORDS} words, but this has {len(entries)}{gap}: "
            "compare it with your recovery card"
        )
    if not missing:
        return [by_position[place] for place in _POSITIONS]
    if numbered:
        raise Invalid(
            f"no word of the recovery phrase is numbered {missing[0]}: "
            f"number them 1 to {WORDS}, or leave the numbers out"
        )
    return [word for _, word in entries]  # the numbers counted something else, such as lines


def spelled_out(phrase: str) -> str:
    """The phrase in its plain form: whole words, in lower case, on one line."""
    return str(_english().to_mnemonic(entropy(phrase).reveal()))
