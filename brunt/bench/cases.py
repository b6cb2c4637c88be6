"""Cases: read from a file of one labelled change a line, and checked against their commits."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from brunt.bench.records import BenchCase, KnownBug
from brunt.change.load import Change
from brunt.errors import BruntError
from brunt.files import read_file
from brunt.pipeline.job import Target, list_target
from brunt.repo.git import Git
from brunt.text import decode, one_line, split_lines, visible

_MOST_BYTES = 20 * 2**20
_FORM = '{"id": "a", "repo": ".", "base": "v1", "head": "v2", "bugs": []}'
_BUG_FORM = '{"path": "src/a.py", "lines": [12, 14], "vector": "security", "summary": "..."}'


def load_cases(path: Path) -> dict[str, BenchCase]:
    """Each case under its place in the file, which later errors about it can name."""
    cases: dict[str, BenchCase] = {}
    lines_of: dict[str, int] = {}
    for number, line in enumerate(split_lines(_read(path)), 1):
        if not line.strip():
            continue
        place = f"{path}, line {number}"
        try:
            case = _case(_parse(line), path.absolute().parent)
        except BruntError as error:
            raise BruntError(f"{place}: {error}") from None
        if (first := lines_of.setdefault(case.id, number)) != number:
            raise BruntError(f"{place}: line {first} has the id '{case.id}' too. Rename one.")
        cases[place] = case
    return cases


def _read(path: Path) -> str:
    data = read_file(path, _MOST_BYTES)
    if len(data) > _MOST_BYTES:
        raise BruntError(f"{path} is over the limit of 20 MB. Split it.")
    if b"\0" in data:
        raise BruntError(f"{path} holds NUL bytes, as UTF-16 files do. Save it as UTF-8.")
    return decode(data)


def _parse(line: str) -> Any:
    try:
        return json.loads(line, object_pairs_hook=_once_each)
    except (ValueError, RecursionError) as error:
        where = f", column {error.colno}" if isinstance(error, json.JSONDecodeError) else ""
        raise BruntError(
            f"not valid JSON ({getattr(error, 'msg', 'too deep or too long')}{where}). Write each "
            "case whole on one line of a UTF-8 file, with no comments, fences, brackets or commas "
            f"around it: {_FORM}"
        ) from None


def _once_each(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for written, value in pairs:
        if (key := written.strip().lower()) in fields:
            raise BruntError(f"'{one_line(key, 60)}' is given twice. Keep one.")
        fields[key] = value
    return fields


def _fields(value: Any, known: Sequence[str], what: str, form: str) -> dict[str, Any]:
    """Other keys are the user's own, unless one looks like a slip for a key that is missing."""
    if not isinstance(value, dict):
        raise BruntError(f"{what} must be one JSON object, such as {form}")
    missing = [key for key in known if key not in value]
    for key in value.keys() - known:
        if meant := get_close_matches(key, missing, n=1, cutoff=0.7):
            raise BruntError(f"unknown key '{one_line(key, 60)}'. Did you mean '{meant[0]}'?")
    return value


def _text(fields: dict[str, Any], key: str, form: str, default: str | None = None) -> str:
    value = fields.get(key)
    if value is not None and not isinstance(value, str):
        raise BruntError(f"'{key}' must be text in double quotes, as in {form}")
    if text := (value or "").strip():
        return visible(" ".join(text.split()) if key == "summary" else text)
    if default is None:
        raise BruntError(f"'{key}' is missing or empty. Give it as in {form}")
    return default


