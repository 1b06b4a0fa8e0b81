from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Lease(_message.Message):
    __slots__ = ("holders", "commitments", "after_order", "home")
    HOLDERS_FIELD_NUMBER: _ClassVar[int]
    COMMITMENTS_FIELD_NUMBER: _ClassVar[int]
    AFTER_ORDER_FIELD_NUMBER: _ClassVar[int]
    HOME_FIELD_NUMBER: _ClassVar[int]
    holders: _containers.RepeatedScalarFieldContainer[str]
    commitments: _containers.RepeatedScalarFieldContainer[bytes]
    after_order: int
    home: bytes
    def __init__(self, holders: _Optional[_Iterable[str]] = ..., commitments: _Optional[_Iterable[bytes]] = ..., after_order: _Optional[int] = ..., home: _Optional[bytes] = ...) -> None: ...

class TetherCall(_message.Message):
    __slots__ = ("office", "node", "at_ms", "place", "ask", "cut", "survey")
    OFFICE_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    AT_MS_FIELD_NUMBER: _ClassVar[int]
    PLACE_FIELD_NUMBER: _ClassVar[int]
    ASK_FIELD_NUMBER: _ClassVar[int]
    CUT_FIELD_NUMBER: _ClassVar[int]
    SURVEY_FIELD_NUMBER: _ClassVar[int]
    office: _signed_pb2.Signed
    node: str
    at_ms: int
    place: PlacePart
    ask: AskPart
    cut: bytes
    survey: bool
    def __init__(self, office: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., node: _Optional[str] = ..., at_ms: _Optional[int] = ..., place: _Optional[_Union[PlacePart, _Mapping]] = ..., ask: _Optional[_Union[AskPart, _Mapping]] = ..., cut: _Optional[bytes] = ..., survey: _Optional[bool] = ...) -> None: ...

class PlacePart(_message.Message):
    __slots__ = ("lease", "envelope")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    ENVELOPE_FIELD_NUMBER: _ClassVar[int]
    lease: Lease
    envelope: bytes
    def __init__(self, lease: _Optional[_Union[Lease, _Mapping]] = ..., envelope: _Optional[bytes] = ...) -> None: ...

class AskPart(_message.Message):
    __slots__ = ("lease", "recipient")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    RECIPIENT_FIELD_NUMBER: _ClassVar[int]
    lease: bytes
    recipient: bytes
    def __init__(self, lease: _Optional[bytes] = ..., recipient: _Optional[bytes] = ...) -> None: ...

class TetherRequest(_message.Message):
    __slots__ = ("call", "admission")
    CALL_FIELD_NUMBER: _ClassVar[int]
    ADMISSION_FIELD_NUMBER: _ClassVar[int]
    call: _signed_pb2.Signed
    admission: bytes
    def __init__(self, call: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., admission: _Optional[bytes] = ...) -> None: ...

class TetherResponse(_message.Message):
    __slots__ = ("edition", "retry_at_ms", "is_held", "envelope", "parts", "openings")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    RETRY_AT_MS_FIELD_NUMBER: _ClassVar[int]
    IS_HELD_FIELD_NUMBER: _ClassVar[int]
    ENVELOPE_FIELD_NUMBER: _ClassVar[int]
    PARTS_FIELD_NUMBER: _ClassVar[int]
    OPENINGS_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    retry_at_ms: int
    is_held: bool
    envelope: bytes
    parts: int
    openings: _containers.RepeatedCompositeFieldContainer[LastOpening]
    def __init__(self, edition: _Optional[bytes] = ..., retry_at_ms: _Optional[int] = ..., is_held: _Optional[bool] = ..., envelope: _Optional[bytes] = ..., parts: _Optional[int] = ..., openings: _Optional[_Iterable[_Union[LastOpening, _Mapping]]] = ...) -> None: ...

class LastOpening(_message.Message):
    __slots__ = ("home", "at_ms")
    HOME_FIELD_NUMBER: _ClassVar[int]
    AT_MS_FIELD_NUMBER: _ClassVar[int]
    home: bytes
    at_ms: int
    def __init__(self, home: _Optional[bytes] = ..., at_ms: _Optional[int] = ...) -> None: ...

class TetherBook(_message.Message):
    __slots__ = ("parts", "openings")
    PARTS_FIELD_NUMBER: _ClassVar[int]
    OPENINGS_FIELD_NUMBER: _ClassVar[int]
    parts: _containers.RepeatedCompositeFieldContainer[KeptPart]
    openings: _containers.RepeatedCompositeFieldContainer[LastOpening]
    def __init__(self, parts: _Optional[_Iterable[_Union[KeptPart, _Mapping]]] = ..., openings: _Optional[_Iterable[_Union[LastOpening, _Mapping]]] = ...) -> None: ...

class KeptPart(_message.Message):
    __slots__ = ("lease", "epoch", "key_slot")
    LEASE_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    KEY_SLOT_FIELD_NUMBER: _ClassVar[int]
    lease: Lease
    epoch: int
    key_slot: int
    def __init__(self, lease: _Optional[_Union[Lease, _Mapping]] = ..., epoch: _Optional[int] = ..., key_slot: _Optional[int] = ...) -> None: ...

class LeaseFile(_message.Message):
    __slots__ = ("format", "lease", "epoch", "seed_id")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    LEASE_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    format: str
    lease: Lease
    epoch: int
    seed_id: bytes
    def __init__(self, format: _Optional[str] = ..., lease: _Optional[_Union[Lease, _Mapping]] = ..., epoch: _Optional[int] = ..., seed_id: _Optional[bytes] = ...) -> None: ...
