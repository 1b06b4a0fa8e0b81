from seedwire.v1 import charter_pb2 as _charter_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from seedwire.v1 import wake_pb2 as _wake_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Standing(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STANDING_UNSPECIFIED: _ClassVar[Standing]
    STANDING_KEPT: _ClassVar[Standing]
    STANDING_ERASED: _ClassVar[Standing]
    STANDING_COMPOSTED: _ClassVar[Standing]
STANDING_UNSPECIFIED: Standing
STANDING_KEPT: Standing
STANDING_ERASED: Standing
STANDING_COMPOSTED: Standing

class Failure(_message.Message):
    __slots__ = ("code", "message", "gates")
    CODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    GATES_FIELD_NUMBER: _ClassVar[int]
    code: str
    message: str
    gates: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, code: _Optional[str] = ..., message: _Optional[str] = ..., gates: _Optional[_Iterable[str]] = ...) -> None: ...

class DescribeRequest(_message.Message):
    __slots__ = ("directory", "former_parameters")
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    FORMER_PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    directory: _charter_pb2.Directory
    former_parameters: bytes
    def __init__(self, directory: _Optional[_Union[_charter_pb2.Directory, _Mapping]] = ..., former_parameters: _Optional[bytes] = ...) -> None: ...

class DescribeResponse(_message.Message):
    __slots__ = ("directory",)
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    directory: _charter_pb2.Directory
    def __init__(self, directory: _Optional[_Union[_charter_pb2.Directory, _Mapping]] = ...) -> None: ...

class ReportRequest(_message.Message):
    __slots__ = ("inquiry",)
    INQUIRY_FIELD_NUMBER: _ClassVar[int]
    inquiry: _signed_pb2.Signed
    def __init__(self, inquiry: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class ReportResponse(_message.Message):
    __slots__ = ("edition", "ready", "clock_trusted", "live_peers", "mode", "live_entropy", "alerts", "counts", "wall_ms")
    class CountsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    EDITION_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    CLOCK_TRUSTED_FIELD_NUMBER: _ClassVar[int]
    LIVE_PEERS_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    LIVE_ENTROPY_FIELD_NUMBER: _ClassVar[int]
    ALERTS_FIELD_NUMBER: _ClassVar[int]
    COUNTS_FIELD_NUMBER: _ClassVar[int]
    WALL_MS_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    ready: bool
    clock_trusted: bool
    live_peers: _containers.RepeatedScalarFieldContainer[str]
    mode: str
    live_entropy: float
    alerts: _containers.RepeatedCompositeFieldContainer[Alert]
    counts: _containers.ScalarMap[str, int]
    wall_ms: int
    def __init__(self, edition: _Optional[bytes] = ..., ready: _Optional[bool] = ..., clock_trusted: _Optional[bool] = ..., live_peers: _Optional[_Iterable[str]] = ..., mode: _Optional[str] = ..., live_entropy: _Optional[float] = ..., alerts: _Optional[_Iterable[_Union[Alert, _Mapping]]] = ..., counts: _Optional[_Mapping[str, int]] = ..., wall_ms: _Optional[int] = ...) -> None: ...

class Alert(_message.Message):
    __slots__ = ("kind", "message")
    KIND_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    message: str
    def __init__(self, kind: _Optional[str] = ..., message: _Optional[str] = ...) -> None: ...

class DepositRequest(_message.Message):
    __slots__ = ("admission", "upload", "first_chunk", "pieces", "deed", "envelope", "descriptor", "statements")
    ADMISSION_FIELD_NUMBER: _ClassVar[int]
    UPLOAD_FIELD_NUMBER: _ClassVar[int]
    FIRST_CHUNK_FIELD_NUMBER: _ClassVar[int]
    PIECES_FIELD_NUMBER: _ClassVar[int]
    DEED_FIELD_NUMBER: _ClassVar[int]
    ENVELOPE_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    admission: bytes
    upload: bytes
    first_chunk: int
    pieces: _containers.RepeatedScalarFieldContainer[bytes]
    deed: _signed_pb2.Signed
    envelope: bytes
    descriptor: _signed_pb2.Signed
    statements: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Fact]
    def __init__(self, admission: _Optional[bytes] = ..., upload: _Optional[bytes] = ..., first_chunk: _Optional[int] = ..., pieces: _Optional[_Iterable[bytes]] = ..., deed: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., envelope: _Optional[bytes] = ..., descriptor: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., statements: _Optional[_Iterable[_Union[_signed_pb2.Fact, _Mapping]]] = ...) -> None: ...

