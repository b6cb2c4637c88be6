"""Makes source files and runners' output fit to leave the machine."""

import posixpath
from collections.abc import Sequence

from brunt.proof.copy import Files
from brunt.proof.project import Project
from brunt.repo.limits import MAX_FILE_BYTES
from brunt.repo.rows import ChangedFile, unchanged_file
from brunt.text import decode, split_lines

_SEARCHED = 60_000  # characters, at each end of an output
_SHOWN = 3_000
_MOST_NAMED_FILES = 30
_SHORTEST_TELLING_LINE = 10
_WITHHELD = "[withheld: it may quote a file that is never sent]"


def cleared_files(project: Project, files: Files, paths: Sequence[str]) -> list[ChangedFile]:
    return project.change.reader.read_edited({path: files[path] for path in paths if path in files})


def cleared_output(project: Project, paths: Sequence[str], test: str, *texts: str) -> list[str]:
    """What a run printed, masked and shortened. `paths` and `test` are the code that it ran."""
    texts = tuple(_ends(text, _SEARCHED) for text in texts)
    together = "\n".join(texts)
    # A secret that is printed bare is known only from the file that holds it.
    named = [path for path in project.head if path in together or path in test]
    sources = [
        unchanged_file(path, decode(data))
        for files in (project.head, project.base)
        for path, data in project.read_all(
            files, dict.fromkeys([*paths, *named[:_MOST_NAMED_FILES]]), MAX_FILE_BYTES
        )
    ]
    printed = [unchanged_file("output.txt", text) for text in texts]
    masked = project.change.reader.mask([*printed, *sources])[: len(texts)]
    excluded = project.private_paths
    if any(posixpath.basename(path) in test for path in excluded):
        return [_WITHHELD] * len(texts)
    quoted = _quoted_lines(project, excluded, together)
    home = f"{project.home}/".replace("//", "~/")
    results = []
    for text, each in zip(texts, masked, strict=True):
        lines = zip(split_lines(text), each.rows, strict=True)
        safe = (_WITHHELD if any(q in raw for q in quoted) else row.text for raw, row in lines)
        results.append(_ends("\n".join(safe).replace(home, "~/"), _SHOWN))
    return results


def _quoted_lines(project: Project, paths: Sequence[str], text: str) -> set[str]:
    """The lines of these files that stand in the text, as they do in a traceback."""
    changed = [path for path in paths if project.base.get(path) != project.head.get(path)]
    return {
        line
        for files, wanted in ((project.head, paths), (project.base, changed))
        for _, data in project.read_all(files, wanted, MAX_FILE_BYTES)
        for line in map(str.strip, split_lines(decode(data)))
        if len(line) >= _SHORTEST_TELLING_LINE and line in text
    }


def _ends(text: str, size: int) -> str:
    return text if len(text) <= 2 * size else f"{text[:size]}\n[...]\n{text[-size:]}"
