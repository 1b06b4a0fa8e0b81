"""Bytes that do not print."""

import secrets


class Secret:
    """Key material. Every use of it goes through `reveal`, which is easy to search for."""

    __slots__ = ("_value",)

    def __init__(self, value: bytes) -> None:
        self._value = value

    @classmethod
    def random(cls) -> "Secret":
        """32 fresh bytes from the operating system's generator."""
        return cls(secrets.token_bytes(32))

    def reveal(self) -> bytes:
        """The bytes themselves. Never put them in a log or an error."""
        return self._value

    def __repr__(self) -> str:
        return "Secret(…)"
