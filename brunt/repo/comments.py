"""Finds comments and strings: in a syntax tree, or by their marks where there is no tree.

For a file, use `ChangedFile.head.code`, which chooses between the two.
"""

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from brunt.repo.trees import find

Span = tuple[int, int]

# A string ends with its line at the latest, because quotes need not pair up in a patch's hunks.
_STRING = r"""(["'`])(?:(?!\1)[^\\\n]|\\.)*+\1?"""
# Each match of these two is a string or a comment, within one line.
# Three quotes before a comma or a bracket close a long string.
STRING_OR_HASH_COMMENT = re.compile(rf"""(?:"{{3}}|'{{3}})(?=[,).\]])|{_STRING}|#[^\n\r]*""")
STRING_OR_SLASH_COMMENT = re.compile(
    rf"{_STRING}|(?://|/\*|^[ \t]*(?:\*|#|--) )(?:(?!\*/)[^\n\r])*", re.M
)
# For Python that does not parse. `{#` opens a template's tag, and not a comment.
PYTHON_STRING_OR_COMMENT = re.compile(
    r"""(?<!\{)#[^\n]*|('{3}|"{3})(?:\\.|[^\\])*?(?:\1|\Z)|(['"])(?:\\.|[^\\\n])*?(?:\2|$)""",
    re.DOTALL | re.MULTILINE,
)

_HASH, _SLASHES = r"#.*", r"//.*|/\*(?s:.*?)(?:\*/|\Z)"
LEADING_SLASH_COMMENT = re.compile(rf"^[ \t]*+(?:{_SLASHES})", re.M)
# By extension, for formats that have no grammar here.
_MARKS = {
    **dict.fromkeys(("yaml", "yml", "ex"), _HASH),
    **dict.fromkeys(("css", "json", "sol"), _SLASHES),
    **dict.fromkeys(("tf", "hcl", "nix"), f"{_HASH}|{_SLASHES}"),
}
# In any other format, a comment is whatever starts a line as a comment does in some language.
_ANY_COMMENT = (
    r"(?m)^[ \t]*(?P<comment>(?:/\*|<!--|\{#\s|<#\s)(?s:.*?)(?:\*/|-->|#\}|#>|\Z)"
    r"|(?:#|//|;|--(?!\w)).*)"
)
MARKUP_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)

_LINE_AND_BLOCK = "[(line_comment) (block_comment)] @found"
_BARE_STRING = "(comment) @found (expression_statement . [{}] .) @found"
_QUERIES = {
    **dict.fromkeys(("rust", "java", "kotlin"), _LINE_AND_BLOCK),
    **dict.fromkeys(("javascript", "typescript", "tsx"), _BARE_STRING.format("(string)")),
    "python": _BARE_STRING.format("(string) (concatenated_string)"),
    "swift": "[(comment) (multiline_comment)] @found",
    "scala": "[(comment) (block_comment)] @found",
}


def comments_in_tree(language: str, root: Node, text: str) -> Iterator[Span]:
    """In characters of `text`. A string that is a whole statement counts as a comment."""
    data, byte, character = text.encode(errors="replace"), 0, 0
    for node in find(language, root, _QUERIES.get(language, "(comment) @found")):
        if node.start_byte >= byte:
            start = character + len(data[byte : node.start_byte].decode(errors="ignore"))
            byte = node.end_byte
            character = start + len(data[node.start_byte : byte].decode(errors="ignore"))
            yield start, character


def comments_by_marks(extension: str, text: str) -> Iterator[Span]:
    marks = _MARKS.get(extension)
    pattern = rf"{_STRING}|(?<![^\s,;{{}}])(?P<comment>{marks})" if marks else _ANY_COMMENT
    return (found.span("comment") for found in re.finditer(pattern, text) if found["comment"])


def blanked(text: str, spans: Iterable[Span]) -> str:
    """The text with spaces in place of these spans. No line or character moves."""
    parts, at = [], 0
    for start, end in sorted(spans):
        kept, gone = text[at:start], text[max(at, start) : end]
        parts += [kept, "\n".join(" " * len(line) for line in gone.split("\n"))]
        at = max(at, end)
    return "".join([*parts, text[at:]])
