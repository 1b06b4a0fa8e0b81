"""An outside audit: which questions to put to each node, and what its answers show."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from enum import StrEnum, auto

from governance.rules.audit import checkpoints, leaves, signed_notes
from governance.rules.audit.checkpoints import Checkpoint
from governance.rules.network.directory import Network
from seedwire.crypto import boxes, signing
from seedwire.durations import SECOND
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import KIB, MAX_NODES
from seedwire.v1.audit_pb2 import AuditAnswer, AuditRequest, AuditResponse
from seedwire.v1.charter_pb2 import Directory

SIZES_ASKED = 8
ANSWER_SIZE = 96 * KIB  # the largest roster with the longest names needs about 85

_STALE_AFTER = 3  # checkpoint intervals


class Finding(StrEnum):
    CONFLICT = auto()  # it signed a checkpoint that its log does not continue
    RESTARTED = auto()  # it admits to having lost entries, since the last audit
    OFF_CHARTER = auto()  # it runs, or has run, under parameters that no charter has
    MALFORMED = auto()
    UNWITNESSED = auto()  # no recent checkpoint has most of its peers' cosignatures
    BUDGET_SPENT = auto()
    SILENT = auto()


FAULTS = frozenset({Finding.CONFLICT, Finding.RESTARTED, Finding.OFF_CHARTER, Finding.MALFORMED})
"""The other findings leave the audit unfinished, and prove nothing against the node."""


@dataclass
class Inspection:
    """Of one node's log."""

    node: str
    network: Network
    remembered: Checkpoint | None = None
    head: Checkpoint | None = None
    witnesses: list[str] = field(default_factory=list)
    witnessed_at: int | None = None
    queries_left: int | None = None
    findings: set[Finding] = field(default_factory=set)
    unexplained: set[bytes] = field(default_factory=set)
    """Digests of parameters that the log names, and that no charter known so far allows."""
    _open: dict[str, Checkpoint] = field(default_factory=dict)
    """Checkpoints, by their text, that the node has yet to show to be part of its log."""
    _asked: list[Checkpoint] = field(default_factory=list)
    _settled: set[str] = field(default_factory=set)

    def claim(self, checkpoint: Checkpoint) -> None:
        if checkpoint.text not in self._settled:
            self._open[checkpoint.text] = checkpoint

    @property
    def is_cut_short(self) -> bool:
        return bool(self.findings & {Finding.SILENT, Finding.BUDGET_SPENT, Finding.MALFORMED})

    @property
    def has_open_claims(self) -> bool:
        return bool(self._open)

    def query(self) -> AuditRequest:
        """The last answer's checkpoint comes first: so all answers must be about one log."""
        chained = self.head or self.remembered
        self._asked = [*([chained] if chained else []), *self._open.values()][:SIZES_ASKED]
        sizes = [each.size for each in self._asked]
        return AuditRequest(sizes=sizes + [0] * (SIZES_ASKED - len(sizes)))

    def take(self, response: AuditResponse) -> list[Checkpoint]:
        """Returns the checkpoints that came with the answer, of any node, to be claimed."""
        try:
            if len(response.padded) != ANSWER_SIZE:
                raise Corrupt("the answer has the wrong size")
            return self._take(signing.parse(AuditAnswer, boxes.unpad(response.padded)))
        except (Corrupt, Invalid):
            self.findings.add(Finding.MALFORMED)
            return []

    def _take(self, answer: AuditAnswer) -> list[Checkpoint]:
        self.queries_left = answer.queries_left
        if answer.retry_in_ms:
            self.findings.add(Finding.BUDGET_SPENT)
            return []
        self._check_parameters(answer.parameters, answer.parameters_logged)
        seen = checkpoints.genuine(answer.seen[: 2 * MAX_NODES], self.network)
        if not answer.checkpoint:
            if self._asked:
                self.findings.add(Finding.CONFLICT)
            self._open.clear()
            return seen
        head = self.head = checkpoints.verify(answer.checkpoint, self.network, self.node)
        if len(answer.paths) != SIZES_ASKED:
            raise Corrupt("the answer has the wrong number of paths")
        for old, path in zip(self._asked, answer.paths, strict=False):
            if old.restarts >= head.restarts and not checkpoints.extends(old, head, path):
                self.findings.add(Finding.CONFLICT)
        for settled in [head, *self._asked]:
            self._settled.add(settled.text)
            self._open.pop(settled.text, None)
        if head.restarts > (self.remembered.restarts if self.remembered else 0):
            self.findings.add(Finding.RESTARTED)
        return seen + self._count_witnesses(answer.witnessed)

    def _check_parameters(self, running: bytes, logged: Iterable[bytes]) -> None:
        if running not in leaves.permitted(self.network.charter):
            self.findings.add(Finding.OFF_CHARTER)
        self.unexplained |= set(logged) - leaves.ever_permitted(self.network)

    def explain(self, side: Directory) -> None:
        """Accept the logged parameters of a certified side of a fork, which the node has left."""
        with suppress(Corrupt, Invalid):
            for sibling in self.network.siblings_in(side):
                self.network.verify_sibling(sibling)
                self.unexplained -= leaves.ever_permitted(Network.verify(side, self.network.id))

    def _count_witnesses(self, note: str) -> list[Checkpoint]:
        if not note:
            return []
        witnessed = checkpoints.verify(note, self.network, self.node)
        signed = checkpoints.cosignatures(note, self.node, self.network)
        if checkpoints.is_witnessed(self.node, signed, self.network.charter):
            times = sorted(map(signed_notes.cosigned_at, signed.values()))
            self.witnesses = sorted(signed)
            self.witnessed_at = times[(len(times) - 1) // 2] * SECOND
        return [witnessed]

    def conclude(self, now: int) -> None:
        if self.unexplained:
            self.findings.add(Finding.OFF_CHARTER)
        oldest = now - _STALE_AFTER * self.network.parameters.checkpoint_every_ms
        oldest -= self.network.parameters.clock_tolerance_ms
        if not self.is_cut_short and (self.witnessed_at or 0) < oldest:
            self.findings.add(Finding.UNWITNESSED)

    @property
    def to_remember(self) -> Checkpoint | None:
        """After a conflict the earlier checkpoint is the evidence, and is kept."""
        conflict = Finding.CONFLICT in self.findings
        return (self.remembered or self.head) if conflict else (self.head or self.remembered)
