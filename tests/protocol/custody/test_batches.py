"""Work on many seeds: what it costs, in what order it goes, and that each item stands alone."""

import math
from collections import Counter

import pytest

from conformance.simulation.world import Wire, World
from governance.client import batches
from seed import Vault
from seed.holders import search, sending
from seed.holders.survey import survey_each
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_BATCH, MAX_FACT
from seedwire.net import batching, rpc
from seedwire.net.channels import Outdated, Unreachable
from seedwire.net.fanout import GRACE
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.signed_pb2 import KIND_HOLD, KIND_REVOCATION
from seedwire.v1.statement_pb2 import Hold, Revocation
from shardnode.custody import apply
from tests.support.costs import counting
from tests.support.distance import Distant
from tests.support.kit import Seed, ask, cut, heal, offline, stranger


def sealed(world, count):
    vault, phrase = world.enrol()
    ids = [vault.seal(b"a memory").id for _ in range(count)]
    world.settle()
    return vault, phrase, ids


def spike(vault):
    while not vault.signal("coercion").spike:
        pass


def are_held(vault):
    return all(not each.gates["harm"] for each in vault.list())


def submit_many(seed, *facts):
    items = [pb.SubmitRequest(seed_id=seed.raw, fact=fact) for fact in facts]
    response = ask(seed.world, seed.holders[0], rpc.SUBMIT_MANY, pb.SubmitManyRequest(items=items))
    return list(batching.results(response))


@pytest.mark.slow
def test_a_hundred_seeds_take_a_few_round_trips(world, monkeypatch):
    vault, phrase, ids = sealed(world, 100)
    with counting(world) as cost:
        assert [each.id for each in vault.list()] == ids
    assert cost.methods() == [{"Find", "Profile"}, {"StatusMany"}, {"Agenda"}]
    assert (cost.calls.total(), cost.commits) == (25, 0)

    monkeypatch.setattr("seed.vault.Channels", lambda: Wire(world))
    for module in ("seed.vault", "seed.custody.enrol"):
        monkeypatch.setattr(f"{module}.HostClock", lambda: world.clock)
    with counting(world) as cost:
        restored = Vault.restore(world.new_home(), phrase, network=world.network_file)
    assert [each.hex() for each in restored._host.catalogue.seeds()] == ids
    assert cost.methods() == [{"Find", "Profile"}, {"Find", "StatusMany"}, *[{"Profile"}] * 2]

    world.settle()
    with counting(world) as cost:
        spike(vault)
    assert cost.methods() == [{"SubmitMany", "Find", "Profile"}, {"Profile"}]
    # At each node, four batches and the order.
    assert (cost.calls["SubmitMany"], cost.calls.total(), cost.commits) == (20, 35, 25)
    assert are_held(vault) and not vault._host.catalogue.queued()


def test_erasing_all_takes_one_batch_and_one_commit_at_each_node(world):
    vault, phrase, ids = sealed(world, 4)
    with counting(world) as cost:
        result = vault.erase_all(phrase)
    assert result.final and [each.id for each in result] == ids
    assert [cost.calls[name] for name in ("StatusMany", "SubmitMany", "Submit")] == [5, 5, 0]
    assert cost.round_trips == 6


def test_what_waited_in_the_queue_goes_in_one_round_trip(world):
    vault, _, ids = sealed(world, 3)
    offline(world)
    for seed_id in ids:
        vault.revoke(seed_id)
    heal(world)
    with counting(world) as cost:
        assert sending.flush(vault._host)
    assert (cost.round_trips, cost.calls, cost.commits) == (1, {"SubmitMany": 5}, 5)


def test_in_a_large_spike_requests_die_and_memory_leaves_before_the_last_holds(world, monkeypatch):
    vault, phrase, ids = sealed(world, 6)
    vault.memory.remember("Met Quoxal")
    other = world.attach(world.new_home(), _exported(vault, world))
    other.request_wake(ids[-1], phrase)
    world.advance("2d")
    vault.list()  # this home learns of the request
    world.advance("2d")
    assert vault._host.time.read().is_check_due
    for module in (batches, sending):
        monkeypatch.setattr(module, "WAVE", 4)

    with counting(world) as cost:
        spike(vault)
    told = [
        (number, item.fact.kind, item.seed_id.hex())
        for number, calls in enumerate(cost.rounds)
        for _, method, request in calls
        if method is rpc.SUBMIT_MANY
        for item in request.items
    ]
    rounds = {
        kind: [number for number, each, seed in told if each == kind and seed in ids]
        for kind in (KIND_REVOCATION, KIND_HOLD)
    }
    checked_in, delivered = (
        next(number for number, names in enumerate(cost.methods()) if name in names)
        for name in ("Report", "Deposit")
    )
    assert told[0] == (0, KIND_REVOCATION, ids[-1])
    assert max(rounds[KIND_REVOCATION]) == 1 < checked_in < delivered < max(rounds[KIND_HOLD])
    assert are_held(vault) and not vault._host.catalogue.queued()
    assert vault.status(ids[-1]).request is None


