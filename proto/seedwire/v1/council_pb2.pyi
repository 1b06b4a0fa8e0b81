from seedwire.v1 import charter_pb2 as _charter_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Emergency(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    EMERGENCY_UNSPECIFIED: _ClassVar[Emergency]
    EMERGENCY_SAFETY: _ClassVar[Emergency]
    EMERGENCY_PRIVACY: _ClassVar[Emergency]
    EMERGENCY_INTEGRITY: _ClassVar[Emergency]
    EMERGENCY_AVAILABILITY: _ClassVar[Emergency]

class Measure(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    MEASURE_UNSPECIFIED: _ClassVar[Measure]
    MEASURE_ROTATE: _ClassVar[Measure]
    MEASURE_FREEZE: _ClassVar[Measure]
    MEASURE_REDISTRIBUTE: _ClassVar[Measure]
    MEASURE_STABILISE: _ClassVar[Measure]

class Stance(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    STANCE_UNSPECIFIED: _ClassVar[Stance]
    STANCE_APPROVE: _ClassVar[Stance]
    STANCE_DECLINE: _ClassVar[Stance]
    STANCE_ACTIVATE: _ClassVar[Stance]
EMERGENCY_UNSPECIFIED: Emergency
EMERGENCY_SAFETY: Emergency
EMERGENCY_PRIVACY: Emergency
EMERGENCY_INTEGRITY: Emergency
EMERGENCY_AVAILABILITY: Emergency
MEASURE_UNSPECIFIED: Measure
MEASURE_ROTATE: Measure
MEASURE_FREEZE: Measure
MEASURE_REDISTRIBUTE: Measure
MEASURE_STABILISE: Measure
STANCE_UNSPECIFIED: Stance
STANCE_APPROVE: Stance
STANCE_DECLINE: Stance
STANCE_ACTIVATE: Stance

class Motion(_message.Message):
    __slots__ = ("mover_key", "issued_ms", "nonce", "reason", "amendment", "pause", "pause_renewal", "break_glass", "move", "concern", "review", "withdrawal")
    MOVER_KEY_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    NONCE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    AMENDMENT_FIELD_NUMBER: _ClassVar[int]
    PAUSE_FIELD_NUMBER: _ClassVar[int]
    PAUSE_RENEWAL_FIELD_NUMBER: _ClassVar[int]
    BREAK_GLASS_FIELD_NUMBER: _ClassVar[int]
    MOVE_FIELD_NUMBER: _ClassVar[int]
    CONCERN_FIELD_NUMBER: _ClassVar[int]
    REVIEW_FIELD_NUMBER: _ClassVar[int]
    WITHDRAWAL_FIELD_NUMBER: _ClassVar[int]
    mover_key: bytes
    issued_ms: int
    nonce: bytes
    reason: str
    amendment: Amendment
    pause: Pause
    pause_renewal: PauseRenewal
    break_glass: BreakGlass
    move: Move
    concern: Concern
    review: Review
    withdrawal: Withdrawal
    def __init__(self, mover_key: _Optional[bytes] = ..., issued_ms: _Optional[int] = ..., nonce: _Optional[bytes] = ..., reason: _Optional[str] = ..., amendment: _Optional[_Union[Amendment, _Mapping]] = ..., pause: _Optional[_Union[Pause, _Mapping]] = ..., pause_renewal: _Optional[_Union[PauseRenewal, _Mapping]] = ..., break_glass: _Optional[_Union[BreakGlass, _Mapping]] = ..., move: _Optional[_Union[Move, _Mapping]] = ..., concern: _Optional[_Union[Concern, _Mapping]] = ..., review: _Optional[_Union[Review, _Mapping]] = ..., withdrawal: _Optional[_Union[Withdrawal, _Mapping]] = ...) -> None: ...

class Amendment(_message.Message):
    __slots__ = ("parent", "charter", "rollback_plan", "notice", "cards")
    PARENT_FIELD_NUMBER: _ClassVar[int]
    CHARTER_FIELD_NUMBER: _ClassVar[int]
    ROLLBACK_PLAN_FIELD_NUMBER: _ClassVar[int]
    NOTICE_FIELD_NUMBER: _ClassVar[int]
    CARDS_FIELD_NUMBER: _ClassVar[int]
    parent: bytes
    charter: bytes
    rollback_plan: str
    notice: str
    cards: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    def __init__(self, parent: _Optional[bytes] = ..., charter: _Optional[bytes] = ..., rollback_plan: _Optional[str] = ..., notice: _Optional[str] = ..., cards: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ...) -> None: ...

class Pause(_message.Message):
    __slots__ = ("role",)
    ROLE_FIELD_NUMBER: _ClassVar[int]
    role: _charter_pb2.Role
    def __init__(self, role: _Optional[_Union[_charter_pb2.Role, str]] = ...) -> None: ...

class PauseRenewal(_message.Message):
    __slots__ = ("pause",)
    PAUSE_FIELD_NUMBER: _ClassVar[int]
    pause: bytes
    def __init__(self, pause: _Optional[bytes] = ...) -> None: ...

class BreakGlass(_message.Message):
    __slots__ = ("emergency", "measure", "nodes", "ttl_ms")
    EMERGENCY_FIELD_NUMBER: _ClassVar[int]
    MEASURE_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    TTL_MS_FIELD_NUMBER: _ClassVar[int]
    emergency: Emergency
    measure: Measure
    nodes: _containers.RepeatedScalarFieldContainer[str]
    ttl_ms: int
    def __init__(self, emergency: _Optional[_Union[Emergency, str]] = ..., measure: _Optional[_Union[Measure, str]] = ..., nodes: _Optional[_Iterable[str]] = ..., ttl_ms: _Optional[int] = ...) -> None: ...

class Move(_message.Message):
    __slots__ = ("nodes",)
    NODES_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, nodes: _Optional[_Iterable[str]] = ...) -> None: ...

class Concern(_message.Message):
    __slots__ = ("trigger",)
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    trigger: str
    def __init__(self, trigger: _Optional[str] = ...) -> None: ...

class Review(_message.Message):
    __slots__ = ("trigger", "subjects")
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    SUBJECTS_FIELD_NUMBER: _ClassVar[int]
    trigger: str
    subjects: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, trigger: _Optional[str] = ..., subjects: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Withdrawal(_message.Message):
    __slots__ = ("motion",)
    MOTION_FIELD_NUMBER: _ClassVar[int]
    motion: bytes
    def __init__(self, motion: _Optional[bytes] = ...) -> None: ...

class Assent(_message.Message):
    __slots__ = ("motion", "member_key", "stance", "issued_ms")
    MOTION_FIELD_NUMBER: _ClassVar[int]
    MEMBER_KEY_FIELD_NUMBER: _ClassVar[int]
    STANCE_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    motion: bytes
    member_key: bytes
    stance: Stance
    issued_ms: int
    def __init__(self, motion: _Optional[bytes] = ..., member_key: _Optional[bytes] = ..., stance: _Optional[_Union[Stance, str]] = ..., issued_ms: _Optional[int] = ...) -> None: ...

class CheckIn(_message.Message):
    __slots__ = ("member_key", "issued_ms")
    MEMBER_KEY_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    member_key: bytes
    issued_ms: int
    def __init__(self, member_key: _Optional[bytes] = ..., issued_ms: _Optional[int] = ...) -> None: ...

class NodeVote(_message.Message):
    __slots__ = ("node", "amendment", "never")
    NODE_FIELD_NUMBER: _ClassVar[int]
    AMENDMENT_FIELD_NUMBER: _ClassVar[int]
    NEVER_FIELD_NUMBER: _ClassVar[int]
    node: str
    amendment: bytes
    never: bool
    def __init__(self, node: _Optional[str] = ..., amendment: _Optional[bytes] = ..., never: _Optional[bool] = ...) -> None: ...

class Pledge(_message.Message):
    __slots__ = ("node", "amendment", "round", "confirms")
    NODE_FIELD_NUMBER: _ClassVar[int]
    AMENDMENT_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    CONFIRMS_FIELD_NUMBER: _ClassVar[int]
    node: str
    amendment: bytes
    round: int
    confirms: bool
    def __init__(self, node: _Optional[str] = ..., amendment: _Optional[bytes] = ..., round: _Optional[int] = ..., confirms: _Optional[bool] = ...) -> None: ...

class Alarm(_message.Message):
    __slots__ = ("node", "trigger", "serial", "issued_ms")
    NODE_FIELD_NUMBER: _ClassVar[int]
    TRIGGER_FIELD_NUMBER: _ClassVar[int]
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    node: str
    trigger: str
    serial: int
    issued_ms: int
    def __init__(self, node: _Optional[str] = ..., trigger: _Optional[str] = ..., serial: _Optional[int] = ..., issued_ms: _Optional[int] = ...) -> None: ...

class Paper(_message.Message):
    __slots__ = ("motion", "assent", "node_vote", "alarm", "sibling", "pledge", "check_in", "charter_version")
    MOTION_FIELD_NUMBER: _ClassVar[int]
    ASSENT_FIELD_NUMBER: _ClassVar[int]
    NODE_VOTE_FIELD_NUMBER: _ClassVar[int]
    ALARM_FIELD_NUMBER: _ClassVar[int]
    SIBLING_FIELD_NUMBER: _ClassVar[int]
    PLEDGE_FIELD_NUMBER: _ClassVar[int]
    CHECK_IN_FIELD_NUMBER: _ClassVar[int]
    CHARTER_VERSION_FIELD_NUMBER: _ClassVar[int]
    motion: _signed_pb2.Signed
    assent: _signed_pb2.Signed
    node_vote: _signed_pb2.Signed
    alarm: _signed_pb2.Signed
    sibling: _charter_pb2.CertifiedAmendment
    pledge: _signed_pb2.Signed
    check_in: _signed_pb2.Signed
    charter_version: int
    def __init__(self, motion: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., assent: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., node_vote: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., alarm: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., sibling: _Optional[_Union[_charter_pb2.CertifiedAmendment, _Mapping]] = ..., pledge: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., check_in: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., charter_version: _Optional[int] = ...) -> None: ...

class FiledPaper(_message.Message):
    __slots__ = ("paper", "seen_at", "seen_wall_ms", "charter_version")
    PAPER_FIELD_NUMBER: _ClassVar[int]
    SEEN_AT_FIELD_NUMBER: _ClassVar[int]
    SEEN_WALL_MS_FIELD_NUMBER: _ClassVar[int]
    CHARTER_VERSION_FIELD_NUMBER: _ClassVar[int]
    paper: Paper
    seen_at: int
    seen_wall_ms: int
    charter_version: int
    def __init__(self, paper: _Optional[_Union[Paper, _Mapping]] = ..., seen_at: _Optional[int] = ..., seen_wall_ms: _Optional[int] = ..., charter_version: _Optional[int] = ...) -> None: ...

class TableRequest(_message.Message):
    __slots__ = ("papers",)
    PAPERS_FIELD_NUMBER: _ClassVar[int]
    papers: _containers.RepeatedCompositeFieldContainer[Paper]
    def __init__(self, papers: _Optional[_Iterable[_Union[Paper, _Mapping]]] = ...) -> None: ...

class TableResponse(_message.Message):
    __slots__ = ("edition",)
    EDITION_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    def __init__(self, edition: _Optional[bytes] = ...) -> None: ...

class AgendaRequest(_message.Message):
    __slots__ = ("inquiry", "after")
    INQUIRY_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    inquiry: _signed_pb2.Signed
    after: bytes
    def __init__(self, inquiry: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., after: _Optional[bytes] = ...) -> None: ...

class AgendaResponse(_message.Message):
    __slots__ = ("edition", "items", "more", "alarms", "co_pause_wait_ms", "sc_pause_wait_ms", "discarded", "silences_ms")
    class SilencesMsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    EDITION_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    MORE_FIELD_NUMBER: _ClassVar[int]
    ALARMS_FIELD_NUMBER: _ClassVar[int]
    CO_PAUSE_WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    SC_PAUSE_WAIT_MS_FIELD_NUMBER: _ClassVar[int]
    DISCARDED_FIELD_NUMBER: _ClassVar[int]
    SILENCES_MS_FIELD_NUMBER: _ClassVar[int]
    edition: bytes
    items: _containers.RepeatedCompositeFieldContainer[AgendaItem]
    more: bool
    alarms: _containers.RepeatedCompositeFieldContainer[Paper]
    co_pause_wait_ms: int
    sc_pause_wait_ms: int
    discarded: _containers.RepeatedScalarFieldContainer[bytes]
    silences_ms: _containers.ScalarMap[str, int]
    def __init__(self, edition: _Optional[bytes] = ..., items: _Optional[_Iterable[_Union[AgendaItem, _Mapping]]] = ..., more: _Optional[bool] = ..., alarms: _Optional[_Iterable[_Union[Paper, _Mapping]]] = ..., co_pause_wait_ms: _Optional[int] = ..., sc_pause_wait_ms: _Optional[int] = ..., discarded: _Optional[_Iterable[bytes]] = ..., silences_ms: _Optional[_Mapping[str, int]] = ...) -> None: ...

class AgendaItem(_message.Message):
    __slots__ = ("digest", "motion", "assents", "state", "left_ms", "done", "left_if_lifted_ms")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    MOTION_FIELD_NUMBER: _ClassVar[int]
    ASSENTS_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    DONE_FIELD_NUMBER: _ClassVar[int]
    LEFT_IF_LIFTED_MS_FIELD_NUMBER: _ClassVar[int]
    digest: bytes
    motion: _signed_pb2.Signed
    assents: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    state: str
    left_ms: int
    done: bool
    left_if_lifted_ms: int
    def __init__(self, digest: _Optional[bytes] = ..., motion: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., assents: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., state: _Optional[str] = ..., left_ms: _Optional[int] = ..., done: _Optional[bool] = ..., left_if_lifted_ms: _Optional[int] = ...) -> None: ...

class CouncilDefaultsFile(_message.Message):
    __slots__ = ("format", "network", "key")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    format: str
    network: str
    key: str
    def __init__(self, format: _Optional[str] = ..., network: _Optional[str] = ..., key: _Optional[str] = ...) -> None: ...

class ReadingPassFile(_message.Message):
    __slots__ = ("format", "inquiries")
    class InquiriesEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: _signed_pb2.Signed
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    INQUIRIES_FIELD_NUMBER: _ClassVar[int]
    format: str
    inquiries: _containers.MessageMap[str, _signed_pb2.Signed]
    def __init__(self, format: _Optional[str] = ..., inquiries: _Optional[_Mapping[str, _signed_pb2.Signed]] = ...) -> None: ...

class AgendaFile(_message.Message):
    __slots__ = ("format", "directory", "member_key", "answers")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    DIRECTORY_FIELD_NUMBER: _ClassVar[int]
    MEMBER_KEY_FIELD_NUMBER: _ClassVar[int]
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    format: str
    directory: _charter_pb2.Directory
    member_key: bytes
    answers: _containers.RepeatedCompositeFieldContainer[RecordedAnswer]
    def __init__(self, format: _Optional[str] = ..., directory: _Optional[_Union[_charter_pb2.Directory, _Mapping]] = ..., member_key: _Optional[bytes] = ..., answers: _Optional[_Iterable[_Union[RecordedAnswer, _Mapping]]] = ...) -> None: ...

class RecordedAnswer(_message.Message):
    __slots__ = ("node", "method", "after", "response")
    NODE_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    RESPONSE_FIELD_NUMBER: _ClassVar[int]
    node: str
    method: str
    after: bytes
    response: bytes
    def __init__(self, node: _Optional[str] = ..., method: _Optional[str] = ..., after: _Optional[bytes] = ..., response: _Optional[bytes] = ...) -> None: ...

class SignaturesFile(_message.Message):
    __slots__ = ("format", "network", "votes", "tablings")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    VOTES_FIELD_NUMBER: _ClassVar[int]
    TABLINGS_FIELD_NUMBER: _ClassVar[int]
    format: str
    network: bytes
    votes: _containers.RepeatedCompositeFieldContainer[_signed_pb2.Signed]
    tablings: _containers.RepeatedCompositeFieldContainer[TableRequest]
    def __init__(self, format: _Optional[str] = ..., network: _Optional[bytes] = ..., votes: _Optional[_Iterable[_Union[_signed_pb2.Signed, _Mapping]]] = ..., tablings: _Optional[_Iterable[_Union[TableRequest, _Mapping]]] = ...) -> None: ...
