"""The operator's commands for shared storage."""

import typer

from seedwire.cli.output import Report, say
from seedwire.errors import Invalid
from shardnode.process import config
from shardnode.process.config import ConfigFile, Folder
from shardnode.scale.settings import require_extra
from shardnode.storage.identity import FILE

commands = typer.Typer()


@commands.command()
def migrate(folder: Folder, config_file: ConfigFile = None) -> Report:
    """Move a stopped node's data to PostgreSQL and S3. If it is cut short, run it again."""
    if not (folder / FILE).is_file():
        raise Invalid(f"{folder} holds no node: check the path")
    shared = config.load(folder, config_file).shared
    if shared is None:
        raise Invalid(f"there is nowhere to move to: add a [shared] section to {config.FILE}")
    require_extra()
    from shardnode.scale import migration

    moved = migration.migrate(folder, shared, say)
    return Report(
        {"records": moved.records, "fragment_bytes": moved.fragment_bytes},
        f"shared storage holds {moved.records} records and {moved.fragment_bytes:,} bytes of fragments",
        "start the replicas with `deepseed node run`",
    )
