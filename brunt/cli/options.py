"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

from brunt.providers.choose import PROVIDERS
from brunt.report.formats import FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])
option = click.option


def together(*decorators: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _choice(*names: str) -> click.Choice[str]:
    return click.Choice(names, case_sensitive=False)


def _switch_off(name: str, setting: str, text: str) -> Callable[[Command], Command]:
    return option(name, setting, flag_value=False, default=None, help=text)


change_options = together(
    click.argument("range_", metavar="[RANGE]", required=False),
    option("--diff", metavar="RANGE", hidden=True),
    option("--staged", is_flag=True, help="Scan what is staged."),
    option("--patch", type=click.File("rb"), metavar="FILE", help="Scan a diff; - is stdin."),
    option("--scope", multiple=True, type=click.Path(), help="Review only this path."),
    option(
        "--trust-change/--no-trust-change",
        default=None,
        help="Take settings, baseline and ignore comments from the change, not from its base.",
    ),
)

provider_options = together(
    option(
        "--provider",
        type=_choice(*PROVIDERS, "rules"),
        metavar="NAME",
        help=f"{', '.join(PROVIDERS)}, or rules (no model).",
    ),
    option("--model", metavar="ID", help="The provider's name for the model."),
    option("--config", type=click.Path(path_type=Path), help="Settings [brunt.config.yaml]."),
)

review_options = together(
    provider_options,
    option("--effort", metavar="LEVEL", help="Reasoning effort, such as low or high."),
    option("--vectors", metavar="A,B", help="What to look for [all]."),
    option("--runs", type=int, metavar="N", help="Independent samples to merge [1]."),
    option("--min-votes", type=int, metavar="N", help="Runs that must agree [a majority]."),
    option("--lookups", type=int, metavar="N", help="Rounds of look-ups; 0 allows none [1]."),
    option("--pack-tokens", type=int, metavar="N", help="Code in one conversation [20000]."),
    option("--intent", "intent_text", metavar="TEXT", help="What the change is meant to do."),
    _switch_off("--no-intent", "intent", "Send no commit message or pull request text."),
    option("--seed", type=int, metavar="N", help="The same seed gives the same requests."),
    option(
        "--trace",
        type=click.Path(file_okay=False, path_type=Path),
        metavar="DIR",
        help="Write each request and answer to a new folder in DIR.",
    ),
    option("--canaries", type=int, metavar="N", help="Judge by exactly N, every fourth a decoy."),
    option("--no-canary", is_flag=True, help="Do not test the reviewer."),
    option("--concurrency", type=int, metavar="N", help="Requests at once [32 for APIs]."),
    option("--retries", type=int, metavar="N", help="Further attempts at a request [9]."),
    option("--timeout", type=float, metavar="SECONDS", help="How long a request may stay silent."),
    option("--max-cost", type=float, metavar="USD", help="Never spend more [10 for APIs]."),
    option("--max-tokens", type=int, metavar="N", help="For one answer [16384]."),
    _switch_off("--no-cache", "cache", "Neither read nor store answers or findings."),
    option("--baseline-path", type=click.Path(), help="Accepted findings [.brunt-baseline.json]."),
)

report_options = together(
    _switch_off("--no-baseline", "baseline", "Report accepted findings too."),
    option(
        "--fail-on",
        type=_choice("low", "medium", "high", "critical", "never"),
        metavar="SEVERITY",
        help="low, medium, high, critical or never [high].",
    ),
    option(
        "--previous",
        type=click.Path(dir_okay=False, path_type=Path),
        metavar="REPORT",
        help="An earlier JSON report of this branch, whose findings last until they are fixed.",
    ),
    option("--format", "format_", type=_choice(*FORMATS), help="[text]"),
    option(
        "--output",
        "-o",
        "outputs",
        multiple=True,
        type=click.Path(dir_okay=False, allow_dash=True, path_type=Path),
        help="Write the report here; repeat for several formats, told by their extensions.",
    ),
    option("--dry-run", is_flag=True, help="List what would be sent, and send nothing."),
)
