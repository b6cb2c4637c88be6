"""An outline of the change, from which the model describes it."""

from collections import Counter
from collections.abc import Sequence
from posixpath import dirname

from brunt.repo.filetypes import is_test_file
from brunt.repo.rows import ChangedFile
from brunt.review.gutter import quote_text
from brunt.text import count

_MOST_ENTRIES = 30
_NAMES_IN_ALL = 40


def outline(files: Sequence[ChangedFile]) -> str:
    if len(files) <= _MOST_ENTRIES:
        lines = [_entry(file, _NAMES_IN_ALL // len(files)) for file in files]
    else:
        folders = Counter((dirname(file.path) or ".", file.status) for file in files)
        lines = [f"{count(len(files), 'file')} changed. The busiest folders:"] + [
            f"{folder}/: {count(number, 'file')} {status}"
            for (folder, status), number in folders.most_common(_MOST_ENTRIES)
        ]
    return "\n".join(quote_text(line.replace("\n", " ")) for line in lines)


def _entry(file: ChangedFile, most_names: int) -> str:
    before = {each.qualified_name for each in file.base.definitions}
    after = {each.qualified_name for each in file.definitions}
    rows = () if is_test_file(file.path) else file.changed
    touched = dict.fromkeys(
        outer[-1].qualified_name
        for index in rows
        if (outer := [each for each in file.definitions_around(index) if not each.is_local])
    )
    names = [
        f"{'adds' if name not in before else 'removes' if name not in after else 'edits'} {name}"
        for name in touched
    ]
    if len(names) > most_names:
        names[most_names:] = ["and more"]
    source = f" from {file.old_path}" if file.old_path else ""
    return f"{file.path} ({file.status}{source}) {', '.join(names)}".rstrip()
