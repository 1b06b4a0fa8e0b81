"""A node's part of an S3 bucket, and the disk that keeps fragments there."""

import re
import secrets
import sqlite3
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from obstore.exceptions import BaseError, PermissionDeniedError, UnauthenticatedError
from obstore.store import S3Store

from seedwire.coding.layout import CHUNK
from seedwire.errors import Invalid, Unavailable
from shardnode.scale.settings import Shared
from shardnode.storage.database import Database
from shardnode.storage.disk import FRAGMENTS, Disk
from shardnode.storage.identity import FILE, Identity

_MOST_BYTES = 2 * CHUNK  # more than any piece of a fragment, which is the largest object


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


def _code(error: Exception) -> str | None:
    """S3's own name for an error, which a gateway's page lacks. obstore has it only in its text."""
    found = re.search(r"<Code>(\w+)</Code>", str(error))
    return found[1] if found else None


def _proxy_options(shared: Shared) -> Any:
    if shared.s3_proxy:
        return {"proxy_url": shared.s3_proxy}
    # obstore obeys HTTP_PROXY and its like unless it is given a proxy. So it is given one from which
    # every host is exempt. `*` covers only names, and the two ranges cover addresses.
    return {"proxy_url": shared.s3_endpoint, "proxy_excludes": "*,0.0.0.0/0,::/0"}


class Bucket:
    """It says that an object is absent only on the store's word, never on a gateway's."""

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
                client_options=_proxy_options(shared)
                | {
                    "allow_http": urlsplit(endpoint).scheme == "http",
                    "allow_invalid_certificates": False,
                    "timeout": "30s",
                },
                retry_config={"max_retries": 3, "retry_timeout": timedelta(seconds=10)},
            )

    def put(self, name: str, data: bytes) -> None:
        with _failures():
            self._store.put(name, data)

    def get(self, name: str) -> bytes | None:
        """None if there is none. One that is too large comes cut short, and so reads as damaged."""
        with _failures():
            try:
                found = self._store.get(name)
            except FileNotFoundError as error:  # any 404, even for a missing bucket
                if _code(error) != "NoSuchKey":
                    raise
                return None
            if not found.meta["e_tag"]:
                raise OSError("S3 gives every object an ETag")
            return bytes(next(iter(found.stream(min_chunk_size=_MOST_BYTES)), b""))

    def sizes(self, folder: str) -> Iterator[tuple[str, int]]:
        is_empty = True
        with _failures():
            for page in self._store.list(folder, chunk_size=1000):
                is_empty = is_empty and not page
                yield from ((each["path"], each["size"]) for each in page)
        if is_empty:  # obstore reads a gateway's page as an empty listing
            self._require_absent("never-written")

    def names(self, folder: str) -> list[str]:
        return [name for name, _ in self.sizes(folder)]

    def delete(self, names: list[str]) -> None:
        if names:
            with _failures():
                self._store.delete(names)

    def destroy(self, names: list[str]) -> None:
        """Delete secrets. It returns only once the store has shown that they are gone."""
        if names:
            self.require_no_versions()
            self.delete(names)
            for name in names:
                self._require_absent(name)

    def _require_absent(self, name: str) -> None:
        if self.get(name) is not None:
            raise Unavailable(
                "the node's S3 store serves an object that should be absent: check its endpoint, "
                "and that no cache is in between"
            )

    def require_no_versions(self) -> None:
        """Ask with an empty object: a secret that went into such a bucket could not be taken back."""
        name = f"versioning-test/{secrets.token_hex(16)}"
        with _failures():
            version = self._store.put(name, b"")["version"]
        self.delete([name])
        # An id alone proves nothing: Cloudflare R2 gives one to each object, and keeps no versions.
        if version and version != "null" and not self._is_gone(name, version):
            raise Invalid(
                "the bucket keeps old versions, so no key in it can be destroyed: use one "
                "without versioning"
            )

    def _is_gone(self, name: str, version: str) -> bool:
        with _failures():
            try:
                self._store.get(name, options={"version": version})
            except PermissionDeniedError:
                pass  # on AWS it takes a right of its own to read a version that is there
            except (BaseError, OSError) as error:
                if _code(error) not in ("NoSuchKey", "NoSuchVersion", "NotImplemented"):
                    raise
                return True
        return False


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
        return (self._bucket.get(f"{name}/{offset}") or b"")[:size]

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
