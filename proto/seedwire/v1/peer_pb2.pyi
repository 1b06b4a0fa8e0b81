from seedwire.v1 import charter_pb2 as _charter_pb2
from seedwire.v1 import council_pb2 as _council_pb2
from seedwire.v1 import node_pb2 as _node_pb2
from seedwire.v1 import seed_pb2 as _seed_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Cursor(_message.Message):
    __slots__ = ("boot", "position")
    BOOT_FIELD_NUMBER: _ClassVar[int]
    POSITION_FIELD_NUMBER: _ClassVar[int]
    boot: bytes
    position: int
    def __init__(self, boot: _Optional[bytes] = ..., position: _Optional[int] = ...) -> None: ...

class HeartbeatRequest(_message.Message):
    __slots__ = ("nonce", "edition", "after", "head", "can_wait", "awaited")
    NONCE_FIELD_NUMBER: _ClassVar[int]
    EDITION_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    HEAD_FIELD_NUMBER: _ClassVar[int]
    CAN_WAIT_FIELD_NUMBER: _ClassVar[int]
    AWAITED_FIELD_NUMBER: _ClassVar[int]
    nonce: bytes
    edition: bytes
    after: Cursor
    head: Cursor
    can_wait: bool
    awaited: _containers.RepeatedCompositeFieldContainer[Awaited]
    def __init__(self, nonce: _Optional[bytes] = ..., edition: _Optional[bytes] = ..., after: _Optional[_Union[Cursor, _Mapping]] = ..., head: _Optional[_Union[Cursor, _Mapping]] = ..., can_wait: _Optional[bool] = ..., awaited: _Optional[_Iterable[_Union[Awaited, _Mapping]]] = ...) -> None: ...

class Awaited(_message.Message):
    __slots__ = ("seed_id", "statement")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    STATEMENT_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    statement: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., statement: _Optional[bytes] = ...) -> None: ...

class HeartbeatResponse(_message.Message):
    __slots__ = ("time", "directory", "news", "next", "more", "papers", "charter", "parameters", "low_variance", "objection", "profile_statements")
    TIME_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    NEWS_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    PAPERS_FIELD_NUMBER: _ClassVar[int]
    CHARTER_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    LOW_VARIANCE_FIELD_NUMBER: _ClassVar[int]
    OBJECTION_FIELD_NUMBER: _ClassVar[int]
    PROFILE_STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    time: _signed_pb2.Signed
    directory: _charter_pb2.Directory
    news: _containers.RepeatedCompositeFieldContainer[News]
    next: Cursor
    more: bool
    papers: _containers.RepeatedCompositeFieldContainer[_council_pb2.Paper]
    charter: bytes
    parameters: bytes
    low_variance: _containers.RepeatedScalarFieldContainer[str]
    objection: bytes
    profile_statements: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    def __init__(self, time: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., directory: _Optional[_Union[_charter_pb2.Directory, _Mapping]] = ..., news: _Optional[_Iterable[_Union[News, _Mapping]]] = ..., next: _Optional[_Union[Cursor, _Mapping]] = ..., more: _Optional[bool] = ..., papers: _Optional[_Iterable[_Union[_council_pb2.Paper, _Mapping]]] = ..., charter: _Optional[bytes] = ..., parameters: _Optional[bytes] = ..., low_variance: _Optional[_Iterable[str]] = ..., objection: _Optional[bytes] = ..., profile_statements: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ...) -> None: ...

class Time(_message.Message):
    __slots__ = ("nonce", "wall_ms")
    NONCE_FIELD_NUMBER: _ClassVar[int]
    WALL_MS_FIELD_NUMBER: _ClassVar[int]
    nonce: bytes
    wall_ms: int
    def __init__(self, nonce: _Optional[bytes] = ..., wall_ms: _Optional[int] = ...) -> None: ...

class News(_message.Message):
    __slots__ = ("seed_id", "facts")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    facts: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Fact]
    def __init__(self, seed_id: _Optional[bytes] = ..., facts: _Optional[_Iterable[_Union[_signed_pb2.Fact, _Mapping]]] = ...) -> None: ...

