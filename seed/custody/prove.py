"""Asking a seed's holders to prove that it is still there, and has never been released."""

import secrets
from contextlib import suppress

from governance.rules.seeds import dormancy, statements
from seed.holders.survey import Survey
from seed.home.host import Host
from seed.results import DormancyProof
from seedwire import documents
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.net import rpc
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.node_pb2 import ProveRequest


def prove(host: Host, seed_id: bytes, nonce: bytes | None) -> DormancyProof:
    nonce = secrets.token_bytes(32) if nonce is None else nonce
    if len(nonce) not in dormancy.NONCE_SIZES:
        raise Invalid("a nonce has 16 to 64 bytes")
    survey = Survey(host, seed_id)
    survey.require_threshold()
    generation, threshold = survey.generation, survey.roster.threshold
    request = ProveRequest(seed_id=seed_id, nonce=nonce)
    answers = host.nodes.ask(rpc.PROVE, request, lambda a: len(a.good) >= threshold, survey.views)
    evidence = EvidenceFile(
        network=host.network.id,
        seed_id=seed_id,
        subject=statements.as_fact(survey.terms),
        facts=[statements.as_fact(survey.certificate)] if survey.certificate else [],
        nonce=nonce,
    )
    proofs = []
    for _, answer in sorted(answers.good.items()):
        with suppress(Corrupt, Invalid):
            proofs.append(dormancy.verify_proof(answer.proof, generation, nonce, host.network))
            evidence.proofs.append(answer.proof)
    finding = dormancy.judge(generation, proofs)
    if not finding.recoverable:
        raise Unavailable(f"only {len(finding.proved)} holders gave a proof ({answers.why()})")
    document = documents.dumps(evidence)
    return DormancyProof(seed_id.hex(), document, finding.dormant, finding.proved, finding.opened)
