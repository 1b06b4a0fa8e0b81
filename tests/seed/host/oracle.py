"""What the host has promised so far, and the checks after each step.

A call that was killed or that failed promises nothing, and may have had any part of its effect.
Two calls that overlap may take effect in either order, with one exception: a spike or an erase-all
covers a seal that had read its source, and a wake that had begun.
"""

from collections import defaultdict

import seed
from seedwire.durations import DAY, HOUR, MINUTE
from tests.seed.host import copies, disk
from tests.seed.host.copies import NODES, THRESHOLD
from tests.seed.host.machine import Broken, apart

_DARKENING = ("spike", "seal_memory")
_NEED_LIVE_MEMORY = ("remember", "read", "forget", "checkpoint")
_ENDING_INVITATIONS = {"spike", "erase_all", "wake_memory", "wake_file"}
_RETENTION = {"seal_file": 180 * DAY, "checkpoint": 7 * DAY}
_SIGNAL_WINDOW = 15 * MINUTE


def require(condition, complaint):
    if not condition:
        raise Broken(complaint)


def require_none(texts, complaint):
    require(not texts, f"{complaint}: {', '.join(sorted(each[:13] for each in texts))}")


class Oracle:
    def __init__(self, machine, counts):
        self._machine, self._counts = machine, counts
        self.look = copies.Look("unused")
        self.kept = set()
        """Acknowledged: each must be live, or in a dormant seed that wakes."""
        self.owed = {}
        """Acknowledged files and checkpoints: what each must hold, and until when."""
        self.contents = defaultdict(lambda: (None, set()))
        """Each seed's kind and texts, as last found by waking it."""
        self.wakeable = set()
        """The seeds that t nodes hold, whose contents can therefore no longer change."""
        self._said, self._files, self._named, self._gone = set(), set(), set(), set()
        self._dark, self._erased = set(), set()
        self._forgotten = {}  # text: whether the store that forgot it is sure to be the live one
        self._unfinished = set()  # verbs that a later call may yet carry through
        self._doomed = set()  # seeds whose erasure was reported, though it may wait in the queue
        self._owing = []  # processes that alone know of a closing that a read-only disk stopped
        self._signalled_at = None

    def rebooted(self):
        """A host that has lost count of time may go on counting its older signals."""
        if self._signalled_at is not None:
            self._signalled_at = float("inf")

    def check(self, calls, troubles):
        """`troubles` names what was wrong with the disk or the network during the step."""
        known = self._machine.deposited | self._named | self.look.copies
        if self.look.state == "unused":  # a spike darkens nothing, so a checkpoint can come second
            known -= {call.result.id for call in calls if call.verb == "checkpoint" and call.ok}
        if any(call.process in self._owing for call in calls):
            self._unfinished.add("seal_memory")
        if "read-only disk" in troubles:
            closing = (*_DARKENING, "erase_all")
            self._owing += [call.process for call in calls if call.verb in closing and call.error]
        for call in calls:
            self._judge(call, {other.verb for other in calls if other is not call}, troubles)
        if any(call.verb in _DARKENING for call in calls):  # it may come before a wake beside it
            self._forgotten = dict.fromkeys(self._forgotten, False)
        for call in calls:
            self._note(call)
        reported = [self._note_closing(call, calls, troubles) for call in calls]
        spike = next((call for call in calls if _held_seeds(call, troubles)), None)
        erasure = next((call for call in calls if call.verb == "erase_all" and call.ok), None)
        unsettled = bool(troubles) or any(call.state == "killed" for call in calls)

        self.look = copies.look_offline(self._machine)
        self._check_disk(any(reported))
        now, later, look = self._survey(anew=bool(erasure or (spike and unsettled)))
        self._check_nothing_lost(later, look)
        for each, (_, texts) in self.contents.items():
            if each in later and later[each].holders >= THRESHOLD:
                require_none(texts & self._erased, f"erased, yet seed {each[:8]} wakes with it")
        for call in calls:
            if call.ok:
                self._check_result(call, calls, now, later)
        if spike:
            self._check_holds(spike, calls, known, later if unsettled else now)
        if "spike" in self._unfinished and any(call.verb == "sync" for call in calls):
            # It finishes the spike, and a signal soon after a spike is one too.
            self._signalled_at = max(self._machine.world.time, self._signalled_at or 0)
        if not troubles and [(call.verb, call.result) for call in calls] == [("sync", 0)]:
            self._unfinished.clear()
            self._owing = [each for each in self._owing if each is not calls[0].process]
        if self.look.state != "live" or any(call.verb in _DARKENING for call in calls):
            self._forgotten = dict.fromkeys(self._forgotten, False)

    def _judge(self, call, beside, troubles):
        """An error needs a cause, and so does a success."""
        was, verb, error = self.look.state, call.verb, call.error
        causes = beside | self._unfinished
        if call.ok and verb in _NEED_LIVE_MEMORY and not beside & {"start", "wake_memory"}:
            require(was in ("live", "unused"), f"{verb} worked on memory that was {was}")
        if call.ok and verb == "read" and not beside and was == "live":
            require(
                call.result == self.look.live.keys(), "a process reads other than its disk holds"
            )
        if error is None:
            return
        wakes = verb.startswith("wake")
        in_memory = verb in (*_NEED_LIVE_MEMORY, "seal_memory")
        closed = was == "erased" or "erase_all" in causes
        closings = causes if "read-only disk" in troubles else beside  # there, none can finish
        excused = {
            seed.Unavailable: troubles or (wakes and "erase_all" in causes),
            seed.Corrupt: "damaged catalogue" in troubles,
            seed.Dormant: (in_memory and (was == "dormant" or causes & {*_DARKENING, "erase_all"}))
            or (verb in ("wake_memory", "start") and closings & {*_DARKENING, "erase_all"}),
            seed.Erased: (in_memory and closed)
            or (wakes and ("erase_all" in causes or call.arguments[0] in self._doomed))
            or (verb == "seal_file" and "erase_all" in beside),
            seed.Refused: wakes and (causes or troubles or self._is_gate_shut(call)),
            seed.Invalid: (verb == "seal_memory" and (was == "unused" or closed))
            or (verb == "wake_file" and "read-only disk" in troubles)
            or (wakes and "invitation" in str(error) and beside & _ENDING_INVITATIONS),
        }
        require(
            any(excuse and isinstance(error, kind) for kind, excuse in excused.items()),
            f"{verb} failed for no good reason: {type(error).__name__}: {error}",
        )

    def _is_gate_shut(self, wake):
        """A wake first sends a hold that waited here. And the clock may have jumped under it."""
        gates = getattr(wake.error, "gates", [])
        if gates == ["consent"]:
            return bool(wake.where and self._machine.clock_error)
        return "harm" in gates and copies.standing(self._machine, wake.arguments[0]).holds

    def _note(self, call):
        verb, subject = call.verb, next(iter(call.arguments), None)
        if verb == "remember":
            self._said.add(subject)
            self.kept |= {subject} if call.ok else set()
        elif verb == "forget":
            self.kept.discard(subject)
            if call.ok:
                self._forgotten[subject] = True
        elif verb == "seal_file":
            self._files.add(subject)
        elif verb == "erase_all" and call.ok:
            self._doomed.update(call.result)
        elif verb == "wake_memory":
            texts = self.contents[subject][1]
            self._dark -= texts
            # Only the store that forgot an item can keep a copy from bringing it back.
            self._forgotten = {
                text: sure for text, sure in self._forgotten.items() if sure or text not in texts
            }
        if call.ok and isinstance(call.result, seed.Sealed):
            self._named.add(call.result.id)
        if call.ok and verb in _RETENTION:
            texts = {subject} if verb == "seal_file" else self.kept & self.look.live.keys()
            until = self._machine.world.time + _RETENTION[verb] - 2 * HOUR
            self.owed[call.result.id] = texts, until
        if not call.ok and verb in (*_DARKENING, "erase_all", "wake_memory", "wake_file"):
            self._unfinished.add(verb)

    def _note_closing(self, call, calls, troubles):
        """Returns whether the call has made memory unreadable, or so it says."""
        if call.verb == "forget":  # a checkpoint beside it may have come second
            self.owed = {s: (t - {call.arguments[0]}, u) for s, (t, u) in self.owed.items()}
        if call.verb == "erase_all":
            self.kept, self.owed = set(), {}
        if call.verb not in (*_DARKENING, "erase_all") or call.state == "killed":
            return False
        if call.error and "read-only disk" in troubles:
            return False
        if call.verb == "erase_all" and call.error and "full disk" in troubles:
            return False
        memory, files = set(self._said), set(self._files)
        for other in calls:
            if other.verb == "remember" and self.look.state == "unused":
                memory.discard(other.arguments[0])
            elif other.verb == "seal_file" and not _under_way(other, "reading", call):
                files.discard(other.arguments[0])
            elif other.verb == "wake_memory" and not _stops(call, other):
                memory -= self.contents[other.arguments[0]][1]
        self._dark |= memory
        if call.verb == "erase_all" and call.ok:
            self._erased |= memory | files
        return True

    def _check_disk(self, reported):
        found = disk.readable(self._machine.disk)
        if self._machine.is_tethered:
            require_none(found.keys() & self._said, "tethered, yet readable on the disk")
        else:
            require_none(self.look.live.keys() - found.keys(), "the search of the disk is blind to")
        seen = found.keys() | self.look.live.keys()
        if reported:
            self._counts["disks searched after going dark or erasing"] += 1
            seen |= copies.read_without_markers(self._machine)
        for texts, what in (
            (self._erased, "erased"),
            (self._dark, "dark"),
            (self._forgotten.keys(), "forgotten"),
            (self._files, "sealed as a file"),
        ):
            places = sorted({str(found.get(each, "a copy")) for each in texts & seen})
            require_none(texts & seen, f"{what}, yet readable in {', '.join(places)}")

    def _survey(self, *, anew):
        """Each seed's standing now and after a sync, and the look of the disk after that sync."""
        machine = self._machine
        seeds = machine.deposited | self._named | self.look.copies
        now = {each: copies.standing(machine, each) for each in seeds - self._gone}
        self._gone |= {each for each in now if now[each].gone and not now[each].holders}
        placed = {each for each in now if now[each].is_kept}
        self.wakeable &= placed
        later, look = now, self.look
        # An erasure that was not reported final may wait for a sync, which must then deliver it.
        anew = anew or any(self.contents[each][1] & self._erased for each in self.wakeable)
        if anew or now.keys() - self._gone - self.wakeable:
            look, later, woken = apart(copies.recover, machine, self.wakeable)
            self.contents |= woken
            self.wakeable |= placed & woken.keys()
            self._counts["copies of the disk synced"] += 1
            self._counts["seeds woken on a new host"] += len(woken)
        return now, later, look

    def _check_nothing_lost(self, standings, look):
        def texts_of(seed_id):
            held = seed_id in standings and standings[seed_id].is_kept
            return self.contents[seed_id][1] if held else set()

        for each, standing in standings.items():
            stranded = 0 < standing.holders < THRESHOLD and not standing.gone
            require(
                not stranded, f"seed {each[:8]} is on too few nodes, and sync cannot deliver it"
            )
        asleep = {text for each in look.dormant for text in texts_of(each)}
        require_none(self.kept - look.live.keys() - asleep, "acknowledged, and lost")
        for each, (texts, until) in self.owed.items():
            if self._machine.world.time < until:
                require_none(texts - texts_of(each), f"acknowledged, and not in seed {each[:8]}")

    def _check_result(self, call, calls, now, later):
        verb, result = call.verb, call.result
        alone = len(calls) == 1
        if isinstance(result, seed.Sealed) and not {"erase_all"} & {c.verb for c in calls}:
            least = {"placed": NODES, "degraded": THRESHOLD}.get(result.state, 0)
            holders = now[result.id].holders if result.id in now else 0
            require(holders >= least, f"{verb} said {result.state}, but {holders} nodes hold it")
        elif verb == "spike":
            require(result, "three signals made no spike")
        elif verb == "erase_all":
            for each in [each for each, final in result.items() if final]:
                holders = copies.standing(self._machine, each).holders
                require(holders < THRESHOLD, f"said final, but {holders} nodes hold {each[:8]}")
            for each in [each for each in self.wakeable if all(result.values())]:
                require_none(self.contents[each][1] & self._erased, "erased, yet on the nodes")
            require(not alone or self.look.state != "live", "memory is live after erase-all")
        elif verb == "forget" and result is not None:
            real = (self._machine.deposited | self._named) & later.keys()
            holding = {
                each
                for each in real
                if later[each].holders >= THRESHOLD and call.arguments[0] in self.contents[each][1]
            }
            self._counts["copies that forget had to list"] += len(holding)
            require_none(holding - result, "forget did not list a seed that holds the item")
        elif verb in ("wake_memory", "start") and alone:
            require(self.look.state == "live", f"memory is {self.look.state} after {verb}")
            require(
                not set(call.arguments) & self.look.dormant, "a woken seed is listed as dormant"
            )

    def _check_holds(self, spike, calls, known, standings):
        files = [call for call in calls if call.verb == "seal_file"]
        late = {call.arguments[0] for call in files if not _under_way(call, "reading", spike)}
        for each in known & standings.keys():
            if standings[each].is_kept and not late & self.contents[each][1]:
                self._counts["holds checked"] += 1
                holds = standings[each].holds
                require(holds >= THRESHOLD, f"the spike did not hold seed {each[:8]}")

    def check_signals(self, call, troubles):
        """Signals from long ago, by whatever clock, do not count towards a spike."""
        now, last = self._machine.world.time, self._signalled_at
        is_quiet = last is None or now - last > _SIGNAL_WINDOW
        if call.ok and is_quiet and not troubles - {"nodes out of reach"}:
            require(call.result == 3, f"{call.result} signals made a spike")
        self._signalled_at = max(now, last or 0)


def _under_way(call, event, closing):
    return call.at.get(event, float("inf")) < closing.at["begun"]


def _stops(closing, wake):
    """Whether this call must keep that wake from leaving memory live."""
    if closing.verb == "erase_all":
        return closing.ok
    return closing.verb == "spike" and _under_way(wake, "begun", closing) and not closing.where


def _held_seeds(call, troubles):
    """Whether a spike vouches for its holds. One that a read-only disk stops still makes them."""
    if call.verb != "spike" or call.state != "done":
        return False
    return call.ok or troubles == {"read-only disk"}
