from seedwire.v1 import programme_pb2 as _programme_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Pass(_message.Message):
    __slots__ = ("cohort", "member_key")
    COHORT_FIELD_NUMBER: _ClassVar[int]
    MEMBER_KEY_FIELD_NUMBER: _ClassVar[int]
    cohort: str
    member_key: bytes
    def __init__(self, cohort: _Optional[str] = ..., member_key: _Optional[bytes] = ...) -> None: ...

class Trail(_message.Message):
    __slots__ = ("epoch", "topic", "cohort", "anchor_key", "anchor_tag", "sequence", "consent_expires_ms", "category", "vector", "withdrawn", "issuers")
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    COHORT_FIELD_NUMBER: _ClassVar[int]
    ANCHOR_KEY_FIELD_NUMBER: _ClassVar[int]
    ANCHOR_TAG_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    CONSENT_EXPIRES_MS_FIELD_NUMBER: _ClassVar[int]
    CATEGORY_FIELD_NUMBER: _ClassVar[int]
    VECTOR_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWN_FIELD_NUMBER: _ClassVar[int]
    ISSUERS_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    topic: str
    cohort: str
    anchor_key: bytes
    anchor_tag: bytes
    sequence: int
    consent_expires_ms: int
    category: int
    vector: Vector
    withdrawn: bool
    issuers: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, epoch: _Optional[int] = ..., topic: _Optional[str] = ..., cohort: _Optional[str] = ..., anchor_key: _Optional[bytes] = ..., anchor_tag: _Optional[bytes] = ..., sequence: _Optional[int] = ..., consent_expires_ms: _Optional[int] = ..., category: _Optional[int] = ..., vector: _Optional[_Union[Vector, _Mapping]] = ..., withdrawn: _Optional[bool] = ..., issuers: _Optional[_Iterable[int]] = ...) -> None: ...

class Vector(_message.Message):
    __slots__ = ("values",)
    VALUES_FIELD_NUMBER: _ClassVar[int]
    values: _containers.RepeatedScalarFieldContainer[float]
    def __init__(self, values: _Optional[_Iterable[float]] = ...) -> None: ...

class ResidueRequest(_message.Message):
    __slots__ = ("epoch",)
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    epoch: int
    def __init__(self, epoch: _Optional[int] = ...) -> None: ...

class ResidueResponse(_message.Message):
    __slots__ = ("edition", "residue", "testimonies")
    EDITION_FIELD_NUMBER: _ClassVar[int]
    RESIDUE_FIELD_NUMBER: _ClassVar[int]
    TESTIMONIES_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    residue: _signed_pb2.Signed
    testimonies: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    def __init__(self, edition: _Optional[bytes] = ..., residue: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., testimonies: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ...) -> None: ...

class Residue(_message.Message):
    __slots__ = ("node", "epoch", "epsilon_max", "findings")
    NODE_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    EPSILON_MAX_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    node: str
    epoch: int
    epsilon_max: float
    findings: _containers.RepeatedCompositeFieldContainer[Finding]
    def __init__(self, node: _Optional[str] = ..., epoch: _Optional[int] = ..., epsilon_max: _Optional[float] = ..., findings: _Optional[_Iterable[_Union[Finding, _Mapping]]] = ...) -> None: ...

class Finding(_message.Message):
    __slots__ = ("topic", "factors", "epsilon", "plurality", "withheld", "figures")
    class FactorsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: bool
        def __init__(self, key: _Optional[str] = ..., value: _Optional[bool] = ...) -> None: ...
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    FACTORS_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    PLURALITY_FIELD_NUMBER: _ClassVar[int]
    WITHHELD_FIELD_NUMBER: _ClassVar[int]
    FIGURES_FIELD_NUMBER: _ClassVar[int]
    topic: str
    factors: _containers.ScalarMap[str, bool]
    epsilon: float
    plurality: float
    withheld: str
    figures: _containers.RepeatedCompositeFieldContainer[Figure]
    def __init__(self, topic: _Optional[str] = ..., factors: _Optional[_Mapping[str, bool]] = ..., epsilon: _Optional[float] = ..., plurality: _Optional[float] = ..., withheld: _Optional[str] = ..., figures: _Optional[_Iterable[_Union[Figure, _Mapping]]] = ...) -> None: ...

class Figure(_message.Message):
    __slots__ = ("kind", "name", "value", "error")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    value: float
    error: float
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., value: _Optional[float] = ..., error: _Optional[float] = ...) -> None: ...

