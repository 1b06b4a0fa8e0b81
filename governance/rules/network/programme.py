"""The programme: the topics, cohorts and epochs of collective signals, as the charter sets them."""

import math
import re
from collections.abc import Collection, Container

from seedwire import durations
from seedwire.crypto import signing
from seedwire.errors import Invalid
from seedwire.v1 import programme_pb2 as pb

EDGE_KINDS = ("came_from", "rhymes_with", "changes", "supports", "contradicts", "supersedes")

MAX_TOPICS = 16  # they share one budget, so with more the noise would drown them all
MAX_COHORTS = 64
MAX_CELLS = 256
_MAX_NORM = 1e9
_NAME = re.compile(r"[^\W_][\w .-]{0,63}")


def check(programme: pb.Programme, nodes: Container[str], floor: float, *, sandbox: bool) -> None:
    if programme.collector not in nodes:
        raise Invalid("the collector must be a node of the charter")
    least = durations.SECOND if sandbox else durations.HOUR
    if not least <= programme.epoch_ms <= 90 * durations.DAY:
        raise Invalid(f"an epoch lasts from {durations.show(least)} to 90d")
    _check_names([cohort.name for cohort in programme.cohorts], 2, MAX_COHORTS, "cohorts")
    sponsors = {cohort.sponsor_key for cohort in programme.cohorts}
    if len(sponsors) < len(programme.cohorts) or not all(map(signing.is_signing_key, sponsors)):
        raise Invalid("each cohort needs a sponsor of its own")
    _check_names([topic.name for topic in programme.topics], 1, MAX_TOPICS, "topics")
    for topic in programme.topics:
        _check_topic(topic)
        # It would decelerate the whole network at every epoch.
        if topic.shape == pb.SHAPE_CATEGORY and 1 - 1 / len(topic.cells) <= floor:
            raise Invalid(
                f"{topic.name} could never reach plurality_floor: give it more categories"
            )


def _check_topic(topic: pb.Topic) -> None:
    is_category = topic.shape == pb.SHAPE_CATEGORY
    _check_names(topic.cells, 1 + is_category, MAX_CELLS, f"cells in {topic.name}")
    if not set(topic.sensitive) <= set(topic.cells if is_category else ()):
        raise Invalid(f"only a category of {topic.name} can be marked sensitive")
    if topic.shape == pb.SHAPE_UNSPECIFIED:
        raise Invalid(f"{topic.name} has no shape")
    if topic.shape == pb.SHAPE_TOPOLOGY and tuple(topic.cells) != EDGE_KINDS:
        raise Invalid(f"the cells of {topic.name} must be the kinds of edge")
    if not is_category and not (
        math.isfinite(topic.norm) and 1 / _MAX_NORM <= topic.norm <= _MAX_NORM
    ):
        raise Invalid(f"{topic.name} needs a norm above zero, and at most {_MAX_NORM:g}")


def _check_names(names: Collection[str], least: int, most: int, what: str) -> None:
    if not least <= len({name.casefold() for name in names}) == len(names) <= most:
        raise Invalid(f"a programme has {least} to {most} {what}, each with a name of its own")
    # They reach analysts' spreadsheets, where a leading = or + would be run.
    if not all(_NAME.fullmatch(name) and name == name.strip() for name in names):
        raise Invalid(f"the names of {what} are letters, digits, spaces and . _ -, up to 64")


def topic_named(programme: pb.Programme, name: str) -> pb.Topic:
    for topic in programme.topics:
        if topic.name.casefold() == name.strip().casefold():
            return topic
    known = ", ".join(topic.name for topic in programme.topics) or "none"
    raise Invalid(f"there is no such topic in this epoch. The topics are: {known}")


def describe(programme: pb.Programme) -> list[str]:
    """In plain language, one fact a line."""
    if not programme.topics:
        return []
    cohorts = (
        f"{each.name} (on probation)" if each.probation else each.name for each in programme.cohorts
    )
    return [
        f"{programme.collector} collects, in epochs of {durations.show(programme.epoch_ms)}",
        f"cohorts: {', '.join(cohorts)}",
        *(f"topic {topic.name}: {_takes(topic)}" for topic in programme.topics),
    ]


def _takes(topic: pb.Topic) -> str:
    cells = ", ".join(
        f"{cell} (sensitive)" if cell in topic.sensitive else cell for cell in topic.cells
    )
    if topic.shape == pb.SHAPE_CATEGORY:
        return f"one of {cells}"
    return f"a number for each of {cells}, together clipped to {topic.norm:g}"
