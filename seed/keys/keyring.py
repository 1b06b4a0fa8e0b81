"""The participant's keys: all follow from the phrase, and a host is given only the harmless ones."""

from dataclasses import dataclass
from functools import cached_property

from google.protobuf.message import DecodeError

from governance.rules.seeds.circles import KIN_BOX_PLAIN
from governance.rules.seeds.deed import SignedDeed
from seed.keys import personal
from seed.keys import phrase as phrases
from seedwire.crypto import boxes, signing
from seedwire.crypto.boxes import BoxKey, derive
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt, Invalid
from seedwire.limits import MAX_CONTACT_NOTE, MAX_GUARD_EPOCH
from seedwire.v1.files_pb2 import KeyringFile
from seedwire.v1.profile_pb2 import Office, ProfileStatement
from seedwire.v1.seed_pb2 import OwnerBox
from seedwire.v1.signed_pb2 import Signed

_DAMAGED = "the keyring is damaged: export it again, or restore from the card"
_KIN_CONTEXT = boxes.context("kin-plan")


def owner_box_context(seed_id: bytes) -> bytes:
    """The context that binds an owner box to its seed."""
    return boxes.context("owner-box", seed_id)


def tag(finder_key: bytes, index: int) -> bytes:
    """The tag of this number under one finder key."""
    return derive(Secret(finder_key), "tag", index.to_bytes(4, "big")).reveal()


def checked_text(text: str, limit: int, what: str) -> str:
    """Return `text` if it is Unicode of at most `limit` bytes. `what` names it in the error."""
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise Invalid(f"the {what} is not valid Unicode") from None
    if size > limit:
        raise Invalid(f"the {what} has {size} bytes, and may have {limit}: shorten it")
    return text


@dataclass(frozen=True, repr=False)
class Keyring:
    """The keys that a host keeps. They can seal, find, hold and revoke, and can open nothing.

    A note or heirs' names that are given in the clear are hidden at once, so no keyring holds any.
    """

    document: KeyringFile

    def __post_init__(self) -> None:
        document = self.document
        sizes = len(document.finder_key), len(document.guard_root)
        if sizes != (32, 32) or document.guard_epoch > MAX_GUARD_EPOCH:
            raise Corrupt(_DAMAGED)
        finders = self.finder_keys
        if document.finder_key not in finders or {len(each) for each in finders} != {32}:
            raise Corrupt(_DAMAGED)
        if len(finders) > MAX_GUARD_EPOCH + 1:
            raise Corrupt(_DAMAGED)
        checked_text(document.contact_note, MAX_CONTACT_NOTE, "contact note")
        object.__setattr__(self, "document", personal.hidden(document))

    @property
    def rests(self) -> bool:
        """Whether the standing instruction to Rest holds, as it does until it is refused."""
        return not self.document.rest_refused

    @property
    def rest_is_answered(self) -> bool:
        """Whether the participant has said yes or no to Rest."""
        return self.document.rest_on_spike or self.document.rest_refused

    @property
    def has_note(self) -> bool:
        """Whether there is a contact note."""
        return bool(self.document.note_box)

    def bare(self) -> "Keyring":
        """The same keys and the same answer about Rest, with no note, kin or heirs."""
        old = self.document
        return Keyring(
            KeyringFile(
                box_key=old.box_key,
                finder_key=old.finder_key,
                guard_root=old.guard_root,
                guard_epoch=old.guard_epoch,
                rest_on_spike=old.rest_on_spike,
                rest_refused=old.rest_refused,
                office=old.office,
                finder_keys=old.finder_keys,
                retired=old.retired,
                settings_sequence=old.settings_sequence,
            )
        )

    @cached_property
    def office(self) -> Signed:
        """The phrase's word that this keyring speaks for its epoch. Empty in the first release's."""
        try:
            return Signed.FromString(self.document.office)
        except DecodeError:
            raise Corrupt(_DAMAGED) from None

    @property
    def profile(self) -> bytes:
        """The public key under which nodes keep the participant's profile, if there is an office."""
        return self.office.signatures[0].key if self.office.signatures else b""

    @property
    def office_key(self) -> SigningKey:
        """The key with which this keyring signs in the profile."""
        return SigningKey(derive(Secret(self.document.guard_root), "office"))

    @property
    def finder_keys(self) -> list[bytes]:
        """All that find this participant's seeds up to this epoch. The first never changes."""
        return list(self.document.finder_keys or [self.document.finder_key])

    def tag(self, index: int) -> bytes:
        """The random-looking name under which nodes list the participant's seed number `index`."""
        return tag(self.document.finder_key, index)

    def guard(self, seed_id: bytes) -> SigningKey:
        """The key with which this host holds a seed, and revokes its wake requests."""
        return SigningKey(derive(Secret(self.document.guard_root), "guard", seed_id))


