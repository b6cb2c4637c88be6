"""Checks what a scan depends on, using the same calls as a scan."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import anyio

from brunt.change.ranges import list_working_tree
from brunt.errors import BruntError
from brunt.pipeline.fallback import next_choice
from brunt.pipeline.job import HOW_TO_GET_A_MODEL, choose_provider
from brunt.policy.config import Config
from brunt.policy.load import load_policy, merge_settings
from brunt.policy.settings import Settings
from brunt.processes import find_program
from brunt.providers.base import Provider, ProviderError
from brunt.providers.budget import can_keep_a_cap, default_cap
from brunt.providers.choose import available_providers
from brunt.providers.client import Client, RequestFailed
from brunt.providers.programs.coding_cli import CodingCli
from brunt.repo.git import Git
from brunt.repo.rows import ChangedFile, Row
from brunt.report.model import RULES
from brunt.review.answers import Review
from brunt.review.packs import Pack
from brunt.review.requests import short_review_request
from brunt.review.units import build_units
from brunt.rules import check
from brunt.vectors import builtin_vectors

_OLDEST_GIT = (2, 32)
_OTHER_CLIS = {"codex": "codex-cli", "gemini": "gemini-cli"}
_LINES = (
    "def find_user(db, name):",
    """    return db.execute(f"SELECT * FROM users WHERE name = '{name}'")""",
)
_SAMPLE = ChangedFile("users.py", "added", tuple(Row("+", n, t) for n, t in enumerate(_LINES, 1)))


@dataclass(frozen=True)
class Diagnosis:
    name: str
    result: Literal["ok", "warn", "FAIL"]  # "warn" is no fault, and no proof that all is well
    detail: str


def diagnose(
    folder: Path, config: Path | None, overrides: Mapping[str, Any], env: Mapping[str, str]
) -> Iterator[Diagnosis]:
    settings = merge_settings(Config(), overrides, env)
    name = "git"
    try:
        yield _git(Git(folder, env))
        name = "repository"
        git = Git.discover(folder, env)
        yield _repository(git)
        name = "settings"
        listing = list_working_tree(git, git.resolve("HEAD"))
        policy = load_policy(
            listing, overrides, folder=folder, config_file=config, trust_change=True
        )
        settings = policy.settings
        yield Diagnosis(name, "ok", f"vectors: {', '.join(each.name for each in policy.vectors)}")
    except BruntError as error:
        yield Diagnosis(name, "FAIL", str(error))
    result = check([_SAMPLE], list(builtin_vectors()))[0]
    if result.candidates:
        yield Diagnosis(RULES, "ok", "they work")
    else:
        yield Diagnosis(RULES, "FAIL", f"{result.failed}. Install brunt again.")
    yield from _providers(settings, env, only_chosen=bool(overrides.get("provider")))


def _git(git: Git) -> Diagnosis:
    version = git.line("--version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        return Diagnosis("git", "FAIL", f"{version} is too old. Install git 2.32 or later.")
    return Diagnosis("git", "ok", version)


def _repository(git: Git) -> Diagnosis:
    try:
        return Diagnosis("repository", "ok", f"`brunt scan` reviews {list_working_tree(git).label}")
    except BruntError as error:
        return Diagnosis("repository", "FAIL", str(error))


def _providers(
    settings: Settings, env: Mapping[str, str], *, only_chosen: bool
) -> Iterator[Diagnosis]:
    found = available_providers(env)
    chosen = settings.provider or next(iter(found), None)
    if chosen is None:
        yield Diagnosis("model", "FAIL", f"none is chosen. {HOW_TO_GET_A_MODEL}")
    found += [name for cli, name in _OTHER_CLIS.items() if find_program(cli, env)]
    found += ["ollama"] * ("OLLAMA_HOST" in env) + ["command"] * ("BRUNT_COMMAND" in env)
    for name in dict.fromkeys(filter(None, [chosen, *([] if only_chosen else found)])):
        is_used = name == chosen
        own = {"provider": name} | ({} if is_used else {"model": None, "effort": None})
        try:
            provider = choose_provider(settings.model_copy(update=own), env)[1]
        except BruntError as error:
            # A provider that no scan would use may lack a model, which is no fault.
            yield (
                Diagnosis(name, "FAIL", str(error))
                if is_used
                else Diagnosis(name, "warn", f"not tested: {error}")
            )
            continue
        if provider is None:  # rules
            continue
        try:
            yield anyio.run(_ask, provider, settings)
        except (BruntError, RequestFailed, ProviderError) as error:
            if is_used and (chosen := next_choice(provider, settings, env)):
                yield Diagnosis(name, "warn", f"scans go on with {chosen}: {error}")
            elif not is_used and isinstance(provider, CodingCli):  # it may be there for other work
                yield Diagnosis(name, "warn", f"not used by scans: {error}")
            else:
                yield Diagnosis(name, "FAIL", str(error))


async def _ask(provider: Provider, settings: Settings) -> Diagnosis:
    pack = Pack(tuple(build_units(_SAMPLE, 1000)))
    request = short_review_request(pack, list(builtin_vectors().values()))
    async with Client(
        provider, concurrency=1, retries=1, timeout=settings.timeout, max_cost=None
    ) as client:
        review = await client.ask(request, Review)
    facts = [
        *(client.spend.models or [provider.model or ""]),
        *(await provider.describe()).values(),
        _cap(provider, settings),
    ]
    seen = "flagged" if review.findings else "but did not flag"
    detail = f"answered, {seen} a plain SQL injection ({', '.join(filter(None, facts))})."
    return Diagnosis(
        provider.name, "ok" if review.findings else "warn", " ".join([detail, *provider.notes])
    )


def _cap(provider: Provider, settings: Settings) -> str:
    cap = default_cap(provider) if settings.max_cost is None else settings.max_cost
    if cap == math.inf:
        return "no cost cap"
    if not can_keep_a_cap(provider):
        return "no cost cap can apply, as the model has no list price: set BRUNT_PRICE"
    return f"cost cap ${cap:g} a scan"
