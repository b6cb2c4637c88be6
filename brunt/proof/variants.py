"""Altered versions of the project, each of which exposes one kind of false proof.

A call marker is a first statement in a function that creates a file. That file shows that a test
ran this very code, in the copy, even from a child process.
"""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from tree_sitter import Node

from brunt.proof.flagged_code import FlaggedCode
from brunt.proof.project import Project, with_contents
from brunt.proof.runners import RUNNERS
from brunt.proof.runners.base import quoted
from brunt.proof.scratch import Files
from brunt.repo.languages import extension, language_of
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
_COMPILED = ("go", "rust")  # a file's top level does not run


def with_lines_as_comments(code: FlaggedCode, files: Files, other: Files) -> Files:
    """`files`, with the lines that only `other` has added as comments.

    The code behaves the same, but a test that searches the source finds both versions.
    """
    contents, start = {}, b"\n# " if code.language == "python" else b"\n// "
    for path, own in code.project.read_all(files, code.paths):
        known = set(own.splitlines())
        lines = (line for line in code.project.read(other, path).splitlines() if line not in known)
        contents[path] = own + b"".join(start + line for line in lines if line.isascii()) + b"\n"
    return with_contents(files, contents)


def with_flagged_code_reverted(code: FlaggedCode) -> Files | None:
    """The head, with only the flagged code as it was at the base. None if that did not change."""
    project, contents = code.project, {}
    for path, file in {region.file.path: region.file for region in code.regions}.items():
        reverted = {index for each in code.regions if each.file.path == path for index in each.rows}
        if reverted.isdisjoint(file.changed):
            continue
        # Rows are masked and decoded, so the lines come from the files themselves.
        new = iter(project.read(project.head, path).split(b"\n"))
        old = iter(project.read(project.base, file.old_path or path).split(b"\n"))
        lines = []
        for index, row in enumerate(file.rows):
            before = next(old, b"") if row.mark != "+" else b""
            after = next(new, b"") if row.mark != "-" else b""
            if row.mark != ("+" if index in reverted else "-"):
                lines.append(before if row.mark == "-" else after)
        contents[path] = b"\n".join(lines) + b"\n"
    return with_contents(project.head, contents) if contents else None


def can_mark(code: FlaggedCode) -> bool:
    """Constants and types in Go and Rust do not run, and a `const fn` cannot create a file."""
    if function := code.main.function:
        return not (code.language == "rust" and re.search(r"\bconst\b.*\bfn ", function.signature))
    return code.language not in _COMPILED


def marked_head(code: FlaggedCode, marker: Path) -> Files:
    lines = {region.file.path: region.function_lines for region in reversed(code.regions)}
    return _marked(code.project, code.project.head, lines, marker)


def marked_base(code: FlaggedCode, marker: Path) -> Files:
    """All code in the flagged files is marked, as the change may have moved work within them."""
    paths = (region.file.old_path or region.file.path for region in code.regions)
    return _marked(code.project, code.project.base, dict.fromkeys(paths), marker)


def _marked(project: Project, files: Files, lines: Mapping[str, range | None], to: Path) -> Files:
    contents = {
        path: with_call_markers(source, language_of(path) or "", lines[path], to)
        for path, source in project.read_all(files, lines)
        if extension(path) in RUNNERS
    }
    return with_contents(files, contents)


def with_call_markers(source: bytes, language: str, lines: range | None, marker: Path) -> bytes:
    """Marks the functions that start on `lines`. With None, marks all, and the top level too."""
    # One character for each byte, so that offsets in the tree are offsets in the source.
    text = re.sub(rb"[\x80-\xff]", b"_", re.sub(rb"\A\xef\xbb\xbf", b"   ", source)).decode()
    root, call = parse(language, text), _marker_statement(language, marker)
    insertions = [
        insertion
        for function in find_all(
            language, root, _FUNCTIONS.get(language, _SCRIPT_FUNCTIONS).split()
        )
        if lines is None or function.start_point.row + 1 in lines
        if (body := function.child_by_field_name("body")) and not _is_const_fn(function)
        for insertion in _insert_first(call, body, text, language)
    ]
    if language == "go" and insertions:
        clauses = find_all(language, root, ["package_clause"])
        insertions += [(clause.end_byte, '; import bruntos "os"') for clause in clauses]
    if lines is None and language not in _COMPILED:
        insertions.append((len(source), f"\n{call}\n" if language == "python" else f"\n;{call};\n"))
    marked = bytearray(source)
    for at, addition in sorted(insertions, reverse=True):
        marked[at:at] = addition.encode()
    return bytes(marked)


def _marker_statement(language: str, marker: Path) -> str:
    if language == "python":  # through posix, since tests often mock os and open
        path, posix = ascii(str(marker)), '__import__("posix")'
        return f"{posix}.access({path}, 0) or {posix}.close({posix}.open({path}, {posix}.O_CREAT))"
    if language == "go":
        return f"bruntos.Mkdir({quoted(marker)}, 0700)"
    if language == "rust":
        call = f"let _ = brunt_std::fs::create_dir({quoted(marker)});"
        return f"{{ #[allow(unused_extern_crates)] extern crate std as brunt_std; {call} }}"
    # node_call_marker.cjs defines it. Through eval, so that a type checker does not object.
    return 'eval("process.bruntReached()")'


def _insert_first(call: str, body: Node, text: str, language: str) -> Iterator[tuple[int, str]]:
    """The offsets and texts that make `call` the first statement of a function's body."""
    if language == "python":
        starts = [each.start_byte for each in body.named_children if not each.is_extra]
        for start in starts[:1]:
            indent = text[text.rfind("\n", 0, start) + 1 : start]
            yield start, f"{call}; " if indent.strip() else f"{call}\n{indent}"
    elif body.type in ("block", "statement_block"):
        yield body.start_byte + 1, f"{call} " if language == "rust" else f"{call}; "
    else:  # an arrow function's expression
        yield from ((body.start_byte, f"({call}, "), (body.end_byte, ")"))


def _is_const_fn(function: Node) -> bool:
    """Rust may run such a function while compiling, where it cannot create a file."""
    modifiers = (each for each in function.children if each.type == "function_modifiers")
    return any("const" in text_of(each) for each in modifiers)
