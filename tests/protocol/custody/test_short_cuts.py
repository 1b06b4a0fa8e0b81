"""Sealing and waking take short cuts while all is well. These are the ways back from them."""

import os
from concurrent.futures import Future

import pytest

from conformance.simulation.world import Wire
from governance.rules.seeds import deed
from seed import Vault
from seed.custody import enrol
from seed.holders import search
from seed.home.catalogue import Catalogue
from seedwire.errors import Erased
from seedwire.limits import MIB
from seedwire.net import rpc
from tests.support.kit import DATA, Seed, cut, heal


def outbox(vault):
    return list((vault._host.home / "outbox").iterdir())


def test_a_small_seed_takes_one_call_to_each_holder(world):
    vault, _ = world.enrol()
    vault.seal(b"first")
    calls = []
    cut(world, lambda call: calls.append(call.method))
    assert vault.seal(DATA).state == "placed"
    assert calls == [rpc.DEPOSIT] * 5
    assert not outbox(vault)


@pytest.mark.parametrize("batches_taken", [0, 1, 2])
def test_a_holder_that_fails_part_way_gets_the_seed_from_the_outbox(world, batches_taken):
    data, taken = os.urandom(7 * MIB), []

    def is_lost(call):
        if (call.callee, call.method) != ("node1", rpc.DEPOSIT):
            return False
        taken.append(call)
        return len(taken) > batches_taken

    cut(world, is_lost)
    seed = Seed(world, data)
    assert seed.status().state == "degraded"
    heal(world)
    seed.vault.sync()
    assert not outbox(seed.vault)
    world.crash(*[name for name in seed.holders if name != "node1"][:2])
    assert seed.wake() == data


def test_failed_seals_do_not_hide_later_seeds_from_a_search(world, tmp_path):
    vault, phrase = world.enrol()
    for _ in range(search.GAP + 1):
        vault._host.catalogue.take_index()  # all that is left of a seal whose source failed
    sealed = vault.seal(DATA)
    world.settle()
    home, root = tmp_path / "new", vault._host.root(phrase)
    enrol.look_back(home, root, world.network, search.GAP, Wire(world))
    assert [each.hex() for each in Catalogue(home / "catalogue.db").seeds()] == [sealed.id]


def test_a_seed_gets_the_guard_that_is_current_when_its_source_ends(world, tmp_path):
    vault, phrase = world.enrol()
    (source := tmp_path / "source").write_bytes(os.urandom(7 * MIB))
    retired, calls = [], []
    cut(world, calls.append)

    def retire_once(stage, done, total):
        if done > 5 * MIB and not retired:
            retired.append(vault.retire_keyring(phrase))

    seed_id = bytes.fromhex(vault.seal(source, progress=retire_once).id)
    assert retired
    host = vault._host
    assert host.known_deed(seed_id).body.guard_key == host.keyring.guard(seed_id).public
    shown = [deed.verify(c.request.deed, world.network) for c in calls if c.method == rpc.DEPOSIT]
    assert len({each.digest for each in shown if each.seed_id == seed_id}) == 1
    assert not outbox(vault)
    world.open_gates(vault, seed_id.hex(), phrase)
    assert vault.wake(seed_id.hex(), phrase) == source.read_bytes()


class Stalling(Wire):
    """The first status call to some nodes is never answered."""

    def __init__(self, world, names):
        super().__init__(world)
        self.names = set(names)

    def call(self, card, method, *rest, **options):
        if method == rpc.STATUS and card.node in self.names:
            self.names.remove(card.node)
            return Future()
        return super().call(card, method, *rest, **options)


def test_a_holder_that_was_slow_at_first_is_still_asked_for_its_share(world):
    seed = Seed(world)
    seed.open_gates()
    seed.rot(seed.holders[0], "share")
    wire = Stalling(world, seed.holders[-2:])
    with Vault(seed.host.home, clock=world.clock, transport=wire) as vault:
        assert vault.wake(seed.id, seed.phrase) == DATA
    assert not wire.names


def test_the_close_of_a_wake_is_queued_only_for_a_holder_that_missed_it(world):
    seed = Seed(world)
    seed.wake()
    assert not seed.host.catalogue.queued(seed.raw)

    seed.open_gates()
    cut(world, lambda call: (call.callee, call.method) == (seed.holders[0], rpc.SUBMIT))
    assert seed.vault.wake(seed.id, seed.phrase) == DATA
    assert seed.host.catalogue.queued(seed.raw)


class Distant(Stalling):
    """Those nodes' shares also come only once the others' bytes are being read."""

    def __init__(self, world, names):
        super().__init__(world, names)
        self.far, self.owed = set(names), []

    def call(self, card, method, *rest, **options):
        call = super().call(card, method, *rest, **options)
        if method == rpc.FETCH:
            while self.owed:
                late, answer = self.owed.pop()
                late.set_result(answer)
        elif method == rpc.RELEASE and card.node in self.far:
            self.owed.append((Future(), call.result()))
            return self.owed[-1][0]
        return call


def test_far_holders_make_up_for_a_near_one_whose_fragment_is_damaged(world):
    seed = Seed(world, os.urandom(4 * MIB))
    seed.open_gates()
    seed.rot(seed.holders[0], "fragment")
    wire = Distant(world, seed.holders[-2:])
    with (
        Vault(seed.host.home, clock=world.clock, transport=wire) as vault,
        pytest.warns(UserWarning, match=f"wrong data came from {seed.holders[0]}"),
    ):
        assert vault.wake(seed.id, seed.phrase) == seed.data


def test_a_wake_that_is_interrupted_while_it_closes_is_closed_by_sync(world):
    seed = Seed(world)
    seed.open_gates()

    def interrupt(call):
        if call.method == rpc.SUBMIT:
            raise KeyboardInterrupt

    cut(world, interrupt)
    with pytest.raises(KeyboardInterrupt):
        seed.vault.wake(seed.id, seed.phrase)
    heal(world)
    assert seed.status().request
    seed.vault.sync()
    assert seed.status().request is None


def at_first_deposit(world, act, lost=None):
    """Do something else while a seal's first batch is on its way."""
    waiting = [act]

    def is_lost(call):
        if call.method == rpc.DEPOSIT and waiting:
            waiting.pop()()
        return (call.callee, call.method) == (lost, rpc.DEPOSIT)

    cut(world, is_lost)


@pytest.mark.parametrize("lost", [None, "node1"])
def test_a_harm_spike_holds_a_seed_that_is_on_its_way(world, lost):
    vault, _ = world.enrol()
    at_first_deposit(world, vault._link.harm_spike, lost)
    during, after = vault.seal(DATA).id, vault.seal(DATA).id
    world.settle()
    assert [vault.status(each).gates["harm"] for each in (during, after)] == [False, True]


def test_erasing_everything_stops_a_seal_that_is_on_its_way(world, tmp_path):
    vault, phrase = world.enrol()
    (source := tmp_path / "source").write_bytes(os.urandom(4 * MIB))
    at_first_deposit(world, lambda: vault.erase_all(phrase))
    with pytest.raises(Erased, match="nothing was sealed"):
        vault.seal(source, remove=True)
    assert source.exists()
    assert not vault.list()
    assert not outbox(vault)
    assert vault.seal(source).state == "placed"


def test_a_seal_says_so_if_the_keyring_changed_during_its_last_batch(world):
    vault, phrase = world.enrol()
    at_first_deposit(world, lambda: vault.retire_keyring(phrase))
    with pytest.warns(UserWarning, match="the keyring changed"):
        vault.seal(DATA)
