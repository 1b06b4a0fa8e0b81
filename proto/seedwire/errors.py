"""Errors, named for what the caller does next. No message quotes a memory, a key or a phrase."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import ClassVar


class DeepSeedError(Exception):
    """The base of every error that Deep Seed raises on purpose."""

    code: ClassVar[str]
    exit_status: ClassVar[int]


class Invalid(DeepSeedError):
    """Fix the call or the input."""

    code = "invalid"
    exit_status = 2


class Refused(DeepSeedError):
    """Wait, or get the approvals. `gates` lists every gate that failed."""

    code = "refused"
    exit_status = 3

    def __init__(self, message: str, gates: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.gates = list(gates)


class Unavailable(DeepSeedError):
    """Retry: too few nodes answered, or there was no room."""

    code = "unavailable"
    exit_status = 4


class Corrupt(DeepSeedError):
    """Something failed verification."""

    code = "corrupt"
    exit_status = 5


class Erased(DeepSeedError):
    """The seed is gone for good."""

    code = "erased"
    exit_status = 6


class Dormant(DeepSeedError):
    """Wake the memory first."""

    code = "dormant"
    exit_status = 7


BY_CODE: dict[str, type[DeepSeedError]] = {
    kind.code: kind for kind in (Invalid, Refused, Unavailable, Corrupt, Erased, Dormant)
}


@contextmanager
def disk_errors() -> Iterator[None]:
    """Report a full or failing disk as what it is to the caller: a reason to try again."""
    try:
        yield
    except OSError as error:
        where = f" ({error.filename})" if error.filename else ""
        raise Unavailable(f"{error.strerror or error}{where}. Fix that, then try again") from error
