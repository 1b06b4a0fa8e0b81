"""The import of a large ChatGPT export: peak RSS, and CPU time against a tenth of the size."""

import itertools
import json
import os
import random
import string
from pathlib import Path
from typing import Any
from uuid import UUID

from conformance.bench import meter
from conformance.sandbox import Sandbox
from seed import Vault
from seedwire.limits import MIB

_MEGABYTES = (50, 500)
_EXCHANGES = 8  # in a conversation


class _Export:
    """Made-up words, as frequent as Zipf's law has them, in messages of ChatGPT's shape."""

    def __init__(self) -> None:
        self._chance = chance = random.Random(0)
        vocabulary = [
            "".join(chance.choices(string.ascii_lowercase, k=chance.randint(2, 9)))
            for _ in range(30_000)
        ]
        weights = [1 / rank for rank in range(1, len(vocabulary) + 1)]
        self._words = chance.choices(vocabulary, weights, k=2_000_000)
        self._times = itertools.count(1_700_000_000, 40)

    def _id(self) -> str:
        return str(UUID(int=self._chance.getrandbits(128), version=4))

    def _message(self, id: str, role: str, length: int) -> dict[str, Any]:
        start = self._chance.randrange(len(self._words) - length)
        text = " ".join(self._words[start : start + length])
        return {
            "id": id,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": next(self._times) + 0.25,
            "update_time": None,
            "content": {"content_type": "text", "parts": [text]},
            "status": "finished_successfully",
            "end_turn": role == "assistant",
            "weight": 1.0,
            "metadata": {"request_id": self._id(), "citations": [], "timestamp_": "absolute"},
            "recipient": "all",
        }

    def _conversation(self) -> dict[str, Any]:
        last = self._id()
        nodes: dict[str, Any] = {last: {"id": last, "message": None, "parent": None}}
        for role, most in (("user", 80), ("assistant", 600)) * _EXCHANGES:
            id = self._id()
            message = self._message(id, role, self._chance.randint(5, most))
            nodes[last]["children"] = [id]
            nodes[id] = {"id": id, "message": message, "parent": last, "children": []}
            last = id
        return {"title": "Made up", "mapping": nodes, "current_node": last, "id": self._id()}

    def write(self, path: Path, size: int) -> int:
        """Returns how many messages it holds."""
        conversations = 0
        with path.open("wb") as file:
            while file.tell() < size:
                file.write((", " if conversations else "[").encode())
                file.write(json.dumps(self._conversation()).encode())
                conversations += 1
            file.write(b"]")
        return conversations * _EXCHANGES * 2


def chatgpt(scratch: Path) -> str:
    homes = [scratch / f"home-{size}" for size in _MEGABYTES]
    with Sandbox() as net:  # only to enrol: an import calls no node
        for home in homes:
            Vault.create(home, network=net.network)[0].close()
    rows, rates = [], []
    for size, home in zip(_MEGABYTES, homes, strict=True):
        path = scratch / "conversations.json"
        messages = _Export().write(path, size * 1_000_000)
        before = os.times()
        peak = meter.peak_rss_of_command("memory", "import", path, "--home", home)
        cpu = sum(os.times()[2:4]) - sum(before[2:4])
        held = sum(Vault(home).memory.sources().values())
        if held != messages:
            raise RuntimeError(f"{held} of {messages} messages were imported")
        stored = sum(file.stat().st_size for file in home.glob("memory/*.db"))
        rates.append(cpu / size)
        rows.append(
            [
                f"{size} MB",
                f"{messages:,}",
                f"{peak / MIB:.0f} MiB",
                f"{cpu:.1f} s",
                f"{rates[-1] / rates[0]:.2f}",
                f"{stored / 1_000_000:,.0f} MB",
            ]
        )
    head = ["Export", "Messages", "Peak RSS", "CPU", "CPU a byte, against the smaller", "Store"]
    return meter.markdown(head, rows)
