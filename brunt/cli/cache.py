import os

import click

from brunt.cli.console import emit


@click.group()
def cache() -> None:
    """Manage the cache of answers."""


@cache.command()
def clear() -> None:
    """Delete every cached answer."""
    from brunt.providers.cache import AnswerCache, default_cache_path
    from brunt.text import count

    removed = AnswerCache(default_cache_path(os.environ)).clear()
    emit(f"Deleted {count(removed, 'cached answer')}.\n")


@cache.command()
def path() -> None:
    """Print the folder that holds the cache."""
    from brunt.providers.cache import default_cache_path

    emit(f"{default_cache_path(os.environ).parent}\n")
