from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Content(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    CONTENT_UNSPECIFIED: _ClassVar[Content]
    CONTENT_BYTES: _ClassVar[Content]
    CONTENT_FOLDER: _ClassVar[Content]
    CONTENT_MEMORY: _ClassVar[Content]
    CONTENT_TETHER: _ClassVar[Content]
CONTENT_UNSPECIFIED: Content
CONTENT_BYTES: Content
CONTENT_FOLDER: Content
CONTENT_MEMORY: Content
CONTENT_TETHER: Content

class Deed(_message.Message):
    __slots__ = ("owner_key", "charter_version", "threshold", "holders", "commitments", "guard_key", "guard_epoch", "tag", "time_lock_ms", "retention_ms", "resting", "descriptor_key", "contact_commitment", "owner_box", "key_box", "kin_commitment", "heirs_commitment", "heirs_box", "rests_on_spike")
    OWNER_KEY_FIELD_NUMBER: _ClassVar[int]
    CHARTER_VERSION_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    HOLDERS_FIELD_NUMBER: _ClassVar[int]
    COMMITMENTS_FIELD_NUMBER: _ClassVar[int]
    GUARD_KEY_FIELD_NUMBER: _ClassVar[int]
    GUARD_EPOCH_FIELD_NUMBER: _ClassVar[int]
    TAG_FIELD_NUMBER: _ClassVar[int]
    TIME_LOCK_MS_FIELD_NUMBER: _ClassVar[int]
    RETENTION_MS_FIELD_NUMBER: _ClassVar[int]
    RESTING_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTOR_KEY_FIELD_NUMBER: _ClassVar[int]
    CONTACT_COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    OWNER_BOX_FIELD_NUMBER: _ClassVar[int]
    KEY_BOX_FIELD_NUMBER: _ClassVar[int]
    KIN_COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    HEIRS_COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    HEIRS_BOX_FIELD_NUMBER: _ClassVar[int]
    RESTS_ON_SPIKE_FIELD_NUMBER: _ClassVar[int]
    owner_key: bytes
    charter_version: int
    threshold: int
    holders: _containers.RepeatedScalarFieldContainer[str]
    commitments: _containers.RepeatedScalarFieldContainer[bytes]
    guard_key: bytes
    guard_epoch: int
    tag: bytes
    time_lock_ms: int
    retention_ms: int
    resting: bool
    descriptor_key: bytes
    contact_commitment: bytes
    owner_box: bytes
    key_box: bytes
    kin_commitment: bytes
    heirs_commitment: bytes
    heirs_box: bytes
    rests_on_spike: bool
    def __init__(self, owner_key: _Optional[bytes] = ..., charter_version: _Optional[int] = ..., threshold: _Optional[int] = ..., holders: _Optional[_Iterable[str]] = ..., commitments: _Optional[_Iterable[bytes]] = ..., guard_key: _Optional[bytes] = ..., guard_epoch: _Optional[int] = ..., tag: _Optional[bytes] = ..., time_lock_ms: _Optional[int] = ..., retention_ms: _Optional[int] = ..., resting: _Optional[bool] = ..., descriptor_key: _Optional[bytes] = ..., contact_commitment: _Optional[bytes] = ..., owner_box: _Optional[bytes] = ..., key_box: _Optional[bytes] = ..., kin_commitment: _Optional[bytes] = ..., heirs_commitment: _Optional[bytes] = ..., heirs_box: _Optional[bytes] = ..., rests_on_spike: _Optional[bool] = ...) -> None: ...

class OwnerBox(_message.Message):
    __slots__ = ("secret", "owner_seed", "label", "content", "sealed_ms", "contact", "kin_box", "note_box")
    SECRET_FIELD_NUMBER: _ClassVar[int]
    OWNER_SEED_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    CONTENT_FIELD_NUMBER: _ClassVar[int]
    SEALED_MS_FIELD_NUMBER: _ClassVar[int]
    CONTACT_FIELD_NUMBER: _ClassVar[int]
    KIN_BOX_FIELD_NUMBER: _ClassVar[int]
    NOTE_BOX_FIELD_NUMBER: _ClassVar[int]
    secret: bytes
    owner_seed: bytes
    label: str
    content: Content
    sealed_ms: int
    contact: Opening
    kin_box: bytes
    note_box: bytes
    def __init__(self, secret: _Optional[bytes] = ..., owner_seed: _Optional[bytes] = ..., label: _Optional[str] = ..., content: _Optional[_Union[Content, str]] = ..., sealed_ms: _Optional[int] = ..., contact: _Optional[_Union[Opening, _Mapping]] = ..., kin_box: _Optional[bytes] = ..., note_box: _Optional[bytes] = ...) -> None: ...

class Opening(_message.Message):
    __slots__ = ("salt", "value")
    SALT_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    salt: bytes
    value: bytes
    def __init__(self, salt: _Optional[bytes] = ..., value: _Optional[bytes] = ...) -> None: ...

class Note(_message.Message):
    __slots__ = ("salt", "text", "text_salt", "code_boxes")
    SALT_FIELD_NUMBER: _ClassVar[int]
    TEXT_FIELD_NUMBER: _ClassVar[int]
    TEXT_SALT_FIELD_NUMBER: _ClassVar[int]
    CODE_BOXES_FIELD_NUMBER: _ClassVar[int]
    salt: bytes
    text: bytes
    text_salt: bytes
    code_boxes: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, salt: _Optional[bytes] = ..., text: _Optional[bytes] = ..., text_salt: _Optional[bytes] = ..., code_boxes: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Descriptor(_message.Message):
    __slots__ = ("seed_id", "padded_size", "piece_hashes", "size_box")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    PADDED_SIZE_FIELD_NUMBER: _ClassVar[int]
    PIECE_HASHES_FIELD_NUMBER: _ClassVar[int]
    SIZE_BOX_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    padded_size: int
    piece_hashes: bytes
    size_box: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., padded_size: _Optional[int] = ..., piece_hashes: _Optional[bytes] = ..., size_box: _Optional[bytes] = ...) -> None: ...

