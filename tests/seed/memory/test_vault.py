"""Live memory over the real protocol, on a simulated network."""

import itertools
import shutil
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import pytest

import seed
from seed import Corrupt, Dormant, Refused
from seed.memory_link import link
from seedwire.net import rpc
from tests.seed.memory.killing import crashes, killed_at
from tests.seed.memory.spiking import spike
from tests.support.evidence import readable, store_key, texts

pytestmark = pytest.mark.filterwarnings("ignore:the seed is dark")


def dormant_seed(vault):
    (copy,) = (copy for copy in vault.memory.status().copies if copy.dormant)
    return copy.seed


def test_a_spike_goes_dark_before_any_network_call_and_the_gates_bring_it_back(world, enrolled):
    vault, phrase, home = enrolled
    other, old_key, keys_at_each_call = world.open(home), store_key(home / "memory"), []
    assert other.memory.recall("Quoxal")

    def watch(call):
        keys_at_each_call.append(list(home.glob("memory/*.key")))
        return world.deliver(call)

    world.route = watch
    assert spike(vault) == [False, False, True]
    assert keys_at_each_call and not any(keys_at_each_call)
    with pytest.raises(Dormant, match=r"wake request (\w{12}).*memory wake \1"):
        other.memory.recall("Quoxal")
    seed_id = dormant_seed(vault)
    status = vault.status(seed_id)
    assert (status.state, status.gates["harm"], status.resting) == ("placed", False, True)
    with pytest.raises(Refused):
        vault.memory.wake(seed_id, phrase)

    world.open_gates(vault, seed_id, phrase)
    vault.memory.wake(seed_id[:10], phrase)
    assert texts(other.memory.recall("Quoxal")) == ["Met Quoxal"]
    assert store_key(home / "memory") != old_key
    assert not vault.status(seed_id).gates["consent"]  # the request has been closed


def test_with_no_node_up_the_host_keeps_nothing_readable_and_sync_delivers(world, enrolled):
    vault, phrase, home = enrolled
    key, names = store_key(home / "memory"), list(world.nodes)
    world.crash(*names)
    vault.memory.go_dark()
    left = readable(home)
    assert b"Quoxal" not in left and key not in left and key.hex().encode() not in left
    assert vault.memory.seal().state == "dark"
    world.start(*names)
    assert vault.sync() == 0
    world.open_gates(vault, dormant_seed(vault), phrase)
    vault.memory.wake(dormant_seed(vault), phrase)
    assert vault.memory.recall("Quoxal")


@pytest.mark.slow
def test_a_kill_at_any_step_of_going_dark_leaves_one_seed_that_wakes(world, enrolled):
    vault, phrase, home = enrolled
    vault.close()
    survivors = []
    for root, survivor in crashes(home, lambda vault: vault.memory.go_dark(), world.open):
        assert survivor.sync() == 0
        assert not list(root.glob("memory/*.key"))
        survivors.append((survivor, survivor.request_wake(dormant_seed(survivor), phrase)))
        # A sync also finds the seeds that the earlier copies of this home have sent.
        sent = {dormant_seed(each) for each, _ in survivors}
        assert {seed_id.hex() for seed_id in survivor._host.catalogue.seeds()} <= sent
    world.advance("72h")
    for survivor, request in survivors:
        world.approve(request.id)
        survivor.memory.wake(dormant_seed(survivor), phrase)
        assert texts(survivor.memory.items()) == ["Met Quoxal"]


@pytest.mark.parametrize("fresh", [[], ["Likes tea"]])
@pytest.mark.slow
def test_a_kill_at_any_step_of_waking_leaves_a_seed_that_still_wakes(world, enrolled, fresh):
    vault, phrase, home = enrolled
    seed_id = vault.memory.seal().id
    for text in fresh:
        vault.memory.start()
        vault.memory.remember(text)
    world.open_gates(vault, seed_id, phrase)
    vault.close()
    # No statement gets through, so that the request stays open for every survivor.
    world.route = lambda call: refuse_statements(world, call)
    for root, survivor in crashes(home, lambda each: each.memory.wake(seed_id, phrase), world.open):
        if survivor.memory.status().state == "dormant":
            assert b"Quoxal" not in readable(root / "memory")
        elif "Met Quoxal" in texts(survivor.memory.items()):  # then the close is owed already
            assert survivor._host.catalogue.queued()
        with pytest.warns(UserWarning, match="not yet effective"):
            survivor.memory.wake(seed_id, phrase)
        assert texts(survivor.memory.items()) == ["Met Quoxal", *fresh]
        assert len(list(root.glob("memory/**/*.db"))) == len(list(root.glob("memory/*.key"))) == 1
        survivor.close()


