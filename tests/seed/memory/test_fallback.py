"""A live memory is always ready to go dark: on a full disk, after months, and in any worker."""

import errno
import multiprocessing
import os
import shutil
import threading
from contextlib import contextmanager, suppress

import pytest

from conformance.simulation.world import World
from seed import Corrupt, Dormant, Unavailable
from seed.custody import deliver, seal
from seed.custody.spike import protect
from seed.files import frozen
from seed.home.catalogue import Catalogue
from seed.home.outbox import Entry
from seed.memory.store import database, state
from seedwire import files
from seedwire.v1.seed_pb2 import Deed
from tests.seed.memory.machine import Machine, held
from tests.seed.memory.spiking import spike
from tests.support import people
from tests.support.evidence import readable, store_key
from tests.support.kit import flipped

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def machine(world):
    machine = Machine.enrol(world, contact_note="ring the front desk")
    machine.open().memory.remember("Met Quoxal")
    return machine


@contextmanager
def full_disk():
    """Files can be renamed, overwritten and removed, and nothing can grow."""

    def refuse(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    def refuse_store(*_):
        raise Unavailable("database or disk is full")

    @contextmanager
    def open_to_read(catalogue, open_it=Catalogue._open):
        with open_it(catalogue) as db:
            db.execute("PRAGMA query_only = ON")
            yield db

    with pytest.MonkeyPatch.context() as patch:
        for owner, name in ((files, "creating"), (files, "write"), (os, "mkdir")):
            patch.setattr(owner, name, refuse)
        patch.setattr(Catalogue, "_open", open_to_read)
        patch.setattr(database, "connect", refuse_store)
        yield


def fallback(machine):
    return state.read(machine.home / "memory").fallback


def deed_of_fallback(machine):
    (entry,) = machine.open()._host.outbox.fallbacks()
    assert entry.seed_id.hex() == fallback(machine)
    return Deed.FromString(entry.read_fallback().deed.body)


def go_dark_by_fallback(machine):
    ready, key, vault = fallback(machine), store_key(machine.home / "memory"), machine.open()
    with full_disk():
        assert vault.memory.go_dark() == ready
    left = readable(machine.home)
    assert key not in left and b"Quoxal" not in left
    return ready


def test_on_a_full_disk_a_spike_goes_dark_delivers_and_holds(machine):
    vault, key = machine.open(), store_key(machine.home / "memory")
    other, ready = vault.seal(b"notes").id, fallback(machine)
    with full_disk():
        assert vault.signal("coercion").spike
        assert key not in readable(machine.home)
        with pytest.raises(Dormant, match=ready[:12]):
            machine.open().memory.items()
    assert vault.status(ready).state == "placed"
    assert not any(vault.status(each).gates["harm"] for each in (other, ready))
    machine.world.advance("400d")
    assert held(machine.wake(ready)) == ["Met Quoxal"]


def test_the_log_is_sealed_with_the_file(machine):
    writer = machine.open()
    writer.memory.remember("Likes tea")
    assert frozen.log_of(next(machine.home.glob("memory/*.db"))).stat().st_size
    seed_id = go_dark_by_fallback(machine)
    writer.close()
    assert held(machine.wake(seed_id)) == ["Likes tea", "Met Quoxal"]


@pytest.mark.parametrize("damaged", ["catalogue.db", "memory/*.key", "memory/state.json"])
def test_a_damaged_file_does_not_keep_memory_from_going_dark_whole(machine, damaged):
    key = store_key(machine.home / "memory")
    next(machine.home.glob(damaged)).write_bytes(b"damaged " * 600)
    vault = machine.open()
    assert spike(vault)[-1] and key not in readable(machine.home)
    vault.sync()
    machine.world.advance("400d")
    (copy,) = vault.memory.status().copies
    assert held(machine.wake(copy.seed)) == ["Met Quoxal"]


@pytest.mark.parametrize("first", ["spike", "sync", "use"])
def test_a_flipped_bit_in_the_key_file_never_replaces_the_sound_fallback(world, machine, first):
    vault, path = machine.open(), next(machine.home.glob("memory/*.key"))
    assert held(vault)  # it now has the store open
    path.write_bytes(flipped(path.read_bytes()))
    world.advance("1d")
    if first == "sync":
        with pytest.warns(UserWarning, match="damaged"):
            vault.sync()
    elif first == "use":
        with pytest.raises(Corrupt):
            vault.memory.items()
    spike(vault)
    world.advance("2d")
    (copy,) = vault.memory.status().copies
    assert held(machine.wake(copy.seed)) == ["Met Quoxal"]


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_spike_that_a_batch_keeps_waiting_destroys_the_key(machine, monkeypatch, is_whole):
    agent, vault, key = machine.open(), machine.open(), store_key(machine.home / "memory")
    waited = threading.Event()
    monkeypatch.setattr("seed.memory_link.link._PATIENCE", 0)
    monkeypatch.setattr("seed.custody.spike.protect", lambda *_, **__: waited.set())
    spiking = threading.Thread(target=vault._link.harm_spike)
    with suppress(Dormant), agent.memory.batch():
        if not is_whole:
            vault._host.outbox.fallbacks()[0].frozen_keys.write_text("damaged")
        spiking.start()
        assert waited.wait(60)
        is_left = key in readable(machine.home)
    spiking.join()
    monkeypatch.undo()
    assert is_left != is_whole
    (copy,) = vault.memory.status().copies
    assert held(machine.wake(copy.seed)) == ["Met Quoxal"]


def test_on_a_read_only_disk_a_spike_holds_the_seeds_and_says_what_is_exposed(machine):
    vault = machine.open()
    other = vault.seal(b"notes").id

    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    with full_disk(), pytest.MonkeyPatch.context() as patch:
        for name in ("os.rename", "os.unlink", "pathlib.Path.touch"):
            patch.setattr(name, refuse)
        with pytest.raises(Unavailable, match="can still read it"):
            vault.signal("coercion")
        with pytest.raises(Dormant):
            vault.memory.items()
    assert not vault.status(other).gates["harm"]
    vault.sync()
    assert not list(machine.home.glob("memory/*.key"))


def test_a_store_that_was_opened_on_a_read_only_disk_writes_once_the_disk_is_sound(machine):
    vault, connect = machine.open(), database.connect

    def read_only(*arguments):
        db = connect(*arguments)
        db.execute("PRAGMA query_only = ON")
        return db

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "connect", read_only)
        patch.setattr("os.access", lambda *_: False)
        with pytest.raises(Unavailable, match="readonly"):
            vault.memory.remember("Likes tea")
    vault.memory.remember("Likes tea")
    assert sorted(held(vault)) == ["Likes tea", "Met Quoxal"]


