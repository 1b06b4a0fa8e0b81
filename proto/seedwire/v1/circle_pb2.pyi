from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Circle(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CIRCLE_UNSPECIFIED: _ClassVar[Circle]
    CIRCLE_KIN: _ClassVar[Circle]
    CIRCLE_HEIRS: _ClassVar[Circle]
CIRCLE_UNSPECIFIED: Circle
CIRCLE_KIN: Circle
CIRCLE_HEIRS: Circle

class Person(_message.Message):
    __slots__ = ("signing_key", "regime", "name", "box_key")
    SIGNING_KEY_FIELD_NUMBER: _ClassVar[int]
    REGIME_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    BOX_KEY_FIELD_NUMBER: _ClassVar[int]
    signing_key: bytes
    regime: str
    name: str
    box_key: bytes
    def __init__(self, signing_key: _Optional[bytes] = ..., regime: _Optional[str] = ..., name: _Optional[str] = ..., box_key: _Optional[bytes] = ...) -> None: ...

class Plan(_message.Message):
    __slots__ = ("nonce", "people", "threshold", "inactivity_ms", "piece_digests")
    NONCE_FIELD_NUMBER: _ClassVar[int]
    PEOPLE_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    INACTIVITY_MS_FIELD_NUMBER: _ClassVar[int]
    PIECE_DIGESTS_FIELD_NUMBER: _ClassVar[int]
    nonce: bytes
    people: _containers.RepeatedCompositeFieldContainer[Person]
    threshold: int
    inactivity_ms: int
    piece_digests: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, nonce: _Optional[bytes] = ..., people: _Optional[_Iterable[_Union[Person, _Mapping]]] = ..., threshold: _Optional[int] = ..., inactivity_ms: _Optional[int] = ..., piece_digests: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Appointment(_message.Message):
    __slots__ = ("seed_id", "circle", "sequence", "commitment", "box", "supersedes")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    CIRCLE_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDES_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    circle: Circle
    sequence: int
    commitment: bytes
    box: bytes
    supersedes: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, seed_id: _Optional[bytes] = ..., circle: _Optional[_Union[Circle, str]] = ..., sequence: _Optional[int] = ..., commitment: _Optional[bytes] = ..., box: _Optional[bytes] = ..., supersedes: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Dismissal(_message.Message):
    __slots__ = ("seed_id", "circle", "nonce")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    CIRCLE_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    circle: Circle
    nonce: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., circle: _Optional[_Union[Circle, str]] = ..., nonce: _Optional[bytes] = ...) -> None: ...

class Presence(_message.Message):
    __slots__ = ("seed_id", "nonce")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    nonce: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., nonce: _Optional[bytes] = ...) -> None: ...
