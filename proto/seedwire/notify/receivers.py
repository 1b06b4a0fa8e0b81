"""The addresses to which a notice can go: a JSON post for `http(s)`, and Apprise for all others."""

import json
import logging
import re
import threading
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from urllib.parse import parse_qs, urlsplit

from seedwire.errors import Invalid, Unavailable

_MAX_URL = 2048
_TIMEOUT = 5  # seconds
_ALERTMANAGER = "/api/v2/alerts"
_EXAMPLES = "such as https://HOST/PATH, ntfys://HOST/TOPIC or mailtos://USER:PASSWORD@HOST"


@dataclass(frozen=True)
class Message:
    kind: str
    title: str
    text: str


Send = Callable[[Message], None]
"""Raises Unavailable, with a cause that holds nothing of the address."""


def receiver(url: str) -> Send:
    """Checks the address, and calls nobody."""
    if not (len(url) <= _MAX_URL and re.fullmatch(r"[A-Za-z][\w+.-]*://[!-~]*", url, re.ASCII)):
        raise Invalid(
            f"an address for notices is a URL of at most {_MAX_URL} ASCII characters with no "
            f"spaces, {_EXAMPLES}"
        )
    return _JsonPost(url) if url.lower().startswith(("http://", "https://")) else _Apprise(url)


def is_alertmanager(url: str) -> bool:
    """It has a form of its own, and takes an alert that is not repeated to be over."""
    return url.lower().startswith("http") and urlsplit(url).path.rstrip("/").endswith(_ALERTMANAGER)


class _JsonPost:
    """It follows no redirect and uses no proxy."""

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self._host, self._port = parts.hostname or "", parts.port
            self._host.encode("idna")
        except ValueError:
            self._host = ""
        if not self._host:
            raise Invalid("an http:// or https:// address for notices needs a sound host and port")
        if parts.username is not None:
            raise Invalid("a JSON post takes no user name: put its secret in the path or the query")
        self._connection = HTTPSConnection if parts.scheme == "https" else HTTPConnection
        self._target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        self._is_alertmanager = is_alertmanager(url)

    def __call__(self, message: Message) -> None:
        body: object = {"kind": message.kind, "text": message.text}
        if self._is_alertmanager:  # which refuses any form but its own
            labels = {"alertname": message.kind}
            body = [{"labels": labels, "annotations": {"summary": message.text}}]
        port = self._port or self._connection.default_port
        try:
            with closing(self._connection(self._host, port, timeout=_TIMEOUT)) as connection:
                headers = {"Content-Type": "application/json"}
                connection.request("POST", self._target, json.dumps(body), headers)
                status = connection.getresponse().status
        except (OSError, HTTPException) as error:  # its text may name the host
            raise Unavailable(f"it could not be reached ({type(error).__name__})") from None
        if not 200 <= status < 300:
            raise Unavailable(f"it answered with status {status}")


class _Statuses(logging.Filter):
    """Drops all of Apprise's log, which quotes hosts and topics, and keeps one number of it."""

    def __init__(self) -> None:
        super().__init__()
        self.last = threading.local()

    def filter(self, record: logging.LogRecord) -> bool:
        # ntfy's own codes begin with the status.
        if found := re.search(r"\berror=([1-5]\d\d)(?:\d\d)?\.$", record.getMessage()):
            self.last.status = found[1]
        return False


_STATUSES = _Statuses()


class _Apprise:
    def __init__(self, url: str) -> None:
        import apprise  # only now: it is slow to load

        log = logging.getLogger("apprise")
        log.setLevel(logging.WARNING)
        log.addFilter(_STATUSES)
        log.propagate = False  # the loggers under it pass by its filters
        log.handlers = [logging.NullHandler()]
        # With its icons, the reader's device would call Apprise's own host.
        asset = apprise.AppriseAsset(image_url_mask="", image_url_logo="", http_redirects=False)
        try:
            service = apprise.Apprise.instantiate(url, asset=asset, suppress_exceptions=False)
        except Exception:  # whatever it is, it may quote the address
            service = None
        if service is None:
            raise Invalid(f"Apprise cannot use that address for notices: write one {_EXAMPLES}")
        is_ntfy = url.lower().startswith("ntfy")
        if is_ntfy and getattr(service, "mode", None) == "cloud" and not _asks_for_cloud(url):
            raise Invalid(
                "Apprise would send that to the public ntfy.sh: write ntfys://HOST/TOPIC, with "
                "ntfy.sh as the host if you mean it"
            )
        self._service = service

    def __call__(self, message: Message) -> None:
        _STATUSES.last.status = None
        try:
            # The service's own method, since Apprise's would start threads that hold up an exit.
            is_sent = self._service.notify(body=message.text, title=message.title)
        except Exception as error:
            raise Unavailable(f"sending failed ({type(error).__name__})") from None
        if not is_sent:
            status = _STATUSES.last.status
            raise Unavailable(
                f"it answered with status {status}" if status else "it refused, or was not reached"
            )


def _asks_for_cloud(url: str) -> bool:
    """Apprise takes a host for a topic of ntfy.sh if the topic is missing or the host is odd."""
    host, _, query = url.lower().partition("://")[2].partition("?")
    return host.startswith("ntfy.sh/") or parse_qs(query).get("mode") == ["cloud"]
