"""Telling one run of a graph from the next, by the `RunControl` that LangGraph makes for each."""

from functools import lru_cache

from langchain_core.runnables.config import RunnableConfig, var_child_runnable_config

from seed.memory.store import runs
from seed.memory.store.runs import Run

_MOST = 20_000  # runs, which is far more than are ever in progress at once


def _control(config: RunnableConfig | None) -> object | None:
    runtime = (config or {}).get("configurable", {}).get("__pregel_runtime")
    return getattr(runtime, "control", None)


@lru_cache(_MOST)  # a control takes no attribute and no weak reference
def _slot(control: object) -> list[Run]:
    return [{}]


def _of_node() -> Run | None:
    control = _control(var_child_runnable_config.get())
    return None if control is None else _slot(control)[0]


def begin(config: RunnableConfig) -> Run | None:
    """Call it as a graph reads its thread. One that a node has called is part of the node's run."""
    if (control := _control(config)) is None:
        return None
    outer = _of_node()
    _slot(control)[0] = run = {} if outer is None else outer
    return run


runs.finders.append(_of_node)
