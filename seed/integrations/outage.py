"""How an agent goes on talking while its memory is shut."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from seed.memory import Memory
from seed.memory.items.records import Records
from seed.warning import warn
from seedwire.errors import DeepSeedError, Dormant, Erased, Unavailable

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


def is_own(records: Records, began_in: str | None = None) -> bool:
    """Whether the caller's run may write here. `began_in` is its store, if an adapter knows that."""
    if began_in in (None, records.store_id) and not records.is_overtaken:
        return True
    warn("this run is not saved: the memory was shut when it began, or has been since")
    return False


def notice(memory: Memory) -> str:
    """Words for the model's instructions while the memory is shut to this run, or else nothing."""
    try:
        with opened(memory, "notice") as records:
            records.refuse_if_overtaken()
            return ""
    except Shut as shut:
        return shut.notice