class DepositResponse(_message.Message):
    __slots__ = ("edition", "acknowledgement")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    ACKNOWLEDGEMENT_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    acknowledgement: _signed_pb2.Signed
    def __init__(self, edition: _Optional[bytes] = ..., acknowledgement: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class FindRequest(_message.Message):
    __slots__ = ("tags", "skip")
    TAGS_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    tags: _containers.RepeatedScalarFieldContainer[bytes]
    skip: int
    def __init__(self, tags: _Optional[_Iterable[bytes]] = ..., skip: _Optional[int] = ...) -> None: ...

class FindResponse(_message.Message):
    __slots__ = ("edition", "found")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    FOUND_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    found: _containers.RepeatedCompositeFieldContainer[Found]
    def __init__(self, edition: _Optional[bytes] = ..., found: _Optional[_Iterable[_Union[Found, _Mapping]]] = ...) -> None: ...

class Found(_message.Message):
    __slots__ = ("tag", "seed_id")
    TAG_FIELD_NUMBER: _ClassVar[int]
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    tag: bytes
    seed_id: bytes
    def __init__(self, tag: _Optional[bytes] = ..., seed_id: _Optional[bytes] = ...) -> None: ...

class StatusRequest(_message.Message):
    __slots__ = ("seed_id", "with_revocations")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    WITH_REVOCATIONS_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    with_revocations: bool
    def __init__(self, seed_id: _Optional[bytes] = ..., with_revocations: _Optional[bool] = ...) -> None: ...

class StatusResponse(_message.Message):
    __slots__ = ("edition", "standing", "facts", "holds_order", "released", "resting", "retention_left_ms", "hold_left_ms", "shut", "wakes", "mode", "silent_ms", "spikes", "released_before", "holds_partial", "note_change", "released_to", "unused_requests", "note_changes")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    STANDING_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    HOLDS_ORDER_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    RESTING_FIELD_NUMBER: _ClassVar[int]
    RETENTION_LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    HOLD_LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    SHUT_FIELD_NUMBER: _ClassVar[int]
    WAKES_FIELD_NUMBER: _ClassVar[int]
    MODE_FIELD_NUMBER: _ClassVar[int]
    SILENT_MS_FIELD_NUMBER: _ClassVar[int]
    SPIKES_FIELD_NUMBER: _ClassVar[int]
    RELEASED_BEFORE_FIELD_NUMBER: _ClassVar[int]
    HOLDS_PARTIAL_FIELD_NUMBER: _ClassVar[int]
    NOTE_CHANGE_FIELD_NUMBER: _ClassVar[int]
    RELEASED_TO_FIELD_NUMBER: _ClassVar[int]
    UNUSED_REQUESTS_FIELD_NUMBER: _ClassVar[int]
    NOTE_CHANGES_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    standing: Standing
    facts: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Fact]
    holds_order: bytes
    released: bool
    resting: bool
    retention_left_ms: int
    hold_left_ms: int
    shut: _containers.RepeatedScalarFieldContainer[str]
    wakes: _containers.RepeatedCompositeFieldContainer[WakeStatus]
    mode: str
    silent_ms: int
    spikes: _containers.RepeatedScalarFieldContainer[bytes]
    released_before: bool
    holds_partial: _containers.RepeatedScalarFieldContainer[bytes]
    note_change: _signed_pb2.Signed
    released_to: _containers.RepeatedScalarFieldContainer[bytes]
    unused_requests: _containers.RepeatedScalarFieldContainer[bytes]
    note_changes: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, edition: _Optional[bytes] = ..., standing: _Optional[_Union[Standing, str]] = ..., facts: _Optional[_Iterable[_Union[_signed_pb2.Fact, _Mapping]]] = ..., holds_order: _Optional[bytes] = ..., released: _Optional[bool] = ..., resting: _Optional[bool] = ..., retention_left_ms: _Optional[int] = ..., hold_left_ms: _Optional[int] = ..., shut: _Optional[_Iterable[str]] = ..., wakes: _Optional[_Iterable[_Union[WakeStatus, _Mapping]]] = ..., mode: _Optional[str] = ..., silent_ms: _Optional[int] = ..., spikes: _Optional[_Iterable[bytes]] = ..., released_before: _Optional[bool] = ..., holds_partial: _Optional[_Iterable[bytes]] = ..., note_change: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., released_to: _Optional[_Iterable[bytes]] = ..., unused_requests: _Optional[_Iterable[bytes]] = ..., note_changes: _Optional[_Iterable[bytes]] = ...) -> None: ...