def _case(value: Any, folder: Path) -> BenchCase:
    fields = _fields(value, list(BenchCase.model_fields), "a case", _FORM)
    if type(fields.get("id")) is int:
        fields["id"] = str(fields["id"])
    bugs = [] if fields.get("bugs") is None else fields["bugs"]
    if not isinstance(bugs, list):
        raise BruntError(f"'bugs' must be a list, empty for a clean change: [{_BUG_FORM}]")
    for key, each in () if "bugs" in fields else fields.items():
        if isinstance(each, list | dict) or key == "path":  # labels must not pass for "clean"
            raise BruntError(
                f"it has '{one_line(key, 60)}' but no 'bugs'. Put its labels under 'bugs', as "
                f"[{_BUG_FORM}], or give an empty list for a clean change."
            )
    repo = _text(fields, "repo", _FORM)
    if "://" in repo or repo.startswith("git@"):
        raise BruntError("'repo' must be a folder. Clone the repository and give its path.")
    return BenchCase(
        id=_text(fields, "id", _FORM),
        repo=str((folder / posixpath.expanduser(repo.replace("\\", "/"))).resolve()),
        base=_text(fields, "base", _FORM),
        head=_text(fields, "head", _FORM),
        bugs=tuple(dict.fromkeys(map(_bug, bugs))),
    )


def _bug(value: Any) -> KnownBug:
    fields = _fields(value, list(KnownBug.model_fields), "a bug", _BUG_FORM)
    given = fields.get("lines")
    lines: list[Any] = [
        int(each) if isinstance(each, str) and each.strip().isdecimal() and len(each) < 10 else each
        for each in (given if isinstance(given, list) else [given])
    ]
    whole = all(type(each) in (int, float) and each % 1 == 0 for each in lines)
    if not (whole and len(lines) in (1, 2) and 1 <= lines[0] <= lines[-1] < 2**31):
        raise BruntError(
            f"'lines' cannot be {one_line(json.dumps(given), 60)}. Give the bug's first and last "
            "line at the head, counted from 1, such as [12, 14]."
        )
    return KnownBug(
        path=posixpath.normpath(_text(fields, "path", _BUG_FORM).replace("\\", "/")),
        lines=(lines[0], lines[-1]),
        vector=_text(fields, "vector", _BUG_FORM, "correctness").lower(),
        summary=_text(fields, "summary", _BUG_FORM, ""),
    )


def range_case(spec: str, folder: Path, env: Mapping[str, str]) -> BenchCase:
    listing = list_target(Target(folder, spec), env)
    if listing.kind != "range" or listing.head_commit is None:
        raise BruntError(f"A run needs commits, which cannot change under it. Give {spec}..HEAD.")
    git = listing.head.git
    base = listing.base.commit or git.empty_tree()
    return BenchCase(id=spec, repo=str(git.root), base=base, head=listing.head_commit, bugs=None)


def check_repository(case: BenchCase, env: Mapping[str, str]) -> None:
    try:
        Git.discover(Path(case.repo), env)
    except BruntError:
        raise BruntError(
            f"git can open no checkout at {case.repo}. Check 'repo': a relative path starts at "
            "the cases file's folder."
        ) from None


def check_case(case: BenchCase, change: Change, *, by_meaning: bool) -> None:
    if not change.listing.deltas:
        raise BruntError(
            "the head adds nothing to the base, so there is nothing to review. "
            "The base comes first, and is the older commit."
        )
    for bug in case.bugs or ():
        _check_label(bug, change)
        if by_meaning and not bug.summary:
            raise BruntError("a judge cannot match a bug that has no 'summary'. Say what is wrong.")


def _check_label(bug: KnownBug, change: Change) -> None:
    """A label that no finding can match would pass for a miss."""
    listing = change.listing
    changed = {delta.path: delta for delta in listing.deltas}
    if bug.path not in changed and bug.path not in listing.head.files:
        close = get_close_matches(bug.path, changed, n=1, cutoff=0.4)
        raise BruntError(
            f"the head has no file '{bug.path}'. Give the path from the top of the repository"
            + (f", such as '{close[0]}'." if close else ".")
        )
    if (unread := change.unread.get(bug.path)) and unread.state == "skipped":
        raise BruntError(
            f"no scan reviews {bug.path} ({unread.reason}), so no finding can match its bug. "
            "Label a file that is reviewed, or drop the case."
        )
    for file in change.files:
        if file.path == bug.path and bug.lines[0] > (last := file.rows[-1].number):
            raise BruntError(
                f"a bug starts at line {bug.lines[0]}, but {bug.path} ends at line {last}. "
                "Count lines as they are at the head."
            )
