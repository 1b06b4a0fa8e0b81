"""The node's database, on PostgreSQL."""

from typing import Any

from shardnode.scale.session import Session
from shardnode.scale.slots import WrappedSlots
from shardnode.storage.database import Connection, Database
from shardnode.storage.disk import Disk
from shardnode.storage.slots import KeySlots
from shardnode.storage.space import Reserve


class SharedDatabase(Database):
    def __init__(
        self, session: Session, slots: WrappedSlots, disk: Disk, reserve: Reserve | None
    ) -> None:
        self._parts = session, slots
        super().__init__(disk, reserve)

    def _open(self, disk: Disk) -> tuple[Connection, KeySlots]:
        return self._parts

    def setting(self, name: str) -> Any:
        for number, data in self.rows("SELECT number, data FROM settings WHERE name = ?", name):
            return data if number is None else number
        return None

    def set(self, name: str, value: bytes | int | None) -> None:
        self.rows(
            """INSERT INTO settings VALUES (?1, ?2, ?3)
            ON CONFLICT (name) DO UPDATE SET number = ?2, data = ?3""",
            *setting_row(name, value),
        )


def setting_row(name: str, value: bytes | int | None) -> tuple[str, int | None, bytes | None]:
    """A column of SQLite's holds any type, and one of PostgreSQL's only one."""
    return (name, int(value), None) if isinstance(value, int) else (name, None, value)
