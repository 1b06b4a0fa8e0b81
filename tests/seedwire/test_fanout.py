from concurrent.futures import Future
from threading import Timer

from seedwire.errors import Refused
from seedwire.net.fanout import Gatherer
from tests.seedwire.test_forking import run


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
    assert answers.left_behind == ["c"]

    def is_awaited():
        slow = Future()
        Timer(0.2, slow.set_result, [3]).start()
        return bool(gatherer.gather({"c": slow}, lambda _: True, grace=600, skip_late=True).good)

    assert not is_awaited()
    gatherer.gather({"c": finished(2)}, lambda _: True)
    assert is_awaited()


def test_it_waits_while_the_answers_are_not_enough():
    slow = Future()

    def enough(_):
        slow.set_result(2)
        return False

    assert Gatherer().gather({"slow": slow}, enough, grace=0).good == {"slow": 2}


def test_a_ctrl_c_that_another_thread_takes_ends_the_wait_for_a_hung_node():
    assert run("""
        import signal
        from concurrent.futures import Future
        from seedwire.net.fanout import Gatherer
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            Gatherer().gather({"hung": Future()}, lambda _: False)
        except KeyboardInterrupt:
            say("interrupted")
    """) == ["interrupted"]