class EpochTerms(_message.Message):
    __slots__ = ("number", "programme", "opened_at", "weights", "key_slot", "epsilon_max", "issuers")
    class WeightsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    PROGRAMME_FIELD_NUMBER: _ClassVar[int]
    OPENED_AT_FIELD_NUMBER: _ClassVar[int]
    WEIGHTS_FIELD_NUMBER: _ClassVar[int]
    KEY_SLOT_FIELD_NUMBER: _ClassVar[int]
    EPSILON_MAX_FIELD_NUMBER: _ClassVar[int]
    ISSUERS_FIELD_NUMBER: _ClassVar[int]
    number: int
    programme: _programme_pb2.Programme
    opened_at: int
    weights: _containers.ScalarMap[str, int]
    key_slot: int
    epsilon_max: float
    issuers: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, number: _Optional[int] = ..., programme: _Optional[_Union[_programme_pb2.Programme, _Mapping]] = ..., opened_at: _Optional[int] = ..., weights: _Optional[_Mapping[str, int]] = ..., key_slot: _Optional[int] = ..., epsilon_max: _Optional[float] = ..., issuers: _Optional[_Iterable[str]] = ...) -> None: ...

class KeptTrail(_message.Message):
    __slots__ = ("cohort", "slot", "sequence", "steps")
    COHORT_FIELD_NUMBER: _ClassVar[int]
    SLOT_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    cohort: str
    slot: int
    sequence: int
    steps: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, cohort: _Optional[str] = ..., slot: _Optional[int] = ..., sequence: _Optional[int] = ..., steps: _Optional[_Iterable[int]] = ...) -> None: ...

class PassFile(_message.Message):
    __slots__ = ("format", "sponsorship")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    SPONSORSHIP_FIELD_NUMBER: _ClassVar[int]
    format: str
    sponsorship: _signed_pb2.Signed
    def __init__(self, format: _Optional[str] = ..., sponsorship: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class ContributionsFile(_message.Message):
    __slots__ = ("format", "checksum", "budget", "charges", "anchors")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    CHECKSUM_FIELD_NUMBER: _ClassVar[int]
    BUDGET_FIELD_NUMBER: _ClassVar[int]
    CHARGES_FIELD_NUMBER: _ClassVar[int]
    ANCHORS_FIELD_NUMBER: _ClassVar[int]
    format: str
    checksum: str
    budget: float
    charges: _containers.RepeatedCompositeFieldContainer[Charge]
    anchors: _containers.RepeatedCompositeFieldContainer[HeldAnchor]
    def __init__(self, format: _Optional[str] = ..., checksum: _Optional[str] = ..., budget: _Optional[float] = ..., charges: _Optional[_Iterable[_Union[Charge, _Mapping]]] = ..., anchors: _Optional[_Iterable[_Union[HeldAnchor, _Mapping]]] = ...) -> None: ...

class Charge(_message.Message):
    __slots__ = ("opening", "topic", "epsilon", "at_ms")
    OPENING_FIELD_NUMBER: _ClassVar[int]
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    EPSILON_FIELD_NUMBER: _ClassVar[int]
    AT_MS_FIELD_NUMBER: _ClassVar[int]
    opening: bytes
    topic: str
    epsilon: float
    at_ms: int
    def __init__(self, opening: _Optional[bytes] = ..., topic: _Optional[str] = ..., epsilon: _Optional[float] = ..., at_ms: _Optional[int] = ...) -> None: ...

class HeldAnchor(_message.Message):
    __slots__ = ("topic", "collector", "epoch", "opening", "cohort", "seed", "tags", "sequence", "state", "relay", "ticket", "reply_key", "trail", "posted_ms")
    class TagsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: int
        value: bytes
        def __init__(self, key: _Optional[int] = ..., value: _Optional[bytes] = ...) -> None: ...
    TOPIC_FIELD_NUMBER: _ClassVar[int]
    COLLECTOR_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    OPENING_FIELD_NUMBER: _ClassVar[int]
    COHORT_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    TAGS_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    RELAY_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    REPLY_KEY_FIELD_NUMBER: _ClassVar[int]
    TRAIL_FIELD_NUMBER: _ClassVar[int]
    POSTED_MS_FIELD_NUMBER: _ClassVar[int]
    topic: str
    collector: str
    epoch: int
    opening: bytes
    cohort: str
    seed: bytes
    tags: _containers.ScalarMap[int, bytes]
    sequence: int
    state: str
    relay: str
    ticket: str
    reply_key: bytes
    trail: bytes
    posted_ms: int
    def __init__(self, topic: _Optional[str] = ..., collector: _Optional[str] = ..., epoch: _Optional[int] = ..., opening: _Optional[bytes] = ..., cohort: _Optional[str] = ..., seed: _Optional[bytes] = ..., tags: _Optional[_Mapping[int, bytes]] = ..., sequence: _Optional[int] = ..., state: _Optional[str] = ..., relay: _Optional[str] = ..., ticket: _Optional[str] = ..., reply_key: _Optional[bytes] = ..., trail: _Optional[bytes] = ..., posted_ms: _Optional[int] = ...) -> None: ...
