"""A log line, a debugger or a crash report that meets a secret's holder shows nothing of it."""

import re

from seed.holders.survey import Survey
from seed.keys import contact
from seedwire import documents
from seedwire.v1.files_pb2 import FrozenKeysFile
from seedwire.v1.heirs_pb2 import HeirCardFile

ONLY_A_TYPE = re.compile(r"\w+\(…\)|<[\w.]+ object at 0x[0-9a-f]+>")


def test_whatever_holds_a_key_or_the_note_prints_only_its_type(estate):
    host, seed_id = estate.vault._host, bytes.fromhex(estate.id)
    root, heir = host.root(estate.phrase), estate.heir("first")
    owner, bequest = root.open(Survey(host, seed_id).terms), heir.find(estate.id)
    card, member = documents.read(estate.card, HeirCardFile), estate.keys["first"]
    identity = estate.world.nodes["node1"].core.identity
    holders = [
        *(host, host.keyring, host.keyring.document, host.keyring.guard(seed_id)),
        *(root, root.box_key, *(v for v in vars(root).values() if v != host.network.id)),
        *(owner, owner.key, owner.box, owner.box.contact, contact.read(root, owner.box)),
        *(card, card.network, heir, bequest, bequest.box, bequest.letter),
        *(member, member.locked("ten characters"), identity, identity.document),
        FrozenKeysFile(payload_key=bytes(32)),
    ]
    for holder in holders:
        for printed in repr(holder), str(holder), f"{holder}":
            assert ONLY_A_TYPE.fullmatch(printed), type(holder)
