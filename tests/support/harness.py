"""The command line, a sandbox and a participant, as the system tests drive them.

Nothing here assumes speed: on a busy machine any node may answer late, so states are polled.
"""

import base64
import io
import json
import os
import signal
import subprocess
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from conformance.bench.meter import COMMAND
from conformance.cluster import Cluster
from seedwire.cli import main
from seedwire.net.channels import SERVER_NAME

PATIENCE = 180
EXIT = {"invalid": 2, "refused": 3, "unavailable": 4, "corrupt": 5, "erased": 6, "dormant": 7}


def until(probe):
    """The first true result."""
    deadline = time.monotonic() + PATIENCE
    while not (result := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


@dataclass
class Result:
    status: int
    out: str
    err: str


def text(*arguments):
    """Run a command line in this process, which saves starting Python for each one."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        status = main.run([str(each) for each in arguments])
    if status == 128 + signal.SIGINT:  # the command caught a Ctrl-C that was meant for pytest
        raise KeyboardInterrupt
    return Result(status, out.getvalue(), err.getvalue())


def ok(*arguments):
    result = text(*arguments, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)


def fails(code, *arguments):
    result = text(*arguments, "--json")
    assert result.status == EXIT[code], result
    error = json.loads(result.out)["error"]
    assert error["code"] == code
    assert "error: " in result.err
    return error


def process(*arguments, stdin=b"", **options):
    """Run a command line as a process of its own."""
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, input=stdin, capture_output=True, timeout=PATIENCE, **options)


def spellings(secret):
    """Raw, in hex, and in base64 at each of the three alignments."""
    forms = [secret, secret[:6].hex().encode(), secret[:6].hex().upper().encode()]
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        forms += [encode(secret[skip : skip + 12]) for skip in range(3)]
    return [*forms, repr(secret[:12])[2:-1].encode()]


def contents(folder):
    """Every byte under a folder. A running node may remove a file while it is listed."""
    found = []
    for path in folder.rglob("*"):
        try:
            found.append(path.read_bytes())
        except (FileNotFoundError, IsADirectoryError):
            continue
    return b"\n".join(found)


class Net(Cluster):
    def council(self, role, *arguments):
        return ok(
            "council", *arguments, "--network", self.network_file, "--key", self.key_file(role)
        )

    def approve(self, request):
        for role in ("cc", "sc", "pc"):
            self.council(role, "approve", request)
        self.council("co", "attest", request)

    def report(self, name):
        return ok("node", "status", self.data_dir(name))

    def heal(self):
        for name in self.names:
            self.send(name, signal.SIGCONT)
        self.start(*self.names)
        until(lambda: not any(self.report(name)["silent_peers"] for name in self.names))

    @contextmanager
    def without(self, *names, hung=False):
        try:
            if hung:
                for name in names:
                    self.send(name, signal.SIGSTOP)
            else:
                self.stop(*names, kill=True)
            yield
        finally:
            self.heal()


@contextmanager
def running(folder, *options):
    ok("sandbox", "up", folder, *options)
    net = Net(folder)
    try:
        yield net
    finally:
        net.stop(*net.names, kill=True)


class Person:
    def __init__(self, net, folder, *options, home=None):
        self.net, self.folder, self.home = net, folder, home or folder / "home"
        folder.mkdir(exist_ok=True)
        self.card = folder / "card.txt"
        enrol = "init", "--network", net.network_file, "--card", self.card
        self.phrase = self.ok(*enrol, *options)["phrase"]
        self.with_phrase = "--phrase-file", self.card

    def ok(self, *arguments):
        return ok(*arguments, "--home", self.home)

    def fails(self, code, *arguments):
        return fails(code, *arguments, "--home", self.home)

    def text(self, *arguments):
        return text(*arguments, "--home", self.home)

    def new_path(self):
        return self.folder / os.urandom(8).hex()

    def file(self, data):
        path = self.new_path()
        path.write_bytes(data)
        return path

    def sync(self):
        until(lambda: self.ok("sync") == {"pending": 0})

    def place(self, data=b"a memory", *options):
        """Seal bytes or a path, and see it onto every holder."""
        source = self.file(data) if isinstance(data, bytes) else data
        sealed = self.ok("seal", source, *options)
        if sealed["state"] != "placed":
            self.sync()
        return sealed["id"]

    def status(self, seed):
        return self.ok("status", seed)

    def placed(self, seed):
        return until(lambda: (now := self.status(seed))["state"] == "placed" and now)

    def request(self, seed):
        return self.ok("wake", "request", seed, *self.with_phrase)["request"]

    def await_shut(self, seed, *gates):
        def shut():
            return {gate for gate, is_open in self.status(seed)["gates"].items() if not is_open}

        until(lambda: shut() == set(gates))

    def open_gates(self, seed):
        self.net.approve(self.request(seed))
        self.await_shut(seed)

    def open(self, seed):
        return self.ok("wake", "open", seed, "-o", self.new_path(), *self.with_phrase)

    def read(self, seed):
        return base64.b64decode(self.ok("wake", "open", seed, *self.with_phrase)["base64"])

    def wake(self, seed):
        self.open_gates(seed)
        return self.read(seed)

    def erase(self, seed, *options):
        return self.ok("erase", seed, "--yes", *self.with_phrase, *options)


def is_serving(card):
    pinned = grpc.ssl_channel_credentials(card.certificate.encode())
    options = [("grpc.ssl_target_name_override", SERVER_NAME), ("grpc.enable_http_proxy", 0)]
    with grpc.secure_channel(card.address, pinned, options) as channel:
        call = health_pb2_grpc.HealthStub(channel).Check.future(health_pb2.HealthCheckRequest(), 30)
        return not call.exception() and call.result().status == call.result().SERVING
