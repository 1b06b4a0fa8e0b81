"""The console signs only what it showed, once, and keeps the key to itself."""

from governance.console import signing
from governance.members import motions as member_motions
from seedwire import documents
from seedwire.v1.council_pb2 import AgendaFile
from tests.governance.console.visitor import NOTE, TICKED, Visitor
from tests.support.harness import fails, spellings


def motions(world):
    return member_motions.read(world.seat("cc")).motions


def test_back_and_sending_again_tables_no_second_review(world, console):
    world.motions.break_glass("freeze")
    member = console("cc")
    question = member.ask("Write a review")
    for _ in range(2):
        assert "before the council" in member.confirm(question, text="All is well.").text
        back = member.get(question.address).text
        assert "answered this already" in back
        assert "Your review is before the council" in back
        assert "Nothing was signed" not in back
    assert [each.kind for each in motions(world)].count("review") == 1
    assert "Write a review" not in member.buttons


def test_a_form_must_name_the_question_that_was_shown(world, console, monkeypatch):
    monkeypatch.setattr(signing, "MAX_SHOWN", 1)
    member = console("co")
    forgotten, kept = member.ask("Pause the network"), member.ask("Pause the network")
    assert "Read it again" in member.confirm(forgotten).text
    assert "Read it again" in member.confirm(kept, shown="").text
    assert motions(world) == []


def test_a_stranger_sees_nothing_of_the_council(console):
    member = console("co")
    stranger = Visitor(member.server)
    for page in (stranger.get("/"), stranger.get(member.base)):
        assert "Charter version" not in page.html


def test_the_key_reaches_no_page_node_or_terminal_and_the_note_no_terminal(
    world, asked, console, capfd
):
    sent = []
    world.route = lambda call: sent.append(call.request.SerializeToString()) or world.deliver(call)
    member = console("co")
    pages = [member.overview, member.ask("Attest"), member.do("Attest", **TICKED)]
    printed = capfd.readouterr().err
    assert "You attested the request" in printed
    assert NOTE not in printed
    assert member.base not in printed
    everything = b"".join([*sent, printed.encode(), *(page.html.encode() for page in pages)])
    key = world.council["co"].unprotected().secret
    assert not any(each in everything for each in spellings(key))


def test_it_does_not_start_offline_where_what_it_signed_would_be_lost(tmp_path):
    documents.write(agenda := tmp_path / "agenda.json", AgendaFile())
    options = "--network", "network.json", "--key", "me.key", "--home", tmp_path
    error = fails("invalid", "council", "--offline", agenda, "console", *options)
    assert "needs the nodes" in error["message"]
