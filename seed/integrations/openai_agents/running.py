"""Telling one run of an agent from the next, and knowing a run again after it waited for approval.

The SDK resumes such a run as a new one, and calls the approved tool before the session. It has no
hook for that, so importing this wraps three of its methods. Each still does all that it did.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any
from weakref import WeakSet

from agents import RunContextWrapper, RunState

# Nothing public tells a tool, or a session inside another, which run calls it.
from agents.run_internal.agent_tool_configuration import _current_run

from seed.memory.store import runs

_NOTE = "_deepseed_run"  # an attribute that we give the SDK's objects, and a key in a saved state

Wrapper = RunContextWrapper[Any] | None


@dataclass
class Run:
    stores: runs.Run = field(default_factory=dict)
    gaps: set[int] = field(default_factory=set)
    """The sessions of which it has missed a read or a write: the rest would be no conversation."""


# The SDK's object for the latest run to be joined here. It stays once that run has closed.
_enclosing: ContextVar[Any] = ContextVar("enclosing run", default=None)
# The wrappers that got their note from a run, and not by being copied or loaded.
_originals: WeakSet[RunContextWrapper[Any]] = WeakSet()


def _running() -> Run | None:
    """An agent that another's tool has called is part of that one's run."""
    if (theirs := _current_run.get()) is None:
        return None
    outer = _enclosing.get()
    inherited = getattr(outer, _NOTE) if outer and not outer.closed else Run()
    run: Run = vars(theirs).setdefault(_NOTE, inherited)
    return run


def join(wrapper: Wrapper) -> Run | None:
    """The run that the caller is part of.

    One that waited for approval comes back with a copy of its wrapper. The very same wrapper is
    one that the program has passed to a new run.
    """
    run = _running()
    if wrapper:
        notes = vars(wrapper)
        if _NOTE not in notes or (run and wrapper in _originals):
            notes[_NOTE] = run or Run()
            _originals.add(wrapper)
        run = notes[_NOTE]
    if theirs := _current_run.get():
        setattr(theirs, _NOTE, run)
        if (outer := _enclosing.get()) is None or outer.closed:
            _enclosing.set(theirs)
    return run


def _follow_approvals() -> None:
    ask, save, load = RunContextWrapper.get_approval_status, RunState.to_json, RunState.from_json

    @wraps(ask)
    def ask_joined(wrapper: RunContextWrapper[Any], *args: Any, **named: Any) -> bool | None:
        if _current_run.get():  # the SDK asks as a run pauses, and before its tools when it resumes
            join(wrapper)
        return ask(wrapper, *args, **named)

    @wraps(save)
    def save_noted(state: RunState[Any], **named: Any) -> dict[str, Any]:
        saved = save(state, **named)
        if (run := getattr(state._context, _NOTE, None)) and run.stores:
            saved[_NOTE] = {str(folder): store for folder, store in run.stores.items()}
        return saved

    @wraps(load)
    async def load_noted(initial_agent: Any, state_json: dict[str, Any], **named: Any) -> Any:
        state = await load(initial_agent, state_json, **named)
        if stores := state_json.get(_NOTE):
            run = Run({Path(folder): store for folder, store in stores.items()})
            setattr(state._context, _NOTE, run)
        return state

    RunContextWrapper.get_approval_status = ask_joined  # type: ignore[assignment,method-assign]
    RunState.to_json = save_noted  # type: ignore[assignment,method-assign]
    RunState.from_json = staticmethod(load_noted)  # type: ignore[method-assign]


runs.finders.append(lambda: run.stores if (run := _running()) else None)
_follow_approvals()
