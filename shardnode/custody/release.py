"""Releasing a share. This is the only place where one leaves a node whole.

The steps are numbered as under "Waking" in docs/protocol.md.
"""

import secrets
from contextlib import suppress
from dataclasses import dataclass

from governance.rules.audit.leaves import Event
from governance.rules.council.sentinel import Trigger
from governance.rules.seeds import gates, generations, wake
from seedwire.coding.layout import Layout
from seedwire.crypto import boxes, signing
from seedwire.crypto.signing import Verified
from seedwire.durations import MINUTE
from seedwire.errors import Corrupt, Invalid, Refused, Unavailable
from seedwire.limits import MAX_HEIRS, MAX_TOKENS
from seedwire.v1 import node_pb2 as pb
from seedwire.v1.holding_pb2 import Holding, UsedToken, Wake
from seedwire.v1.seed_pb2 import Generation, Roster
from seedwire.v1.signed_pb2 import KIND_GENERATION, Fact, Signed
from seedwire.v1.wake_pb2 import Consent
from shardnode.custody import apply
from shardnode.custody.record import (
    OpenRecord,
    fragment_in,
    kept,
    open_record,
    read_descriptor,
    read_share,
)
from shardnode.state import bulletin
from shardnode.state.core import Core

_GRANT_IDLE = 10 * MINUTE
_RECIPIENTS_LISTED = 16  # pushing one out takes releases that are news themselves


@dataclass
class _Grant:
    """Permission to fetch one fragment. It ends with the next hold, revocation or erasure."""

    secret: bytes
    seed_id: bytes
    slot: int
    statements: int
    used_at: int
    unread: set[int]
    """The first chunk of each batch that has not been read."""


def _guard_statements(holding: Holding) -> int:
    return sum(guard.statements for guard in holding.guards)


