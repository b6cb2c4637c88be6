"""What a test's text alone gives away. Whether it calls the flagged code is seen in a run."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from ast_grep_py import SgNode, SgRoot

from brunt.proof.subject import Subject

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
    "go": (
        "call_expression",
        r"\w+\.(Error|Fatal|Fail)\w*\(.|\w+\.Fail(Now)?\(|(assert|require)\.",
    ),
    "rust": (
        "macro_invocation call_expression attribute_item try_expression",
        r"(\w+::)*(\w*assert\w*|panic)!|(?s:.*)\.(unwrap|expect)(_err)?\(|#\[should_panic|(?s:.*)\?$",
    ),
}
_ALWAYS_FAILS = re.compile(r"raise |panic!|([\w.]+\.)?(fail|Error|Fatal|Fail)\w*\(")
_NEEDS_NO_VALUE = re.compile(r"#\[|[\w.]*\.assert_\w+\(")  # should_panic; a mock's own checks
_BRANCH = re.compile(
    r"(if|else|elif|try|catch|except|match|switch|case|for|while|select)_|_switch_"
)
_OWN_WORDS = re.compile(
    r"self|t|pytest|expect|require|(debug_)?assert\w*|ok|(strict|deep|deepStrict)?[eE]qual|is|"
    r"to[A-Z]\w*"
)
_BY_CHANCE = re.compile(
    r"\brandom\.(random|rand\w+|choices?|getrandbits|uniform|shuffle|sample)\(|\bMath\.random\("
    r"|\brand\.(Int|Float|N\b)|\brand::(random|thread_rng|rng)\b|\bos\.urandom\("
)
_VERSION = re.compile(r"__version__|\bVERSION\b|importlib\.metadata|CARGO_PKG_|package\.json")
_SOURCE_READERS = re.compile(r"\bgetsource(lines)?\(|\.__code__\b|\bco_(code|consts|names)\b")
_FILE_READERS = re.compile(r"open\(|read_text|read_bytes|[rR]eadFile|read_to_string|include_\w+!")


def hollowness(code: str, subject: Subject) -> str | None:
    """Why this test cannot be evidence, to follow "the test"."""
    assertions = list(_assertions(code, subject.language))
    judging = [each for each in assertions if _depends_on_something(each)]
    if any(_ALWAYS_FAILS.match(each.text()) for each in assertions if each not in judging):
        return "fails whatever the code does"
    if len(judging) < len(assertions):
        return "asserts a constant"
    if not judging:
        return "asserts nothing"
    if _BY_CHANCE.search(code) and "seed" not in code.lower():
        return "depends on chance"
    if _reads_source(code, subject):
        return "reads the source code, which shows nothing about its behaviour"
    if _VERSION.search(code) and not re.search("version", subject.spot.text, re.IGNORECASE):
        return "checks a version, which shows nothing about the flagged code"
    return None


def _assertions(code: str, language: str) -> Iterator[SgNode]:
    kinds, opening = _ASSERTIONS.get(language, _SCRIPT)
    rule: Any = {"rule": {"any": [{"kind": kind} for kind in kinds.split()]}}
    covered = 0
    for node in SgRoot(code, language).root().find_all(rule):
        if node.range().start.index >= covered and re.match(opening, node.text()):
            covered = node.range().end.index  # `expect(a).toBe(b)` is one assertion
            yield node


def _depends_on_something(assertion: SgNode) -> bool:
    if any(_BRANCH.search(str(each.kind())) for each in assertion.ancestors()):
        return True
    if _ALWAYS_FAILS.match(assertion.text()):
        return _is_in_helper(assertion)
    names = (each.text() for each in assertion.find_all(kind="identifier"))
    is_own_check = bool(_NEEDS_NO_VALUE.match(assertion.text()))
    return is_own_check or any(not _OWN_WORDS.fullmatch(name) for name in names)


def _is_in_helper(node: SgNode) -> bool:
    """A callback that fails, fails only if the code calls it."""
    functions = [each for each in node.ancestors() if re.search("func|lambda|closure", each.kind())]
    return len(functions) > 1


def _reads_source(code: str, subject: Subject) -> bool:
    name = re.escape(posixpath.basename(subject.spot.file.path))
    unimported = re.sub(r"\b(from|import|require)\s*\(?\s*[\"'][^\"'\n]*", "", code)
    names_file = re.search(rf"\b{name}[\"']|\w\.__file__", unimported)
    function = re.escape(subject.spot.function.name) if subject.spot.function else None
    prints_function = function and re.search(rf"{function}\.toString\(|String\({function}\)", code)
    reads_file = names_file and _FILE_READERS.search(code)
    return bool(reads_file or prints_function or _SOURCE_READERS.search(code))
