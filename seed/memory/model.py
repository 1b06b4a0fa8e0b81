"""What the memory returns. Times are milliseconds since 1970. Users' text stays out of reprs."""

from dataclasses import dataclass, field
from typing import Literal

from seed.memory.store.state import Copy

Primitive = Literal["invariant", "pattern", "exception", "move"]
Kind = Literal["claim", "hearsay", "goal", "summary", Primitive]
Enveloped = Literal["object", "attribute", "quarantined"]  # CM-2: only its own calls change these
AnyKind = Literal[Kind, "field", Enveloped]
Status = Literal["active", "merged", "superseded", "retired"]
Link = Literal["supports", "rhymes_with", "changes", "contradicts"]
EdgeKind = Literal["came_from", "supersedes", Link]
Intent = Literal["planning", "risk", "repair", "execution", "synthesis"]
Tier = Literal["hot", "warm", "cold"]
ExportFormat = Literal["jsonl", "markdown"]
ImportFormat = Literal[
    ExportFormat,
    "chatgpt",
    "claude-ai",
    "claude-code",
    "cm2",
    "codex",
    "gemini-cli",
    "gemini-takeout",
    "knowtext",
    "letta",
    "mcp",
    "mem0",
]


@dataclass(frozen=True)
class Item:
    """Content that never changes, and the standing that the participant gives it."""

    id: str
    kind: AnyKind
    text: str = field(repr=False)
    spine: str = field(repr=False)
    why: str = field(repr=False)
    trigger: str = field(repr=False)
    status: Status
    revision: int
    audience: tuple[str, ...]
    sensitive: bool
    confirmed: bool
    abstract: bool
    disputed: bool
    created: int
    expires: int


@dataclass(frozen=True)
class Episode:
    """One occasion on which an item was said or imported."""

    text: str = field(repr=False)
    source: str = field(repr=False)
    agent: str
    at: int


@dataclass(frozen=True)
class Evaluation:
    """How one agent judges an item. The agent `""` holds the default for the others."""

    agent: str
    confidence: float
    importance: float
    half_life: int
    used: int
    uses: int
    tier: Tier


@dataclass(frozen=True)
class Edge:
    tail: str
    kind: EdgeKind
    head: str


@dataclass(frozen=True)
class Inspection:
    item: Item
    episodes: tuple[Episode, ...]
    evaluations: tuple[Evaluation, ...]
    edges: tuple[Edge, ...]


@dataclass(frozen=True)
class Revision:
    """An item in a history, and the time in which it held."""

    item: Item
    since: int
    until: int | None
    agent: str


@dataclass(frozen=True)
class Hit:
    id: str
    text: str = field(repr=False)
    kind: AnyKind
    score: float
    reasons: tuple[str, ...]
    tier: Tier
    abridged: bool
    disputed: bool
    created: int
    at: int
    """When it was last said, within the times that were asked for. `created` is when it was stored."""
    speaker: str = field(repr=False)
    """Who said it, if that was given apart from the text."""
    changed_by: tuple[str, ...]
    """The ids of later items that seem to change it, the newest first."""
    changes: tuple[str, ...]
    """The ids of earlier items that it seems to change."""


class Recall(list[Hit]):
    """The hits, best first."""

    intent: Intent = "synthesis"
    drift: bool = False
    withheld: bool = False
    """Whether the agent lacks consent for some sensitive item, whatever the query was."""


@dataclass(frozen=True)
class Changes:
    """The answer to "what changed?": the items that kept returning, and those added since."""

    stale: tuple[Item, ...]
    new: tuple[Item, ...]


@dataclass(frozen=True)
class Consent:
    id: str
    scope: str
    subject: str
    given: int
    expires: int


@dataclass(frozen=True)
class Forgotten:
    """What went, or would go, and where it is still held."""

    items: tuple[Item, ...]
    consolidations: tuple[str, ...]
    copies: tuple[Copy, ...]
    quoted_in: tuple[tuple[str, str], ...] = field(repr=False)


Stage = Literal["unused", "live", "dormant", "erased"]


@dataclass(frozen=True)
class Overview:
    state: Stage
    copies: tuple[Copy, ...]
    idle: int
    embedding_model: str
    names_model: str
    checkpoint_every: int
    obstacle: str
    """What would keep live memory from being delivered if it went dark now, if anything."""
    tether: bool
    """Whether the live store is tethered or, with none, whether the next one will be."""
    rerank_model: str


@dataclass(frozen=True)
class Skipped:
    where: str = field(repr=False)
    reason: str
    count: int = 1


@dataclass(frozen=True)
class Imported:
    format: str
    source: str = field(repr=False)
    """What to give `forget` in order to take the import back."""
    imported: int
    unchanged: int
    skipped: tuple[Skipped, ...]
    reworded: int = 0
    """Of the unchanged, lines of notes whose item has gained its note's name or its lead-in."""


@dataclass(frozen=True)
class Exported:
    items: int
    unsaved: int
    """CM-2 objects and attributes that were left out, since no Save As has released them."""
