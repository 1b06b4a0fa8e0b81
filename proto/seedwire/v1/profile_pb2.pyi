from seedwire.v1 import files_pb2 as _files_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ProfileStatement(_message.Message):
    __slots__ = ("profile", "epoch", "credential", "office", "settings", "erase_all", "go_dark", "attachment", "offer", "ticket")
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    CREDENTIAL_FIELD_NUMBER: _ClassVar[int]
    OFFICE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    ERASE_ALL_FIELD_NUMBER: _ClassVar[int]
    GO_DARK_FIELD_NUMBER: _ClassVar[int]
    ATTACHMENT_FIELD_NUMBER: _ClassVar[int]
    OFFER_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    profile: bytes
    epoch: int
    credential: _signed_pb2.Signed
    office: Office
    settings: Settings
    erase_all: EraseAll
    go_dark: GoDark
    attachment: Attachment
    offer: WakeOffer
    ticket: WakeTicket
    def __init__(self, profile: _Optional[bytes] = ..., epoch: _Optional[int] = ..., credential: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., office: _Optional[_Union[Office, _Mapping]] = ..., settings: _Optional[_Union[Settings, _Mapping]] = ..., erase_all: _Optional[_Union[EraseAll, _Mapping]] = ..., go_dark: _Optional[_Union[GoDark, _Mapping]] = ..., attachment: _Optional[_Union[Attachment, _Mapping]] = ..., offer: _Optional[_Union[WakeOffer, _Mapping]] = ..., ticket: _Optional[_Union[WakeTicket, _Mapping]] = ...) -> None: ...

class Office(_message.Message):
    __slots__ = ("key",)
    KEY_FIELD_NUMBER: _ClassVar[int]
    key: bytes
    def __init__(self, key: _Optional[bytes] = ...) -> None: ...

class Settings(_message.Message):
    __slots__ = ("sequence", "box")
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    sequence: int
    box: bytes
    def __init__(self, sequence: _Optional[int] = ..., box: _Optional[bytes] = ...) -> None: ...

class EraseAll(_message.Message):
    __slots__ = ("number", "hosts")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    HOSTS_FIELD_NUMBER: _ClassVar[int]
    number: int
    hosts: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, number: _Optional[int] = ..., hosts: _Optional[_Iterable[bytes]] = ...) -> None: ...

class GoDark(_message.Message):
    __slots__ = ("number",)
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    number: int
    def __init__(self, number: _Optional[int] = ...) -> None: ...

class Attachment(_message.Message):
    __slots__ = ("host_key", "sequence", "box", "erased", "left")
    HOST_KEY_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    ERASED_FIELD_NUMBER: _ClassVar[int]
    LEFT_FIELD_NUMBER: _ClassVar[int]
    host_key: bytes
    sequence: int
    box: bytes
    erased: int
    left: bool
    def __init__(self, host_key: _Optional[bytes] = ..., sequence: _Optional[int] = ..., box: _Optional[bytes] = ..., erased: _Optional[int] = ..., left: _Optional[bool] = ...) -> None: ...

class WakeOffer(_message.Message):
    __slots__ = ("host_key", "sequence", "box")
    HOST_KEY_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    host_key: bytes
    sequence: int
    box: bytes
    def __init__(self, host_key: _Optional[bytes] = ..., sequence: _Optional[int] = ..., box: _Optional[bytes] = ...) -> None: ...

class OfferBox(_message.Message):
    __slots__ = ("invitation", "lapses_ms", "last_order")
    INVITATION_FIELD_NUMBER: _ClassVar[int]
    LAPSES_MS_FIELD_NUMBER: _ClassVar[int]
    LAST_ORDER_FIELD_NUMBER: _ClassVar[int]
    invitation: _files_pb2.InvitationFile
    lapses_ms: int
    last_order: bytes
    def __init__(self, invitation: _Optional[_Union[_files_pb2.InvitationFile, _Mapping]] = ..., lapses_ms: _Optional[int] = ..., last_order: _Optional[bytes] = ...) -> None: ...

class WakeTicket(_message.Message):
    __slots__ = ("offer", "sequence", "box")
    OFFER_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    BOX_FIELD_NUMBER: _ClassVar[int]
    offer: bytes
    sequence: int
    box: bytes
    def __init__(self, offer: _Optional[bytes] = ..., sequence: _Optional[int] = ..., box: _Optional[bytes] = ...) -> None: ...

class ProfileRequest(_message.Message):
    __slots__ = ("profile", "statements", "admission")
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    ADMISSION_FIELD_NUMBER: _ClassVar[int]
    profile: bytes
    statements: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    admission: bytes
    def __init__(self, profile: _Optional[bytes] = ..., statements: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., admission: _Optional[bytes] = ...) -> None: ...

