"""`verify`: check a certificate, receipts or a proof, with no network."""

from pathlib import Path
from typing import Annotated

import typer

from governance.client import network_file
from governance.rules.audit import leaves
from governance.rules.network.directory import Network
from governance.rules.seeds import evidence, statements
from governance.rules.seeds.receipts import Tally
from seedwire import documents, durations
from seedwire.cli.output import Report
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.audit_pb2 import EventProofFile
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.signed_pb2 import KIND_ERASURE


def verify(
    file: Annotated[Path, typer.Argument(help="An erasure certificate, receipts, or a proof.")],
    network: Annotated[Path, typer.Option(help="The network file.")],
    nonce: Annotated[
        str | None, typer.Option(help="The challenge that you gave for a dormancy proof, in hex.")
    ] = None,
) -> Report:
    """Check a certificate, receipts, a dormancy proof or the proof of an event, offline."""
    view = network_file.announce(network_file.read(network))
    if documents.claims_to_be(file, EventProofFile):
        if nonce is not None:
            raise Corrupt("the file does not answer that nonce")
        return _event(documents.read(file, EventProofFile, damage=Corrupt), view)
    document = documents.read(file, EvidenceFile, damage=Corrupt)
    try:
        found = evidence.verify(document, view)
    except Invalid as error:
        raise Corrupt(f"{file} does not verify: {error}") from None
    if nonce is not None and nonce.strip().lower() != document.nonce.hex():
        raise Corrupt("the file does not answer that nonce")
    if isinstance(found, Tally):
        return _statement(document, found)
    finding, seed = found.finding, document.seed_id.hex()
    if not finding.is_conclusive:
        raise Corrupt(f"the file has proofs from only {len(finding.proved)} holders")
    at = durations.instant(found.proved_at_ms)
    opened = f"released before, according to {', '.join(finding.opened)}"
    verdict = "dormant" if finding.dormant else opened
    return Report(
        {
            "valid": True,
            "kind": "dormancy",
            "id": seed,
            "dormant": finding.dormant,
            "proved": finding.proved,
            "opened": finding.opened,
            "generation": found.generation.roster.number,
            "nonce": document.nonce.hex(),
            "at": at,
        },
        f"valid: at {at}, {', '.join(finding.proved)} held seed {seed[:12]}, which was {verdict}",
    )


def _event(proof: EventProofFile, network: Network) -> Report:
    logged, seed = leaves.verify_proof(proof, network), proof.seed_id.hex()
    event, hour = logged[0].leaf.event.label, durations.instant(leaves.agreed_hour(logged))
    nodes = [each.node for each in logged]
    return Report(
        {
            "valid": True,
            "kind": "event",
            "id": seed,
            "event": event,
            "hour": hour,
            "subject": logged[0].subject.hex(),
            "nodes": nodes,
            "witnesses": {each.node: each.witnesses for each in logged},
        },
        f"valid: {', '.join(nodes)} logged `{event}` for seed {seed[:12]} in the hour from {hour}",
    )


def _statement(document: EvidenceFile, tally: Tally) -> Report:
    """Receipts that verify but are too few prove nothing, so a script must not take them as a pass."""
    count, seed = tally.count(), document.seed_id.hex()
    kind = statements.BODIES[document.subject.kind].__name__.lower()
    pending = ", ".join(count.pending) or "none"
    if not count.effective:
        raise Corrupt(
            f"the {len(tally.receipts)} receipts are genuine, but too few for the {kind} to be "
            f"in force. Pending: {pending}. Get a newer file once those nodes are up"
        )
    is_erasure = document.subject.kind == KIND_ERASURE
    due = durations.instant(count.final_ms) if count.final_ms else None
    not_final = (
        f"not final: database logs may hold enough shares until {due}. A certificate from "
        "after that shows whether they are gone"
    )
    released = sorted(name for name, each in tally.receipts.items() if each.body.released)
    return Report(
        {
            "valid": True,
            "kind": kind,
            "id": seed,
            "effective": count.effective,
            **({"final": count.final, "final_due": due} if is_erasure else {}),
            "complete": count.complete,
            "tolerates": count.tolerates,
            "receipts": sorted(tally.receipts),
            "pending": count.pending,
            "disputed": count.disputed,
            "released": released,
        },
        [
            f"valid: the {kind} of seed {seed[:12]} is in force",
            *([not_final] if is_erasure and due else []),
            f"receipts: {', '.join(sorted(tally.receipts))}; pending: {pending}",
            *(f"{name} names holders that no other node confirms" for name in count.disputed),
            f"it holds even if {count.tolerates} of these nodes lied",
            f"released a share before: {', '.join(released) or 'none'}",
        ],
    )
