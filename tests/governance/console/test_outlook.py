"""Pages and commands say what will follow before a member signs, and offer only what will work."""

import io
from dataclasses import replace

import pytest

from governance.members import duties, motions, outlook, seats, weighing
from governance.rules.council.effects import State
from governance.rules.council.sentinel import Trigger
from governance.rules.network import charter, parameters
from governance.rules.network.approvals import Class
from seedwire import durations
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb
from seedwire.v1.charter_pb2 import Charter
from seedwire.words import as_words
from tests.support import kit

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

ENDS_FREEZE = "It ends the running freeze at once"


def words(motion):
    return as_words(bytes.fromhex(motion))


def test_a_review_that_would_end_a_freeze_says_so(world, console, terminal, monkeypatch):
    freeze = world.motions.break_glass("freeze")
    assert ENDS_FREEZE in console("cc").ask("Write a review").text
    assert ENDS_FREEZE in terminal("cc", "review", freeze, "--findings", "Fine.").err
    [review] = (m.id for m in motions.read(world.seat("cc")).motions if m.kind == "review")
    assert ENDS_FREEZE in terminal("sc", "pending").out
    with monkeypatch.context() as patch:
        typed = io.StringIO("no\n")
        typed.isatty = lambda: True
        patch.setattr("sys.stdin", typed)
        assert "nothing was signed" in terminal("sc", "approve", review).err
    assert "a Safety Council member" in terminal("sc", "pending").out
    assert ENDS_FREEZE in terminal("sc", "approve", review).err
    member = console("pc")
    question = member.ask("Approve")
    assert f"If it is carried: {ENDS_FREEZE}" in question.text
    assert ENDS_FREEZE in member.confirm(question).text
    assert world.motions.state(freeze) == State.REVIEWED


def test_a_discarded_amendment_is_foretold_and_its_mover_is_told(world, console, terminal):
    loser = world.motions.propose("time_lock=4d", by=["co"])
    winner = world.motions.propose("time_lock=5d", by=["cc", "sc"])
    foretold = f"co's amendment ({words(loser)}) is discarded"
    assert foretold in terminal("pc", "propose", "--set", "time_lock=6d", "--dry-run").out
    assert foretold in console("pc").matter(words(winner)).text
    assert foretold in terminal("pc", "approve", winner).err
    world.motions.wait_out_delay()
    told = f"Your amendment ({words(loser)}) was discarded"
    assert told in console("co").overview.text
    assert told in terminal("co", "pending").out
    assert any(told in each.detail for each in duties.current(world.seat("co")))
    assert "discarded" not in console("cc").overview.text
    world.motions.propose("time_lock=4d", by=["co"])
    assert "was discarded" not in console("co").overview.text


def test_rivals_are_foretold_and_their_notices_give_a_true_date(world, console):
    vault, _ = world.enrol()
    approved_at = world.clock.wall()
    first = world.motions.propose("time_lock=4d", by=["co", "sc", "pc"])
    world.motions.propose("time_lock=5d", by=["cc", "sc"])
    member = console("pc")
    question = member.ask("Approve")
    for page in (question, member.confirm(question)):
        assert f"It freezes co's amendment ({words(first)})" in page.text
    world.settle()
    assert "1 matter waits" in console("co").overview.text
    assert "goes ahead" in console("co").ask("Withdraw").text
    assert any(State.FROZEN in each.key for each in duties.current(world.seat("co")))
    due = (approved_at + durations.DAY) // durations.MINUTE * durations.MINUTE
    assert {(n.is_frozen, n.due_at) for n in vault.notices()} == {(True, durations.instant(due))}
    for wait, when in (("1m", f"from {durations.instant(due)}"), ("2d", "at once")):
        world.advance(wait)
        vault.list()
        texts = [each.text for each in vault.events() if each.kind == "network"]
        assert len(texts) == 2
        assert all("frozen by a rival" in each and f"effect {when}" in each for each in texts)


def test_a_refused_pause_says_when_and_two_nodes_cannot_hide_the_button(world, console, terminal):
    world.motions.pause("co")
    world.advance("2d")
    assert "can again in 1d" in terminal("co", "pause").err

    def change(agenda):
        agenda.sc_pause_wait_ms = durations.DAY

    kit.lie(world, ["node1", "node2"], rpc.AGENDA, change)
    assert "Pause the network" in console("sc").buttons


def test_lifting_an_extended_pause_says_that_the_network_stays_paused(world, console, terminal):
    pause = world.motions.pause("co")
    world.motions.renew(pause)
    ombud = console("co")
    assert "stays paused until" in ombud.ask("Lift your part of it").text
    assert "stays paused for 1d" in terminal("co", "withdraw", pause).out
    assert not any(each.startswith("Lift") for each in ombud.buttons)
    refused = terminal("co", "withdraw", pause)
    assert (refused.status, "it ends in 1d" in refused.err) == (3, True)


