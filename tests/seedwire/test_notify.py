"""The notifier that participants, council members and operators share."""

import json
import logging
import queue
import subprocess
import sys
from types import SimpleNamespace

import pytest

from seedwire.cli import watching
from seedwire.durations import MINUTE
from seedwire.errors import Invalid, Unavailable
from seedwire.notify import receivers
from seedwire.notify.notifier import Notifier
from seedwire.notify.receivers import Message
from tests.support.receivers import hanging, keep_to_loopback, mail_server, receiver, text_of

HELLO, OTHER = Message("greeting", "Title", "Hello there."), Message("other", "Title", "Other.")


@pytest.fixture(autouse=True)
def _loopback(monkeypatch):
    keep_to_loopback(monkeypatch)


@pytest.fixture
def rig(tmp_path):
    rig = SimpleNamespace(now=1_800_000_000_000, complaints=queue.Queue(), folder=tmp_path / "kept")
    clock = SimpleNamespace(wall=lambda: rig.now)
    rig.start = lambda *urls: Notifier(urls, rig.folder, clock, rig.complaints.put, pauses=[0.01])
    return rig


def report(notifier, posts, matters, **options):
    """The kinds of notice that this report brings about."""
    notifier.update(matters, **options)
    assert notifier.wait(30)
    return [posts.get()[1]["kind"] for _ in range(posts.qsize())]


def test_a_matter_is_sent_once_even_across_a_restart(rig):
    with receiver() as (url, posts):
        with rig.start(url) as notifier:
            assert report(notifier, posts, {"a": HELLO, "b": HELLO}) == ["greeting"]
            assert report(notifier, posts, {"a": HELLO, "b": HELLO}) == []
        rig.now += 600 * MINUTE
        with rig.start(url) as notifier:
            assert report(notifier, posts, {"a": HELLO, "c": OTHER}) == ["other"]


def test_a_matter_is_news_again_only_if_it_was_known_to_be_over_for_a_while(rig):
    with receiver() as (url, posts), rig.start(url) as notifier:
        report(notifier, posts, {"a": HELLO})
        for minutes, is_whole, expected in (9, True, []), (60, False, []), (10, True, ["greeting"]):
            report(notifier, posts, {}, is_whole=is_whole)
            rig.now += minutes * MINUTE
            assert report(notifier, posts, {"a": HELLO}) == expected


def test_a_refusal_is_reported_by_its_status_and_tried_again_with_no_redirect(rig):
    statuses = iter([400, 307, 500, 500, 200])
    with receiver(statuses.__next__) as (url, posts), rig.start(f"{url}/secret") as notifier:
        notifier.update({"a": HELLO})
        notifier.update({})  # it must arrive though it is over
        assert notifier.wait(30)
        assert [path for path, _ in posts.queue] == ["/secret"] * 5
    assert rig.complaints.get() == (
        "the address did not take a notice: it answered with status 400. It is tried again"
    )
    assert not any(b"secret" in path.read_bytes() for path in rig.folder.iterdir())


def test_what_never_arrived_is_sent_after_a_restart(rig):
    status = [503]
    with receiver(lambda: status[0]) as (url, posts):
        with rig.start(url) as notifier:
            notifier.update({"a": HELLO})
            rig.complaints.get(timeout=30)
            assert not notifier.wait(0)
        assert not rig.folder.exists()
        status[0] = 200
        with rig.start(url) as notifier:
            assert "greeting" in report(notifier, posts, {"a": HELLO})


def test_an_address_that_hangs_holds_up_neither_the_caller_nor_another_address(rig):
    with hanging() as (stuck, held), receiver() as (url, posts), rig.start(stuck, url) as notifier:
        notifier.update({"a": HELLO})
        held.get(timeout=30)
        notifier.update({"a": HELLO, "b": OTHER})
        assert [posts.get(timeout=30)[1]["kind"] for _ in "ab"] == ["greeting", "other"]
        assert rig.complaints.empty()  # so all that came before the first time-out


@pytest.mark.parametrize("content", ["", "[1]", '{"a": "b"}', "\0"])
def test_a_damaged_record_means_a_repeat_and_not_silence(rig, content):
    with receiver() as (url, posts):
        for _ in range(2):
            with rig.start(url) as notifier:
                assert report(notifier, posts, {"a": HELLO}) == ["greeting"]
            next(rig.folder.iterdir()).write_text(content)


