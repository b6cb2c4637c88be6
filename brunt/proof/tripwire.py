"""Puts a statement at the start of functions that leaves a mark on disk when they are called.

The mark shows that a test ran this very code, in the copy, even from a child process.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from tree_sitter import Node

from brunt.proof.runners.base import quoted
from brunt.repo.trees import find_all, parse, text_of

_SCRIPT_FUNCTIONS = (
    "function_declaration generator_function_declaration method_definition arrow_function "
    "function_expression"
)
_FUNCTIONS = {
    "python": "function_definition",
    "go": "function_declaration method_declaration",
    "rust": "function_item",
}
# Through eval, so that a type checker has nothing to object to.
_SCRIPT_WIRE = 'eval("process.bruntReached()")'
_Insertion = tuple[int, str]


def with_tripwires(source: bytes, language: str, lines: range | None, mark: Path) -> bytes:
    """In the functions that start on `lines`, counted from 1. With None, in all of them, and
    where a language runs a file's top level, there too."""
    # One character for each byte, so that places in the tree are places in the source.
    text = re.sub(rb"[\x80-\xff]", b"_", re.sub(rb"\A\xef\xbb\xbf", b"   ", source)).decode()
    root = parse(language, text)
    kinds = _FUNCTIONS.get(language, _SCRIPT_FUNCTIONS).split()
    wire = _wire(language, mark)
    insertions = [
        insertion
        for function in find_all(language, root, kinds)
        if lines is None or function.start_point.row + 1 in lines
        if (body := function.child_by_field_name("body")) and not _is_const(function)
        for insertion in _at_start(body, text, language, wire)
    ]
    if (
        language == "go"
        and insertions
        and (clauses := find_all(language, root, ["package_clause"]))
    ):
        insertions.append((clauses[0].end_byte, '; import bruntos "os"'))
    if lines is None and language not in ("go", "rust"):
        insertions.append((len(source), f"\n{wire}\n" if language == "python" else f"\n;{wire};\n"))
    parts, done = [], 0
    for at, addition in sorted(insertions):
        parts += [source[done:at], addition.encode()]
        done = at
    return b"".join([*parts, source[done:]])


def _wire(language: str, mark: Path) -> str:
    if language == "python":  # posix, since tests often mock os and open
        path, posix = ascii(str(mark)), '__import__("posix")'
        return f"{posix}.access({path}, 0) or {posix}.close({posix}.open({path}, {posix}.O_CREAT))"
    if language == "go":
        return f"bruntos.Mkdir({quoted(mark)}, 0700)"
    if language == "rust":
        call = f"let _ = brunt_std::fs::create_dir({quoted(mark)});"
        return f"{{ #[allow(unused_extern_crates)] extern crate std as brunt_std; {call} }}"
    return _SCRIPT_WIRE


def _at_start(body: Node, text: str, language: str, wire: str) -> Iterator[_Insertion]:
    if language == "python":
        statements = [each for each in body.named_children if each.type != "comment"]
        if not statements:
            return
        start = statements[0].start_byte
        before = text[text.rfind("\n", 0, start) + 1 : start]
        yield start, f"{wire}; " if before.strip() else f"{wire}\n{before}"
    elif body.type in ("block", "statement_block"):
        yield body.start_byte + 1, f"{wire} " if language == "rust" else f"{wire}; "
    else:  # an arrow function's expression
        yield body.start_byte, f"({wire}, "
        yield body.end_byte, ")"


def _is_const(function: Node) -> bool:
    """Rust may run it while compiling, where it can touch no file."""
    modifiers = (each for each in function.children if each.type == "function_modifiers")
    return any("const" in text_of(each) for each in modifiers)
