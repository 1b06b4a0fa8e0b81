"""Running histories by number, in this process or in several."""

import gc
import logging
import multiprocessing
import os
import traceback
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from unittest.mock import patch

from conformance.simulation import chance, healing
from conformance.simulation.history import History
from conformance.simulation.ledger import Broken
from conformance.simulation.long import cast
from conformance.simulation.long.decade import Decade
from conformance.simulation.storm import scratch


@dataclass(frozen=True)
class Result:
    number: int
    failure: str | None
    counts: Counter[str]
    transcript: str
    trace: list[str]


def _play(history: History | Decade) -> None:
    if isinstance(history, Decade):
        cast.play(history)
    else:
        history.unfold()
        history.do(healing.heal, history)
        healing.demand(history)


def run(number: int, *, long: bool = False) -> Result:
    listeners: list[chance.Listener] = []
    failure = None
    with (
        chance.seeded(f"history {number}", listeners),
        scratch() as folder,
        patch.object(logging.getLogger("shardnode"), "disabled", True),
    ):
        history = (Decade if long else History)(number, folder, listeners)
        try:
            _play(history)
        except Broken as broken:
            failure = str(broken)
        except Exception as error:
            failure = f"defect: {error!r}"
            history.trace += traceback.format_exc().splitlines()
    transcript = history.oracle.transcript.hexdigest()
    return Result(number, failure, history.storm.counts, transcript, history.trace)


def _collect_seldom() -> None:
    gc.freeze()
    gc.set_threshold(100_000)


def run_many(numbers: range, jobs: int, *, long: bool = False) -> Iterator[Result]:
    """In fresh processes, because only there can the order of Python's sets be fixed."""
    with patch.dict(os.environ, PYTHONHASHSEED="0"):
        pool = multiprocessing.get_context("spawn").Pool(min(jobs, len(numbers)), _collect_seldom)
    with pool:
        yield from pool.imap(partial(run, long=long), numbers)
