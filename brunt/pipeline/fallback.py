"""Goes on with the next provider when the login of the one that brunt chose is refused.

Claude Code reports an expired login as a good one, so only a request shows that it has ended.
"""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace

from brunt.errors import BruntError
from brunt.pipeline.job import Job, choose_provider
from brunt.policy.settings import Settings
from brunt.providers.base import Provider
from brunt.providers.choose import available_providers
from brunt.report.model import Report


def next_choice(provider: Provider, settings: Settings, env: Mapping[str, str]) -> str | None:
    """None unless the login was refused. A provider that the user named is never replaced."""
    if settings.provider or not provider.refused_login:
        return None
    return next((name for name in available_providers(env) if name != provider.name), None)


async def run_with_fallback(
    job: Job, run: Callable[[Job], Awaitable[Report]], announce: Callable[[str], None] | None
) -> Report:
    """`announce` is told of the other provider before any code is sent there."""
    report, first = await run(job), job.provider
    is_unfinished = any(file.state == "failed" for file in report.files)
    if report.usage.input_tokens:  # a second scan would drop its findings, and spend the cap again
        return report
    if not (first and is_unfinished and (name := next_choice(first, job.settings, job.env))):
        return report
    try:
        _, other = choose_provider(job.settings.model_copy(update={"provider": name}), job.env)
    except BruntError:  # the report names the refused login, which is the first thing to repair
        return report
    assert other
    note = (
        f"The login of {first.name} was refused ({first.refused_login}), so the scan uses {name} "
        f"at {other.destination}. To use {first.name} again, run `claude auth login`."
    )
    if announce:
        announce(note)
    report = await run(replace(job, provider_name=name, provider=other))
    return report.model_copy(update={"notes": (note, *report.notes)})