def test_lifting_a_pause_beside_another_says_that_the_network_stays_paused(world, console):
    world.motions.pause("co")
    world.motions.pause("sc")
    assert "the network is still paused" in console("co").do("Lift the pause").text


def test_a_break_glass_over_the_cap_is_not_offered_until_it_will_work(world, console, terminal):
    for _ in range(2):
        world.motions.review(world.motions.break_glass("freeze"))
    world.advance("2h")
    third = world.motions.break_glass("freeze", activated_by=())
    member = console("sc")
    assert "It cannot be activated until" in member.matter().text
    assert ("Activate" in member.buttons, "Nothing waits" in member.overview.text) == (False, True)
    assert "wait 22h" in terminal("sc", "activate", third).err
    world.advance("22h 1m")
    for name in ("sc", "pc"):
        assert "You activated" in console(name).do("Activate").text
    assert world.motions.state(third) == State.IN_FORCE


def test_a_break_glass_waits_for_an_overdue_review(world, console):
    world.motions.break_glass("freeze")
    world.advance("26h")
    world.motions.carry(break_glass=pb.BreakGlass(emergency=1, measure=pb.MEASURE_FREEZE, ttl_ms=1))
    member = console("sc")
    assert ("until the overdue review" in member.text, "Activate" in member.buttons) == (
        True,
        False,
    )


def test_an_amendment_says_what_gets_weaker_and_safer(world, console, terminal):
    new = world.motions.new_member("new", "co").member
    new.name = "co"
    world.motions.propose(
        "strict_step=1", by=["cc"], threshold=4, add_members=[new], remove_members=["co"]
    )
    page, printed = console("sc").matter(), terminal("sc", "pending").out
    for text in (page.text, printed):
        assert "Safer against theft: the nodes that it takes to open a new memory go from 3" in text
        assert "Weaker against the loss of memories" in text
        assert "is turned on" in text
        assert "Have them read you its words" in text
    assert "(strict_step) off on" in page.text
    assert page.text.count("Council member co") == 1
    assert "co (CO) gets a new key in place of the old one." in printed


def test_every_parameter_is_weighed_both_ways(world):
    old = world.network.charter
    for each in parameters.REGISTRY:
        body = Charter.FromString(old.body.SerializeToString())
        value = each.of(old.parameters)
        setattr(body.parameters, each.field, type(each.pragmatic)(value / 2 if value else 1))
        new = charter.Charter(body, b"")
        there, back = (
            {e.against: e.is_safer for e in weighing.effects(*pair)}
            for pair in ((old, new), (new, old))
        )
        assert there, each.name
        assert back == {danger: not is_safer for danger, is_safer in there.items()}


@pytest.mark.parametrize(
    ("approved", "needed", "lacks"),
    [
        (["sc", "pc"], Class.H, "a Custodian or an Ombud"),
        (["cc", "co", "sc"], Class.H, "a Privacy Council member"),
        (["both", "cc"], Class.H, "a Safety Council member or a Privacy Council member"),
        (["both", "cc", "sc"], Class.H, ""),
        ([], Class.M, "two people from two roles"),
        (["sc"], Class.M, "a Privacy Council member or a Custodian or an Ombud"),
    ],
)
def test_the_missing_roles_are_named(approved, needed, lacks):
    roles = {name: [f"ROLE_{name.upper()}"] for name in ("cc", "sc", "pc", "co")}
    roles["both"] = ["ROLE_SC", "ROLE_PC"]
    body = Charter(members=[{"name": name, "roles": held} for name, held in roles.items()])
    assert seats.missing(charter.Charter(body, b""), approved, needed) == lacks


def test_the_review_of_a_fork_says_which_side_it_drops(world, console):
    ours, theirs = bytes(32), bytes([255] * 32)
    review = pb.Review(trigger=Trigger.CHARTER_FORK, subjects=[ours])
    motions.move(world.seat("cc"), "Only an alarm.", review=review)
    world.settle()
    question = console("sc").ask("Approve").text
    assert f"It drops the amendment ({as_words(ours)})" in question
    assert "may be part of the charter that you use" in question
    agenda = motions.read(world.seat("sc"))
    forked = replace(agenda, alarms={Trigger.CHARTER_FORK: {theirs}})
    review.subjects[:] = [theirs]
    assert "other side of the fork" in outlook.if_carried(pb.Motion(review=review), forked)[0]
