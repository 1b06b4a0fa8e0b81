"""Changing one field of a real message, and signing it again with the real key."""

import math

from google.protobuf.descriptor import FieldDescriptor as Field

from seedwire.signing import SigningKey
from seedwire.v1.signed_pb2 import Signed

_NUMBERS = {
    Field.CPPTYPE_UINT32: [0, 1, 2, 255, 256, 2**31, 2**32 - 1],
    Field.CPPTYPE_UINT64: [0, 1, 2**32, 2**63 - 1, 2**63, 2**64 - 1],
    Field.CPPTYPE_INT32: [0, -1, 2**31 - 1],
    Field.CPPTYPE_INT64: [0, -1, 2**63 - 1],
    Field.CPPTYPE_ENUM: [0, 1, 2, 3, 5, 7, 11, 13, 99],
    Field.CPPTYPE_DOUBLE: [0.0, -1.0, math.nan, math.inf, 1e308],
    Field.CPPTYPE_BOOL: [False, True],
}
_TEXTS = ["", "node1", "node2", "nobody", "\x1b[2J\0", "é" * 300, "a/b c"]


class Mangler:
    def __init__(self, monkeypatch):
        self._signed = {}
        sign = self._sign = SigningKey.sign

        def remembering(key, message, network):
            signed = sign(key, message, network)
            self._signed[signed.body] = key, type(message), network
            return signed

        monkeypatch.setattr(SigningKey, "sign", remembering)

    def mangled(self, message, chance):
        copy = type(message).FromString(message.SerializeToString())
        self._change(copy, chance)
        return copy

    def _change(self, message, chance):
        if isinstance(message, Signed) and message.body in self._signed and chance.random() < 0.8:
            key, kind, network = self._signed[message.body]
            message.CopyFrom(
                self._sign(key, self.mangled(kind.FromString(message.body), chance), network)
            )
            return
        fields = list(message.DESCRIPTOR.fields)
        nested = [field for field, _ in message.ListFields() if field.message_type]
        if fields:
            self._change_field(message, chance.choice(fields + nested * 3), chance)

    def _change_field(self, message, field, chance):
        value = getattr(message, field.name)
        is_map = field.message_type and field.message_type.GetOptions().map_entry
        if is_map or chance.random() < 0.1:
            message.ClearField(field.name)
        elif not field.is_repeated:
            if field.message_type:
                self._change(value, chance)
            else:
                setattr(message, field.name, _odd(field, value, chance))
        elif value and chance.random() < 0.15:
            del value[chance.randrange(len(value))]
        elif value and chance.random() < 0.15:
            value.append(chance.choice(value))
        elif field.message_type:
            self._change(chance.choice(value) if value else value.add(), chance)
        elif value:
            place = chance.randrange(len(value))
            value[place] = _odd(field, value[place], chance)
        else:
            value.append(_odd(field, b"", chance))


def _odd(field, value, chance):
    if field.type == Field.TYPE_STRING:
        return chance.choice(_TEXTS)
    if field.type != Field.TYPE_BYTES:
        return chance.choice(_NUMBERS[field.cpp_type])
    return chance.choice(
        [
            b"",
            value[:-1],
            value + b"\0",
            bytes(len(value)),
            b"\xff" * 32,
            chance.randbytes(len(value)),
        ]
    )
