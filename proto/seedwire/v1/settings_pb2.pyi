from seedwire.v1 import files_pb2 as _files_pb2
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class SettingsBox(_message.Message):
    __slots__ = ("choices", "before_any_seed", "incomplete")
    CHOICES_FIELD_NUMBER: _ClassVar[int]
    BEFORE_ANY_SEED_FIELD_NUMBER: _ClassVar[int]
    INCOMPLETE_FIELD_NUMBER: _ClassVar[int]
    choices: _files_pb2.KeyringFile
    before_any_seed: bool
    incomplete: bool
    def __init__(self, choices: _Optional[_Union[_files_pb2.KeyringFile, _Mapping]] = ..., before_any_seed: _Optional[bool] = ..., incomplete: _Optional[bool] = ...) -> None: ...