class ProfileResponse(_message.Message):
    __slots__ = ("edition", "statements", "wall_ms", "ready", "refusal")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    WALL_MS_FIELD_NUMBER: _ClassVar[int]
    READY_FIELD_NUMBER: _ClassVar[int]
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    statements: _containers.RepeatedCompositeFieldContainer[AgedStatement]
    wall_ms: int
    ready: bool
    refusal: str
    def __init__(self, edition: _Optional[bytes] = ..., statements: _Optional[_Iterable[_Union[AgedStatement, _Mapping]]] = ..., wall_ms: _Optional[int] = ..., ready: _Optional[bool] = ..., refusal: _Optional[str] = ...) -> None: ...

class AgedStatement(_message.Message):
    __slots__ = ("signed", "age_ms")
    SIGNED_FIELD_NUMBER: _ClassVar[int]
    AGE_MS_FIELD_NUMBER: _ClassVar[int]
    signed: _signed_pb2.Signed
    age_ms: int
    def __init__(self, signed: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., age_ms: _Optional[int] = ...) -> None: ...

class BulletinRequest(_message.Message):
    __slots__ = ("admission", "cursor")
    ADMISSION_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    admission: bytes
    cursor: bytes
    def __init__(self, admission: _Optional[bytes] = ..., cursor: _Optional[bytes] = ...) -> None: ...

class BulletinResponse(_message.Message):
    __slots__ = ("edition", "cursor", "gap", "salt", "tags")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    CURSOR_FIELD_NUMBER: _ClassVar[int]
    GAP_FIELD_NUMBER: _ClassVar[int]
    SALT_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    cursor: bytes
    gap: bool
    salt: bytes
    tags: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, edition: _Optional[bytes] = ..., cursor: _Optional[bytes] = ..., gap: _Optional[bool] = ..., salt: _Optional[bytes] = ..., tags: _Optional[_Iterable[bytes]] = ...) -> None: ...

class FiledStatement(_message.Message):
    __slots__ = ("signed", "seen_at")
    SIGNED_FIELD_NUMBER: _ClassVar[int]
    SEEN_AT_FIELD_NUMBER: _ClassVar[int]
    signed: _signed_pb2.Signed
    seen_at: int
    def __init__(self, signed: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., seen_at: _Optional[int] = ...) -> None: ...

class ProfileFile(_message.Message):
    __slots__ = ("format", "known", "waiting", "host_seed", "obeyed", "erased", "is_erasing", "is_settled", "empty_wall", "empty_counted", "erasure_begun")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    KNOWN_FIELD_NUMBER: _ClassVar[int]
    WAITING_FIELD_NUMBER: _ClassVar[int]
    HOST_SEED_FIELD_NUMBER: _ClassVar[int]
    OBEYED_FIELD_NUMBER: _ClassVar[int]
    ERASED_FIELD_NUMBER: _ClassVar[int]
    IS_ERASING_FIELD_NUMBER: _ClassVar[int]
    IS_SETTLED_FIELD_NUMBER: _ClassVar[int]
    EMPTY_WALL_FIELD_NUMBER: _ClassVar[int]
    EMPTY_COUNTED_FIELD_NUMBER: _ClassVar[int]
    ERASURE_BEGUN_FIELD_NUMBER: _ClassVar[int]
    format: str
    known: _containers.RepeatedCompositeFieldContainer[AgedStatement]
    waiting: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    host_seed: bytes
    obeyed: int
    erased: int
    is_erasing: bool
    is_settled: bool
    empty_wall: int
    empty_counted: int
    erasure_begun: int
    def __init__(self, format: _Optional[str] = ..., known: _Optional[_Iterable[_Union[AgedStatement, _Mapping]]] = ..., waiting: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., host_seed: _Optional[bytes] = ..., obeyed: _Optional[int] = ..., erased: _Optional[int] = ..., is_erasing: _Optional[bool] = ..., is_settled: _Optional[bool] = ..., empty_wall: _Optional[int] = ..., empty_counted: _Optional[int] = ..., erasure_begun: _Optional[int] = ...) -> None: ...

class BulletinFile(_message.Message):
    __slots__ = ("format", "read_at", "is_heard", "cursors", "gaps_at")
    class CursorsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    class GapsAtEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    READ_AT_FIELD_NUMBER: _ClassVar[int]
    IS_HEARD_FIELD_NUMBER: _ClassVar[int]
    CURSORS_FIELD_NUMBER: _ClassVar[int]
    GAPS_AT_FIELD_NUMBER: _ClassVar[int]
    format: str
    read_at: int
    is_heard: bool
    cursors: _containers.ScalarMap[str, bytes]
    gaps_at: _containers.ScalarMap[str, int]
    def __init__(self, format: _Optional[str] = ..., read_at: _Optional[int] = ..., is_heard: _Optional[bool] = ..., cursors: _Optional[_Mapping[str, bytes]] = ..., gaps_at: _Optional[_Mapping[str, int]] = ...) -> None: ...
