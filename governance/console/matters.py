"""A matter before a member, and an act that they may take on it."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True, repr=False)
class Act:
    name: str
    button: str
    question: str
    effect: str = field(compare=False)
    """It may hold a timer, which can run on while the member reads."""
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
    afterwards: tuple[str, ...] = field(default=(), compare=False)
    """What the member is told once it is done."""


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
    summary: str = field(default="", compare=False)
    """Where it stands, in a few words for the list."""
    other_words: tuple[str, ...] = field(default=(), compare=False)
    """Those of the requests that it covers, by which it can be found too."""

    @property
    def waits(self) -> bool:
        return self.is_alert or any(act.is_wanted for act in self.acts)

    def matches(self, typed: str) -> bool:
        """Whether each typed word starts one of its own, or its id."""
        names = (self.words, *self.other_words)
        return any(
            all(any(word.startswith(each) for word in own) for each in _words(typed))
            for own in (_words(f"{name} {self.title} {self.id}") for name in names)
        )


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())
