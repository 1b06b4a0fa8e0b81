"""Making sure, in few calls, that a statement has reached the other nodes that need it.

A client tells each of them itself, but may die halfway, or reach only one. So a node that takes a
statement awaits the others' receipts, and calls any peer whose receipt is late. The call brings the
receipt, or else makes the peer fetch the statement.

If all called at once, every pair would talk. So one of them, the hub, calls first and collects the
receipts. The others then call the hub, and get them all. Whatever a node still lacks after that, it
asks for directly, so nothing relies on the hub being up, or honest.
"""

from collections.abc import Collection

from shardnode.state.view import View

# Milliseconds from taking a statement. Each step leaves a long round trip for the one before it.
_HUB_CALLS = 250
_HUB_IS_CALLED = 600
_ALL_CALL = 900


def await_receipts(view: View, names: Collection[str], seed_id: bytes, statement: bytes) -> None:
    """A peer that does not answer is left out: it reads the feed when it is back."""
    peers = [name for name in view.peers if name in names and view.contacts[name].answering]
    hub, now = min([*peers, view.name] if view.name in names else peers, default=""), view.now()
    with view.stirring:
        for name in peers:
            wait = _HUB_CALLS if hub == view.name else _HUB_IS_CALLED if hub == name else _ALL_CALL
            contact, due = view.contacts[name], now.odometer + wait
            if (earliest := contact.call_at) is None or due < earliest:
                view.stirring.notify_all()
            contact.awaited.setdefault((seed_id, statement), due)


def note_receipt(view: View, name: str, seed_id: bytes, statement: bytes) -> None:
    """That node has the statement, so it needs no call."""
    with view.stirring:
        view.contacts[name].awaited.pop((seed_id, statement), None)