def test_a_search_that_fails_does_not_keep_the_memory_on_the_host(world, monkeypatch):
    vault, _ = world.enrol()
    vault.memory.remember("Met Quoxal")

    def fail(*_):
        raise Unavailable("the disk fails")

    monkeypatch.setattr(search, "Scan", fail)
    with pytest.raises(Unavailable, match="the disk fails"):
        spike(vault)
    assert not vault._host.outbox.entries()
    assert all(node.core.store.counts()["held"] == 1 for node in world.nodes.values())


def _exported(vault, world):
    vault.export_keyring(path := world.folder / "keyring")
    return path


def test_a_hung_node_costs_a_spike_one_grace(world, monkeypatch):
    vault, _, _ = sealed(world, 6)
    link = Distant(world, monkeypatch, {"node1": math.inf})
    spike(link.open(vault._host.home))
    assert link.now < GRACE + 1 and are_held(vault)


def test_with_no_node_in_reach_only_the_first_wave_is_tried(world, monkeypatch):
    vault, _, ids = sealed(world, 5)
    monkeypatch.setattr(batches, "WAVE", 2)
    offline(world)
    with counting(world) as cost:
        surveys = list(survey_each(vault._host, map(bytes.fromhex, ids)))
    assert cost.calls == {"StatusMany": 5}
    assert [len(each.answers.failed) for each in surveys] == [5] * 5


@pytest.mark.parametrize("error", [Outdated("it runs an older release"), Unavailable("busy")])
def test_nodes_that_take_no_batch_are_asked_singly_though_another_hangs(world, monkeypatch, error):
    vault, phrase, ids = sealed(world, 3)

    def route(call):
        if call.method in batching.MANY.values() and call.callee != "node2":
            raise error
        return world.deliver(call)

    world.route = route
    link = Distant(world, monkeypatch, {"node1": math.inf})
    far = link.open(vault._host.home)
    spike(far)
    assert link.now < rpc.SUBMIT_MANY.timeout / 2 and are_held(far)
    assert [(each.id, each.final) for each in vault.erase_all(phrase)] == [(i, True) for i in ids]


def test_far_nodes_that_take_no_batch_are_asked_singly_too(world, monkeypatch):
    vault, _, ids = sealed(world, 2)

    def route(call):
        if call.method in batching.MANY.values():
            raise Outdated("it runs an older release")
        return world.deliver(call)

    world.route = route
    trips = {"node1": 0.01, "node2": 0.01, "node3": 0.25, "node4": 0.25, "node5": 0.25}
    far = Distant(world, monkeypatch, trips).open(vault._host.home)
    surveys = survey_each(far._host, map(bytes.fromhex, ids))
    assert [len(each.views) for each in surveys] == [5, 5]


def test_one_node_that_spoils_its_answers_does_not_cut_the_others_short(world, monkeypatch):
    vault, _, ids = sealed(world, 3)
    monkeypatch.setattr(batches, "_SINGLES", 1)
    monkeypatch.setattr(batching, "MAX_BATCH", 2)

    def route(call):
        if call.callee != "node1":
            return world.deliver(call)
        if call.method is rpc.STATUS_MANY:
            return pb.StatusManyResponse()
        raise Unreachable("no answer")

    world.route = route
    link = Distant(world, monkeypatch)
    call, asked = link.call, Counter()

    def slower_each_time(card, *arguments):
        asked[card.node] += card.node != "node1"
        link.trips[card.node] = 5 if asked[card.node] > 1 else 0.1
        return call(card, *arguments)

    monkeypatch.setattr(link, "call", slower_each_time)
    surveys = survey_each(link.open(vault._host.home)._host, map(bytes.fromhex, [*ids, ids[0]]))
    assert [len(each.views) for each in surveys] == [4] * 4