def refuse_statements(world, call):
    if call.method in (rpc.SUBMIT, rpc.SUBMIT_MANY):
        raise seed.Unavailable("not now")
    return world.deliver(call)


@pytest.mark.slow
def test_after_a_kill_at_any_step_of_a_spike_sync_goes_dark_and_holds(world, enrolled):
    vault, _, home = enrolled
    sealed = vault.seal(b"notes")
    assert not any(vault.signal("coercion").spike for _ in range(2))
    vault.close()
    told = []

    def note(call):  # and take nothing: what a node took in the child would die with the child
        told.extend(part.request.seed_id.hex() for part in call.parts if part.method is rpc.SUBMIT)
        return refuse_statements(world, call)

    world.route = note
    for step in itertools.count(0, 3):
        root = shutil.copytree(home, f"{home}-{step}")
        if not killed_at(step, lambda root=root: world.open(root).signal("coercion")):
            break
        survivor = world.open(root)
        told.clear()
        survivor.sync()
        assert sealed.id in told and survivor.memory.status().state == "dormant"
    assert step > 5


def test_seeds_are_held_while_going_dark_waits_for_the_lock(world, enrolled, monkeypatch):
    vault, _, home = enrolled
    sealed, told = vault.seal(b"notes"), threading.Event()
    monkeypatch.setattr(link, "_PATIENCE", 0)

    def watch(call):
        if call.method is rpc.SUBMIT_MANY:
            told.set()
        return world.deliver(call)

    world.route = watch
    with ThreadPoolExecutor(1) as pool:
        with vault.memory.batch():
            spiking = pool.submit(spike, world.open(home))
            assert told.wait(60) and not spiking.done()
        assert spiking.result()[-1]
    assert not vault.status(sealed.id).gates["harm"] and not list(home.glob("memory/*.key"))


@pytest.mark.filterwarnings("ignore:live memory needs attention")
def test_with_no_room_and_no_node_a_signal_seals_memory_and_sync_does_the_rest(
    world, enrolled, monkeypatch
):
    vault, _, home = enrolled
    sealed, names, catalogue = vault.seal(b"notes"), list(world.nodes), vault._host.catalogue

    @contextmanager
    def full():
        with catalogue.reading():
            raise sqlite3.OperationalError("database or disk is full")
        yield

    monkeypatch.setattr(catalogue, "transaction", full)
    world.crash(*names)
    with pytest.warns(UserWarning, match="cannot be counted|not every seed is held"):
        assert vault.signal("coercion").spike
    assert not list(home.glob("memory/*.key"))
    with pytest.raises(Dormant):
        vault.memory.items()
    world.start(*names)
    assert vault.sync() == 0
    assert not vault.status(sealed.id).gates["harm"]
    monkeypatch.undo()
    assert vault.sync() == 0 and b"Quoxal" not in readable(home / "memory")


def test_an_offline_spike_reaches_another_hosts_seed_even_if_a_listing_finds_it_first(world):
    vault, _ = world.enrol()
    vault.export_keyring(world.folder / "keyring")
    world.attach(world.folder / "service", world.folder / "keyring")
    elsewhere, names = world.open(world.folder / "service").seal(b"notes").id, list(world.nodes)
    world.crash(*names)
    spike(vault)
    world.start(*names)
    assert [status.id for status in vault.list()] == [elsewhere]
    assert vault.sync() == 0 and not vault.status(elsewhere).gates["harm"]


def test_a_spike_seals_nothing_when_there_is_no_live_store(world):
    vault, _ = world.enrol()
    assert spike(vault)[-1] and vault.list() == []
    vault.memory.remember("Likes tea")
    assert vault.signal("coercion") and vault.signal("coercion")
    assert len(vault.list()) == 1


def test_a_spike_seals_a_damaged_store_as_it_is(world, enrolled):
    vault, phrase, home = enrolled
    vault.close()
    path, key = next(home.glob("memory/*.db")), store_key(home / "memory")
    damaged = path.read_bytes()[:200] + b"x" * 8 + path.read_bytes()[208:]
    path.write_bytes(damaged)
    assert spike(vault)[-1] and key not in readable(home)
    world.open_gates(vault, dormant_seed(vault), phrase)
    with pytest.warns(UserWarning, match="back as it was"):
        vault.memory.wake(dormant_seed(vault), phrase)
    assert (next(home.glob("memory/*.db")).read_bytes(), store_key(home / "memory")) == (
        damaged,
        key,
    )


