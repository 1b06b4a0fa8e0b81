"""Consent tokens, and the two ways in which a person extends retention: renewal and Rest."""

import secrets
from collections.abc import Iterable

from seed.memory.items import sayings
from seed.memory.model import Consent
from seed.memory.store import store_time
from seed.memory.store.database import Transaction


def give(tx: Transaction, scope: str, subject: str = "") -> Consent:
    expires = tx.calendar + tx.parameters.token_ttl_ms
    token = Consent(secrets.token_hex(12), scope, subject, tx.calendar, expires)
    tx.run("INSERT INTO consents VALUES (?, ?, ?, ?, ?)", *vars(token).values())
    return token


def fresh(tx: Transaction, scope: str, subject: str) -> bool:
    # A token dated in the future counts for nothing: the clock was wrong, then or now.
    return bool(
        tx.row(
            "SELECT 1 FROM consents WHERE scope = ? AND subject = ? AND ?3 < expires "
            "AND given <= ?3 LIMIT 1",
            *(scope, subject, tx.calendar),
        )
    )


def withdraw(tx: Transaction) -> None:
    tx.run("UPDATE consents SET expires = given WHERE expires > ?", tx.now)


def log(tx: Transaction) -> list[Consent]:
    return [Consent(*row) for row in tx.rows("SELECT * FROM consents ORDER BY given, rowid")]


def renew(tx: Transaction, numbers: Iterable[int] | None) -> Consent:
    """Start retention afresh for these items, or for everything that has not expired."""
    expires = tx.horizon + tx.parameters.retention_ms
    if numbers is None:
        sayings.renew(tx, tx.column("SELECT n FROM items WHERE expires > ?", tx.horizon), expires)
        tx.run("UPDATE records SET expires = ? WHERE expires > ?", expires, tx.horizon)
        return give(tx, "renew", "everything")
    return give(tx, "renew", " ".join(sayings.renew(tx, list(numbers), expires)))


def rest(tx: Transaction) -> Consent:
    tx.set_meta("resting", tx.horizon)
    return give(tx, "rest")


def resume(tx: Transaction) -> None:
    if tx.meta("resting") is not None:
        store_time.doubt_all(tx.db, tx.time, tx.now, tx.parameters.retention_ms)
    postpone(tx, since=tx.horizon, until=tx.now)
    tx.set_meta("resting", None)
    tx.horizon = tx.now
    tx.run("UPDATE moment SET horizon = now")


def postpone(tx: Transaction, *, since: int, until: int) -> None:
    """Leave the time between two moments out of retention."""
    if until != since:
        shift = until - since
        tx.run("UPDATE items SET expires = expires + ? WHERE expires > ?", shift, since)
        tx.run("UPDATE records SET expires = expires + ? WHERE expires > ?", shift, since)
