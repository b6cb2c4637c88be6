"""Asks a model for review notes, from its mistakes, and adds notes to the team's file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from pathlib import Path

from brunt.bench.grid import GridRow, case_grid
from brunt.bench.measures import CaseScans
from brunt.bench.workspace import Variant, Workspace
from brunt.errors import BruntError
from brunt.providers.base import Request
from brunt.providers.client import Client, RequestFailed
from brunt.repo.masking import Masker
from brunt.repo.rows import ChangedFile
from brunt.report.value import Value
from brunt.review.answers import object_schema
from brunt.review.gutter import quote_text, render_rows
from brunt.text import one_line

LONGEST_NOTE = 300
_MOST_MISTAKES = 16
_LINES_AROUND, _MOST_ROWS, _WIDEST_ROW = 12, 60, 400
_HEADING = b"# Review notes\n\n"


class ProposedNotes(Value):
    notes: tuple[str, ...]


def request_for_notes(
    workspace: Workspace, variant: Variant, practice: Sequence[CaseScans], most: int
) -> Request | None:
    """None if the reviewer made no mistake. Mistakes are taken from each case in turn."""
    turns = zip_longest(*(_mistakes(variant, each) for each in practice))
    chosen = list(filter(None, chain.from_iterable(turns)))[:_MOST_MISTAKES]
    parts = []
    for repeats in practice:
        own = [(title, row) for case, title, row in chosen if case == repeats.case.id]
        if not own:
            continue
        change = workspace.job(repeats.case, variant).change
        files = {file.path: file for file in change.files if file.path not in change.unread}
        parts += [
            f"{title}\n{quote_text(masked(each.title, workspace.env))}\n{_code(file, each.line)}"
            for title, each in own
            if (file := files.get(each.path))
        ]
    if not parts:
        return None
    if variant.guidelines.text:
        parts.insert(0, f"The team's notes so far:\n{quote_text(variant.guidelines.text)}")
    system = (Path(__file__).with_name("prompts") / "notes.md").read_text("utf-8").strip()
    schema = object_schema({"notes": {"type": "array", "items": {"type": "string"}}})
    return Request(system.format(most=most, length=LONGEST_NOTE), "\n\n".join(parts), schema)


async def ask_for_notes(client: Client, request: Request) -> ProposedNotes:
    try:
        return await client.ask(request, ProposedNotes)
    except RequestFailed as failure:
        raise BruntError(f"the request for notes failed: {failure}") from None


def usable_notes(proposal: ProposedNotes, variant: Variant) -> list[str]:
    """Each on one line. A long one is dropped, as half a note could say the opposite."""
    notes = (" ".join(note.split()).removeprefix("- ") for note in proposal.notes)
    short = (masked(one_line(note), variant.env) for note in notes if 0 < len(note) <= LONGEST_NOTE)
    return [note for note in dict.fromkeys(short) if note not in variant.guidelines.text]


def with_note(file: bytes | None, note: str) -> bytes:
    """What the team wrote stays as it is, byte for byte."""
    text = file or _HEADING
    newline = b"\r\n" if b"\r\n" in text else b"\n"
    # The file is read as Markdown, where a model's words must not become hidden HTML or an image.
    line = f"- {note}".replace("<!--", "< !--").replace("![", "! [").encode()
    return text + (b"" if text.endswith(b"\n") else newline) + line + newline


def masked(text: str, env: Mapping[str, str]) -> str:
    return Masker(env).mask_text(text)


def _mistakes(variant: Variant, repeats: CaseScans) -> Iterator[tuple[str, str, GridRow]]:
    if not repeats.scans:
        return
    grid = case_grid({variant.name: repeats}, max(scan.repeat for scan in repeats.ended))
    for bug in grid.bugs or ():
        if (rate := bug.hit_rate[variant.name] or 0) < 1:
            yield grid.id, f"A bug at line {bug.line}, missed in {1 - rate:.0%} of reviews:", bug
    for each in sorted(grid.findings, key=lambda finding: -(finding.hit_rate[variant.name] or 0)):
        if (rate := each.hit_rate[variant.name] or 0) and not (
            each.is_labelled_bug or each.judged_real
        ):
            title = f"A finding at line {each.line}, in {rate:.0%} of reviews, is no known bug:"
            yield grid.id, title, each


def _code(file: ChangedFile, line: int) -> str:
    near = [
        index
        for index, row in enumerate(file.rows)
        if abs(row.number - line) <= _LINES_AROUND and len(row.text) <= _WIDEST_ROW
    ]
    # A large removal stands at a single line number, and must not crowd out the live code.
    kept = sorted(near, key=lambda index: file.rows[index].mark == "-")[:_MOST_ROWS]
    return render_rows(file, sorted(kept))
