"""The posture that an agent is advised to take, from signals and from the network's mode."""

import pytest

from governance.rules.council.modes import Mode
from seedwire.durations import DAY
from tests.seed.memory.spiking import spike

pytestmark = pytest.mark.filterwarnings("ignore:the seed is dark")


def advice(vault):
    posture = vault.posture()
    return posture.slow_down, posture.ask_consent, posture.seal


def test_posture_follows_the_signals(world, enrolled):
    vault, _, _ = enrolled
    seen = [advice(vault)]
    for _ in range(3):
        vault.signal("coercion")
        seen.append(advice(vault))
    assert seen == [(False,) * 3, (True, True, False), (True,) * 3, (True, True, False)]
    world.advance("1h")
    vault.memory.start()
    assert vault.posture().reasons == ("a Harm Spike is active",) and vault.posture().seal
    world.advance("23h")
    assert advice(vault) == (False,) * 3


@pytest.mark.parametrize(("mode", "ask"), [("deceleration", False), ("safe-limited", True)])
def test_posture_follows_the_mode_that_sync_hears(world, enrolled, monkeypatch, mode, ask):
    vault, _, _ = enrolled
    for node in world.nodes.values():
        monkeypatch.setattr(node.core, "mode", lambda: Mode(mode))
    vault.sync()
    assert advice(vault) == (True, ask, True)
    monkeypatch.undo()
    vault.sync()
    assert advice(vault) == (False,) * 3


@pytest.mark.parametrize(
    ("before", "reported", "after"),
    [
        ("n", "ssnnn", "n"),
        ("n", "sssnn", "s"),
        ("n", "ssdnn", "d"),
        ("n", "ss", "n"),
        ("n", "sssnnn", "s"),
        ("s", "nns", "s"),
        ("s", "nn?", "s"),
        ("s", "nndss", "d"),
        ("s", "nnnss", "n"),
    ],
)
def test_it_takes_t_nodes_to_move_the_mode(world, before, reported, after):
    host, modes = world.enrol()[0]._host, {mode[0]: mode.value for mode in Mode}
    host.note("mode", modes[before])
    host.hear_modes(modes.get(letter, "unknown") for letter in reported)
    assert host.mode == modes[after]


def test_observed_signals_are_counted_and_change_nothing(world, enrolled):
    vault, _, home = enrolled
    sealed = vault.seal(b"notes")
    world.open(home).observe_signals()
    with pytest.warns(UserWarning, match="only observed"):
        assert spike(vault) == [False] * 3
    assert (vault.posture().signals, vault.posture().observed_spikes) == (3, 1)
    assert advice(vault) == (False,) * 3
    assert vault.memory.recall("Quoxal") and vault.status(sealed.id).gates["harm"]
    vault.observe_signals(False)
    assert spike(vault) == [False, False, True]


@pytest.mark.parametrize("error", [365 * DAY, -365 * DAY])
def test_signals_under_a_wrong_clock_age_like_any_others(world, enrolled, error):
    _, _, home = enrolled
    world.clock.error = error
    for _ in range(2):
        world.open(home).signal("coercion")
    world.clock.error = 0
    assert world.open(home).posture().signals == 2
    world.advance("20m")
    assert not world.open(home).signal("coercion").spike


def test_a_leap_of_the_clock_does_not_hide_a_spike(world, enrolled):
    vault, _, _ = enrolled
    for leap in (0, DAY, -DAY):
        world.clock.error = leap
        last = vault.signal("coercion")
    assert last.spike


@pytest.mark.parametrize(("options", "days"), [({}, 7), ({"duration": "2d"}, 2)])
def test_observing_lapses_and_no_clock_brings_it_back(world, enrolled, options, days):
    vault, _, _ = enrolled
    vault.observe_signals(**options)
    world.advance(f"{days * 24 - 1}h")
    with pytest.warns(UserWarning, match="only observed"):
        assert spike(vault) == [False] * 3
    world.advance("2h")
    assert vault.posture().observing_until is None
    world.clock.error = -30 * DAY
    assert spike(vault) == [False, False, True]


@pytest.mark.parametrize("route", ["spike", "seal"])
def test_a_dark_host_keeps_no_signal(enrolled, route):
    vault, _, _ = enrolled
    vault.signal("coercion", id="first")
    vault.memory.seal() if route == "seal" else spike(vault)
    with vault._host.catalogue.reading() as db:
        assert db.execute("SELECT * FROM signals").fetchall() == []
