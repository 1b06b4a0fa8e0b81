"""Taking in a new seed: its pieces batch by batch, then its share, deed and descriptor at once."""

import threading
from dataclasses import dataclass, field

from governance.rules.seeds import deed, generations, statements
from governance.rules.seeds.deed import Deed
from seedwire.coding.layout import CHUNK, Manifest, full_piece_size, piece_hash
from seedwire.crypto import sharing, signing
from seedwire.crypto.sharing import Share
from seedwire.durations import MINUTE
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_DEPOSIT_STATEMENTS, MAX_PAYLOAD
from seedwire.v1.charter_pb2 import Admission
from seedwire.v1.holding_pb2 import HeldFragment
from seedwire.v1.node_pb2 import DepositRequest, DepositResponse
from seedwire.v1.seed_pb2 import Acknowledgement, Descriptor
from seedwire.v1.signed_pb2 import Signed
from shardnode.custody import apply
from shardnode.custody.admission import Tokens
from shardnode.custody.record import current_share, kept, open_record, read_descriptor
from shardnode.state.core import Core
from shardnode.storage.seeds import Record

_MAX_UPLOADS = 256  # with one token
_ABANDONED_AFTER = 5 * MINUTE


@dataclass(repr=False)
class _Upload:
    token: Admission
    deed: Deed
    share: Share
    fragment: HeldFragment
    touched_at: int
    pieces: dict[int, tuple[int, bytes]] = field(default_factory=dict)
    """The size and hash of each chunk's piece."""
    size: int = 0
    over: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)


