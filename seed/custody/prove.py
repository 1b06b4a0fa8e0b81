"""Proofs that a participant can show to others: that a seed is dormant, or an event was logged."""

import secrets
from collections import Counter
from contextlib import suppress

from governance.rules.audit import leaves
from governance.rules.audit.leaves import Event
from governance.rules.seeds import dormancy, statements
from seed.holders.survey import Survey
from seed.home.host import Host
from seed.keys.keyring import Root
from seed.results import DormancyProof, EventProof
from seedwire import documents, durations
from seedwire.crypto import signing
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.v1 import audit_pb2 as pb
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.node_pb2 import ProveRequest
from seedwire.v1.signed_pb2 import KIND_GENERATION, Fact


def prove(host: Host, seed_id: bytes, nonce: bytes | None) -> DormancyProof:
    """Ask a seed's holders to prove that it is still there, and has never been released."""
    nonce = secrets.token_bytes(32) if nonce is None else nonce
    if len(nonce) not in dormancy.NONCE_SIZES:
        raise Invalid("a nonce has 16 to 64 bytes")
    survey = Survey(host, seed_id)
    survey.require_threshold()
    generation, threshold = survey.generation, survey.roster.threshold
    request = ProveRequest(seed_id=seed_id, nonce=nonce, order=generation.roster.order)
    certificates = filter(None, map(survey.certificate_of, survey.usable))
    answers = host.nodes.ask(rpc.PROVE, request, lambda a: len(a.good) >= threshold, survey.views)
    evidence = EvidenceFile(
        network=host.network.id,
        seed_id=seed_id,
        subject=statements.as_fact(survey.terms),
        facts=[Fact(kind=KIND_GENERATION, signed=each) for each in certificates],
        nonce=nonce,
    )
    proofs = []
    for _, answer in sorted(answers.good.items()):
        with suppress(Corrupt, Invalid):
            proofs.append(dormancy.verify_proof(answer.proof, generation, nonce, host.network))
            evidence.proofs.append(answer.proof)
    finding = dormancy.judge(generation, proofs, survey.usable)
    if not finding.is_conclusive:
        raise Unavailable(f"only {len(finding.proved)} holders gave a proof ({answers.why()})")
    document = documents.dumps(evidence)
    return DormancyProof(seed_id.hex(), document, finding.dormant, finding.proved, finding.opened)


def prove_event(
    host: Host, seed_id: bytes, label: str, earlier: int, root: Root | None
) -> EventProof:
    """Gather proof that nodes logged one of the participant's own events."""
    event = leaves.of_seed(label)
    if earlier < 0:
        raise Invalid("`earlier` counts back from the newest event: give 0 or more")
    stubs = _chosen(host, seed_id, event, earlier, root)
    calls = {
        name: host.nodes.call(name, rpc.INCLUSION, pb.InclusionRequest(index=s.index, leaf=s.leaf))
        for name, s in stubs.items()
    }
    answers = host.nodes.gatherer.gather(calls, lambda so_far: 2 * len(so_far.good) > len(calls))
    proof, logged = pb.EventProofFile(network=host.network.id, seed_id=seed_id), []
    for name, answer in sorted(answers.good.items()):
        entry = pb.LoggedEvent(stub=stubs[name], checkpoint=answer.checkpoint, path=answer.path)
        with suppress(Corrupt):
            if (found := leaves.verify_entry(entry, seed_id, host.network)).node == name:
                proof.entries.append(entry)
                logged.append(found)
    if not logged:
        every = durations.show(host.network.parameters.checkpoint_every_ms)
        raise Unavailable(
            f"the event is in no witnessed checkpoint yet. Nodes publish one every {every}: try again"
        )
    hour = durations.instant(leaves.agreed_hour(logged))
    nodes = [each.node for each in logged]
    return EventProof(seed_id.hex(), documents.dumps(proof), event.label, hour, nodes)


def _chosen(
    host: Host, seed_id: bytes, event: Event, earlier: int, root: Root | None
) -> dict[str, pb.Stub]:
    """Each node's stub for the event that most of them put `earlier` places before their newest."""
    retired = range(host.keyring.document.guard_epoch)
    keyrings = [host.keyring, *(map(root.keyring, retired) if root else ())]
    guards = [keyring.guard(seed_id) for keyring in keyrings]
    answers = host.nodes.ask(rpc.STUBS, pb.StubsRequest(seed_id=seed_id, event=event))
    held = {
        name: _opened(answer, guards, seed_id, event)
        for name, answer in sorted(answers.good.items())
    }
    votes = Counter(stubs[earlier].subject for stubs in held.values() if len(stubs) > earlier)
    if not votes and len(answers.good) < host.nodes.most:
        raise Unavailable(f"too few nodes answered ({answers.why()}). Try again")
    if not votes:
        raise Invalid(
            f"no node has such a `{event.label}` event for this keyring. After an erasure only "
            "the erasure can be proved, and an event from before a keyring's retirement needs the "
            "phrase"
        )
    [(subject, _)] = votes.most_common(1)
    return {name: stub for name, stubs in held.items() for stub in stubs if stub.subject == subject}


def _opened(
    answer: pb.StubsResponse, guards: list[SigningKey], seed_id: bytes, event: Event
) -> list[pb.Stub]:
    """Newest first."""
    stubs = []
    for box in answer.boxes[: leaves.MAX_STUBS]:
        for guard in guards:
            with suppress(Corrupt, Invalid):
                stub = signing.parse(pb.Stub, guard.unseal(box))
                if leaves.opened(stub, seed_id).event == event:
                    stubs.append(stub)
                break
    return sorted(stubs, key=lambda stub: -stub.index)