def test_an_answer_that_grows_large_ends_early_and_the_rest_is_asked_again(world, monkeypatch):
    vault, _, _ = sealed(world, 3)
    monkeypatch.setattr(batching, "MAX_BATCH_ANSWER", 1)
    with counting(world) as cost:
        assert [each.state for each in vault.list()] == ["placed"] * 3
    assert (cost.calls["StatusMany"], cost.calls["Status"]) == (5, 10)


def test_a_bad_item_does_not_spoil_its_batch(seed):
    facts = seed.guarded(Hold, stranger()), seed.guarded(Hold), seed.wake_request()
    with counting(seed.world) as cost:
        forged, hold, request, revocation = submit_many(seed, *facts, seed.guarded(Revocation))
    assert isinstance(forged, Corrupt) and isinstance(request, Invalid)
    assert hold.facts and revocation.facts and cost.commits == 1
    assert seed.view().hold_left_ms and not seed.view().wakes


def test_an_item_that_fails_after_it_has_written_leaves_no_trace(seed, monkeypatch):
    def half_done(record, signed):
        apply._hold(record, signed)
        raise Invalid("it fails late")

    monkeypatch.setitem(apply._RULES, KIND_HOLD, half_done)
    hold, revocation = submit_many(seed, seed.guarded(Hold), seed.guarded(Revocation))
    assert isinstance(hold, Invalid) and revocation.facts
    store = seed.world.nodes[seed.holders[0]].core.store
    assert [store.count_facts(seed.raw, kind) for kind in (KIND_HOLD, KIND_REVOCATION)] == [0, 1]


def test_a_batch_has_limits_and_the_client_keeps_to_them(seed):
    with pytest.raises(Invalid, match="at most 64"):
        submit_many(seed, *[seed.guarded(Hold)] * (MAX_BATCH + 1))
    small, large = pb.SubmitRequest(), pb.SubmitRequest(admission=bytes(MAX_FACT))
    runs = batching.split(rpc.SUBMIT, [large, large, *[small] * MAX_BATCH])
    assert [(run.start, run.stop) for run in runs] == [(0, 1), (1, 65), (65, 66)]


def test_a_new_guards_word_follows_its_retirement_and_holds_up_no_other_seed(world):
    vault, phrase, ids = sealed(world, 1)
    cut(world, lambda call: call.method is rpc.SUBMIT)
    vault.retire_keyring(phrase)
    heal(world)
    later = vault.seal(b"under the new guard").id
    with counting(world) as cost:
        spike(vault)
    first = next(request for _, method, request in cost.rounds[0] if method is rpc.SUBMIT_MANY)
    assert sorted(item.seed_id.hex() for item in first.items) == sorted([*ids, later, later])
    assert are_held(vault)


def test_a_liars_false_leads_are_followed_only_so_far(seed):
    def route(call):
        response = seed.world.deliver(call)
        if (call.callee, call.method) == ("node1", rpc.FIND):
            for number, tag in enumerate(call.request.tags):
                response.found.add(tag=tag, seed_id=number.to_bytes(32, "big"))
        return response

    seed.world.route = route
    with counting(seed.world) as cost:
        assert not search.Scan(seed.host).new
    asked = [len(r.items) for calls in cost.rounds for _, m, r in calls if m is rpc.STATUS_MANY]
    assert asked == [search._FALSE_LEADS] * 5 and not cost.calls["Status"]


def test_a_hung_holder_does_not_keep_a_statement_from_the_other_nodes(tmp_path, monkeypatch):
    seed = Seed(World(tmp_path, nodes=7))
    link = Distant(seed.world, monkeypatch, dict.fromkeys(seed.holders[:3], math.inf))
    sent, call = {}, link.call

    def note(card, *arguments):
        sent[card.node] = link.now
        return call(card, *arguments)

    monkeypatch.setattr(link, "call", note)
    link.open(seed.host.home).hold(seed.id)
    assert all(0 < sent[name] < 1 for name in seed.spares)


def test_a_spike_ends_this_homes_own_request_before_it_tells_of_other_seeds(world):
    vault, phrase, ids = sealed(world, 4)
    vault.request_wake(ids[2], phrase)
    told = []

    def route(call):
        if call.method is rpc.SUBMIT_MANY:
            told.extend(item.seed_id.hex() for item in call.request.items)
        return world.deliver(call)

    world.route = route
    spike(vault)
    assert told[0] == ids[2]
