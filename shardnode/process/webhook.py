"""Telling the operator of alerts, at the addresses that the operator has given."""

import logging
from collections.abc import Iterable
from pathlib import Path

from governance.rules.council import sentinel
from seedwire.clock import Clock, SystemClock
from seedwire.notify.notifier import Notifier
from seedwire.notify.receivers import Message
from seedwire.v1.node_pb2 import Alert

_log = logging.getLogger("shardnode")

_MEANINGS = {str(trigger): rule.meaning for trigger, rule in sentinel.TABLE.items()}


class Webhook(Notifier):
    """`urls` are separated by white space."""

    def __init__(self, urls: str, folder: Path, clock: Clock | None = None) -> None:
        super().__init__(urls.split(), folder, clock or SystemClock(), _complain)

    def notify(self, alert: Alert) -> None:
        self.update(_matters([alert]), is_whole=False)

    def review(self, active: Iterable[Alert]) -> None:
        """Call it now and then, so that an alert that has ended is news if it returns.

        Alertmanager needs it more often than its `resolve_timeout`, five minutes by default.
        """
        self.update(_matters(active))


def _complain(message: str) -> None:
    _log.warning("webhook: %s", message, extra={"event": "webhook_failed"})


def _matters(alerts: Iterable[Alert]) -> dict[str, Message]:
    return {f"{alert.kind} {alert.message}": _message(alert) for alert in alerts}


def _message(alert: Alert) -> Message:
    """Only the kind goes out: the alert's message may name nodes, and so may what follows a colon."""
    kind = alert.kind.partition(":")[0]
    meaning = _MEANINGS.get(kind, kind.replace("_", " "))
    text = f"Deep Seed alert: {meaning}. Run `deepseed node status` for more."
    return Message(kind, "Deep Seed alert", text)
