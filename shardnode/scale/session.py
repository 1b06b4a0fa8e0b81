"""One connection to PostgreSQL, and the lock that makes its replica the leader.

The leader reads and writes through the very connection that holds the lock, and never opens another.
So a replica that has lost the lock cannot act, whether or not it has noticed.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from seedwire.errors import Invalid, Unavailable
from shardnode.scale.dialect import translate
from shardnode.scale.settings import Shared

_OLDEST_SERVER = 14  # the first that ends an idle session
_LOCK = 0x53656564  # "Seed"; the schema's number is the other half


class DatabaseFailure(OSError):
    """Like a failing disk, and unlike Unavailable, it is never passed over within a transaction."""


class SessionLost(DatabaseFailure, ConnectionError):
    """The replica's lead is over."""


class Session:
    def __init__(self, shared: Shared, *, expires: bool = True) -> None:
        """With `expires`, the server ends it, and so frees its lock, if the replica hangs."""
        self.total_changes = 0
        self._term: int | None = None
        self._options = _options(shared)
        self._connection = _connect(self._options)
        self._was_warned = False
        self._connection.add_notice_handler(self._notice)
        try:
            self._configure(shared.takeover_ms if expires else 0)
        except BaseException:
            self.close()
            raise

    def _configure(self, idle_ms: int) -> None:
        if self._connection.info.server_version < _OLDEST_SERVER * 10_000:
            raise Invalid(f"this PostgreSQL is too old: use version {_OLDEST_SERVER} or later")
        if self.value("SELECT current_schema()") is None:
            raise Invalid("the schema on PostgreSQL's search_path does not exist: create it")
        if self.value("SHOW fsync") != "on":
            raise Invalid("PostgreSQL has fsync off, so it could lose a seed: turn it on")
        # Always, so that no reload turns it off later. `local` would not wait for a standby.
        self.execute("SET synchronous_commit = on; SET client_min_messages = warning")
        self.execute(
            f"SET idle_session_timeout = {idle_ms:d};"
            f"SET idle_in_transaction_session_timeout = {idle_ms:d}"
        )

    def _notice(self, notice: psycopg.errors.Diagnostic) -> None:
        self._was_warned |= notice.severity_nonlocalized == "WARNING"

    def has_unsafe_standby(self) -> bool:
        """Whether there is another server to turn to, though commits wait for none."""
        return len(_hosts(self._options)) > 1 and not self.value("SHOW synchronous_standby_names")

    def take_lock(self) -> bool:
        query = """SELECT pg_try_advisory_lock(?::int, oid::int) FROM pg_namespace
            WHERE nspname = current_schema()"""
        return bool(self.value(query, _LOCK))

    def begin_term(self) -> None:
        """Call it with the lock. A pooler could let two hold that, but not both commit."""
        self._term = self.value("UPDATE node SET term = term + 1 RETURNING term")

    @property
    def is_lost(self) -> bool:
        return self._connection.closed

    @property
    def in_transaction(self) -> bool:
        status = self._connection.info.transaction_status
        return status in (TransactionStatus.INTRANS, TransactionStatus.INERROR)

    def execute(self, query: str, values: Sequence[Any] = (), /) -> "Rows":
        if query == "BEGIN IMMEDIATE":
            self._begin()
            return Rows()
        self._was_warned = False
        with self._failures():
            cursor = self._connection.execute(translate(query).encode(), values or None)
            status = cursor.statusmessage or ""
            if query == "COMMIT" and status != "COMMIT":
                raise DatabaseFailure("PostgreSQL rolled the transaction back")
            if query == "COMMIT" and self._was_warned:
                # If its wait for the standby is cancelled, a commit succeeds with a warning. Nothing
                # may be answered from it until the next leader's first commit has reached the standby.
                self.close()
                raise SessionLost("PostgreSQL's standby did not confirm a commit")
            if not status.startswith("SELECT"):
                self.total_changes += max(cursor.rowcount, 0)
            return Rows(cursor.fetchall() if cursor.description else [])

    def _begin(self) -> None:
        try:
            with self._failures():
                # The row's lock makes a later leader wait until this transaction is over.
                cursor = self._connection.execute("BEGIN; SELECT term FROM node FOR UPDATE")
                cursor.nextset()
                if cursor.fetchall() != [(self._term,)]:
                    raise SessionLost("another replica leads")
        except DatabaseFailure:
            self.close()
            raise

    def value(self, query: str, *values: object) -> Any:
        return next((row[0] for row in self.execute(query, values)), None)

    def copy_in(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        with (
            self._failures(),
            self._connection.cursor().copy(f"COPY {table} FROM STDIN".encode()) as to,
        ):
            for row in rows:
                to.write_row(row)

    def stream(self, query: str) -> Iterator[tuple[Any, ...]]:
        with self._failures():
            yield from self._connection.cursor().stream(query.encode())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.execute("BEGIN")
        try:
            yield
        except BaseException:
            self.rollback()
            raise
        self.execute("COMMIT")

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:  # its text may quote a row
            if self.is_lost:
                raise SessionLost("the connection to PostgreSQL was lost") from None
            raise DatabaseFailure(f"PostgreSQL failed with {type(error).__name__}") from None

    def rollback(self) -> None:
        with suppress(psycopg.Error):  # a lost connection has rolled back by itself
            self._connection.rollback()

    def close(self) -> None:
        self._connection.close()


class Rows(list[Any]):
    def fetchall(self) -> list[Any]:
        return self


def _hosts(options: dict[str, Any]) -> list[str]:
    return str(options.get("hostaddr") or options.get("host") or "").split(",")


def _options(shared: Shared) -> dict[str, Any]:
    try:
        given: dict[str, Any] = conninfo_to_dict(shared.postgres)
    except psycopg.Error:  # its text may quote the password
        raise Invalid(
            "postgres is not a connection URL: write it as postgresql://USER:PASSWORD@HOST/DATABASE"
        ) from None
    if not all(_hosts(given)):  # libpq would pick one
        raise Invalid(
            "postgres names no host: write it as postgresql://USER:PASSWORD@HOST/DATABASE"
        )
    # libpq takes part of such a password for a host or a port, looks it up, and quotes it.
    is_misread = "@" in given.get("host", "") + given.get("dbname", "")
    if is_misread or given.get("port", "").strip("0123456789,"):
        raise Invalid(
            "postgres does not read as postgresql://USER:PASSWORD@HOST/DATABASE: "
            "in the password, write @ as %40 and / as %2F"
        )
    # Without these, a server that vanished would be waited for as long as TCP likes.
    patience: dict[str, Any] = {
        "connect_timeout": 10,
        "tcp_user_timeout": shared.takeover_ms,
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "application_name": "deepseed",
    }
    # A standby would grant the lock too, as a lock of its own, and then refuse every write.
    return patience | given | {"target_session_attrs": "read-write"}


def _connect(options: dict[str, Any]) -> psycopg.Connection[tuple[Any, ...]]:
    try:
        return psycopg.connect(autocommit=True, cursor_factory=psycopg.RawCursor, **options)
    except psycopg.Error as error:
        # With several servers, psycopg puts the last one's failure first, and then lists them all.
        lines = str(error).strip().split("\n")
        causes = [line.removeprefix("- ") for line in lines if line.startswith("- ")] or lines[:1]
        raise Unavailable(
            f"cannot reach PostgreSQL ({'; '.join(causes)}): check `postgres`"
        ) from None
