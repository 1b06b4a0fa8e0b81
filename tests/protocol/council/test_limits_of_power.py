"""What no act of the council, however hostile, can do."""

import pytest

from seed import Erased
from tests.support import acts
from tests.support.acts import Sleeper


def stop_everything(world):
    world.motions.pause("co")
    world.motions.pause("sc")
    world.motions.report("coercion")
    world.motions.decline(world.motions.propose("time_lock=100h", by=("cc", "sc")), "pc")
    world.motions.break_glass("freeze")
    world.motions.break_glass("rotate")
    assert acts.modes(world) == {"safe-limited"}


def test_nothing_blocks_or_delays_a_protective_act(world, sleeper):
    vault, seed, phrase = sleeper.vault, sleeper.id, sleeper.phrase
    stop_everything(world)
    assert vault.seal(b"more").state == "placed"
    for outcome in (
        vault.hold(seed),
        vault.revoke(seed),
        vault.rest(seed, phrase),
        vault.renew(seed, phrase),
        vault.erase(seed, phrase),
    ):
        assert outcome.complete
    with pytest.raises(Erased):
        vault.request_wake(seed, phrase)


def test_no_amendment_or_move_shortens_a_seeds_own_time_lock(wide):
    sleeper = Sleeper(wide).ask()
    wide.motions.amend("time_lock=0", "change_delay=0", "harm_hold=0")
    wide.motions.vacate(*sleeper.status.holders[:2])
    wide.motions.break_glass("stabilise")
    wide.run(25)
    wide.advance("47h")
    wide.approve(sleeper.request)
    assert sleeper.status.generation > 0
    assert all(sleeper.press(name) == ["time_lock"] for name in sleeper.status.holders)


def test_approvals_and_break_glass_do_not_stand_in_for_consent(world, sleeper):
    sleeper.open_gates()
    sleeper.vault.revoke(sleeper.id)
    world.motions.break_glass("stabilise")
    assert all("consent" in sleeper.press(name) for name in world.nodes)


def test_a_shorter_retention_and_a_move_compost_nothing_early(wide):
    sleeper = Sleeper(wide)
    sleeper.vault.renew(sleeper.id, sleeper.phrase)
    wide.motions.amend("retention=1d")
    for _ in range(3):
        motion = wide.motions.vacate(*sleeper.status.holders[:2])
        wide.run(25)
        wide.motions.withdraw(motion, "cc")
    wide.advance("100d")
    assert sleeper.status.state == "placed"
    assert sleeper.wakes()
