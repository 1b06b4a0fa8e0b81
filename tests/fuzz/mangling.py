"""Changing a real input a little, and signing it again with the real keys.

Every decision is read from the fuzzer's bytes, so that Hypothesis and atheris can both steer it.
"""

import json
import math
import random
import re

from google.protobuf.descriptor import FieldDescriptor as Field

from seedwire.crypto import signing
from seedwire.errors import Invalid
from seedwire.v1.charter_pb2 import Charter
from seedwire.v1.circle_pb2 import Plan
from seedwire.v1.signed_pb2 import Signed
from tests.formats.vectors.schema import SIGNED, sign_raw

_NUMBERS = {
    Field.CPPTYPE_UINT32: [0, 1, 2, 255, 256, 2**31, 2**32 - 1],
    Field.CPPTYPE_UINT64: [0, 1, 16, 2**32, 2**63 - 1, 2**63, 2**64 - 16, 2**64 - 1],
    Field.CPPTYPE_INT32: [0, -1, 2**31 - 1],
    Field.CPPTYPE_INT64: [0, -1, 2**63 - 1],
    Field.CPPTYPE_ENUM: [0, 1, 2, 3, 4, 5, 7, 11, 13, 15, 31, 99],
    Field.CPPTYPE_DOUBLE: [0.0, -1.0, 0.5, 5e-324, math.nan, math.inf, 1e308],
    Field.CPPTYPE_BOOL: [False, True],
}
_TEXTS = ["", "node1", "node2", "nobody", "\x1b[2J\0", "é" * 300, "a/b c", "../x", "9" * 5000]
_VALUES = [None, True, -1, 0, 1.5, 2**63, 10**400, 1e308, math.nan, [], {}, [[]], [None], "\ud800"]
_VALUES += [{"": None}, "0000-00-00T00:00:00Z", "0001-01-01T00:00:00+23:59", *_TEXTS]
_SPLICES = [b"\0", b"\xff", b"\n", b"\r\n", b"\xef\xbb\xbf", b"-1", b"1e999", b"9" * 5000, b'"']
_SPLICES += [b"[" * 2000, b"[]", b"{}", b"\\ud800", b"true", "²٣İ\u2028".encode(), b": ", b"#"]
_TOKEN = re.compile(rb'"[^"\n]*"|[\w.]+')
# Fields of bytes that hold a serialised message.
_INNER = {"Directory.founding": Charter, "Amendment.charter": Charter, "Opening.value": Plan}


class Choices(random.Random):
    """Chance that reads from `data`, and goes on pseudo-randomly when that is used up."""

    def __init__(self, data):
        super().__init__(data)
        self._left = bytearray(reversed(data))

    def randrange(self, count):
        size = ((count - 1).bit_length() + 7) // 8
        return int.from_bytes(self.randbytes(size)) % count

    def choice(self, options):
        return options[self.randrange(len(options))]

    def random(self):
        return self.randrange(256) / 256

    def randbytes(self, size):
        given = bytes(self._left.pop() for _ in range(min(size, len(self._left))))
        return given + super().randbytes(size - len(given))


def spliced(data, chance):
    """One change to bytes or to text, of whatever format."""
    start = chance.randrange(len(data) + 1)
    end = start + chance.choice([0, 1, 1, 4, 64, len(data)])
    if chance.random() < 0.5 and (tokens := list(_TOKEN.finditer(data[:8192]))):
        start, end = chance.choice(tokens).span()
    other = chance.randrange(len(data) + 1)
    new = [b"", chance.choice(_SPLICES), data[other : other + 40], None]
    if (insert := chance.choice(new)) is None:
        insert = chance.randbytes(chance.choice([1, 1, 4, 16]))
    return data[:start] + insert + data[end:]


