"""The variance floor, as the sentinel sees it. Every node takes the collector's word for it.

A dishonest collector could thus decelerate the network. That stops no wake and no amendment, so the
council can replace it.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from seedwire.v1.collective_pb2 import Finding

if TYPE_CHECKING:
    from shardnode.state.core import Core


def _name(topic: str) -> str:
    return f"variance:{topic}"


def low_topics(core: "Core") -> list[str]:
    """Topics whose last legible epoch was under the floor. Striking one from the charter clears it."""
    topics = core.network.charter.body.programme.topics
    return [topic.name for topic in topics if core.db.setting(_name(topic.name))]


def note_epoch(core: "Core", findings: Iterable[Finding]) -> None:
    """At the collector, in the transaction that closes an epoch."""
    for finding in findings:
        if finding.HasField("plurality"):
            core.db.set(_name(finding.topic), finding.withheld == "variance_floor")
    core.db.after_commit(core.hurry)


def hear(core: "Core", peer: str, low: Iterable[str]) -> None:
    programme = core.network.charter.body.programme
    if peer != programme.collector:
        return
    told = {topic.name for topic in programme.topics}.intersection(low)
    if changed := told.symmetric_difference(low_topics(core)):
        with core.db.writing():
            for topic in changed:
                core.db.set(_name(topic), topic in told)
