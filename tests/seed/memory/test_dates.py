"""When things were said: in hits, in filters and in queries. And who said them, in what order."""

import asyncio
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from mcp import Client

from seed.integrations.mcp import server
from seed.memory.recall import dates
from seedwire import durations
from seedwire.cli.main import run
from seedwire.durations import DAY
from seedwire.errors import Invalid
from tests.support.evidence import texts
from tests.support.keeper import Keeper, memory_at


def ms(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()) * 1000


def test_a_hit_says_when_it_was_said(memory):
    nine = ms("2024-03-01T09:00")
    east = datetime(2024, 3, 1, 10, tzinfo=timezone(timedelta(hours=1)))
    for number, at in enumerate([nine, datetime(2024, 3, 1, 9), east, "2024-03-01T09:00Z"]):
        memory.remember(f"Note {number}", at=at)
    assert [hit.at for hit in memory.recall("note")] == [nine] * 4
    item = memory.remember("Undated")
    assert memory.recall("undated")[0].at == item.created


@pytest.mark.parametrize("when", ["soon", "2024-13-01", "", -1, 2**62, 1.5, True, date(1969, 1, 1)])
def test_what_is_no_time_is_refused(memory, when):
    with pytest.raises(Invalid, match="`at`"):
        memory.remember("x", at=when)
    for name in ("since", "until", "as_of"):
        with pytest.raises(Invalid, match=f"`{name}`"):
            memory.recall("x", **{name: when})


def test_since_and_until_keep_what_was_said_between_them(memory):
    for day in (1, 2, 3):
        memory.remember(f"Walk {day}", at=datetime(2024, 3, day, 12))

    def walks(**window):
        return sorted(hit.text[-1] for hit in memory.recall("walk", **window))

    assert walks(since=date(2024, 3, 2)) == ["2", "3"]
    assert walks(until="2024-03-02") == walks(as_of=date(2024, 3, 2)) == ["1", "2"]
    assert walks(since=ms("2024-03-02T12:00"), until=ms("2024-03-02T12:00")) == ["2"]
    assert walks(until=0) == []
    with pytest.raises(Invalid, match="is after"):
        walks(since="2024-03-03", until="2024-03-02")


def test_a_window_reaches_past_better_matches_and_binds_neighbours(memory):
    with memory.batch():
        for number in range(100):
            memory.remember(f"Tea tea {number}", at="2024-06-01")
        memory.remember("A long note that mentions tea once", speaker="Ana", at="2024-01-31T23:59")
        memory.remember("Lovely", speaker="Ben", at="2024-02-01T00:01")
    assert len(memory.recall("tea", until="2024-01-31")) == 1
    assert len(memory.recall("tea", until="2024-02-01")) == 2
    assert texts(memory.recall("tea in January 2024", 1)) == ["A long note that mentions tea once"]


def test_each_saying_of_a_repeated_item_counts(memory):
    for at in ("2024-01-10", "2024-05-10"):
        memory.remember("Sleeps badly", at=at)
    assert memory.recall("sleep")[0].at == ms("2024-05-10")
    assert memory.recall("sleep", until="2024-02-01")[0].at == ms("2024-01-10")
    assert memory.recall("sleep", since="2024-04-01")[0].at == ms("2024-05-10")
    assert memory.recall("sleep", since="2024-02-01", until="2024-04-01") == []
    assert texts(memory.recall("what happened in May 2024?")) == ["Sleeps badly"]


@pytest.mark.parametrize(
    ("query", "first", "last"),
    [
        ("What happened last March?", "2025-03-01", "2025-03-31"),
        ("last November", "2024-11-01", "2024-11-30"),
        ("what was said in may", "2025-05-01", "2025-05-31"),
        ("since March", "2025-03-01", "2025-11-20"),
        ("Who came on 3 May, 2023?", "2023-05-03", "2023-05-03"),
        ("the 3rd of June", "2025-06-03", "2025-06-03"),
        ("Oct 13", "2025-10-13", "2025-10-13"),
        ("notes of 2023-05-08.", "2023-05-08", "2023-05-08"),
        ("in 2023", "2023-01-01", "2023-12-31"),
        ("what did I do yesterday", "2025-11-19", "2025-11-19"),
        ("last Tuesday", "2025-11-18", "2025-11-18"),
        ("two weeks ago", "2025-11-03", "2025-11-09"),
        ("in the last month", "2025-10-01", "2025-11-20"),
        ("Was war vor zwei Wochen?", "2025-11-03", "2025-11-09"),
        ("el 3 de mayo de 2023", "2023-05-03", "2023-05-03"),
        ("Что было в марте?", "2025-03-01", "2025-03-31"),
    ],
)
def test_a_date_in_a_query_is_read(query, first, last):
    period = dates.mentioned(query, ms("2025-11-20T12:00")).periods[0]
    assert [durations.instant(end)[:10] for end in period] == [first, last]


