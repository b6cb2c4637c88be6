"""Finds the flaws in a test that can be seen in its text, such as a missing assertion."""

import posixpath
import re
from collections.abc import Iterator

from tree_sitter import Node

from brunt.proof.flagged_code import FlaggedCode
from brunt.repo.trees import find_all, parse, text_of

_SCRIPT = (
    "call_expression",
    r"(\w+\.)?(assert|expect)\b|(strict|deep|deepStrict|not|notStrict)?[eE]qual\(|"
    r"(ok|throws|rejects|doesNotThrow|doesNotReject|match|fail)\(",
)
# Per language: the node kinds that an assertion can have, and how its text starts.
_ASSERTIONS = {
    "python": (
        "assert_statement call raise_statement",
        r"assert\b|raise AssertionError|([\w.]+\.)?(assert\w+|fail|raises|warns)\(",
    ),
    "go": ("call_expression", r"t\w?\.(Error|Fatal|Fail)\w*\(|(assert|require)\."),
    "rust": (
        "macro_invocation call_expression attribute_item try_expression",
        r"(\w+::)*(\w*assert\w*|panic)!|(?s:.*)\.(unwrap|expect)(_err)?\(|#\[should_panic|(?s:.*)\?$",
    ),
}
_ALWAYS_FAILS = re.compile(
    r"raise |panic!|((self|pytest|assert|expect)\.)?fail\(|t\.(Error|Fatal|Fail)\w*\("
)
_FALSE = re.compile(r"assert (False|0)\b|[\w.]*(assert!?|True|ok)\(([Ff]alse|0)\s*[,)]")
# These judge what a block, a mock or a result does, and need no value of their own.
_NEEDS_NO_VALUE = re.compile(r"#\[|[\w.]*\.assert_\w+\(|(?s:.*)(\.(unwrap|expect)(_err)?\(|\?$)")
_VALUES = ("argument_list", "arguments", "token_tree")
_BRANCH = re.compile(
    r"(if|else|elif|try|catch|except|match|switch|case|for|while|select)_|_switch_"
)
_BY_CHANCE = re.compile(
    r"\brandom\.(random|rand\w+|choices?|getrandbits|uniform|shuffle|sample)\(|\bMath\.random\("
    r"|\brand\.(Int|Float|N\b)|\brand::(random|thread_rng|rng)\b|\bos\.urandom\("
)
_VERSION = re.compile(r"__version__|\bVERSION\b|importlib\.metadata|CARGO_PKG_|package\.json")
_SOURCE_READERS = re.compile(r"\bgetsource(lines)?\(|\.__code__\b|\bco_(code|consts|names)\b")
_FILE_READERS = re.compile(r"open\(|read_text|read_bytes|[rR]eadFile|read_to_string|include_\w+!")


def flaw_in_test(test: str, code: FlaggedCode) -> str | None:
    """Why this test cannot be evidence, in words that complete "the test ..."."""
    root = parse(code.language, test)
    assertions = list(_assertions(root, code.language))
    returns = [each for each in _descendants(root) if each.type.startswith("return_")]
    certain = [each for each in assertions if not _is_conditional(each, returns)]
    if any(_ALWAYS_FAILS.match(text_of(each)) or _FALSE.match(text_of(each)) for each in certain):
        return "fails whatever the code does"
    if not assertions:
        return "asserts nothing"
    if len(certain) == len(assertions) and not any(map(_judges_a_value, assertions)):
        return "asserts only constants"
    if _BY_CHANCE.search(test) and "seed" not in test.lower():
        return "depends on chance"
    if _reads_source(test, code):
        return "reads the source code, which shows nothing about its behaviour"
    if _VERSION.search(test) and not re.search("version", code.main.text, re.IGNORECASE):
        return "checks a version, which shows nothing about the flagged code"
    return None


def _assertions(root: Node, language: str) -> Iterator[Node]:
    kinds, opening = _ASSERTIONS.get(language, _SCRIPT)
    covered = 0
    for node in find_all(language, root, kinds.split()):
        if node.start_byte >= covered and re.match(opening, text_of(node)):
            covered = node.end_byte  # `expect(a).toBe(b)` is one assertion
            yield node


def _is_conditional(assertion: Node, returns: list[Node]) -> bool:
    """In a branch, after a return, or in a helper or callback that the code may never call."""
    around, node = [], assertion.parent
    while node:
        around.append(node)
        node = node.parent
    functions = [each for each in around if re.search("func|method|lambda|closure", each.type)]
    if len(functions) > 1 or any(_BRANCH.search(each.type) for each in around):
        return True
    if not functions:
        return False
    name, before = functions[0].child_by_field_name("name"), functions[0].prev_sibling
    has_attribute = before is not None and before.type == "attribute_item"
    is_test = name is None or text_of(name).lower().startswith("test") or has_attribute
    earlier = range(functions[0].start_byte, assertion.start_byte + 1)
    return not is_test or any(each.end_byte in earlier for each in returns)


def _judges_a_value(assertion: Node) -> bool:
    values = assertion.named_children[:1] if assertion.type == "assert_statement" else []
    values += [node for node in _descendants(assertion) if node.type in _VALUES]
    named = any(node.type == "identifier" for each in values for node in _descendants(each))
    return named or bool(_NEEDS_NO_VALUE.match(text_of(assertion)))


def _descendants(node: Node) -> list[Node]:
    """The node itself is included."""
    found = [node]
    for each in found:
        found += each.named_children
    return found


def _reads_source(test: str, code: FlaggedCode) -> bool:
    name = re.escape(posixpath.basename(code.main.file.path))
    unimported = re.sub(r"\b(from|import|require)\s*\(?\s*[\"'][^\"'\n]*", "", test)
    names_file = re.search(rf"\b{name}[\"']|\w\.__file__", unimported)
    function = re.escape(code.main.function.name) if code.main.function else None
    prints_function = function and re.search(rf"{function}\.toString\(|String\({function}\)", test)
    reads_file = names_file and _FILE_READERS.search(test)
    return bool(reads_file or prints_function or _SOURCE_READERS.search(test))