class DealRequest(_message.Message):
    __slots__ = ("order",)
    ORDER_FIELD_NUMBER: _ClassVar[int]
    order: _signed_pb2.Signed
    def __init__(self, order: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class DealResponse(_message.Message):
    __slots__ = ("dealing",)
    DEALING_FIELD_NUMBER: _ClassVar[int]
    dealing: _signed_pb2.Signed
    def __init__(self, dealing: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class InstallRequest(_message.Message):
    __slots__ = ("order", "dealings")
    ORDER_FIELD_NUMBER: _ClassVar[int]
    DEALINGS_FIELD_NUMBER: _ClassVar[int]
    order: _signed_pb2.Signed
    dealings: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    def __init__(self, order: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., dealings: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ...) -> None: ...

class InstallResponse(_message.Message):
    __slots__ = ("ready", "failed_dealer")
    READY_FIELD_NUMBER: _ClassVar[int]
    FAILED_DEALER_FIELD_NUMBER: _ClassVar[int]
    ready: _signed_pb2.Signed
    failed_dealer: str
    def __init__(self, ready: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., failed_dealer: _Optional[str] = ...) -> None: ...

class HandoverRequest(_message.Message):
    __slots__ = ("order",)
    ORDER_FIELD_NUMBER: _ClassVar[int]
    order: bytes
    def __init__(self, order: _Optional[bytes] = ...) -> None: ...

class HandoverResponse(_message.Message):
    __slots__ = ("subshare", "facts", "lifted", "guards", "note_change")
    SUBSHARE_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    LIFTED_FIELD_NUMBER: _ClassVar[int]
    GUARDS_FIELD_NUMBER: _ClassVar[int]
    NOTE_CHANGE_FIELD_NUMBER: _ClassVar[int]
    subshare: bytes
    facts: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Fact]
    lifted: _containers.RepeatedScalarFieldContainer[bytes]
    guards: _containers.RepeatedCompositeFieldContainer[GuardState]
    note_change: bytes
    def __init__(self, subshare: _Optional[bytes] = ..., facts: _Optional[_Iterable[_Union[_signed_pb2.Fact, _Mapping]]] = ..., lifted: _Optional[_Iterable[bytes]] = ..., guards: _Optional[_Iterable[_Union[GuardState, _Mapping]]] = ..., note_change: _Optional[bytes] = ...) -> None: ...

class GuardState(_message.Message):
    __slots__ = ("key", "age_ms", "spent")
    KEY_FIELD_NUMBER: _ClassVar[int]
    AGE_MS_FIELD_NUMBER: _ClassVar[int]
    SPENT_FIELD_NUMBER: _ClassVar[int]
    key: bytes
    age_ms: int
    spent: bool
    def __init__(self, key: _Optional[bytes] = ..., age_ms: _Optional[int] = ..., spent: _Optional[bool] = ...) -> None: ...

class RecoverRequest(_message.Message):
    __slots__ = ("seed_id", "order", "helpers", "nonce", "survey")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    HELPERS_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    SURVEY_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    order: bytes
    helpers: _containers.RepeatedScalarFieldContainer[str]
    nonce: bytes
    survey: bool
    def __init__(self, seed_id: _Optional[bytes] = ..., order: _Optional[bytes] = ..., helpers: _Optional[_Iterable[str]] = ..., nonce: _Optional[bytes] = ..., survey: _Optional[bool] = ...) -> None: ...

class RecoverResponse(_message.Message):
    __slots__ = ("handover", "state", "held")
    HANDOVER_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    handover: HandoverResponse
    state: _seed_pb2.Dealing
    held: _containers.RepeatedCompositeFieldContainer[_seed_pb2.Generation]
    def __init__(self, handover: _Optional[_Union[HandoverResponse, _Mapping]] = ..., state: _Optional[_Union[_seed_pb2.Dealing, _Mapping]] = ..., held: _Optional[_Iterable[_Union[_seed_pb2.Generation, _Mapping]]] = ...) -> None: ...

class MaskRequest(_message.Message):
    __slots__ = ("recovery",)
    RECOVERY_FIELD_NUMBER: _ClassVar[int]
    recovery: bytes
    def __init__(self, recovery: _Optional[bytes] = ...) -> None: ...

class MaskResponse(_message.Message):
    __slots__ = ("mask",)
    MASK_FIELD_NUMBER: _ClassVar[int]
    mask: bytes
    def __init__(self, mask: _Optional[bytes] = ...) -> None: ...

class PiecesRequest(_message.Message):
    __slots__ = ("seed_id", "slot", "first_chunk", "descriptor")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    FIRST_CHUNK_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    slot: int
    first_chunk: int
    descriptor: bool
    def __init__(self, seed_id: _Optional[bytes] = ..., slot: _Optional[int] = ..., first_chunk: _Optional[int] = ..., descriptor: _Optional[bool] = ...) -> None: ...

class PiecesResponse(_message.Message):
    __slots__ = ("pieces", "descriptor")
    PIECES_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    pieces: _containers.RepeatedScalarFieldContainer[bytes]
    descriptor: _signed_pb2.Signed
    def __init__(self, pieces: _Optional[_Iterable[bytes]] = ..., descriptor: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class DealManyRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[DealRequest]
    def __init__(self, items: _Optional[_Iterable[_Union[DealRequest, _Mapping]]] = ...) -> None: ...

class DealManyResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[DealResult]
    def __init__(self, results: _Optional[_Iterable[_Union[DealResult, _Mapping]]] = ...) -> None: ...

class DealResult(_message.Message):
    __slots__ = ("response", "failure")
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    response: DealResponse
    failure: _node_pb2.Failure
    def __init__(self, response: _Optional[_Union[DealResponse, _Mapping]] = ..., failure: _Optional[_Union[_node_pb2.Failure, _Mapping]] = ...) -> None: ...

class InstallManyRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[InstallRequest]
    def __init__(self, items: _Optional[_Iterable[_Union[InstallRequest, _Mapping]]] = ...) -> None: ...

class InstallManyResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[InstallResult]
    def __init__(self, results: _Optional[_Iterable[_Union[InstallResult, _Mapping]]] = ...) -> None: ...

class InstallResult(_message.Message):
    __slots__ = ("response", "failure")
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    response: InstallResponse
    failure: _node_pb2.Failure
    def __init__(self, response: _Optional[_Union[InstallResponse, _Mapping]] = ..., failure: _Optional[_Union[_node_pb2.Failure, _Mapping]] = ...) -> None: ...

class HandoverManyRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[HandoverRequest]
    def __init__(self, items: _Optional[_Iterable[_Union[HandoverRequest, _Mapping]]] = ...) -> None: ...

class HandoverManyResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[HandoverResult]
    def __init__(self, results: _Optional[_Iterable[_Union[HandoverResult, _Mapping]]] = ...) -> None: ...

class HandoverResult(_message.Message):
    __slots__ = ("response", "failure")
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    response: HandoverResponse
    failure: _node_pb2.Failure
    def __init__(self, response: _Optional[_Union[HandoverResponse, _Mapping]] = ..., failure: _Optional[_Union[_node_pb2.Failure, _Mapping]] = ...) -> None: ...

class PiecesManyRequest(_message.Message):
    __slots__ = ("items",)
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    items: _containers.RepeatedCompositeFieldContainer[PiecesRequest]
    def __init__(self, items: _Optional[_Iterable[_Union[PiecesRequest, _Mapping]]] = ...) -> None: ...

class PiecesManyResponse(_message.Message):
    __slots__ = ("results",)
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    results: _containers.RepeatedCompositeFieldContainer[PiecesResult]
    def __init__(self, results: _Optional[_Iterable[_Union[PiecesResult, _Mapping]]] = ...) -> None: ...

class PiecesResult(_message.Message):
    __slots__ = ("response", "failure")
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    response: PiecesResponse
    failure: _node_pb2.Failure
    def __init__(self, response: _Optional[_Union[PiecesResponse, _Mapping]] = ..., failure: _Optional[_Union[_node_pb2.Failure, _Mapping]] = ...) -> None: ...
