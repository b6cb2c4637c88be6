"""Asks the model for a test or a patch, and redacts what is sent with the request.

Nothing is cached, so that a bad answer does not come back in the next scan.
"""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from brunt.proof.flagged_code import FlaggedCode, file_stem
from brunt.proof.patches import Edit
from brunt.proof.results import Unavailable
from brunt.proof.scratch import Files
from brunt.providers.base import Request
from brunt.providers.client import Client
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.rows import unchanged_file
from brunt.report.proof import ProofTest
from brunt.report.value import Value
from brunt.review.answers import object_schema
from brunt.review.gutter import quote_text, render_rows
from brunt.review.requests import PROMPT_FOLDER
from brunt.text import decode, split_lines, visible

_TOP_ROWS = 40  # of a file, for its imports, and of a function, for its signature
_ROWS_AROUND = 150
_EXAMPLE_ROWS = 80
_SEARCHED_OUTPUT = 60_000  # characters at each end of a run's output
_SHOWN_OUTPUT = 3_000
_MOST_NAMED_FILES = 30
_SHORTEST_QUOTE = 10  # a shorter line of a private file may be in any output by chance
_WITHHELD = "[withheld: it may quote a file that is never sent]"

_TEXT = {"type": "string"}
_EDIT = object_schema(dict.fromkeys(Edit.model_fields, _TEXT))
_SCHEMAS = {
    "test": object_schema({"code": _TEXT}),
    "fix": object_schema({"edits": {"type": "array", "items": _EDIT}}),
}


class _TestAnswer(Value):
    code: str = Field(max_length=40_000)


class _FixAnswer(Value):
    edits: tuple[Edit, ...] = Field(max_length=30)


@dataclass(frozen=True)
class Feedback:
    """Why the model's last answer was turned down. Its texts are already redacted."""

    answer: str
    reason: str
    output: str = ""


async def ask_for_test(
    client: Client, code: FlaggedCode, feedback: Feedback | None
) -> ProofTest | None:
    runner, project, stem = code.runner, code.project, file_stem(code.finding)
    parts = [
        *_finding_and_code(code, project.head),
        f"Write the test for {runner.framework}. It goes in {visible(runner.test_path(stem))}. "
        + visible(runner.advice()),
    ]
    for example in project.masked(project.head, [runner.example or ""]):
        shown = render_rows(example, range(min(len(example.rows), _EXAMPLE_ROWS)))
        parts.append(f"One of the project's tests:\n{shown}")
    text = (await client.ask(_request("test", parts, feedback), _TestAnswer)).code.rstrip()
    path = runner.test_path(stem, text)
    return ProofTest(framework=runner.framework, path=path, code=f"{text}\n") if text else None


async def ask_for_edits(
    client: Client, code: FlaggedCode, files: Files, test: ProofTest, feedback: Feedback | None
) -> Sequence[Edit]:
    parts = [*_finding_and_code(code, files), f"The test:\n{quote_text(test.code.rstrip())}"]
    return (await client.ask(_request("fix", parts, feedback), _FixAnswer)).edits


def _request(kind: str, parts: list[str], feedback: Feedback | None) -> Request:
    if feedback:
        parts.append(f"Your last answer:\n{quote_text(feedback.answer.rstrip())}")
        parts.append(f"It was turned down, so try again:\n{quote_text(feedback.reason)}")
        if feedback.output.strip():
            parts.append(f"The runner printed:\n{quote_text(feedback.output)}")
    system = (Path(__file__).with_name("prompts") / f"{kind}.md").read_text("utf-8").strip()
    gutter = (PROMPT_FOLDER / "format.md").read_text("utf-8").strip()
    return Request(system.format(format=gutter), "\n\n".join(parts), _SCHEMAS[kind])


def _finding_and_code(code: FlaggedCode, files: Files) -> Iterator[str]:
    finding, project = code.finding, code.project
    claim = "\n".join(filter(None, [finding.title, finding.scenario, finding.fix]))
    yield f"The finding, at {visible(finding.path)}:{finding.line}:\n{quote_text(claim)}"
    for path in code.paths:
        file = project.changed.get(path)
        if file is None or files[path] != project.head[path]:  # unchanged, or patched since
            file = next(iter(project.masked(files, [path])), None)
        if file is None:
            raise Unavailable(f"{visible(path)} cannot be shown to the model")
        wanted = set(range(_TOP_ROWS))
        for region in (region for region in code.regions if region.file.path == path):
            wanted.update(range(region.flagged[0] - _ROWS_AROUND, region.flagged[0] + _ROWS_AROUND))
            wanted.update(region.rows[:_TOP_ROWS])
        yield render_rows(file, sorted(wanted.intersection(range(len(file.rows)))))


def redact_output(code: FlaggedCode, test: ProofTest, *texts: str) -> list[str]:
    """What a run printed: shortened, with secrets masked and lines of private files withheld."""
    project = code.project
    if any(posixpath.basename(path) in test.code for path in project.private_paths):
        return [_WITHHELD] * len(texts)
    texts = tuple(_both_ends(text, _SEARCHED_OUTPUT) for text in texts)
    is_printed = _search_in("\n".join(texts))
    # A secret that is printed bare is recognised only beside the file that holds it.
    named = [path for path in project.head if is_printed(path) or path in test.code]
    paths = dict.fromkeys([*code.paths, *named[:_MOST_NAMED_FILES]])
    sources = [
        unchanged_file(path, decode(data))
        for files in (project.head, project.base)
        for path, data in project.read_all(files, paths, MAX_FILE_BYTES)
    ]
    printed = [unchanged_file("output.txt", text) for text in texts]
    masked = project.change.reader.mask([*printed, *sources])
    quoted = {
        line
        for text in project.private_texts()
        for line in map(str.strip, split_lines(text))
        if len(line) >= _SHORTEST_QUOTE and is_printed(line)
    }
    home = f"{project.home}/".replace("//", "~/")
    redacted = []
    for text, file in zip(texts, masked, strict=False):
        rows = zip(split_lines(text), file.rows, strict=True)
        safe = (_WITHHELD if any(each in raw for each in quoted) else row.text for raw, row in rows)
        redacted.append(_both_ends("\n".join(safe).replace(home, "~/"), _SHOWN_OUTPUT))
    return redacted


def _search_in(text: str) -> Callable[[str], bool]:
    """`part in text`, for millions of parts: most are ruled out by their first and last letters."""
    size = _SHORTEST_QUOTE
    pieces = {text[at : at + size] for at in range(len(text))}
    return lambda part: (
        (len(part) < size or (part[:size] in pieces and part[-size:] in pieces)) and part in text
    )


def _both_ends(text: str, size: int) -> str:
    return text if len(text) <= 2 * size else f"{text[:size]}\n[...]\n{text[-size:]}"
