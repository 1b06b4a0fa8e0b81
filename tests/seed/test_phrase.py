from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mnemonic import Mnemonic

from seed.keys import phrase
from seedwire.errors import Invalid

ENTROPY = bytes(range(32))
PHRASE = Mnemonic("english").to_mnemonic(ENTROPY)
WORDS = PHRASE.split()


def numbered(form, order=range(24), between="\n"):
    return between.join(form.format(index + 1, WORDS[index]) for index in order)


def rows(label):
    return "\n".join(f"{label(row)}. {' '.join(WORDS[6 * row : 6 * row + 6])}" for row in range(4))


TYPED = {
    "plain": PHRASE,
    "upper": PHRASE.upper(),
    "turkish upper": PHRASE.replace("i", "İ"),
    "commas": ",".join(WORDS).title(),
    "windows": "\ufeff" + "\r\n".join(WORDS) + "\r\n",
    "no-break spaces": "\u00a0".join(WORDS),
    "full width": "".join(chr(ord(c) + 0xFEE0) if c != " " else "\u3000" for c in PHRASE),
    "quoted": f"“{PHRASE}.”",
    "prefixes": " ".join(word[:4] for word in WORDS),
    "longer prefixes": " ".join(word[:5] for word in WORDS),
    "dots": numbered("{}. {}"),
    "tight": numbered("{}.{}", between=" "),
    "brackets": numbered("{}) {}", between=", "),
    "zeros": numbered("{:02} {}"),
    "colons": numbered("{}:\t{}"),
    "columns": numbered("{:2}. {:9}", [r + 6 * c for r in range(6) for c in range(4)], " "),
    "first of each row": rows(lambda row: 6 * row + 1),
    "line numbers": rows(lambda row: row + 1),
    "card": f"\ufeff# Recovery card\n  # 1. node-1:7001\n{numbered('{}. {}')}\n# Keep it safe",
}


@pytest.mark.parametrize("form", TYPED)
def test_the_phrase_is_read_as_typed(form):
    assert phrase.entropy(TYPED[form]).reveal() == ENTROPY


def test_generated_phrases_are_fresh_and_readable():
    first, second = phrase.generate(), phrase.generate()
    assert len(first.split(" ")) == 24
    assert phrase.entropy(first).reveal() != phrase.entropy(second).reveal()


def test_zero_entropy_is_the_standard_phrase():
    assert phrase.entropy("abandon " * 23 + "art").reveal() == bytes(32)


def test_no_two_words_share_a_spelling():
    for word in Mnemonic("english").wordlist:
        assert phrase._spellings()[word] == phrase._spellings()[word[:4]] == word


@pytest.mark.parametrize("wrong", ["qwerty", "aba", "abandoned", "aband0n", "слово"])
def test_a_wrong_word_is_named_by_position_only(wrong):
    with pytest.raises(Invalid, match="word 7 of") as caught:
        phrase.entropy(" ".join([*WORDS[:6], wrong, *WORDS[7:]]))
    assert wrong not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has 0:"),
        (" ".join(WORDS[1:]), "has 23:"),
        (PHRASE + " zoo", "has 25:"),
        ("abandon " * 11 + "about", "has 12:"),
        (numbered("{}. {}", [*range(8), *range(9, 24)]), "none is numbered 9:"),
        (numbered("{}. {}").replace("\n9.", "\n8."), "numbered 9:"),
        (numbered("{}. {}", range(23, -1, -1)).replace("\n3. ", "\n3. qq"), "word 3 of"),
        (" ".join(["qq", *WORDS[1:23], "qq"]), "words 1, 24 of"),
        (" ".join([WORDS[1], WORDS[0], *WORDS[2:]]), "checksum"),
        ("9" * 10_000, "has 0:"),
        (PHRASE + " " * phrase.MAX_LENGTH, "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_phrase_says_what_is_wrong(text, message):
    with pytest.raises(Invalid, match=message) as caught:
        phrase.entropy(text)
    assert not set(WORDS) & set(str(caught.value).split()) - {"word"}
    assert caught.value.__cause__ is None


@settings(derandomize=True, deadline=None)
@given(st.text(), st.integers(0, len(PHRASE)))
def test_any_text_is_read_or_invalid(text, place):
    with suppress(Invalid):
        phrase.entropy(PHRASE[:place] + text + PHRASE[place:])
