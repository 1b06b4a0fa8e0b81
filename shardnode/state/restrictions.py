"""What binds this node now, of all that the council has moved and the sentinel has found."""

from collections.abc import Iterator
from functools import lru_cache

from governance.rules.council import effects, motions, sentinel
from governance.rules.council.motion_book import MotionBook, Raised
from governance.rules.council.sentinel import Trigger
from governance.rules.network import placement
from seedwire.limits import MAX_SERIAL
from seedwire.v1.council_pb2 import MEASURE_ROTATE, Alarm, Paper
from shardnode.state import variance
from shardnode.state.audit_log import AuditLog
from shardnode.state.motion_store import MotionStore
from shardnode.state.view import View

_GRAIN = 20  # ms for which a ruling is reused, since every gate of every seed asks for it
_SEEN_WALL = "council:seen_wall"


class Restrictions:
    def __init__(self, view: View, audit: AuditLog) -> None:
        self._view = view
        self.motions = MotionStore(view, audit)
        self.objections: dict[str, bytes] = {}
        """The amendment that each peer last said would strand its seeds."""
        self._reckoned = lru_cache(maxsize=1)(self._reckon)
        self._sightings: dict[Trigger, dict[bytes, int]] = {each: {} for each in sentinel.MEASURED}
        self._note_absence()

    @property
    def book(self) -> MotionBook:
        return self.motions.book

    def _note_absence(self) -> None:
        db, wall = self._view.db, self._view.now().wall
        last = db.setting(_SEEN_WALL)
        if last is not None and wall - last >= sentinel.COLLAPSE_AFTER:
            with db.writing(essential=True):
                db.set("council:away_from", last)
                db.set("council:away_until", wall)
                db.set(_SEEN_WALL, wall)

    def note_presence(self) -> None:
        db, wall = self._view.db, self._view.now().wall
        if abs(wall - (db.setting(_SEEN_WALL) or 0)) >= motions.PROMPT:
            with db.writing():
                db.set(_SEEN_WALL, wall)

    def _reckon(self, *_key: object) -> tuple[frozenset[Trigger], frozenset[str]]:
        book, network, now = self.book, self._view.network, self._view.now()
        found = frozenset([*effects.triggers(book, network, now), *self._alarmed()])
        return found, frozenset(effects.vacated(book, network, now))

    def _current(self) -> tuple[frozenset[Trigger], frozenset[str]]:
        view = self._view
        with view.db.locked():
            now = view.now()
            moment = now.odometer // _GRAIN, now.wall // _GRAIN
            return self._reckoned(self.book, self.book.revision, view.network.head, *moment)

    def _alarmed(self) -> Iterator[Trigger]:
        """A peer's alarm binds no one else, with one exception: see `_was_away_for`."""
        for raised in self.book.open_alarms():
            if raised.alarm.body.node == self._view.name or self._was_away_for(raised):
                yield Trigger(raised.alarm.body.trigger)
        yield from (Trigger(each.alarm.body.trigger) for each in self.own_aegis())

    def _was_away_for(self, raised: Raised) -> bool:
        """A node that was itself down for the day of a collapse takes the survivors' word for it."""
        body, db = raised.alarm.body, self._view.db
        start, end = db.setting("council:away_from"), db.setting("council:away_until")
        return (
            body.trigger == Trigger.ENTROPY_COLLAPSE
            and start is not None
            and bool(start <= body.issued_ms <= end + motions.PROMPT)
            # Until one review, or a lying peer could date alarm after alarm into that absence.
            and not any(
                each.carried
                and each.body.review.trigger == body.trigger
                and each.body.issued_ms >= end
                for each in self.book.of_kind["review"]
            )
        )

    def own_aegis(self) -> list[Raised]:
        view = self._view
        return [
            raised
            for (node, trigger), raised in self.book.alarms.items()
            if node == view.name
            and sentinel.TABLE[trigger].aegis
            and raised.stamp.elapsed(view.now()) < sentinel.aegis_life(view.network.parameters)
        ]

    def triggers(self) -> frozenset[Trigger]:
        view, found = self._view, self._current()[0]
        if variance.low_topics(view):
            found |= {Trigger.PLURALITY_FLOOR}
        if placement.reaches(view.live_entropy(), view.parameters.entropy_floor):
            return found
        return found | {Trigger.ENTROPY_FLOOR}

    def is_vacated(self, name: str) -> bool:
        """Whether shards must leave a node. Under AEGIS, a silent one is not waited for."""
        view, (found, vacated) = self._view, self._current()
        silence = 0 if name == view.name else view.contacts.silence(name, view.now().odometer)
        return name in vacated or (
            silence > view.parameters.revocation_sla_ms
            and any(sentinel.TABLE[trigger].aegis for trigger in found)
        )

    def keys_are_changing(self) -> bool:
        """Whether nodes are rotating keys on the council's order, so pinned certificates may fail."""
        view = self._view
        with view.db.locked():
            return any(
                item.activated
                and item.body.break_glass.measure == MEASURE_ROTATE
                and item.activated.held_for(view.now()) <= view.parameters.repair_after_ms
                for item in self.book.of_kind["break_glass"]
            )

    def follow_strict_step(self) -> None:
        active = self._view.network.charter
        is_due = any(sentinel.TABLE[trigger].steps_to_strict for trigger in self._current()[0])
        if not (is_due and active.parameters.strict_step):
            self._view.strict_charter = None
        elif self._view.charter is active:
            self._view.strict_charter = sentinel.stepped_to_strict(active)

    def sight(self, trigger: Trigger, subject: bytes) -> None:
        """Count one subject towards a measured trigger. Only the newest few are remembered."""
        with self._view.db.locked():
            seen = self._sightings[trigger]
            seen.pop(subject, None)
            seen[subject] = self._view.now().odometer
            if len(seen) > sentinel.MEASURED[trigger][0]:
                del seen[next(iter(seen))]

    def take_measured(self) -> Iterator[Trigger]:
        now = self._view.now().odometer
        for trigger, (count, within) in sentinel.MEASURED.items():
            seen = self._sightings[trigger]
            if sum(now - at < within for at in seen.values()) >= count:
                seen.clear()
                yield trigger

    def raise_alarm(self, trigger: Trigger) -> None:
        """Raise an alarm, unless the last one still waits for review, or was AEGIS within a day."""
        view = self._view
        with view.db.locked():
            last = self.book.alarms.get((view.name, trigger))
            if last and (
                last.stamp.elapsed(view.now()) < sentinel.REPORT_LIFE
                if sentinel.TABLE[trigger].aegis
                else (trigger, last.alarm.digest) not in self.book.reviewed
            ):
                return
            serial = min(last.alarm.body.serial + 1, MAX_SERIAL) if last else 1
            body = Alarm(node=view.name, trigger=trigger, serial=serial, issued_ms=view.now().wall)
            self.motions.merge([Paper(alarm=view.sign(body))])
