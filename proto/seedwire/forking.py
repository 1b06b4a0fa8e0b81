"""Surviving `os.fork()`, as pre-fork servers and `multiprocessing` call it.

A child gets a copy of every lock, SQLite connection and gRPC channel, but only the thread that
forked. So a fork first waits until no thread is inside `guarded()` work, then closes whatever was
given to `close_before_fork`. Parent and child each open their own when they next need it.

If no such quiet moment comes, nothing is closed and the parent goes on as if it had not forked. The
child is then *spoiled*: it refuses all guarded work, and never closes what it inherited, because
closing a copy of a SQLite connection can delete the log that the parent is writing.

Enter `guarded()` before taking a lock, and not after.
"""

# These two hold a lock across a fork. Hooks run last registered first, so importing them here
# makes ours wait while guarded work can still take those locks.
import concurrent.futures.thread  # noqa: F401
import logging  # noqa: F401
import os
import threading
import time
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from seedwire.errors import Invalid

T = TypeVar("T")

# Seconds for which new work is stopped, in each try for a quiet moment. It flows between tries,
# since the work that we wait for may itself be waiting for a thread that we stopped.
_TRIES = (0.1, 0.2, 0.4, 0.8, 1.5, 3.0, 3.0)
_BETWEEN_TRIES = 0.1
_POLL = 0.001

_INSIDE = "from inside a Deep Seed call or batch"
_BUSY = "while another thread stayed inside a Deep Seed call or batch"
_UNCLOSED = "before Deep Seed could close its files and connections"

# Entering and leaving take no lock, so a signal handler or a finaliser may do either.
_work: dict[object, int] = {}  # each open block, and its thread
_closers: dict[tuple[int, object], tuple[weakref.ref[Any], Callable[[Any], object]]] = {}
_one_fork = threading.RLock()
_gate = threading.RLock()  # held by `_stopper`; other threads wait on it
_stopper: int | None = None
_obstacle: str | None = None  # why the fork under way will spoil its child
_owners: list[object] = []  # kept alive across the fork under way
_spoiled: str | None = None


class _Guard:
    __slots__ = ()

    def __enter__(self) -> None:
        if _spoiled:
            raise Invalid(
                f"this process was forked {_spoiled}, so it cannot use Deep Seed safely: "
                "fork between calls, or start workers with multiprocessing's `spawn` method"
            )
        me = threading.get_ident()
        try:
            # We sign in and then look, and a fork stops us and then looks: one sees the other.
            _work[self] = me
            while _stopper not in (None, me) and list(_work.values()).count(me) == 1:
                del _work[self]
                with _gate:
                    _work[self] = me
        except BaseException:
            _work.pop(self, None)
            raise

    def __exit__(self, *_: object) -> None:
        _work.pop(self, None)


def guarded() -> AbstractContextManager[None]:
    """Around work that a fork must not cut through. It nests, and threads do not exclude each other.

    Raises Invalid in a spoiled child.
    """
    return _Guard()


def is_spoiled() -> bool:
    """If so, a `close` method or the end of an open block must leave its resource untouched."""
    return _spoiled is not None


def close_before_fork(owner: T, close: Callable[[T], object]) -> None:
    """Call `close(owner)` before each fork, while no guarded work is under way.

    This does not keep `owner` alive, so pass a plain function such as `Store.close`.
    """
    key, closers = (id(owner), close), _closers
    closers[key] = weakref.ref(owner, lambda _: closers.pop(key, None)), close


def _stop_new_work() -> None:
    global _stopper
    _gate.acquire()
    _stopper = threading.get_ident()


def _resume_work() -> None:
    global _stopper
    if _stopper == threading.get_ident():
        _stopper = None
        _gate.release()


def _await_quiet() -> bool:
    for seconds in _TRIES:
        _stop_new_work()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if not _work:
                return True
            time.sleep(_POLL)
        _resume_work()
        time.sleep(_BETWEEN_TRIES)
    return False


def _living() -> list[tuple[Any, Callable[[Any], object]]]:
    found = [(ref(), close) for ref, close in _closers.copy().values()]
    return [(owner, close) for owner, close in found if owner is not None]


def _before() -> None:
    global _obstacle
    _one_fork.acquire()
    _obstacle = _UNCLOSED  # Python forks even if this hook raises
    try:
        if _spoiled or threading.get_ident() in list(_work.values()):
            _obstacle = _spoiled or _INSIDE
        elif not _await_quiet():
            _obstacle = _BUSY
        else:
            for owner, close in _living():
                close(owner)
            _obstacle = None
    finally:
        _owners[:] = [owner for owner, _ in _living()]


def _after_in_parent() -> None:
    _owners.clear()
    _resume_work()
    _one_fork.release()


def _after_in_child() -> None:
    global _one_fork, _gate, _stopper, _spoiled
    _one_fork, _gate, _stopper, _spoiled = threading.RLock(), threading.RLock(), None, _obstacle
    _work.clear()
    if _spoiled:
        import ctypes

        # A reference that is never given back: even the interpreter's exit will not finalise them.
        inherited = [(owner, dict(getattr(owner, "__dict__", {}))) for owner in _owners]
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(inherited))
    _owners.clear()


os.register_at_fork(
    before=_before, after_in_parent=_after_in_parent, after_in_child=_after_in_child
)
