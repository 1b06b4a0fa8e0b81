from seedwire.v1 import charter_pb2 as _charter_pb2
from seedwire.v1 import circle_pb2 as _circle_pb2
from seedwire.v1 import seed_pb2 as _seed_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NetworkFile(_message.Message):
    __slots__ = ("format", "id", "directory", "admission")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    ADMISSION_FIELD_NUMBER: _ClassVar[int]
    format: str
    id: str
    directory: _charter_pb2.Directory
    admission: bytes
    def __init__(self, format: _Optional[str] = ..., id: _Optional[str] = ..., directory: _Optional[_Union[_charter_pb2.Directory, _Mapping]] = ..., admission: _Optional[bytes] = ...) -> None: ...

class KeyringFile(_message.Message):
    __slots__ = ("format", "box_key", "finder_key", "guard_root", "guard_epoch", "contact_note", "note_digest", "note_box", "rest_on_spike", "rest_refused", "network", "next_index", "kin_digest", "kin_box", "heirs", "heirs_key", "heirs_letter", "heirs_card_box", "office", "finder_keys", "retired", "settings_sequence", "dismissed", "undelivered", "checksum")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    BOX_KEY_FIELD_NUMBER: _ClassVar[int]
    FINDER_KEY_FIELD_NUMBER: _ClassVar[int]
    GUARD_ROOT_FIELD_NUMBER: _ClassVar[int]
    GUARD_EPOCH_FIELD_NUMBER: _ClassVar[int]
    CONTACT_NOTE_FIELD_NUMBER: _ClassVar[int]
    NOTE_DIGEST_FIELD_NUMBER: _ClassVar[int]
    NOTE_BOX_FIELD_NUMBER: _ClassVar[int]
    REST_ON_SPIKE_FIELD_NUMBER: _ClassVar[int]
    REST_REFUSED_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    NEXT_INDEX_FIELD_NUMBER: _ClassVar[int]
    KIN_DIGEST_FIELD_NUMBER: _ClassVar[int]
    KIN_BOX_FIELD_NUMBER: _ClassVar[int]
    HEIRS_FIELD_NUMBER: _ClassVar[int]
    HEIRS_KEY_FIELD_NUMBER: _ClassVar[int]
    HEIRS_LETTER_FIELD_NUMBER: _ClassVar[int]
    HEIRS_CARD_BOX_FIELD_NUMBER: _ClassVar[int]
    OFFICE_FIELD_NUMBER: _ClassVar[int]
    FINDER_KEYS_FIELD_NUMBER: _ClassVar[int]
    RETIRED_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    DISMISSED_FIELD_NUMBER: _ClassVar[int]
    UNDELIVERED_FIELD_NUMBER: _ClassVar[int]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    format: str
    box_key: bytes
    finder_key: bytes
    guard_root: bytes
    guard_epoch: int
    contact_note: str
    note_digest: bytes
    note_box: bytes
    rest_on_spike: bool
    rest_refused: bool
    network: NetworkFile
    next_index: int
    kin_digest: bytes
    kin_box: bytes
    heirs: _circle_pb2.Plan
    heirs_key: bytes
    heirs_letter: bytes
    heirs_card_box: bytes
    office: bytes
    finder_keys: _containers.RepeatedScalarFieldContainer[bytes]
    retired: bool
    settings_sequence: int
    dismissed: _containers.RepeatedScalarFieldContainer[bytes]
    undelivered: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    checksum: str
    def __init__(self, format: _Optional[str] = ..., box_key: _Optional[bytes] = ..., finder_key: _Optional[bytes] = ..., guard_root: _Optional[bytes] = ..., guard_epoch: _Optional[int] = ..., contact_note: _Optional[str] = ..., note_digest: _Optional[bytes] = ..., note_box: _Optional[bytes] = ..., rest_on_spike: _Optional[bool] = ..., rest_refused: _Optional[bool] = ..., network: _Optional[_Union[NetworkFile, _Mapping]] = ..., next_index: _Optional[int] = ..., kin_digest: _Optional[bytes] = ..., kin_box: _Optional[bytes] = ..., heirs: _Optional[_Union[_circle_pb2.Plan, _Mapping]] = ..., heirs_key: _Optional[bytes] = ..., heirs_letter: _Optional[bytes] = ..., heirs_card_box: _Optional[bytes] = ..., office: _Optional[bytes] = ..., finder_keys: _Optional[_Iterable[bytes]] = ..., retired: _Optional[bool] = ..., settings_sequence: _Optional[int] = ..., dismissed: _Optional[_Iterable[bytes]] = ..., undelivered: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., checksum: _Optional[str] = ...) -> None: ...

class ParcelFile(_message.Message):
    __slots__ = ("format", "deed", "envelopes", "descriptor", "tag_index")
    class EnvelopesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bytes
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bytes] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    DEED_FIELD_NUMBER: _ClassVar[int]
    ENVELOPES_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    TAG_INDEX_FIELD_NUMBER: _ClassVar[int]
    format: str
    deed: _signed_pb2.Signed
    envelopes: _containers.ScalarMap[str, bytes]
    descriptor: _signed_pb2.Signed
    tag_index: int
    def __init__(self, format: _Optional[str] = ..., deed: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., envelopes: _Optional[_Mapping[str, bytes]] = ..., descriptor: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., tag_index: _Optional[int] = ...) -> None: ...

