"""Proposing the usual amendments from the console."""

from governance.members import motions, wording
from seedwire import documents
from seedwire.v1.files_pb2 import MemberFile

TEXTS = {"notice": "Things change.", "rollback_plan": "Change them back."}


def draft(member, task, name="", file=None, **texts):
    content = file if isinstance(file, bytes) else documents.dumps(file).encode() if file else b""
    form = member.get(f"propose/{task}")
    filename = "public.json" if file else ""
    return member.upload(form, "Show", "file", filename, content, name=name, **TEXTS | texts)


def carry(world):
    [only] = motions.read(world.seat("cc")).motions
    world.motions.approve(only.id, "sc", "pc")
    world.motions.wait_out_delay()
    return world.network.charter


def test_a_swapped_key_is_one_motion_that_keeps_the_name_and_roles(world, console):
    new = world.motions.new_member("another name", "cc", "sc").member
    member = console("cc")
    question = draft(member, "key", "co", MemberFile(member=new))
    assert "Council member co Ombud Ombud, with a new key" in question.text
    assert wording.key_words(new) in question.text
    assert motions.read(world.seat("cc")).motions == []
    assert "before the council" in member.confirm(question, text="It was lost.").text
    again = draft(member, "key", "co", MemberFile(member=new))
    assert "cc has proposed exactly this already" in again.text
    [ombud] = carry(world).ombuds
    assert (ombud.name, ombud.signing_key, ombud.box_key) == ("co", new.signing_key, new.box_key)


def test_a_node_is_replaced_in_one_motion(world, console):
    member, machine = console("cc"), world.new_machine()
    question = draft(member, "node", "node5", machine.public)
    member.confirm(question, text="It is too old.")
    [only] = motions.read(world.seat("cc")).motions
    assert set(only.proposal.charter.nodes) == {"node1", "node2", "node3", "node4", machine.name}


def test_a_member_is_added_and_a_draft_of_an_older_charter_is_not_signed(world, console):
    member = console("cc")
    files = [MemberFile(member=world.motions.new_member(n, "pc").member) for n in ("ada", "bo")]
    first, second = (draft(member, "member", file=each) for each in files)
    member.confirm(first, text="We need more people.")
    member.login.idle *= 100
    assert "ada" in [each.name for each in carry(world).body.members]
    assert "This answer was not signed" in member.confirm(second, text="And more.").text


def test_a_draft_that_the_nodes_would_refuse_says_why_and_keeps_what_was_typed(world, console):
    member, node = console("cc"), world.new_machine().public
    seated = MemberFile(member=world.council["sc"].member)
    for task, name, file, why in [
        ("node", "", None, "Choose a name, or a file"),
        ("node", "node5", None, "needs 5 to"),
        ("node", "", b"\xff not JSON", "That file"),
        ("node", "", bytes(70_000), "too large"),
        ("member", "co", None, "people in CO"),
        ("member", "nobody", None, "no such member"),
        ("key", "co", None, "Choose both"),
        ("key", "co", node, "That file"),
        ("key", "co", world.council["co"].unprotected(), "That file"),
        ("key", "co", seated, "on the council already"),
    ]:
        page = draft(member, task, name, file, notice="My own words")
        assert (why in page.text, "My own words" in page.text) == (True, True), page.text
    assert "Give a notice" in draft(member, "node", file=node, notice="").text
    assert member.get("propose/anything").status == 404
