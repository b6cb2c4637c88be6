"""Checks what a scan depends on, each with the calls that a scan makes."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio

from brunt.change.ranges import list_working_tree
from brunt.errors import BruntError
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
class Check:
    name: str
    passed: bool
    detail: str
    doubtful: bool = False  # it is no fault of the set-up, and no proof that all is well


def diagnose(
    folder: Path, config: Path | None, overrides: Mapping[str, Any], env: Mapping[str, str]
) -> Iterator[Check]:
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
        yield Check(name, True, f"vectors: {', '.join(each.name for each in policy.vectors)}")
    except BruntError as error:
        yield Check(name, False, str(error))
    result = check([_SAMPLE], list(builtin_vectors()))[0]
    works = bool(result.candidates)
    yield Check(RULES, works, "they work" if works else f"{result.failed}. Install brunt again.")
    yield from _providers(settings, env, only_chosen=bool(overrides.get("provider")))


def _git(git: Git) -> Check:
    version = git.line("--version")
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < _OLDEST_GIT:
        return Check("git", False, f"{version} is too old. Install git 2.32 or later.")
    return Check("git", True, version)


def _repository(git: Git) -> Check:
    try:
        return Check("repository", True, f"`brunt scan` reviews {list_working_tree(git).label}")
    except BruntError as error:
        return Check("repository", False, str(error))


def _providers(settings: Settings, env: Mapping[str, str], *, only_chosen: bool) -> Iterator[Check]:
    found = available_providers(env)
    chosen = settings.provider or next(iter(found), None)
    if chosen is None:
        yield Check("model", False, f"none is chosen. {HOW_TO_GET_A_MODEL}")
    found += [name for cli, name in _OTHER_CLIS.items() if find_program(cli, env)]
    found += ["ollama"] * ("OLLAMA_HOST" in env) + ["command"] * ("BRUNT_COMMAND" in env)
    for name in dict.fromkeys(filter(None, [chosen, *([] if only_chosen else found)])):
        unused = name != chosen
        own = {"provider": name} | ({"model": None, "effort": None} if unused else {})
        try:
            provider = choose_provider(settings.model_copy(update=own), env)[1]
        except BruntError as error:
            # One that no scan would use may lack a model, and is no fault of the set-up.
            yield Check(name, unused, f"{'not tested: ' * unused}{error}", doubtful=unused)
            continue
        try:
            if provider:
                yield anyio.run(_ask, provider, settings)
        except (BruntError, RequestFailed, ProviderError) as error:
            if unused and isinstance(provider, CodingCli):  # it may be installed for other work
                yield Check(name, True, f"not used by scans: {error}", doubtful=True)
            else:
                yield Check(name, False, str(error))


async def _ask(provider: Provider, settings: Settings) -> Check:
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
    detail = f"answered, {seen} a plain SQL injection ({', '.join(filter(None, facts))})"
    return Check(provider.name, True, detail, doubtful=not review.findings)


def _cap(provider: Provider, settings: Settings) -> str:
    cap = default_cap(provider) if settings.max_cost is None else settings.max_cost
    if cap == math.inf:
        return "no cost cap"
    if not can_keep_a_cap(provider):
        return "no cost cap can apply, as the model has no list price: set BRUNT_PRICE"
    return f"cost cap ${cap:g} a scan"
