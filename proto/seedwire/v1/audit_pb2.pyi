from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class AuditRequest(_message.Message):
    __slots__ = ("sizes",)
    SIZES_FIELD_NUMBER: _ClassVar[int]
    sizes: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, sizes: _Optional[_Iterable[int]] = ...) -> None: ...

class AuditResponse(_message.Message):
    __slots__ = ("padded",)
    PADDED_FIELD_NUMBER: _ClassVar[int]
    padded: bytes
    def __init__(self, padded: _Optional[bytes] = ...) -> None: ...

class AuditAnswer(_message.Message):
    __slots__ = ("retry_in_ms", "queries_left", "checkpoint", "witnessed", "paths", "seen", "parameters", "parameters_logged")
    RETRY_IN_MS_FIELD_NUMBER: _ClassVar[int]
    QUERIES_LEFT_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    WITNESSED_FIELD_NUMBER: _ClassVar[int]
    PATHS_FIELD_NUMBER: _ClassVar[int]
    SEEN_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_LOGGED_FIELD_NUMBER: _ClassVar[int]
    retry_in_ms: int
    queries_left: int
    checkpoint: str
    witnessed: str
    paths: _containers.RepeatedScalarFieldContainer[bytes]
    seen: _containers.RepeatedScalarFieldContainer[str]
    parameters: bytes
    parameters_logged: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, retry_in_ms: _Optional[int] = ..., queries_left: _Optional[int] = ..., checkpoint: _Optional[str] = ..., witnessed: _Optional[str] = ..., paths: _Optional[_Iterable[bytes]] = ..., seen: _Optional[_Iterable[str]] = ..., parameters: _Optional[bytes] = ..., parameters_logged: _Optional[_Iterable[bytes]] = ...) -> None: ...

class StubsRequest(_message.Message):
    __slots__ = ("seed_id", "event")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    event: int
    def __init__(self, seed_id: _Optional[bytes] = ..., event: _Optional[int] = ...) -> None: ...

class StubsResponse(_message.Message):
    __slots__ = ("boxes",)
    BOXES_FIELD_NUMBER: _ClassVar[int]
    boxes: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, boxes: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Stub(_message.Message):
    __slots__ = ("index", "leaf", "salt", "subject")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    LEAF_FIELD_NUMBER: _ClassVar[int]
    SALT_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    index: int
    leaf: bytes
    salt: bytes
    subject: bytes
    def __init__(self, index: _Optional[int] = ..., leaf: _Optional[bytes] = ..., salt: _Optional[bytes] = ..., subject: _Optional[bytes] = ...) -> None: ...

class InclusionRequest(_message.Message):
    __slots__ = ("index", "leaf")
    INDEX_FIELD_NUMBER: _ClassVar[int]
    LEAF_FIELD_NUMBER: _ClassVar[int]
    index: int
    leaf: bytes
    def __init__(self, index: _Optional[int] = ..., leaf: _Optional[bytes] = ...) -> None: ...

class InclusionResponse(_message.Message):
    __slots__ = ("checkpoint", "path")
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    checkpoint: str
    path: bytes
    def __init__(self, checkpoint: _Optional[str] = ..., path: _Optional[bytes] = ...) -> None: ...

class ConfidencesRequest(_message.Message):
    __slots__ = ("inquiry", "first")
    INQUIRY_FIELD_NUMBER: _ClassVar[int]
    FIRST_FIELD_NUMBER: _ClassVar[int]
    inquiry: _signed_pb2.Signed
    first: int
    def __init__(self, inquiry: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., first: _Optional[int] = ...) -> None: ...

class ConfidencesResponse(_message.Message):
    __slots__ = ("boxes", "next")
    BOXES_FIELD_NUMBER: _ClassVar[int]
    NEXT_FIELD_NUMBER: _ClassVar[int]
    boxes: _containers.RepeatedScalarFieldContainer[bytes]
    next: int
    def __init__(self, boxes: _Optional[_Iterable[bytes]] = ..., next: _Optional[int] = ...) -> None: ...

class CosignRequest(_message.Message):
    __slots__ = ("checkpoint", "old_size", "path")
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    OLD_SIZE_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    checkpoint: str
    old_size: int
    path: bytes
    def __init__(self, checkpoint: _Optional[str] = ..., old_size: _Optional[int] = ..., path: _Optional[bytes] = ...) -> None: ...

class CosignResponse(_message.Message):
    __slots__ = ("cosignature", "held", "seen")
    COSIGNATURE_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    SEEN_FIELD_NUMBER: _ClassVar[int]
    cosignature: str
    held: str
    seen: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, cosignature: _Optional[str] = ..., held: _Optional[str] = ..., seen: _Optional[_Iterable[str]] = ...) -> None: ...

class ConsistencyRequest(_message.Message):
    __slots__ = ("old_size", "new_size")
    OLD_SIZE_FIELD_NUMBER: _ClassVar[int]
    NEW_SIZE_FIELD_NUMBER: _ClassVar[int]
    old_size: int
    new_size: int
    def __init__(self, old_size: _Optional[int] = ..., new_size: _Optional[int] = ...) -> None: ...

class ConsistencyResponse(_message.Message):
    __slots__ = ("path",)
    PATH_FIELD_NUMBER: _ClassVar[int]
    path: bytes
    def __init__(self, path: _Optional[bytes] = ...) -> None: ...

class EventProofFile(_message.Message):
    __slots__ = ("format", "network", "seed_id", "entries")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    ENTRIES_FIELD_NUMBER: _ClassVar[int]
    format: str
    network: bytes
    seed_id: bytes
    entries: _containers.RepeatedCompositeFieldContainer[LoggedEvent]
    def __init__(self, format: _Optional[str] = ..., network: _Optional[bytes] = ..., seed_id: _Optional[bytes] = ..., entries: _Optional[_Iterable[_Union[LoggedEvent, _Mapping]]] = ...) -> None: ...

class LoggedEvent(_message.Message):
    __slots__ = ("stub", "checkpoint", "path")
    STUB_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_FIELD_NUMBER: _ClassVar[int]
    PATH_FIELD_NUMBER: _ClassVar[int]
    stub: Stub
    checkpoint: str
    path: bytes
    def __init__(self, stub: _Optional[_Union[Stub, _Mapping]] = ..., checkpoint: _Optional[str] = ..., path: _Optional[bytes] = ...) -> None: ...

class AuditStateFile(_message.Message):
    __slots__ = ("format", "network", "checkpoints")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINTS_FIELD_NUMBER: _ClassVar[int]
    format: str
    network: bytes
    checkpoints: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, format: _Optional[str] = ..., network: _Optional[bytes] = ..., checkpoints: _Optional[_Iterable[str]] = ...) -> None: ...
