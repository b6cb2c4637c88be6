"""Asks the model for a test or a patch. Nothing is cached: a bad answer must not come back."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from brunt.proof.copy import Files
from brunt.proof.edits import Edit
from brunt.proof.outgoing import cleared_files
from brunt.proof.runners.base import Test
from brunt.proof.subject import Subject
from brunt.providers.base import Request
from brunt.providers.client import Client
from brunt.review.answers import object_schema
from brunt.review.gutter import quote_text, render_rows
from brunt.review.requests import PROMPT_FOLDER
from brunt.text import visible

MAX_TEST_CHARACTERS = 40_000
_MAX_EDITS = 30
_TOP_ROWS = 40  # for the imports
_ROWS_AROUND = 150
_EXAMPLE_ROWS = 80

_TEXT = {"type": "string"}
_TEST_SCHEMA = object_schema({"code": _TEXT})
_EDIT_SCHEMA = object_schema(dict.fromkeys(Edit.model_fields, _TEXT))
_FIX_SCHEMA = object_schema({"edits": {"type": "array", "items": _EDIT_SCHEMA}})


class _TestAnswer(BaseModel):
    model_config = ConfigDict(defer_build=True)

    code: Annotated[str, Field(max_length=MAX_TEST_CHARACTERS)]


class _FixAnswer(BaseModel):
    model_config = ConfigDict(defer_build=True)

    edits: Annotated[tuple[Edit, ...], Field(max_length=_MAX_EDITS)]


@dataclass(frozen=True)
class Feedback:
    """About the model's last answer. All of it has passed the gate."""

    answer: str
    reason: str
    output: str = ""


async def ask_for_test(
    client: Client, subject: Subject, name: str, feedback: Feedback | None
) -> Test | None:
    runner, project = subject.runner, subject.project
    where = visible(runner.test_path(name))
    parts = [
        *_finding_and_code(subject, project.head),
        f"Write the test for {runner.framework}. It goes in {where}. {visible(runner.advice())}",
    ]
    for example in cleared_files(project, project.head, [runner.example or ""]):
        shown = render_rows(example, range(min(len(example.rows), _EXAMPLE_ROWS)))
        parts.append(f"One of the project's tests:\n{shown}")
    request = Request(_prompt("test"), "\n\n".join([*parts, *_again(feedback)]), _TEST_SCHEMA)
    code = (await client.ask(request, _TestAnswer)).code
    return Test(runner.test_path(name, code), code.rstrip() + "\n") if code.strip() else None


async def ask_for_edits(
    client: Client, subject: Subject, files: Files, test: Test, feedback: Feedback | None
) -> tuple[Edit, ...]:
    parts = [*_finding_and_code(subject, files), f"The test:\n{quote_text(test.code.rstrip())}"]
    request = Request(_prompt("fix"), "\n\n".join([*parts, *_again(feedback)]), _FIX_SCHEMA)
    return (await client.ask(request, _FixAnswer)).edits


def _finding_and_code(subject: Subject, files: Files) -> Iterator[str]:
    finding, project = subject.finding, subject.project
    claim = "\n".join(filter(None, [finding.title, finding.scenario, finding.fix]))
    yield f"The finding, at {visible(finding.path)}:{finding.line}:\n{quote_text(claim)}"
    # A file that an earlier patch has changed is shown as it is now.
    shown = {
        file.path: file
        for file in project.change.files
        if file.path in subject.paths and file.changed
        if files[file.path] == project.head[file.path]
    }
    others = [path for path in subject.paths if path not in shown]
    shown |= {file.path: file for file in cleared_files(project, files, others)}
    for path in subject.paths:
        wanted = set(range(_TOP_ROWS))
        for spot in (spot for spot in subject.spots if spot.file.path == path):
            wanted.update(range(spot.flagged[0] - _ROWS_AROUND, spot.flagged[0] + _ROWS_AROUND))
            wanted.update(spot.rows[:_TOP_ROWS])
        yield render_rows(shown[path], sorted(wanted.intersection(range(len(shown[path].rows)))))


def _again(feedback: Feedback | None) -> Iterator[str]:
    if feedback:
        yield f"Your last answer:\n{quote_text(feedback.answer.rstrip())}"
        yield f"It was turned down, so try again:\n{quote_text(feedback.reason)}"
        if feedback.output.strip():
            yield f"The runner printed:\n{quote_text(feedback.output)}"


@cache
def _prompt(name: str) -> str:
    own = (Path(__file__).with_name("prompts") / f"{name}.md").read_text("utf-8").strip()
    return own.format(format=(PROMPT_FOLDER / "format.md").read_text("utf-8").strip())