def test_a_disk_that_fills_while_the_store_is_copied_is_not_called_damage(machine, monkeypatch):
    vault, attached = machine.open(), database.attached
    item = vault.memory.remember("Likes tea")

    @contextmanager
    def with_no_room(db, path, key):
        with attached(db, path, key):
            db.execute("PRAGMA other.max_page_count = 2")
            yield

    monkeypatch.setattr(database, "attached", with_no_room)
    with pytest.raises(Unavailable, match="full"):
        vault.memory.forget(item.id)
    monkeypatch.undo()
    assert held(vault) == ["Met Quoxal"]


def test_a_first_saying_on_a_read_only_disk_fails_with_the_cause(world):
    vault, _ = world.enrol()

    def refuse(*_, **__):
        raise OSError(errno.EROFS, "Read-only file system")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("os.mkdir", refuse)
        with pytest.raises(Unavailable, match="Read-only file system"):
            vault.memory.remember("Met Quoxal")
    vault.memory.remember("Met Quoxal")
    assert held(vault) == ["Met Quoxal"]


def test_holds_that_a_spike_made_for_a_fallback_under_way_do_not_wait(world, machine, monkeypatch):
    vault, commit = machine.open(), Entry.commit

    def commit_after_holds(entry, *arguments, **options):
        protect(vault._host)  # as another worker's sync does, to finish a spike that was killed
        commit(entry, *arguments, **options)

    world.advance("1d")
    monkeypatch.setattr(Entry, "commit", commit_after_holds)
    vault.memory.items()
    monkeypatch.undo()
    assert vault._host.catalogue.queued()
    assert vault.sync() == 0


def test_an_invitation_on_a_read_only_disk_says_to_fix_the_disk(machine, monkeypatch):
    vault = machine.open()
    seed_id = vault.seal(b"notes").id
    monkeypatch.setattr("os.access", lambda *_: False)
    with pytest.raises(Unavailable, match=r"not writable\. Fix that"):
        vault.invite(seed_id)


def test_a_merge_that_a_spike_overtakes_says_dormant_and_not_damaged(machine, monkeypatch):
    checkpoint, attached = machine.open().memory.checkpoint().id, database.attached

    def attached_at_a_spike(db, path, key):
        if path.stat().st_size:  # the woken store, and not a new copy
            (machine.home / "memory" / "closing").touch()  # as another worker's spike does first
        return attached(db, path, key)

    monkeypatch.setattr(database, "attached", attached_at_a_spike)
    with pytest.raises(Dormant):
        machine.wake(checkpoint)
    monkeypatch.undo()
    [dormant] = [copy.seed for copy in machine.open().memory.status().copies if copy.dormant]
    assert held(machine.wake(dormant)) == ["Met Quoxal"]


