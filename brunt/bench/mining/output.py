"""Mined cases as lines of a cases file."""

import json
import os
from dataclasses import replace
from pathlib import Path

from brunt.bench.cases import load_cases
from brunt.bench.mining.mine import Mined
from brunt.files import replace_file


def case_lines(mined: Mined, folder: Path | None = None) -> str:
    """For a file in `folder`, the repository's path is relative, so that the file can be shared."""
    lines = []
    for case in mined.cases:
        fields = case.model_dump() | {"fixes": mined.fixes_of[case.id]}
        if folder and folder.anchor == Path(case.repo).anchor:
            fields["repo"] = Path(os.path.relpath(case.repo, folder)).as_posix()
        lines.append(json.dumps(fields).replace("##[", "#\\u0023[") + "\n")
    return "".join(lines)


def add_cases(path: Path, mined: Mined) -> int:
    """The file may hold someone's corrections, so its lines stay as they are."""
    known = load_cases(path).values() if path.exists() else ()
    taken = {name for case in known for name in (case.id, case.head)}
    new = [case for case in mined.cases if taken.isdisjoint((case.id, case.head))]
    old = path.read_bytes() if path.exists() else b""
    gap = b"\n" if old and not old.endswith(b"\n") else b""
    lines = case_lines(replace(mined, cases=new), path.resolve().parent)
    replace_file(path.resolve(), old + gap + lines.encode())
    return len(new)
