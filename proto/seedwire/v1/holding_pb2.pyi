from seedwire.v1 import circle_pb2 as _circle_pb2
from seedwire.v1 import seed_pb2 as _seed_pb2
from seedwire.v1 import signed_pb2 as _signed_pb2
from seedwire.v1 import wake_pb2 as _wake_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Holding(_message.Message):
    __slots__ = ("terms", "generation", "generation_at", "rosters", "shares", "fragments", "guards", "wakes", "hold_at", "retention", "released", "opened_before", "unclosed_at", "orders", "circles", "dismissals", "alive_at", "lists_spikes", "marks_spent", "findings", "partials", "unvouched", "recovered_at", "misses", "unsure_at", "charged_to", "charged_bytes", "ended", "notes", "released_to", "unused_requests")
    TERMS_FIELD_NUMBER: _ClassVar[int]
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    GENERATION_AT_FIELD_NUMBER: _ClassVar[int]
    ROSTERS_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    FRAGMENTS_FIELD_NUMBER: _ClassVar[int]
    GUARDS_FIELD_NUMBER: _ClassVar[int]
    WAKES_FIELD_NUMBER: _ClassVar[int]
    HOLD_AT_FIELD_NUMBER: _ClassVar[int]
    RETENTION_FIELD_NUMBER: _ClassVar[int]
    RELEASED_FIELD_NUMBER: _ClassVar[int]
    OPENED_BEFORE_FIELD_NUMBER: _ClassVar[int]
    UNCLOSED_AT_FIELD_NUMBER: _ClassVar[int]
    ORDERS_FIELD_NUMBER: _ClassVar[int]
    CIRCLES_FIELD_NUMBER: _ClassVar[int]
    DISMISSALS_FIELD_NUMBER: _ClassVar[int]
    ALIVE_AT_FIELD_NUMBER: _ClassVar[int]
    LISTS_SPIKES_FIELD_NUMBER: _ClassVar[int]
    MARKS_SPENT_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    PARTIALS_FIELD_NUMBER: _ClassVar[int]
    UNVOUCHED_FIELD_NUMBER: _ClassVar[int]
    RECOVERED_AT_FIELD_NUMBER: _ClassVar[int]
    MISSES_FIELD_NUMBER: _ClassVar[int]
    UNSURE_AT_FIELD_NUMBER: _ClassVar[int]
    CHARGED_TO_FIELD_NUMBER: _ClassVar[int]
    CHARGED_BYTES_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    NOTES_FIELD_NUMBER: _ClassVar[int]
    RELEASED_TO_FIELD_NUMBER: _ClassVar[int]
    UNUSED_REQUESTS_FIELD_NUMBER: _ClassVar[int]
    terms: _seed_pb2.Deed
    generation: _seed_pb2.Generation
    generation_at: int
    rosters: _containers.RepeatedCompositeFieldContainer[_seed_pb2.Roster]
    shares: _containers.RepeatedCompositeFieldContainer[HeldShare]
    fragments: _containers.RepeatedCompositeFieldContainer[HeldFragment]
    guards: _containers.RepeatedCompositeFieldContainer[Guard]
    wakes: _containers.RepeatedCompositeFieldContainer[Wake]
    hold_at: int
    retention: Retention
    released: bool
    opened_before: bool
    unclosed_at: int
    orders: _containers.RepeatedCompositeFieldContainer[OrderCount]
    circles: _containers.RepeatedCompositeFieldContainer[Appointed]
    dismissals: _containers.RepeatedCompositeFieldContainer[Dismissed]
    alive_at: int
    lists_spikes: bool
    marks_spent: bool
    findings: _containers.RepeatedCompositeFieldContainer[HeldFinding]
    partials: _containers.RepeatedCompositeFieldContainer[PartialGeneration]
    unvouched: _signed_pb2.Signed
    recovered_at: int
    misses: _containers.RepeatedCompositeFieldContainer[Miss]
    unsure_at: int
    charged_to: str
    charged_bytes: int
    ended: _containers.RepeatedCompositeFieldContainer[EndedWake]
    notes: _containers.RepeatedCompositeFieldContainer[HeldNote]
    released_to: _containers.RepeatedScalarFieldContainer[bytes]
    unused_requests: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, terms: _Optional[_Union[_seed_pb2.Deed, _Mapping]] = ..., generation: _Optional[_Union[_seed_pb2.Generation, _Mapping]] = ..., generation_at: _Optional[int] = ..., rosters: _Optional[_Iterable[_Union[_seed_pb2.Roster, _Mapping]]] = ..., shares: _Optional[_Iterable[_Union[HeldShare, _Mapping]]] = ..., fragments: _Optional[_Iterable[_Union[HeldFragment, _Mapping]]] = ..., guards: _Optional[_Iterable[_Union[Guard, _Mapping]]] = ..., wakes: _Optional[_Iterable[_Union[Wake, _Mapping]]] = ..., hold_at: _Optional[int] = ..., retention: _Optional[_Union[Retention, _Mapping]] = ..., released: _Optional[bool] = ..., opened_before: _Optional[bool] = ..., unclosed_at: _Optional[int] = ..., orders: _Optional[_Iterable[_Union[OrderCount, _Mapping]]] = ..., circles: _Optional[_Iterable[_Union[Appointed, _Mapping]]] = ..., dismissals: _Optional[_Iterable[_Union[Dismissed, _Mapping]]] = ..., alive_at: _Optional[int] = ..., lists_spikes: _Optional[bool] = ..., marks_spent: _Optional[bool] = ..., findings: _Optional[_Iterable[_Union[HeldFinding, _Mapping]]] = ..., partials: _Optional[_Iterable[_Union[PartialGeneration, _Mapping]]] = ..., unvouched: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ..., recovered_at: _Optional[int] = ..., misses: _Optional[_Iterable[_Union[Miss, _Mapping]]] = ..., unsure_at: _Optional[int] = ..., charged_to: _Optional[str] = ..., charged_bytes: _Optional[int] = ..., ended: _Optional[_Iterable[_Union[EndedWake, _Mapping]]] = ..., notes: _Optional[_Iterable[_Union[HeldNote, _Mapping]]] = ..., released_to: _Optional[_Iterable[bytes]] = ..., unused_requests: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Miss(_message.Message):
    __slots__ = ("node", "first_at", "last_at", "signed_since", "blames")
    NODE_FIELD_NUMBER: _ClassVar[int]
    FIRST_AT_FIELD_NUMBER: _ClassVar[int]
    LAST_AT_FIELD_NUMBER: _ClassVar[int]
    SIGNED_SINCE_FIELD_NUMBER: _ClassVar[int]
    BLAMES_FIELD_NUMBER: _ClassVar[int]
    node: str
    first_at: int
    last_at: int
    signed_since: bool
    blames: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, node: _Optional[str] = ..., first_at: _Optional[int] = ..., last_at: _Optional[int] = ..., signed_since: _Optional[bool] = ..., blames: _Optional[_Iterable[str]] = ...) -> None: ...