class Deposits:
    """The deliveries that are under way. This is the node's side of step 7 of "Sealing"."""

    def __init__(self, core: Core, tokens: Tokens) -> None:
        self._core, self._tokens = core, tokens
        self._uploads: dict[bytes, _Upload] = {}
        self._lock = threading.Lock()

    def deposit(self, request: DepositRequest) -> DepositResponse:
        """Take one batch of pieces. The last has the descriptor, and gets the acknowledgement."""
        core = self._core
        token = self._tokens.admit(request.admission)
        if len(request.upload) != 16:
            raise Invalid("an upload id has 16 bytes")
        if len(request.statements) > MAX_DEPOSIT_STATEMENTS:
            raise Invalid(
                f"a delivery carries at most {MAX_DEPOSIT_STATEMENTS} statements: submit the rest"
            )
        upload = self._uploads.get(request.upload)
        terms = upload.deed if upload else deed.verify(request.deed, core.network)
        descriptor = self._held_already(terms, core.store.load(terms.seed_id))
        if descriptor is None:
            upload = upload or self._begin(request, terms, token)
            descriptor = self._continue(upload, request)
        response = DepositResponse(edition=core.network.edition)
        if descriptor:
            digest = signing.digest(Descriptor, core.network.id, descriptor.body)
            body = Acknowledgement(node=core.name, deed=terms.digest, descriptor=digest)
            response.acknowledgement.CopyFrom(core.sign(body))
        return response

    def _held_already(self, terms: Deed, record: Record | None) -> Signed | None:
        """The descriptor, if this is a repeat. Raises if the seed may no longer be delivered."""
        if record is None:
            return None
        holding = kept(record).holding
        if holding.generation.deed != terms.digest:
            raise Invalid("this node keeps another deed for the seed")
        if holding.generation.roster.number > 0:
            raise Invalid("the seed has moved on to a later generation of shares")
        return read_descriptor(self._core, record) if current_share(holding) else None

    def _begin(self, request: DepositRequest, terms: Deed, token: Admission) -> _Upload:
        """Open this node's envelope, and check its share against the deed's commitments."""
        core, roster = self._core, terms.generation.roster
        if core.name not in roster.holders:
            raise Invalid("the deed does not name this node as a holder")
        slot = generations.slot_of(roster, core.name)
        opened = core.identity.open_envelope(
            request.envelope, deed.share_context(terms.digest, slot)
        )
        share = Share.from_bytes(slot, opened)
        sharing.verify_share(share, tuple(terms.body.commitments))
        core.check_quota(seeds=core.store.load(terms.seed_id) is None)
        with self._lock:
            if request.upload not in self._uploads:
                if len(self._under_way(token)) >= _MAX_UPLOADS:
                    raise Unavailable("the node has too many deliveries under way: try again")
                fragment = core.fragments.begin(slot)
                self._uploads[request.upload] = _Upload(
                    token, terms, share, fragment, core.now().odometer
                )
            return self._uploads[request.upload]

    def _under_way(self, token: Admission) -> list[_Upload]:
        return [each for each in self._uploads.copy().values() if each.token.name == token.name]

    def _continue(self, upload: _Upload, request: DepositRequest) -> Signed | None:
        with upload.lock:
            if upload.over:
                raise Unavailable("this delivery was given up: start it again")
            try:
                self._write(upload, request)
                if not request.HasField("descriptor"):
                    return None
                return self._commit(upload, request)
            except BaseException:
                upload.over = True
                raise
            finally:
                if upload.over:
                    self._end(request.upload, upload)

    def _write(self, upload: _Upload, request: DepositRequest) -> None:
        core, threshold = self._core, upload.deed.body.threshold
        pieces, first = list(request.pieces), request.first_chunk
        if (
            len(pieces) > threshold
            or first + len(pieces) > MAX_PAYLOAD // CHUNK
            or any(len(piece) > full_piece_size(threshold) for piece in pieces)
        ):
            raise Invalid("a batch has at most t pieces, each at most a t-th of a chunk")
        size = sum(map(len, pieces))
        core.check_quota(size=size, pending=sum(u.size for u in self._uploads.copy().values()))
        pending = sum(each.size for each in self._under_way(upload.token))
        self._tokens.check_room(upload.token, seeds=1, size=pending + size)
        core.fragments.write(upload.fragment, threshold, first, pieces)
        upload.pieces.update(enumerate(((len(p), piece_hash(p)) for p in pieces), first))
        upload.size += size
        upload.touched_at = core.now().odometer

    def _commit(self, upload: _Upload, request: DepositRequest) -> Signed:
        """Check every piece against the descriptor, then store the seed in one transaction."""
        core, terms = self._core, upload.deed
        manifest = deed.verify_descriptor(request.descriptor, terms.body, core.network)
        _check_whole(upload, manifest)
        upload.fragment.padded_size = manifest.layout.padded_size
        upload.over = True
        core.fragments.sync(upload.fragment)
        with open_record(core, terms.seed_id) as record:
            # Again, and now under the lock: an erasure may have come while the pieces did.
            if earlier := self._held_already(terms, record.found):
                return earlier
            self._tokens.check_room(upload.token, seeds=1, size=upload.size)
            self._tokens.count_record(request.admission)
            if record.found is None:
                core.check_quota(seeds=1)
                record.begin(terms)
            if current_share(record.holding) is None:
                record.add_share(terms.generation, upload.share)
            if not record.holding.charged_to:
                record.charge(upload.token.name, upload.size)
            record.add_fragment(upload.fragment, request.descriptor)
            apply.merge(
                record, (f for f in request.statements if f.kind in statements.STATEMENTS), ""
            )
        return request.descriptor

    def _end(self, upload_id: bytes, upload: _Upload) -> None:
        with self._lock:
            self._uploads.pop(upload_id, None)
        kept = self._core.store.has_fragment(upload.fragment.file)
        self._core.fragments.end(upload.fragment, kept=kept)

    def is_under_way(self, seed_id: bytes) -> bool:
        """Whether a host is delivering this seed now."""
        return any(each.deed.seed_id == seed_id for each in self._uploads.copy().values())

    def drop_abandoned(self) -> None:
        """Remove the pieces of deliveries that have gone quiet."""
        now = self._core.now().odometer
        for upload_id, upload in self._uploads.copy().items():
            if now - upload.touched_at > _ABANDONED_AFTER:
                with upload.lock:
                    upload.over = True
                    self._end(upload_id, upload)


def _check_whole(upload: _Upload, manifest: Manifest) -> None:
    layout, slot = manifest.layout, upload.fragment.slot
    if len(upload.pieces) < layout.chunks:
        raise Unavailable("part of this delivery was lost: start it again")
    expected = {
        chunk: (layout.piece_size(chunk), manifest.hash_of(chunk, slot))
        for chunk in range(layout.chunks)
    }
    if upload.pieces != expected:
        raise Corrupt("the fragment does not match its descriptor")
