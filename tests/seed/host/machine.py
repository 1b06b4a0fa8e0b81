"""The host as a history drives it: its processes, clock, disk and line to the nodes.

One call runs at a time, until it ends, reaches its stop, or would wait for another.
"""

import ctypes
import fcntl
import itertools
import os
import pickle
import shutil
import signal
import socket
import struct
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, Pipe, wait

from conformance.simulation import world as simulation
from governance.members.member import cast
from governance.rules.seeds import deed
from seedwire.errors import DeepSeedError
from seedwire.net import rpc
from seedwire.net.channels import Unreachable
from seedwire.v1.wake_pb2 import VERDICT_APPROVE, VERDICT_ATTEST
from tests.seed.host import points
from tests.seed.host.worker import CHANGING, METHODS, Clock, Worker

_ADOPT_ORPHANS = 36  # PR_SET_CHILD_SUBREAPER
_HUNG = 120  # seconds
_MOST_WAITS = 5000
_VOTES = dict.fromkeys(("cc", "sc", "pc"), VERDICT_APPROVE) | {"co": VERDICT_ATTEST}


class Broken(Exception):
    """A promise was not kept."""


@dataclass(eq=False)
class Process:
    name: str
    pid: int
    orders: socket.socket
    nodes: Connection


@dataclass(eq=False)
class Call:
    verb: str
    arguments: tuple = ()
    stop_at: int | None = None
    process: Process | None = None
    state: str = "new"
    """Then `stopped`, `waiting`, `done` or `killed`."""
    where: str | None = None
    """The point at which it stopped, if it did."""
    result: object = None
    error: Exception | None = None
    points: int = 0
    waits: int = 0
    at: dict = field(default_factory=dict)
    """When it was `begun`, began `reading`, and was `done`, in the order of all such events."""

    @property
    def ok(self):
        return self.state == "done" and self.error is None

    @property
    def is_over(self):
        return self.state in ("done", "killed")


def apart(function, *arguments):
    """Call a function in a fork, so that it changes nothing here, not even the nodes."""
    return collect(*fork_off(function, *arguments))


def fork_off(function, *arguments):
    ours, theirs = Pipe(duplex=False)
    if not (pid := os.fork()):
        try:
            try:
                outcome = function(*arguments)
            except Broken as broken:
                outcome = broken
            except Exception:
                outcome = Broken(traceback.format_exc())
            theirs.send_bytes(pickle.dumps(outcome))
        finally:
            os._exit(0)
    theirs.close()
    return pid, ours


def collect(pid, line):
    with line:
        outcome = line.recv()
    os.waitpid(pid, 0)
    if isinstance(outcome, Broken):
        raise outcome
    return outcome