@dataclass(frozen=True, repr=False)
class Owner:
    """What the phrase unlocks of one seed: half of its key, and the right to speak for it."""

    box: OwnerBox

    @property
    def key(self) -> SigningKey:
        """The owner key, which signs requests, consents, renewals and the erasure."""
        return SigningKey(Secret(self.box.owner_seed))


class Root:
    """The secret that a phrase gives on one network. It is kept for one call only."""

    def __init__(self, phrase: str, network_id: bytes) -> None:
        self._secret = derive(phrases.entropy(phrase), "root", network_id)
        self.box_key = BoxKey(derive(self._secret, "participant-box"))
        self.profile_key = SigningKey(derive(self._secret, "profile"))
        self._network_id = network_id

    def keyring(
        self, epoch: int, *, contact_note: str = "", rest_on_spike: bool | None = None
    ) -> Keyring:
        """The keyring of an epoch. It has its own guard keys, and finds no later epoch's seeds.

        `rest_on_spike` is the participant's answer about Rest, or None if they gave none.
        """
        if epoch > MAX_GUARD_EPOCH:
            raise Invalid("this phrase has used all of its keyrings: enrol anew")
        finders = [derive(self._secret, "finder").reveal()]
        for later in range(1, epoch + 1):
            finders.append(derive(self._secret, "finder", later.to_bytes(4, "big")).reveal())
        document = KeyringFile(
            box_key=self.box_key.public,
            finder_key=finders[-1],
            finder_keys=finders if epoch else [],
            guard_root=derive(self._secret, "guard-root", epoch.to_bytes(4, "big")).reveal(),
            guard_epoch=epoch,
            contact_note=checked_text(contact_note, MAX_CONTACT_NOTE, "contact note"),
            rest_on_spike=bool(rest_on_spike),
            rest_refused=rest_on_spike is not None and not rest_on_spike,
        )
        keyring = Keyring(document)
        office = Office(key=keyring.office_key.public)
        body = ProfileStatement(profile=self.profile_key.public, epoch=epoch, office=office)
        keyring.document.office = self.profile_key.sign(body, self._network_id).SerializeToString()
        return keyring

    def given_office(self, keyring: Keyring) -> Keyring:
        """A keyring of the first release, with what it needs to read and sign in the profile."""
        document = KeyringFile(office=self.keyring(keyring.document.guard_epoch).document.office)
        document.MergeFrom(keyring.document)
        return Keyring(document)

    def wrap_kin(self, plan: bytes) -> bytes:
        """Encrypt a plan of kin, so that a host can put it in seeds without reading it."""
        padded = boxes.pad(plan, KIN_BOX_PLAIN)
        return boxes.wrap(derive(self._secret, "kin"), padded, _KIN_CONTEXT)

    def unwrap_kin(self, box: bytes) -> bytes:
        """The plan that `wrap_kin` encrypted."""
        return boxes.unpad(boxes.unwrap(derive(self._secret, "kin"), box, _KIN_CONTEXT))

    def open(self, deed: SignedDeed) -> Owner:
        """Open a seed's owner box. Raises `Corrupt` unless it was sealed for this phrase."""
        padded = self.box_key.open(deed.body.owner_box, owner_box_context(deed.seed_id))
        owner = Owner(signing.parse(OwnerBox, boxes.unpad(padded)))
        if len(owner.box.owner_seed) != 32 or owner.key.public != deed.body.owner_key:
            raise Corrupt("the seed's owner box does not hold its owner key")
        return owner
