from seedwire.v1 import node_pb2 as _node_pb2
from seedwire.v1 import programme_pb2 as _programme_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class EpochOpening(_message.Message):
    __slots__ = ("node", "epoch", "programme", "epsilon", "box_key", "issuers")
    NODE_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    PROGRAMME_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    BOX_KEY_FIELD_NUMBER: _ClassVar[int]
    ISSUERS_FIELD_NUMBER: _ClassVar[int]
    node: str
    epoch: int
    programme: _programme_pb2.Programme
    epsilon: float
    box_key: bytes
    issuers: _containers.RepeatedCompositeFieldContainer[Issuer]
    def __init__(self, node: _Optional[str] = ..., epoch: _Optional[int] = ..., programme: _Optional[_Union[_programme_pb2.Programme, _Mapping]] = ..., epsilon: _Optional[float] = ..., box_key: _Optional[bytes] = ..., issuers: _Optional[_Iterable[_Union[Issuer, _Mapping]]] = ...) -> None: ...

class Issuer(_message.Message):
    __slots__ = ("node", "keys")
    NODE_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    node: str
    keys: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, node: _Optional[str] = ..., keys: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Testimony(_message.Message):
    __slots__ = ("node", "digests")
    NODE_FIELD_NUMBER: _ClassVar[int]
    DIGESTS_FIELD_NUMBER: _ClassVar[int]
    node: str
    digests: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, node: _Optional[str] = ..., digests: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Witnessed(_message.Message):
    __slots__ = ("signed", "testimonies")
    SIGNED_FIELD_NUMBER: _ClassVar[int]
    TESTIMONIES_FIELD_NUMBER: _ClassVar[int]
    signed: _signed_pb2.Signed
    testimonies: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    def __init__(self, signed: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., testimonies: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ...) -> None: ...

class EpochRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class EpochResponse(_message.Message):
    __slots__ = ("edition", "opening", "wall_ms")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    WALL_MS_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    opening: Witnessed
    wall_ms: int
    def __init__(self, edition: _Optional[bytes] = ..., opening: _Optional[_Union[Witnessed, _Mapping]] = ..., wall_ms: _Optional[int] = ...) -> None: ...

class Letter(_message.Message):
    __slots__ = ("reply_key", "content")
    REPLY_KEY_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    reply_key: bytes
    content: _signed_pb2.Signed
    def __init__(self, reply_key: _Optional[bytes] = ..., content: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("failure", "receipt", "evaluated")
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    EVALUATED_FIELD_NUMBER: _ClassVar[int]
    failure: _node_pb2.Failure
    receipt: _signed_pb2.Signed
    evaluated: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, failure: _Optional[_Union[_node_pb2.Failure, _Mapping]] = ..., receipt: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., evaluated: _Optional[_Iterable[bytes]] = ...) -> None: ...

class AnchorClaim(_message.Message):
    __slots__ = ("sponsorship", "opening", "blinded")
    SPONSORSHIP_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    BLINDED_FIELD_NUMBER: _ClassVar[int]
    sponsorship: _signed_pb2.Signed
    opening: bytes
    blinded: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, sponsorship: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., opening: _Optional[bytes] = ..., blinded: _Optional[_Iterable[bytes]] = ...) -> None: ...

class TrailReceipt(_message.Message):
    __slots__ = ("node", "trail", "stands", "sequence")
    NODE_FIELD_NUMBER: _ClassVar[int]
    TRAIL_FIELD_NUMBER: _ClassVar[int]
    STANDS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    node: str
    trail: bytes
    stands: bool
    sequence: int
    def __init__(self, node: _Optional[str] = ..., trail: _Optional[bytes] = ..., stands: _Optional[bool] = ..., sequence: _Optional[int] = ...) -> None: ...

class ForwardRequest(_message.Message):
    __slots__ = ("admission", "issuer", "letter")
    ADMISSION_FIELD_NUMBER: _ClassVar[int]
    ISSUER_FIELD_NUMBER: _ClassVar[int]
    LETTER_FIELD_NUMBER: _ClassVar[int]
    admission: bytes
    issuer: str
    letter: bytes
    def __init__(self, admission: _Optional[bytes] = ..., issuer: _Optional[str] = ..., letter: _Optional[bytes] = ...) -> None: ...

class ForwardResponse(_message.Message):
    __slots__ = ("reply",)
    REPLY_FIELD_NUMBER: _ClassVar[int]
    reply: bytes
    def __init__(self, reply: _Optional[bytes] = ...) -> None: ...

class IssueRequest(_message.Message):
    __slots__ = ("letter",)
    LETTER_FIELD_NUMBER: _ClassVar[int]
    letter: bytes
    def __init__(self, letter: _Optional[bytes] = ...) -> None: ...

class IssueResponse(_message.Message):
    __slots__ = ("reply",)
    REPLY_FIELD_NUMBER: _ClassVar[int]
    reply: bytes
    def __init__(self, reply: _Optional[bytes] = ...) -> None: ...

class PostRequest(_message.Message):
    __slots__ = ("admission", "opening", "letter", "consent_expires_ms", "after")
    ADMISSION_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    LETTER_FIELD_NUMBER: _ClassVar[int]
    CONSENT_EXPIRES_MS_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    admission: bytes
    opening: bytes
    letter: bytes
    consent_expires_ms: int
    after: str
    def __init__(self, admission: _Optional[bytes] = ..., opening: _Optional[bytes] = ..., letter: _Optional[bytes] = ..., consent_expires_ms: _Optional[int] = ..., after: _Optional[str] = ...) -> None: ...