class Release:
    """Answers `Release` and `Fetch`. Grants live in memory, so a restart ends them."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._by_token: dict[bytes, _Grant] = {}
        self._by_secret: dict[bytes, _Grant] = {}

    def release(self, request: pb.ReleaseRequest) -> pb.ReleaseResponse:
        """Step 5: hand over this node's share, or raise `Refused` with the gates that are shut."""
        core = self._core
        # 5a. Catch up with a move that the client knows of and this node has missed.
        order = b""
        if request.HasField("generation"):
            with suppress(Corrupt, Invalid):
                order = signing.parse(Generation, request.generation.body).roster.order
            with open_record(core, request.seed_id, essential=True) as record:
                apply.merge(record, [Fact(kind=KIND_GENERATION, signed=request.generation)], "")
        # One transaction: no statement can slip in between the gates and the record of release.
        with open_record(core, request.seed_id, essential=True) as record:
            # 5b. Verify the consent token, and check every gate.
            generation = generations.named(record.holding, order)
            token, opened = self._pass_gates(record, request, generation.roster)
            is_other = generation.roster.number and generation.roster.order != order
            if is_other and request.HasField("early_consent"):
                raise Unavailable("the shares have moved: ask for the seed's status")
            share = read_share(core, record.stored, generation)
            # 5c. Record the release. It is on the disk before the share leaves.
            self._record(record, opened, token)
            grant = self._grant(record, token, share.slot)
            response = pb.ReleaseResponse(
                order=generation.roster.order,
                descriptor=read_descriptor(core, record.stored),
            )
        # 5d. Encrypt the share and the grant to the token's recipient key.
        response.envelope = boxes.seal(
            token.body.recipient_key,
            share.to_bytes() + grant.secret,
            wake.release_context(token.digest, core.name),
        )
        # 5e. Add the first batch of pieces. The share is good even if the fragment is not.
        with suppress(Corrupt):
            response.pieces.extend(self._read(grant, 0))
        return response

    def _pass_gates(
        self, record: OpenRecord, request: pb.ReleaseRequest, roster: Roster
    ) -> tuple[Verified[Consent], Wake]:
        holding, owner = record.holding, record.holding.terms.owner_key
        keys = {owner, *(key for w in holding.wakes for key in wake.speakers(w.request, owner))}

        def genuine(signed: Signed) -> Verified[Consent] | None:
            with suppress(Corrupt, Invalid):
                return wake.verify_consent(signed, keys, record.core.network)
            return None

        is_early = request.HasField("early_consent")
        token = genuine(request.early_consent if is_early else request.consent)
        others = list(filter(None, map(genuine, request.co_consents[:MAX_HEIRS])))
        named = next((w for w in holding.wakes if token and w.digest == token.body.request), None)
        # With a token that names no open request, report the other gates for one that is open.
        case = record.case(named or next(iter(holding.wakes), None), roster)
        shut = gates.shut_for_release(case, token, others)
        # An honest client may call early for a request that has ended, or that lacks only votes.
        is_excused = is_early and (named is None or "time_lock" not in shut)
        if token and "quorum" in shut and not is_excused:
            record.core.restrictions.sight(Trigger.EXTRACTION_PRESSURE, record.seed_id)
        if shut or token is None or named is None:
            raise Refused(f"these gates are shut: {', '.join(shut)}", shut)
        return token, named

    def _record(self, record: OpenRecord, opened: Wake, token: Verified[Consent]) -> None:
        holding = record.holding
        used = UsedToken(token=token.digest, recipient=signing.sha256(token.body.recipient_key))
        if used not in opened.tokens:
            if len(opened.tokens) >= MAX_TOKENS:
                raise Refused("this request has used too many tokens: make a new one", ["consent"])
            opened.tokens.append(used)
            record.log(Event.RELEASE, token.digest)
        if (mark := wake.recipient_mark(token.body.recipient_key)) not in holding.released_to:
            holding.released_to.append(mark)
            del holding.released_to[:-_RECIPIENTS_LISTED]
            bulletin.announce(self._core, record.seed_id)
        holding.released = True
        holding.unclosed_at = self._core.now().odometer

    def _grant(self, record: OpenRecord, token: Verified[Consent], slot: int) -> _Grant:
        """One for each token, however often the token is replayed."""
        earlier = self._by_token.get(token.digest)
        secret = earlier.secret if earlier else secrets.token_bytes(32)
        now = self._core.now().odometer
        holding = record.holding
        fragment = fragment_in(holding, slot)
        layout = Layout(fragment.padded_size if fragment else 0, holding.terms.threshold)
        unread = {batch.start for batch in layout.batches()}
        grant = _Grant(secret, record.seed_id, slot, _guard_statements(holding), now, unread)
        self._by_token[token.digest] = self._by_secret[secret] = grant
        return grant

    def fetch(self, request: pb.FetchRequest) -> pb.FetchResponse:
        """Step 8: hand a further batch of the fragment to whoever has the grant."""
        grant = self._by_secret.get(request.grant)
        if grant is None:
            raise Unavailable("the grant has lapsed: open the seed again")
        pieces = self._read(grant, request.first_chunk)
        return pb.FetchResponse(pieces=[] if request.check_only else pieces)

    def _read(self, grant: _Grant, first: int) -> list[bytes]:
        core = self._core
        holding = kept(core.store.load(grant.seed_id)).holding
        if _guard_statements(holding) != grant.statements:
            raise Refused("a hold or revocation came during the wake", ["consent"])
        fragment = fragment_in(holding, grant.slot)
        if fragment is None:
            raise Unavailable("this node no longer holds the fragment: open the seed again")
        grant.used_at = core.now().odometer
        grant.unread.discard(first)
        try:
            return core.fragments.read(fragment, holding.terms.threshold, first)
        except Corrupt:
            core.damaged.add(grant.seed_id)
            raise

    def drop_idle_grants(self) -> None:
        """End the grants that have not been used for ten minutes.

        A wake does not wait for a far holder. The scrub reads what it has left, to find any damage.
        """
        with self._core.db.locked():
            now = self._core.now().odometer
            for grant in self._by_token.values():
                if grant.unread and now - grant.used_at > _GRANT_IDLE:
                    self._core.damaged.add(grant.seed_id)
            self._by_token = {
                token: grant
                for token, grant in self._by_token.items()
                if now - grant.used_at <= _GRANT_IDLE
            }
            self._by_secret = {grant.secret: grant for grant in self._by_token.values()}
