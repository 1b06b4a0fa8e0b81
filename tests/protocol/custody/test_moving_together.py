"""Small seeds move in groups, which share their calls and commits, but not their fates."""

from types import NoneType

import pytest

from conformance.simulation.world import World
from seedwire.errors import Invalid, Refused, Unavailable
from seedwire.limits import MAX_BATCH, MIB
from seedwire.net import batching, rpc
from seedwire.net.channels import Outdated, Unreachable
from seedwire.v1.peer_pb2 import DealRequest
from shardnode.repair import errands
from tests.support.costs import counting
from tests.support.kit import DATA, Seed, ask, cut, flipped, heal, lie, run_until

HOLDERS = [f"node{number}" for number in range(1, 6)]
NEXT = [*HOLDERS[:4], "node6"]


@pytest.fixture
def world(tmp_path, monkeypatch):
    """It is always the first node's turn, and nodes 1 to 3 deal."""
    monkeypatch.setattr("seed.custody.draft.choose_holders", lambda *_: HOLDERS)
    monkeypatch.setattr("shardnode.repair.scheduler._TURN_BEATS", 0)
    monkeypatch.setattr("shardnode.repair.coordinator._shuffled", sorted)
    return World(tmp_path, nodes=6)


def stranded(world, payloads):
    first = Seed(world, payloads[0])
    seeds = [first, *(Seed(world, each, beside=first) for each in payloads[1:])]
    world.crash("node5")
    world.advance("24h")
    return seeds


@pytest.fixture
def seeds(world):
    return stranded(world, [DATA] * 3)


def move(world):
    return world.nodes["node1"].scheduler.step()


def has_moved(seed):
    return all(seed.record(name).holding.generation.roster.holders == NEXT for name in NEXT)


@pytest.mark.parametrize("count", [2, 5])
def test_a_group_costs_as_many_calls_and_commits_as_one_move(world, count):
    seeds = stranded(world, [DATA] * count)
    with counting(world) as cost:
        assert move(world) == count
    assert cost.gossip == {"DealMany": 2, "InstallMany": 4, "HandoverMany": 12, "PiecesMany": 4}
    assert cost.commits == 10  # three dealers, five shares, the newcomer's facts, the certificate
    running = list(world.nodes)
    world.crash(*running)  # all of it was durable
    world.start(*running)
    assert all(map(has_moved, seeds)) and seeds[-1].wake() == DATA


def test_a_large_seed_moves_alone(world):
    stranded(world, [bytes(MIB), bytes(MIB)])
    with counting(world) as cost:
        assert move(world) == 2
    assert set(cost.gossip) == {"Deal", "Install", "Handover", "Pieces"}


@pytest.mark.parametrize("older", [["node2"], NEXT[1:]])
def test_nodes_that_know_no_batches_take_part(world, seeds, older):
    def route(call):
        if call.callee in older and call.method in batching.MANY.values():
            raise Outdated("it runs an older release")
        return world.deliver(call)

    world.route = route
    assert move(world) == len(seeds)
    world.settle()
    assert all(map(has_moved, seeds))


def test_a_wrong_sub_share_stops_only_its_own_seed(world, seeds):
    answers = []

    def spoil_the_first(answer):
        if not answers:
            answer.subshare = flipped(answer.subshare)
        answers.append(answer)

    lie(world, ["node2"], rpc.HANDOVER, spoil_the_first)
    assert move(world) == len(seeds) - 1
    run_until(world, lambda: all(map(has_moved, seeds)))


def test_an_answer_that_ends_early_fails_the_rest_and_those_then_go_alone(
    world, seeds, monkeypatch
):
    monkeypatch.setattr(batching, "MAX_BATCH_ANSWER", 1)
    assert move(world) < len(seeds)
    run_until(world, lambda: all(map(has_moved, seeds)))


def test_another_node_s_orders_defer_a_move_once_and_no_more(world, seeds):
    def leave_an_order():
        cut(world, lambda call: call.method is rpc.INSTALL)
        assert not world.nodes["node2"].scheduler._coordinator.move(seeds[0].record("node2"), NEXT)
        heal(world)

    leave_an_order()
    assert move(world) == len(seeds) - 1
    world.advance(world.network.parameters.heartbeat_ms / 1000)
    leave_an_order()
    assert move(world) == 1


def test_a_silent_older_node_is_waited_for_once(world, seeds):
    asked = []

    def route(call):
        if call.callee == "node2" and call.method is rpc.DEAL_MANY:
            raise Outdated("it runs an older release")
        if call.callee == "node2" and call.method is rpc.DEAL:
            asked.append(call)
            raise Unreachable("no answer")
        return world.deliver(call)

    world.route = route
    assert move(world) == len(seeds) and len(asked) == 1


def test_a_batch_over_the_limit_is_refused_before_any_of_it_is_served(world):
    request = rpc.DEAL_MANY.request(items=[DealRequest()] * (MAX_BATCH + 1))
    with pytest.raises(Invalid, match="at most"):
        ask(world, "node1", rpc.DEAL_MANY, request, "node2")


def counted_up(world, seeds, then=lambda record: None):
    """The outcome of a write to each seed, and how often each has been made."""

    def change(record):
        record.holding.charged_bytes += 1
        record.save()
        then(record)

    def counts():
        return [seed.record("node1").holding.charged_bytes for seed in seeds]

    before, core = counts(), world.nodes["node1"].core
    outcomes = errands.together(core, [errands.write(seed.raw, change) for seed in seeds])
    added = [now - earlier for now, earlier in zip(counts(), before, strict=True)]
    return [type(each.exception()) for each in outcomes], added


def test_a_refused_write_leaves_no_trace_and_the_others_stand(world, seeds):
    def refuse_one(record):
        if record.seed_id == seeds[1].raw:
            raise Refused("no")

    assert counted_up(world, seeds, refuse_one) == ([NoneType, Refused, NoneType], [1, 0, 1])


def test_a_commit_that_reports_a_fault_is_not_repeated(world, seeds):
    def fail():
        raise OSError

    outcomes = counted_up(world, seeds, lambda record: record.core.db.after_commit(fail))
    assert outcomes == ([Unavailable] * 3, [1, 1, 1])
