"""A Harm Spike or an erasure covers the seals, checkpoints and wakes that are under way."""

import io
import shutil
import sqlite3
from contextlib import contextmanager

import pytest

from seed import Dormant, Erased, Refused
from seed.custody import deliver, wake
from seed.files import inputs
from seed.home import unfinished
from seed.memory_link import link
from seedwire import files
from seedwire.net import rpc
from seedwire.v1.node_pb2 import STANDING_KEPT, StatusRequest
from seedwire.v1.seed_pb2 import CONTENT_BYTES
from tests.seed.memory.killing import killed_at
from tests.seed.memory.spiking import spike
from tests.support.kit import DATA, Seed, ask, heal, offline


class Interrupted(io.BytesIO):
    """A source during whose first read something happens."""

    def __init__(self, meanwhile):
        super().__init__(DATA)
        self._meanwhile = [meanwhile]

    def read(self, size=-1):
        while self._meanwhile:
            self._meanwhile.pop()()
        return super().read(size)


def before(monkeypatch, owner, name, meanwhile):
    """Let something happen just before the next call of a function."""
    real = getattr(owner, name)

    def call(*arguments, **options):
        monkeypatch.setattr(owner, name, real)
        meanwhile()
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, call)


def while_the_copy_is_read(monkeypatch, meanwhile):
    real = inputs.file_blocks

    def blocks(path):
        meanwhile()
        yield from real(path)

    monkeypatch.setattr(inputs, "file_blocks", blocks)


def is_kept(world, seed_id):
    request = StatusRequest(seed_id=seed_id)
    return any(ask(world, n, rpc.STATUS, request).standing == STANDING_KEPT for n in world.nodes)


def assert_held_and_resting(vault, seed_id):
    status = vault.status(seed_id)
    assert (status.state, status.gates["harm"], status.resting) == ("placed", False, True)


@pytest.fixture
def home(world):
    """Two processes' vaults on one home, and the phrase."""
    vault, phrase = world.enrol()
    return vault, world.open(vault._host.home), phrase


def test_a_spike_holds_a_seal_that_is_under_way(home):
    vault, other, _ = home
    assert_held_and_resting(vault, vault.seal(Interrupted(lambda: spike(other))).id)
    assert vault.sync() == 0


def test_a_spike_holds_a_seal_that_starts_anew_under_a_new_keyring(home):
    vault, other, phrase = home
    source = Interrupted(lambda: (spike(other), other.retire_keyring(phrase)))
    assert_held_and_resting(vault, vault.seal(source).id)


def test_a_spike_that_cannot_queue_holds_a_seal_that_is_under_way(home, monkeypatch):
    vault, other, _ = home
    catalogue = other._host.catalogue

    @contextmanager
    def full():
        with catalogue.reading():
            raise sqlite3.OperationalError("database or disk is full")
        yield

    monkeypatch.setattr(catalogue, "transaction", full)
    assert_held_and_resting(vault, vault.seal(Interrupted(lambda: spike(other))).id)


def test_a_spike_holds_a_checkpoint_that_is_under_way(home, monkeypatch):
    vault, other, _ = home
    vault.memory.remember("Met Quoxal")
    while_the_copy_is_read(monkeypatch, lambda: spike(other))
    sealed = vault.memory.checkpoint()
    assert_held_and_resting(vault, sealed.id)
    assert sealed.id in [copy.seed for copy in vault.memory.status().copies]


def test_a_spike_that_dies_while_it_loads_the_store_has_closed_it_already(home, monkeypatch):
    vault, other, _ = home
    vault.memory.remember("Met Quoxal")

    def die():
        raise KeyboardInterrupt

    before(monkeypatch, link.MemoryLink, "_load", die)
    with pytest.raises(KeyboardInterrupt):
        spike(other)
    with pytest.raises(Dormant):
        vault.memory.items()


@pytest.mark.parametrize("what", ["seal", "checkpoint"])
def test_erasing_everything_stops_what_is_being_sealed(world, home, monkeypatch, what):
    vault, other, phrase = home
    vault.memory.remember("Met Quoxal")
    drafts = []

    def erase():
        drafts.extend(vault._host.outbox.drafts())
        assert all(each.final for each in other.erase_all(phrase))

    while_the_copy_is_read(monkeypatch, erase)
    with pytest.raises(Erased):
        vault.seal(Interrupted(erase)) if what == "seal" else vault.memory.checkpoint()
    assert vault.sync() == 0
    assert [is_kept(world, draft.seed_id) for draft in drafts] == [False]
    assert not list(vault._host.home.glob("outbox/*"))


