"""One version of a file with its syntax tree. Every part is worked out when it is first needed."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate
from typing import Any

from ast_grep_py import SgNode, SgRoot

from brunt.repo.languages import extension, family, language_of
from brunt.repo.rows import ChangedFile
from brunt.repo.symbols.declared import Declaration, find_declarations
from brunt.repo.symbols.imports import Import, find_imports
from brunt.repo.symbols.sql import find_tables, has_tables

# Grammars that serve only to tell comments from code. An unknown name makes ast-grep panic.
_OTHER_GRAMMARS = {name: name for name in ("yaml", "html", "css", "json", "hcl", "nix")}
_OTHER_GRAMMARS |= {"yml": "yaml", "htm": "html", "tf": "hcl", "ex": "elixir", "sol": "solidity"}
_COMMENT_KINDS = {
    "rust": "line_comment block_comment",
    "java": "line_comment block_comment",
    "kotlin": "line_comment multiline_comment",
    "swift": "comment multiline_comment",
    "scala": "comment block_comment",
}
_STRING_KINDS = {"python": "string concatenated_string", "javascript": "string"}
_LAST = {"position": 1, "reverse": True}
# With no grammar, whatever opens a line as a comment does in some language is taken for one.
_ANY_COMMENT = re.compile(
    r"^[ \t]*(?:(?:/\*|<!--|\{#\s|<#\s)(?s:.*?)(?:\*/|-->|#\}|#>|\Z)|(?:#|//|;|--(?!\w)).*)", re.M
)
_MARKUP_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)


class Source:
    def __init__(self, file: ChangedFile, *, base: bool = False) -> None:
        self.file = file
        self.path = (base and file.old_path) or file.path
        self.text = file.base_text if base else file.head_text
        self.places = file.base_indexes if base else file.head_indexes  # each line's row
        self.family = family(self.path)
        self.is_markup = bool(self.family) and not language_of(self.path)  # Svelte and Vue
        self.language = "typescript" if self.is_markup else language_of(self.path)

    @cached_property
    def root(self) -> SgNode | None:
        grammar = self.language or _OTHER_GRAMMARS.get(extension(self.path))
        text = _only_scripts(self.text) if self.is_markup else self.text
        return SgRoot(text, grammar).root() if grammar and self.places else None

    @cached_property
    def declarations(self) -> list[Declaration]:
        """What other files can refer to: nothing that is local to a function."""
        found = find_declarations(self.root, self.row_at) if self.language and self.root else []
        if has_tables(self.text):
            found += find_tables(self.code, self.row_at)
        return found

    @cached_property
    def named(self) -> dict[str, list[Declaration]]:
        found: dict[str, list[Declaration]] = {}
        for each in self.declarations:
            found.setdefault(each.name, []).append(each)
        return found

    @cached_property
    def imports(self) -> list[Import]:
        return list(find_imports(self.root, self.language, self.row_at)) if self.root else []

    @cached_property
    def code(self) -> str:
        """The text with spaces in place of its comments and bare strings."""
        spans = []
        if self.root:
            kinds = _COMMENT_KINDS.get(self.language or "", "comment").split()
            rules: list[Any] = [{"kind": kind} for kind in kinds]
            for kind in _STRING_KINDS.get(self.family or "", "").split():
                only = {"kind": kind, "all": [{"nthChild": 1}, {"nthChild": _LAST}]}
                rules.append({"kind": "expression_statement", "has": only})
            ranges = (node.range() for node in self.root.find_all(any=rules))
            spans += [(each.start.index, each.end.index) for each in ranges]
        if self.is_markup or not self.root:
            pattern = _MARKUP_COMMENT if self.is_markup else _ANY_COMMENT
            spans += [found.span() for found in pattern.finditer(self.text)]
        return _blanked(self.text, spans)

    def row_at(self, offset: int) -> int:
        return self.places[min(bisect_right(self._starts, offset), len(self.places)) - 1]

    def nodes_at(self, offset: int) -> list[SgNode]:
        """The nodes that hold this character, innermost first."""
        nodes = [self.root] if self.root else []
        while nodes and (children := nodes[-1].children()):
            at = bisect_right(children, offset, key=lambda child: child.range().start.index)
            if not at or children[at - 1].range().end.index <= offset:
                break
            nodes.append(children[at - 1])
        return nodes[::-1]

    @cached_property
    def _starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.text.split("\n")), initial=0))


def _only_scripts(text: str) -> str:
    scripts = (
        SgRoot(text, "html").root().find_all(kind="raw_text", inside={"kind": "script_element"})
    )
    edges = [at.index for node in scripts for at in (node.range().start, node.range().end)]
    return _blanked(text, zip([0, *edges[1::2]], [*edges[::2], len(text)], strict=True))


def _blanked(text: str, spans: Iterable[tuple[int, int]]) -> str:
    parts, at = [], 0
    for start, end in sorted(spans):
        kept, gone = text[at:start], text[max(at, start) : end]
        parts += [kept, "\n".join(" " * len(line) for line in gone.split("\n"))]
        at = max(at, end)
    return "".join([*parts, text[at:]])
