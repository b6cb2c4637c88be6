"""The options that several commands share, and how they become those of the Python API."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar, cast

import click

from brunt.cli.console import say
from brunt.errors import BruntError
from brunt.forges import CIOptions
from brunt.providers.choose import PROVIDERS
from brunt.repo.limits import MAX_PATCH_BYTES
from brunt.report.formats import FORMATS

if TYPE_CHECKING:
    from brunt.api import Options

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

pull_request_options = together(
    option("--pr-comment", is_flag=True, help="Review the pull request, on GitHub or GitLab."),
    option(
        "--pr-number",
        type=click.IntRange(min=1),
        metavar="N",
        help="The pull request to comment on [from CI].",
    ),
    option(
        "--trust-label",
        metavar="NAME",
        help="In CI: --trust-change for the commit on which a maintainer adds this label.",
    ),
)


@dataclass(frozen=True)
class ScanArguments:
    range: str | None
    options: "Options"
    ci: CIOptions | None
    format: str | None
    outputs: tuple[Path, ...]
    dry_run: bool


def read_arguments(
    *,
    range_: str | None = None,
    diff: str | None = None,
    patch: BinaryIO | None = None,
    intent_text: str | None = None,
    pr_comment: bool = False,
    pr_number: int | None = None,
    trust_label: str | None = None,
    format_: str | None = None,
    outputs: tuple[Path, ...] = (),
    dry_run: bool = False,
    **same_in_python: Any,
) -> ScanArguments:
    if None not in (range_, diff) and range_ != diff:
        raise BruntError("Give the range once: as an argument or with --diff.")
    options = cast("Options", as_overrides(same_in_python))
    if intent_text:
        if options.get("intent") is False:
            raise BruntError("Give either --intent or --no-intent.")
        options["intent"] = intent_text
    if patch:
        options["patch"] = patch.read(MAX_PATCH_BYTES + 1)
    ci = CIOptions(say, pr_comment, pr_number, trust_label)
    return ScanArguments(diff if range_ is None else range_, options, ci, format_, outputs, dry_run)


def as_overrides(given: Mapping[str, Any]) -> dict[str, Any]:
    """With --no-canary as the setting that it stands for."""
    if given.get("no_canary") and given.get("canaries"):
        raise BruntError("Give either --canaries or --no-canary.")
    overrides = {name: value for name, value in given.items() if name != "no_canary"}
    return overrides | ({"canaries": 0} if given.get("no_canary") else {})
