"""`watch` and `council watch`, round by round, with real receivers on loopback."""

import pytest

from conformance.simulation.world import Wire, World
from governance.commands.council import watch as council_watch
from governance.members import duties
from governance.members.offline import reading_pass
from seed import Unavailable
from seed.commands import watch
from seed.commands.vault import CommandVault
from seed.home.events import MEMORY
from seedwire.durations import HOUR
from seedwire.v1.wake_pb2 import VERDICT_ATTEST, VERDICT_UNSURE
from tests.support.kit import Seed, heal, offline
from tests.support.receivers import hanging, keep_to_loopback, mail_server, receiver, text_of


class Stop(Exception):
    pass


def once(world, watcher, url):
    """As a new process would."""
    return watcher.run([url], world.folder / "kept", every="1m", once=True, clock=world.clock)


def rounds(world, watcher, url, *between):
    """A round, then each of these steps with a round after it."""
    steps = iter(between)

    def sleep(_):
        if (step := next(steps, None)) is None:
            raise Stop
        step()

    with pytest.raises(Stop):
        watcher.run([url], world.folder / "kept", every="1m", clock=world.clock, sleep=sleep)


def persons(seed):
    world = seed.world
    return watch.watcher(CommandVault(seed.host.home, clock=world.clock, transport=Wire(world)))


def test_a_person_gets_one_mail_that_gives_nothing_away(seed, monkeypatch, capsys):
    keep_to_loopback(monkeypatch)
    with mail_server() as (url, inbox):
        once(seed.world, persons(seed), url)
        assert inbox.empty()
        seed.other.request_wake(seed.id, seed.phrase)
        for _ in range(2):
            once(seed.world, persons(seed), url)
        [mail] = inbox.queue
    assert (mail["Subject"], text_of(mail)) == ("Reminder", watch.REMINDER)
    for word in "seed", "wake", "memory", "request", seed.id[:8]:
        assert word not in mail.as_string().lower()
    assert f"deepseed revoke {seed.id[:12]}" in capsys.readouterr().err


def test_a_person_is_told_that_the_nodes_are_out_of_reach_unless_that_passes(seed):
    world = seed.world
    with receiver() as (url, posts):
        rounds(world, persons(seed), url, lambda: offline(world), lambda: heal(world))
        once(world, persons(seed), url)
        assert posts.empty()
        offline(world)
        got = []
        rounds(world, persons(seed), url, lambda: None, lambda: got.append(posts.get(timeout=30)))
    assert got == [("/", {"kind": "connection", "text": watch.CONNECTION})]


def test_a_receiver_that_hangs_delays_no_spike(seed, capsys):
    seed.vault.memory.remember("Met Quoxal")
    seed.other.request_wake(seed.id, seed.phrase)
    with hanging() as (url, posts):

        def spike():
            posts.get(timeout=30)
            assert [bool(seed.vault.signal("coercion")) for _ in range(3)][-1]

        rounds(seed.world, persons(seed), url, spike, lambda: None)
        assert "did not take" not in capsys.readouterr().err  # all before the first time-out
    assert seed.vault.memory.status().state == "dormant" and not seed.status().gates["harm"]


def test_an_ombud_gets_mail_for_a_request_an_attestation_and_a_motion(seed, monkeypatch):
    keep_to_loopback(monkeypatch)
    world = seed.world
    with mail_server() as (url, inbox):

        def heard():
            once(world, council_watch.watcher(world.seat("co")), url)
            return [text_of(inbox.get()).partition(".")[0] for _ in range(inbox.qsize())]

        assert heard() == []
        asked = seed.vault.request_wake(seed.id, seed.phrase)
        assert heard() == ["A request waits for the council"]
        world.advance("48h")
        assert heard() == []
        world.advance("1h")
        assert heard() == ["An attestation is due"]
        world.vote(asked.id, VERDICT_ATTEST, "co")
        world.motions.propose("repair_after=12h", by=["cc"])
        assert heard() == ["A motion is before the council"]
        world.advance("25h")
        assert heard() == ["An attestation is due"]


def test_an_attestation_is_due_only_from_an_ombud_who_has_not_answered(seed):
    world = seed.world
    asked = seed.vault.request_wake(seed.id, seed.phrase)
    world.advance("72h")

    def of(member):
        return [each.kind for each in duties.current(world.seat(member))]

    assert (of("cc"), of("co")) == (["request"], ["request", "attestation"])
    world.vote(asked.id, VERDICT_UNSURE, "co")
    assert of("co") == ["request"]


def test_a_reading_pass_sees_the_same_duties_until_it_runs_out(seed):
    world, seat = seed.world, seed.world.seat("co")
    seed.vault.request_wake(seed.id, seed.phrase)
    world.advance("72h")
    reading = reading_pass(seat.key, world.network, world.clock.wall(), HOUR)
    session = duties.ReadingSession(reading, seat.nodes, world.clock)
    assert duties.current(session) == duties.current(seat) != []
    assert session.pending()[0].contact_note is None
    world.advance("2h")
    with pytest.raises(Unavailable):
        duties.current(session)


def test_a_member_is_told_of_silent_nodes_and_of_nothing_twice_afterwards(seed):
    world = seed.world
    seed.vault.request_wake(seed.id, seed.phrase)
    with receiver() as (url, posts):
        once(world, council_watch.watcher(world.seat("cc")), url)
        offline(world)
        with pytest.raises(Unavailable, match="too few nodes"):
            once(world, council_watch.watcher(world.seat("cc")), url)
        world.advance("1h")
        heal(world)
        once(world, council_watch.watcher(world.seat("cc")), url)
    assert [body["kind"] for _, body in posts.queue] == ["request", "connection"]


def test_a_holder_that_stays_down_does_not_hide_trouble_of_another_sort(seed, monkeypatch):
    keep_to_loopback(monkeypatch)
    monkeypatch.setattr(CommandVault, "sync", lambda _: 0)  # so that the events stay as given
    events = seed.host.events
    with mail_server() as (url, inbox):
        for kind, key, about, notices in (
            ("degraded", seed.id, seed.raw, 1),
            ("degraded", "another seed", bytes(32), 1),
            ("degraded", MEMORY, b"", 2),
            ("undelivered", "statements", b"", 3),
            ("undelivered", "a dark seed", bytes(32), 4),
        ):
            events.condition(kind, key, "trouble", seed=about)
            once(seed.world, persons(seed), url)
            assert inbox.qsize() == notices, key


def test_expiring_items_are_told_of_again_each_week(seed, monkeypatch):
    monkeypatch.setattr(CommandVault, "sync", lambda _: 0)
    seed.host.events.condition("items_expiring", MEMORY, "soon")
    with receiver() as (url, posts):
        for wait, notices in ("0s", 1), ("0s", 1), ("7d", 2):
            seed.world.advance(wait)
            once(seed.world, persons(seed), url)
            assert posts.qsize() == notices


def test_a_member_is_told_when_the_nodes_that_answer_may_not_hold_every_request(tmp_path):
    world = World(tmp_path, nodes=6)
    seed = Seed(world)
    seed.ask_to_wake()
    look = council_watch.watcher(world.seat("cc")).look
    world.crash(*seed.holders[:2])
    assert [each.kind for each in look()] == ["request"]
    world.crash(seed.holders[2])
    assert [(each.kind, each.may_pass) for each in look()] == [("connection", True)]