class PartialGeneration(_message.Message):
    __slots__ = ("generation", "signers")
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    SIGNERS_FIELD_NUMBER: _ClassVar[int]
    generation: _seed_pb2.Generation
    signers: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, generation: _Optional[_Union[_seed_pb2.Generation, _Mapping]] = ..., signers: _Optional[_Iterable[str]] = ...) -> None: ...

class EndedWake(_message.Message):
    __slots__ = ("digest", "request", "seen_at", "ended_at")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    SEEN_AT_FIELD_NUMBER: _ClassVar[int]
    ENDED_AT_FIELD_NUMBER: _ClassVar[int]
    digest: bytes
    request: bytes
    seen_at: int
    ended_at: int
    def __init__(self, digest: _Optional[bytes] = ..., request: _Optional[bytes] = ..., seen_at: _Optional[int] = ..., ended_at: _Optional[int] = ...) -> None: ...

class HeldNote(_message.Message):
    __slots__ = ("digest", "issued_ms", "commitment", "seen_at", "votes", "approved")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    SEEN_AT_FIELD_NUMBER: _ClassVar[int]
    VOTES_FIELD_NUMBER: _ClassVar[int]
    APPROVED_FIELD_NUMBER: _ClassVar[int]
    digest: bytes
    issued_ms: int
    commitment: bytes
    seen_at: int
    votes: _containers.RepeatedCompositeFieldContainer[CastVote]
    approved: bool
    def __init__(self, digest: _Optional[bytes] = ..., issued_ms: _Optional[int] = ..., commitment: _Optional[bytes] = ..., seen_at: _Optional[int] = ..., votes: _Optional[_Iterable[_Union[CastVote, _Mapping]]] = ..., approved: _Optional[bool] = ...) -> None: ...

class HeldFinding(_message.Message):
    __slots__ = ("decline", "digest", "votes", "lifted")
    DECLINE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    VOTES_FIELD_NUMBER: _ClassVar[int]
    LIFTED_FIELD_NUMBER: _ClassVar[int]
    decline: _wake_pb2.Vote
    digest: bytes
    votes: _containers.RepeatedCompositeFieldContainer[CastVote]
    lifted: bool
    def __init__(self, decline: _Optional[_Union[_wake_pb2.Vote, _Mapping]] = ..., digest: _Optional[bytes] = ..., votes: _Optional[_Iterable[_Union[CastVote, _Mapping]]] = ..., lifted: _Optional[bool] = ...) -> None: ...

