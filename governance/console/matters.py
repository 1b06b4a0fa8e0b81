"""A matter before a member, and an act that they may take on it."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True, repr=False)
class Act:
    name: str
    button: str
    question: str
    effect: str
    done: str
    send: Callable[[str], list[str]] = field(compare=False)
    """Signs, given the member's text. Returns the nodes that took it."""
    warnings: tuple[str, ...] = ()
    affirmations: tuple[str, ...] = ()
    """The member must tick each."""
    prompt: str = ""
    """If set, the member writes a text."""
    default: str = ""
    """What is signed if they write none. Without it, they must."""
    is_wanted: bool = field(default=False, compare=False)
    """The matter waits for it."""


@dataclass(frozen=True, repr=False)
class Matter:
    """Two are equal if a member who has read one may be taken to have read the other."""

    source: str
    id: str
    kind: str
    title: str
    words: str
    terms: object
    """What was shown and can change under the same id. Timers and approvals may run on."""
    acts: list[Act] = field(compare=False)
    details: dict[str, object] = field(compare=False)
    """For the template of its kind."""
    is_alert: bool = False
    """It must be read, though there is nothing to sign."""

    @property
    def waits(self) -> bool:
        return self.is_alert or any(act.is_wanted for act in self.acts)
