"""Finding and erasing everything, against lying nodes and a thief of the keyring."""

import pytest

from conformance.simulation.world import Wire
from governance.rules.seeds import deed
from seed.custody import enrol
from seed.keys.keyring import Keyring
from seedwire.errors import Invalid, Unavailable
from seedwire.limits import MAX_SEEDS_PER_TAG, MAX_TAGS
from seedwire.net import rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.statement_pb2 import Erasure
from tests.support.kit import DATA, Seed, altered, ask, stranger


def from_the_card(seed, home):
    root, world = seed.host.root(seed.phrase), seed.world
    return enrol.look_back(home, root, world.network, 5, Wire(world))


def found(seed, home):
    from_the_card(seed, home)
    return type(seed.host.catalogue)(home / "catalogue.db").seeds()


def tombstone(seed, tag):
    key = stranger()
    body = Erasure(owner_key=key.public, tag=tag, roster=seed.deed.generation.roster)
    return deed.seed_id(key.public), seed.fact(key, body)


def planted(seed, tmp_path, **fields):
    """A seed that a thief seals under a changed copy of the keyring."""
    seed.vault.export_keyring(tmp_path / "stolen")
    type(seed.vault).attach(tmp_path / "thief", tmp_path / "stolen")
    thief = seed.world.open(tmp_path / "thief")
    thief._host.replace_keyring(Keyring(altered(thief._host.keyring.document, **fields)))
    return thief.seal(b"planted").id


def test_the_card_alone_finds_seeds_across_a_long_run_of_tombstones(seed, tmp_path):
    for _ in range(6):
        seed.vault.erase(seed.vault.seal(DATA).id, seed.phrase)
    last = Seed(seed.world, beside=seed)
    assert {seed.raw, last.raw} <= found(seed, tmp_path).keys()


def test_filling_a_future_tag_does_not_hide_the_seed_that_uses_it(seed, tmp_path):
    for _ in range(MAX_SEEDS_PER_TAG):
        seed_id, fact = tombstone(seed, seed.host.keyring.tag(1))
        request = pb.SubmitRequest(seed_id=seed_id, fact=fact, admission=seed.world.admission)
        for node in seed.holders:
            ask(seed.world, node, rpc.SUBMIT, request)
    assert Seed(seed.world, beside=seed).raw in found(seed, tmp_path)


def test_one_liars_tombstones_cannot_push_the_next_seed_beyond_the_gap(seed):
    invented = {}

    def route(call):
        response = seed.world.deliver(call)
        if call.callee == "node1" and call.method == rpc.FIND and len(invented) < 5:
            seed_id, invented[seed_id] = tombstone(seed, call.request.tags[-1])
            response.found.add(tag=call.request.tags[-1], seed_id=seed_id)
        for part, view in call.with_answers(response):
            if part.callee == "node1" and part.method == rpc.STATUS:
                view.facts.extend(f for s, f in invented.items() if s == part.request.seed_id)
        return response

    seed.world.route = route
    assert [each.id for each in seed.vault.list()] == [seed.id]
    assert seed.host.catalogue.next_index == 1


def test_a_query_has_a_limit(world):
    with pytest.raises(Invalid):
        ask(world, "node1", rpc.FIND, pb.FindRequest(tags=[bytes(32)] * (MAX_TAGS + 1)))


def test_erase_all_is_not_stopped_by_a_planted_seed(seed, tmp_path):
    planted(seed, tmp_path, box_key=seed.world.network.cards["node1"].inbox_key)
    seed.vault.list()
    last = Seed(seed.world, beside=seed)
    with pytest.warns(UserWarning, match="was not erased"):
        certificates = seed.vault.erase_all(seed.phrase)
    assert [(each.id, each.final) for each in certificates] == [(seed.id, True), (last.id, True)]


def test_erase_all_fails_rather_than_miss_a_seed(seed):
    seed.world.crash("node1", "node2", "node3")
    with pytest.raises(Unavailable):
        seed.vault.erase_all(seed.phrase)


def test_retiring_is_not_stopped_by_a_planted_seed(seed, tmp_path):
    planted(seed, tmp_path, guard_epoch=255)
    seed.vault.list()
    last = Seed(seed.world, beside=seed)
    assert [each.id for each in seed.vault.retire_keyring(seed.phrase)] == [seed.id, last.id]
    assert from_the_card(seed, tmp_path / "new").keyring.document.guard_epoch == 1