class Appointed(_message.Message):
    __slots__ = ("circle", "commitment", "digest", "sequence", "supersedes", "seen_at", "approved_at", "votes", "before_council")
    CIRCLE_FIELD_NUMBER: _ClassVar[int]
    COMMITMENT_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDES_FIELD_NUMBER: _ClassVar[int]
    SEEN_AT_FIELD_NUMBER: _ClassVar[int]
    APPROVED_AT_FIELD_NUMBER: _ClassVar[int]
    VOTES_FIELD_NUMBER: _ClassVar[int]
    BEFORE_COUNCIL_FIELD_NUMBER: _ClassVar[int]
    circle: _circle_pb2.Circle
    commitment: bytes
    digest: bytes
    sequence: int
    supersedes: _containers.RepeatedScalarFieldContainer[bytes]
    seen_at: int
    approved_at: int
    votes: _containers.RepeatedCompositeFieldContainer[CastVote]
    before_council: bool
    def __init__(self, circle: _Optional[_Union[_circle_pb2.Circle, str]] = ..., commitment: _Optional[bytes] = ..., digest: _Optional[bytes] = ..., sequence: _Optional[int] = ..., supersedes: _Optional[_Iterable[bytes]] = ..., seen_at: _Optional[int] = ..., approved_at: _Optional[int] = ..., votes: _Optional[_Iterable[_Union[CastVote, _Mapping]]] = ..., before_council: _Optional[bool] = ...) -> None: ...

class Dismissed(_message.Message):
    __slots__ = ("circle", "digest")
    CIRCLE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    circle: _circle_pb2.Circle
    digest: bytes
    def __init__(self, circle: _Optional[_Union[_circle_pb2.Circle, str]] = ..., digest: _Optional[bytes] = ...) -> None: ...

class HeldShare(_message.Message):
    __slots__ = ("generation", "key_slot", "coordinator", "is_refresh", "on_hearsay")
    GENERATION_FIELD_NUMBER: _ClassVar[int]
    KEY_SLOT_FIELD_NUMBER: _ClassVar[int]
    COORDINATOR_FIELD_NUMBER: _ClassVar[int]
    IS_REFRESH_FIELD_NUMBER: _ClassVar[int]
    ON_HEARSAY_FIELD_NUMBER: _ClassVar[int]
    generation: _seed_pb2.Generation
    key_slot: int
    coordinator: str
    is_refresh: bool
    on_hearsay: bool
    def __init__(self, generation: _Optional[_Union[_seed_pb2.Generation, _Mapping]] = ..., key_slot: _Optional[int] = ..., coordinator: _Optional[str] = ..., is_refresh: _Optional[bool] = ..., on_hearsay: _Optional[bool] = ...) -> None: ...

class HeldFragment(_message.Message):
    __slots__ = ("slot", "file", "key", "padded_size")
    SLOT_FIELD_NUMBER: _ClassVar[int]
    FILE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    PADDED_SIZE_FIELD_NUMBER: _ClassVar[int]
    slot: int
    file: str
    key: bytes
    padded_size: int
    def __init__(self, slot: _Optional[int] = ..., file: _Optional[str] = ..., key: _Optional[bytes] = ..., padded_size: _Optional[int] = ...) -> None: ...

class Guard(_message.Message):
    __slots__ = ("key", "epoch", "named_at", "statements", "revocations", "spikes", "earlier_ms", "spent_before", "presence_ms", "presence")
    KEY_FIELD_NUMBER: _ClassVar[int]
    EPOCH_FIELD_NUMBER: _ClassVar[int]
    NAMED_AT_FIELD_NUMBER: _ClassVar[int]
    STATEMENTS_FIELD_NUMBER: _ClassVar[int]
    REVOCATIONS_FIELD_NUMBER: _ClassVar[int]
    SPIKES_FIELD_NUMBER: _ClassVar[int]
    EARLIER_MS_FIELD_NUMBER: _ClassVar[int]
    SPENT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    PRESENCE_MS_FIELD_NUMBER: _ClassVar[int]
    PRESENCE_FIELD_NUMBER: _ClassVar[int]
    key: bytes
    epoch: int
    named_at: int
    statements: int
    revocations: _containers.RepeatedScalarFieldContainer[bytes]
    spikes: _containers.RepeatedScalarFieldContainer[bytes]
    earlier_ms: int
    spent_before: bool
    presence_ms: int
    presence: bytes
    def __init__(self, key: _Optional[bytes] = ..., epoch: _Optional[int] = ..., named_at: _Optional[int] = ..., statements: _Optional[int] = ..., revocations: _Optional[_Iterable[bytes]] = ..., spikes: _Optional[_Iterable[bytes]] = ..., earlier_ms: _Optional[int] = ..., spent_before: _Optional[bool] = ..., presence_ms: _Optional[int] = ..., presence: _Optional[bytes] = ...) -> None: ...

