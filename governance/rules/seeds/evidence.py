"""Evidence files: what they prove, given nothing but the network file."""

from dataclasses import dataclass

from governance.rules.network.directory import Network
from governance.rules.seeds import deed, dormancy, generations, statements
from governance.rules.seeds.receipts import Tally
from seedwire.crypto import signing
from seedwire.errors import Corrupt
from seedwire.v1.files_pb2 import EvidenceFile
from seedwire.v1.seed_pb2 import DormancyProof, Generation
from seedwire.v1.signed_pb2 import KIND_DEED, KIND_ERASURE, KIND_GENERATION


@dataclass(frozen=True)
class Dormancy:
    """What a file of dormancy proofs shows, and the time of its earliest proof."""

    generation: Generation
    finding: dormancy.Finding
    proved_at_ms: int


def verify(evidence: EvidenceFile, network: Network) -> Tally | Dormancy:
    """Check an evidence file, and return what it shows. One altered receipt fails it all."""
    if evidence.network != network.id:
        raise Corrupt("the file was made for another network: check --network")
    if evidence.subject.kind == KIND_DEED:
        return _verify_dormancy(evidence, network)
    if evidence.subject.kind not in statements.STATEMENTS or evidence.proofs:
        raise Corrupt("the file holds neither a statement nor a dormancy proof")
    rosters = []
    if evidence.subject.kind == KIND_ERASURE:
        signed = evidence.subject.signed
        rosters.append(statements.verify_erasure(signed, evidence.seed_id, network).body.roster)
    elif not evidence.facts:
        # Only a node knows the guard key, so without a receipt nothing vouches for the statement.
        raise Corrupt("the file holds no receipt")
    else:
        subject, kind = evidence.subject.signed, statements.BODIES[evidence.subject.kind]
        signing.verify(subject, kind, network.id, lambda _: [s.key for s in subject.signatures])
    digest = statements.digest_of(evidence.subject, network)
    tally = Tally(network, evidence.seed_id, digest, rosters)
    for fact in evidence.facts:
        tally.add(fact)
    return tally


def _verify_dormancy(evidence: EvidenceFile, network: Network) -> Dormancy:
    generation = deed.verify(evidence.subject.signed, network).generation
    if generation.seed_id != evidence.seed_id:
        raise Corrupt("the deed belongs to another seed")
    partials = []
    for fact in evidence.facts:
        if fact.kind != KIND_GENERATION:
            raise Corrupt("a dormancy proof holds only a deed, certificates and proofs")
        certificate = generations.verify_whole_or_partial(fact.signed, generation, network)
        if isinstance(certificate, generations.Partial):
            partials.append(certificate.body)
        else:
            generation = certificate.body
    usable = [generation, *partials]
    orders = [signing.parse(DormancyProof, signed.body).order for signed in evidence.proofs[:1]]
    generation = next((each for each in usable if each.roster.order in orders), generation)
    proofs = [
        dormancy.verify_proof(signed, generation, evidence.nonce, network)
        for signed in evidence.proofs
    ]
    earliest = min((proof.wall_ms for proof in proofs), default=0)
    return Dormancy(generation, dormancy.judge(generation, proofs, usable), earliest)
