"""Where an item and its links go in a drawing: what came before it above, and the rest below.

Across, places are in hundredths of the width, and down they are in lines of text. So the drawing
fits any screen without shrinking its words.
"""

from dataclasses import dataclass
from typing import Literal

from seed.memory.recall.browsing import Entry, Relation

MOST = 8  # links: more would not fit on one screen
WIDTH, HEIGHT = 46, 5.25
_GAP, _ARROW = 0.5, 2.0

Side = Literal["above", "below"]

RELATIONS: dict[Relation, tuple[str, Side, str]] = {
    "came_from": ("Drawn from", "above", "good"),
    "replaces": ("It replaced", "above", ""),
    "changes": ("It changes", "above", ""),
    "seems_to_change": ("It may outdate", "above", "warn"),
    "supported_by": ("Supported by", "above", "good"),
    "follows": ("Said just before", "above", ""),
    "disputes": ("Disagrees with", "below", "bad"),
    "replaced_by": ("Replaced by", "below", "warn"),
    "changed_by": ("Changed by", "below", "warn"),
    "seems_changed_by": ("May be outdated by", "below", "warn"),
    "led_to": ("It led to", "below", "good"),
    "supports": ("It supports", "below", "good"),
    "resembles": ("Similar to", "below", ""),
    "followed_by": ("Said just after", "below", ""),
}
"""For each, its label, its side of the item, and its tone."""


@dataclass(frozen=True)
class Box:
    entry: Entry
    label: str
    tone: str
    x: int
    y: float


@dataclass(frozen=True)
class Drawing:
    above: list[Box]
    item_y: float
    below: list[Box]
    height: float


def of(links: list[Entry]) -> Drawing:
    above = _boxes(links[:MOST], "above", 0)
    item_y = above[-1].y + HEIGHT + _ARROW if above else 0
    below = _boxes(links[:MOST], "below", item_y + HEIGHT + _ARROW)
    return Drawing(above, item_y, below, (below[-1].y if below else item_y) + HEIGHT)


def _boxes(links: list[Entry], side: Side, top: float) -> list[Box]:
    boxes: list[Box] = []
    for entry in links:
        label, its_side, tone = RELATIONS[entry.relation or "resembles"]
        if its_side == side:
            row, column = divmod(len(boxes), 2)
            boxes.append(
                Box(entry, label, tone, column * (100 - WIDTH), top + row * (HEIGHT + _GAP))
            )
    return boxes
