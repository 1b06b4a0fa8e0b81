"""Alerts: what an operator or the council should look at. None names a seed."""

import logging
from collections.abc import Callable

from seedwire.durations import DAY
from seedwire.v1.node_pb2 import Alert

_log = logging.getLogger("shardnode")


class Alerts:
    def __init__(self, odometer: Callable[[], int]) -> None:
        self._odometer = odometer
        self._active: dict[str, tuple[str, int | None]] = {}
        self.listeners: list[Callable[[Alert], None]] = []

    def condition(self, kind: str, message: str | None) -> None:
        """An alert that stands for as long as the caller has a message for it."""
        if message:
            self._raise(kind, message, None)
        elif self._active.pop(kind, None):
            _log.info("alert over: %s", kind, extra={"event": "alert_over", "alert": kind})

    def incident(self, kind: str, message: str) -> None:
        """An alert about one event. It shows for a day."""
        self._raise(kind, message, self._odometer() + DAY)

    def _raise(self, kind: str, message: str, until: int | None) -> None:
        alert = Alert(kind=kind, message=message)
        is_news = alert not in self.active()
        self._active[kind] = message, until
        if is_news:
            _log.warning("alert: %s: %s", kind, message, extra={"event": "alert", "alert": kind})
            for listener in self.listeners:
                listener(alert)

    def active(self) -> list[Alert]:
        now = self._odometer()
        return [
            Alert(kind=kind, message=message)
            for kind, (message, until) in sorted(self._active.copy().items())
            if until is None or now < until
        ]
