"""The demo's verdict depends on what the nodes do, and not on the machine's speed."""

import time

import pytest

from conformance import demo
from conformance.sandbox import Sandbox
from seedwire.errors import Corrupt


def test_it_passes_on_a_machine_so_slow_that_every_timer_ends_early():
    steps = []

    def tell(step, text):
        steps.append(step)
        if "requests a wake" in text:
            time.sleep(demo._HARM_HOLD + 1)

    demo.Demo(tell).run()
    assert (steps.count("refused"), steps[-1]) == (5, "gone")


def test_it_fails_if_the_seed_opens_before_its_turn(monkeypatch):
    approve = Sandbox.approve
    monkeypatch.setattr(Sandbox, "approve", lambda net, request, attest: approve(net, request))
    monkeypatch.setattr(demo, "_TIME_LOCK", 0)
    monkeypatch.setattr(demo, "_HARM_HOLD", 1)
    with pytest.raises(Corrupt, match="the seed stayed shut"):
        demo.Demo(lambda *_: None).run()


def test_it_fails_if_a_delay_is_cut_short(monkeypatch):
    monkeypatch.setattr(demo, "_TIME_LOCK", 3600)
    monkeypatch.setattr(demo, "Sandbox", lambda **_: Sandbox(time_lock=0))
    with pytest.raises(Corrupt, match="the time_lock gate stayed shut"):
        demo.Demo(lambda *_: None).run()
