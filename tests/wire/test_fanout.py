from concurrent.futures import Future

from seedwire.errors import Refused
from seedwire.fanout import Gatherer


def finished(outcome):
    call = Future()
    (call.set_exception if isinstance(outcome, Exception) else call.set_result)(outcome)
    return call


def test_a_hung_node_is_left_behind_and_forgiven_when_it_answers():
    gatherer = Gatherer()
    calls = {"a": finished(1), "b": finished(Refused("no")), "c": Future()}
    answers = gatherer.gather(calls, lambda so_far: bool(so_far.good), grace=0)
    assert (answers.good, list(answers.refusals)) == ({"a": 1}, ["b"])
    assert answers.why() == "b: no; c: no answer in time"
    assert gatherer.is_late("c")
    gatherer.gather({"c": finished(2)}, lambda _: True)
    assert not gatherer.is_late("c")


def test_it_waits_while_the_answers_are_not_enough():
    slow = Future()

    def enough(_):
        slow.set_result(2)
        return False

    assert Gatherer().gather({"slow": slow}, enough, grace=0).good == {"slow": 2}
