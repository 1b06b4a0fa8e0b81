from seedwire.v1 import seed_pb2 as _seed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Hold(_message.Message):
    __slots__ = ("seed_id", "nonce")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    nonce: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., nonce: _Optional[bytes] = ...) -> None: ...

class Revocation(_message.Message):
    __slots__ = ("seed_id", "nonce")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    nonce: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., nonce: _Optional[bytes] = ...) -> None: ...

class Erasure(_message.Message):
    __slots__ = ("owner_key", "tag", "roster")
    OWNER_KEY_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    ROSTER_FIELD_NUMBER: _ClassVar[int]
    owner_key: bytes
    tag: bytes
    roster: _seed_pb2.Roster
    def __init__(self, owner_key: _Optional[bytes] = ..., tag: _Optional[bytes] = ..., roster: _Optional[_Union[_seed_pb2.Roster, _Mapping]] = ...) -> None: ...

class Renewal(_message.Message):
    __slots__ = ("seed_id", "sequence", "retention_ms", "rest", "rests_on_spike", "supersedes")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    RETENTION_MS_FIELD_NUMBER: _ClassVar[int]
    REST_FIELD_NUMBER: _ClassVar[int]
    RESTS_ON_SPIKE_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDES_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    sequence: int
    retention_ms: int
    rest: bool
    rests_on_spike: bool
    supersedes: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, seed_id: _Optional[bytes] = ..., sequence: _Optional[int] = ..., retention_ms: _Optional[int] = ..., rest: _Optional[bool] = ..., rests_on_spike: _Optional[bool] = ..., supersedes: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Retirement(_message.Message):
    __slots__ = ("seed_id", "guard_key", "guard_epoch")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    GUARD_KEY_FIELD_NUMBER: _ClassVar[int]
    GUARD_EPOCH_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    guard_key: bytes
    guard_epoch: int
    def __init__(self, seed_id: _Optional[bytes] = ..., guard_key: _Optional[bytes] = ..., guard_epoch: _Optional[int] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("seed_id", "statement", "node", "via", "wall_ms", "released", "rosters", "final_ms")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    STATEMENT_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    VIA_FIELD_NUMBER: _ClassVar[int]
    WALL_MS_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    ROSTERS_FIELD_NUMBER: _ClassVar[int]
    FINAL_MS_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    statement: bytes
    node: str
    via: str
    wall_ms: int
    released: bool
    rosters: _containers.RepeatedCompositeFieldContainer[_seed_pb2.Roster]
    final_ms: int
    def __init__(self, seed_id: _Optional[bytes] = ..., statement: _Optional[bytes] = ..., node: _Optional[str] = ..., via: _Optional[str] = ..., wall_ms: _Optional[int] = ..., released: _Optional[bool] = ..., rosters: _Optional[_Iterable[_Union[_seed_pb2.Roster, _Mapping]]] = ..., final_ms: _Optional[int] = ...) -> None: ...