def test_a_spike_holds_the_seeds_even_if_the_memory_cannot_be_sealed(enrolled):
    vault, _, home = enrolled
    sealed = vault.seal(b"notes")
    vault.close()
    next(home.glob("memory/*.db")).unlink()
    with pytest.raises(Corrupt, match="can still read it"):
        spike(vault)
    assert not vault.status(sealed.id).gates["harm"]
    with pytest.raises(Dormant):
        vault.memory.items()
    with pytest.warns(UserWarning, match="needs attention"):
        assert vault.sync() == 0


def test_a_whole_memory_folder_swapped_between_people_is_an_error(world, enrolled):
    vault, _, home = enrolled
    other, _ = world.enrol()
    vault.close()
    (home / "memory").rename(world.folder / "home2" / "memory")
    for call in (other.memory.items, other.memory.seal):
        with pytest.raises(Corrupt, match="another participant"):
            call()


def test_erasing_a_memory_seed_clears_its_ciphertext(world, enrolled):
    vault, phrase, home = enrolled
    seed_id = vault.memory.go_dark()
    assert list(home.glob("outbox/*/frozen"))
    assert vault.erase(seed_id, phrase).final
    assert not list(home.glob("outbox/*")) and not list(home.glob("memory/*.db*"))
    assert vault.memory.status().copies == ()
    with pytest.raises(seed.Erased, match="begin a fresh one"):
        vault.memory.items()


def test_a_checkpoint_wakes_on_another_host_with_a_ticket(world, enrolled):
    vault, phrase, _ = enrolled
    sealed = vault.memory.checkpoint()
    vault.export_keyring(world.folder / "keyring")
    world.attach(world.folder / "service", world.folder / "keyring")
    service = world.open(world.folder / "service")
    world.open_gates(vault, sealed.id, phrase)
    service.memory.wake(sealed.id, ticket=vault.consent(service.invite(sealed.id), phrase))
    assert texts(service.memory.recall("Quoxal")) == texts(vault.memory.recall("Quoxal"))


def test_sync_sweeps_what_expired_and_seals_what_is_idle(world, enrolled):
    vault, _, home = enrolled
    vault.memory.configure(idle="3h")
    vault.memory.remember("Parked at Zyxby", ttl="1h")
    world.advance("2h")
    vault.sync()
    vault.close()
    assert b"Zyxby" not in readable(home / "memory") and b"Quoxal" in readable(home / "memory")
    world.advance("1h")
    vault.sync()
    assert [status.state for status in vault.list()] == ["placed"]


@pytest.mark.parametrize("is_missing", [False, True])
def test_a_damaged_network_file_does_not_stop_a_spike(world, enrolled, is_missing):
    _, _, home = enrolled
    (home / "network.json").write_text("{")
    if is_missing:
        (home / "network.json").unlink()
    vault = world.open(home)
    assert spike(vault)[-1] and not list(home.glob("memory/*.key"))
    assert vault.status(dormant_seed(vault)).state == "placed"


@pytest.mark.filterwarnings("ignore:a signal that cannot", "ignore:not every seed is held")
@pytest.mark.parametrize("can_rename", [True, False])
def test_an_offline_spike_with_no_room_for_a_file_is_owed_or_says_not(
    world, monkeypatch, can_rename
):
    def no_room(*_, **__):
        raise OSError(28, "No space left on device")

    def unusable():
        raise seed.Unavailable("the disk is full")

    vault, _ = world.enrol()
    sealed, names = vault.seal(b"notes"), list(world.nodes)
    world.crash(*names)
    with monkeypatch.context() as patch:
        patch.setattr(vault._host.catalogue, "transaction", unusable)
        for name in ["touch"] if can_rename else ["touch", "rename"]:
            patch.setattr(type(world.folder), name, no_room)
        with nullcontext() if can_rename else pytest.raises(seed.Unavailable, match="signal again"):
            assert vault.signal("coercion").spike
    world.start(*names)
    assert vault.sync() == 0 and vault.status(sealed.id).gates["harm"] != can_rename
