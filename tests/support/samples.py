"""The sample files, which are made up, and a memory that holds something of everything."""

import io
import zipfile
from pathlib import Path

from tests.support.keeper import TOKEN_TTL

SAMPLES = Path(__file__).parents[1] / "seed/memory/interchange/samples"


def held(memory):
    return sorted(item.text for item in memory.items(limit=10_000))


def exported(memory, format="jsonl"):
    memory.export(buffer := io.BytesIO(), format=format)
    return buffer.getvalue()


def reasons(result):
    return [(each.where, each.reason) for each in result.skipped]


def zipped(path, members):
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return path


def furnish(memory, clock):
    tea = memory.remember("Likes tea", source="chat", evidence="I like tea", agent="cook")
    memory.remember("likes tea.", source="diary", ref="1")
    memory.remember("Does not like tea")
    goal = memory.remember("Run 5 km", kind="goal", importance=0.9, ttl="36500d")
    pills = memory.remember("Takes pills", audience=["doctor"], sensitive=True)
    memory.link(pills.id, "supports", goal.id)
    memory.correct(memory.remember("Lives in Lyon").id, "Lives in Nîmes")
    memory.remember("Offer two", kind="move", spine="Two", why="It is quick", trigger="A stall")
    summary = memory.consolidations.propose_summary([goal.id, pills.id], "Minds her health")
    memory.consolidations.review(summary.id, approve=True)
    memory.consolidations.apply(summary.id)
    memory.evaluate(tea.id, agent="cook", confidence=0.25)
    memory.forget(memory.remember("A secret", source="diary", ref="2").id)
    memory.consent(agent="doctor")
    clock.advance(TOKEN_TTL)
    with memory.records("framework") as records:
        records.put("thread", "1", b"\0\xff")
    for name in ("transcript.jsonl", "thought.eo", "parked.ea"):
        memory.import_from(SAMPLES / name, source=name)
    memory.knowtext.update("Identity: A potter")
