from seedwire.v1 import circle_pb2 as _circle_pb2
from seedwire.v1 import seed_pb2 as _seed_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Verdict(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    VERDICT_UNSPECIFIED: _ClassVar[Verdict]
    VERDICT_APPROVE: _ClassVar[Verdict]
    VERDICT_ATTEST: _ClassVar[Verdict]
    VERDICT_DECLINE: _ClassVar[Verdict]
    VERDICT_UNSURE: _ClassVar[Verdict]
    VERDICT_LIFT: _ClassVar[Verdict]
VERDICT_UNSPECIFIED: Verdict
VERDICT_APPROVE: Verdict
VERDICT_ATTEST: Verdict
VERDICT_DECLINE: Verdict
VERDICT_UNSURE: Verdict
VERDICT_LIFT: Verdict

class Request(_message.Message):
    __slots__ = ("seed_id", "deed", "nonce", "supersedes", "contact_notes", "circle", "plan")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    DEED_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDES_FIELD_NUMBER: _ClassVar[int]
    CONTACT_NOTES_FIELD_NUMBER: _ClassVar[int]
    CIRCLE_FIELD_NUMBER: _ClassVar[int]
    PLAN_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    deed: bytes
    nonce: bytes
    supersedes: _containers.RepeatedScalarFieldContainer[bytes]
    contact_notes: _containers.RepeatedCompositeFieldContainer[NoteBox]
    circle: _circle_pb2.Circle
    plan: _seed_pb2.Opening
    def __init__(self, seed_id: _Optional[bytes] = ..., deed: _Optional[bytes] = ..., nonce: _Optional[bytes] = ..., supersedes: _Optional[_Iterable[bytes]] = ..., contact_notes: _Optional[_Iterable[_Union[NoteBox, _Mapping]]] = ..., circle: _Optional[_Union[_circle_pb2.Circle, str]] = ..., plan: _Optional[_Union[_seed_pb2.Opening, _Mapping]] = ...) -> None: ...

class NoteBox(_message.Message):
    __slots__ = ("member", "box")
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    member: str
    box: bytes
    def __init__(self, member: _Optional[str] = ..., box: _Optional[bytes] = ...) -> None: ...

class Notes(_message.Message):
    __slots__ = ("seed_id", "issued_ms", "boxes", "commitment", "owner_box")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    BOXES_FIELD_NUMBER: _ClassVar[int]
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    OWNER_BOX_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    issued_ms: int
    boxes: _containers.RepeatedCompositeFieldContainer[NoteBox]
    commitment: bytes
    owner_box: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., issued_ms: _Optional[int] = ..., boxes: _Optional[_Iterable[_Union[NoteBox, _Mapping]]] = ..., commitment: _Optional[bytes] = ..., owner_box: _Optional[bytes] = ...) -> None: ...

class Vote(_message.Message):
    __slots__ = ("subject", "voter_key", "verdict", "issued_ms", "expires_ms")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    VOTER_KEY_FIELD_NUMBER: _ClassVar[int]
    VERDICT_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_MS_FIELD_NUMBER: _ClassVar[int]
    subject: bytes
    voter_key: bytes
    verdict: Verdict
    issued_ms: int
    expires_ms: int
    def __init__(self, subject: _Optional[bytes] = ..., voter_key: _Optional[bytes] = ..., verdict: _Optional[_Union[Verdict, str]] = ..., issued_ms: _Optional[int] = ..., expires_ms: _Optional[int] = ...) -> None: ...

class CoercionFinding(_message.Message):
    __slots__ = ("node", "decline", "request")
    NODE_FIELD_NUMBER: _ClassVar[int]
    DECLINE_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    node: str
    decline: _signed_pb2.Signed
    request: bytes
    def __init__(self, node: _Optional[str] = ..., decline: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., request: _Optional[bytes] = ...) -> None: ...

class Consent(_message.Message):
    __slots__ = ("request", "recipient_key", "issued_ms", "expires_ms")
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    RECIPIENT_KEY_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    EXPIRES_MS_FIELD_NUMBER: _ClassVar[int]
    request: bytes
    recipient_key: bytes
    issued_ms: int
    expires_ms: int
    def __init__(self, request: _Optional[bytes] = ..., recipient_key: _Optional[bytes] = ..., issued_ms: _Optional[int] = ..., expires_ms: _Optional[int] = ...) -> None: ...

class Inquiry(_message.Message):
    __slots__ = ("node", "asker_key", "issued_ms", "valid_ms")
    NODE_FIELD_NUMBER: _ClassVar[int]
    ASKER_KEY_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    VALID_MS_FIELD_NUMBER: _ClassVar[int]
    node: str
    asker_key: bytes
    issued_ms: int
    valid_ms: int
    def __init__(self, node: _Optional[str] = ..., asker_key: _Optional[bytes] = ..., issued_ms: _Optional[int] = ..., valid_ms: _Optional[int] = ...) -> None: ...
