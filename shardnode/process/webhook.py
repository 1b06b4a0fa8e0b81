"""Telling the operator of alerts, by a POST to the one address that the operator has given."""

import json
import logging
import queue
import threading
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import urlsplit

from governance.rules.council import sentinel
from seedwire.errors import Invalid
from seedwire.v1.node_pb2 import Alert

_log = logging.getLogger("shardnode")

_MAX_URL = 2048
_MAX_WAITING = 64  # past this an alert is only in the log and in `node status`
_TIMEOUT = 5  # seconds
_PAUSES = (0, 1, 10)  # seconds before each try
_MEANINGS = {str(trigger): rule.meaning for trigger, rule in sentinel.TABLE.items()}


class Webhook:
    """It follows no redirect and uses no proxy. The address may hold a secret, so none is logged."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
            self._host.encode("idna")
        except ValueError:
            parts = urlsplit("")
        is_plain = len(url) <= _MAX_URL and all(" " < char <= "~" for char in url)
        if not (is_plain and parts.scheme in ("http", "https") and parts.hostname):
            raise Invalid("the webhook must be an http:// or https:// URL, in ASCII with no spaces")
        if parts.username is not None:
            raise Invalid("the webhook takes no user name: put its secret in the path or the query")
        self._connection = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._waiting: queue.Queue[str | None] = queue.Queue(_MAX_WAITING)
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="webhook", daemon=True).start()

    def notify(self, alert: Alert) -> None:
        """Only the kind goes out: the message may name nodes, and so may what follows a colon."""
        try:
            self._waiting.put_nowait(alert.kind.partition(":")[0])
        except queue.Full:
            _log.warning("the webhook is too slow: an alert was not sent")

    def close(self) -> None:
        self._closed.set()
        with suppress(queue.Full):
            self._waiting.put_nowait(None)

    def _run(self) -> None:
        while (kind := self._waiting.get()) is not None and not self._closed.is_set():
            if not any(not self._closed.wait(pause) and self._post(kind) for pause in _PAUSES):
                _log.warning("the webhook did not take an alert: check its address")

    def _post(self, kind: str) -> bool:
        meaning = _MEANINGS.get(kind, kind.replace("_", " "))
        text = f"Deep Seed alert: {meaning}. Run `deepseed node status` for more."
        port = self._port or self._connection.default_port
        try:
            with closing(self._connection(self._host, port, timeout=_TIMEOUT)) as connection:
                body = json.dumps({"kind": kind, "text": text})
                connection.request("POST", self._target, body, {"Content-Type": "application/json"})
                return 200 <= connection.getresponse().status < 300
        except (OSError, HTTPException):
            return False