class FrozenKeysFile(_message.Message):
    __slots__ = ("format", "payload_key", "descriptor_seed", "checksum")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_KEY_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTOR_SEED_FIELD_NUMBER: _ClassVar[int]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    format: str
    payload_key: bytes
    descriptor_seed: bytes
    checksum: str
    def __init__(self, format: _Optional[str] = ..., payload_key: _Optional[bytes] = ..., descriptor_seed: _Optional[bytes] = ..., checksum: _Optional[str] = ...) -> None: ...

class InvitationFile(_message.Message):
    __slots__ = ("format", "seed_id", "recipient_key")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    RECIPIENT_KEY_FIELD_NUMBER: _ClassVar[int]
    format: str
    seed_id: bytes
    recipient_key: bytes
    def __init__(self, format: _Optional[str] = ..., seed_id: _Optional[bytes] = ..., recipient_key: _Optional[bytes] = ...) -> None: ...

class TicketFile(_message.Message):
    __slots__ = ("format", "seed_id", "consent", "content", "secret_box", "renewal")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    CONSENT_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    SECRET_BOX_FIELD_NUMBER: _ClassVar[int]
    RENEWAL_FIELD_NUMBER: _ClassVar[int]
    format: str
    seed_id: bytes
    consent: _signed_pb2.Signed
    content: _seed_pb2.Content
    secret_box: bytes
    renewal: _signed_pb2.Fact
    def __init__(self, format: _Optional[str] = ..., seed_id: _Optional[bytes] = ..., consent: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., content: _Optional[_Union[_seed_pb2.Content, str]] = ..., secret_box: _Optional[bytes] = ..., renewal: _Optional[_Union[_signed_pb2.Fact, _Mapping]] = ...) -> None: ...

class EvidenceFile(_message.Message):
    __slots__ = ("format", "network", "seed_id", "subject", "facts", "nonce", "proofs")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    FACTS_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    PROOFS_FIELD_NUMBER: _ClassVar[int]
    format: str
    network: bytes
    seed_id: bytes
    subject: _signed_pb2.Fact
    facts: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Fact]
    nonce: bytes
    proofs: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    def __init__(self, format: _Optional[str] = ..., network: _Optional[bytes] = ..., seed_id: _Optional[bytes] = ..., subject: _Optional[_Union[_signed_pb2.Fact, _Mapping]] = ..., facts: _Optional[_Iterable[_Union[_signed_pb2.Fact, _Mapping]]] = ..., nonce: _Optional[bytes] = ..., proofs: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ...) -> None: ...

class MemberFile(_message.Message):
    __slots__ = ("format", "member")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    format: str
    member: _charter_pb2.Member
    def __init__(self, format: _Optional[str] = ..., member: _Optional[_Union[_charter_pb2.Member, _Mapping]] = ...) -> None: ...

class MemberKeyFile(_message.Message):
    __slots__ = ("format", "member", "secret", "salt")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    SECRET_FIELD_NUMBER: _ClassVar[int]
    SALT_FIELD_NUMBER: _ClassVar[int]
    format: str
    member: _charter_pb2.Member
    secret: bytes
    salt: bytes
    def __init__(self, format: _Optional[str] = ..., member: _Optional[_Union[_charter_pb2.Member, _Mapping]] = ..., secret: _Optional[bytes] = ..., salt: _Optional[bytes] = ...) -> None: ...

class NodeFile(_message.Message):
    __slots__ = ("format", "node", "card", "member")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    format: str
    node: _charter_pb2.Node
    card: _signed_pb2.Signed
    member: _charter_pb2.Member
    def __init__(self, format: _Optional[str] = ..., node: _Optional[_Union[_charter_pb2.Node, _Mapping]] = ..., card: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., member: _Optional[_Union[_charter_pb2.Member, _Mapping]] = ...) -> None: ...

class IdentityFile(_message.Message):
    __slots__ = ("format", "node", "card", "signing_seed", "tls_key", "inbox_seeds")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    SIGNING_SEED_FIELD_NUMBER: _ClassVar[int]
    TLS_KEY_FIELD_NUMBER: _ClassVar[int]
    INBOX_SEEDS_FIELD_NUMBER: _ClassVar[int]
    format: str
    node: _charter_pb2.Node
    card: _signed_pb2.Signed
    signing_seed: bytes
    tls_key: str
    inbox_seeds: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, format: _Optional[str] = ..., node: _Optional[_Union[_charter_pb2.Node, _Mapping]] = ..., card: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., signing_seed: _Optional[bytes] = ..., tls_key: _Optional[str] = ..., inbox_seeds: _Optional[_Iterable[bytes]] = ...) -> None: ...