class PostResponse(_message.Message):
    __slots__ = ("ticket",)
    TICKET_FIELD_NUMBER: _ClassVar[int]
    ticket: str
    def __init__(self, ticket: _Optional[str] = ...) -> None: ...

class RedeemRequest(_message.Message):
    __slots__ = ("ticket",)
    TICKET_FIELD_NUMBER: _ClassVar[int]
    ticket: str
    def __init__(self, ticket: _Optional[str] = ...) -> None: ...

class RedeemResponse(_message.Message):
    __slots__ = ("reply", "waiting")
    REPLY_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    reply: bytes
    waiting: bool
    def __init__(self, reply: _Optional[bytes] = ..., waiting: _Optional[bool] = ...) -> None: ...

class WitnessOpeningRequest(_message.Message):
    __slots__ = ("opening", "issuer_secret")
    OPENING_FIELD_NUMBER: _ClassVar[int]
    ISSUER_SECRET_FIELD_NUMBER: _ClassVar[int]
    opening: Witnessed
    issuer_secret: bytes
    def __init__(self, opening: _Optional[_Union[Witnessed, _Mapping]] = ..., issuer_secret: _Optional[bytes] = ...) -> None: ...

class WitnessOpeningResponse(_message.Message):
    __slots__ = ("testimony", "held")
    TESTIMONY_FIELD_NUMBER: _ClassVar[int]
    HELD_FIELD_NUMBER: _ClassVar[int]
    testimony: _signed_pb2.Signed
    held: _signed_pb2.Signed
    def __init__(self, testimony: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., held: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class WitnessReleaseRequest(_message.Message):
    __slots__ = ("epoch", "digests")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    DIGESTS_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    digests: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, epoch: _Optional[int] = ..., digests: _Optional[_Iterable[bytes]] = ...) -> None: ...

class WitnessReleaseResponse(_message.Message):
    __slots__ = ("testimony",)
    TESTIMONY_FIELD_NUMBER: _ClassVar[int]
    testimony: _signed_pb2.Signed
    def __init__(self, testimony: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class CollectRequest(_message.Message):
    __slots__ = ("opening", "cursor", "replies", "closing", "saved_ms")
    class RepliesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    OPENING_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    REPLIES_FIELD_NUMBER: _ClassVar[int]
    CLOSING_FIELD_NUMBER: _ClassVar[int]
    SAVED_MS_FIELD_NUMBER: _ClassVar[int]
    opening: bytes
    cursor: str
    replies: _containers.ScalarMap[str, bytes]
    closing: bool
    saved_ms: int
    def __init__(self, opening: _Optional[bytes] = ..., cursor: _Optional[str] = ..., replies: _Optional[_Mapping[str, bytes]] = ..., closing: _Optional[bool] = ..., saved_ms: _Optional[int] = ...) -> None: ...

class CollectResponse(_message.Message):
    __slots__ = ("letters", "cursor", "saved_ms")
    LETTERS_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    SAVED_MS_FIELD_NUMBER: _ClassVar[int]
    letters: _containers.RepeatedCompositeFieldContainer[HeldLetter]
    cursor: str
    saved_ms: int
    def __init__(self, letters: _Optional[_Iterable[_Union[HeldLetter, _Mapping]]] = ..., cursor: _Optional[str] = ..., saved_ms: _Optional[int] = ...) -> None: ...

class HeldLetter(_message.Message):
    __slots__ = ("ticket", "letter", "age_ms")
    TICKET_FIELD_NUMBER: _ClassVar[int]
    LETTER_FIELD_NUMBER: _ClassVar[int]
    AGE_MS_FIELD_NUMBER: _ClassVar[int]
    ticket: str
    letter: bytes
    age_ms: int
    def __init__(self, ticket: _Optional[str] = ..., letter: _Optional[bytes] = ..., age_ms: _Optional[int] = ...) -> None: ...

class KeptOpening(_message.Message):
    __slots__ = ("opening", "odometer", "wall_ms", "key_slot")
    OPENING_FIELD_NUMBER: _ClassVar[int]
    ODOMETER_FIELD_NUMBER: _ClassVar[int]
    WALL_MS_FIELD_NUMBER: _ClassVar[int]
    KEY_SLOT_FIELD_NUMBER: _ClassVar[int]
    opening: Witnessed
    odometer: int
    wall_ms: int
    key_slot: int
    def __init__(self, opening: _Optional[_Union[Witnessed, _Mapping]] = ..., odometer: _Optional[int] = ..., wall_ms: _Optional[int] = ..., key_slot: _Optional[int] = ...) -> None: ...

class KeptRelease(_message.Message):
    __slots__ = ("whole", "withheld", "testimonies")
    WHOLE_FIELD_NUMBER: _ClassVar[int]
    WITHHELD_FIELD_NUMBER: _ClassVar[int]
    TESTIMONIES_FIELD_NUMBER: _ClassVar[int]
    whole: _signed_pb2.Signed
    withheld: _signed_pb2.Signed
    testimonies: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    def __init__(self, whole: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., withheld: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., testimonies: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ...) -> None: ...
