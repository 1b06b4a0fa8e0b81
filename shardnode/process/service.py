"""A node as a process: its log, its metrics, its signals, and the lock on its folder."""

import ctypes
import faulthandler
import logging
import os
import platform
import resource
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from governance.client import network_file
from seedwire import files
from seedwire.durations import SECOND
from seedwire.errors import Invalid, Unavailable
from seedwire.limits import MIB
from shardnode.process import heap, logs
from shardnode.process.config import Config
from shardnode.process.runtime import Runtime
from shardnode.process.webhook import Webhook
from shardnode.rpc.server import log_defect

_log = logging.getLogger("shardnode")

_M_ARENA_MAX = -8  # of glibc's mallopt
_OWN_FILES = 512  # descriptors for the disk and for calls to peers
_REVIEW_EVERY = 60.0  # seconds between looks at which alerts still stand
_LAST_STEPS = 15.0  # seconds beyond the grace, to end the threads and close the database


def _prepare_process(settings: Config) -> None:
    if platform.libc_ver()[0] == "glibc":
        # Or each thread keeps a heap of its own with a few batches in it: 20 MiB in all.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    heap.keep_freed(6 * MIB)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would outlive an erasure
    needed = (2 + bool(settings.analyst_listen)) * settings.limits.connections + _OWN_FILES
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(needed, hard)), hard))
    if 0 <= hard < needed:
        _log.warning(
            "connections could use up the %d open files that this process may have: "
            "allow %d, or lower limits.connections",
            *(hard, needed),
        )
    threading.excepthook = lambda raised: log_defect("a thread", raised.exc_value or Exception())


def _end_within(seconds: float) -> None:
    """Whatever hangs. This is as safe as a power cut: all that was acknowledged is on the disk."""
    # This timer runs outside the interpreter, so neither a held GIL nor a blocked log can stop it.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    faulthandler.dump_traceback_later(seconds + 1, exit=True, file=nowhere)


@contextmanager
def _stop_signals(limit: float) -> Iterator[threading.Event]:
    """Yields an event that a signal sets. The process then has `limit` seconds to end.

    Any thread may take a signal, but Python runs the handler only once the main thread is awake.
    The wake-up pipe is written by whichever thread took it.
    """
    stop = threading.Event()
    reader, writer = os.pipe()
    stopping = [signal.SIGTERM, signal.SIGINT]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        stopping.append(signal.SIGHUP)

    def watch() -> None:
        with os.fdopen(reader, "rb", buffering=0) as numbers:
            while not stop.is_set() and (number := numbers.read(1)):
                if number[0] in stopping:
                    _end_within(limit)
                    stop.set()
            if stop.is_set():
                time.sleep(limit)
                _log.error("stopping takes too long: ending now", extra={"event": "stop_overdue"})

    os.set_blocking(writer, False)
    earlier_pipe = signal.set_wakeup_fd(writer)
    earlier = {number: signal.signal(number, lambda *_: None) for number in stopping}
    threading.Thread(target=watch, name="signals", daemon=True).start()
    try:
        yield stop
    finally:
        if not stop.is_set():  # or a second signal would turn a clean stop into a failure
            for number, handler in earlier.items():
                signal.signal(number, handler)
        signal.set_wakeup_fd(earlier_pipe)
        os.close(writer)


def serve(folder: Path, name: str, settings: Config) -> None:
    """Until a signal asks it to stop."""
    logs.start(name, settings.log_format, settings.log_level)
    _prepare_process(settings)
    grace = settings.shutdown_grace_ms / SECOND
    with ExitStack() as stack:
        stop = stack.enter_context(_stop_signals(grace + _LAST_STEPS))
        hook = metrics = None
        if settings.webhook is not None:
            hook = stack.enter_context(Webhook(settings.webhook, folder))
        if not stack.enter_context(files.locked(folder, wait=False)):
            raise Invalid(f"a node is already running from {folder}: stop it first")
        if settings.metrics_listen:
            from shardnode.process.metrics import Metrics

            metrics = stack.enter_context(closing(Metrics(settings.metrics_listen)))
        runtime = Runtime(
            folder,
            network_file.read(settings.network) if settings.network else None,
            listen=settings.listen,
            peer_listen=settings.peer_listen,
            analyst_listen=settings.analyst_listen,
            quota=settings.quota,
            limits=settings.limits,
            shared=settings.shared,
            on_alert=hook.notify if hook else None,
        )
        if metrics:
            metrics.follow(lambda: runtime.node.core)
        with suppress(Unavailable):  # a replica that stands by
            if runtime.node.core.network.charter.body.sandbox:
                _log.warning("sandbox network: do not trust it with real memory")
        while not stop.wait(_REVIEW_EVERY if hook else None):
            with suppress(Unavailable):
                if hook:
                    hook.review(runtime.node.core.alerts.active())
        _log.info("stopping: calls under way may finish", extra={"event": "stopping"})
        runtime.stop(grace)
    _log.info("stopped", extra={"event": "stopped"})
