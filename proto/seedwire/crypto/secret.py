"""Bytes that do not print."""

import secrets


class Secret:
    """Key material. Every use of it goes through `reveal`, which is easy to search for."""

    __slots__ = ("_value",)

    def __init__(self, value: bytes) -> None:
        self._value = value

    @classmethod
    def random(cls, size: int = 32) -> "Secret":
        return cls(secrets.token_bytes(size))

    def reveal(self) -> bytes:
        return self._value

    def __repr__(self) -> str:
        return "Secret(…)"
