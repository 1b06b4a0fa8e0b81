"""A council member's keys, and the passphrase-protected file that holds them."""

import secrets
import unicodedata
from collections.abc import Callable, Iterable

from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

from governance.rules.network import charter
from seedwire.crypto import boxes
from seedwire.crypto.boxes import BoxKey
from seedwire.crypto.secret import Secret
from seedwire.crypto.signing import SigningKey
from seedwire.errors import Corrupt, Invalid
from seedwire.v1.charter_pb2 import Member, Role
from seedwire.v1.files_pb2 import MemberKeyFile

_SHORTEST_PASSPHRASE = 10
_CONTEXT = boxes.context("member-key")


def _stretched(passphrase: str, salt: bytes) -> Secret:
    """RFC 9106's setting for 64 MiB. One passphrase must give one key on every keyboard."""
    typed = unicodedata.normalize("NFKC", passphrase.strip()).encode(errors="surrogatepass")
    return Secret(
        Argon2id(salt=salt, length=32, iterations=3, lanes=4, memory_cost=65536).derive(typed)
    )


class MemberKey:
    def __init__(self, root: Secret, name: str, roles: Iterable[Role], regime: str = "") -> None:
        self._root = root
        self.signing = SigningKey(boxes.derive(root, "member-signing"))
        self.box = BoxKey(boxes.derive(root, "member-box"))
        self.member = Member(
            name=name,
            roles=sorted(set(roles)),
            signing_key=self.signing.public,
            box_key=self.box.public,
            regime=regime,
        )

    @classmethod
    def generate(cls, name: str, roles: Iterable[Role], regime: str = "") -> "MemberKey":
        charter.check_name(name, "member's name")
        if regime:
            charter.check_name(regime, "member's regime")
        return cls(Secret.random(), name, roles, regime)

    def locked(self, passphrase: str) -> MemberKeyFile:
        if len(passphrase.strip()) < _SHORTEST_PASSPHRASE:
            raise Invalid(f"a passphrase needs at least {_SHORTEST_PASSPHRASE} characters")
        salt = secrets.token_bytes(16)
        secret = boxes.wrap(_stretched(passphrase, salt), self._root.reveal(), _CONTEXT)
        return MemberKeyFile(member=self.member, secret=secret, salt=salt)

    def unprotected(self) -> MemberKeyFile:
        """For a sandbox."""
        return MemberKeyFile(member=self.member, secret=self._root.reveal())

    @classmethod
    def unlock(cls, file: MemberKeyFile, ask_passphrase: Callable[[], str]) -> "MemberKey":
        root = file.secret
        if len(file.salt) == 16:
            try:
                root = boxes.unwrap(_stretched(ask_passphrase(), file.salt), root, _CONTEXT)
            except Corrupt:
                raise Invalid("the passphrase does not open this key: try again") from None
        key = cls(Secret(root), file.member.name, file.member.roles, file.member.regime)
        if key.member.signing_key != file.member.signing_key:
            raise Corrupt("the key file is damaged: use your backup")
        return key
