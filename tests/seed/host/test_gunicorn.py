"""A pre-fork server, on real nodes, serves many participants while half of them have a spike."""

import http.client
import json
import os
import signal
import socket
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

import seed
from conformance.sandbox import Sandbox
from tests.seed.host import disk
from tests.seed.host.service import FIRST, WORKERS
from tests.support.harness import PATIENCE, until

PEOPLE = [f"person{number}" for number in range(24)]
HARMED = PEOPLE[::2]
SAYINGS = 12


class Client:
    def __init__(self, port):
        self._port = port

    def ask(self, who, verb, *arguments, together=False):
        body = json.dumps({"who": who, "verb": verb, "arguments": arguments, "together": together})
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, PATIENCE)) as line:
            line.request("POST", "/", body)
            return json.loads(line.getresponse().read())

    def ask_every_worker(self, who, verb, arguments=((),) * WORKERS):
        with ThreadPoolExecutor(WORKERS) as pool:
            asked = [pool.submit(self.ask, who, verb, *each, together=True) for each in arguments]
        answers = [each.result() for each in asked]
        assert len({answer["worker"] for answer in answers}) == WORKERS
        return answers


@contextmanager
def serving(root):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [
            *(sys.executable, "-m", "gunicorn", "--preload", f"--workers={WORKERS}"),
            *(f"--bind=fd://{listener.fileno()}", f"--timeout={PATIENCE}", "--no-control-socket"),
            f"tests.seed.host.service:make({str(root)!r}, {PEOPLE!r})",
        ]
        server = subprocess.Popen(
            command, cwd=Path(__file__).parents[3], pass_fds=[listener.fileno()], process_group=0
        )
        port = listener.getsockname()[1]
    try:
        yield Client(port)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


class Person:
    def __init__(self, name, vaults, sandbox):
        self.name, self.home = name, vaults.home(name)
        self.vault, self.phrase = vaults.create(name, network=sandbox.network)
        self.acknowledged = {f"{name} {FIRST}"}
        self.is_dark = False
        """Once a signal has been answered with a spike."""

    def text(self, number):
        return f"{self.name} {disk.text(number)}"

    def tell_every_worker(self, client, first):
        texts = [self.text(first + each) for each in range(WORKERS)]
        answers = client.ask_every_worker(self.name, "remember", [[text] for text in texts])
        assert [answer for answer in answers if "error" in answer] == []
        self.acknowledged.update(texts)

    def tell(self, client, number):
        was_dark, text = self.is_dark, self.text(number)
        answer = client.ask(self.name, "remember", text)
        if "error" in answer:
            assert (answer["error"], self.name in HARMED) == ("Dormant", True), answer
        else:
            assert not was_dark
            self.acknowledged.add(text)
        return answer["worker"]

    def signal(self, client):
        answer = client.ask(self.name, "signal")
        assert "error" not in answer, answer
        if answer["result"]:
            self.is_dark = True

    def check_every_worker_reads_all(self, client):
        for answer in client.ask_every_worker(self.name, "read"):
            assert sorted(answer["result"]) == sorted(self.acknowledged)

    def wake(self, client, sandbox):
        [copy] = self.vault.memory.status().copies
        until(lambda: self.vault.status(copy.seed).gates.get("harm"))
        sandbox.approve(self.vault.request_wake(copy.seed, self.phrase).id)
        until(lambda: all(self.vault.status(copy.seed).gates.values()))
        answer = client.ask(self.name, "wake", copy.seed, self.phrase)
        assert "error" not in answer, answer


def rush(client, people):
    """Several requests about each person are in flight at once, the signals among them."""
    with ThreadPoolExecutor(2 * WORKERS) as pool:
        asked = []
        for person in people:
            for number in range(SAYINGS):
                asked.append(pool.submit(person.tell, client, 100 + number))
                if person.name in HARMED and number in (2, 4, 6):
                    asked.append(pool.submit(person.signal, client))
    for each in asked:
        each.result()


@pytest.mark.filterwarnings("ignore:the seed is degraded")
def test_four_preloaded_workers_serve_many_participants_through_spikes_and_lose_nothing(tmp_path):
    with Sandbox(time_lock=0, harm_hold="3s") as sandbox, seed.Vaults(tmp_path) as vaults:
        people = [Person(name, vaults, sandbox) for name in PEOPLE]
        harmed = [person for person in people if person.name in HARMED]
        letters = {person: person.vault.seal(b"a letter").id for person in people}
        until(lambda: not vaults.sync())
        for person, letter in letters.items():
            person.vault.request_wake(letter, person.phrase)

        with serving(tmp_path) as client:
            client.ask_every_worker(PEOPLE[0], "nothing")  # all four are up
            # One dies with writes that no other has seen. Its successor is forked beside a sync.
            served_by = [person.tell(client, 0) for person in people]
            os.kill(statistics.mode(served_by), signal.SIGKILL)
            until(lambda: _answers(client))
            for person in people:
                person.tell_every_worker(client, 10)
                assert disk.text(10) in disk.readable(person.home)

            rush(client, people)

            assert [person for person in people if person.is_dark] == harmed
            for person in harmed:
                answers = client.ask_every_worker(person.name, "read")
                assert {answer.get("error") for answer in answers} == {"Dormant"}
                assert not disk.readable(person.home)
            until(lambda: not vaults.sync())
            for person, letter in letters.items():  # a spike revokes its own person's requests
                is_open = person not in harmed
                until(lambda: person.vault.status(letter).gates.get("consent") is is_open)  # noqa: B023
            for person in harmed:
                person.wake(client, sandbox)
            for person in people:
                person.check_every_worker_reads_all(client)

        for person in people:  # the server has had a kill -9, and could tidy nothing
            assert {item.text for item in person.vault.memory.items()} == person.acknowledged


def _answers(client):
    """A worker that is dying may still take a request."""
    with suppress(ConnectionError):
        return client.ask(PEOPLE[0], "nothing")
    return None
