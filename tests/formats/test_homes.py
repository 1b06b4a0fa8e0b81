"""Homes that an earlier release left with work undone must open whole, deliver it, and wake."""

import shutil
from pathlib import Path

import pytest

from seed import Dormant, Erased, Event
from seed.home.events import Events
from seed.home.timekeeping import HostTime
from seedwire.clock import SystemClock
from tests.formats.stored import StoredHome

FIXTURES = sorted((Path(__file__).parent / "fixtures").glob("home-*"))


@pytest.fixture(params=FIXTURES, ids=lambda path: path.name)
def recorded(request):
    return request.param


@pytest.fixture
def live(recorded, tmp_path):
    return StoredHome(recorded, tmp_path, "live", "live-card.txt")


def assert_whole(memory):
    asthma, tokyo, mornings = memory.items()
    assert (asthma.text, asthma.sensitive) == ("Has asthma", True)
    assert (tokyo.text, tokyo.audience) == ("東京に住んでいます", ("coach",))
    assert [(said.source, said.text) for said in memory.inspect(mornings.id).episodes] == [
        ("chat", "Mornings, please"),
        ("diary", "prefers mornings"),
    ]
    assert [hit.text for hit in memory.recall("mornings")] == ["Prefers mornings"]
    with pytest.raises(Erased):
        memory.remember("Forgotten", source="export", ref="1")
    with memory.records("chat") as records:
        assert records.get("thread", "1").value == b"hello"


def test_there_is_a_fixture():
    assert FIXTURES


def test_live_memory_opens_whole(live):
    assert_whole(live.vault.memory)


def test_signals_are_still_counted_and_only_observed(live):
    posture = live.vault.posture()
    assert (posture.signals, posture.observed_spikes) == (3, 1)
    assert not live.vault.signal("coercion", id="0").spike  # known, so it counts once
    with pytest.warns(UserWarning, match="only observed"):
        assert not live.vault.signal("coercion").spike
    assert live.vault.posture().signals == 4
    assert live.vault.memory.status().state == "live"


def test_the_queued_hold_is_delivered(live):
    assert live.vault.sync() == 0
    assert not live.vault.status(live.ids_by_label()["placed"]).gates["harm"]
    assert live.vault.status(live.ids_by_label()["undelivered"]).gates["harm"]


def test_an_event_stays_and_one_that_was_cleared_stays_so(tmp_path):
    shutil.copytree(Path(__file__).parent / "fixtures/events-1", tmp_path / "events")
    events = Events(tmp_path, HostTime(tmp_path / "time", SystemClock()))
    events.incident("released", "b", "another has")
    found = [each.event for each in events.current()]
    assert found == [Event("released", "00" * 32, "a seed has been opened")]


def test_the_queued_hold_is_delivered_from_its_spare_copy(tmp_path):
    fixtures = Path(__file__).parent / "fixtures"
    live = StoredHome(fixtures / "home-1", tmp_path, "live", "live-card.txt")
    shutil.copy(fixtures / "queue-1/queue.spare", live.files / "live")
    (live.files / "live/catalogue.db").unlink()
    assert live.vault.sync() == 0
    assert not live.vault.status(live.ids_by_label()["placed"]).gates["harm"]


def test_the_undelivered_file_is_delivered_and_wakes(live, tmp_path):
    assert live.vault.sync() == 0
    assert not list((live.files / "live/outbox").glob("*/pa*"))
    live.let_wake(live.ids_by_label()["undelivered"])
    live.vault.wake(live.ids_by_label()["undelivered"], live.phrase, into=tmp_path / "out")
    assert (tmp_path / "out").read_text() == "in the outbox"


def test_live_memory_goes_dark_and_wakes(live):
    sealed = live.vault.memory.seal()
    assert sealed.state == "placed"
    live.let_wake(sealed.id)
    live.vault.memory.wake(sealed.id, live.phrase)
    assert_whole(live.vault.memory)


def test_a_harm_spike_lasts_and_its_holds_are_delivered(recorded, tmp_path):
    vault = StoredHome(recorded, tmp_path, "spiked", "spiked-card.txt").vault
    assert "a Harm Spike is active" in vault.posture().reasons
    assert vault.sync() == 0
    assert [(each.state, each.gates["harm"]) for each in vault.list()] == [("placed", False)] * 2


@pytest.mark.parametrize("fresh", [False, True])
@pytest.mark.parametrize(("home", "file"), [("dark", "frozen"), ("spiked", "payload")])
def test_a_store_in_the_outbox_is_delivered_and_wakes(recorded, tmp_path, home, file, fresh):
    (waiting,) = recorded.glob(f"{home}/outbox/*/{file}")
    seed_id, stored = waiting.parent.name, StoredHome(recorded, tmp_path, home, f"{home}-card.txt")
    memory = stored.vault.memory
    with pytest.raises(Dormant):
        memory.items()
    assert [copy.seed for copy in memory.status().copies] == [seed_id]
    assert stored.vault.sync() == 0
    assert not list((stored.files / home).glob("outbox/*/*"))
    if fresh:
        memory.start()
    stored.let_wake(seed_id)
    memory.wake(seed_id, stored.phrase)
    assert_whole(memory)
