"""A form acts once, and files pass through in pieces."""

import hashlib
import io
import os
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor, wait
from http.client import HTTPConnection

import pytest

from seedwire import web
from seedwire.web import forms, site
from tests.seedwire.web import sample


def test_a_slow_form_that_is_sent_twice_acts_once_and_holds_up_no_other(visitor):
    state, question = visitor.state, visitor.get("note")
    state.go.clear()
    with ThreadPoolExecutor() as pool:
        both = [pool.submit(visitor.submit, question, "Keep", text="slow") for _ in range(2)]
        state.started.wait()
        for _ in range(2):
            visitor.submit(question, "Panic")
        state.go.set()
    assert len({each.result().address for each in both}) == 1
    assert state.notes == ["panic", "panic", "slow"]


def test_back_to_an_answered_question_says_what_came_of_it(visitor):
    question = visitor.get("note")
    visitor.submit(question, "Keep", text="secret")
    assert "answered this already, and this is what came of it. Noted secret" in (
        visitor.get(question.address).text
    )
    visitor.server.site.forget()
    assert "You have answered this already" in visitor.get(question.address).text
    again = visitor.submit(question, "Keep", text="other")
    assert ("no longer kept" in again.text, "secret" in again.text) == (True, False)
    assert visitor.state.notes == ["secret"]


def test_a_form_with_a_problem_is_shown_again_and_can_still_act(visitor):
    question = visitor.get("note")
    again = visitor.submit(question, "Keep", text="?<b>")
    assert again.address == question.address
    assert "That is a question." in again.text
    assert 'value="?&lt;b&gt;"' in again.html
    assert "Noted it" in visitor.submit(again, "Keep", text="it").text


def test_a_failure_is_told_on_a_page_and_a_crash_quotes_nothing(visitor, capfd):
    assert "No node answers." in visitor.submit(visitor.get("note"), "Keep", text="outage").text
    question = visitor.get("note")
    for _ in range(2):
        assert "may or may not" in visitor.submit(question, "Keep", text="crash diary").text
    assert visitor.state.notes == ["outage", "crash diary"]
    printed = capfd.readouterr().err
    assert "unexpected KeyError" in printed
    assert "diary" not in printed
    assert visitor.base not in printed


def test_only_so_many_outcomes_are_kept(visitor, monkeypatch):
    monkeypatch.setattr(forms, "MAX_KEPT", 2)
    pages = [visitor.submit(visitor.get("note"), "Keep", text="a") for _ in range(3)]
    assert [visitor.get(page.address).status for page in pages] == [410, 200, 200]


def test_a_form_that_is_too_long_or_not_whole_does_nothing(visitor):
    def send(body, length):
        path, _ = visitor.get("note").form("Keep")
        sent = visitor.send(path, body=body, hang_up=True, **{"Content-Length": length})
        return visitor.follow(sent).text

    for body, length in ((b"", -1), (b"", "six"), (b"", None), (b"text=Do not", 40)):
        assert "could not be read" in send(body, length)
    assert "too large" in send(b"", site.MAX_FORM + 1)
    assert visitor.state.notes == []


def test_closing_waits_for_a_form_under_way(visitor):
    state, question = visitor.state, visitor.get("note")
    state.go.clear()
    with ThreadPoolExecutor() as pool:
        pool.submit(visitor.send, question.form("Keep")[0], {"text": "slow"})
        state.started.wait()
        assert "This page is closed" in visitor.submit(question, "Close").text
        ended = pool.submit(lambda: (visitor.server.run(), list(state.notes))[1])
        wait([ended], timeout=0.1)  # long enough for a server that does not wait to show it
        state.go.set()
    assert ended.result() == ["slow"]


def test_files_pass_both_ways_without_being_held_in_memory(visitor):
    content = random.Random(1).randbytes(1 << 20) * 16
    head = b'--cut\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
    body, kind = head + content + b"\r\n--cut--\r\n", "multipart/form-data; boundary=cut"
    path, _ = visitor.get("file").form("Keep")
    line = HTTPConnection(*visitor.server.socket.getsockname())
    tracemalloc.start()
    try:
        sent = visitor.send(path, body=body, **{"Content-Type": kind})
        line.request("GET", f"{visitor.base}download", headers={"Cookie": visitor.cookie})
        answer = line.getresponse()
        received = hashlib.file_digest(answer, "sha256").digest()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 12 << 20  # Werkzeug takes a buffer of 10 MB, whatever a file's size
    assert hashlib.sha256(content).hexdigest() in visitor.follow(sent).text
    assert received == hashlib.sha256(b"memory" * 2_560_000).digest()
    assert answer.headers["Content-Disposition"] == "attachment; filename=memory.bin"


def test_an_upload_needs_a_file_within_its_limit(visitor, monkeypatch):
    monkeypatch.setattr(sample, "LIMIT", 0)
    assert "Choose a file" in visitor.upload(visitor.get("file"), "Keep", "file", "", b"").text
    page = visitor.upload(visitor.get("file"), "Keep", "file", "a", bytes(70_000))
    assert "too large" in page.text


def test_a_spool_reads_from_anywhere_and_puts_no_plaintext_on_the_disk():
    content = b"a memory, " * 100
    with web.Spool() as spool:
        spool.write(content[:7])
        spool.write(content[7:])
        for offset in (0, 5, 16, 333):
            spool.seek(offset)
            assert spool.read(50) == content[offset : offset + 50]
        with pytest.raises(io.UnsupportedOperation):
            spool.write(b"over it")
        stored = os.pread(spool._file.fileno(), 2000, 0)
    assert (len(stored), b"memory" in stored) == (len(content), False)
