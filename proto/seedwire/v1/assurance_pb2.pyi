from seedwire.v1 import signed_pb2 as _signed_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class MatrixApproval(_message.Message):
    __slots__ = ("matrix", "member_key", "issued_ms")
    MATRIX_FIELD_NUMBER: _ClassVar[int]
    MEMBER_KEY_FIELD_NUMBER: _ClassVar[int]
    ISSUED_MS_FIELD_NUMBER: _ClassVar[int]
    matrix: bytes
    member_key: bytes
    issued_ms: int
    def __init__(self, matrix: _Optional[bytes] = ..., member_key: _Optional[bytes] = ..., issued_ms: _Optional[int] = ...) -> None: ...

class SignOffFile(_message.Message):
    __slots__ = ("format", "approval")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    APPROVAL_FIELD_NUMBER: _ClassVar[int]
    format: str
    approval: _signed_pb2.Signed
    def __init__(self, format: _Optional[str] = ..., approval: _Optional[_Union[_signed_pb2.Signed, _Mapping]] = ...) -> None: ...

class CalibrationFile(_message.Message):
    __slots__ = ("format", "network", "drift_tolerance", "readings")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    DRIFT_TOLERANCE_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    format: str
    network: bytes
    drift_tolerance: float
    readings: _containers.RepeatedCompositeFieldContainer[Reading]
    def __init__(self, format: _Optional[str] = ..., network: _Optional[bytes] = ..., drift_tolerance: _Optional[float] = ..., readings: _Optional[_Iterable[_Union[Reading, _Mapping]]] = ...) -> None: ...

class Reading(_message.Message):
    __slots__ = ("at_ms", "charter_version", "answering", "live_entropy", "alerts", "triggers", "drift", "stress_passed")
    AT_MS_FIELD_NUMBER: _ClassVar[int]
    CHARTER_VERSION_FIELD_NUMBER: _ClassVar[int]
    ANSWERING_FIELD_NUMBER: _ClassVar[int]
    LIVE_ENTROPY_FIELD_NUMBER: _ClassVar[int]
    ALERTS_FIELD_NUMBER: _ClassVar[int]
    TRIGGERS_FIELD_NUMBER: _ClassVar[int]
    DRIFT_FIELD_NUMBER: _ClassVar[int]
    STRESS_PASSED_FIELD_NUMBER: _ClassVar[int]
    at_ms: int
    charter_version: int
    answering: int
    live_entropy: float
    alerts: _containers.RepeatedScalarFieldContainer[str]
    triggers: _containers.RepeatedScalarFieldContainer[str]
    drift: float
    stress_passed: bool
    def __init__(self, at_ms: _Optional[int] = ..., charter_version: _Optional[int] = ..., answering: _Optional[int] = ..., live_entropy: _Optional[float] = ..., alerts: _Optional[_Iterable[str]] = ..., triggers: _Optional[_Iterable[str]] = ..., drift: _Optional[float] = ..., stress_passed: _Optional[bool] = ...) -> None: ...

class IncidentFile(_message.Message):
    __slots__ = ("format", "network", "opened_ms", "charter_version", "findings", "standing", "flared_ms")
    FORMAT_FIELD_NUMBER: _ClassVar[int]
    NETWORK_FIELD_NUMBER: _ClassVar[int]
    OPENED_MS_FIELD_NUMBER: _ClassVar[int]
    CHARTER_VERSION_FIELD_NUMBER: _ClassVar[int]
    FINDINGS_FIELD_NUMBER: _ClassVar[int]
    STANDING_FIELD_NUMBER: _ClassVar[int]
    FLARED_MS_FIELD_NUMBER: _ClassVar[int]
    format: str
    network: bytes
    opened_ms: int
    charter_version: int
    findings: _containers.RepeatedScalarFieldContainer[str]
    standing: _containers.RepeatedScalarFieldContainer[str]
    flared_ms: int
    def __init__(self, format: _Optional[str] = ..., network: _Optional[bytes] = ..., opened_ms: _Optional[int] = ..., charter_version: _Optional[int] = ..., findings: _Optional[_Iterable[str]] = ..., standing: _Optional[_Iterable[str]] = ..., flared_ms: _Optional[int] = ...) -> None: ...