@pytest.mark.parametrize(
    "query",
    [
        *("May I call?", "it may rain", "may 3 people come", "this may help"),
        *("they march 20 miles", "the last march", "the second time", "wait a second"),
        *("room 2023", "she has 3 cats", "a 2000 word essay", "version 1.2.2024.5", "1234-56"),
        *("what did April say", "in May's flat", "Marco e Julio", "sat on the sun deck"),
        *("wer ist hier", "two weeks before the wedding", "last week of the trip"),
        *("99999 years ago", "31 February 2023 x 0000-00", ""),
    ],
)
def test_these_are_no_dates(query):
    assert dates.mentioned(query, ms("2025-11-20T12:00")) is None


@pytest.mark.slow
def test_a_query_without_a_date_does_not_load_the_parser():
    code = (
        "import sys; from seed.memory.recall.dates import mentioned as m;"
        "m('may I see 3 cats in the second week', 0); print('dateparser' in sys.modules, end='');"
        "m('yesterday', 10**12); print('dateparser' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "FalseTrue\n"


def test_a_date_in_a_query_favours_and_does_not_hide(memory):
    said = {"Dentist fixed a crown": "2024-03-05", "Dentist again": "2024-08-05"}
    said |= {"Adopted a cat": "2024-03-20", "Slept badly last night": "2024-06-01"}
    for text, at in said.items():
        memory.remember(text, at=at)
    assert texts(memory.recall("dentist")) == ["Dentist again", "Dentist fixed a crown"]
    hits = memory.recall("dentist last March", as_of="2024-12-01")
    assert texts(hits)[:3] == ["Dentist fixed a crown", "Dentist again", "Adopted a cat"]
    assert hits[0].reasons == ("words", "date")
    hits = memory.recall("What happened last March?", 2, as_of="2024-12-01")
    assert set(texts(hits)) == {"Dentist fixed a crown", "Adopted a cat"}
    assert texts(memory.recall("last night")) == ["Slept badly last night"]


def test_a_date_reveals_nothing_that_the_agent_may_not_see(memory):
    yesterday = memory.remember("Open", at=0).created - DAY
    memory.remember("Secret", sensitive=True, at=yesterday)
    memory.remember("For the doctor", audience="doctor", at=yesterday)
    assert memory.recall("yesterday") == []
    assert texts(memory.recall("yesterday", agent="doctor")) == ["For the doctor"]


def test_a_speaker_given_apart_makes_a_turn(memory):
    memory.remember("Where did you go on holiday?", speaker="Ben")
    memory.remember("Lisbon, with my aunt", speaker="Ana María")
    hits = memory.recall("Ana María's holiday")
    assert (hits[0].text, hits[0].speaker) == ("Lisbon, with my aunt", "Ana María")
    assert {"context", "speaker"} <= set(hits[0].reasons)


def test_the_same_words_from_two_speakers_stay_two_items(memory):
    ids = [memory.remember("I am vegan", speaker=name).id for name in ("Ana", "Ben", "Ana")]
    assert ids[0] == ids[2] != ids[1]


def test_follows_gives_the_order(memory):
    question = memory.remember("Which flat did you choose?", speaker="Ben", source="a")
    answer = memory.remember("The sunny one", speaker="Ana", source="b", follows=question.id[:8])
    memory.remember("Good night", speaker="Ana", source="c")
    assert texts(memory.recall("flat")) == [question.text, answer.text]
    hidden = memory.remember("Hush", audience="doctor")
    with pytest.raises(Invalid, match="no item"):
        memory.remember("x", speaker="Ana", follows=hidden.id, agent="bot")


def test_an_export_keeps_the_speaker_and_the_time(memory, tmp_path):
    memory.remember("I am vegan", speaker="Ana", at="2024-03-01")
    memory.export(tmp_path / "out.jsonl")
    other = memory_at(tmp_path / "other", Keeper(tmp_path / "other nodes"))
    other.import_from(tmp_path / "out.jsonl")
    assert [(hit.speaker, hit.at) for hit in other.recall("ana")] == [("Ana", ms("2024-03-01"))]
    other.close()


def test_the_commands_take_times_and_speakers(enrolled, capsys):
    def command(line, status=0):
        assert run(["--home", str(enrolled[2]), "memory", *line.split()]) == status
        return capsys.readouterr().out.strip()

    march = command("remember tea --at 2024-03-01T09:30+01:00 --speaker Ana")
    may = command(f"remember tea --at 2024-05-01 --speaker Ben --follows {march}")
    for option in ("--until", "--as-of"):
        assert command(f"recall tea {option} 2024-03-01") == f"{march}  2024-03-01  Ana: tea"
    assert command("recall tea --since 2024-03-02") == f"{may}  2024-05-01  Ben: tea"
    command("recall tea --since soon", status=2)


def test_the_mcp_tools_take_times_and_speakers(enrolled):
    async def converse():
        async with Client(server(enrolled[0])) as client:
            for at, speaker in (("2024-03-01", "Ana"), ("2024-05-01", "Ben")):
                await client.call_tool("remember", {"text": "tea", "at": at, "speaker": speaker})
            found = []
            for name in ("since", "until", "as_of"):
                result = await client.call_tool("recall", {"query": "tea", name: "2024-04-01"})
                found += [(hit["speaker"], hit["at"]) for hit in result.structured_content["hits"]]
            return found

    ana, ben = ("Ana", "2024-03-01T00:00:00Z"), ("Ben", "2024-05-01T00:00:00Z")
    assert asyncio.run(converse()) == [ben, ana, ana]
