"""What a query is for, and which primitives serve that."""

from typing import get_args

from seed.memory.model import Intent, Kind, Primitive
from seed.memory.text import words

# On a tie the first wins, so a query that hints at danger is treated as one about risk.
_CUES: dict[Intent, str] = {
    "risk": "risk risks risky danger dangerous safe safely unsafe harm threat avoid careful worst",
    "repair": "fix repair broke broken failed failing failure error bug recover undo apologise "
    "apologize mistake wrong",
    "planning": "plan plans planning roadmap schedule prepare strategy goal goals next upcoming",
    "execution": "run execute send deploy install perform start steps implement",
}
_SLICES: dict[Intent, tuple[Primitive, ...]] = {
    "planning": ("invariant", "pattern"),
    "risk": ("invariant", "pattern", "exception"),
    "repair": ("invariant", "exception", "move"),
    "execution": ("invariant", "move"),
    "synthesis": get_args(Primitive),
}
_CUE_WORDS = {intent: frozenset(cues.split()) for intent, cues in _CUES.items()}


def classify(query: str) -> Intent:
    asked = set(words.split(query))
    best = max(_CUE_WORDS, key=lambda intent: len(asked & _CUE_WORDS[intent]))
    return best if asked & _CUE_WORDS[best] else "synthesis"


def outside(intent: Intent) -> set[Kind]:
    """The kinds that do not serve an intent. Claims, goals and summaries serve every one."""
    return set(get_args(Primitive)) - set(_SLICES[intent])
