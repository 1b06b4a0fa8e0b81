"""Sealing and waking take short cuts while all is well. These are the ways back from them."""

import os
from concurrent.futures import Future

import pytest

from conformance.simulation.world import Wire
from seed import Vault, enrolment, finding
from seed.catalogue import Catalogue
from seedwire import rpc
from seedwire.limits import MIB
from tests.protocol.kit import DATA, Seed, cut, heal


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
    for _ in range(finding.GAP + 1):
        vault._host.catalogue.take_index()  # all that is left of a seal whose source failed
    sealed = vault.seal(DATA)
    world.settle()
    home, root = tmp_path / "new", vault._host.root(phrase)
    enrolment.look_back(home, root, world.network, finding.GAP, Wire(world))
    assert [each.hex() for each in Catalogue(home / "catalogue.db").seeds()] == [sealed.id]


def test_a_seed_gets_the_guard_that_is_current_when_its_source_ends(world, tmp_path):
    vault, phrase = world.enrol()
    (source := tmp_path / "source").write_bytes(os.urandom(7 * MIB))
    retired = []

    def retire_once(stage, done, total):
        if done > 5 * MIB and not retired:
            retired.append(vault.retire_keyring(phrase))

    seed_id = bytes.fromhex(vault.seal(source, progress=retire_once).id)
    assert retired
    host = vault._host
    assert host.known_deed(seed_id).body.guard_key == host.keyring.guard(seed_id).public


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
