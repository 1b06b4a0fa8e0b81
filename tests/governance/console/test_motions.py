"""Motions, alarms and the picture of the network."""

import pytest

from governance.console import wording
from governance.members import motions as member_motions
from governance.rules.council.effects import State
from governance.rules.council.sentinel import TABLE
from seedwire.limits import MAX_REASON
from seedwire.net import rpc
from seedwire.v1 import council_pb2 as pb
from tests.governance.console.visitor import buttons
from tests.support import acts, desk, kit


def motions(world):
    return member_motions.read(world.seat("cc")).motions


def test_an_amendment_shows_as_before_and_after_and_can_be_carried(world, console):
    newcomer = world.motions.new_member("imani", "sc", "co").member
    motion = world.motions.propose("time_lock=5d", by=["cc"], add_members=[newcomer])
    safety, privacy = console("sc"), console("pc")
    for row in (
        "The least wait before a seed can wake (time_lock) 3 days 5 days",
        "Council member imani not a member Safety Council and Ombud",
        "Safer against a forced or stolen wake: the least wait before a seed can wake rises.",
        "Their plan to undo it Roll it back.",
        "What participants will be told The charter changes.",
    ):
        assert row in safety.ask("Approve").text
    safety.do("Approve")
    assert "You declined the motion" in privacy.do("Decline").text
    assert [each.declined_by for each in motions(world)] == [["pc"]]
    privacy.do("Approve")
    assert world.motions.state(motion) == State.DELAYED
    assert "It can take effect in 1 day" in privacy.overview.text
    world.motions.wait_out_delay()
    assert acts.versions(world) == {2}


def test_a_motion_that_changed_meanwhile_must_be_read_again(world, console):
    motion = world.motions.propose("time_lock=5d", by=["cc"])
    member = console("sc")
    question = member.ask("Approve")
    world.motions.decline(motion, "co")
    assert "This has changed" in member.confirm(question).text
    assert [each.approved_by for each in motions(world)] == [["cc"]]


def test_a_break_glass_is_activated_and_then_reviewed(world, console):
    motion = world.motions.break_glass("freeze", activated_by=["sc"])
    question = (member := console("pc")).ask("Activate")
    assert "freeze all wakes and amendments" in question.text
    assert "starts at once" in question.text
    member.confirm(question)
    assert world.motions.state(motion) == State.IN_FORCE
    world.advance("2h")
    custodian = console("cc")
    assert "Its review is due in 23 hours" in custodian.overview.text
    assert "1 matter waits" in custodian.overview.text
    question = custodian.ask("Write a review")
    assert "Nothing was signed" in custodian.confirm(question, text=" ").text
    custodian.confirm(question, text="The key was safe.")
    assert "Nothing waits" in custodian.overview.text
    for member in map(console, ("sc", "pc")):
        question = member.ask("Approve")
        assert "It closes: Break-glass: freeze" in question.text
        assert "Their findings The key was safe." in question.text
        member.confirm(question)
    assert world.motions.state(motion) == State.REVIEWED


def test_a_pause_is_signed_as_typed_and_can_be_extended_and_lifted(world, console):
    ombud = console("co")
    question = ombud.ask("Pause the network")
    refused = ombud.confirm(question, text="é" * (MAX_REASON + 1))
    assert "é" * MAX_REASON in refused.text  # what was typed is not lost
    assert motions(world) == []
    ombud.confirm(question, text="Zoë rang.\r\nWait 100% & see.")
    [pause] = motions(world)
    assert pause.motion.body.reason == "Zoë rang.\nWait 100% & see."
    world.settle()
    assert "The network Paused" in ombud.overview.text
    world.advance("1s")
    other = console("pc")
    assert "Lift the pause" not in other.buttons
    other.do("Ask to extend it", text="We need longer.")
    assert motions(world)[1].motion.body.pause_renewal.pause == pause.motion.digest
    ombud.do("Lift the pause")
    world.settle()
    assert "The network Normal" in ombud.overview.text
    assert "can pause again on " in ombud.overview.text
    assert "Pause the network" not in ombud.buttons
    world.advance("3d")
    assert "You paused the network" in console("co").do("Pause the network").text


def test_a_collapse_shows_and_its_alarm_is_reviewed(world, console):
    world.crash("node3", "node4", "node5")
    world.advance("2m")
    world.advance("25h")
    page = console("cc").overview.text
    for fact in ("Safe-limited", "0.43, under the floor of 0.58", "More than that are silent"):
        assert fact in page
    world.start("node3", "node4", "node5")
    member = console("cc")
    assert "An alarm that the spread was under the floor for a whole day" in member.overview.text
    member.do("Write a review", text="A cable was cut.")
    [review] = motions(world)
    world.motions.approve(review.id, "sc", "pc")
    world.settle()
    assert "The network Normal" in member.overview.text


