"""`deepseed mcp`."""

from typing import Annotated

import typer

from seed.background import BackgroundSync
from seed.commands.shared import open_vault
from seed.memory.extras import needs


def mcp(
    ctx: typer.Context,
    agent: Annotated[str, typer.Option(help="The model's name, for audiences.")] = "assistant",
    allow_signal: Annotated[
        bool, typer.Option("--allow-signal", help="Let the model report harm, and so seal memory.")
    ] = False,
) -> int:
    """Serve this participant's memory to a model, over MCP on stdio."""
    with needs("mcp"):
        from seed.integrations.mcp import server
    vault = open_vault(ctx)
    app = server(vault, agent=agent, allow_signal=allow_signal)
    with BackgroundSync(vault, every="5m"):
        app.run("stdio")
    return 0  # not a Report: stdout belongs to the protocol