def test_alertmanager_gets_its_own_form_for_as_long_as_a_matter_stands(rig):
    with receiver() as (url, posts), rig.start(f"{url}/api/v2/alerts") as notifier:
        for matters in {"a": HELLO}, {"a": HELLO}, {}:
            notifier.update(matters)
            assert notifier.wait(30)
    alert = {"labels": {"alertname": "greeting"}, "annotations": {"summary": "Hello there."}}
    assert [posts.get() for _ in range(posts.qsize())] == [("/api/v2/alerts", [alert])] * 2


def test_mail_arrives():
    with mail_server() as (url, inbox):
        receivers.receiver(url)(HELLO)
    mail = inbox.get()
    assert (mail["To"], mail["Subject"], text_of(mail)) == ("you@example.org", "Title", HELLO.text)


def test_ntfy_gets_its_form():
    with receiver() as (url, posts):
        receivers.receiver(url.replace("http", "ntfy") + "/topic")(HELLO)
    assert posts.get() == ("/", {"topic": "topic", "title": "Title", "message": HELLO.text})


def test_matrix_gets_its_form():
    answer = {"access_token": "t", "user_id": "@me:x", "home_server": "x", "room_id": "!room:x"}
    with receiver(body=lambda _: json.dumps(answer).encode()) as (url, posts):
        address = url.replace("http://", "matrix://me:secret@") + "/!room:x"
        receivers.receiver(address)(HELLO)
    [sent] = [body for path, body in posts.queue if "/send/m.room.message" in path]
    assert sent["msgtype"] == "m.text" and HELLO.text in sent["body"]


def test_slack_gets_its_form_with_no_icon_to_fetch(monkeypatch):
    from apprise.plugins.slack import NotifySlack

    with receiver(body=lambda _: b"ok") as (url, posts):
        monkeypatch.setattr(NotifySlack, "webhook_url", url)
        receivers.receiver("slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ")(HELLO)
    path, body = posts.get()
    assert path == "/T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ"
    assert body["attachments"][0]["text"] == HELLO.text and "http" not in json.dumps(body)


@pytest.mark.parametrize("form", ["ntfy://me:hunter2@{}/hunter2", "json://{}/hunter2"])
def test_apprise_tells_the_status_and_nothing_of_the_address(form, caplog, capfd):
    caplog.set_level(logging.DEBUG, "apprise")
    with receiver(lambda: 403) as (url, _), pytest.raises(Unavailable) as refused:
        receivers.receiver(form.format(url.removeprefix("http://")))(HELLO)
    assert str(refused.value) == "it answered with status 403"
    assert "hunter2" not in caplog.text + "".join(capfd.readouterr())


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1/hunter2",
        "ftp://127.0.0.1/hunter2",
        "http:///hunter2",
        "http://127.0.0.1:port/hunter2",
        "http://127.0.0.1/a hunter2",
        "http://me:hunter2@127.0.0.1/",
        "http://127.0.0.1/hunter2" + "x" * 3000,
        "slack://hunter2",
        "ntfy://hunter2",  # Apprise would take each of these two for a topic of ntfy.sh
        "ntfy://-hunter2-:8080/topic",
    ],
    ids=range(11),
)
def test_a_bad_address_is_refused_without_being_quoted(url, caplog, capfd):
    with pytest.raises(Invalid) as refused:
        receivers.receiver(url)
    assert "hunter2" not in str(refused.value) + caplog.text + "".join(capfd.readouterr())
    assert refused.value.__cause__ is None


@pytest.mark.parametrize("count", [0, 9])
def test_the_addresses_are_counted(rig, count):
    with pytest.raises(Invalid, match="1 to 8"):
        rig.start(*(f"http://127.0.0.1/{number}" for number in range(count)))


def test_there_is_no_default_address_and_a_file_or_the_variable_can_hold_one(tmp_path, monkeypatch):
    monkeypatch.delenv(watching.VARIABLE, raising=False)
    with pytest.raises(Invalid, match="no address"):
        watching.addresses(None, None)
    monkeypatch.setenv(watching.VARIABLE, "a://1 b://2")
    assert watching.addresses(None, None) == ["a://1", "b://2"]
    (tmp_path / "urls").write_text("c://3\nd://4\n")
    assert watching.addresses(None, tmp_path / "urls") == ["c://3", "d://4"]
    with pytest.raises(Invalid) as refused:
        watching.addresses(None, type(tmp_path)("c://hunter2"))
    assert "hunter2" not in str(refused.value)


@pytest.mark.slow
def test_no_command_loads_apprise_before_it_has_such_an_address():
    code = (
        "import sys, seedwire.cli.main as main, shardnode.process.service;"
        "main.run(['--help']); from seedwire.notify.receivers import receiver;"
        "receiver('http://127.0.0.1/'); sys.exit('apprise' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
