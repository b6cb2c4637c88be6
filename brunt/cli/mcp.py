import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from brunt.cli.options import option, provider_options, read_arguments
from brunt.errors import BruntError, how_to_install

if TYPE_CHECKING:
    import anyio


@click.command()
@option(
    "--repo",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The repository to scan [the current folder].",
)
@provider_options
@option("--max-cost", type=float, metavar="USD", help="For one call [10 for APIs].")
@option("--unsafe-no-sandbox", is_flag=True, help="Run untrusted tests with no sandbox.")
def mcp(unsafe_no_sandbox: bool, **options: Any) -> None:
    """Serve a coding agent over MCP, on stdin and stdout."""
    try:
        from brunt.mcp_server import create_server
    except ImportError as error:
        if (error.name or "").partition(".")[0] != "mcp":
            raise
        raise BruntError(
            f"`brunt mcp` needs the MCP SDK, 2.4 or later. To add it, {how_to_install('mcp')}."
        ) from None
    from brunt.cli.running import run_interruptible
    from brunt.pipeline.run import unless_interrupted

    async def serve(interrupt: "anyio.Event") -> None:
        def exit_if_interrupted() -> None:
            if interrupt.is_set():
                os._exit(3)  # the SDK's thread that reads stdin would hold up any other exit

        sandboxed, given = not unsafe_no_sandbox, read_arguments(**options).options
        server = create_server(given, sandboxed=sandboxed, on_end=exit_if_interrupted)
        await unless_interrupted(server.run_stdio_async, interrupt)

    # A signal cancels the calls, so that no provider's program outlives the server.
    run_interruptible(serve)
