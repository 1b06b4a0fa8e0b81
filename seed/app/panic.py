"""The panic button's work, and an honest account of it at any moment."""

import secrets
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Literal

from seed import warning
from seed.app import wording
from seed.app.device import Device, in_thread
from seed.app.vault import PageVault
from seed.results import Panic
from seedwire.errors import DeepSeedError

Here = Literal["unset", "none", "closing", "asleep", "exposed"]


@dataclass(frozen=True)
class Report:
    here: Here
    """This device: not set up, had no memory awake, or how far its memory has got."""
    is_over: bool
    result: Panic | None
    """None while it runs, and if it failed."""
    is_only_here: bool
    """Some sealed copy has not reached enough nodes."""
    hold: int
    notes: list[wording.Plain]


class Attempt:
    """One press of the button. It runs in a thread of its own, which the process waits for."""

    def __init__(self, device: Device) -> None:
        self.name, self.at = secrets.token_hex(8), device.clock.wall()
        self._device, self._notes = device, list[str]()
        self._vault: PageVault | None = None
        self._was_awake = False
        self._work: Future[Panic | None] = in_thread(self._run, daemon=False)

    def _run(self) -> Panic | None:
        with warning.collected() as self._notes:
            try:
                if vault := self._device.vault:
                    self._was_awake, self._vault = vault.is_memory_readable(), vault
                    return vault.panic()
            except DeepSeedError as error:
                self._notes.append(str(error))
                raise
            return None

    def wait(self, seconds: float | None = None) -> None:
        wait([self._work], seconds)

    def report(self) -> Report:
        is_over, vault = self._work.done(), self._vault
        has_failed = is_over and self._work.exception() is not None
        result = self._work.result() if is_over and not has_failed else None
        notes = [wording.plain(each) for each in dict.fromkeys(self._notes)] if is_over else []
        here: Here
        if vault is None:
            here = "closing" if not is_over else "exposed" if has_failed else "unset"
            return Report(here, is_over, None, False, 0, notes)
        if vault.is_memory_readable():
            here = "exposed" if is_over else "closing"
        else:
            here = "asleep" if self._was_awake else "none"
        hold = vault.network.parameters.harm_hold_ms
        return Report(here, is_over, result, is_over and vault.has_undelivered_seed(), hold, notes)
