from seedwire.v1 import circle_pb2 as _circle_pb2
from seedwire.v1 import files_pb2 as _files_pb2
from seedwire.v1 import seed_pb2 as _seed_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class HeirsBox(_message.Message):
    __slots__ = ("plan", "names", "pieces", "content", "contact", "letter")
    PLAN_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    PIECES_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    CONTACT_FIELD_NUMBER: _ClassVar[int]
    LETTER_FIELD_NUMBER: _ClassVar[int]
    plan: _seed_pb2.Opening
    names: _containers.RepeatedScalarFieldContainer[str]
    pieces: _containers.RepeatedScalarFieldContainer[bytes]
    content: _seed_pb2.Content
    contact: _seed_pb2.Opening
    letter: bytes
    def __init__(self, plan: _Optional[_Union[_seed_pb2.Opening, _Mapping]] = ..., names: _Optional[_Iterable[str]] = ..., pieces: _Optional[_Iterable[bytes]] = ..., content: _Optional[_Union[_seed_pb2.Content, str]] = ..., contact: _Optional[_Union[_seed_pb2.Opening, _Mapping]] = ..., letter: _Optional[bytes] = ...) -> None: ...

class HeirsLetter(_message.Message):
    __slots__ = ("names", "note")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    note: _seed_pb2.Note
    def __init__(self, names: _Optional[_Iterable[str]] = ..., note: _Optional[_Union[_seed_pb2.Note, _Mapping]] = ...) -> None: ...

class PersonFile(_message.Message):
    __slots__ = ("format", "person", "checksum")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    PERSON_FIELD_NUMBER: _ClassVar[int]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    format: str
    person: _circle_pb2.Person
    checksum: str
    def __init__(self, format: _Optional[str] = ..., person: _Optional[_Union[_circle_pb2.Person, _Mapping]] = ..., checksum: _Optional[str] = ...) -> None: ...

class HeirCardFile(_message.Message):
    __slots__ = ("format", "network", "finder_key", "heirs_key", "finder_keys", "checksum")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    FINDER_KEY_FIELD_NUMBER: _ClassVar[int]
    HEIRS_KEY_FIELD_NUMBER: _ClassVar[int]
    FINDER_KEYS_FIELD_NUMBER: _ClassVar[int]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    format: str
    network: _files_pb2.NetworkFile
    finder_key: bytes
    heirs_key: bytes
    finder_keys: _containers.RepeatedScalarFieldContainer[bytes]
    checksum: str
    def __init__(self, format: _Optional[str] = ..., network: _Optional[_Union[_files_pb2.NetworkFile, _Mapping]] = ..., finder_key: _Optional[bytes] = ..., heirs_key: _Optional[bytes] = ..., finder_keys: _Optional[_Iterable[bytes]] = ..., checksum: _Optional[str] = ...) -> None: ...

class HeirInvitationFile(_message.Message):
    __slots__ = ("format", "seed_id", "recipient_key", "recipient_box")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    RECIPIENT_KEY_FIELD_NUMBER: _ClassVar[int]
    RECIPIENT_BOX_FIELD_NUMBER: _ClassVar[int]
    format: str
    seed_id: bytes
    recipient_key: bytes
    recipient_box: bytes
    def __init__(self, format: _Optional[str] = ..., seed_id: _Optional[bytes] = ..., recipient_key: _Optional[bytes] = ..., recipient_box: _Optional[bytes] = ...) -> None: ...

class HeirTicketFile(_message.Message):
    __slots__ = ("format", "invitation", "consent", "piece_box")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    INVITATION_FIELD_NUMBER: _ClassVar[int]
    CONSENT_FIELD_NUMBER: _ClassVar[int]
    PIECE_BOX_FIELD_NUMBER: _ClassVar[int]
    format: str
    invitation: HeirInvitationFile
    consent: _signed_pb2.Signed
    piece_box: bytes
    def __init__(self, format: _Optional[str] = ..., invitation: _Optional[_Union[HeirInvitationFile, _Mapping]] = ..., consent: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., piece_box: _Optional[bytes] = ...) -> None: ...
