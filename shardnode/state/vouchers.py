"""Under which charter a motion or an assent was made, on the word of enough peers.

A node that was away, or restored, gets papers from members who have since left. Their dates prove
nothing, since retired keys can sign any date. So each peer says under which charter it took a paper,
and the node goes by that once t peers agree, of whom one is honest.
"""

from shardnode.state.view import View

_MOST = 100_000  # papers that one peer vouches for and too few others do: each is a row


def earlier_version(view: View, peer: str, digest: bytes, version: int) -> int | None:
    """Note a peer's word. Returns the charter version that t peers vouch for, if they do."""
    db, needed = view.db, min(each.body.threshold for each in view.network.charters)
    said = {name: db.setting(_key(digest, name)) for name in view.peers}
    if said.get(peer) is None and _count(view, peer, 0) < _MOST:
        db.set(_key(digest, peer), version)
        _count(view, peer, 1)
        said[peer] = version
    versions = sorted(filter(None, said.values()))
    # The t-th lowest, so that liars cannot make a paper older than an honest peer has it.
    return int(versions[needed - 1]) if len(versions) >= needed else None


def forget(view: View, digest: bytes) -> None:
    """Drop the peers' words on a paper that has been filed under their version."""
    for name in view.peers:
        if view.db.setting(_key(digest, name)):
            view.db.rows("DELETE FROM settings WHERE name = ?", _key(digest, name))
            _count(view, name, -1)


def _key(digest: bytes, peer: str) -> str:
    return f"vouched:{digest.hex()}:{peer}"


def _count(view: View, peer: str, change: int) -> int:
    count: int = (view.db.setting(f"vouching:{peer}") or 0) + change
    if change:
        view.db.set(f"vouching:{peer}", count)
    return count
