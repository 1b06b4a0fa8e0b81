"""Where a node's replicas keep what they share. This imports without the `scale` extra."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from urllib.parse import urlsplit

from seedwire.durations import DAY, HOUR, SECOND
from seedwire.errors import Invalid
from seedwire.extras import install_command

_HOST = r"(\w[\w.-]*|\[[\da-fA-F:.]+\])"
_KEY = "[!-~]+", "copy it again, with no space or line break"
# The S3 client panics on what cannot go into a URL or a header.
_SHAPES = {
    "s3_endpoint": (rf"https?://{_HOST}(:\d+)?(/[\w./-]*)?", "write it as https://HOST[:PORT]"),
    "s3_bucket": (r"\w[\w.-]*", "give the bucket's name alone"),
    "s3_access_key": _KEY,
    "s3_secret_key": _KEY,
    "s3_region": (r"[\w-]+", "write it like eu-central-1"),
    "s3_proxy": (
        rf"https?://([\w.~%:-]+@)?{_HOST}(:\d+)?/?",
        "write it as http://[USER:PASSWORD@]HOST:PORT",
    ),
    "advertise": (_HOST, "give a host with no port, and an IPv6 address in brackets"),
}


@dataclass(frozen=True, repr=False)  # it holds passwords
class Shared:
    postgres: str
    """A libpq URL or connection string. It may hold a password."""
    s3_endpoint: str
    s3_bucket: str
    s3_access_key: str
    s3_secret_key: str
    s3_region: str = "us-east-1"
    s3_proxy: str | None = None
    """The HTTP proxy through which S3 is reached. Default: none, whatever the environment says."""
    advertise: str | None = None
    """The host at which other replicas reach this one. Default: the host that it listens on."""
    rotate_every_ms: int = 6 * HOUR
    """The least time between two rotations, and so the longest wait for a final erasure."""
    takeover_ms: int = 15 * SECOND
    """For how long the leader may be silent before another replica takes over."""

    def __post_init__(self) -> None:
        # Left empty, these would be looked for in the environment or at a metadata address.
        for name in "postgres", "s3_endpoint", "s3_bucket", "s3_access_key", "s3_secret_key":
            if not getattr(self, name).strip():
                raise Invalid(f"shared storage needs shared.{name}: set it")
        for name, (pattern, advice) in _SHAPES.items():
            value = getattr(self, name)
            if value is not None and not re.fullmatch(pattern, value, re.ASCII):
                raise Invalid(f"shared.{name} is not valid: {advice}")
        for name in "s3_endpoint", "s3_proxy":
            if (url := getattr(self, name)) and not _has_host(url):
                raise Invalid(f"shared.{name} is not valid: {_SHAPES[name][1]}")
        if not SECOND <= self.rotate_every_ms <= 7 * DAY:
            raise Invalid("the wrapping key rotates every 1s at least and 7d at most")
        if not 2 * SECOND <= self.takeover_ms <= HOUR:
            raise Invalid("a takeover comes after 2s at least and 1h at most")


def require_extra() -> None:
    if not (find_spec("psycopg") and find_spec("obstore")):
        raise Invalid(f"shared storage needs the `scale` extra: run `{install_command('scale')}`")


def _has_host(url: str) -> bool:
    try:
        return bool(urlsplit(url).hostname) and urlsplit(url).port != 0
    except ValueError:
        return False
