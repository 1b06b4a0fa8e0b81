"""A node command for sandboxes on shared storage: `python -m conformance.scaled DIR --network FILE`.

It gives the node a schema of its own on the servers that `.ci/services` names in the environment, and
then runs it as `deepseed node run` does.
"""

import os
import sys
from dataclasses import asdict
from pathlib import Path

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo

from seedwire.cli import main
from seedwire.durations import MINUTE, SECOND
from shardnode.process import config
from shardnode.scale.settings import Shared
from shardnode.storage.disk import FolderDisk
from shardnode.storage.identity import Identity

COMMAND = (sys.executable, "-P", "-m", "conformance.scaled")


def provide(identity: Identity, postgres: str | None = None) -> Shared:
    """The same each time for one node. Its key rotates as briskly as a sandbox's delays pass."""
    postgres, schema = postgres or os.environ["SCALE_POSTGRES"], f"n{identity.key.public[:8].hex()}"
    with psycopg.connect(
        postgres, autocommit=True, target_session_attrs="read-write"
    ) as connection:
        connection.execute(sql.SQL("CREATE SCHEMA IF NOT EXISTS {}").format(sql.Identifier(schema)))
    return Shared(
        postgres=make_conninfo(postgres, options=f"-csearch_path={schema}"),
        s3_endpoint=os.environ["SCALE_S3_ENDPOINT"],
        s3_bucket="plain",
        s3_access_key=os.environ["SCALE_S3_ACCESS_KEY"],
        s3_secret_key=os.environ["SCALE_S3_SECRET_KEY"],
        rotate_every_ms=SECOND,
        takeover_ms=10 * MINUTE,  # it has no standby, and a busy machine must not cost it the lock
    )


def variables(shared: Shared) -> dict[str, str]:
    return {
        f"{config.PREFIX}SHARED_{name.removesuffix('_ms').upper()}": (
            f"{value}ms" if name.endswith("_ms") else value
        )
        for name, value in asdict(shared).items()
        if value is not None
    }


if __name__ == "__main__":
    if "SCALE_POSTGRES" not in os.environ:
        sys.exit("there are no servers: run this under .ci/services")
    os.environ.update(variables(provide(Identity.load(FolderDisk(Path(sys.argv[1]))))))
    sys.exit(main.run(["node", "run", *sys.argv[1:]]))
