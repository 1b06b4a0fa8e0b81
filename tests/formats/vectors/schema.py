"""Which messages are signed, and which are files, as the .proto files themselves say."""

import importlib
import re
from pathlib import Path

import seedwire.v1
from seedwire.crypto.signing import frame
from seedwire.v1.signed_pb2 import Signature, Signed

_SIGNED = re.compile(r"^//.*\bSigned by\b.*\n(?://.*\n)*message (\w+)", re.MULTILINE)

SIGNED, DOCUMENTS, RPCS = [], [], set()
for _path in sorted(Path(seedwire.v1.__file__).parent.glob("*.proto")):
    _module = importlib.import_module(f"seedwire.v1.{_path.stem}_pb2")
    SIGNED += [getattr(_module, name) for name in _SIGNED.findall(_path.read_text())]
    DOCUMENTS += [
        getattr(_module, name)
        for name, message in _module.DESCRIPTOR.message_types_by_name.items()
        if "format" in message.fields_by_name
    ]
    RPCS |= {m.name for each in _module.DESCRIPTOR.services_by_name.values() for m in each.methods}


def name_of(kind):
    """`NodeVote` is `node-vote`."""
    return re.sub("(?<=.)([A-Z])", r"-\1", kind.__name__).lower()


def sign_raw(keys, kind, network, body):
    """Sign any bytes as a message of this kind, even ones that no encoder would write."""
    framed = frame(b"deepseed/" + kind.DESCRIPTOR.full_name.encode(), network, body)
    signatures = [Signature(key=key.public, value=key.sign_bytes(framed)) for key in keys]
    return Signed(body=body, signatures=signatures)
