from pathlib import Path
from typing import Any

import click

from brunt.cli.options import option, provider_options
from brunt.errors import BruntError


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
            "`brunt mcp` needs the MCP SDK, 2.4 or later. Install brunt with the extra `mcp`: "
            "in its source folder, run pip install '.[mcp]'."
        ) from None
    create_server(options, sandboxed=not unsafe_no_sandbox).run("stdio")