class Machine:
    def __init__(self, world, phrase, blank_home):
        self.world, self.disk, self.phrase = world, None, phrase
        self.blank_home = blank_home
        """The person's home as it was at enrolment, which stands for another device."""
        self.is_tethered = (blank_home / "tether").exists()
        self.label = ""
        """The workers' randomness follows from it."""
        self.clock_error, self.booted = 0, -1_000_000
        self.cut_off = frozenset()
        """The nodes that this host cannot reach."""
        self.deposited = set()
        """Every seed that a node has been sent."""
        self.standings = {}
        """What the nodes last said of each seed. It is emptied when that may have changed."""
        self.processes = []
        self._lines = {}
        self._names, self._events = itertools.count(1), itertools.count()

    @property
    def home(self):
        return self.disk / "home"

    @property
    def clock(self):
        wall, monotonic = self.world.clock.wall(), self.world.time - self.booted
        return Clock(wall + self.clock_error, monotonic, is_wrong=bool(self.clock_error))

    def pass_time(self, duration):
        self.world.settle()  # or a hold would reach some nodes only afterwards, and begin then
        self.world.advance(duration)
        self.standings.clear()

    def answer(self, node, method, request):
        if node == "council":
            with suppress(DeepSeedError):  # the request was revoked meanwhile
                self.approve(request)
            return None
        if node == "device":
            return self._consent(request)
        if node in self.cut_off:
            return Unreachable("no answer")
        method = METHODS[method]
        request = method.request.FromString(request)
        if method in CHANGING:
            self.standings.clear()
        if method is rpc.DEPOSIT and request.HasField("deed"):
            self.deposited.add(deed.authenticate(request.deed, self.world.network).seed_id.hex())
        try:
            return self.world.nodes[node].handle(method, request).SerializeToString()
        except DeepSeedError as error:
            return error

    def approve(self, request_id):
        """As `World.approve`, but the request is looked up once, by the Ombud."""
        waiting = self.world.seat("co").find(request_id)
        for name, verdict in _VOTES.items():
            member = self.world.seat(name)
            cast(member.nodes, member.sign(waiting, verdict))

    def _consent(self, invitation):
        with self.world.open(self.copy(self.blank_home)) as device:
            try:
                return device.consent(invitation, self.phrase)
            except DeepSeedError as error:
                return error

    def copy(self, source):
        """With its hard links, as an image of a disk would have them. It replaces the last copy."""
        target, seen = self.disk.with_name("copy"), {}

        def copy_file(path, to):
            inode = (source / path).stat().st_ino
            if inode in seen:
                (target / to).hardlink_to(seen[inode])
            else:
                seen[inode] = shutil.copy2(path, to)

        shutil.rmtree(target, ignore_errors=True)
        return shutil.copytree(source, target, copy_function=copy_file)

    def ask_all(self, method, request):
        calls = [simulation.Call(None, node, method, request) for node in self.world.nodes]
        return [self.world.deliver(call) for call in calls]

    def _new_process(self):
        """Our ends as a Process with no pid yet, and the worker's two descriptors."""
        orders, nodes = socket.socketpair(), socket.socketpair()
        ours = Process(f"p{next(self._names)}", 0, orders[0], Connection(nodes[0].detach()))
        return ours, [orders[1].detach(), nodes[1].detach()]

    def spawn(self):
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, ctypes.c_ulong(1))
        process, theirs = self._new_process()
        if not (pid := os.fork()):
            try:
                for each in (process, *self.processes):  # so that a worker never outlives us
                    each.orders.close()
                points.install()
                Worker(self.home, self.phrase).serve(*theirs)
            finally:
                os._exit(1)
        for descriptor in theirs:
            os.close(descriptor)
        process.pid = pid
        self.processes.append(process)
        return process

    def kill(self, process):
        """`kill -9`. It returns once the process has lost its locks."""
        handle = os.pidfd_open(process.pid)
        os.kill(process.pid, signal.SIGKILL)
        wait([handle])
        os.close(handle)
        self.processes.remove(process)
        process.orders.close()
        process.nodes.close()
        for call in [call for call in self._lines if call.process is process]:
            call.state = "killed"
            self._end(call)

    def kill_all(self):
        for process in list(self.processes):
            self.kill(process)
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass

    def begin(self, call):
        ours, theirs = socket.socketpair()
        child, spare = self._new_process() if call.verb == "fork" else (None, [])
        socket.send_fds(call.process.orders, [b"!"], [theirs.fileno(), *spare])
        theirs.close()
        for descriptor in spare:
            os.close(descriptor)
        self._lines[call] = Connection(ours.detach()), child
        call.at["begun"] = next(self._events)
        label = f"{self.label}, call {call.at['begun']}"
        self._run(call, (label, self.clock, call.verb, call.arguments, call.stop_at))

    def finish(self, calls):
        """Run each call, in this order, as far as the others let it, until all are over."""
        while going := [call for call in calls if not call.is_over]:
            for call in going:
                self._run(call, self.clock)
                if call.waits > _MOST_WAITS:
                    raise Broken(f"{call.verb} waits for ever")
            if all(call.state == "waiting" for call in going):
                time.sleep(0.001)  # for a thread of the product's own

    def _run(self, call, message):
        line, child = self._lines[call]
        line.send(message)
        call.state = "running"
        while call.state == "running":
            ready = wait([line, *(process.nodes for process in self.processes)], _HUNG)
            if not ready:
                raise Broken(f"{call.verb} hangs")
            try:
                if ready[0] is not line:
                    ready[0].send(self.answer(*ready[0].recv()))
                    continue
                event, detail = line.recv()
            except EOFError:
                raise Broken(f"a process died during {call.verb}") from None
            call.at[event] = next(self._events) if event != "waiting" else None
            if event == "stopped":
                call.where = detail
            elif event == "waiting":
                call.waits += 1
            elif event == "done":
                call.result, call.error, call.points = detail
                self._end(call)
            if event != "reading":
                call.state = event
        if child and call.ok:
            child.pid = call.result
            call.result = child.name
            self.processes.append(child)

    def _end(self, call):
        self._lines.pop(call)[0].close()

    def catalogue_writer(self):
        """The pid of the process that has SQLite's write lock on the catalogue, if any has."""
        layout = "hhqqi"  # struct flock
        with suppress(FileNotFoundError), (self.home / "catalogue.db").open("rb") as file:
            asked = struct.pack(layout, fcntl.F_RDLCK, os.SEEK_SET, 0, 0, 0)
            kind, *_, pid = struct.unpack(layout, fcntl.fcntl(file, fcntl.F_GETLK, asked))
            return None if kind == fcntl.F_UNLCK else pid
        return None
