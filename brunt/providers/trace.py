"""Writes each request and its answer to files that a person can read."""

import itertools
import json
import tempfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from brunt.credentials import Scrubber
from brunt.files import writing
from brunt.providers.base import Request
from brunt.text import visible


class Trace:
    """One scan's trace, in a new folder inside `parent`. Raises BruntError if it cannot be made."""

    def __init__(self, parent: Path, env: Mapping[str, str], mask: Callable[[str], str]) -> None:
        """`mask` is for answers. Requests are masked before they get here."""
        self._scrubber, self._mask = Scrubber(env), mask
        self._numbers = itertools.count(1)
        self._stems: dict[int, str] = {}  # by the hash of a request that a later turn may continue
        self.problem: str | None = None
        with writing(parent):
            parent.mkdir(parents=True, exist_ok=True)
            prefix = f"{datetime.now():%Y%m%d-%H%M%S}-"
            self.folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
            # Otherwise the next scan would review the trace, and `git add` would commit it.
            (self.folder / ".gitignore").write_text("*\n", "utf-8")

    def request(self, kind: str, request: Request) -> str:
        """Gives the start of the names of this attempt's files."""
        stem = f"{next(self._numbers):04}-{kind.lower().strip('_')}"
        sections = {}
        if request.turn_ends:
            end = request.turn_ends[-1]
            earlier = self._stems.get(hash((request.system, request.prompt[:end])), "a request")
            sections[f"What this turn adds to {earlier}"] = request.prompt[end:].strip()
        self._stems[hash((request.system, request.prompt))] = stem
        sections |= {
            "System": request.system,
            "Prompt": request.prompt,
            "Schema": json.dumps(request.schema, indent=2),
        }
        text = "\n\n".join(f"######## {title}\n\n{body}" for title, body in sections.items())
        self._write(f"{stem}-request.txt", text)
        return stem

    def answer(self, stem: str, text: str) -> None:
        with suppress(ValueError, RecursionError):  # what is not JSON is kept as it came
            text = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
        self._write(f"{stem}-answer.txt", self._mask(_readable(text)))

    def failure(self, stem: str, reason: str) -> None:
        self._write(f"{stem}-failure.txt", self._mask(_readable(reason)))

    def _write(self, name: str, text: str) -> None:
        """A full disk must not cost the scan its paid answers."""
        try:
            with (self.folder / name).open("x", encoding="utf-8", newline="\n") as file:
                file.write(_readable(self._scrubber.scrub(text)) + "\n")
        except OSError as error:
            self.problem = error.strerror


def _readable(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))
