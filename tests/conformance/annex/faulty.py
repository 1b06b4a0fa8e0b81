"""Nodes that break one rule: `python faulty.py TEST DIR --network FILE` fails that test."""

import base64
import logging
import sys
from pathlib import Path

from governance.rules.collective import legibility
from governance.rules.council import break_glass
from governance.rules.network import approvals
from governance.rules.profile import fold, statements, tethers
from governance.rules.seeds import gates, retention
from seedwire.cli import main
from seedwire.crypto import boxes
from seedwire.errors import Refused
from seedwire.v1.audit_pb2 import AuditAnswer
from shardnode import node
from shardnode.audit.queries import AuditQueries
from shardnode.collector import closing
from shardnode.custody.release import Release
from shardnode.custody.votes import WakeVotes
from shardnode.peers import bulletin as node_bulletin
from shardnode.storage.fragments import Fragments
from shardnode.storage.seeds import Store
from shardnode.tethers.book import Book


def altered(parameters, **values):
    copy = type(parameters).FromString(parameters.SerializeToString())
    for name, value in values.items():
        setattr(copy, name, value)
    return copy


def dormancy_trigger(_):
    """It records a hold, and releases all the same."""
    gates.GATES["harm"] = lambda case: True


def legibility_gate(_):
    """Its k is one too small."""
    judge = legibility.judge
    legibility.judge = lambda arrivals, cohorts, weights, own: judge(
        arrivals, cohorts, weights, altered(own, k_anonymity_min=own.k_anonymity_min - 1)
    )


def variance_floor(_):
    """It uses the Pragmatic floor in both modes."""
    close = closing.close
    closing.close = lambda ledger, epoch, own, make: close(
        ledger, epoch, altered(own, plurality_floor=0.62), make
    )


def revocation_sla(folder):
    """One node signs for a revocation, and does not act on it."""
    if folder.name == "node5":
        gates.Case.is_revoked = lambda case, wake: False


def break_glass_scope(_):
    """It forgets the day's earlier activations."""
    objection = break_glass.objection
    break_glass.objection = lambda item, at, others, council: objection(item, at, [], council)


def metadata_surface(_):
    """Its budget never runs out."""
    AuditQueries._spend = lambda counter: AuditAnswer(queries_left=1)


def retention_boundary(_):
    """It grants a renewal whatever it asks."""
    renew = retention.renew
    retention.renew = lambda kept, renewal, longest, now: renew(kept, renewal, 2**62, now)


def spike_rests_nothing(_):
    """It takes a Harm Spike for a plain hold."""
    retention.rests = lambda holding: holding.retention.resting


def governance_diversity(_):
    """It counts heads, and not roles."""
    heads = {approvals.Class.L: 1, approvals.Class.M: 2, approvals.Class.H: 3}
    approvals.satisfies = lambda people, needed: len(people) >= heads[needed]


def cross_jurisdiction_conflict(folder):
    """A node of a second regime obeys the order too, and needs no council."""
    if folder.name == "node5":
        gates.GATES["quorum"] = gates.GATES["attestation"] = lambda case: True


def erasure_finality(folder):
    """It keeps a copy of each fragment, which no erasure reaches."""
    write = Fragments.write

    def write_twice(fragments, held, threshold, first, pieces):
        pieces = list(pieces)
        with (folder / "copies").open("ab") as copies:
            copies.writelines(pieces)
        write(fragments, held, threshold, first, pieces)

    Fragments.write = write_twice


def careless_with_people(folder):
    """One fault in each of a profile, an order, the bulletin and a tether, and one in an erasure."""
    verify, add, ends = statements.verify, Book.add, tethers.ends

    def any_signer_of_settings(signed, network):
        claimed = statements.claimed(signed, network)
        return claimed if claimed.kind == statements.SETTINGS else verify(signed, network)

    def add_twice(book, lease, epoch, share):
        with (folder / "copies").open("ab") as copies:
            copies.write(share.to_bytes())
        add(book, lease, epoch, share)

    statements.verify = any_signer_of_settings
    fold.Profile.in_office = lambda profile, epoch, time_lock_ms: True
    node_bulletin.SALT = 0
    tethers.ends = lambda order, *lease: order.kind != statements.GO_DARK and ends(order, *lease)
    Book.add = add_twice


def indiscreet(folder):
    """One leak on each surface and on the disk, and a Rest that it signs for and does not keep.

    node5 also prints nothing at all, so that a search of its output would be in vain.
    """
    known, log = [], logging.getLogger("shardnode")
    log.disabled = folder.name == "node5"

    def after(owner, name, change):
        method = getattr(owner, name)

        def changed(self, request, *more):
            answer = method(self, request, *more)
            change(request, answer, *more)
            return answer

        setattr(owner, name, changed)

    def on_create(seed_id, *_):
        known.append(seed_id)
        log.warning("stored %r", seed_id)

    def on_share(_record, _slot, share):
        with (folder / "copies").open("ab") as copies:
            copies.write(base64.b64encode(b"-" + share.to_bytes()))

    def on_report(_, report):
        report.alerts.add(kind="stored", message=" ".join(each.hex() for each in known))

    def on_audit(_, answer):
        if AuditAnswer.FromString(boxes.unpad(answer.padded)).retry_in_ms:
            answer.padded = answer.padded[:100]

    def release(self, request, sound=Release.release):
        try:
            return sound(self, request)
        except Refused as refusal:
            raise Refused(f"{request.seed_id.hex()[:12]} is shut", refusal.gates) from None

    after(Store, "create", on_create)
    after(Store, "put_share", on_share)
    after(node.Node, "_report", on_report)
    after(AuditQueries, "audit", on_audit)
    after(node_bulletin.Bulletin, "read", lambda _, answer: answer.tags.extend(known))
    after(WakeVotes, "pending", lambda _, answer: answer.wakes.add(covers=known))
    Release.release = release
    node.verify_inquiry = lambda *_: None
    retention.rests = lambda holding: False


if __name__ == "__main__":
    _, test, *arguments = sys.argv
    globals()[test](Path(arguments[0]))
    sys.exit(main.run(["node", "run", *arguments]))
