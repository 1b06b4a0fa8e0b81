"""How many batches of a payload are on their way at once."""

from seedwire.limits import MIB

_LEAST = 2  # so that coding one overlaps with carrying another
_MOST_BYTES = 25 * MIB  # each is in memory twice: with us, and with gRPC
_MOST = 5
_QUICK, _SLOW = 1.5, 3.0  # seconds


class Window:
    """It opens while batches come back quickly, so that a long link stays full.

    On a narrow link more batches would only queue, until their calls timed out.
    """

    def __init__(self, holders: int) -> None:
        """A batch has about 1 MiB for each of so many holders."""
        self.size = _LEAST
        self._most = max(_LEAST, min(_MOST_BYTES // (holders * MIB), _MOST))

    def note(self, seconds: float) -> None:
        """A batch has taken so long."""
        if seconds < _QUICK:
            self.size = min(2 * self.size, self._most)
        elif seconds > _SLOW:
            self.size = max(self.size // 2, _LEAST)
