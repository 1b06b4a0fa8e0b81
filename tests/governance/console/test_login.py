"""Only the member's own browser gets in, and only its own pages can sign."""

from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from governance.console import login, server, views
from governance.members import motions as member_motions
from seed import Unavailable
from seedwire import documents
from seedwire.v1.council_pb2 import AgendaFile
from tests.governance.console.visitor import NOTE, TICKED, Visitor, serving
from tests.support.harness import fails, spellings

ROOT = Path(__file__).parents[3]


def motions(world):
    return member_motions.read(world.seat("cc")).motions


def test_it_listens_on_loopback_alone_and_names_a_port_that_is_taken(world):
    with server.Server(world.seat("co")) as first:
        address, port = first.socket.getsockname()
        assert address == "127.0.0.1"
        with pytest.raises(Unavailable, match="leave --port out"):
            server.Server(world.seat("co"), port)


def test_a_form_with_anything_missing_or_foreign_signs_nothing(world, console):
    member = console("co")
    path = member.ask("Pause the network").form
    port = member.server.server_address[1]
    for changed in [
        {"Origin": "http://site.invalid"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Origin": None},
        {"Host": f"site.invalid:{port}"},
        {"Host": None},
        {"Cookie": None},
        {"Cookie": "console=" + "0" * 64},
        {"Cookie": "console=é"},
    ]:
        assert member.send(path, {}, **changed).status == 403, changed
    assert member.send(path.replace(member.base, f"/{'0' * 32}/"), {}).status == 403
    assert member.send(path).status == 404  # a link cannot sign
    assert member.send(f"{member.base}sign/{'0' * 32}", {}).status == 410
    assert motions(world) == []
    assert member.send(path, {}, Cookie=f'odd="; {member.cookie}').status == 303
    assert len(motions(world)) == 1


def test_nothing_can_be_read_under_another_name_or_without_the_code(world, asked, console):
    member = console("co")
    assert NOTE in member.overview.text
    stranger = Visitor(member.server)
    refused = [
        member.send(member.base, Host="site.invalid"),
        member.send("/", Host="site.invalid"),
        stranger.send(member.base),
        stranger.enter("wrong"),
        stranger.send("/", {}),
    ]
    assert [page.status for page in refused] == [403] * 5
    for page in (*refused, stranger.send("/")):
        for secret in (NOTE, member.base, member.login.code, "Charter version"):
            assert secret not in page.html + str(page.headers)


def test_the_code_cannot_be_guessed_and_guessing_does_not_throw_the_member_out(console):
    member = console("co")
    stranger = Visitor(member.server)
    for _ in range(login.MAX_GUESSES):
        assert "not the code" in stranger.enter("１２３").text
    assert "Too many wrong codes" in stranger.enter(member.login.code).text
    assert member.overview.status == 200


def test_another_site_cannot_use_up_the_guesses(console):
    member = console("co")
    for _ in range(login.MAX_GUESSES):
        member.send("/", {"code": "0"}, Origin="http://site.invalid")
    assert member.enter().status == 303


def test_the_code_is_taken_as_people_type_it_and_ends_the_visit_before(console):
    first = console("co")
    second = Visitor(first.server)
    for gap in ("", "-", "\N{NO-BREAK SPACE}"):
        assert second.enter(f" {first.login.code.replace(' ', gap)} ").status == 303
    assert (first.overview.status, second.overview.status) == (403, 200)


def test_the_browser_is_told_to_keep_the_pages_to_itself(console):
    member = console("co")
    entered = member.enter()
    flags = entered.headers["Set-Cookie"].split("; ")[1:]
    assert flags == [f"Path={member.base}", "HttpOnly", "SameSite=Strict"]
    for page in (entered, member.overview, member.send("/nowhere"), member.send("/console.css")):
        policy = set(page.headers["Content-Security-Policy"].split("; "))
        assert {"default-src 'none'", "frame-ancestors 'none'", "form-action 'self'"} <= policy
        assert page.headers["Cache-Control"] == "no-store"
        assert page.headers["X-Content-Type-Options"] == "nosniff"
        for name in (
            "Referrer-Policy",
            "Cross-Origin-Opener-Policy",
            "Cross-Origin-Resource-Policy",
        ):
            assert page.headers[name] == "same-origin"


def test_a_form_that_is_too_long_or_not_whole_signs_nothing(world, console):
    member = console("co")
    path = member.ask("Pause the network").form
    for length in (-1, "six", server.MAX_FORM + 1):  # refused without waiting for the body
        assert member.send(path, body=b"", **{"Content-Length": length}).status == 400
    for body in (b"text=%ff", b"a=1&" * 17):
        assert member.send(path, body=body).status == 400
    cut_short = member.send(path, body=b"text=Do not", hang_up=True, **{"Content-Length": 40})
    assert cut_short.status == 400
    assert motions(world) == []


def test_it_closes_after_an_hour_without_the_member(world):
    with serving(world.seat("co")) as running:
        member = Visitor(running)
        member.enter()
        for _ in range(2):
            world.time += login.IDLE - 1
            assert member.overview.status == 200
        world.time += login.IDLE - 1
        assert Visitor(running).send("/").status == 200  # which does not keep it open
        world.time += 1
        assert not running.login.is_open
        assert running.login.admit(member.base, member.cookie) is None


def test_only_so_many_questions_are_remembered(console):
    member = console("co")
    link = member.overview.buttons["Pause the network"]
    oldest, *_ = [member.send(link) for _ in range(views.MAX_TICKETS + 1)]
    assert "too old" in member.confirm(oldest).text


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


def test_the_wheel_holds_the_templates_and_the_stylesheet():
    packed = {each.distribution_path for each in WheelBuilder(str(ROOT)).recurse_included_files()}
    folder = ROOT / "governance/console"
    needed = [folder / "console.css", *folder.glob("templates/*")]
    assert len(needed) > 1
    assert {str(each.relative_to(ROOT)) for each in needed} <= packed
