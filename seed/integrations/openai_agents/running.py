"""Telling one run of an agent from the next, and knowing a run again after it waited for approval.

The SDK resumes such a run as a new one, and calls the approved tool before the session. It has no
hook for that, so importing this wraps five of its functions. Each still does all that it did.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from pathlib import Path
from typing import Any

import agents.run
from agents import RunContextWrapper, RunState
from agents.run import AgentRunner

# Nothing public tells a tool, or a session inside another, which run calls it.
from agents.run_internal.agent_tool_configuration import _current_run
from agents.run_internal.run_loop import start_streaming

from seed.memory.store import runs

_NOTE = "_deepseed_run"  # an attribute that we give the SDK's objects, and a key in a saved state

Wrapper = RunContextWrapper[Any] | None


@dataclass
class Run:
    stores: runs.Run = field(default_factory=dict)
    gaps: set[str] = field(default_factory=set)
    """The sessions of which it has missed a read or a write: the rest would be no conversation."""


# The SDK's object for the latest run to be joined here. It stays once that run has closed.
_enclosing: ContextVar[Any] = ContextVar("enclosing run", default=None)


def _running() -> Run | None:
    """An agent that another's tool has called is part of that one's run."""
    if (theirs := _current_run.get()) is None:
        return None
    outer = _enclosing.get()
    inherited = getattr(outer, _NOTE) if outer and not outer.closed else Run()
    run: Run = vars(theirs).setdefault(_NOTE, inherited)
    return run


def join(wrapper: Wrapper) -> Run | None:
    """The run that the caller is part of. The wrapper takes it along into the run's state."""
    run = _running()
    if wrapper:
        run = run or getattr(wrapper, _NOTE, None) or Run()
        setattr(wrapper, _NOTE, run)
    if (theirs := _current_run.get()) and ((outer := _enclosing.get()) is None or outer.closed):
        _enclosing.set(theirs)
    return run


def _resume(given: object) -> None:
    """Only a state continues a run. A wrapper that the program passes to a new one does not."""
    if isinstance(given, RunState) and (run := getattr(given._context, _NOTE, None)):
        setattr(_current_run.get(), _NOTE, run)
        join(given._context)


def _follow_approvals() -> None:
    ask, save, load = RunContextWrapper.get_approval_status, RunState.to_json, RunState.from_json
    begin = AgentRunner._run_impl

    @wraps(begin)
    def begin_resumed(runner: AgentRunner, starting_agent: Any, input: Any, **named: Any) -> Any:
        _resume(input)
        return begin(runner, starting_agent, input, **named)

    @wraps(start_streaming)
    def stream_resumed(**named: Any) -> Any:
        if named["is_resumed_state"]:
            _resume(named["run_state"])
        return start_streaming(**named)

    @wraps(ask)
    def ask_joined(wrapper: RunContextWrapper[Any], *args: Any, **named: Any) -> bool | None:
        if _current_run.get():  # the SDK asks before it calls a tool, or pauses for one
            join(wrapper)
        return ask(wrapper, *args, **named)

    @wraps(save)
    def save_noted(state: RunState[Any], **named: Any) -> dict[str, Any]:
        saved = save(state, **named)
        if (run := getattr(state._context, _NOTE, None)) and (run.stores or run.gaps):
            stores = {str(folder): store for folder, store in run.stores.items()}
            saved[_NOTE] = {"stores": stores, "gaps": sorted(run.gaps)}
        return saved

    @wraps(load)
    async def load_noted(initial_agent: Any, state_json: dict[str, Any], **named: Any) -> Any:
        state = await load(initial_agent, state_json, **named)
        if note := state_json.get(_NOTE):
            stores = {Path(folder): store for folder, store in note["stores"].items()}
            setattr(state._context, _NOTE, Run(stores, set(note["gaps"])))
        return state

    AgentRunner._run_impl = begin_resumed  # type: ignore[assignment,method-assign]
    agents.run.start_streaming = stream_resumed  # type: ignore[assignment,attr-defined]
    RunContextWrapper.get_approval_status = ask_joined  # type: ignore[assignment,method-assign]
    RunState.to_json = save_noted  # type: ignore[assignment,method-assign]
    RunState.from_json = staticmethod(load_noted)  # type: ignore[method-assign]


runs.finders.append(lambda: run.stores if (run := _running()) else None)
_follow_approvals()
