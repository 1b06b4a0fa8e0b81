"""No error of a clock deletes memory or revives a consent, and retention still ends."""

import shutil

import pytest

from seed.home.timekeeping import HostTime
from seed.memory.items import consent
from seedwire.durations import DAY, HOUR, MINUTE
from tests.seed.memory.machine import Machine, held
from tests.support.evidence import readable

pytestmark = pytest.mark.filterwarnings(
    "ignore:if this memory went dark", "ignore:live memory could not be", "ignore:the seed is dark"
)
YEAR = 365 * DAY


@pytest.fixture
def machine(world):
    machine = Machine.enrol(world)
    machine.open().memory.remember("Met Quoxal")
    world.advance("1m")
    machine.open().sync()
    return machine


@pytest.mark.parametrize("error", [YEAR, -YEAR])
@pytest.mark.parametrize("online", [True, False])
@pytest.mark.parametrize("one_shot", [True, False])
def test_a_clock_that_jumps_deletes_nothing_and_retention_ends_on_time(
    world, machine, error, online, one_shot
):
    running = machine.open()
    running.sync()
    vault = machine.open if one_shot else lambda: running
    machine.error, machine.online = error, online
    vault().sync()
    vault().memory.remember("Likes tea")
    vault().memory.maintain()
    machine.error, machine.online = 0, True
    vault().sync()
    world.advance("179d")
    vault().sync()
    assert held(vault()) == ["Likes tea", "Met Quoxal"]
    world.advance("2d")
    vault().sync()
    running.close()
    assert held(vault()) == [] and b"Quoxal" not in readable(machine.home / "memory")


@pytest.mark.parametrize("error", [YEAR, -YEAR])
def test_what_a_new_home_stores_under_a_wrong_clock_gets_its_own_time(world, error):
    machine = Machine.enrol(world, error)
    machine.online = False
    machine.open().memory.remember("Met Quoxal")
    machine.open().memory.remember("Parked at Zyxby", ttl="3d")
    machine.error, machine.online = 0, True
    machine.open().sync()
    assert held(machine.open()) == ["Met Quoxal", "Parked at Zyxby"]
    assert all(item.created <= machine.wall() for item in machine.open().memory.items())
    world.advance("179d")
    assert held(machine.open()) == ["Met Quoxal"]
    world.advance("2d")
    assert held(machine.open()) == []


def test_what_is_said_offline_after_a_long_shutdown_outlives_the_next_check_in(machine):
    machine.switch_off_for("400d")
    machine.online = False
    vault = machine.open()
    vault.memory.remember("Likes tea")
    machine.online = True
    vault.sync()
    assert held(vault) == ["Likes tea"]


def test_time_that_the_host_has_counted_ends_retention_with_no_node(world, machine):
    vault, machine.online = machine.open(), False
    assert held(vault)
    world.advance("181d")
    assert vault.memory.maintain() == 1


def test_fewer_than_t_nodes_cannot_move_the_time(world, machine):
    for name in list(world.nodes)[:2]:
        world.clocks[name].error = YEAR
    machine.error = YEAR
    world.crash(*list(world.nodes)[2:])
    machine.open().sync()
    assert held(machine.open()) == ["Met Quoxal"]


def test_a_rest_that_ends_offline_after_a_long_shutdown_keeps_every_item(world, machine):
    machine.open().memory.rest()
    machine.switch_off_for("400d")
    machine.online = False
    vault = machine.open()
    vault.memory.resume()
    machine.online = True
    vault.sync()
    assert held(vault) == ["Met Quoxal"]
    world.advance("181d")
    assert held(vault) == []


@pytest.mark.parametrize("fresh", [[], ["Likes tea"]])
def test_a_wake_just_after_a_failed_check_in_keeps_every_item(world, machine, fresh):
    own_device = machine.another().open()
    world.advance("1d")
    seed_id = machine.open().memory.seal().id
    machine.switch_off_for("700d")
    world.open_gates(own_device, seed_id, machine.phrase)
    machine.online = False
    vault = machine.open()
    vault.sync()
    for text in fresh:
        vault.memory.start()
        vault.memory.remember(text)
    machine.online = True
    vault.memory.wake(seed_id, ticket=own_device.consent(vault.invite(seed_id), machine.phrase))
    vault.sync()
    assert held(vault) == [*fresh, "Met Quoxal"]


def test_a_consent_that_was_given_under_a_fast_clock_never_comes_alive(world, machine):
    vault = machine.open()
    machine.error, machine.online = 30 * DAY, False
    vault.memory.consent(agent="coach")
    machine.error, machine.online = 0, True
    vault.sync()
    world.advance((30 * DAY + MINUTE) / 1000)
    with vault.memory._store.transaction() as tx:
        assert not consent.fresh(tx, "sensitive", "coach")


@pytest.mark.parametrize("online", [True, False])
def test_a_count_that_is_not_the_stores_own_deletes_nothing(world, online):
    """The time file was lost for a while, and then came back from a backup."""
    machine = Machine.enrol(world)
    vault = machine.open()
    world.advance("300d")
    vault.sync()
    backup = shutil.move(machine.home / "time", world.folder / "time")
    machine.online = False
    machine.open().memory.remember("Met Quoxal")
    shutil.move(backup, machine.home / "time")
    machine.switch_off_for("1h")
    machine.online = online
    machine.open().memory.maintain()
    assert held(machine.open()) == ["Met Quoxal"]


def test_machines_that_share_a_home_do_not_count_each_others_uptime(world, machine):
    first, other = machine.open(), Machine(world, machine.home, machine.phrase)
    assert held(first)
    world.advance("300d")
    first.memory.remember("Likes tea")
    other.booted = world.time - 2 * HOUR
    machine.online = other.online = False
    assert held(other.open()) == held(first) == ["Likes tea"]


def test_a_first_release_store_with_one_item_from_the_future_loses_no_other(world, machine):
    vault = machine.open()
    later = vault.memory.remember("Likes tea")
    with vault.memory._store.connection() as (db, _):
        db.execute("DELETE FROM meta WHERE name IN ('written', 'counted')")
        query = "UPDATE items SET created = created + ?1, expires = expires + ?1 WHERE id = ?2"
        db.execute(query, (YEAR, later.id))
    (machine.home / "time").unlink()
    machine.online = False
    machine.open().sync()
    assert held(machine.open()) == ["Likes tea", "Met Quoxal"]


def test_a_damaged_time_file_is_doubted(machine):
    path = machine.home / "time"
    assert not HostTime(path, machine).read().doubted
    damaged = bytearray(path.read_bytes())
    damaged[18] ^= 1
    path.write_bytes(damaged)
    time = HostTime(path, machine).read()
    assert time.doubted and time.is_check_due and time.now == machine.wall()