class WakeStatus(_message.Message):
    __slots__ = ("request", "shut", "lock_left_ms", "window_left_ms", "approved_by", "attested_by", "declined_by", "path")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    SHUT_FIELD_NUMBER: _ClassVar[int]
    LOCK_LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    APPROVED_BY_FIELD_NUMBER: _ClassVar[int]
    ATTESTED_BY_FIELD_NUMBER: _ClassVar[int]
    DECLINED_BY_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    request: bytes
    shut: _containers.RepeatedScalarFieldContainer[str]
    lock_left_ms: int
    window_left_ms: int
    approved_by: _containers.RepeatedScalarFieldContainer[str]
    attested_by: _containers.RepeatedScalarFieldContainer[str]
    declined_by: _containers.RepeatedScalarFieldContainer[str]
    path: str
    def __init__(self, request: _Optional[bytes] = ..., shut: _Optional[_Iterable[str]] = ..., lock_left_ms: _Optional[int] = ..., window_left_ms: _Optional[int] = ..., approved_by: _Optional[_Iterable[str]] = ..., attested_by: _Optional[_Iterable[str]] = ..., declined_by: _Optional[_Iterable[str]] = ..., path: _Optional[str] = ...) -> None: ...

class SubmitRequest(_message.Message):
    __slots__ = ("seed_id", "fact", "admission")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    FACT_FIELD_NUMBER: _ClassVar[int]
    ADMISSION_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    fact: _signed_pb2.Fact
    admission: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., fact: _Optional[_Union[_signed_pb2.Fact, _Mapping]] = ..., admission: _Optional[bytes] = ...) -> None: ...

class SubmitResponse(_message.Message):
    __slots__ = ("edition", "standing", "facts")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    STANDING_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    standing: Standing
    facts: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Fact]
    def __init__(self, edition: _Optional[bytes] = ..., standing: _Optional[_Union[Standing, str]] = ..., facts: _Optional[_Iterable[_Union[_signed_pb2.Fact, _Mapping]]] = ...) -> None: ...

class StatusManyRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[StatusRequest]
    def __init__(self, items: _Optional[_Iterable[_Union[StatusRequest, _Mapping]]] = ...) -> None: ...

class StatusManyResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[StatusResult]
    def __init__(self, results: _Optional[_Iterable[_Union[StatusResult, _Mapping]]] = ...) -> None: ...

