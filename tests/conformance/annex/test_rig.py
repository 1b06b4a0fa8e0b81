"""What the suite takes for a refusal."""

import threading
from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from conformance.annex.rig import Rig
from seedwire.errors import Refused, Unavailable
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1.node_pb2 import ProveRequest, ProveResponse

DEFECT = Unavailable("the node met an internal error")


def ask(*replies, seconds=600):
    """One node gives these replies in turn, and repeats the last."""
    left = list(replies)

    def call(*_):
        reply, future = left.pop(0) if left[1:] else left[0], Future()
        (future.set_exception if isinstance(reply, Exception) else future.set_result)(reply)
        return future

    cluster = SimpleNamespace(network=SimpleNamespace(cards={"node1": None}), pid=lambda _: 1)
    rig = Rig(cluster, {}, threading.Event())
    rig.channels = SimpleNamespace(call=call)
    return rig.each(rpc.PROVE, ProveRequest(), ["node1"], seconds)["node1"]


@pytest.mark.parametrize("reply", [Unreachable("no answer"), DEFECT])
def test_silence_or_a_defect_is_no_refusal(reply):
    with pytest.raises(Unavailable, match=f"node1 to answer Prove: {reply}"):
        ask(reply, seconds=0)


@pytest.mark.parametrize("reply", [ProveResponse(), Refused("no", ["consent"])])
def test_a_node_that_says_to_try_again_is_asked_again(reply):
    assert ask(Unavailable("the node is busy: try again"), reply) is reply
