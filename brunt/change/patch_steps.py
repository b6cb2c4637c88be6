"""What a patch does to one file, over one commit or several."""

from collections.abc import Sequence

from unidiff.patch import Hunk

from brunt.change.patch_syntax import FilePatch
from brunt.errors import BruntError

Lines = list[str]
Steps = Sequence[FilePatch]


def histories(patches: Sequence[FilePatch]) -> list[list[FilePatch]]:
    """A series of commits can touch one file several times: gather each file's steps."""
    by_path: dict[str | None, list[FilePatch]] = {}
    for patch in patches:
        steps = by_path.pop(patch.old_path or patch.path, [])
        if (path := patch.path or patch.old_path) in by_path:
            raise BruntError(
                f"The patch replaces {path} with another file in a later commit. "
                "Save it as one diff, with `git diff`, or scan the range."
            )
        by_path[path] = [*steps, patch]
    return list(by_path.values())


def ends(steps: Steps) -> tuple[str | None, str | None]:
    return steps[0].old_path, steps[-1].path


def grows(steps: Steps) -> bool:
    """If the patch fits a file both ways, the side with more lines to match is the surer one."""
    return sum(hunk.added - hunk.removed for step in steps for hunk in step.hunks) > 0


def applied(steps: Steps, lines: Lines, *, forward: bool) -> Lines | None:
    """None if the patch does not fit."""
    result: Lines | None = lines
    for step in steps if forward else reversed(steps):
        result = None if result is None else _apply(result, step.hunks, forward)
    return result


def _apply(lines: Lines, hunks: Sequence[Hunk], forward: bool) -> Lines | None:
    result: Lines = []
    done = 0
    for hunk in hunks:
        old = [line_text(line.value) for line in hunk.source_lines()]
        new = [line_text(line.value) for line in hunk.target_lines()]
        start, before, after = (
            (hunk.source_start, old, new) if forward else (hunk.target_start, new, old)
        )
        start -= bool(before)
        if not done <= start <= len(lines) or lines[start : start + len(before)] != before:
            return None
        result += lines[done:start] + after
        done = start + len(before)
    return result + lines[done:]


def line_text(value: str) -> str:
    # A file's first line carries its byte order mark, which `decode` drops from whole files.
    return value.removesuffix("\n").removesuffix("\r").removeprefix("\ufeff")