class Acknowledgement(_message.Message):
    __slots__ = ("node", "deed", "descriptor")
    NODE_FIELD_NUMBER: _ClassVar[int]
    DEED_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTOR_FIELD_NUMBER: _ClassVar[int]
    node: str
    deed: bytes
    descriptor: bytes
    def __init__(self, node: _Optional[str] = ..., deed: _Optional[bytes] = ..., descriptor: _Optional[bytes] = ...) -> None: ...

class Roster(_message.Message):
    __slots__ = ("number", "order", "threshold", "holders")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    HOLDERS_FIELD_NUMBER: _ClassVar[int]
    number: int
    order: bytes
    threshold: int
    holders: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, number: _Optional[int] = ..., order: _Optional[bytes] = ..., threshold: _Optional[int] = ..., holders: _Optional[_Iterable[str]] = ...) -> None: ...

class Generation(_message.Message):
    __slots__ = ("seed_id", "deed", "roster", "commitments")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    DEED_FIELD_NUMBER: _ClassVar[int]
    ROSTER_FIELD_NUMBER: _ClassVar[int]
    COMMITMENTS_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    deed: bytes
    roster: Roster
    commitments: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, seed_id: _Optional[bytes] = ..., deed: _Optional[bytes] = ..., roster: _Optional[_Union[Roster, _Mapping]] = ..., commitments: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Order(_message.Message):
    __slots__ = ("seed_id", "deed", "parent", "holders", "coordinator", "nonce")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    DEED_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    HOLDERS_FIELD_NUMBER: _ClassVar[int]
    COORDINATOR_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    deed: bytes
    parent: Roster
    holders: _containers.RepeatedScalarFieldContainer[str]
    coordinator: str
    nonce: bytes
    def __init__(self, seed_id: _Optional[bytes] = ..., deed: _Optional[bytes] = ..., parent: _Optional[_Union[Roster, _Mapping]] = ..., holders: _Optional[_Iterable[str]] = ..., coordinator: _Optional[str] = ..., nonce: _Optional[bytes] = ...) -> None: ...

class Dealing(_message.Message):
    __slots__ = ("node", "order", "commitments", "retention_left_ms", "renewal", "opened")
    NODE_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    COMMITMENTS_FIELD_NUMBER: _ClassVar[int]
    RETENTION_LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    RENEWAL_FIELD_NUMBER: _ClassVar[int]
    OPENED_FIELD_NUMBER: _ClassVar[int]
    node: str
    order: bytes
    commitments: _containers.RepeatedScalarFieldContainer[bytes]
    retention_left_ms: int
    renewal: bytes
    opened: bool
    def __init__(self, node: _Optional[str] = ..., order: _Optional[bytes] = ..., commitments: _Optional[_Iterable[bytes]] = ..., retention_left_ms: _Optional[int] = ..., renewal: _Optional[bytes] = ..., opened: _Optional[bool] = ...) -> None: ...

class Drop(_message.Message):
    __slots__ = ("seed_id", "node", "successor", "final_ms", "others")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    SUCCESSOR_FIELD_NUMBER: _ClassVar[int]
    FINAL_MS_FIELD_NUMBER: _ClassVar[int]
    OTHERS_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    node: str
    successor: Roster
    final_ms: int
    others: _containers.RepeatedCompositeFieldContainer[Roster]
    def __init__(self, seed_id: _Optional[bytes] = ..., node: _Optional[str] = ..., successor: _Optional[_Union[Roster, _Mapping]] = ..., final_ms: _Optional[int] = ..., others: _Optional[_Iterable[_Union[Roster, _Mapping]]] = ...) -> None: ...

class DormancyProof(_message.Message):
    __slots__ = ("seed_id", "node", "order", "nonce", "proof", "opened", "wall_ms", "others")
    SEED_ID_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    PROOF_FIELD_NUMBER: _ClassVar[int]
    OPENED_FIELD_NUMBER: _ClassVar[int]
    WALL_MS_FIELD_NUMBER: _ClassVar[int]
    OTHERS_FIELD_NUMBER: _ClassVar[int]
    seed_id: bytes
    node: str
    order: bytes
    nonce: bytes
    proof: bytes
    opened: bool
    wall_ms: int
    others: _containers.RepeatedCompositeFieldContainer[Roster]
    def __init__(self, seed_id: _Optional[bytes] = ..., node: _Optional[str] = ..., order: _Optional[bytes] = ..., nonce: _Optional[bytes] = ..., proof: _Optional[bytes] = ..., opened: _Optional[bool] = ..., wall_ms: _Optional[int] = ..., others: _Optional[_Iterable[_Union[Roster, _Mapping]]] = ...) -> None: ...
