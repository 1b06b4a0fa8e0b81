"""Where a node's replicas keep what they share. This imports without the `scale` extra."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from seedwire.durations import DAY, HOUR, SECOND
from seedwire.errors import Invalid


@dataclass(frozen=True, repr=False)  # it holds passwords
class Shared:
    postgres: str
    """A libpq URL or connection string. It may hold a password."""
    s3_endpoint: str
    s3_bucket: str
    s3_access_key: str
    s3_secret_key: str
    s3_region: str = "us-east-1"
    advertise: str | None = None
    """The host at which other replicas reach this one. Default: the host that it listens on."""
    rotate_every_ms: int = 6 * HOUR
    """The longest that a wrapping key lives, and so the longest wait for a final erasure."""

    def __post_init__(self) -> None:
        # Left empty, these would be looked for in the environment or at a metadata address.
        for name in "postgres", "s3_endpoint", "s3_bucket", "s3_access_key", "s3_secret_key":
            if not getattr(self, name).strip():
                raise Invalid(f"shared storage needs {name}: set it")
        try:
            endpoint = urlsplit(self.s3_endpoint)
        except ValueError:
            endpoint = urlsplit("")
        if endpoint.scheme not in ("http", "https") or not endpoint.hostname:
            raise Invalid("s3_endpoint is not a URL: write it as https://HOST[:PORT]")
        if not SECOND <= self.rotate_every_ms <= 7 * DAY:
            raise Invalid("the wrapping key rotates every 1s at least and 7d at most")
