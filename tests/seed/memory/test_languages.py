"""One store holds many languages, and nobody says which."""

import os
import shutil
import signal

import pytest
import Stemmer

from seed.memory.items import index
from seed.memory.store import database
from seed.memory.text import languages
from tests.support.evidence import ROOT, readable, texts
from tests.support.keeper import PHRASE, memory_at

# A short item, and queries that have another form of one of its words.
FORMS = {
    "en": ("Paints sunrises", ["painting", "what did she paint?"]),
    "ca": ("Cantava cançons", ["cantar"]),
    "cs": ("Bojí se pavouků", ["pavouci", "pavouk"]),
    "da": ("Elsker hestene", ["heste"]),
    "de": ("Mag Katzen", ["Katze", "Hat sie eine Katze?"]),
    "es": ("Alérgica a las nueces y los cacahuetes", ["cacahuete"]),
    "et": ("Elab Tallinnas", ["Tallinnasse"]),
    "eu": ("Etxean dago", ["etxea"]),
    "fi": ("Hän asuu Helsingin kaupungissa", ["kaupungin"]),
    "fr": ("Adore les chevaux", ["cheval"]),
    "hu": ("Szereti a könyveket", ["könyv"]),
    "id": ("Suka membaca", ["baca"]),
    "it": ("Coltiva pomodori", ["pomodoro"]),
    "lt": ("Gyvena Vilniuje", ["Vilnius"]),
    "nl": ("Verzamelt fietsen", ["fiets"]),
    "no": ("Selger båtene", ["båt"]),
    "pl": ("Mieszka w Krakowie z siostrą", ["siostra"]),
    "pt": ("Trabalhava com crianças", ["criança", "trabalhar"]),
    "ro": ("Iubește copacii", ["copac"]),
    "sr": ("Живи у Београду", ["Београд"]),
    "sv": ("Gillar blommorna", ["blomma"]),
    "tr": ("Köpeklerden korkuyor", ["köpek", "kopek"]),
    "ru": ("Боится собак", ["собака", "собаками"]),
    "el": ("Φοβάται τους γιατρούς", ["γιατρός"]),
    "hy": ("Սիրում է ուսանողները", ["ուսանողների"]),
    "ar": ("خبأت الجوازات عند أمي وهددني بالسكين", ["جوازات", "سكين"]),
    "hi": ("लड़कियों को पढ़ाती है", ["लड़की"]),
    "ta": ("புத்தகங்கள் பிடிக்கும்", ["புத்தகம்"]),
}


def test_another_form_of_a_word_is_found_in_a_store_that_mixes_languages(memory):
    with memory.batch():
        for text, _ in FORMS.values():
            memory.remember(text)
    wanted = {query: [text] for text, queries in FORMS.values() for query in queries}
    assert {query: texts(memory.recall(query, 1)) for query in wanted} == wanted


def test_every_language_that_snowball_stems_is_known():
    assert len(languages.known()) == sum("porter" not in name for name in Stemmer.algorithms())
    assert all(languages.stem(code, ["a"]) for code in languages.known())


def test_accents_and_vowel_points_may_be_left_out_on_either_side(memory):
    pairs = [
        ("Paweł", "pawel"),
        ("Søren", "soren"),
        ("Işık", "isik"),
        ("İzmir", "izmir"),
        ("Алёна", "алена"),
        ("Ελένη", "ΕΛΕΝΗ"),
        ("الطَّبِيب", "الطبيب"),
        ("أطفال", "اطفال"),
        ("שָׁלוֹם", "שלום"),
        ("Straße", "strasse"),
        ("٢٠٤", "204"),
    ]
    for pair in pairs:
        for text, query in (pair, pair[::-1]):
            assert index.score_texts(query, ["nothing", text]).keys() == {1}, (text, query)
    item = memory.remember("Lives with Paweł", speaker="Søren")
    assert memory.recall("pawel")[0].id == item.id
    assert "speaker" in memory.recall("what did soren say")[0].reasons


def test_marks_that_are_letters_stay():
    assert not index.score_texts("दिन", ["दान"]) and not index.score_texts("がき", ["かき"])


def test_a_text_that_shows_its_language_is_not_stemmed_in_another(memory):
    memory.remember("She has been driving that car for years")
    assert memory.recall("care") == [] and memory.recall("cars")


def test_function_words_of_other_languages_match_nothing(memory):
    memory.remember("Die Schwester wohnt in der Stadt und ist Ärztin")
    cat = memory.remember("Eine Katze")
    for query in ("Wo ist die Katze?", "die Katze"):
        assert texts(memory.recall(query)) == [cat.text]


def test_an_english_word_that_is_a_function_word_elsewhere_still_counts(memory):
    for text in ("Her son lost a hat", "Birthday in spring"):
        memory.remember(text)
    assert len(memory.recall("son birthday")) == 2 and memory.recall("red hat")
    assert memory.recall("son on holiday")


def test_the_very_word_ranks_above_another_form(memory):
    for text in ("Likes paintings", "Likes painters", "Likes painted"):
        memory.remember(text)
    assert texts(memory.recall("paintings"))[0] == "Likes paintings"


def tables(memory):
    with memory._store.transaction() as tx:
        return tx.column("SELECT name FROM sqlite_schema")


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("asleep", [False, True])
def test_a_store_of_each_format_is_searched(memory, host, version, asleep):
    shutil.copytree(ROOT / f"tests/formats/fixtures/memory-{version}", host)
    if asleep:  # and woken into another store
        seed = memory.seal().id
        memory.start()
        memory.remember("Mag Katzen")
        memory.wake(seed, PHRASE)
    assert texts(memory.recall("morning")) == ["Prefers mornings"]
    assert texts(memory.recall("東京")) == ["東京に住んでいます"]
    assert "search" not in tables(memory) and "episodes_at" in tables(memory)


def test_forgetting_before_the_first_recall_reaches_the_earlier_index(memory, host):
    shutil.copytree(ROOT / "tests/formats/fixtures/memory-2", host)
    assert b"prefer" in readable(host).lower()
    memory.forget(*(item.id for item in memory.items() if item.text == "Prefers mornings"))
    assert b"prefer" not in readable(host).lower()


def test_indexing_that_is_killed_half_way_goes_on(host, keeper, monkeypatch):
    shutil.copytree(ROOT / "tests/formats/fixtures/memory-2", host)
    monkeypatch.setattr(index, "_STEP", 1)
    if not (child := os.fork()):
        try:
            done, add = [], index.add

            def add_and_die_the_second_time(*arguments):
                done.append(add(*arguments))
                if len(done) == 2:
                    os.kill(os.getpid(), signal.SIGKILL)

            index.add = add_and_die_the_second_time
            memory_at(host, keeper).recall("morning")
        finally:
            os._exit(1)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    memory = memory_at(host, keeper)
    with memory._store.transaction() as tx:
        assert (tx.meta("format"), tx.column("SELECT count(*) FROM terms")) == (
            database.FORMAT,
            [1],
        )
    memory.remember("Morning swim")
    assert len(memory.recall("morning 東京")) == 3
    memory.close()


def test_folded_words_stems_and_speakers_are_forgotten_and_go_dark(memory, host):
    traces = [b"zolwiatk", b"quoxal"]
    item = memory.remember("Hoduje żółwiątka", speaker="Quoxal")
    memory.close()
    assert all(trace in readable(host) for trace in traces)
    memory.forget(item.id)
    assert not any(trace in readable(host).lower() for trace in traces)
    memory.remember("Hoduje żółwiątka", speaker="Quoxal")
    memory.go_dark()
    assert not any(trace in readable(host).lower() for trace in traces)
