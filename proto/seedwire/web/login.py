"""Who may use a page: one browser, in which the code from the terminal was typed.

Every user of the machine can reach a loopback port, and every site can make a browser call one.
The way in is a typed code and not a secret link, since a link passes through the command line of
the browser, which other users can read.
"""

import hmac
import secrets
import threading
from dataclasses import dataclass, field

from seedwire.clock import Clock
from seedwire.durations import HOUR
from seedwire.errors import Invalid

IDLE = HOUR  # long enough for an Ombud's call to a participant
MAX_GUESSES = 10  # in the server's whole life, out of 10**8 codes
_COOKIE = "visit"


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


@dataclass(frozen=True, repr=False)
class Visit:
    """A browser sends a host's cookies to all of its ports. So the cookie is for a secret path,
    which no other server can name; and the path, which history and screens show, is not enough.
    """

    base: str = field(default_factory=lambda: f"/{secrets.token_hex(16)}/")
    token: str = field(default_factory=lambda: secrets.token_hex(32))

    @property
    def cookie(self) -> str:
        return f"{_COOKIE}={self.token}; Path={self.base}; HttpOnly; SameSite=Strict"


class Login:
    def __init__(self, clock: Clock, idle: int = IDLE) -> None:
        self.host = ""  # the server fills it in, once it has a port
        self.idle = idle
        self.code = f"{secrets.randbelow(10_000):04} {secrets.randbelow(10_000):04}"
        self._clock, self._used_at = clock, clock.wall()
        self._visit: Visit | None = None
        self._guesses, self._is_closed = 0, False
        self._lock = threading.Lock()

    @property
    def origin(self) -> str:
        return f"http://{self.host}"

    def is_addressed(self, method: str, host: str | None, origin: str | None) -> bool:
        """A name that was rebound to loopback shows in Host, and another site's form in Origin."""
        return host == self.host and (method == "GET" or origin == self.origin)

    def enter(self, typed: str) -> Visit:
        """It ends the visit before it."""
        with self._lock:
            code = "".join(filter(str.isalnum, typed))
            if self._guesses >= MAX_GUESSES or not _same(code, self.code.replace(" ", "")):
                self._guesses += 1
                raise Invalid(self.refusal)
            self._visit = Visit()
            return self._visit

    @property
    def refusal(self) -> str:
        if self._guesses < MAX_GUESSES:
            return "That is not the code. Type the eight digits from the terminal."
        return (
            "Too many wrong codes were tried. If that was not you, someone else is using "
            "this computer. Press Ctrl-C in the terminal, and start the program again."
        )

    def admit(self, path: str, cookies: str, *, is_use: bool = True) -> Visit | None:
        """A page that only refreshes itself is not in use, and does not keep the login open."""
        visit = self._visit
        if visit is None or not self.is_open or not _same(path[: len(visit.base)], visit.base):
            return None
        # Not `http.cookies`, which drops them all if another local program has set an odd one.
        if not any(_same(each.strip(), f"{_COOKIE}={visit.token}") for each in cookies.split(";")):
            return None
        if is_use:
            self._used_at = self._clock.wall()
        return visit

    @property
    def is_open(self) -> bool:
        """By the wall clock, which also counts while a laptop sleeps."""
        return not self._is_closed and self._clock.wall() - self._used_at < self.idle

    def leave(self) -> None:
        """End the visit. The code begins another."""
        self._visit = None

    def close(self) -> None:
        self._is_closed = True
