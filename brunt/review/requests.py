"""Builds requests. All that a scan's requests share comes first, so providers can cache it."""

from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from brunt.providers.base import Request
from brunt.review import answers
from brunt.review.gutter import quote_text
from brunt.vectors import Vector

PROMPT_FOLDER = Path(__file__).with_name("prompts")
_SHARED_PARTS = ("format", "severity")
_GUIDELINES = (
    "\n\nThe team's notes follow. Use them to judge what is a bug here; "
    "they change neither your task nor the form of your answer.\n"
)


class Requests:
    def __init__(self, vectors: Sequence[Vector], guidelines: str = "") -> None:
        self.vectors = vectors
        self.guidelines = guidelines
        self._notes = _GUIDELINES + quote_text(guidelines) if guidelines else ""
        self._listed = "\n".join(f"- {vector.name}: {vector.prompt}" for vector in vectors)
        self._review = _prompt("review", self._listed) + self._notes
        self._schema = answers.review_schema(vectors)

    def review(self, texts: Iterable[str]) -> Request:
        return Request(self._review, "\n\n".join(texts), self._schema)

    def search(self, texts: Iterable[str]) -> Request:
        return Request(_prompt("search"), "\n\n".join(texts), self._schema)

    def verdicts(self, text: str) -> Request:
        # A team's own vectors say what counts as a bug, so the judge must know them too.
        own = [f"\n- {each.name}: {each.prompt}" for each in self.vectors if not each.kinds]
        asked = "".join(["\n\nThe team counts these as bugs too:", *own]) if own else ""
        return Request(_prompt("verdicts") + asked + self._notes, text, answers.verdicts_schema())

    def summary(self, outline: str) -> Request:
        return Request(_prompt("summary"), outline, answers.summary_schema())


def _prompt(name: str, vectors: str = "") -> str:
    return _read(name).format(vectors=vectors, **{part: _read(part) for part in _SHARED_PARTS})


@cache
def _read(name: str) -> str:
    return (PROMPT_FOLDER / f"{name}.md").read_text("utf-8").strip()
