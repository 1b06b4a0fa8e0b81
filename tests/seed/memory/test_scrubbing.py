import json

import pytest

from conformance.bench.scrubbing import NAMES_AND_PLACES, evaluate
from seed.memory.scrub.rules import LONGEST, scrub
from seedwire.errors import Invalid
from tests.support.evidence import names_model, shared


@pytest.mark.parametrize(
    "identifier",
    [
        "o'hara+tag@mail.example.co.uk",
        "jo [at] example.org",
        "+44 (0)20 7946 0958",
        "(555) 010-4477 x12",
        "555.0104",
        "٠٥٥٥٠١٠٤٤٧",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "GB82 WEST 1234 5698 7654 32",
        "nl91abna0417164300",
        "078-05-1120",
        "192.0.2.1",
        "1.1.1.1",
        "2001:db8::ff00:42:8329",
        "fe80::a",
        "::ffff:192.0.2.1",
        "00:1b:44:11:3a:b7",
        "https://example.org/u/jo?x=1",
        "example.org",
        "@jo_smith",
        "john_doe",
        "3f9a" * 16,
        "SW1A 1AA",
        "12 elm street",
        "Hauptstraße 12",
        "Ana de la Cruz",
        "Σοφία",
        "New Zealand",
    ],
)
def test_an_identifier_goes_whole(identifier):
    scrubbed = scrub(f"Use {identifier} for that.")
    assert [span[:2] for span in scrubbed.removed] == [(4, 4 + len(identifier))]


def test_a_name_goes_at_the_start_of_a_sentence_or_when_introduced():
    assert scrub("Okafor agreed. Her name is ngozi.").text == "[name] agreed. Her name is [name]."


def test_a_lesson_without_identity_is_left_alone():
    lesson = "Wait 10 minutes, then ask again. Never book 2 calls a day if I'm tired at 9:30."
    assert scrub(lesson).text == lesson


def test_keep_spares_a_name_but_never_an_identifier():
    kept = scrub("Use Rust, says jo@example.org", keep=["Rust", "jo@example.org"])
    assert kept.text == "Use Rust, says [email]"


def test_a_long_text_is_refused():
    with pytest.raises(Invalid, match="longer"):
        scrub("a" * (LONGEST + 1))


def test_the_rules_meet_their_targets_on_the_presidio_set():
    tally = evaluate(json.loads(shared("pii-part.json").read_bytes()))
    assert tally.share("EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE") == 1
    assert tally.share(*NAMES_AND_PLACES) >= 0.9
    assert tally.other_words_lost / tally.other_words < 0.1


@pytest.mark.slow
def test_the_model_finds_names_that_the_rules_miss(memory):
    text = "yesterday kofi mensah flew to nairobi"
    assert memory.scrub(text).text == text
    memory.configure(names_model=names_model())
    assert memory.scrub(text).text == "yesterday [name] flew to [place]"
