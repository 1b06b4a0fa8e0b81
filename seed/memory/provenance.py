"""Consolidation records as W3C PROV."""

from collections.abc import Iterable
from datetime import UTC, datetime
from urllib.parse import quote

from prov.model import ProvDocument

from seed.memory.items.ledger import Consolidation


def _time(millis: int | None) -> datetime | None:
    return None if millis is None else datetime.fromtimestamp(millis / 1000, UTC)


def export(records: Iterable[Consolidation]) -> str:
    document = ProvDocument()
    document.add_namespace("ds", "urn:deepseed:")
    for record in records:
        ended = _time(record.applied)
        activity = document.activity(
            f"ds:consolidation-{record.id}",
            _time(record.proposed),
            ended,
            {"ds:operation": record.operation, "ds:stage": record.stage},
        )
        for role, name in (("proposer", record.proposer), ("reviewer", record.approver)):
            if name:
                agent = document.agent(f"ds:agent-{quote(name, safe='')}")
                document.association(activity, agent, other_attributes={"prov:role": role})
        inputs = [document.entity(f"ds:item-{id}-r{rev}") for id, rev in record.inputs.items()]
        for entity in inputs:
            document.usage(activity, entity)
        if record.undoes:
            document.communication(activity, f"ds:consolidation-{record.undoes}")
        elif record.output:
            output = document.entity(f"ds:item-{record.output}-r1")
            document.generation(output, activity, ended)
            for entity in inputs:
                document.derivation(output, entity, activity)
        elif ended:
            for entity in inputs[1:] if record.operation == "merge" else inputs:
                document.invalidation(entity, activity, ended)
                if record.operation == "merge":
                    document.alternate(inputs[0], entity)
    return str(document.unified().serialize(format="json"))
