"""Syntax trees, from tree-sitter. A node's offsets count bytes of UTF-8.

The text is untrusted. A text that would crash or stall the parser gets the tree of a single
syntax error, and `is_refused` tells that tree from others.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import cycle
from warnings import catch_warnings, simplefilter

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from brunt.repo.grammar_faults import may_crash, readable

# Most grammars are `tree_sitter_NAME.language()`.
_OTHER_NAMES = {
    "csharp": ("c_sharp", "language"),
    "php": ("php", "language_php_only"),
    "tsx": ("typescript", "language_tsx"),
    "typescript": ("typescript", "language_typescript"),
}
# Real code takes under a tenth of this CPU time. Some broken code takes quadratic time.
_SECONDS, _SECONDS_PER_BYTE = 1.0, 5e-6
_CHUNK_BYTES = 4096  # the time is checked whenever the parser reads another chunk
_TEXT_CHUNK_BYTES = 256  # `Node.text` scans every chunk that it reads to its end
# Finding a node's parent or sibling takes a step for each level above the node.
_MOST_LEVELS = 2000
# A query takes time in the square of the number of stray tokens in one syntax error.
_MOST_STRAY_TOKENS = 10_000
_REFUSED = b"\0"


@cache
def grammar(language: str) -> Language:
    package, function = _OTHER_NAMES.get(language, (language, "language"))
    return Language(getattr(import_module(f"tree_sitter_{package}"), function)())


def parse(language: str, text: str) -> Node:
    data = text.encode(errors="replace")
    root = None if may_crash(language, data) else _parse_in_time(language, data)
    if root and not _is_too_complex(root):
        return root
    return Parser(grammar(language)).parse(_REFUSED).root_node


def is_refused(root: Node) -> bool:
    return root.end_byte == len(_REFUSED) and root.text == _REFUSED


def text_of(node: Node | None, end_byte: int | None = None) -> str:
    data = node.text if node else None
    if not (node and data):
        return ""
    return data[: None if end_byte is None else end_byte - node.start_byte].decode(errors="replace")


def rows_of(node: Node, places: Sequence[int]) -> tuple[int, int]:
    """The places of the first and last character. `places[n]` stands for line n, from 0."""
    first, (last, column) = node.start_point.row, node.end_point
    end = len(places) - 1
    return places[min(first, end)], places[min(max(first, last - (column == 0)), end)]


def find_error(language: str, root: Node) -> Node | None:
    """The first text that does not parse. A token that is only missing does not count."""
    errors = find_all(language, root, ["ERROR"]) if root.has_error else []
    return errors[0] if errors else None


def field(node: Node, *names: str) -> Node | None:
    """The child in the first of these fields that the node has."""
    for name in names:
        if child := node.child_by_field_name(name):
            return child
    return None


@cache
def query(language: str, source: str) -> Query:
    """Compiling a query takes milliseconds, so each is kept."""
    return Query(grammar(language), source)


def find(language: str, node: Node, source: str) -> list[Node]:
    """What a query captures as `@found`, at or under `node`, each before those inside it."""
    captures = QueryCursor(query(language, source)).captures(node)
    return sorted(captures.get("found", []), key=lambda each: (each.start_byte, -each.end_byte))


def find_all(language: str, node: Node, kinds: Iterable[str]) -> list[Node]:
    """The nodes of these kinds, at or under `node`, each before those inside it."""
    return find(language, node, " ".join(f"({kind}) @found" for kind in kinds))


def count_errors(language: str | None, text: str) -> int:
    """Places that do not parse. A grammar may be behind its language, so compare two counts."""
    if language is None:
        return 0
    if language == "python":  # its grammar lets wrong indentation pass
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError), catch_warnings():
            simplefilter("ignore")
            compile(text, "", "exec", dont_inherit=True)
            return 0
    root = parse(language, text)
    errors = find(language, root, "[(ERROR) (MISSING)] @found") if root.has_error else []
    return len(errors) + (language == "python")


def _deadline(size: int) -> Callable[..., bool]:
    """Counts CPU time, so that a busy machine gets the same trees as an idle one."""
    start = time.monotonic()
    end = cache(lambda: time.thread_time() + _SECONDS + size * _SECONDS_PER_BYTE)
    # Reading that clock is a system call, which most work is too short to need.
    return lambda *_: time.monotonic() - start > 0.1 and time.thread_time() > end()


def _parse_in_time(language: str, data: bytes) -> Node | None:
    served = readable(language, data)
    is_late, is_parsing = _deadline(len(data)), True
    ending = cycle((b"\n", b""))  # once late, the text seems to end after the next newline

    def read(offset: int, _: object) -> bytes:
        if not is_parsing:  # `Node.text` calls this too
            return data[offset : offset + _TEXT_CHUNK_BYTES] or b"\n"
        return next(ending) if is_late() else served[offset : offset + _CHUNK_BYTES]

    try:
        root = Parser(grammar(language)).parse(read, progress_callback=is_late).root_node
    except ValueError:  # cancelled
        return None
    is_parsing = False
    return None if is_late() else root


def _is_too_complex(root: Node) -> bool:
    """Looks only at the nodes that are large enough to exceed a limit."""
    level, cost = [root], 0
    for levels_left in range(_MOST_LEVELS, 0, -1):
        large = [node for node in level if node.descendant_count > levels_left]
        cost += sum((n.child_count - n.named_child_count) ** 2 for n in large if n.is_error)
        if not large or cost > _MOST_STRAY_TOKENS**2:
            return bool(large)
        level = [child for node in large for child in node.children]
    return True