def reshaped(value, chance):
    """One change to a JSON value."""
    if not (isinstance(value, list | dict) and value) or chance.random() < 0.08:
        if isinstance(value, str) and chance.random() < 0.4:
            return spliced(value.encode(errors="replace"), chance).decode(errors="replace")
        return chance.choice(_VALUES)
    copy = value.copy()
    place = chance.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if chance.random() < 0.1:
        del copy[place]
    elif isinstance(copy, list) and chance.random() < 0.1:
        copy.append(copy[place])
    else:
        copy[place] = reshaped(copy[place], chance)
    return copy


def reshaped_json(data, chance):
    return json.dumps(reshaped(json.loads(data), chance)).encode()


class Mangler:
    """Changes one field of a message. `keys` are the signing keys that it may use, by public key."""

    def __init__(self, keys, network):
        self._keys, self._networks, self._known = keys, (network, signing.NO_NETWORK), {}

    def mangled(self, message, chance):
        copy = type(message).FromString(message.SerializeToString())
        self._change(copy, chance)
        return copy

    def _purpose(self, signed):
        """A Signed names neither its type nor its network, so see which ones it verifies under."""
        if not signed.signatures or any(each.key not in self._keys for each in signed.signatures):
            return None
        first = signed.signatures[0]
        if first.value not in self._known:
            tries = ((kind, network) for network in self._networks for kind in SIGNED)
            found = (each for each in tries if signing.has_signed(signed, *each, first.key))
            self._known[first.value] = next(found, None)
        return self._known[first.value]

    def _change(self, message, chance):
        if isinstance(message, Signed) and chance.random() < 0.85 and self._purpose(message):
            kind, network = self._purpose(message)
            body = self._inner(kind, message.body, chance)
            keys = [self._keys[each.key] for each in message.signatures]
            message.CopyFrom(sign_raw(keys, kind, network, body))
            return
        fields = [field for field in message.DESCRIPTOR.fields if field.name != "format"]
        nested = [field for field, _ in message.ListFields() if field.message_type]
        if fields:
            self._change_field(message, chance.choice(nested * 3 + fields), chance)

    def _inner(self, kind, data, chance):
        if chance.random() >= 0.9:
            return spliced(data, chance)
        try:
            message = signing.parse(kind, data)
        except Invalid:  # an earlier change broke it
            return data
        return self.mangled(message, chance).SerializeToString()

    def _change_field(self, message, field, chance):
        value = getattr(message, field.name)
        if chance.random() >= 0.92:
            message.ClearField(field.name)
        elif field.message_type and field.message_type.GetOptions().map_entry:
            keys, inner = field.message_type.fields
            others = _TEXTS[:3] if keys.type == keys.TYPE_STRING else [0, 2**32 - 1]
            key = chance.choice(sorted(value) + others)
            if inner.message_type:
                self._change(value[key], chance)
            else:
                value[key] = _odd(inner, value[key], chance)
        elif kind := _INNER.get(f"{message.DESCRIPTOR.name}.{field.name}"):
            setattr(message, field.name, self._inner(kind, value, chance))
        elif not field.is_repeated:
            if field.message_type:
                value.SetInParent()
                self._change(value, chance)
            else:
                setattr(message, field.name, _odd(field, value, chance))
        elif value and chance.random() >= 0.85:
            del value[chance.randrange(len(value))]
        elif value and chance.random() >= 0.85:
            value.append(chance.choice(value))
        elif field.message_type:
            self._change(chance.choice(value) if value else value.add(), chance)
        elif value:
            place = chance.randrange(len(value))
            value[place] = _odd(field, value[place], chance)
        else:
            value.append(_odd(field, "" if field.type == Field.TYPE_STRING else b"", chance))


def _odd(field, value, chance):
    if field.type == Field.TYPE_STRING:
        if chance.random() < 0.6:
            return chance.choice(_TEXTS)
        return spliced(value.encode(), chance).decode(errors="replace")
    if field.type != Field.TYPE_BYTES:
        return chance.choice(_NUMBERS[field.cpp_type])
    odd = [b"", value[:-1], value + b"\0", bytes(len(value)), b"\xff" * 32, None]
    return spliced(value, chance) if (picked := chance.choice(odd)) is None else picked
