"""A process on the host. It runs each order in a thread of its own, through the public SDK alone."""

import io
import os
import secrets
import socket
import threading
import traceback
from concurrent.futures import Future
from dataclasses import dataclass
from multiprocessing.connection import Connection
from random import Random

import seed
from seedwire.net import rpc
from tests.seed.host import points

METHODS = {(m.service, m.name): m for m in vars(rpc).values() if isinstance(m, rpc.Method)}
CHANGING = (rpc.DEPOSIT, rpc.SUBMIT, rpc.SUBMIT_MANY, rpc.RELEASE, rpc.TETHER)


@dataclass
class Clock:
    """It stands still while a call runs."""

    wall_ms: int = 0
    monotonic_ms: int = 0
    is_wrong: bool = False

    def wall(self):
        return self.wall_ms

    def monotonic(self):
        return self.monotonic_ms


def reseed(label):
    random = Random(label)
    secrets.token_bytes, secrets.randbelow = random.randbytes, random.randrange


class Relay:
    """A Transport. `ask(node, method, request)` answers with bytes, or with an error."""

    def __init__(self, ask):
        self._ask = ask

    def call(self, card, method, request, timeout=None):
        if method in CHANGING:
            points.point(f"{method.name} at {card.node}")
        answer = self._ask(card.node, (method.service, method.name), request.SerializeToString())
        result = Future()
        if isinstance(answer, Exception):
            result.set_exception(answer)
        else:
            result.set_result(method.response.FromString(answer))
        return result

    def probe(self, address):
        method = rpc.DESCRIBE
        answer = self._ask(address.partition(".")[0], (method.service, method.name), b"")
        if isinstance(answer, Exception):
            raise answer
        return method.response.FromString(answer).directory

    def close(self):
        """There is no connection to close."""


class _Call:
    def __init__(self, line, clock, stop_at, spare):
        self.line, self.spare, self.passed = line, spare, 0
        self._clock, self._stop_at = clock, stop_at

    def _report(self, *message):
        self.line.send(message)
        vars(self._clock).update(vars(self.line.recv()))

    def point(self, where):
        self.passed += 1
        if self.passed == self._stop_at:
            self._report("stopped", where)

    def wait(self):
        self._report("waiting", None)


class _Source(io.BytesIO):
    """Says when a seal has begun to read it."""

    def read(self, size=-1):
        if not self.tell():
            points.current.call.line.send(("reading", None))
        return super().read(size)


class Worker:
    """The methods from `remember` on are the verbs of a history."""

    def __init__(self, home, phrase):
        self._home, self._phrase, self._clock, self._opened = home, phrase, Clock(), None

    def serve(self, orders, nodes):
        """Takes two descriptors, and never returns. Each order is the descriptor of a new line."""
        try:
            self._nodes, self._turn = Connection(nodes), threading.Lock()
            self._orders = socket.socket(fileno=orders)
            while given := socket.recv_fds(self._orders, 1, 3)[1]:
                threading.Thread(target=self._obey, args=given, daemon=True).start()
        finally:
            os._exit(0)

    def _obey(self, descriptor, *spare):
        line = Connection(descriptor)
        label, clock, verb, arguments, stop_at = line.recv()
        vars(self._clock).update(vars(clock))
        reseed(label)
        call = points.current.call = _Call(line, self._clock, stop_at, spare)
        result = error = None
        try:
            result = getattr(self, verb)(*arguments)
        except seed.DeepSeedError as raised:
            error = raised
        except Exception:
            error = RuntimeError(traceback.format_exc())
        points.current.call = None
        line.send(("done", (result, error, call.passed)))

    def _ask(self, *question):
        with self._turn:
            self._nodes.send(question)
            return self._nodes.recv()

    def _open(self):
        return seed.Vault(self._home, clock=self._clock, transport=Relay(self._ask))

    @property
    def _vault(self):
        self._opened = self._opened or self._open()
        return self._opened

    def _authority(self, seed_id):
        request = self._vault.request_wake(seed_id, self._phrase, alone=True)
        self._ask("council", None, request.id)
        if not self._clock.is_wrong:
            return {"phrase": self._phrase}
        # Nodes refuse consent that a wrong clock has dated, so it comes from another device.
        ticket = self._ask("device", None, self._vault.invite(seed_id))
        if isinstance(ticket, Exception):
            raise ticket
        return {"ticket": ticket}

    def remember(self, text):
        self._vault.memory.remember(text)

    def read(self):
        return {item.text for item in self._vault.memory.items()}

    def forget(self, text, item_id):
        gone = self._vault.memory.forget(item_id)
        return {copy.seed for copy in gone.copies} if gone.items else None

    def checkpoint(self):
        return self._vault.memory.checkpoint()

    def roll_checkpoints(self):
        self._vault.memory.configure(checkpoint_every="1d")

    def seal_file(self, text):
        return self._vault.seal(_Source(text.encode()))

    def seal_memory(self):
        return self._vault.memory.seal()

    def spike(self):
        """How many signals it took, or None if three were not enough."""
        return next((count for count in (1, 2, 3) if self._vault.signal("coercion").spike), None)

    def start(self):
        self._vault.memory.start()

    def wake_memory(self, seed_id):
        self._vault.memory.wake(seed_id, **self._authority(seed_id))

    def wake_file(self, seed_id, into):
        self._vault.wake(seed_id, into=into, **self._authority(seed_id))

    def erase_all(self):
        return {each.id: each.final for each in self._vault.erase_all(self._phrase)}

    def sync(self):
        return self._vault.sync()

    def list(self):
        return {each.id: each.state for each in self._vault.list(self._phrase)}

    def open_another(self):
        self._open().close()

    def close(self):
        if self._opened:
            self._opened.close()

    def fork(self):
        """The child goes on with the same Vault."""
        spare = points.current.call.spare
        if not (pid := os.fork()):
            points.current.call = None
            self.serve(*spare)
        for descriptor in spare:
            os.close(descriptor)
        return pid
