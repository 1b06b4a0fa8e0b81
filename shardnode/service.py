"""A node as a process: its log, its metrics, its signals, and the lock on its folder."""

import ctypes
import logging
import platform
import resource
import signal
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from governance import network_file
from seedwire import files
from seedwire.durations import SECOND
from seedwire.errors import Invalid, Unavailable
from shardnode import logs
from shardnode.config import Config
from shardnode.runtime import Runtime
from shardnode.server import log_defect
from shardnode.webhook import Webhook

_log = logging.getLogger("shardnode")

_M_ARENA_MAX = -8  # of glibc's mallopt
_OWN_FILES = 512  # descriptors for the disk and for calls to peers


def _prepare_process(settings: Config) -> None:
    if platform.libc_ver()[0] == "glibc":
        # Or each thread keeps a heap of its own with a few batches in it: 20 MiB in all.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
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


def serve(folder: Path, name: str, settings: Config) -> None:
    """Until a signal asks it to stop."""
    logs.start(name, settings.log_format, settings.log_level)
    _prepare_process(settings)
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    with ExitStack() as stack:
        hook = metrics = None
        if settings.webhook is not None:
            hook = stack.enter_context(closing(Webhook(settings.webhook)))
        if not stack.enter_context(files.locked(folder, wait=False)):
            raise Invalid(f"a node is already running from {folder}: stop it first")
        if settings.metrics_listen:
            from shardnode.metrics import Metrics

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
        stop.wait()
        _log.info("stopping: calls under way may finish", extra={"event": "stopping"})
        runtime.stop(settings.shutdown_grace_ms / SECOND)
    _log.info("stopped", extra={"event": "stopped"})
