"""Only the person's own browser gets in, and only the site's own pages can act."""

from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

from seedwire import web
from seedwire.errors import Unavailable
from seedwire.web import login
from tests.seedwire.web import sample
from tests.support.pages import Visitor

ROOT = Path(__file__).parents[3]


def test_it_listens_on_loopback_alone_and_names_a_port_that_is_taken(visitor):
    address, port = visitor.server.socket.getsockname()
    assert address == "127.0.0.1"
    with pytest.raises(Unavailable, match="leave --port out"):
        web.Server(sample.make()[0], port)


def test_a_form_with_anything_missing_or_foreign_does_nothing(visitor):
    path, _ = visitor.get().form("Panic")
    port = visitor.server.socket.getsockname()[1]
    for changed in [
        {"Origin": "http://site.invalid"},
        {"Origin": f"http://127.0.0.1:{port + 1}"},
        {"Origin": "null"},
        {"Origin": None},
        {"Host": f"site.invalid:{port}"},
        {"Host": None},
        {"Cookie": None},
        {"Cookie": "visit=" + "0" * 64},
        {"Cookie": "visit=é"},
    ]:
        assert visitor.send(path, {}, **changed).status == 403, changed
    assert visitor.send(path.replace(visitor.base, f"/{'0' * 32}/"), {}).status == 403
    assert visitor.send("/panic", {}).status == 403
    assert "no such page" in visitor.send(path).text  # a link cannot act
    assert visitor.state.notes == []
    assert visitor.send(path, {}, Cookie=f'odd="; {visitor.cookie}').status == 303
    assert visitor.state.notes == ["panic"]


def test_nothing_can_be_read_under_another_name_or_without_the_code(visitor):
    assert "0 notes" in visitor.get().text
    stranger = Visitor(visitor.server)
    refused = [
        visitor.send(visitor.base, Host="site.invalid"),
        visitor.send("/", Host="site.invalid"),
        stranger.send(visitor.base),
    ]
    assert [page.status for page in refused] == [403] * 3
    for page in (*refused, stranger.send("/"), stranger.enter("wrong"), stranger.send("/", {})):
        for secret in ("0 notes", visitor.base, visitor.login.code, "Set-Cookie"):
            assert secret not in page.html + str(page.headers)


def test_the_code_cannot_be_guessed_and_guessing_does_not_throw_the_person_out(visitor):
    stranger = Visitor(visitor.server)
    for _ in range(login.MAX_GUESSES - 1):
        assert "not the code" in stranger.enter("１２３").text
    stranger.enter("0")
    assert "Too many wrong codes" in stranger.enter(visitor.login.code).text
    assert visitor.get().status == 200


def test_another_site_cannot_use_up_the_guesses(visitor):
    for _ in range(login.MAX_GUESSES):
        visitor.send("/", {"code": "0"}, Origin="http://site.invalid")
    assert visitor.enter().status == 303


def test_the_code_is_taken_as_people_type_it_and_ends_the_visit_before(visitor):
    second = Visitor(visitor.server)
    for gap in ("", "-", "\N{NO-BREAK SPACE}"):
        assert second.enter(f" {visitor.login.code.replace(' ', gap)} ").status == 303
    assert (visitor.get().status, second.get().status) == (403, 200)
    second.login.leave()
    assert second.get().status == 403


def test_the_browser_is_told_to_keep_the_pages_to_itself(visitor):
    entered = visitor.enter()
    flags = entered.headers["Set-Cookie"].split("; ")[1:]
    assert flags == [f"Path={visitor.base}", "HttpOnly", "SameSite=Strict"]
    for page in (entered, *map(visitor.get, ("", "nowhere", "/nowhere", "/script.js"))):
        policy = page.headers["Content-Security-Policy"]
        for rule in ("default-src 'none'", "frame-ancestors 'none'", "form-action 'self'"):
            assert rule in policy.split("; ")
        assert "unsafe" not in policy
        assert page.headers["Cache-Control"] == "no-store"
        assert page.headers["X-Content-Type-Options"] == "nosniff"
        for name in (
            "Referrer-Policy",
            "Cross-Origin-Opener-Policy",
            "Cross-Origin-Resource-Policy",
        ):
            assert page.headers[name] == "same-origin"


def test_it_closes_after_an_hour_without_the_person(visitor):
    for _ in range(2):
        visitor.state.now += login.IDLE - 1
        assert visitor.get().status == 200
    visitor.state.now += login.IDLE - 1
    # Neither a stranger nor a page that refreshes itself keeps it open.
    assert Visitor(visitor.server).send("/").status == 200
    assert visitor.send(visitor.base, **{"X-Refresh": "1"}).status == 200
    visitor.state.now += 1
    assert not visitor.login.is_open
    assert visitor.login.admit(visitor.base, visitor.cookie) is None


def test_the_wheel_holds_every_template_style_and_script():
    packed = {Path(each.path) for each in WheelBuilder(str(ROOT)).recurse_included_files()}
    needed = {
        path
        for package in ("proto", "governance", "seed")
        for kind in ("html", "css", "js")
        for path in (ROOT / package).rglob(f"*.{kind}")
    }
    assert needed
    assert needed <= packed
