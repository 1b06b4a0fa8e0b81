from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Kind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    KIND_UNSPECIFIED: _ClassVar[Kind]
    KIND_DEED: _ClassVar[Kind]
    KIND_DESCRIPTOR: _ClassVar[Kind]
    KIND_HOLD: _ClassVar[Kind]
    KIND_REVOCATION: _ClassVar[Kind]
    KIND_ERASURE: _ClassVar[Kind]
    KIND_RECEIPT: _ClassVar[Kind]
    KIND_REQUEST: _ClassVar[Kind]
    KIND_VOTE: _ClassVar[Kind]
    KIND_RENEWAL: _ClassVar[Kind]
    KIND_RETIREMENT: _ClassVar[Kind]
    KIND_GENERATION: _ClassVar[Kind]
    KIND_DROP: _ClassVar[Kind]
    KIND_APPOINTMENT: _ClassVar[Kind]
    KIND_DISMISSAL: _ClassVar[Kind]
    KIND_PRESENCE: _ClassVar[Kind]
    KIND_FINDING: _ClassVar[Kind]
    KIND_NOTES: _ClassVar[Kind]
    KIND_STUB: _ClassVar[Kind]
KIND_UNSPECIFIED: Kind
KIND_DEED: Kind
KIND_DESCRIPTOR: Kind
KIND_HOLD: Kind
KIND_REVOCATION: Kind
KIND_ERASURE: Kind
KIND_RECEIPT: Kind
KIND_REQUEST: Kind
KIND_VOTE: Kind
KIND_RENEWAL: Kind
KIND_RETIREMENT: Kind
KIND_GENERATION: Kind
KIND_DROP: Kind
KIND_APPOINTMENT: Kind
KIND_DISMISSAL: Kind
KIND_PRESENCE: Kind
KIND_FINDING: Kind
KIND_NOTES: Kind
KIND_STUB: Kind

class Signed(_message.Message):
    __slots__ = ("body", "signatures")
    BODY_FIELD_NUMBER: _ClassVar[int]
    SIGNATURES_FIELD_NUMBER: _ClassVar[int]
    body: bytes
    signatures: _containers.RepeatedCompositeFieldContainer[Signature]
    def __init__(self, body: _Optional[bytes] = ..., signatures: _Optional[_Iterable[_Union[Signature, _Mapping]]] = ...) -> None: ...

class Signature(_message.Message):
    __slots__ = ("key", "value")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: bytes
    value: bytes
    def __init__(self, key: _Optional[bytes] = ..., value: _Optional[bytes] = ...) -> None: ...

class Fact(_message.Message):
    __slots__ = ("kind", "signed")
    KIND_FIELD_NUMBER: _ClassVar[int]
    SIGNED_FIELD_NUMBER: _ClassVar[int]
    kind: Kind
    signed: Signed
    def __init__(self, kind: _Optional[_Union[Kind, str]] = ..., signed: _Optional[_Union[Signed, _Mapping]] = ...) -> None: ...