def test_every_write_records_the_time_so_a_store_without_its_key_wakes_unexpired(world, machine):
    vault = machine.open()
    world.advance("170d")
    vault.memory.evaluate(vault.memory.items()[0].id, importance=0.9)  # it stamps no row
    vault.close()
    seed_id = go_dark_by_fallback(machine)
    vault.sync()
    world.advance("730d")
    vault = machine.wake(seed_id)
    world.advance("9d")
    assert held(vault) == ["Met Quoxal"]
    world.advance("2d")
    assert held(vault) == []


def test_the_fallback_follows_the_stores_key_and_keeps_its_tag(machine):
    vault, before = machine.open(), deed_of_fallback(machine)
    vault.memory.forget(vault.memory.remember("Likes tea").id)
    vault.close()
    assert deed_of_fallback(machine).tag == before.tag
    assert held(machine.wake(go_dark_by_fallback(machine))) == ["Met Quoxal"]


@pytest.mark.parametrize(
    "term", ["guard_epoch", "kin_commitment", "heirs_commitment", "resting", "contact_commitment"]
)
def test_the_fallback_follows_each_term_at_once_and_keeps_its_tag(machine, tmp_path, term):
    vault, phrase, before = machine.open(), machine.phrase, deed_of_fallback(machine)
    _, paths = people.make(tmp_path, first="eu", second="us", third="jp")

    def drop_note():
        vault._host.replace_keyring(vault._host.keyring.bare())
        vault.memory.items()

    {
        "guard_epoch": lambda: vault.retire_keyring(phrase),
        "kin_commitment": lambda: vault.appoint_kin(paths, phrase, threshold=2),
        "heirs_commitment": lambda: vault.appoint_heirs(
            paths, phrase, threshold=2, inactivity="30d", card=tmp_path / "card"
        ),
        "resting": lambda: vault.set_standing_rest(False, phrase),
        "contact_commitment": drop_note,
    }[term]()
    after = deed_of_fallback(machine)
    assert getattr(after, term) != getattr(before, term)
    assert after.tag == vault._host.keyring.tag(0)
    assert (after.tag == before.tag) == (term != "guard_epoch")  # which has a new finder key


def test_the_fallback_follows_the_network_as_soon_as_the_host_hears_of_it(world, machine):
    vault, before = machine.open(), fallback(machine)
    world.motions.break_glass("rotate")
    vault.list()  # which is no check-in
    vault.memory.items()
    assert fallback(machine) != before


@pytest.mark.parametrize("by", ["use", "sync"])
def test_the_fallback_is_dealt_to_nodes_that_answered_the_last_check_in(tmp_path, by):
    world = World(tmp_path, nodes=9)
    machine = Machine.enrol(world)
    machine.open().memory.remember("Met Quoxal")
    for _ in range(4):
        dead = deed_of_fallback(machine).holders[:2]
        world.crash(*dead)
        world.advance("1d" if by == "use" else "1m")
        held(machine.open()) if by == "use" else machine.open().sync()
        assert not set(dead) & set(deed_of_fallback(machine).holders)
        world.start(*dead)


def test_a_host_that_never_syncs_goes_dark_to_keys_that_the_nodes_have(world, machine):
    vault = machine.open()
    world.motions.break_glass("rotate")
    for _ in range(5):
        world.advance("170d")
        vault.memory.renew()
    vault.close()
    assert {len(node.core.identity.document.inbox_seeds) for node in world.nodes.values()} == {1}
    machine.online = False
    seed_id = go_dark_by_fallback(machine)
    machine.online = True
    assert held(machine.wake(seed_id)) == ["Met Quoxal"]


def spiked_and_woken(machine):
    vault = machine.open()
    assert spike(vault)[-1]
    (copy,) = vault.memory.status().copies
    assert vault.status(copy.seed).state == "placed"
    machine.world.advance("2d")
    return machine.wake(copy.seed)


def test_a_spike_is_delivered_though_it_is_the_first_call_since_the_keys_went(world, machine):
    machine.open().memory.rest()
    world.motions.break_glass("rotate")
    for _ in range(2):
        world.advance("370d")
        world.run(2)
    assert {len(node.core.identity.document.inbox_seeds) for node in world.nodes.values()} == {1}
    assert held(spiked_and_woken(machine)) == ["Met Quoxal"]


