from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Shape(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = ()
    SHAPE_UNSPECIFIED: _ClassVar[Shape]
    SHAPE_CATEGORY: _ClassVar[Shape]
    SHAPE_VECTOR: _ClassVar[Shape]
    SHAPE_TOPOLOGY: _ClassVar[Shape]
SHAPE_UNSPECIFIED: Shape
SHAPE_CATEGORY: Shape
SHAPE_VECTOR: Shape
SHAPE_TOPOLOGY: Shape

class Programme(_message.Message):
    __slots__ = ("collector", "epoch_ms", "cohorts", "topics")
    COLLECTOR_FIELD_NUMBER: _ClassVar[int]
    EPOCH_MS_FIELD_NUMBER: _ClassVar[int]
    COHORTS_FIELD_NUMBER: _ClassVar[int]
    TOPICS_FIELD_NUMBER: _ClassVar[int]
    collector: str
    epoch_ms: int
    cohorts: _containers.RepeatedCompositeFieldContainer[Cohort]
    topics: _containers.RepeatedCompositeFieldContainer[Topic]
    def __init__(self, collector: _Optional[str] = ..., epoch_ms: _Optional[int] = ..., cohorts: _Optional[_Iterable[_Union[Cohort, _Mapping]]] = ..., topics: _Optional[_Iterable[_Union[Topic, _Mapping]]] = ...) -> None: ...

class Cohort(_message.Message):
    __slots__ = ("name", "sponsor_key", "probation")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SPONSOR_KEY_FIELD_NUMBER: _ClassVar[int]
    PROBATION_FIELD_NUMBER: _ClassVar[int]
    name: str
    sponsor_key: bytes
    probation: bool
    def __init__(self, name: _Optional[str] = ..., sponsor_key: _Optional[bytes] = ..., probation: _Optional[bool] = ...) -> None: ...

class Topic(_message.Message):
    __slots__ = ("name", "shape", "cells", "sensitive", "norm")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    CELLS_FIELD_NUMBER: _ClassVar[int]
    SENSITIVE_FIELD_NUMBER: _ClassVar[int]
    NORM_FIELD_NUMBER: _ClassVar[int]
    name: str
    shape: Shape
    cells: _containers.RepeatedScalarFieldContainer[str]
    sensitive: _containers.RepeatedScalarFieldContainer[str]
    norm: float
    def __init__(self, name: _Optional[str] = ..., shape: _Optional[_Union[Shape, str]] = ..., cells: _Optional[_Iterable[str]] = ..., sensitive: _Optional[_Iterable[str]] = ..., norm: _Optional[float] = ...) -> None: ...