@pytest.mark.parametrize("is_online", [True, False])
@pytest.mark.parametrize("step", ["list_seed", "conclude", "first_try"])
def test_a_source_is_kept_if_its_seed_is_erased_as_the_seal_ends(
    world, home, tmp_path, monkeypatch, step, is_online
):
    vault, other, phrase = home
    (tmp_path / "diary").write_bytes(DATA)

    def erase():
        (entry,) = vault._host.outbox.entries()
        other.erase(entry.seed_id.hex(), phrase)

    before(monkeypatch, deliver, step, erase)
    if is_online:
        world.crash("node1")  # so that the seed stays in the outbox
    else:
        offline(world)
    with pytest.raises(Erased):
        vault.seal(tmp_path / "diary", remove=True)
    assert (tmp_path / "diary").exists()


def test_memory_that_was_erased_before_any_node_had_it_says_so(world, home):
    vault, _, phrase = home
    vault.memory.remember("Met Quoxal")
    offline(world)
    vault.erase(vault.memory.go_dark(), phrase)
    with pytest.raises(Erased):
        vault.memory.items()


def test_erasing_everything_removes_a_seed_whose_parcel_is_damaged(world, home):
    vault, _, phrase = home
    vault.memory.remember("Met Quoxal")
    folder = vault._host.outbox.entry(bytes.fromhex(vault.memory.go_dark())).folder
    (folder / "parcel.json").write_text((folder / "parcel.json").read_text()[:-9])
    vault.erase_all(phrase)
    assert not folder.exists()


@pytest.mark.parametrize("output", ["bytes", "file", "stream"])
@pytest.mark.parametrize("stop", ["spike", "erase", "erase_all"])
def test_a_wake_whose_shares_are_released_is_stopped(world, ready, tmp_path, stop, output):
    other, stream, stops = world.open(ready.host.home), io.BytesIO(), [stop]

    def route(call):
        answer = world.deliver(call)
        if (call.method, call.callee) == (rpc.RELEASE, ready.holders[-1]) and stops:
            {
                "spike": lambda: spike(other),
                "erase": lambda: other.erase(ready.id, ready.phrase),
                "erase_all": lambda: other.erase_all(ready.phrase),
            }[stops.pop()]()
        return answer

    world.route = route
    with pytest.raises(Refused, match="has stopped this wake"):
        if output == "stream":
            root = ready.host.root(ready.phrase)
            with wake.opening(ready.host, ready.raw, root, (CONTENT_BYTES,)) as opened:
                opened.pour(stream)
        else:
            ready.vault.wake(
                ready.id, ready.phrase, into=tmp_path / "out" if output == "file" else None
            )
    assert not list(tmp_path.iterdir()) and not stream.getvalue()


def test_a_spike_during_the_download_of_a_folder_leaves_none_of_it(world, tmp_path):
    (files.make_folder(tmp_path / "in") / "diary").write_bytes(DATA)
    seed, out = Seed(world, tmp_path / "in"), files.make_folder(tmp_path / "out")
    seed.open_gates()
    other = world.open(seed.host.home)
    with pytest.raises(Refused, match="has stopped this wake"):
        seed.vault.wake(seed.id, seed.phrase, into=out / "in", progress=lambda *_: spike(other))
    assert not list(out.iterdir())


@pytest.mark.parametrize("kind", ["file", "file with a name", "folder"])
def test_a_killed_wake_leaves_no_plaintext_and_no_open_request(world, tmp_path, monkeypatch, kind):
    (files.make_folder(tmp_path / "in") / "diary").write_bytes(DATA)
    seed = Seed(world, tmp_path / "in" if kind == "folder" else DATA)
    seed.open_gates()
    if kind == "file with a name":  # as on a system that has no unnamed files
        monkeypatch.setattr(files, "_unnamed", lambda _: None)
    hidden = published = 0
    for step in range(200):
        home = shutil.copytree(seed.host.home, tmp_path / f"home{step}")
        out = files.make_folder(tmp_path / f"out{step}") / "woken"

        def wake(home=home, out=out):
            world.route = lambda call: world.deliver(call) if call.method != rpc.SUBMIT else lost()
            world.open(home).wake(seed.id, seed.phrase, into=out)

        if not killed_at(step, wake):
            break
        hidden += bool(list(out.parent.glob(".*")))
        host = world.open(home)._host  # whatever the next call is
        assert not list(out.parent.glob(".*")) and not unfinished.exist(host)
        if out.exists():
            published += 1
            assert host.catalogue.queued(seed.raw)
    assert published and (hidden or kind == "file")
    heal(world)
    world.open(home).sync()
    assert not seed.status().gates["consent"]


def lost():
    raise Refused("not now")
