"""This home's word about itself in the profile: that it is a host, and how many tags it has used."""

from contextlib import suppress
from functools import lru_cache, partial

from governance.rules.profile import statements
from governance.rules.profile.statements import ATTACHMENT, Statement
from seed.holders import profile
from seed.home.host import Host
from seed.keys import profile as signed
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt, Invalid, Unavailable
from seedwire.limits import MAX_SEQUENCE
from seedwire.v1.profile_pb2 import Attachment, ProfileFile
from seedwire.v1.signed_pb2 import Signed

_TAGS_A_STEP = 32  # a word after every seal would let nodes tie each seed to the profile
_WITHIN = 2.0  # seconds


def own_id(stored: ProfileFile) -> bytes:
    """Empty until the home has first spoken."""
    return statements.host_id(own_key(stored).public) if len(stored.host_seed) == 32 else b""


def own_key(stored: ProfileFile) -> SigningKey:
    return SigningKey(Secret(stored.host_seed))


def refresh(host: Host, *, left: bool = False) -> None:
    """Queue a new word if the last is out of date. It needs no network."""
    keyring, used = host.keyring, 0
    if not keyring.profile:
        return
    with suppress(Corrupt, Unavailable):
        used = host.catalogue.next_index
    with host.profile.editing() as stored:
        last = _last_word(host, stored) if own_id(stored) else None
        # The thief of a copy of this disk can use its numbers up. It then attaches as a new host.
        if not own_id(stored) or (last and last.body.attachment.sequence == MAX_SEQUENCE):
            stored.host_seed, last = Secret.random().reveal(), None
        is_empty = not stored.is_erasing and host.outbox.is_emptied
        facts = Attachment(erased=stored.erased if is_empty else 0, left=left)
        used -= 0 if facts.erased or left else used % _TAGS_A_STEP
        key = own_key(stored)
    if last:
        said, said_used = last.body.attachment, signed.tags_used(keyring, last)
        is_same = (said.erased, said.left) == (facts.erased, left) and used <= said_used
        if is_same and last.epoch >= keyring.document.guard_epoch:
            return
        facts.sequence, used = said.sequence + 1, max(used, said_used)
    profile.queue(host, signed.attachment(keyring, host.network.id, key, facts, used))


def _last_word(host: Host, stored: ProfileFile) -> Statement | None:
    """With no check of signatures but its own, since a profile may have hundreds of hosts."""
    key, found = own_key(stored).public, []
    for each in (*stored.waiting, *(aged.signed for aged in stored.known)):
        if each.signatures and each.signatures[-1].key == key:
            with suppress(Corrupt, Invalid):
                found.append(_verified(each.SerializeToString(), host.network.id))
    ours = (each for each in found if each.kind == ATTACHMENT)
    return max(ours, key=lambda each: each.rank, default=None)


@lru_cache(maxsize=256)
def _verified(signed: bytes, network: bytes) -> Statement:
    """Every seal looks at its home's last word."""
    return statements.verify(Signed.FromString(signed), network)


def report(host: Host, *, left: bool = False, in_background: bool = False) -> None:
    """After a seal: send whatever the profile lacks, without waiting long."""
    with suppress(Corrupt, Invalid, OSError):
        refresh(host, left=left)
        if host.profile.waiting():
            fetch = partial(profile.fetch, host, within=_WITHIN)
            if in_background:
                host.errands.run(fetch)
            else:
                fetch()