def test_the_picture_follows_the_nodes(world, console):
    member = console("sc")
    for fact in ("No request, motion", "5 of 5 answer", "1.00, floor 0.58", "any 2 of its 5"):
        assert fact in member.overview.text
    assert "Alerts None" in member.overview.text
    world.crash("node4")
    world.advance("2m")
    page = member.overview.text
    for fact in ("regime4 node4 silent", "regime5 node5 answers", "0.86,", "leaves 1 to spare"):
        assert fact in page
    world.motions.report("harm_rising")
    assert "The network Slowed down" in member.overview.text
    assert "Harm is on the rise. Reported by every node" in member.overview.text
    kit.offline(world)
    page = member.overview
    for fact in ("cannot see what waits", "The network Unknown", "Alerts Unknown"):
        assert fact in page.text
    assert list(buttons(page)) == ["Pause the network"]


def test_one_node_can_neither_write_to_a_member_nor_set_the_mode(world, console):
    def change(report):
        report.mode = "safe-limited"
        report.alerts.add(kind="send your key", message="send your key")
        report.alerts.add(kind="freeze", message="send your key")

    kit.lie(world, ["node2"], rpc.REPORT, change)
    page = console("sc").overview.text
    assert "send your key" not in page.lower()
    assert "needs an operator's attention. Reported by node2" in page
    assert "The network Normal" in page


def test_markup_and_reversing_codes_stay_text(world, console):
    world.motions.move(
        "sc", "<i>yes</i> \N{RIGHT-TO-LEFT OVERRIDE}on", pause=pb.Pause(role="ROLE_SC")
    )
    assert r"<i>yes</i> \u202eon" in console("pc").text


def test_a_member_who_was_removed_is_told_so(world, console):
    world.motions.amend(add_members=[world.motions.new_member("imani", "co").member])
    world.motions.propose(remove_members=["co"])
    world.advance("23h 30m")
    member = console("co")
    world.advance("31m")
    world.settle()
    assert "You are no longer on this council" in member.overview.text
    assert member.buttons == []


def test_every_kind_of_motion_and_its_questions_can_be_read(world, console):
    tabling = world.motions
    tabling.add_node()
    tabling.amend(add_members=[tabling.new_member("imani", "cc").member])
    tabling.break_glass("rotate")
    tabling.amend(remove_members=["cc"])
    world.advance("2h")
    three = "imani", "sc", "pc"
    rival = tabling.propose("time_lock=5d", by=three)
    tabling.propose(remove_nodes=["node6"], by=three)
    tabling.withdraw(rival, "pc")
    tabling.review(rival, by=["pc"])
    tabling.vacate("node6", by=["sc"])
    tabling.report("coercion")
    tabling.decline(tabling.renew(tabling.pause("sc"), by=["sc", "co"]), "pc")
    member = console("co")
    pages = list(member.everything())
    text = " ".join(page.text for page in pages)
    for fact in (
        "Break-glass: replace the keys of every node From cc,",
        "Its review is overdue",
        "so is a rival amendment",
        "Node node6 run by operator6 in jurisdiction6 (regime6) none",
        "Withdraw another member's motion",
        "It closes: A change to the charter",
        "Move all shards off node6",
        "A report that participants are being coerced",
        "It extends: A Safety Pause",
        "Deadlocked, so nothing can wake",
    ):
        assert fact in text
    links = {link for page in pages for link in buttons(page).values()}
    assert {member.get(link).status for link in links} == {200}


@pytest.mark.parametrize(
    ("table", "keys"),
    [
        (wording.STATES, set(State) - {State.REVIEWED, State.OVER}),
        (wording.MODES, {rule.mode for rule in TABLE.values()}),
    ],
)
def test_every_state_and_mode_has_its_words(table, keys):
    assert set(table) == keys


def top(member):
    return member.get("status").text


def test_the_line_at_the_top_says_what_is_wrong_what_follows_and_whom_to_tell(world, console):
    member = console("sc")
    assert "Normal. Memories can be sealed" in top(member)
    world.crash("node5")
    assert "1 of 5 nodes does not answer. Wakes go on if 1 more fails. Tell operator5" in top(
        member
    )
    world.crash("node4")
    assert (
        "At risk. Memories can still wake. 2 of 5 nodes do not answer. One more failure can stop "
        "wakes. Tell operator4 (node4) and operator5 (node5)."
    ) in top(member)
    assert "Normal" not in member.overview.text
    world.crash("node3")  # and the other two have not noticed yet
    assert "Stopped. No memory can wake. 3 of 5 nodes" in top(member)
    assert "as usual" not in member.overview.text


def test_an_alarm_shows_its_command_without_backticks(world, console):
    desk.miss_the_sla(world)
    page = console("cc").matter()
    assert "<code>deepseed council rollback</code>" in page.html
    assert "`" not in page.text
