"""The manual's links lead somewhere, and the options that it names exist."""

import re
from pathlib import Path

import click
import pytest

from brunt.cli import main

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def options_of(command):
    context = click.Context(command)
    names = {
        name for each in command.get_params(context) for name in each.opts + each.secondary_opts
    }
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            names |= options_of(command.get_command(context, name))
    return names


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_commands_shown_use_only_real_options():
    lines = [line for page in PAGES for line in page.read_text().split("\n")]
    commands = [line.partition("#")[0] for line in lines if line.startswith("brunt ")]
    shown = {name for line in commands for name in re.findall(r" (--[a-z-]+)", line)}
    assert "--dry-run" in shown
    assert shown - options_of(main) == set()
