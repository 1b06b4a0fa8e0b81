"""Entering news in the bulletin, which `shardnode.peers.bulletin` serves.

An entry is a row of the table of facts with no body. It replaces its subject's last one, and takes a
new position, so the bulletin never outgrows the profiles and seeds that it is about.
"""

from shardnode.state.core import Core

ROW = 33
"""The `kind` of these rows. No `Kind` has that number."""
_PLACE = b"bulletin"


def announce(core: Core, subject: bytes) -> None:
    """List a profile's key, or a seed's id. Call it in a transaction."""
    query = "INSERT OR REPLACE INTO facts VALUES (NULL, ?, ?, ?, ?, NULL)"
    core.db.rows(query, subject, _PLACE, _PLACE, ROW)