class Wake(_message.Message):
    __slots__ = ("digest", "request", "seen_at", "stalled_ms", "stalled_at", "votes", "tokens", "opener", "joined")
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    SEEN_AT_FIELD_NUMBER: _ClassVar[int]
    STALLED_MS_FIELD_NUMBER: _ClassVar[int]
    STALLED_AT_FIELD_NUMBER: _ClassVar[int]
    VOTES_FIELD_NUMBER: _ClassVar[int]
    TOKENS_FIELD_NUMBER: _ClassVar[int]
    OPENER_FIELD_NUMBER: _ClassVar[int]
    JOINED_FIELD_NUMBER: _ClassVar[int]
    digest: bytes
    request: _wake_pb2.Request
    seen_at: int
    stalled_ms: int
    stalled_at: int
    votes: _containers.RepeatedCompositeFieldContainer[CastVote]
    tokens: _containers.RepeatedCompositeFieldContainer[UsedToken]
    opener: bytes
    joined: bool
    def __init__(self, digest: _Optional[bytes] = ..., request: _Optional[_Union[_wake_pb2.Request, _Mapping]] = ..., seen_at: _Optional[int] = ..., stalled_ms: _Optional[int] = ..., stalled_at: _Optional[int] = ..., votes: _Optional[_Iterable[_Union[CastVote, _Mapping]]] = ..., tokens: _Optional[_Iterable[_Union[UsedToken, _Mapping]]] = ..., opener: _Optional[bytes] = ..., joined: _Optional[bool] = ...) -> None: ...

class CastVote(_message.Message):
    __slots__ = ("vote", "digest")
    VOTE_FIELD_NUMBER: _ClassVar[int]
    DIGEST_FIELD_NUMBER: _ClassVar[int]
    vote: _wake_pb2.Vote
    digest: bytes
    def __init__(self, vote: _Optional[_Union[_wake_pb2.Vote, _Mapping]] = ..., digest: _Optional[bytes] = ...) -> None: ...

class UsedToken(_message.Message):
    __slots__ = ("token", "recipient")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    RECIPIENT_FIELD_NUMBER: _ClassVar[int]
    token: bytes
    recipient: bytes
    def __init__(self, token: _Optional[bytes] = ..., recipient: _Optional[bytes] = ...) -> None: ...

class Retention(_message.Message):
    __slots__ = ("left_ms", "counted_at", "counted_wall_ms", "paused", "resting", "sequence", "renewal", "rests_on_spike", "supersedes")
    LEFT_MS_FIELD_NUMBER: _ClassVar[int]
    COUNTED_AT_FIELD_NUMBER: _ClassVar[int]
    COUNTED_WALL_MS_FIELD_NUMBER: _ClassVar[int]
    PAUSED_FIELD_NUMBER: _ClassVar[int]
    RESTING_FIELD_NUMBER: _ClassVar[int]
    SEQUENCE_FIELD_NUMBER: _ClassVar[int]
    RENEWAL_FIELD_NUMBER: _ClassVar[int]
    RESTS_ON_SPIKE_FIELD_NUMBER: _ClassVar[int]
    SUPERSEDES_FIELD_NUMBER: _ClassVar[int]
    left_ms: int
    counted_at: int
    counted_wall_ms: int
    paused: bool
    resting: bool
    sequence: int
    renewal: bytes
    rests_on_spike: bool
    supersedes: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, left_ms: _Optional[int] = ..., counted_at: _Optional[int] = ..., counted_wall_ms: _Optional[int] = ..., paused: _Optional[bool] = ..., resting: _Optional[bool] = ..., sequence: _Optional[int] = ..., renewal: _Optional[bytes] = ..., rests_on_spike: _Optional[bool] = ..., supersedes: _Optional[_Iterable[bytes]] = ...) -> None: ...

class OrderCount(_message.Message):
    __slots__ = ("coordinator", "count", "last_at", "last_order")
    COORDINATOR_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_AT_FIELD_NUMBER: _ClassVar[int]
    LAST_ORDER_FIELD_NUMBER: _ClassVar[int]
    coordinator: str
    count: int
    last_at: int
    last_order: bytes
    def __init__(self, coordinator: _Optional[str] = ..., count: _Optional[int] = ..., last_at: _Optional[int] = ..., last_order: _Optional[bytes] = ...) -> None: ...
