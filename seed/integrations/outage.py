"""How an agent goes on talking while its memory is shut.

A run belongs to the store in which it began. It holds that store's history in RAM, so it writes to
no other: not to one that was started after a Harm Spike, and to none if it began without memory.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from seed.memory import Memory
from seed.memory.items.records import Records
from seed.warning import warn
from seedwire.errors import DeepSeedError, Dormant, Erased, Unavailable

NO_STORE = ""
"""In place of a store's identity, for a run that began without memory."""

# An error's own text names the seed, which is not for a model.
_CAUSES = {
    Dormant.code: "is dormant: it is sealed, not empty, and only the person can wake it",
    Erased.code: "has been erased",
    Unavailable.code: "cannot be opened just now",
}


class Shut(Exception):
    """The memory could not be opened, or went dark during the call. Nothing was written."""

    def __init__(self, error: DeepSeedError) -> None:
        self.error = error

    @property
    def notice(self) -> str:
        return (
            f"Your memory of this person {_CAUSES[self.error.code]}. You cannot see earlier "
            "messages, and nothing said now is saved, whatever a tool reports. Do not claim to "
            "remember or to have saved anything. Go on helping."
        )

    def warn(self) -> None:
        warn(f"the agent goes on without memory, and saves nothing: {self.error}")


@contextmanager
def opened(memory: Memory, space: str) -> Iterator[Records]:
    """`memory.records`, which raises `Shut` if an agent should go on without them.

    Damage, and a write that an open store fails, stay errors: `notice` would not show them.
    """
    try:
        with ExitStack() as stack:
            try:
                records = stack.enter_context(memory.records(space))
            except Unavailable as error:
                raise Shut(error) from None
            yield records
    except (Dormant, Erased) as error:
        raise Shut(error) from None


def is_own(records: Records, began_in: str | None) -> bool:
    """Whether a run that began in that store may write here. None stands for no run."""
    if began_in in (None, records.store_id):
        return True
    warn("this run is not saved: the memory was shut when it began, or has been since")
    return False


def notice(memory: Memory) -> str:
    """Words for the model's instructions while the memory is shut. Empty while it works."""
    try:
        with opened(memory, "notice"):
            return ""
    except Shut as shut:
        return shut.notice
