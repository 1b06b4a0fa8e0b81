"""One history of a host: steps that its number picks, each followed by the oracle's checks."""

import shutil
import tempfile
from collections import Counter
from contextlib import ExitStack, contextmanager
from pathlib import Path
from random import Random

from conformance.simulation.world import World
from seedwire import durations
from seedwire.durations import DAY, HOUR, SECOND
from tests.seed.host import copies, disk
from tests.seed.host.machine import Broken, Call, Machine
from tests.seed.host.oracle import Oracle, require, require_none
from tests.seed.host.worker import reseed

STEPS = 7
_PROCESSES = 3
_JUMPS = (HOUR, 2 * DAY, 200 * DAY, 365 * DAY, 20 * 365 * DAY)
_WHILE_LIVE = {
    "remember": 8,
    "read": 1,
    "forget": 4,
    "checkpoint": 4,
    "seal_file": 3,
    "seal_memory": 2,
    "spike": 4,
    "wake_memory": 2,
    "wake_file": 1,
    "erase_all": 2,
    "sync": 5,
    "fork": 2,
}
_WHILE_DARK = dict.fromkeys(_WHILE_LIVE, 1) | {"start": 6, "wake_memory": 10, "sync": 3}


class History:
    def __init__(self, folder, *, mounts, tether=False):
        """With `mounts`, the host gets a disk of its own, which can fill up or turn read-only."""
        self._mounts = mounts
        self.folder, self.counts, self.trace = folder, Counter(), []
        self.random, self.points = Random(0), {}
        """`points` has about how many each verb passes."""
        folder.mkdir()
        self.world = World(folder, settings=["time_lock=0s", "harm_hold=1h"])
        vault, phrase = self.world.enrol(tether=tether)
        vault.close()
        self.machine = Machine(self.world, phrase, folder / "home1")
        self.oracle = Oracle(self.machine, self.counts)
        shutil.copytree(folder / "home1", folder / "saved" / "home")
        (folder / "saved" / "out").mkdir()
        self._texts, self._disk_trouble = 0, None

    @contextmanager
    def loaded(self, label):
        """Go on from the saved disk, on a disk that no other history sees."""
        machine = self.machine
        machine.label, self.random = label, Random(label)
        self.counts.clear()
        reseed(label)
        with tempfile.TemporaryDirectory(dir=self.folder) as own, ExitStack() as stack:
            machine.disk = Path(own) / "disk"
            machine.disk.mkdir()
            if self._mounts:
                stack.enter_context(disk.mounted(machine.disk))
            stack.callback(machine.kill_all)
            shutil.copytree(self.folder / "saved", machine.disk, dirs_exist_ok=True)
            yield

    def save(self):
        self._close_files()
        self.machine.kill_all()
        shutil.rmtree(self.folder / "saved")
        shutil.copytree(self.machine.disk, self.folder / "saved")

    def say(self, line, count=None):
        self.trace.append(line)
        self.counts.update([count] if count else [])

    # Calls.

    def call(self, verb, stop_at=None):
        """None if the verb has nothing to act on."""
        oracle, arguments = self.oracle, ()
        if verb in ("remember", "seal_file"):
            self._texts += 1
            arguments = (disk.text(self._texts),)
        elif verb == "forget":
            if not oracle.look.live:
                return None
            arguments = self.random.choice(sorted(oracle.look.live.items()))
        elif verb.startswith("wake"):
            kind = verb.removeprefix("wake_")
            seeds = sorted(each for each in oracle.wakeable if oracle.contents[each][0] == kind)
            if not seeds:
                return None
            seeds += 4 * [each for each in seeds if each in oracle.look.dormant]
            arguments = (self.random.choice(seeds),)
            if kind == "file":
                self._texts += 1
                arguments += (self.machine.disk / "out" / str(self._texts),)
        return Call(verb, arguments, stop_at)

    def _any_call(self, *, stopping):
        weights = _WHILE_LIVE if self.oracle.look.state in ("live", "unused") else _WHILE_DARK
        while True:
            [verb] = self.random.choices(list(weights), list(weights.values()))
            stop_at = self.random.randint(1, self.points.get(verb, 1)) if stopping else None
            if call := self.call(verb, stop_at):
                return call

    def _begin(self, call, process=None, besides=None):
        others = [each for each in self.machine.processes if each is not besides]
        if process is None:
            is_new = not others or (len(others) == 1 and self.random.random() < 0.2)
            process = self.machine.spawn() if is_new else self.random.choice(others)
        call.process = process
        subject = "".join(f" {each[:13]}" for each in call.arguments[:1])
        self.say(f"{process.name}: {call.verb}{subject}", f"calls of {call.verb}")
        self.machine.begin(call)
        if call.state == "stopped":
            self.say(f"  {process.name} stops at point {call.stop_at}, before {call.where}")
        elif call.state == "waiting":
            self.say(f"  {process.name} waits", "calls that waited for another")

    def _kill(self, call):
        self.say(f"  kill -9 {call.process.name}", "kills")
        self.counts["kills inside SQLite"] += call.where.startswith("SQLite")
        self.machine.kill(call.process)

    def step(self, call, interruption=None):
        """`interruption(call)` acts while the call is stopped, and returns the calls that it made."""
        machine = self.machine
        self.world.time += SECOND
        if call.verb.startswith("wake") and copies.standing(machine, call.arguments[0]).holds:
            machine.pass_time(copies.PAST_A_HOLD)
        troubles = self._troubles()
        self._begin(call)
        calls = [call]
        if call.state == "stopped" and interruption:
            calls += interruption(call) or []
        machine.finish(calls)
        self._check(calls, troubles | self._troubles())
        while len(machine.processes) > _PROCESSES:
            self.say(f"kill -9 {machine.processes[0].name}, which is idle")
            machine.kill(machine.processes[0])
        return call

    def _check(self, calls, troubles):
        for call in calls:
            if call.state == "done":
                outcome = repr(call.error or call.result)[:150]
                self.say(f"  {call.process.name}: {call.verb} gives {outcome}")
            if call.verb == "wake_file":
                self._take_output(call)
        self.oracle.check(calls, troubles)
        for call in calls:
            if call.verb == "spike":
                twice = sum(each.verb == "spike" for each in calls) > 1
                self.oracle.check_signals(call, troubles | ({"another spike"} if twice else set()))
        self.counts["steps"] += 1

    def _take_output(self, call):
        """The person's own copy of a woken file is whole or absent, and no part of the search."""
        seed_id, path = call.arguments
        if call.ok or path.exists():
            woken = {path.read_text()}
            require(woken == self.oracle.contents[seed_id][1], "a wake gave other bytes")
            path.unlink()

    def _troubles(self):
        found = {self._disk_trouble, self.machine.cut_off and "nodes out of reach"}
        return {each for each in found if each}

    # Interruptions.

    def kill(self, call):
        self._kill(call)

    def overlap(self, first):
        """Another call runs while this one is stopped. Either may then be killed."""
        machine, random, calls = self.machine, self.random, []
        if machine.catalogue_writer() == first.process.pid:
            calls.append(Call("open_another"))
            self._begin(calls[-1], first.process)
            if machine.catalogue_writer() != first.process.pid:
                raise Broken("a process lost its lock on the catalogue in the middle of a write")
        second = self._any_call(stopping=random.random() < 0.4)
        if second.verb.startswith("wake") and copies.standing(machine, second.arguments[0]).holds:
            second = self.call("sync")
        as_thread = second.verb == "fork" or random.random() < 0.15
        self.counts["overlaps of threads" if as_thread else "overlaps of processes"] += 1
        self._begin(second, first.process if as_thread else None, besides=first.process)
        stopped = [call for call in (first, second) if call.state == "stopped"]
        if random.random() < 0.3:
            self._kill(random.choice(stopped))
        return [*calls, second]

    def upset(self, _):
        self.random.choice([self.jump, self.cut_off, *[self.fill_disk] * self._mounts])()

    # What happens to the machine.

    def wait(self):
        """A long absence only while memory is dark: live items expire, and rightly."""
        is_dark = self.oracle.look.state == "dormant"
        duration = self.random.choice(["20m", "25h", "9d", *["400d"] * 3 * is_dark])
        self.say(f"{duration} pass", "absences of 400 days" if duration == "400d" else None)
        self.machine.pass_time(duration)
        self.step(self.call("sync"))

    def jump(self):
        before = self.machine.clock_error
        error = self.random.choice(_JUMPS) * self.random.choice([1, -1])
        error = self.machine.clock_error = 0 if before and self.random.random() < 0.4 else error
        wrong = f"{durations.show(abs(error))} {'fast' if error > 0 else 'slow'}"
        way = "forward" if error > before else "back"
        self.say(f"the clock is now {wrong if error else 'right'}", f"clock jumps {way}")

    def reboot(self):
        self.say("reboot", "reboots")
        self.machine.kill_all()
        self.machine.booted = self.world.time - self.random.choice([1000, HOUR])
        self.oracle.rebooted()
        if self.random.random() < 0.6:
            self.jump()

    def cut_off(self):
        count = self.random.choice([2, 3, 5, 5])
        self.machine.cut_off = frozenset(self.random.sample(sorted(self.world.nodes), count))
        self.say(f"out of reach: {', '.join(sorted(self.machine.cut_off))}", "outages")

    def fill_disk(self):
        if self._disk_trouble != "read-only disk":
            pages, files = self.random.choice([0, 0, 0, 1, 4, 30]), self.random.random() < 0.8
            disk.mend(self.machine.disk)
            disk.fill(self.machine.disk, pages, files=files)
            self._disk_trouble = "full disk"
            self.say(
                f"the disk has {pages} free pages{'' if files else ', no inodes'}", "full disks"
            )

    def _close_files(self):
        for process in self.machine.processes:
            call = Call("close", process=process)
            self.machine.begin(call)
            self.machine.finish([call])

    def lock_disk(self):
        self.say("the disk turns read-only", "read-only disks")
        disk.mend(self.machine.disk)
        self._close_files()  # or the system would refuse
        try:
            disk.make_read_only(self.machine.disk)
        except OSError:  # a child that was forked during a write has a copy of its descriptor
            self.machine.kill_all()
            disk.make_read_only(self.machine.disk)
        self._disk_trouble = "read-only disk"

    def mend(self):
        if self._troubles():
            self.say("the disk is sound, and every node in reach")
        if self._disk_trouble:
            disk.mend(self.machine.disk)
        self._disk_trouble, self.machine.cut_off = None, frozenset()

    def spike_with_damaged_catalogue(self):
        """Afterwards the person does as the error says: moves the file away, and lists."""
        self.mend()
        self.step(self.call("sync"))
        self.say("the catalogue is overwritten", "damaged catalogues")
        catalogue, garbage = self.machine.home / "catalogue.db", b"damaged " * 1024
        catalogue.write_bytes(garbage)
        spike = self.call("spike")
        self._begin(spike)
        self.machine.finish([spike])
        self.machine.kill_all()
        if catalogue.exists() and catalogue.read_bytes() == garbage:
            catalogue.unlink()
        self._check([spike], {"damaged catalogue"})
        self.step(self.call("list"))

    # The whole.

    def unfold(self):
        random = self.random
        events = {
            self.jump: 5,
            self.reboot: 2,
            self.cut_off: 3,
            self.fill_disk: 4 * self._mounts,
            self.lock_disk: 1.5 * self._mounts,
            self.wait: 3,
            self.spike_with_damaged_catalogue: 0.4,
        }
        if random.random() < 0.25:
            self.step(self.call("roll_checkpoints"))
        last = self.counts["steps"] + STEPS
        while self.counts["steps"] < last:
            if self._troubles() and random.random() < 0.4:
                self.mend()
            elif self._disk_trouble == "full disk" and random.random() < 0.5:
                self.fill_disk()  # whatever the host gave up has been taken too
            if random.random() < 0.4:
                random.choices(list(events), list(events.values()))[0]()
            [how] = random.choices([None, self.kill, self.overlap, self.upset], [7, 4, 8, 1])
            self.step(self._any_call(stopping=bool(how)), how)

    def come_back(self):
        """With all put right, the person finds every seed and every item on this very host."""
        self.mend()
        self.machine.clock_error, oracle = 0, self.oracle
        left = self.step(self.call("sync")).result and self.step(self.call("sync")).result
        require(not left, f"with every node up, sync leaves {left} undelivered")
        listed = self.step(self.call("list")).result
        require_none(oracle.wakeable - listed.keys(), "the host does not list a seed")
        require("dark" not in listed.values(), "the host lists a seed that stays dark")
        for _ in range(2):  # a process whose spike met a read-only disk goes dark at its next call
            for seed_id in sorted(oracle.look.dormant & oracle.wakeable):
                wake = self.step(Call("wake_memory", (seed_id,)))
                require(wake.ok, f"dormant memory does not wake: {wake.error}")
            if oracle.look.dormant:
                self.step(self.call("sync"))
        require_none(oracle.kept - oracle.look.live.keys(), "acknowledged, and not back")
