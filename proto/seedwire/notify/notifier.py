"""Sending each matter once to each address, however often it is reported and whoever restarts."""

import hashlib
import json
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from seedwire import files
from seedwire.clock import Clock
from seedwire.durations import MINUTE
from seedwire.errors import DeepSeedError, Invalid
from seedwire.notify.receivers import Message, Send, is_alertmanager, receiver

MAX_ADDRESSES = 8
PAUSES = (1.0, 10.0, 60.0, 300.0)
"""Seconds before each further try. The last is repeated for as long as it takes."""

_MAX_WAITING = 1024  # matters that are over and were never sent; past this the oldest go
_FORGET_AFTER = 10 * MINUTE  # a matter that comes back sooner is the same matter


class Notifier:
    """`folder` keeps, as digests, what has arrived. `complain` is called from other threads."""

    def __init__(
        self,
        urls: Sequence[str],
        folder: Path,
        clock: Clock,
        complain: Callable[[str], None],
        *,
        pauses: Sequence[float] = PAUSES,
    ) -> None:
        urls = list(dict.fromkeys(urls))
        if not 0 < len(urls) <= MAX_ADDRESSES:
            raise Invalid(f"give 1 to {MAX_ADDRESSES} addresses for notices")
        self._lines = []
        for number, (url, send) in enumerate([(url, receiver(url)) for url in urls], 1):
            # So short that it tells addresses apart, and confirms no guess at their secrets.
            ledger = folder / f"notified-{hashlib.sha256(url.encode()).hexdigest()[:4]}"
            name = f"address {number}" if len(urls) > 1 else "the address"
            line = _Line(name, send, ledger, clock, complain, pauses, repeats=is_alertmanager(url))
            self._lines.append(line)

    def update(self, matters: Mapping[str, Message], *, is_whole: bool = True) -> None:
        """Report what stands now, each under a lasting key. Those with one message share a notice.

        Unless the report `is_whole`, a matter that it leaves out is not taken to be over.
        """
        hashed = {hashlib.sha256(k.encode()).hexdigest()[:32]: m for k, m in matters.items()}
        for line in self._lines:
            line.update(hashed, is_whole)

    def wait(self, seconds: float) -> bool:
        """Until all has arrived, for at most so long an address. Returns whether it has."""
        return all([line.wait(seconds) for line in self._lines])  # noqa: C419 - each gets its time

    def close(self) -> None:
        for line in self._lines:
            line.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Line:
    """One address, with a thread of its own, so that one that hangs holds up no other."""

    def __init__(
        self,
        name: str,
        send: Send,
        ledger: Path,
        clock: Clock,
        complain: Callable[[str], None],
        pauses: Sequence[float],
        *,
        repeats: bool,
    ) -> None:
        """If it `repeats`, a matter is sent again each time that it is reported."""
        self._name, self._send, self._ledger, self._clock = name, send, ledger, clock
        self._complain, self._pauses, self._repeats = complain, pauses, repeats
        self._changed = threading.Condition()
        self._waiting: dict[str, Message] = {}
        self._saved = _read(ledger)
        self._arrived = dict(self._saved)
        """For each matter, since when it has been over. 0 while it stands."""
        self._is_closed = False
        threading.Thread(target=self._run, name="notifier", daemon=True).start()

    def update(self, matters: Mapping[str, Message], is_whole: bool) -> None:
        now = self._clock.wall()
        with self._changed:
            for key, since in list(self._arrived.items()):
                if since and abs(now - since) >= _FORGET_AFTER:
                    del self._arrived[key]
                elif key in matters:
                    self._arrived[key] = 0
                elif is_whole:
                    self._arrived[key] = since or now
            self._waiting |= {
                key: m for key, m in matters.items() if self._repeats or key not in self._arrived
            }
            for key in [key for key in self._waiting if key not in matters][:-_MAX_WAITING]:
                del self._waiting[key]
            self._changed.notify_all()

    def wait(self, seconds: float) -> bool:
        with self._changed:
            return self._changed.wait_for(lambda: not self._has_work(), seconds)

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def _has_work(self) -> bool:
        return bool(self._waiting) or self._arrived != self._saved

    def _run(self) -> None:
        failures = 0
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or self._has_work())
                if self._is_closed:
                    return
                message = next(iter(self._waiting.values()), None)
                keys = [key for key, each in self._waiting.items() if each == message]
            is_sent = message is None or self._try(message)
            with self._changed:
                for key in keys:
                    waiting = self._waiting.pop(key, None)
                    if is_sent:
                        self._arrived[key] = 0
                    elif waiting:  # to the back, in case it is this one that is refused
                        self._waiting[key] = waiting
            self._save()
            failures = 0 if is_sent else failures + 1
            if failures:
                with self._changed:
                    pause = self._pauses[min(failures, len(self._pauses)) - 1]
                    self._changed.wait_for(lambda: self._is_closed, pause)

    def _try(self, message: Message) -> bool:
        try:
            self._send(message)
        except DeepSeedError as error:
            with suppress(OSError):  # a terminal that has gone must not end the retries
                self._complain(f"{self._name} did not take a notice: {error}. It is tried again")
            return False
        return True

    def _save(self) -> None:
        with self._changed:
            arrived = dict(self._arrived)
        if arrived != self._saved:
            with suppress(DeepSeedError, OSError):  # then a restart repeats some notices
                self._ledger.parent.mkdir(0o700, exist_ok=True)
                files.write(self._ledger, json.dumps(arrived).encode(), replace=True)
        with self._changed:
            self._saved = arrived
            self._changed.notify_all()


def _read(ledger: Path) -> dict[str, int]:
    """A damaged one counts as empty: a repeat is better than silence."""
    with suppress(OSError, ValueError, AttributeError, RecursionError):
        return {k: v for k, v in json.loads(ledger.read_bytes()).items() if isinstance(v, int)}
    return {}
