import json

import click

from brunt.cli.console import emit


@click.command()
def schema() -> None:
    """Print the JSON schema of the report."""
    from brunt.report.model import Report

    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    emit(json.dumps(dialect | Report.model_json_schema(), indent=2) + "\n")
