from seedwire.v1 import programme_pb2 as _programme_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Profile(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    PROFILE_UNSPECIFIED: _ClassVar[Profile]
    PROFILE_PRAGMATIC: _ClassVar[Profile]
    PROFILE_STRICT: _ClassVar[Profile]

class Role(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    ROLE_UNSPECIFIED: _ClassVar[Role]
    ROLE_CC: _ClassVar[Role]
    ROLE_SC: _ClassVar[Role]
    ROLE_PC: _ClassVar[Role]
    ROLE_CO: _ClassVar[Role]
PROFILE_UNSPECIFIED: Profile
PROFILE_PRAGMATIC: Profile
PROFILE_STRICT: Profile
ROLE_UNSPECIFIED: Role
ROLE_CC: Role
ROLE_SC: Role
ROLE_PC: Role
ROLE_CO: Role

class Charter(_message.Message):
    __slots__ = ("version", "nonce", "name", "sandbox", "profile", "members", "nodes", "threshold", "holders", "parameters", "admission_digest", "programme", "admissions")
    VERSION_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SANDBOX_FIELD_NUMBER: _ClassVar[int]
    PROFILE_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    THRESHOLD_FIELD_NUMBER: _ClassVar[int]
    HOLDERS_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    ADMISSION_DIGEST_FIELD_NUMBER: _ClassVar[int]
    PROGRAMME_FIELD_NUMBER: _ClassVar[int]
    ADMISSIONS_FIELD_NUMBER: _ClassVar[int]
    version: int
    nonce: bytes
    name: str
    sandbox: bool
    profile: Profile
    members: _containers.RepeatedCompositeFieldContainer[Member]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    threshold: int
    holders: int
    parameters: Parameters
    admission_digest: bytes
    programme: _programme_pb2.Programme
    admissions: _containers.RepeatedCompositeFieldContainer[Admission]
    def __init__(self, version: _Optional[int] = ..., nonce: _Optional[bytes] = ..., name: _Optional[str] = ..., sandbox: _Optional[bool] = ..., profile: _Optional[_Union[Profile, str]] = ..., members: _Optional[_Iterable[_Union[Member, _Mapping]]] = ..., nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., threshold: _Optional[int] = ..., holders: _Optional[int] = ..., parameters: _Optional[_Union[Parameters, _Mapping]] = ..., admission_digest: _Optional[bytes] = ..., programme: _Optional[_Union[_programme_pb2.Programme, _Mapping]] = ..., admissions: _Optional[_Iterable[_Union[Admission, _Mapping]]] = ...) -> None: ...

class Admission(_message.Message):
    __slots__ = ("name", "digest", "seeds", "mib")
    NAME_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SEEDS_FIELD_NUMBER: _ClassVar[int]
    MIB_FIELD_NUMBER: _ClassVar[int]
    name: str
    digest: bytes
    seeds: int
    mib: int
    def __init__(self, name: _Optional[str] = ..., digest: _Optional[bytes] = ..., seeds: _Optional[int] = ..., mib: _Optional[int] = ...) -> None: ...

class Member(_message.Message):
    __slots__ = ("name", "roles", "signing_key", "box_key", "regime")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLES_FIELD_NUMBER: _ClassVar[int]
    SIGNING_KEY_FIELD_NUMBER: _ClassVar[int]
    BOX_KEY_FIELD_NUMBER: _ClassVar[int]
    REGIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    roles: _containers.RepeatedScalarFieldContainer[Role]
    signing_key: bytes
    box_key: bytes
    regime: str
    def __init__(self, name: _Optional[str] = ..., roles: _Optional[_Iterable[_Union[Role, str]]] = ..., signing_key: _Optional[bytes] = ..., box_key: _Optional[bytes] = ..., regime: _Optional[str] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("name", "signing_key", "operator", "jurisdiction", "regime")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SIGNING_KEY_FIELD_NUMBER: _ClassVar[int]
    OPERATOR_FIELD_NUMBER: _ClassVar[int]
    JURISDICTION_FIELD_NUMBER: _ClassVar[int]
    REGIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    signing_key: bytes
    operator: str
    jurisdiction: str
    regime: str
    def __init__(self, name: _Optional[str] = ..., signing_key: _Optional[bytes] = ..., operator: _Optional[str] = ..., jurisdiction: _Optional[str] = ..., regime: _Optional[str] = ...) -> None: ...

class Parameters(_message.Message):
    __slots__ = ("harm_spike_window_ms", "harm_spike_trigger_count", "plurality_floor", "entropy_floor", "sybil_risk_max", "token_ttl_ms", "revocation_sla_ms", "metadata_budget_daily", "retention_ms", "k_anonymity_min", "dp_epsilon_max", "max_break_glass_activations", "time_lock_ms", "wake_window_ms", "attestation_ttl_ms", "harm_hold_ms", "change_delay_ms", "delegation_cooldown_ms", "break_glass_ttl_ms", "repair_after_ms", "refresh_every_ms", "clock_tolerance_ms", "heartbeat_ms", "checkpoint_every_ms", "pause_ttl_ms", "deadlock_review_ms", "strict_step", "divergence_floor", "dispersion_floor", "anchor_influence_max", "cohort_influence_max", "inbox_retention_ms")
    HARM_SPIKE_WINDOW_MS_FIELD_NUMBER: _ClassVar[int]
    HARM_SPIKE_TRIGGER_COUNT_FIELD_NUMBER: _ClassVar[int]
    PLURALITY_FLOOR_FIELD_NUMBER: _ClassVar[int]
    ENTROPY_FLOOR_FIELD_NUMBER: _ClassVar[int]
    SYBIL_RISK_MAX_FIELD_NUMBER: _ClassVar[int]
    TOKEN_TTL_MS_FIELD_NUMBER: _ClassVar[int]
    REVOCATION_SLA_MS_FIELD_NUMBER: _ClassVar[int]
    METADATA_BUDGET_DAILY_FIELD_NUMBER: _ClassVar[int]
    RETENTION_MS_FIELD_NUMBER: _ClassVar[int]
    K_ANONYMITY_MIN_FIELD_NUMBER: _ClassVar[int]
    DP_EPSILON_MAX_FIELD_NUMBER: _ClassVar[int]
    MAX_BREAK_GLASS_ACTIVATIONS_FIELD_NUMBER: _ClassVar[int]
    TIME_LOCK_MS_FIELD_NUMBER: _ClassVar[int]
    WAKE_WINDOW_MS_FIELD_NUMBER: _ClassVar[int]
    ATTESTATION_TTL_MS_FIELD_NUMBER: _ClassVar[int]
    HARM_HOLD_MS_FIELD_NUMBER: _ClassVar[int]
    CHANGE_DELAY_MS_FIELD_NUMBER: _ClassVar[int]
    DELEGATION_COOLDOWN_MS_FIELD_NUMBER: _ClassVar[int]
    BREAK_GLASS_TTL_MS_FIELD_NUMBER: _ClassVar[int]
    REPAIR_AFTER_MS_FIELD_NUMBER: _ClassVar[int]
    REFRESH_EVERY_MS_FIELD_NUMBER: _ClassVar[int]
    CLOCK_TOLERANCE_MS_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_MS_FIELD_NUMBER: _ClassVar[int]
    CHECKPOINT_EVERY_MS_FIELD_NUMBER: _ClassVar[int]
    PAUSE_TTL_MS_FIELD_NUMBER: _ClassVar[int]
    DEADLOCK_REVIEW_MS_FIELD_NUMBER: _ClassVar[int]
    STRICT_STEP_FIELD_NUMBER: _ClassVar[int]
    DIVERGENCE_FLOOR_FIELD_NUMBER: _ClassVar[int]
    DISPERSION_FLOOR_FIELD_NUMBER: _ClassVar[int]
    ANCHOR_INFLUENCE_MAX_FIELD_NUMBER: _ClassVar[int]
    COHORT_INFLUENCE_MAX_FIELD_NUMBER: _ClassVar[int]
    INBOX_RETENTION_MS_FIELD_NUMBER: _ClassVar[int]
    harm_spike_window_ms: int
    harm_spike_trigger_count: int
    plurality_floor: float
    entropy_floor: float
    sybil_risk_max: float
    token_ttl_ms: int
    revocation_sla_ms: int
    metadata_budget_daily: int
    retention_ms: int
    k_anonymity_min: int
    dp_epsilon_max: float
    max_break_glass_activations: int
    time_lock_ms: int
    wake_window_ms: int
    attestation_ttl_ms: int
    harm_hold_ms: int
    change_delay_ms: int
    delegation_cooldown_ms: int
    break_glass_ttl_ms: int
    repair_after_ms: int
    refresh_every_ms: int
    clock_tolerance_ms: int
    heartbeat_ms: int
    checkpoint_every_ms: int
    pause_ttl_ms: int
    deadlock_review_ms: int
    strict_step: int
    divergence_floor: float
    dispersion_floor: float
    anchor_influence_max: float
    cohort_influence_max: float
    inbox_retention_ms: int
    def __init__(self, harm_spike_window_ms: _Optional[int] = ..., harm_spike_trigger_count: _Optional[int] = ..., plurality_floor: _Optional[float] = ..., entropy_floor: _Optional[float] = ..., sybil_risk_max: _Optional[float] = ..., token_ttl_ms: _Optional[int] = ..., revocation_sla_ms: _Optional[int] = ..., metadata_budget_daily: _Optional[int] = ..., retention_ms: _Optional[int] = ..., k_anonymity_min: _Optional[int] = ..., dp_epsilon_max: _Optional[float] = ..., max_break_glass_activations: _Optional[int] = ..., time_lock_ms: _Optional[int] = ..., wake_window_ms: _Optional[int] = ..., attestation_ttl_ms: _Optional[int] = ..., harm_hold_ms: _Optional[int] = ..., change_delay_ms: _Optional[int] = ..., delegation_cooldown_ms: _Optional[int] = ..., break_glass_ttl_ms: _Optional[int] = ..., repair_after_ms: _Optional[int] = ..., refresh_every_ms: _Optional[int] = ..., clock_tolerance_ms: _Optional[int] = ..., heartbeat_ms: _Optional[int] = ..., checkpoint_every_ms: _Optional[int] = ..., pause_ttl_ms: _Optional[int] = ..., deadlock_review_ms: _Optional[int] = ..., strict_step: _Optional[int] = ..., divergence_floor: _Optional[float] = ..., dispersion_floor: _Optional[float] = ..., anchor_influence_max: _Optional[float] = ..., cohort_influence_max: _Optional[float] = ..., inbox_retention_ms: _Optional[int] = ...) -> None: ...

class Card(_message.Message):
    __slots__ = ("node", "serial", "address", "peer_address", "certificate", "inbox_key", "leaving")
    NODE_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    PEER_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_FIELD_NUMBER: _ClassVar[int]
    INBOX_KEY_FIELD_NUMBER: _ClassVar[int]
    LEAVING_FIELD_NUMBER: _ClassVar[int]
    node: str
    serial: int
    address: str
    peer_address: str
    certificate: str
    inbox_key: bytes
    leaving: bool
    def __init__(self, node: _Optional[str] = ..., serial: _Optional[int] = ..., address: _Optional[str] = ..., peer_address: _Optional[str] = ..., certificate: _Optional[str] = ..., inbox_key: _Optional[bytes] = ..., leaving: _Optional[bool] = ...) -> None: ...

class Directory(_message.Message):
    __slots__ = ("founding", "cards", "amendments")
    FOUNDING_FIELD_NUMBER: _ClassVar[int]
    CARDS_FIELD_NUMBER: _ClassVar[int]
    AMENDMENTS_FIELD_NUMBER: _ClassVar[int]
    founding: bytes
    cards: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    amendments: _containers.RepeatedCompositeFieldContainer[CertifiedAmendment]
    def __init__(self, founding: _Optional[bytes] = ..., cards: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., amendments: _Optional[_Iterable[_Union[CertifiedAmendment, _Mapping]]] = ...) -> None: ...

class CertifiedAmendment(_message.Message):
    __slots__ = ("motion", "assents", "node_votes", "cuts")
    MOTION_FIELD_NUMBER: _ClassVar[int]
    ASSENTS_FIELD_NUMBER: _ClassVar[int]
    NODE_VOTES_FIELD_NUMBER: _ClassVar[int]
    CUTS_FIELD_NUMBER: _ClassVar[int]
    motion: _signed_pb2.Signed
    assents: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    node_votes: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    cuts: _containers.RepeatedCompositeFieldContainer[Cut]
    def __init__(self, motion: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., assents: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., node_votes: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., cuts: _Optional[_Iterable[_Union[Cut, _Mapping]]] = ...) -> None: ...

class Cut(_message.Message):
    __slots__ = ("member", "at")
    MEMBER_FIELD_NUMBER: _ClassVar[int]
    AT_FIELD_NUMBER: _ClassVar[int]
    member: int
    at: int
    def __init__(self, member: _Optional[int] = ..., at: _Optional[int] = ...) -> None: ...
