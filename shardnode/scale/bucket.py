"""A node's part of an S3 bucket, and the disk that keeps fragments there."""

import sqlite3
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from seedwire.errors import Unavailable
from shardnode.scale.settings import Shared
from shardnode.storage.database import Database
from shardnode.storage.disk import FRAGMENTS, Disk
from shardnode.storage.identity import FILE, Identity


@contextmanager
def _failures() -> Iterator[None]:
    """Never an OSError, which the scrub would take for bit rot."""
    try:
        yield
    except (PermissionDeniedError, UnauthenticatedError):
        raise Unavailable("the node's S3 store refuses it: check its keys and rights") from None
    except (BaseError, OSError):
        raise Unavailable(
            "the node's S3 store fails: check that it is up, and its endpoint, bucket and keys"
        ) from None


class Bucket:
    def __init__(self, shared: Shared, identity: Identity) -> None:
        self.prefix = f"{identity.name}-{identity.key.public[:8].hex()}"
        # obstore takes from AWS_* variables whatever is left unsaid here. AWS_ENDPOINT_URL_S3 would
        # win over `endpoint`, and AWS_SESSION_TOKEN would go with any keys but a provider's.
        endpoint = shared.s3_endpoint.rstrip("/")
        overriding: Any = {"aws_endpoint_url_s3": endpoint}
        keys: Any = {
            "access_key_id": shared.s3_access_key,
            "secret_access_key": shared.s3_secret_key,
        }
        with _failures():
            self._store = S3Store(
                shared.s3_bucket,
                prefix=self.prefix,
                endpoint=endpoint,
                config=overriding | keys,
                credential_provider=lambda: keys | {"token": None, "expires_at": None},
                region=shared.s3_region,
                virtual_hosted_style_request=False,
                s3_express=False,
                skip_signature=False,
                client_options={
                    "allow_http": urlsplit(endpoint).scheme == "http",
                    "allow_invalid_certificates": False,
                    "timeout": "30s",
                },
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            )

    def put(self, name: str, data: bytes) -> bool:
        """Returns whether the bucket keeps versions, and so would keep this once it is deleted."""
        with _failures():
            return self._store.put(name, data)["version"] not in (None, "null")

    def get(self, name: str) -> bytes:
        """Empty if there is none."""
        with _failures():
            try:
                return bytes(self._store.get(name).bytes())
            except FileNotFoundError:
                return b""

    def sizes(self, folder: str) -> Iterator[tuple[str, int]]:
        with _failures():
            for page in self._store.list(folder, chunk_size=1000):
                yield from ((each["path"], each["size"]) for each in page)

    def names(self, folder: str) -> list[str]:
        return [name for name, _ in self.sizes(folder)]

    def delete(self, names: list[str]) -> None:
        if names:
            with _failures():
                self._store.delete(names)


class BucketDisk:
    """Each piece of a fragment is an object, durable once written. The identity stays `local`.

    The node cannot see how full either server is, so there is no reserve.
    """

    def __init__(self, bucket: Bucket, local: Disk) -> None:
        self._bucket, self._local = bucket, local
        self._written: Counter[str] = Counter()
        self._removed: deque[str] = deque()

    def database(self) -> sqlite3.Connection:
        raise TypeError("a node with a bucket keeps its state in PostgreSQL")

    def read(self, name: str, offset: int, size: int) -> bytes:
        if name == FILE:
            return self._local.read(name, offset, size)
        return self._bucket.get(f"{name}/{offset}")[:size]

    def write(self, name: str, offset: int, data: bytes) -> None:
        self._bucket.put(f"{name}/{offset}", data)
        self._written[name] = max(self._written[name], offset + len(data))

    def resize(self, name: str, size: int) -> None:
        """Only the reserve and the file of slots are resized, and there is neither."""

    def sync(self, name: str, *, created: bool = False) -> None:
        """The store has already said that it has each piece."""

    def replace(self, name: str, data: bytes) -> None:
        self._local.replace(name, data)

    def remove(self, name: str) -> None:
        """Left to `sweep`: an erasure must not wait for S3, and has destroyed the fragment's key."""
        self._written.pop(name, None)
        self._removed.append(name)

    def sweep(self, db: Database) -> None:
        """What a crash leaves undone here, the scrub finds."""
        if count := len(self._removed):
            with db.writing(essential=True):
                pass  # this replica still leads, so none of these is a later leader's delivery
        for _ in range(count):
            self._bucket.delete(self._bucket.names(self._removed[0]))
            self._removed.popleft()

    def size(self, name: str) -> int:
        if not name.startswith(FRAGMENTS):
            return self._local.size(name) if name == FILE else 0
        # A new fragment's is asked for once, under the node's lock, which must not wait for S3.
        return self._written.pop(name, 0) or sum(size for _, size in self._bucket.sizes(name))

    def fragment_files(self) -> list[str]:
        return sorted({name.rpartition("/")[0] for name, _ in self._bucket.sizes(FRAGMENTS)})

    def free(self) -> int:
        return 2**62