@pytest.mark.parametrize("by", ["spike", "seal"])
def test_memory_is_dealt_to_nodes_that_answer_though_the_host_has_been_idle(tmp_path, by):
    world = World(tmp_path, nodes=9)
    machine = Machine.enrol(world)
    machine.open().memory.remember("Met Quoxal")
    world.crash("node6", "node7", "node8", "node9")
    world.advance("2d")
    if by == "seal":
        assert machine.open().memory.seal().state == "placed"
    else:
        assert held(spiked_and_woken(machine)) == ["Met Quoxal"]


def test_a_deed_that_another_process_has_offered_is_not_dealt_again(world, machine, monkeypatch):
    vault, deal_again, deeds = machine.open(), seal.deal_again, []

    def after_a_delivery(host, draft):
        machine.online = False
        deliver.deliver(host, draft.seed_id)
        machine.online = True
        deal_again(host, draft)
        deeds.extend([host.catalogue.deed(draft.seed_id), host.outbox.entries()[0].read().deed])

    world.advance("2d")
    monkeypatch.setattr(seal, "deal_again", after_a_delivery)
    vault._link.harm_spike()
    assert deeds[0] == deeds[1]


def test_a_host_that_is_cut_off_warns_while_memory_is_live(world, machine):
    vault, machine.online = machine.open(), False
    world.advance("31d")
    with pytest.warns(UserWarning, match="could not be delivered: no node has answered for 31"):
        vault.memory.items()
    assert "drop the keys" in vault.memory.status().obstacle


def twin_of(machine):
    home = shutil.copytree(machine.home, machine.home.with_name("copy"))
    return Machine(machine.world, home, machine.phrase)


def test_a_copy_of_the_disk_replaces_a_fallback_that_the_nodes_know(machine):
    twin = twin_of(machine)
    used = go_dark_by_fallback(machine)
    machine.open().sync()
    twin.switch_off_for("1m")
    twin.open().memory.remember("Likes tea")
    assert fallback(twin) != used
    assert held(twin.wake(go_dark_by_fallback(twin))) == ["Likes tea", "Met Quoxal"]


def test_a_copy_that_shared_the_fallback_keeps_its_store_until_it_has_woken(machine):
    twin = twin_of(machine)
    for each, text in ((machine, "Likes jam"), (twin, "Likes tea")):
        each.open().memory.remember(text)
    seed_id = go_dark_by_fallback(machine)
    assert go_dark_by_fallback(twin) == seed_id
    assert machine.open().sync() == 0
    with pytest.warns(UserWarning, match="only on this disk"):
        assert twin.open().sync() == 1
    assert held(twin.wake(seed_id)) == ["Likes jam", "Likes tea", "Met Quoxal"]
    assert twin.open().sync() == 0


def test_a_backup_that_is_put_back_under_a_running_agent_gets_its_later_writes(machine):
    backup, vault = twin_of(machine), machine.open()
    assert held(vault)
    shutil.rmtree(machine.home)
    backup.home.rename(machine.home)
    vault.memory.remember("Likes tea")
    assert held(machine.open()) == ["Likes tea", "Met Quoxal"]


def test_what_forked_workers_acknowledge_survives_the_parents_close_and_a_spike(machine):
    vault, fork = machine.open(), multiprocessing.get_context("fork")
    vault.memory.remember("Likes tea")  # so that the store is open at the fork
    halfway, parent_closed = fork.Barrier(3), fork.Event()

    def work(name):
        vault.memory.remember(f"{name} came early")
        halfway.wait(60)
        parent_closed.wait(60)
        vault.memory.remember(f"{name} came late")

    workers = [fork.Process(target=work, args=(name,)) for name in ("Ada", "Bo")]
    for worker in workers:
        worker.start()
    halfway.wait(60)
    vault.close()
    parent_closed.set()
    for worker in workers:
        worker.join()
    assert [worker.exitcode for worker in workers] == [0, 0]
    spike(vault)
    assert len(held(machine.wake(vault.memory.seal().id))) == 6


@pytest.mark.parametrize("starts_afresh", [False, True])
def test_memory_that_went_dark_offline_is_delivered_with_no_sync(world, machine, starts_afresh):
    vault, machine.online = machine.open(), False
    spike(vault)
    (copy,) = vault.memory.status().copies
    if starts_afresh:
        vault.memory.start()
    machine.online = True
    world.advance("1d")
    with suppress(Dormant):
        vault.memory.items()
    status = vault.status(copy.seed)
    assert (status.state, status.gates["harm"]) == ("placed", False)
