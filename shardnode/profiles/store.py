"""Profiles on disk.

Their statements are rows of the table of facts, under the profile's key, which is a byte longer than
a seed's id. So they share its feed: a node that has caught up with a peer has its orders too.
"""

from governance.rules.profile import statements
from governance.rules.profile.fold import Entry, Profile, fold
from governance.rules.profile.statements import Statement
from seedwire.crypto import signing
from seedwire.v1.profile_pb2 import FiledStatement
from seedwire.v1.signed_pb2 import Signed
from shardnode.state.core import Core

ROW = 32
"""The `kind` of these rows. No `Kind` has that number."""


def served(checksum: bytes, body: bytes) -> list[Signed]:
    """A row's statement, unless the row is damaged."""
    return [FiledStatement.FromString(body).signed] if signing.sha256(body) == checksum else []


def load(core: Core, key: bytes) -> Profile:
    """The profile with this public key, with ages on this node's odometer."""
    query = "SELECT place, body FROM facts WHERE seed = ? AND kind = ? ORDER BY position"
    now, entries = core.now().odometer, []
    for checksum, body in core.db.rows(query, key, ROW):
        if signing.sha256(body) == checksum:
            filed = FiledStatement.FromString(body)
            statement = statements.claimed(filed.signed, core.network.id)
            entries.append(Entry(statement, max(now - filed.seen_at, 0)))
    return fold(entries, core.parameters.delegation_cooldown_ms)


def save(core: Core, profile: Profile, new: Statement) -> None:
    """Add a statement, and drop the rows that `profile` no longer has. Call it in a transaction."""
    kept = {entry.statement.digest for entry in profile.entries} - {new.digest}
    query = "SELECT position, digest FROM facts WHERE seed = ? AND kind = ?"
    for position, digest in core.db.rows(query, new.profile, ROW):
        if digest not in kept:
            core.db.rows("DELETE FROM facts WHERE position = ?", position)
    body = FiledStatement(signed=new.signed, seen_at=core.now().odometer).SerializeToString()
    core.db.rows(
        "INSERT OR REPLACE INTO facts VALUES (NULL, ?, ?, ?, ?, ?)",
        *(new.profile, signing.sha256(body), new.digest, ROW, body),
    )
