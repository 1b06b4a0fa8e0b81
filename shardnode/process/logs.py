"""The node's log on stderr: one line for each record, as text or as JSON."""

import json
import logging
from datetime import UTC, datetime

from seedwire.cli.output import inert

_FIELDS = ("event", "alert", "where", "error")


class _Formatter(logging.Formatter):
    def __init__(self, node: str, as_json: bool) -> None:
        super().__init__()
        self._node, self._as_json = node, as_json

    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        is_ours = record.name.partition(".")[0] == "shardnode"
        line = {
            "time": moment.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "node": self._node,
            # A library's own words may quote a request, a query or a client's address.
            "message": record.getMessage() if is_ours else f"{record.name} reported a problem",
        }
        if not self._as_json:
            return inert(f"{line['time']} {record.levelname} {line['message']}")
        named = {name: str(vars(record)[name]) for name in _FIELDS if name in vars(record)}
        return json.dumps(line | (named if is_ours else {}))


def start(node: str, form: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(node, form == "json"))
    logging.basicConfig(level=logging.ERROR, handlers=[handler])
    logging.getLogger("shardnode").setLevel(level.upper())
