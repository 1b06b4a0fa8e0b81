"""Taking a statement, such as an erasure, or a wake request from a client."""

from typing import cast

from governance.rules.seeds import statements
from seedwire.errors import Corrupt, DeepSeedError, Invalid, Refused, Unavailable
from seedwire.net import batching, rpc
from seedwire.v1 import node_pb2 as pb
from seedwire.v1 import signed_pb2 as kinds
from shardnode.custody import apply
from shardnode.custody.admission import Tokens
from shardnode.custody.record import open_record, receipt_place, standing_of
from shardnode.state.core import Core


class _HalfDone(Exception):
    """A statement was refused after it had written something, which only a rollback undoes."""


class Submissions:
    """Answers `Submit` and `SubmitMany`. What each fact does to the seed is in `apply`."""

    def __init__(self, core: Core, tokens: Tokens) -> None:
        self._core, self._tokens = core, tokens

    def submit(self, request: pb.SubmitRequest) -> pb.SubmitResponse:
        """Apply a statement and return its receipts, or open a request ("Waking", step 2)."""
        core, fact = self._core, request.fact
        is_statement = fact.kind in statements.STATEMENTS
        if not is_statement and fact.kind not in (kinds.KIND_REQUEST, kinds.KIND_NOTES):
            raise Invalid("only a statement, a wake request or contact notes can be submitted")
        is_erasure = fact.kind == kinds.KIND_ERASURE
        was_damaged = is_erasure and self._forget_if_damaged(request)
        response = pb.SubmitResponse(edition=core.network.edition)
        with open_record(core, request.seed_id, essential=True) as record:
            if is_erasure:
                if not (record.found or was_damaged):
                    self._admit_tombstone(request)
            elif record.found is None or not record.found.is_kept:
                response.standing = standing_of(record.found, core.name)
                return response
            receipt = apply.take(record, fact)
            if record.found:
                response.standing = record.found.standing
            if record.found and receipt:
                place = receipt_place(statements.digest_of(fact, core.network))
                response.facts.extend(core.store.facts_at(record.found, place) or [receipt])
                response.facts.extend(core.store.facts(record.found, [kinds.KIND_DROP]))
        return response

    def submit_many(self, request: pb.SubmitManyRequest) -> pb.SubmitManyResponse:
        """Apply statements in one transaction. If that cannot be, each gets its own."""
        try:
            with self._core.db.writing(essential=True):
                response = batching.answer(rpc.SUBMIT, request.items, self._within_batch)
        except (_HalfDone, Unavailable):  # a nearly full disk may still take them one by one
            response = batching.answer(rpc.SUBMIT, request.items, self._statement)
        return cast(pb.SubmitManyResponse, response)

    def _within_batch(self, request: pb.SubmitRequest) -> pb.SubmitResponse:
        before = self._core.db.changes
        try:
            return self._statement(request)
        except DeepSeedError:
            if self._core.db.changes != before:
                raise _HalfDone from None
            raise

    def _statement(self, request: pb.SubmitRequest) -> pb.SubmitResponse:
        if request.fact.kind not in statements.STATEMENTS:
            raise Invalid("a batch takes only statements")
        return self.submit(request)

    def _admit_tombstone(self, request: pb.SubmitRequest) -> None:
        network = self._core.network
        if not network.has_issued(request.admission):
            raise Refused("erasing an unknown seed needs an admission token", ["admission"])
        self._tokens.count_record(request.admission)

    def _forget_if_damaged(self, request: pb.SubmitRequest) -> bool:
        """Drop a record that no longer decrypts, so that damage cannot save a share from erasure."""
        core = self._core
        try:
            core.store.load(request.seed_id)
        except Corrupt:
            statements.verify_erasure(request.fact.signed, request.seed_id, core.network)
            with core.db.writing(essential=True):
                core.store.forget(request.seed_id)
            return True
        return False
