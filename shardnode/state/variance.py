"""The variance floor, as the sentinel sees it. Every node takes the collector's word for it.

A dishonest collector could thus decelerate the network. That stops no wake and no amendment, so the
council can replace it.
"""

from collections.abc import Iterable

from seedwire.v1.collective_pb2 import Finding
from shardnode.state.view import View


def _name(topic: str) -> str:
    return f"variance:{topic}"


def low_topics(view: View) -> list[str]:
    """Topics whose last legible epoch was under the floor. Striking one from the charter clears it."""
    topics = view.network.charter.body.programme.topics
    return [topic.name for topic in topics if view.db.setting(_name(topic.name))]


def note_epoch(view: View, findings: Iterable[Finding]) -> None:
    """Record which topics are under the floor, in the collector's transaction that ends an epoch."""
    for finding in findings:
        if finding.HasField("plurality"):
            view.db.set(_name(finding.topic), finding.withheld == "variance_floor")
    view.db.after_commit(view.hurry)


def hear(view: View, peer: str, low: Iterable[str]) -> None:
    programme = view.network.charter.body.programme
    if peer != programme.collector:
        return
    told = {topic.name for topic in programme.topics}.intersection(low)
    if changed := told.symmetric_difference(low_topics(view)):
        with view.db.writing():
            for topic in changed:
                view.db.set(_name(topic), topic in told)