class StatusResult(_message.Message):
    __slots__ = ("response", "failure")
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    response: StatusResponse
    failure: Failure
    def __init__(self, response: _Optional[_Union[StatusResponse, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ...) -> None: ...

class SubmitManyRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[SubmitRequest]
    def __init__(self, items: _Optional[_Iterable[_Union[SubmitRequest, _Mapping]]] = ...) -> None: ...

class SubmitManyResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[SubmitResult]
    def __init__(self, results: _Optional[_Iterable[_Union[SubmitResult, _Mapping]]] = ...) -> None: ...

class SubmitResult(_message.Message):
    __slots__ = ("response", "failure")
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    response: SubmitResponse
    failure: Failure
    def __init__(self, response: _Optional[_Union[SubmitResponse, _Mapping]] = ..., failure: _Optional[_Union[Failure, _Mapping]] = ...) -> None: ...

class PendingRequest(_message.Message):
    __slots__ = ("inquiry", "after", "only")
    INQUIRY_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    ONLY_FIELD_NUMBER: _ClassVar[int]
    inquiry: _signed_pb2.Signed
    after: bytes
    only: bytes
    def __init__(self, inquiry: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., after: _Optional[bytes] = ..., only: _Optional[bytes] = ...) -> None: ...

class PendingResponse(_message.Message):
    __slots__ = ("edition", "wakes", "more")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    WAKES_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    wakes: _containers.RepeatedCompositeFieldContainer[PendingWake]
    more: bool
    def __init__(self, edition: _Optional[bytes] = ..., wakes: _Optional[_Iterable[_Union[PendingWake, _Mapping]]] = ..., more: _Optional[bool] = ...) -> None: ...

class PendingWake(_message.Message):
    __slots__ = ("status", "contact_commitment", "contact_note", "findings", "unsure", "ended", "more_notes", "changed_commitment", "proposed_commitment", "covers", "attested_left_ms")
    STATUS_FIELD_NUMBER: _ClassVar[int]
    CONTACT_COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    CONTACT_NOTE_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    UNSURE_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    MORE_NOTES_FIELD_NUMBER: _ClassVar[int]
    CHANGED_COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    PROPOSED_COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    COVERS_FIELD_NUMBER: _ClassVar[int]
    ATTESTED_LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    status: WakeStatus
    contact_commitment: bytes
    contact_note: _wake_pb2.NoteBox
    findings: _containers.RepeatedCompositeFieldContainer[FindingStatus]
    unsure: _containers.RepeatedScalarFieldContainer[str]
    ended: bool
    more_notes: _containers.RepeatedCompositeFieldContainer[_wake_pb2.NoteBox]
    changed_commitment: bytes
    proposed_commitment: bytes
    covers: _containers.RepeatedScalarFieldContainer[bytes]
    attested_left_ms: int
    def __init__(self, status: _Optional[_Union[WakeStatus, _Mapping]] = ..., contact_commitment: _Optional[bytes] = ..., contact_note: _Optional[_Union[_wake_pb2.NoteBox, _Mapping]] = ..., findings: _Optional[_Iterable[_Union[FindingStatus, _Mapping]]] = ..., unsure: _Optional[_Iterable[str]] = ..., ended: _Optional[bool] = ..., more_notes: _Optional[_Iterable[_Union[_wake_pb2.NoteBox, _Mapping]]] = ..., changed_commitment: _Optional[bytes] = ..., proposed_commitment: _Optional[bytes] = ..., covers: _Optional[_Iterable[bytes]] = ..., attested_left_ms: _Optional[int] = ...) -> None: ...

class FindingStatus(_message.Message):
    __slots__ = ("finding", "found_by", "lift_votes", "found_ms")
    FINDING_FIELD_NUMBER: _ClassVar[int]
    FOUND_BY_FIELD_NUMBER: _ClassVar[int]
    LIFT_VOTES_FIELD_NUMBER: _ClassVar[int]
    FOUND_MS_FIELD_NUMBER: _ClassVar[int]
    finding: bytes
    found_by: str
    lift_votes: _containers.RepeatedScalarFieldContainer[str]
    found_ms: int
    def __init__(self, finding: _Optional[bytes] = ..., found_by: _Optional[str] = ..., lift_votes: _Optional[_Iterable[str]] = ..., found_ms: _Optional[int] = ...) -> None: ...

class CastRequest(_message.Message):
    __slots__ = ("vote",)
    VOTE_FIELD_NUMBER: _ClassVar[int]
    vote: _signed_pb2.Signed
    def __init__(self, vote: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class CastResponse(_message.Message):
    __slots__ = ("edition",)
    EDITION_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    def __init__(self, edition: _Optional[bytes] = ...) -> None: ...

class ReleaseRequest(_message.Message):
    __slots__ = ("seed_id", "consent", "generation", "co_consents", "early_consent")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    CONSENT_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    CO_CONSENTS_FIELD_NUMBER: _ClassVar[int]
    EARLY_CONSENT_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    consent: _signed_pb2.Signed
    generation: _signed_pb2.Signed
    co_consents: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    early_consent: _signed_pb2.Signed
    def __init__(self, seed_id: _Optional[bytes] = ..., consent: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., generation: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., co_consents: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., early_consent: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class ReleaseResponse(_message.Message):
    __slots__ = ("envelope", "order", "descriptor", "pieces")
    ENVELOPE_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    PIECES_FIELD_NUMBER: _ClassVar[int]
    envelope: bytes
    order: bytes
    descriptor: _signed_pb2.Signed
    pieces: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, envelope: _Optional[bytes] = ..., order: _Optional[bytes] = ..., descriptor: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., pieces: _Optional[_Iterable[bytes]] = ...) -> None: ...

class FetchRequest(_message.Message):
    __slots__ = ("grant", "first_chunk", "check_only")
    GRANT_FIELD_NUMBER: _ClassVar[int]
    FIRST_CHUNK_FIELD_NUMBER: _ClassVar[int]
    CHECK_ONLY_FIELD_NUMBER: _ClassVar[int]
    grant: bytes
    first_chunk: int
    check_only: bool
    def __init__(self, grant: _Optional[bytes] = ..., first_chunk: _Optional[int] = ..., check_only: _Optional[bool] = ...) -> None: ...

class FetchResponse(_message.Message):
    __slots__ = ("pieces",)
    PIECES_FIELD_NUMBER: _ClassVar[int]
    pieces: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, pieces: _Optional[_Iterable[bytes]] = ...) -> None: ...

class ProveRequest(_message.Message):
    __slots__ = ("seed_id", "nonce", "order")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    nonce: bytes
    order: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., nonce: _Optional[bytes] = ..., order: _Optional[bytes] = ...) -> None: ...

class ProveResponse(_message.Message):
    __slots__ = ("proof",)
    PROOF_FIELD_NUMBER: _ClassVar[int]
    proof: _signed_pb2.Signed
    def __init__(self, proof: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...
